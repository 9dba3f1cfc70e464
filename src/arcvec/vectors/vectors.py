"""A set of word vectors and the questions that it answers. Nothing here loads Numba."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arcvec.errors import MAX_DIM, ArgumentTypeError, InputError, MissingWordError
from arcvec.formats.output import PathLike
from arcvec.native.arrays import Floats, Longs
from arcvec.vectors.context_model import ContextModel
from arcvec.vectors.normalization import Normalization


class Vectors:
    """One float32 row of `matrix` for each of `words`.

    Words are looked up through `normalization`, or as they are if that is None. `metadata` is plain JSON data:
    "method", "settings", "data" and "credit".
    """

    def __init__(
        self,
        words: Iterable[str],
        matrix: ArrayLike,
        *,
        normalization: Normalization | None = None,
        counts: ArrayLike | None = None,
        contexts: ContextModel | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        self.words = _checked_words(words)
        self.matrix = _checked_matrix(matrix, self.words)
        self.normalization = normalization
        self.counts: Longs | None = None if counts is None else np.asarray(counts, np.int64)
        self.contexts = contexts
        self.metadata = dict(metadata or {})
        self._source = "the vectors"
        if self.counts is not None and self.counts.shape != (len(self),):
            raise InputError(f"{len(self)} words need as many counts, not an array of shape {self.counts.shape}")
        if len(self._index) < len(self):
            raise InputError(f"the word {Counter(self.words).most_common(1)[0][0]!r} is listed more than once")
        if contexts is not None:
            contexts.check(len(self), self.dim)

    @property
    def dim(self) -> int:
        return int(self.matrix.shape[1])

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._find(word) >= 0

    def __getitem__(self, word: str) -> Floats:
        vector: Floats = self.matrix[self._row(word)].copy()
        return vector

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words, {self.dim} dimensions>"

    def rows(self, words: Iterable[str]) -> Longs:
        """Each word's row of `matrix`, or -1."""
        return np.fromiter(map(self._find, words), np.int64)

    def save(self, path: PathLike, *, precision: str = "float32", max_words: int | None = None) -> None:
        """Write the format that the extension names: `.arcvec` (everything), `.vec`, `.bin`, `.txt` or `.tsv`."""
        from arcvec.vectors.saving import save_vectors

        save_vectors(self, path, precision=precision, max_words=max_words)

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self)), strict=True))

    def _find(self, word: str) -> int:
        if not isinstance(word, str):
            raise ArgumentTypeError(f"a word must be a string, not {type(word).__name__}")
        if self.normalization is not None:
            return self._index.get(self.normalization.apply(word), -1)
        row = self._index.get(word)
        return self._index.get(unicodedata.normalize("NFC", word), -1) if row is None else row

    def _row(self, word: str) -> int:
        row = self._find(word)
        if row < 0:
            alike = difflib.get_close_matches(word, self.words[:50_000], 3, 0.75)
            hint = f"; it has {', '.join(map(repr, alike))}" if alike else ""
            raise MissingWordError(f"{word!r} is not among the {len(self):,} words of {self._source}{hint}")
        return row


def _checked_words(words: Iterable[str]) -> list[str]:
    listed = list(words) if isinstance(words, Iterable) and not isinstance(words, str) else [None]
    if not all(isinstance(word, str) for word in listed):
        raise ArgumentTypeError("words must be a sequence of strings")
    return list(map(str, listed))


def _checked_matrix(values: ArrayLike, words: Sequence[str]) -> Floats:
    try:
        with np.errstate(over="ignore"):
            matrix = np.ascontiguousarray(values, np.float32)
    except (TypeError, ValueError):
        raise InputError("the matrix must be a rectangular array of numbers") from None
    if matrix.ndim != 2 or len(matrix) != len(words):
        raise InputError(f"{len(words)} words need a matrix of as many rows, not one of shape {matrix.shape}")
    if not 1 <= matrix.shape[1] <= 2 * MAX_DIM:
        raise InputError(f"vectors must have between 1 and {2 * MAX_DIM} dimensions, not {matrix.shape[1]}")
    if matrix.size and not np.isfinite([matrix.min(), matrix.max()]).all():
        word = words[int(np.isfinite(matrix).all(axis=1).argmin())]
        raise InputError(f"the vector of {word!r} holds NaN or infinity")
    return matrix
