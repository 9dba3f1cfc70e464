"""A set of word vectors and the questions that it answers. Nothing here loads Numba."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload
from unicodedata import category

import numpy as np
from numpy.typing import ArrayLike

from arcvec.errors import MAX_DIM, ArgumentTypeError, InputError, MissingWordError, require_choice, require_count
from arcvec.formats.locations import PathLike
from arcvec.native.arrays import Array, Floats, Ints, Longs
from arcvec.native.lazy import cached_property
from arcvec.text.unicode import nfc
from arcvec.vectors.context_model import ContextModel
from arcvec.vectors.normalization import Normalization
from arcvec.vectors.ranking import best_rows, unit
from arcvec.vectors.relations import Relations, parse_path

if TYPE_CHECKING:
    from arcvec.text.document import Document
    from arcvec.text.views import Sentence, Word
    from arcvec.vectors.unseen_words import SpellingIndex

Ranking = list[tuple[str, float]]
PARTS = ("input", "output", "joined")

_READ_AS_WORDS = frozenset("#%&@§‰")  # Unicode counts them as punctuation.


class Vectors:
    """One float32 row of `matrix` for each of `words`.

    Words are looked up through `normalization`, or as they are if that is None. `metadata` is plain JSON data:
    "method", "settings", "data" and "credit".
    """

    _lemma_rows: Ints = np.zeros(0, np.int32)  # For each of the last words, if they are `inflections`: its lemma's row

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
            [(repeated, _)] = Counter(self.words).most_common(1)
            raise InputError(f"the word {repeated!r} is listed more than once")
        if contexts is not None:
            contexts.check(len(self), self.dim)

    @property
    def dim(self) -> int:
        """The number of dimensions."""
        return int(self.matrix.shape[1])

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._find(word) >= 0

    def __getitem__(self, word: str) -> Floats:
        return self.vector(word)

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words, {self.dim} dimensions>"

    def rows(self, words: Iterable[str]) -> Longs:
        """Look up each word's row of `matrix`; a missing word gets -1."""
        return np.fromiter(map(self._find, words), np.int64)

    def vector(self, word: str, *, unseen: bool = False) -> Floats:
        """Return a copy of the word's row. With `unseen`, a missing word gets a vector from its character n-grams."""
        if unseen and self._find(word) < 0:
            vector = self._spelling.estimate(word)
            if vector is None:
                raise MissingWordError(f"{word!r} shares no character n-gram with the words of {self._source}")
        else:
            vector = self.matrix[self._row(word)].copy()
        return self._finite(vector, f"the vector of {word!r}")

    @overload
    def similar(self, word: str, top: int = 10, *, unseen: bool = False) -> Ranking: ...
    @overload
    def similar(self, word: list[str], top: int = 10, *, unseen: bool = False) -> list[Ranking]: ...
    @overload
    def similar(self, word: Array | tuple[str, ...], top: int = 10, *, unseen: bool = False) -> Any: ...
    def similar(self, word: Any, top: int = 10, *, unseen: bool = False) -> Any:
        """List the other words that are nearest to a word or a vector, as (word, cosine).

        Given several words, or vectors as the rows of an array, it gives one such list for each, much faster.
        """
        is_vector = isinstance(word, np.ndarray) and word.ndim == 1 and word.dtype.kind in "fiu"
        if isinstance(word, str) or is_vector:
            return self.similar([word], top, unseen=unseen)[0]
        if not isinstance(word, Iterable):
            raise ArgumentTypeError(f"similar takes a word, a vector or a list of them, not {type(word).__name__}")
        asked = list(word)
        queries = np.array([self._query(one, unseen=unseen) for one in asked]).reshape(-1, self.dim)
        excluded = [self._no_neighbours_of(one) if isinstance(one, str) else set() for one in asked]
        return self._nearest(queries, top, excluded)

    def similarity(self, first: str | Array, second: str | Array, *, unseen: bool = False) -> float:
        """Return the cosine of two words or vectors; 0 if one is all zeros."""
        cosine = unit(self._query(first, unseen=unseen)) @ unit(self._query(second, unseen=unseen))
        return float(np.clip(cosine, -1, 1))

    def analogy(self, a: str, b: str, c: str, top: int = 10, *, unseen: bool = False) -> Ranking:
        """Answer "`a` is to `b` as `c` is to what?" with the other words nearest to b - a + c, each of length one."""
        first, second, third = (unit(self.vector(word, unseen=unseen)) for word in (a, b, c))
        query = second - first + third
        (ranking,) = self._nearest(query[np.newaxis], top, [{self._lemma_row(self._find(word)) for word in (a, b, c)}])
        return ranking

    def fillers(
        self,
        word: str,
        label: str | Sequence[str],
        top: int = 10,
        *,
        inverse: bool = False,
        product: bool = False,
        unseen: bool = False,
    ) -> Ranking:
        """List the likeliest `label` dependents of a word or, with `inverse`, its heads, by the model's score.

        `label` may be a chain such as "nsubj^-1/obj": the objects of the verbs whose subject the word is. Each
        step starts from the expected filler of the one before. With `product`, the matrices T and Tᵀ of the steps
        are multiplied in turn instead, as in the paper.
        """
        from arcvec.vectors.whitening import unwhitened_input

        require_count("top", top, 1)
        if self._relations is None or not self._relations.labels:
            cause = "no relations in it; fillers needs an .arcvec file from `embed dm` or `embed lg`"
            raise InputError.at(self._source, None, cause)
        start = self.vector(word, unseen=unseen)
        steps = parse_path(label, inverse=inverse)
        with np.errstate(all="ignore"):
            start = unwhitened_input(start, self._relations.model)
            trained = self._as_trained()
            assert trained._relations is not None
            words, scores = trained._relations.filler_scores(trained, start, steps, product=product)
        self._finite(scores, "the score of a filler")
        best = np.argsort(-scores, kind="stable")[: top + 1]
        ranking = [(words[row], float(scores[row])) for row in best.tolist()]
        if len(self._lemma_rows) and word in self:  # A noun and a verb can share a lemma, and so predict each other.
            own_lemma = self.words[self._lemma_row(self._find(word))]
            ranking = [(filler, score) for filler, score in ranking if filler != own_lemma]
        return ranking[:top]

    def compose(
        self, phrase: "Document | Sentence | Word", *, focus: int | None = None, balanced: bool = False
    ) -> Floats:
        """Make a vector for a parsed sentence, or for the phrase that a Word heads, by the enhanced sum.

        It is comparable with word vectors that could stand in the place of the head, or of the word with id `focus`.
        With `balanced`, what each word adds is scaled to length one, so that far words do not drown the head.
        """
        from arcvec.vectors.composition import enhanced_sum

        with np.errstate(all="ignore"):
            vector = enhanced_sum(self, self._relations, phrase, focus=focus, balanced=balanced)
        return self._finite(vector, "the vector of the phrase")

    def part(self, part: str) -> "Vectors":
        """Return the "input" vectors, the "output" vectors, or both "joined" end to end, as plain vectors."""
        require_choice("part", part, PARTS)
        contexts, metadata = self.contexts, {**self.metadata, "part": part}
        if part == "input":
            matrix = self.matrix
        elif contexts is None:
            raise InputError.at(self._source, None, "it has no output vectors")
        elif contexts.names is None:
            matrix = contexts.vectors if part == "output" else np.hstack([self.matrix, contexts.vectors])
        elif part == "output":
            return Vectors(contexts.names, contexts.vectors, counts=contexts.counts, metadata=metadata)
        else:
            raise InputError.at(self._source, None, "its output vectors are for contexts, so they join no words")
        chosen = Vectors(self.words, matrix, normalization=self.normalization, counts=self.counts, metadata=metadata)
        chosen._lemma_rows = self._lemma_rows
        return chosen

    def save(
        self,
        path: PathLike,
        *,
        output_format: str | None = None,
        precision: str = "float32",
        max_words: int | None = None,
    ) -> None:
        """Write the format that the extension names: `.arcvec` (everything), `.vec`, `.bin`, `.txt` or `.tsv`.

        An `.arcvec` file may have the `precision` float16 or int8. `max_words` keeps the most frequent words only.
        """
        from arcvec.vectors.saving import save_vectors

        save_vectors(self, path, output_format=output_format, precision=precision, max_words=max_words)

    def to_gensim(self) -> Any:
        """Return a copy as gensim's KeyedVectors, which looks words up exactly as they are listed."""
        from arcvec.integrations.exports import to_gensim

        return to_gensim(self)

    @property
    def _lemma_count(self) -> int:
        """The number of words that have a vector of their own. They come first, and only they are listed in results."""
        return len(self) - len(self._lemma_rows)

    def _lemma_row(self, row: int) -> int:
        return row if row < self._lemma_count else int(self._lemma_rows[row - self._lemma_count])

    def _no_neighbours_of(self, word: str) -> set[int]:
        """List the rows that `similar` leaves out for a word: its own and, for a lemma or its forms, punctuation."""
        own_row = self._lemma_row(self._find(word))
        if not len(self._lemma_rows) or own_row in self._punctuation_rows:
            return {own_row}
        return {own_row, *self._punctuation_rows}  # Like function words, it goes with everything, so it lies near them.

    @cached_property
    def _punctuation_rows(self) -> set[int]:
        return {row for row, word in enumerate(self.words) if not word.isalnum() and _is_punctuation(word)}

    def _as_trained(self) -> "Vectors":
        """Give the vectors as training left them: without inflections, and not whitened."""
        is_whitened = self.contexts is not None and self.contexts.unwhitening is not None
        return self._restored if is_whitened or len(self._lemma_rows) else self

    @cached_property
    def _restored(self) -> "Vectors":
        from arcvec.vectors.inflections import without_inflections
        from arcvec.vectors.whitening import unwhitened

        restored = unwhitened(without_inflections(self))
        restored._source = self._source
        return restored

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self)), strict=True))

    @cached_property
    def _relations(self) -> Relations | None:
        return None if self.contexts is None else Relations(self.contexts, self.words, self._source)

    @cached_property
    def _spelling(self) -> "SpellingIndex":
        from arcvec.vectors.unseen_words import SpellingIndex

        return SpellingIndex(self.words, self.matrix)

    @cached_property
    def _inverse_lengths(self) -> Floats:
        """One over each row's length. This is the first pass over a mapped matrix, so it also checks the values."""
        lengths = np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix, dtype=np.float64))
        sound = lengths < np.finfo(np.float32).max
        if not sound.all():
            raise InputError.at(self._source, None, f"the vector of {self.words[sound.argmin()]!r} is not finite")
        return np.asarray(1 / np.where(lengths > 1e-30, lengths, np.inf), np.float32)

    def _nearest(self, queries: Floats, top: int, excluded: Sequence[set[int]]) -> list[Ranking]:
        """Rank the words for each query, without the rows that are `excluded` for it."""
        require_count("top", top, 1)
        spare = max(map(len, excluded), default=0)
        listed = slice(self._lemma_count)
        rows, cosines = best_rows(unit(queries), self.matrix[listed], top + spare, self._inverse_lengths[listed])
        rankings = []
        for found, scores, left_out in zip(rows.tolist(), cosines.clip(-1, 1).tolist(), excluded, strict=True):
            ranking = [
                (self.words[row], score) for row, score in zip(found, scores, strict=True) if row not in left_out
            ]
            rankings.append(ranking[:top])
        return rankings

    def _query(self, query: str | Array, *, unseen: bool) -> Floats:
        if isinstance(query, str):
            return self.vector(query, unseen=unseen)
        vector = np.asarray(query)
        if vector.shape != (self.dim,) or vector.dtype.kind not in "fiu" or not np.isfinite(vector).all():
            raise InputError(f"a query must be a word or an array of {self.dim} finite numbers")
        return unit(vector)

    def _finite(self, values: Floats, name: str) -> Floats:
        if not np.isfinite(values).all():
            raise InputError.at(self._source, None, f"{name} is not finite")
        return values

    def _find(self, word: str) -> int:
        """Return a word's row, or -1."""
        if not isinstance(word, str):
            raise ArgumentTypeError(f"a word must be a string, not {type(word).__name__}")
        if self.normalization is not None:
            return self._index.get(self.normalization.apply(word), -1)
        if word in self._index:
            return self._index[word]
        return self._index.get(nfc(word), -1)

    def _row(self, word: str) -> int:
        """Return a word's row, or raise an error that suggests other spellings."""
        row = self._find(word)
        if row < 0:
            alike = sorted({word.lower(), word.title(), word.upper(), word.replace(" ", "_")} & self._index.keys())
            hint = f"; it has {', '.join(map(repr, alike))}" if alike else ""
            raise MissingWordError(f"{word!r} is not among the {len(self):,} words of {self._source}{hint}")
        return row


def _is_punctuation(word: str) -> bool:
    """Whether a word has only punctuation marks, and perhaps invisible joiners."""
    return word not in _READ_AS_WORDS and all(category(letter).startswith(("P", "Cf")) for letter in word)


def _checked_words(words: Iterable[str]) -> list[str]:
    if isinstance(words, Iterable) and not isinstance(words, str):
        listed = list(words)
        if all(isinstance(word, str) for word in listed):
            return list(map(str, listed))  # NumPy's strings become plain ones.
    raise ArgumentTypeError("words must be a sequence of strings")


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
