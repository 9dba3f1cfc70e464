"""Inflected forms that share the vectors of their lemmas.

In memory they are ordinary words, after all the lemmas, so look-ups, exports and parsers need not know of them. Only
lists of results leave them out, and only files avoid repeating their rows.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from arcvec.native.arrays import Floats, Ints, Longs
from arcvec.vectors.context_model import ContextModel
from arcvec.vectors.vectors import Vectors


class Inflections(NamedTuple):
    """Some forms, the row of each one's lemma, and how often the corpus has it with that lemma."""

    forms: list[str]
    lemma_rows: Ints
    counts: Longs

    @classmethod
    def of(cls, vectors: Vectors) -> "Inflections":
        """List the forms that some vectors have."""
        first = vectors._lemma_count
        counts = np.zeros(len(vectors), np.int64) if vectors.counts is None else vectors.counts
        return cls(vectors.words[first:], vectors._lemma_rows, counts[first:])

    def take(self, kept: Longs) -> "Inflections":
        """Select some of the forms."""
        return Inflections([self.forms[i] for i in kept.tolist()], self.lemma_rows[kept], self.counts[kept])

    def followed_by(self, later: "Inflections", lemmas: list[str]) -> "Inflections":
        """Add the forms that only `later` has, and leave out any that is now among the `lemmas`."""
        both = Inflections(
            self.forms + later.forms, np.append(self.lemma_rows, later.lemma_rows), np.append(self.counts, later.counts)
        )
        first_places: dict[str, int] = dict.fromkeys(lemmas, -1)
        is_first = [first_places.setdefault(form, place) == place for place, form in enumerate(both.forms)]
        return both.take(np.flatnonzero(is_first))


def with_inflections(lemmas: Vectors, inflections: Inflections) -> Vectors:
    """Give each form a copy of its lemma's rows."""
    if not inflections.forms:
        return lemmas
    rows = np.concatenate([np.arange(len(lemmas)), inflections.lemma_rows], dtype=np.int64)
    matrix = lemmas.matrix[rows]
    vectors = Vectors(
        lemmas.words + inflections.forms,
        matrix,
        normalization=lemmas.normalization,
        counts=None if lemmas.counts is None else np.append(lemmas.counts, inflections.counts),
        contexts=_for_rows(lemmas, rows, matrix),
        metadata=lemmas.metadata,
    )
    vectors._lemma_rows = inflections.lemma_rows.astype(np.int32)
    return vectors


def without_inflections(vectors: Vectors) -> Vectors:
    """Keep only the lemmas."""
    if not len(vectors._lemma_rows):
        return vectors
    return select_rows(vectors, slice(vectors._lemma_count))


def keep_rows(vectors: Vectors, rows: Longs) -> Vectors:
    """Keep the words of these rows, which must be sorted. A form goes if its lemma does."""
    lemmas = rows[rows < vectors._lemma_count]
    forms = Inflections.of(vectors).take(rows[len(lemmas) :] - vectors._lemma_count)
    forms = forms.take(np.flatnonzero(np.isin(forms.lemma_rows, lemmas)))
    new_rows = np.searchsorted(lemmas, forms.lemma_rows).astype(np.int32)
    return with_inflections(select_rows(vectors, lemmas), forms._replace(lemma_rows=new_rows))


def select_rows(vectors: Vectors, rows: Longs | slice) -> Vectors:
    """Make vectors of some of the rows, each as a word of its own. All values are checked anew."""
    matrix = vectors.matrix[rows]
    return Vectors(
        vectors.words[rows] if isinstance(rows, slice) else [vectors.words[row] for row in rows.tolist()],
        matrix,
        normalization=vectors.normalization,
        counts=None if vectors.counts is None else vectors.counts[rows],
        contexts=_for_rows(vectors, rows, matrix),
        metadata=vectors.metadata,
    )


def _for_rows(vectors: Vectors, rows: Longs | slice, matrix: Floats) -> ContextModel | None:
    """Select the output vectors of the words whose input vectors are `matrix`."""
    contexts = vectors.contexts
    if contexts is None or contexts.names is not None:
        return contexts
    return replace(contexts, vectors=matrix if contexts.vectors is vectors.matrix else contexts.vectors[rows])
