"""The metrics of the CoNLL 2018 shared task."""

from collections.abc import Callable

import numpy as np

from arcvec.evaluation.alignment import Layout, align, shared_spans
from arcvec.native.arrays import Bools, Ints, Longs
from arcvec.text.document import Document
from arcvec.text.strings import Column

Scores = dict[str, dict[str, float]]

_CONTENT_LABELS = """acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl fixed flat
    goeswith iobj list nmod nsubj nummod obj obl orphan parataxis reparandum root vocative xcomp"""
_FUNCTION_LABELS = "aux case cc clf cop det mark"
_UNIVERSAL_FEATURES = """Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood Number NumType Person
    Polarity Polite Poss PronType Reflex Tense VerbForm Voice"""

_ROOT, _NO_HEAD, _UNMATCHED = -1, -2, -3


def conll_scores(gold: Document, system: Document) -> Scores:
    """Precision, recall and F1 in percent, under the official names. A word without a head is attached wrongly."""
    gold_layout, system_layout = Layout.of(gold), Layout.of(system)
    g, s = align(gold_layout, system_layout)

    def agree(name: str, simplify: Callable[[str], str] = str) -> Bools:
        gold_codes, system_codes = _codes(getattr(gold, name), getattr(system, name), simplify)
        return np.asarray(gold_codes[g] == system_codes[s])

    upos, xpos, feats = agree("upos"), agree("xpos"), agree("feats", _universal_features)
    lemma = agree("lemma") | _has(gold.lemma, "_")[g]

    gold_parent, system_parent = _parents(gold), _parents(system)
    as_gold_row = np.full(system.word_count + 2, _UNMATCHED)  # The last two places serve _NO_HEAD and _ROOT.
    as_gold_row[s], as_gold_row[_ROOT] = g, _ROOT
    attached = gold_parent[g] == as_gold_row[system_parent[s]]
    labelled = attached & agree("deprel", _main_label)

    gold_content, system_content = (_has(side.deprel, _CONTENT_LABELS, _main_label) for side in (gold, system))
    gold_function, system_function = (_has(side.deprel, _FUNCTION_LABELS, _main_label) for side in (gold, system))
    content = labelled & gold_content[g]
    analysed = labelled & upos & feats
    # A word's function words agree if those that are right account for all of them, on both sides.
    right_children = _children(gold_parent[g][analysed & gold_function[g]], gold)[g]
    same_children = right_children == _children(gold_parent[gold_function], gold)[g]
    same_children &= right_children == _children(system_parent[system_function], system)[s]

    by_word = {"UPOS": upos, "XPOS": xpos, "UFeats": feats, "AllTags": upos & xpos & feats, "Lemmas": lemma}
    by_word |= {"UAS": attached, "LAS": labelled}
    by_content_word = {"CLAS": content, "MLAS": content & analysed & same_children, "BLEX": content & lemma}
    words, content_words = (gold.word_count, system.word_count), (int(gold_content.sum()), int(system_content.sum()))
    return {
        "Tokens": _span_score(gold_layout.token_bounds, system_layout.token_bounds),
        "Sentences": _span_score(gold_layout.sentence_bounds, system_layout.sentence_bounds),
        "Words": _score(len(g), *words),
        **{name: _score(int(right.sum()), *words) for name, right in by_word.items()},
        **{name: _score(int(right.sum()), *content_words) for name, right in by_content_word.items()},
    }


def _score(correct: int, gold: int, system: int) -> dict[str, float]:
    return {
        "precision": 100 * (correct / max(system, 1)),
        "recall": 100 * (correct / max(gold, 1)),
        "f1": 100 * (2 * correct / max(gold + system, 1)),
    }


def _span_score(gold_bounds: Longs, system_bounds: Longs) -> dict[str, float]:
    return _score(shared_spans(gold_bounds, system_bounds), len(gold_bounds) - 1, len(system_bounds) - 1)


def _main_label(label: str) -> str:
    return label.partition(":")[0]


def _universal_features(features: str, names: frozenset[str] = frozenset(_UNIVERSAL_FEATURES.split())) -> str:
    return "|".join(sorted(feature for feature in features.split("|") if feature.partition("=")[0] in names))


def _values(column: Column, simplify: Callable[[str], str]) -> list[str]:
    """Indexable by the column's ids: a missing value is "_", as in the file."""
    return [simplify(value) for value in (*column.strings, "_")]


def _codes(gold: Column, system: Column, simplify: Callable[[str], str]) -> list[Ints]:
    """Numbers for both columns' rows that are equal where the simplified values are."""
    index: dict[str, int] = {}
    return [
        np.array([index.setdefault(value, len(index)) for value in _values(column, simplify)], np.int32)[column.ids]
        for column in (gold, system)
    ]


def _has(column: Column, choices: str, simplify: Callable[[str], str] = str) -> Bools:
    wanted = set(choices.split())
    return np.array([value in wanted for value in _values(column, simplify)])[column.ids]


def _parents(document: Document) -> Longs:
    """Each word's head as a row of the document, or _ROOT or _NO_HEAD."""
    first_row = np.repeat(document.bounds[:-1].astype(np.int64), np.diff(document.bounds))
    return np.where(document.head > 0, first_row + document.head - 1, np.where(document.head == 0, _ROOT, _NO_HEAD))


def _children(parents: Longs, document: Document) -> Longs:
    return np.bincount(parents[parents >= 0], minlength=document.word_count)
