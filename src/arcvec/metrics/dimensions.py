"""What the dimensions of a set of vectors stand for."""

import math

import numpy as np

from arcvec.native.arrays import Array, Floats, Longs
from arcvec.vectors.ranking import unit
from arcvec.vectors.vectors import Vectors


def top_words(vectors: Vectors, dimensions: int, top: int, max_words: int) -> dict[str, dict[str, list[str]]]:
    """For each dimension, counted from 1, list the words whose unit vectors lie furthest along it and against it."""
    if not dimensions:
        return {}
    rows, matrix = _most_frequent(vectors, max_words)
    extremes = {}
    for number, values in enumerate(unit(matrix)[:, :dimensions].T, 1):
        ascending = rows[np.argsort(values, kind="stable")].tolist()
        extremes[str(number)] = {
            "high": [vectors.words[row] for row in ascending[::-1][:top]],
            "low": [vectors.words[row] for row in ascending[:top]],
        }
    return extremes


def principal_plane(vectors: Vectors, points: int) -> Array:
    """Project words spread evenly over the vocabulary on the first two principal components: (points, 2)."""
    _, matrix = _most_frequent(vectors, len(vectors))
    centred = matrix - matrix.mean(axis=0)
    ascending_axes = np.linalg.eigh(centred.T @ centred).eigenvectors
    axes = ascending_axes[:, ::-1][:, :2]
    stride = math.ceil(len(centred) / points)
    plane = centred[::stride] @ axes
    return np.pad(plane, ((0, 0), (0, 2 - plane.shape[1])))  # One-dimensional vectors have no second component.


def _most_frequent(vectors: Vectors, count: int) -> tuple[Longs, Floats]:
    """Return the rows and vectors of the most frequent words or, without counts, of the first; no inflections."""
    if vectors.counts is None:
        rows = np.arange(min(count, vectors._lemma_count))
    else:
        rows = np.argsort(-vectors.counts[: vectors._lemma_count], kind="stable")[:count]
    return rows, vectors._finite(vectors.matrix[rows], "a vector")
