"""Which arcs of the enhanced graphs a system got right, as the IWPT 2020 shared task counts them."""

from collections.abc import Callable

import numpy as np

from arcvec.metrics.agreement import shared_codes
from arcvec.metrics.alignment import Matches
from arcvec.native.arrays import Longs
from arcvec.text.syntax.deps_column import ListedArcs
from arcvec.text.trees import main_label

_ROOT, _UNMATCHED = -1, -2  # In place of a row


def right_arcs(gold: ListedArcs, system: ListedArcs, matches: Matches, system_words: int) -> dict[str, Longs]:
    """For ELAS and EULAS, list the gold dependent of each pair of arcs that agree in both ends and in their labels."""
    as_gold_row = np.full(system_words + 1, _UNMATCHED)
    as_gold_row[matches.system] = matches.gold
    as_gold_row[_ROOT] = _ROOT

    def right(simplify: Callable[[str], str]) -> Longs:
        gold_labels, system_labels = shared_codes(gold.labels, system.labels, simplify)
        gold_arcs = np.column_stack([gold.dependents, gold.heads, gold_labels])
        system_arcs = np.column_stack([as_gold_row[system.dependents], as_gold_row[system.heads], system_labels])
        kinds, kind_of_arc = np.unique(np.vstack([gold_arcs, system_arcs]), axis=0, return_inverse=True)
        of_gold, of_system = np.split(kind_of_arc.ravel(), [len(gold_arcs)])
        return gold.dependents.repeat(np.bincount(of_system, minlength=len(kinds))[of_gold])

    return {"ELAS": right(str), "EULAS": right(_without_subtypes)}


def _without_subtypes(label: str) -> str:
    """Cut the subtypes off each step of a label. One that leads through a collapsed empty node is `conj:and>obj`."""
    return ">".join(map(main_label, label.split(">")))
