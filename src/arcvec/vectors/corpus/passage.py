"""What the cache keeps of a document: its words, sentences and, if they are wanted, arcs."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arcvec.errors import InputError
from arcvec.formats.pair_files import Pairs
from arcvec.native.arrays import Array, Ints, offsets_of, ranges
from arcvec.text.document import Document
from arcvec.text.strings import Column, Strings
from arcvec.vectors.methods import OnArcs, Settings

_TAKES_PREPOSITION = ("nmod", "obl")


@dataclass(frozen=True)
class Arcs:
    """Arcs from the word at `source` to the word at `destination`; both are rows of the passage."""

    source: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    destination: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    label: Column = field(default_factory=lambda: Column.missing(0))
    inverse: Array | int = 0  # 1 where the source is the dependent, as only in pair files

    def take(self, kept: Array) -> "Arcs":
        return Arcs(self.source[kept], self.destination[kept], self.label.take(kept))


@dataclass(frozen=True)
class Passage:
    words: Column
    bounds: Ints
    arcs: Arcs = field(default_factory=Arcs)


def passage_of(document: Document, settings: Settings) -> Passage:
    """The trees, if `settings` needs them, must be whole."""
    words = _lemmas(document) if settings.lemmas else document.form
    if (words.ids < 0).any():
        words = words.filled(Column(np.zeros(len(words), np.int32), Strings.of("_")))
    if not (isinstance(settings, OnArcs) and settings.needs_arcs):
        return Passage(words, document.bounds)
    lengths = np.diff(document.bounds)
    before_first = np.repeat(document.bounds[:-1], lengths) - 1  # Plus an id, this is a row.
    dependents = np.flatnonzero((document.head > 0) & (document.deprel.ids >= 0))
    arcs = Arcs(before_first[dependents] + document.head[dependents], dependents, document.deprel.take(dependents))
    if settings.enhanced:
        basic = arcs.take(document.deps.ids[dependents] < 0)
        arcs = _joined(basic, _enhanced_arcs(document, before_first, np.repeat(lengths, lengths)))
    return Passage(words, document.bounds, _collapsed(arcs, document.form) if settings.collapse else arcs)


def passage_of_pairs(pairs: Pairs) -> Passage:
    """Each pair as a sentence of two words and one arc. `objI_drink` is the word `drink` by the inverse of `obj`."""
    parts = [_split_context(name) for name in pairs.contexts.strings]
    labels, inverse, words = ([part[i] for part in parts] for i in range(3))
    count, ids = len(pairs.words), pairs.contexts.ids
    both = Column.concatenate([pairs.words, Column(ids, Strings.of(words))])
    first = np.arange(0, 2 * count + 1, 2, dtype=np.int32)
    arcs = Arcs(first[:-1], first[:-1] + 1, Column.of(labels).take(ids), np.array(inverse, np.int32)[ids])
    return Passage(both.take(np.arange(2 * count).reshape(2, count).T.ravel()), first, arcs)


def _split_context(name: str) -> tuple[Any, ...]:
    label, _, word = name.partition("_")
    if ":" in label:  # Enhanced labels such as obl:because_of are commoner than words with an underscore.
        label, _, word = name.rpartition("_")
    if not word or label in ("", "I"):
        return "", False, name
    return label.removesuffix("I"), label.endswith("I"), word


def _lemmas(document: Document) -> Column:
    """A word without a lemma stands for itself."""
    return document.lemma.filled(document.form) if (document.lemma.ids < 0).any() else document.lemma


def _joined(a: Arcs, b: Arcs) -> Arcs:
    source, destination = np.concatenate([a.source, b.source]), np.concatenate([a.destination, b.destination])
    return Arcs(source, destination, Column.concatenate([a.label, b.label])).take(destination.argsort(kind="stable"))


def _enhanced_arcs(document: Document, before_first: Array, sentence_lengths: Array) -> Arcs:
    """The arcs in DEPS, without those from the root and from empty nodes. Each distinct value is parsed once."""
    deps = document.deps.compact()
    parsed = [_parse_deps(value) for value in deps.strings]
    sizes = np.array([*map(len, parsed), 0])
    entries = ranges(offsets_of(sizes)[:-1][deps.ids], sizes[deps.ids])
    dependents = np.repeat(np.arange(len(deps)), sizes[deps.ids])
    heads = np.array([head for arcs in parsed for head, _ in arcs], np.int64)[entries]
    if (broken := (heads < 0) | (heads > sentence_lengths[dependents])).any():
        row = int(dependents[broken.argmax()])
        line = None if document.line is None else int(document.line[row])
        cause = f"DEPS must list head:label for words of the sentence, not {deps[row]!r}"
        raise InputError.at(document.source or "the document", line, cause)
    labels = Column.of(label for arcs in parsed for _, label in arcs).take(entries)
    return Arcs(before_first[dependents] + heads, dependents, labels).take(heads > 0)


def _parse_deps(value: str) -> list[tuple[int, str]]:
    """Heads with their labels. An empty node counts as the root, and a broken entry has the head -1."""
    arcs = []
    for entry in value.split("|"):
        head, _, label = entry.partition(":")
        whole = bool(label) and len(head) < 10 and head.replace(".", "", 1).isdecimal()
        arcs.append(((0 if "." in head else int(head)) if whole else -1, label))
    return arcs


def _collapsed(arcs: Arcs, forms: Column) -> Arcs:
    """Drop the `case` arc of each nominal modifier and name the preposition in its label, as in `obl:with`."""
    bases = [label.partition(":")[0] for label in arcs.label.strings]
    modifies = np.array([base in _TAKES_PREPOSITION for base in bases], bool)[arcs.label.ids]
    modifies &= arcs.label.encode({"nmod:poss": 1}, 0) == 0  # In English, `case` also marks the possessive 's.
    is_modifier = np.zeros(len(forms), bool)
    is_modifier[arcs.destination[modifies]] = True
    dropped = np.array([base == "case" for base in bases], bool)[arcs.label.ids] & is_modifier[arcs.source]
    marked, first = np.unique(arcs.source[dropped], return_index=True)
    preposition = np.full(len(forms), -1, np.int64)
    preposition[marked] = forms.ids[arcs.destination[dropped][first]]
    renamed = modifies & (preposition[arcs.destination] >= 0)
    pairs = preposition[arcs.destination[renamed]] * len(bases) + arcs.label.ids[renamed]
    distinct, which = np.unique(pairs, return_inverse=True)
    names = [f"{bases[pair % len(bases)]}:{forms.strings[pair // len(bases)].lower()}" for pair in distinct.tolist()]
    ids = arcs.label.ids.copy()
    ids[renamed] = len(bases) + which
    return Arcs(arcs.source, arcs.destination, Column(ids, Strings.of([*arcs.label.strings, *names]))).take(~dropped)
