"""A document's arcs: basic or enhanced, and with prepositions collapsed into the labels or not."""

from dataclasses import dataclass, field

import numpy as np

from arcvec.native.arrays import Array, Bools
from arcvec.text.document import Document
from arcvec.text.strings import Column, Strings
from arcvec.text.syntax.deps_column import listed_arcs
from arcvec.text.trees import main_label

_TAKES_PREPOSITION = ("nmod", "obl")


@dataclass(frozen=True)
class Arcs:
    """Arcs from the word at `source` to the word at `destination`; both are rows of the passage."""

    source: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    destination: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    label: Column = field(default_factory=lambda: Column.missing(0))
    inverse: Array | int = 0  # 1 where the source is the dependent, as only in pair files

    def take(self, kept: Array) -> "Arcs":
        """Select some of a tree's arcs, by index or by mask."""
        return Arcs(self.source[kept], self.destination[kept], self.label.take(kept))


def basic_arcs(document: Document) -> Arcs:
    """List the arcs of HEAD and DEPREL, without those from the root."""
    dependents = np.flatnonzero((document.head > 0) & (document.deprel.ids >= 0))
    heads = _row_before_sentence(document)[dependents] + document.head[dependents]
    return Arcs(heads, dependents, document.deprel.take(dependents))


def enhanced_arcs(document: Document) -> Arcs:
    """List the arcs of DEPS, in the order of their dependents. A word without DEPS keeps its basic arc."""
    basic = basic_arcs(document)
    basic = basic.take(document.deps.ids[basic.destination] < 0)
    listed = _arcs_in_deps(document)
    arcs = Arcs(
        np.concatenate([basic.source, listed.source]),
        np.concatenate([basic.destination, listed.destination]),
        Column.concatenate([basic.label, listed.label]),
    )
    return arcs.take(arcs.destination.argsort(kind="stable"))


def collapse_prepositions(arcs: Arcs, forms: Column) -> Arcs:
    """Drop the `case` arcs of each nominal modifier, and name its first preposition in its label: `obl:with`."""
    labels = list(arcs.label.strings)
    bases = [main_label(label) for label in labels]

    def arcs_where(of_label: list[bool]) -> Bools:
        return np.array(of_label, bool)[arcs.label.ids]

    is_possessive = arcs_where([label == "nmod:poss" for label in labels])  # English marks 's with `case` too.
    modifies = arcs_where([base in _TAKES_PREPOSITION for base in bases]) & ~is_possessive
    is_modifier = np.zeros(len(forms), bool)
    is_modifier[arcs.destination[modifies]] = True
    dropped = arcs_where([base == "case" for base in bases]) & is_modifier[arcs.source]

    modifiers, first_arcs = np.unique(arcs.source[dropped], return_index=True)
    preposition = np.full(len(forms), -1, np.int64)  # For each word, an index into `forms.strings`
    preposition[modifiers] = forms.ids[arcs.destination[dropped][first_arcs]]
    renamed = modifies & (preposition[arcs.destination] >= 0)

    # Each combination of a preposition and a label is spelled only once.
    combinations = preposition[arcs.destination[renamed]] * len(labels) + arcs.label.ids[renamed]
    distinct, combination_of_arc = np.unique(combinations, return_inverse=True)
    new_labels = []
    for combination in distinct.tolist():
        form, label = divmod(combination, len(labels))
        new_labels.append(f"{bases[label]}:{forms.strings[form].lower()}")
    label_ids = arcs.label.ids.copy()
    label_ids[renamed] = len(labels) + combination_of_arc
    return Arcs(arcs.source, arcs.destination, Column(label_ids, Strings.of(labels + new_labels))).take(~dropped)


def _row_before_sentence(document: Document) -> Array:
    """Give for each word the number that turns an id in its sentence into a row."""
    return np.repeat(document.bounds[:-1], np.diff(document.bounds)) - 1


def _arcs_in_deps(document: Document) -> Arcs:
    """List the arcs in DEPS, without those from the root and from empty nodes."""
    listed = listed_arcs(document)
    return Arcs(listed.heads, listed.dependents, listed.labels).take(listed.heads >= 0)
