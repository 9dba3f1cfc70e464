"""Scoring vectors on a benchmark of any kind."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from arcvec import progress
from arcvec.metrics.significance import share_interval, spearman_interval
from arcvec.metrics.word_benchmarks.benchmark_kinds import (
    Analogies,
    Benchmark,
    Item,
    Probe,
    Relpron,
    Result,
    SimilarOrRelated,
    WordPairs,
)
from arcvec.metrics.word_benchmarks.lookup import Lookup
from arcvec.metrics.word_benchmarks.rankings import precision_recall_curve
from arcvec.metrics.word_benchmarks.relpron import score_relpron
from arcvec.native.arrays import Array, Bools, Longs
from arcvec.vectors.ranking import best_rows, unit

MISSING_RULES = ("skip", "zero")

_QUESTIONS_AT_ONCE = 1024
_GUESSES = 5  # As in gensim, an answer must be among this many nearest words, beside the three of the question.


def coverage(lookups: Sequence[Lookup], benchmark: Benchmark) -> Bools:
    """Tell which items have a vector for each of their words, in every set of vectors."""
    items = benchmark.items
    words = {word for item in items for word in item}
    known = set(words)
    for lookup in lookups:
        if isinstance(benchmark, WordPairs | SimilarOrRelated):  # Only these can use an estimated vector.
            known &= {word for word in words if lookup.vector(word) is not None}
        else:
            known &= {word for word in words if lookup.row(word) >= 0}
    return np.array([known.issuperset(item) for item in items], np.bool_)


def score_benchmark(lookup: Lookup, benchmark: Benchmark, covered: Bools, missing: str, seed: int) -> list[Result]:
    """Score the covered items. With `missing="zero"`, any other pair has the cosine 0, and any other analogy fails."""
    if isinstance(benchmark, Probe):
        from arcvec.metrics.word_benchmarks.probes import run_probe  # This loads Numba.

        return run_probe(lookup, benchmark, seed)
    if not covered.any():
        return [Result(metric, None) for metric in benchmark.metrics]
    if isinstance(benchmark, Relpron):
        return score_relpron(lookup, benchmark, covered)

    counted = np.ones_like(covered) if missing == "zero" else covered
    covered_items = list(compress(benchmark.items, covered))
    if isinstance(benchmark, Analogies):
        return [_analogy_accuracy(lookup, covered_items, int(counted.sum()))]
    cosines = np.zeros(len(covered))
    cosines[covered] = _pair_cosines(lookup, covered_items)
    if isinstance(benchmark, WordPairs):
        return [_correlation(np.array(benchmark.ratings)[counted], cosines[counted])]
    return [_area_under_curve(np.array(benchmark.is_similar)[counted], cosines[counted])]


def _pair_cosines(lookup: Lookup, pairs: list[Item]) -> Array:
    vectors = unit(np.array([[lookup.vector(word) for word in pair] for pair in pairs]))  # (pairs, 2, dim)
    return np.asarray(np.einsum("ij,ij->i", vectors[:, 0], vectors[:, 1]))


def _correlation(ratings: Array, cosines: Array) -> Result:
    from scipy.stats import spearmanr  # Slow to import

    if np.ptp(cosines) == 0 or np.ptp(ratings) == 0:
        return Result("spearman", None)
    rho = float(spearmanr(ratings, cosines).statistic)
    return Result("spearman", rho, spearman_interval(rho, len(ratings)))


def _area_under_curve(is_similar: Bools, cosines: Array) -> Result:
    if is_similar.all() or not is_similar.any():
        return Result("auc", None)
    precision, recall = precision_recall_curve(is_similar, cosines)
    curve = {"recall": recall.tolist(), "precision": precision.tolist()}
    return Result("auc", float(np.trapezoid(precision, recall)), curve=curve)


def _analogy_accuracy(lookup: Lookup, items: list[Item], total: int) -> Result:
    rows = lookup.rows(items)
    correct = 0
    with progress.bar("Analogies", len(rows), "questions") as advance:
        for start in range(0, len(rows), _QUESTIONS_AT_ONCE):
            block = rows[start : start + _QUESTIONS_AT_ONCE]
            questions, right_answers = block[:, :3], block[:, 3]
            correct += int((_answer(lookup, questions) == right_answers).sum())
            advance(len(block))
    return Result("accuracy", correct / total, share_interval(correct / total, total))


def _answer(lookup: Lookup, questions: Longs) -> Longs:
    """For the rows a, b and c of each question, find the word nearest to b - a + c that is none of them, or -1."""
    vectors = lookup.vectors
    lemmas = slice(vectors._lemma_count)  # An inflected form is asked about as its lemma, and is never an answer.
    matrix, inverse_lengths = vectors.matrix[lemmas], vectors._inverse_lengths[lemmas]
    questions = np.concatenate([np.arange(len(matrix)), vectors._lemma_rows], dtype=np.int64)[questions]
    a, b, c = (matrix[rows] * inverse_lengths[rows, None] for rows in questions.T)
    nearest, _ = best_rows(unit(b - a + c), matrix, _GUESSES + 3, inverse_lengths)  # (questions, guesses)
    words = lookup.first_spelling[nearest]

    def is_in_question(rows: Longs) -> Bools:
        return np.asarray((rows[:, :, None] == questions[:, None, :]).any(axis=2))

    # Another spelling of a word of the question is no answer, but it uses up a guess.
    guess_number = np.cumsum(~is_in_question(nearest), axis=1)
    is_allowed = ~is_in_question(words) & (guess_number <= _GUESSES)
    first_allowed = words[np.arange(len(questions)), is_allowed.argmax(axis=1)]
    return np.where(is_allowed.any(axis=1), first_allowed, -1)
