"""Which matched words a system got right, by each word metric of the CoNLL 2018 shared task."""

import unicodedata
from collections.abc import Callable, Collection

import numpy as np

from arcvec.metrics.alignment import Matches
from arcvec.native.arrays import Bools, Ints, Longs
from arcvec.text.document import Document
from arcvec.text.strings import Column
from arcvec.text.trees import main_label

CONTENT_WORD_METRICS = ("CLAS", "MLAS", "BLEX")

_CONTENT_LABELS = """acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl fixed flat
    goeswith iobj list nmod nsubj nummod obj obl orphan parataxis reparandum root vocative xcomp"""
_FUNCTION_LABELS = "aux case cc clf cop det mark"
_UNIVERSAL_FEATURES = """Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood Number NumType Person
    Polarity Polite Poss PronType Reflex Tense VerbForm Voice"""
_FEATURE_NAMES = frozenset(_UNIVERSAL_FEATURES.split())
_PUNCTUATION_TAGS = ("PUNCT", "``", "''", ":", ",", ".")  # UD's, and those that work on the Penn Treebank leaves out

# In place of the row of a word's head
_ROOT = -1
_NO_HEAD = -2
_UNMATCHED = -3

Simplify = Callable[[str], str]


def right_words(gold: Document, system: Document, matches: Matches) -> dict[str, Bools]:
    """For each metric over words, tell which of the matches are right. Each array is (matches,)."""

    def agree(column: str, simplify: Simplify = str) -> Bools:
        gold_codes, system_codes = shared_codes(getattr(gold, column), getattr(system, column), simplify)
        return np.asarray(gold_codes[matches.gold] == system_codes[matches.system])

    upos = agree("upos")
    xpos = agree("xpos")
    feats = agree("feats", _universal_features)
    lemma = agree("lemma") | _is_among(gold.lemma, ["_"])[matches.gold]  # Without a gold lemma, any will do.
    attached = _heads_agree(gold, system, matches)
    labelled = attached & agree("deprel", main_label)
    content = labelled & is_content_word(gold)[matches.gold]
    analysed = labelled & upos & feats
    return {
        "Words": np.ones(len(matches.gold), np.bool_),
        "UPOS": upos,
        "XPOS": xpos,
        "UFeats": feats,
        "AllTags": upos & xpos & feats,
        "Lemmas": lemma,
        "UAS": attached,
        "LAS": labelled,
        "CLAS": content,
        "MLAS": content & analysed & _function_words_agree(gold, system, matches, analysed),
        "BLEX": content & lemma,
    }


def is_content_word(document: Document) -> Bools:
    """Tell which words have a label that CLAS counts."""
    return _is_among(document.deprel, _CONTENT_LABELS.split(), main_label)


def is_punctuation(document: Document) -> Bools:
    """Tell which words are punctuation: by UD's or the Penn Treebank's tags, or else by characters, as in CoNLL-X."""
    tags = document.xpos if document.upos.is_empty else document.upos
    by_tag = _is_among(tags, _PUNCTUATION_TAGS)
    if by_tag.any():
        return by_tag
    by_form = [all(unicodedata.category(char).startswith("P") for char in form) for form in document.form.strings]
    return np.array([*by_form, False])[document.form.ids]  # The id of a missing form is -1.


def _heads_agree(gold: Document, system: Document, matches: Matches) -> Bools:
    """Tell which matches have heads that match each other, or are both roots."""
    # Indexed by a row of the system's. _NO_HEAD and _ROOT are negative, and so index the two extra places.
    as_gold_row = np.full(system.word_count + 2, _UNMATCHED)
    as_gold_row[matches.system] = matches.gold
    as_gold_row[_ROOT] = _ROOT
    system_heads = _head_rows(system)[matches.system]
    return np.asarray(_head_rows(gold)[matches.gold] == as_gold_row[system_heads])


def _function_words_agree(gold: Document, system: Document, matches: Matches, analysed: Bools) -> Bools:
    """Tell which matches have the same function words as dependents, all of them rightly `analysed`.

    That holds if the number of right ones is the number of all a word's function words, on both sides.
    """
    is_function_in_gold = _is_among(gold.deprel, _FUNCTION_LABELS.split(), main_label)
    is_function_in_system = _is_among(system.deprel, _FUNCTION_LABELS.split(), main_label)
    is_right = np.zeros(gold.word_count, np.bool_)
    is_right[matches.gold] = analysed

    right = _count_dependents(gold, is_function_in_gold & is_right)[matches.gold]
    in_gold = _count_dependents(gold, is_function_in_gold)[matches.gold]
    in_system = _count_dependents(system, is_function_in_system)[matches.system]
    return np.asarray((right == in_gold) & (right == in_system))


def _count_dependents(document: Document, is_counted: Bools) -> Longs:
    heads = _head_rows(document)[is_counted]
    return np.bincount(heads[heads >= 0], minlength=document.word_count)


def _head_rows(document: Document) -> Longs:
    """Give each word's head as a row of the document, or as _ROOT or _NO_HEAD."""
    sentence_start = np.repeat(document.bounds[:-1].astype(np.int64), np.diff(document.bounds))
    rows: Longs = sentence_start + document.head - 1
    rows[document.head == 0] = _ROOT
    rows[document.head < 0] = _NO_HEAD
    return rows


def _universal_features(features: str) -> str:
    kept = [feature for feature in features.split("|") if feature.partition("=")[0] in _FEATURE_NAMES]
    return "|".join(sorted(kept))


def _values(column: Column, simplify: Simplify) -> list[str]:
    """List a column's values so that its ids index them. A missing value is "_", as in the file."""
    return [simplify(value) for value in (*column.strings, "_")]


def shared_codes(gold: Column, system: Column, simplify: Simplify) -> tuple[Ints, Ints]:
    """Number the rows of both columns, so that numbers are equal where the simplified values are."""
    code_of: dict[str, int] = {}

    def codes(column: Column) -> Ints:
        by_id = [code_of.setdefault(value, len(code_of)) for value in _values(column, simplify)]
        return np.array(by_id, np.int32)[column.ids]

    return codes(gold), codes(system)


def _is_among(column: Column, wanted: Collection[str], simplify: Simplify = str) -> Bools:
    return np.array([value in wanted for value in _values(column, simplify)])[column.ids]
