"""Scoring vectors on word pairs and analogies, by the rules of gensim's evaluators."""

from collections.abc import Sequence

import numpy as np

from arcvec import progress
from arcvec.errors import MissingWordError
from arcvec.evaluation.benchmark_files import Benchmark
from arcvec.native.arrays import Bools, Floats, Longs
from arcvec.vectors.ranking import best_rows, unit
from arcvec.vectors.vectors import Vectors

_QUESTIONS_AT_ONCE = 1024
_GUESSES = 5  # An answer is the first of these that is not a word of the question, in any case.


class Scorer:
    """Unless `keep_case`, case is ignored and the first, so most frequent, spelling stands for a word."""

    def __init__(self, vectors: Vectors, keep_case: bool = False, unseen: bool = False) -> None:
        self._vectors = vectors
        self._keep_case = keep_case
        self._unseen = unseen
        self._rows: dict[str, int] = {}
        firsts = [self._rows.setdefault(self._fold(word), row) for row, word in enumerate(vectors.words)]
        self._first_spelling = np.array(firsts, np.int64)

    def covers(self, benchmark: Benchmark) -> Bools:
        """The items all of whose words have a vector."""
        words = {word for item in benchmark.items for word in item}
        if benchmark.ratings is None:
            known = {word for word in words if self._row(word) >= 0}
        else:
            known = {word for word in words if self._vector(word) is not None}
        return np.array([known.issuperset(item) for item in benchmark.items])

    def score(self, benchmark: Benchmark, chosen: Bools) -> float | None:
        """Spearman's correlation or the share of right answers, on covered items; None where it is undefined."""
        items = [item for item, wanted in zip(benchmark.items, chosen, strict=True) if wanted]
        if not items:
            return None
        if benchmark.ratings is None:
            return self._accuracy(np.array([[self._row(word) for word in item] for item in items]))
        return self._correlation(items, np.array(benchmark.ratings)[chosen].tolist())

    def _correlation(self, pairs: Sequence[tuple[str, ...]], ratings: Sequence[float]) -> float | None:
        from scipy.stats import spearmanr

        vectors = unit(np.array([[self._vector(word) for word in pair] for pair in pairs]))
        cosines = np.einsum("ij,ij->i", vectors[:, 0], vectors[:, 1])
        if np.ptp(cosines) == 0 or np.ptp(ratings) == 0:
            return None
        return float(spearmanr(ratings, cosines).statistic)

    def _accuracy(self, questions: Longs) -> float:
        matrix, scale = self._vectors.matrix, self._vectors._inverse_lengths
        correct = 0
        with progress.bar("Analogies", len(questions), "questions") as advance:
            for start in range(0, len(questions), _QUESTIONS_AT_ONCE):
                block = questions[start : start + _QUESTIONS_AT_ONCE]
                a, b, c = (matrix[rows] * scale[rows, None] for rows in block.T[:3])
                guesses, _ = best_rows(unit(b - a + c), matrix, _GUESSES + 3, scale)
                spellings = self._first_spelling[guesses]
                asked = (guesses[:, :, None] == block[:, None, :3]).any(axis=2)
                allowed = ~(spellings[:, :, None] == block[:, None, :3]).any(axis=2)
                allowed &= np.cumsum(~asked, axis=1) <= _GUESSES
                answers = spellings[np.arange(len(block)), allowed.argmax(axis=1)]
                correct += int((allowed.any(axis=1) & (answers == block[:, 3])).sum())
                advance(len(block))
        return correct / len(questions)

    def _fold(self, word: str) -> str:
        return word if self._keep_case else word.upper()

    def _row(self, word: str) -> int:
        if self._vectors.normalization is not None:
            word = self._vectors.normalization.apply(word)
        key = self._fold(word)
        return self._rows.get(key, self._rows.get(key.replace(" ", "_"), -1))

    def _vector(self, word: str) -> Floats | None:
        row = self._row(word)
        if row >= 0:
            return self._vectors._finite(self._vectors.matrix[row], f"the vector of {word!r}")
        try:
            return self._vectors.vector(word, unseen=True) if self._unseen else None
        except MissingWordError:
            return None
