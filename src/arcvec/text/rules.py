"""The quick rule-based tokeniser and sentence splitter."""

import numpy as np

from arcvec.native.arrays import Bytes, Longs
from arcvec.text.assembly import Tokens, assemble
from arcvec.text.building import unannotated
from arcvec.text.characters import character_classes
from arcvec.text.document import Document
from arcvec.text.layout import bound_sentences, layout_marks
from arcvec.text.overrides import Overrides, TokenLexicon
from arcvec.text.scanner import find_tokens, mark_sentences
from arcvec.text.unicode import NormalText
from arcvec.text.vocabulary import intern_spans


class RuleTokenizer:
    """Turns a pending piece into words and sentences, with spans, MISC and paragraphs. It has no state."""

    def __call__(self, piece: Document, *, lexicon: TokenLexicon | None = None) -> Document:
        if not piece.pending:
            return piece
        text = NormalText.of(piece.text)
        starts, ends = rule_tokens(text.data)
        if overrides := Overrides.of(lexicon):
            starts, ends = overrides.regroup(text, starts, ends, piece.pending == "lines")
        tokens = Tokens.at(text, starts, ends, may_hold_spaces=overrides is not None)
        marks = layout_marks(piece, text, starts)
        if piece.pending == "text":
            mark_sentences(text.data, character_classes(), starts, ends, marks)
            after_punctuation = np.isin(text.data[np.roll(ends, 1) - 1], list(b".;:,"), kind="table")
            bound_sentences(marks, (starts > np.roll(ends, 1)) * (1 + after_punctuation))
        return assemble(piece, text, tokens, marks, overrides.expand(tokens, None) if overrides else None)


def tokenize_words(piece: Document) -> Document:
    """Only the forms and sentence bounds, for counting words.

    As corpora are usually laid out, a line ends a sentence unless it looks hard-wrapped; sentences have any length.
    """
    if not piece.pending:
        return piece
    text = NormalText.of(piece.text)
    starts, ends = rule_tokens(text.data)
    marks = layout_marks(piece, text, starts, lines_unless_wrapped=True)
    if piece.pending == "text":
        mark_sentences(text.data, character_classes(), starts, ends, marks)
    bounds = np.append(np.flatnonzero(marks != 0), len(marks))
    form = intern_spans(text.data, starts, ends)
    return unannotated(form, bounds, id=piece.id, source=piece.source, continues=piece.continues)


def split_at_spaces(piece: Document) -> Document:
    """The `tokens` input format, from a piece that is pending as lines."""
    text = NormalText.of(piece.text)
    starts, ends = rule_tokens(text.data, only_spaces=True)
    return assemble(
        piece, text, Tokens.at(text, starts, ends, may_hold_spaces=False), layout_marks(piece, text, starts)
    )


def rule_tokens(data: Bytes, only_spaces: bool = False) -> tuple[Longs, Longs]:
    """The start and the end of each token in valid UTF-8."""
    starts, ends = np.empty((2, len(data)), np.int64)
    count = find_tokens(data, character_classes(), only_spaces, starts, ends)
    return starts[:count], ends[:count]
