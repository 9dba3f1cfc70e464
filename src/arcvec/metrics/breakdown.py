"""Where a parser's errors are: LAS by label, arc length and sentence length."""

from typing import NamedTuple

import numpy as np

from arcvec.metrics.conll import Comparison, Scores
from arcvec.native.arrays import Array
from arcvec.text.document import Document
from arcvec.text.trees import main_label, word_ids

# The least value of each group
_ARC_LENGTHS = {"root": 0, "1": 1, "2": 2, "3-6": 3, "7-14": 7, "15+": 15}
_SENTENCE_LENGTHS = {"1-10": 1, "11-20": 11, "21-30": 21, "31-40": 31, "41-60": 41, "61+": 61}


class _Grouping(NamedTuple):
    """The groups' names, and the number of each word's group on either side."""

    names: list[str]
    gold: Array
    system: Array


def error_breakdown(comparison: Comparison) -> dict[str, Scores]:
    """Score LAS within groups of words.

    Recall and the counts go by a word's gold group, and precision by its group in the system's trees.
    """
    by_label = _score_groups(comparison, _by_label(comparison))
    commonest_first = sorted(by_label, key=lambda label: -by_label[label]["words"])
    return {
        "label": {label: by_label[label] for label in commonest_first},
        "arc_length": _score_groups(comparison, _by_arc_length(comparison)),
        "sentence_length": _score_groups(comparison, _by_sentence_length(comparison)),
    }


def _by_label(comparison: Comparison) -> _Grouping:
    gold, system = comparison.gold.deprel, comparison.system.deprel
    labels = [*gold.strings, *system.strings]
    names = sorted({"_", *map(main_label, labels)})
    group_of = {label: names.index(main_label(label)) for label in labels}
    unlabelled = names.index("_")
    return _Grouping(names, gold.encode(group_of, unlabelled), system.encode(group_of, unlabelled))


def _by_arc_length(comparison: Comparison) -> _Grouping:
    def groups(document: Document) -> Array:
        lengths = np.where(document.head > 0, np.abs(document.head - word_ids(document)), 0)
        return _group_of(lengths, _ARC_LENGTHS)

    return _Grouping(list(_ARC_LENGTHS), groups(comparison.gold), groups(comparison.system))


def _by_sentence_length(comparison: Comparison) -> _Grouping:
    groups = _group_of(np.diff(comparison.gold.bounds), _SENTENCE_LENGTHS)
    return _Grouping(list(_SENTENCE_LENGTHS), groups[comparison.gold_sentence], groups[comparison.system_sentence])


def _group_of(values: Array, least_values: dict[str, int]) -> Array:
    return np.digitize(values, list(least_values.values())) - 1


def _score_groups(comparison: Comparison, grouping: _Grouping) -> Scores:
    def count(groups: Array) -> list[int]:
        return [int(size) for size in np.bincount(groups, minlength=len(grouping.names))]

    las = comparison.tallies["LAS"]
    in_gold = count(grouping.gold[las.gold])
    in_system = count(grouping.system[las.system])
    matched = count(grouping.gold[comparison.tallies["Words"].correct])
    attached = count(grouping.gold[comparison.tallies["UAS"].correct])
    # Where the two sides split words differently, a right arc can be of another length in each.
    right_in_gold = count(grouping.gold[las.correct])
    right_in_system = count(grouping.system[comparison.system_row[las.correct]])

    scores: Scores = {}
    for group, name in enumerate(grouping.names):
        if not in_gold[group] and not in_system[group]:
            continue
        precision = 100 * right_in_system[group] / max(in_system[group], 1)
        recall = 100 * right_in_gold[group] / max(in_gold[group], 1)
        scores[name] = {
            "words": in_gold[group],
            "unmatched": in_gold[group] - matched[group],
            "wrong_head": matched[group] - attached[group],
            "wrong_label": attached[group] - right_in_gold[group],
            "precision": precision,
            "recall": recall,
            "f1": 2 * precision * recall / (precision + recall or 1),
        }
    return scores
