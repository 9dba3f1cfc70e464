"""Changing the mixture of arcs that a block trains on: weights for relations, and arcs between nearby words."""

from collections.abc import Mapping, Sequence

import numpy as np

from arcvec.native.arrays import Array, Bools, Floats, Ints
from arcvec.text.trees import main_label
from arcvec.vectors.preparation.word_block import LABEL

NEARBY_LABEL = "nearby"

_NEARBY_SPAN = 5  # In words that subsampling has kept, as word2vec's window is


def weights_of(labels: Sequence[str], given: Mapping[str, float]) -> Floats:
    """Give each label its own weight, or else that of its main label (`conj` for `conj:and`), or else 1."""
    return np.array([given.get(label, given.get(main_label(label), 1)) for label in labels], np.float32)


def weighted_arcs(arcs: Ints, weights: Floats, generator: np.random.Generator) -> Ints:
    """Drop or repeat each arc, so that on average it occurs as often as its label's weight says."""
    return np.repeat(arcs, _rounded_at_random(weights.take(arcs[:, LABEL] >> 1), generator), axis=0)


def nearby_arcs(is_kept: Bools, bounds: Ints, per_word: float, label: int, generator: np.random.Generator) -> Ints:
    """Draw arcs from each kept word to one of the next few, and keep those that stay inside a sentence."""
    rows = np.flatnonzero(is_kept)
    sentences = np.searchsorted(bounds, rows, "right")
    earlier = np.repeat(np.arange(len(rows)), _rounded_at_random(np.full(len(rows), per_word), generator))
    later = earlier + generator.integers(1, _NEARBY_SPAN + 1, len(earlier))
    is_inside = (later < len(rows)) & (sentences[earlier] == sentences.take(later, mode="clip"))
    earlier, later = rows[earlier[is_inside]], rows[later[is_inside]]
    return np.stack([earlier, later, np.full(len(earlier), label)], axis=1, dtype=np.int32)


def _rounded_at_random(values: Array, generator: np.random.Generator) -> Array:
    return (values + generator.random(len(values))).astype(np.int64)
