"""Evening out the principal components of DM's vectors, so that the few largest do not decide every cosine.

Those components say mostly what class a word is in. `fillers` needs that, so the way back is kept with the model.
"""

from dataclasses import replace

import numpy as np

from arcvec.native.arrays import Floats, Longs
from arcvec.vectors.context_model import ContextModel
from arcvec.vectors.vectors import Vectors

_LEAST_VARIANCE = 0.01  # Of the mean. It keeps a direction that the words hardly use from being blown up.
_MATRIX_SCALE = 0.5  # Each T lengthens a vector several times over, so that far words would drown a phrase's head.


def whitened(matrix: Floats, model: ContextModel, counts: Longs, power: float) -> tuple[Floats, ContextModel]:
    """Whiten the input and the output vectors, and shrink the matrices. The basis stays, so T still suits them."""
    assert model.matrices is not None
    maps = np.stack([_whitening_map(vectors, counts, power) for vectors in (matrix, model.vectors)])
    inputs, outputs = _mapped(matrix, model, maps)
    back = (np.linalg.inv(maps) / _MATRIX_SCALE**0.5).astype(np.float32)
    return inputs, replace(model, vectors=outputs, matrices=_MATRIX_SCALE * model.matrices, unwhitening=back)


def unwhitened(vectors: Vectors) -> Vectors:
    """Undo any whitening, so that E, O and T are as training left them. The vectors must have no inflections."""
    model = vectors.contexts
    if model is None or model.unwhitening is None or model.matrices is None:
        return vectors
    inputs, outputs = _mapped(vectors.matrix, model, _maps_back(model.unwhitening))
    return Vectors(
        vectors.words,
        inputs,
        normalization=vectors.normalization,
        counts=vectors.counts,
        contexts=replace(model, vectors=outputs, matrices=model.matrices / _MATRIX_SCALE, unwhitening=None),
        metadata=vectors.metadata,
    )


def unwhitened_input(vector: Floats, model: ContextModel) -> Floats:
    """Do to one input vector what `unwhitened` does to all."""
    return vector if model.unwhitening is None else vector @ _maps_back(model.unwhitening)[0]


def _maps_back(unwhitening: Floats) -> Floats:
    """Give the maps that suit the whole matrices. The stored ones make up for the shrunken matrices too."""
    return np.asarray(unwhitening * _MATRIX_SCALE**0.5, np.float32)


def _whitening_map(matrix: Floats, counts: Longs, power: float) -> Floats:
    """Make the symmetric map that divides each principal component by this power of its variance.

    A power of 0.5 makes them all equal. The middle component keeps its size.
    """
    weights = np.sqrt(counts).astype(np.float32)  # Or the axes would serve only the many rare names.
    variances, axes = np.linalg.eigh(((matrix.T * weights) @ matrix).astype(np.float64))
    variances = np.maximum(variances, _LEAST_VARIANCE * variances.mean())
    gains = (variances / np.median(variances)) ** -power
    return np.asarray((axes * gains) @ axes.T, np.float32)


def _mapped(matrix: Floats, model: ContextModel, maps: Floats) -> tuple[Floats, Floats]:
    """Apply one map to the input vectors and the other to the output vectors. Tied ones stay one array."""
    inputs = matrix @ maps[0]
    return inputs, inputs if model.vectors is matrix else model.vectors @ maps[1]
