"""A document as columns of arrays, one row per word."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from arcvec.native.arrays import Bools, Floats, Ints, Longs
from arcvec.text.strings import Column


def _no_ints() -> Ints:
    return np.zeros(0, np.int32)


def _no_rows() -> Column:
    return Column.missing(0)


@dataclass(frozen=True, eq=False)
class MultiwordTokens:
    """Tokens that span the words `first` to `last` (rows of the document, both included), in order."""

    first: Ints = field(default_factory=_no_ints)
    last: Ints = field(default_factory=_no_ints)
    form: Column = field(default_factory=_no_rows)
    middle: Column = field(default_factory=_no_rows)  # LEMMA to DEPS as written, if any of them is not "_"
    misc: Column = field(default_factory=_no_rows)


@dataclass(frozen=True, eq=False)
class EmptyNodes:
    """Whole CoNLL-U lines of empty nodes, each after word `after` (an id, 0 for none) of its sentence."""

    sentence: Ints = field(default_factory=_no_ints)
    after: Ints = field(default_factory=_no_ints)
    line: Column = field(default_factory=_no_rows)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Document:
    """Immutable; `dataclasses.replace` makes an annotated copy that shares the other columns."""

    id: str | None = None
    source: str | None = None  # The file, for error messages
    raw_text: str | None = None  # The original text, where the document came from text
    # Set while `raw_text` is still to be tokenised: as running text, or as one sentence a line.
    pending: Literal["text", "lines"] | None = None
    continues: bool = False  # A later piece of a document that is streamed in pieces

    # One row per word
    form: Column = field(default_factory=_no_rows)
    lemma: Column = field(default_factory=_no_rows)
    upos: Column = field(default_factory=_no_rows)
    xpos: Column = field(default_factory=_no_rows)
    feats: Column = field(default_factory=_no_rows)
    head: Ints = field(default_factory=_no_ints)  # An id in the sentence; 0 for the root, -1 if missing
    deprel: Column = field(default_factory=_no_rows)
    deps: Column = field(default_factory=_no_rows)
    misc: Column = field(default_factory=_no_rows)
    spans: Longs | None = None  # (words, 2): code points of the original text
    confidence: Floats | None = None  # The probability that head and label are right
    line: Ints | None = None  # In `source`

    # One row per sentence; sentence s has the words bounds[s]:bounds[s + 1]
    bounds: Ints = field(default_factory=lambda: np.zeros(1, np.int32))
    comments: Column | None = None  # Comment lines as read; None makes the writer generate them
    starts_paragraph: Bools | None = None

    multiword: MultiwordTokens = field(default_factory=MultiwordTokens)
    empty_nodes: EmptyNodes = field(default_factory=EmptyNodes)

    @property
    def word_count(self) -> int:
        return len(self.form)

    @property
    def sentence_count(self) -> int:
        return len(self.bounds) - 1
