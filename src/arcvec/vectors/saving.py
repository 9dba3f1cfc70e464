"""Writing vectors in the format that a name asks for."""

from dataclasses import replace

import numpy as np

from arcvec.errors import require_choice, require_range
from arcvec.formats.container import PRECISIONS
from arcvec.formats.output import PathLike
from arcvec.vectors.storage import write_stored
from arcvec.vectors.vectors import Vectors


def save_vectors(vectors: Vectors, path: PathLike, *, precision: str = "float32", max_words: int | None = None) -> None:
    require_choice("precision", precision, PRECISIONS)
    if max_words is not None:
        vectors = most_frequent(vectors, max_words)
    write_stored(vectors, path, precision)


def most_frequent(vectors: Vectors, max_words: int) -> Vectors:
    """The `max_words` most frequent words in their old order; without counts, the first ones."""
    require_range("max_words", max_words, 1)
    counts, contexts = vectors.counts, vectors.contexts
    order = np.arange(len(vectors)) if counts is None else np.argsort(-counts, kind="stable")
    kept = np.sort(order[:max_words])
    if contexts is not None and contexts.names is None:
        contexts = replace(contexts, vectors=contexts.vectors[kept], counts=None)
    return Vectors(
        [vectors.words[row] for row in kept.tolist()],
        vectors.matrix[kept],
        normalization=vectors.normalization,
        counts=None if counts is None else counts[kept],
        contexts=contexts,
        metadata=vectors.metadata,
    )
