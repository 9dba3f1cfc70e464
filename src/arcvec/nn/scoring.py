"""Scoring one example inside a kernel, from precomputed rows."""

from typing import NamedTuple

import numpy as np

from arcvec.native.arrays import Floats, Ints, Shorts, aligned_zeros
from arcvec.native.casts import signed, unsigned
from arcvec.native.jit import inline, kernel
from arcvec.native.lanes import (
    LANES,
    add_saturating,
    fma,
    load,
    load_as_floats,
    load_splat,
    lowest_bit,
    positive_bits,
    splat,
    store,
)
from arcvec.native.simd import tanh
from arcvec.nn.network import CUBE, HIDDEN_BLOCK, RELU
from arcvec.nn.tables import BIAS_ROW, CLASS_BLOCK, SCALE, ZERO_ROW, Tables


class Scratch(NamedTuple):
    """One thread's working memory."""

    features: Ints  # The example: an item or -1 for each slot
    shared_rows: Ints
    own_rows: Ints
    sums: Shorts
    hidden: Floats
    active: Ints  # The hidden units that are not zero
    scores: Floats  # By class


def new_scratch(tables: Tables) -> Scratch:
    slots, width = len(tables.slots), len(tables.output)
    return Scratch(
        np.full(slots, -1, np.int32),
        np.zeros(slots + 4, np.int32),
        np.zeros(slots + 4, np.int32),
        aligned_zeros(width, np.int16),
        aligned_zeros(width),
        np.arange(width, dtype=np.int32),
        np.zeros(len(tables.output_bias), np.float32),
    )


@inline
def _add_rows(table: Shorts, rows: Ints, count: int, sums: Shorts) -> None:
    width = len(sums)
    rows[count] = rows[count + 1] = rows[count + 2] = ZERO_ROW
    for r in range(0, count, 4):
        a, b, c, d = rows[r] * width, rows[r + 1] * width, rows[r + 2] * width, rows[r + 3] * width
        for i in range(0, width, 2 * LANES):
            first = add_saturating(load(table, a + i), load(table, b + i))
            second = add_saturating(load(table, c + i), load(table, d + i))
            store(sums, i, add_saturating(load(sums, i), add_saturating(first, second)))


@kernel
def compute_hidden(tables: Tables, scratch: Scratch) -> int:
    """The hidden layer for `scratch.features`. Returns the number of active units."""
    sums, width = scratch.sums, len(scratch.sums)
    shared = own = unsigned(0)
    for slot in range(len(scratch.features)):
        item = scratch.features[slot]
        # Without branches: which slots are filled is unpredictable.
        row = tables.item_rows[unsigned(tables.slots[slot, 0] + item if item >= 0 else 0)] * (item >= 0)
        scratch.shared_rows[shared] = scratch.own_rows[own] = abs(row) + tables.slots[slot, 1]
        shared += unsigned(row > 0)
        own += unsigned(row < 0)
    for i in range(0, width, 2 * LANES):
        store(sums, i, load(tables.shared, BIAS_ROW * width + i))
    _add_rows(tables.shared, scratch.shared_rows, signed(shared), sums)
    _add_rows(tables.own, scratch.own_rows, signed(own), sums)

    for i in range(0, width, LANES):
        x = load_as_floats(sums, i) * splat(1 / SCALE)
        if tables.activation != RELU:
            x = x * x * x if tables.activation == CUBE else tanh(x)
        store(scratch.hidden, i, x)
    if tables.activation != RELU:
        return width
    active = unsigned(0)
    for i in range(0, width, 2 * HIDDEN_BLOCK):
        bits = positive_bits(load(sums, i)) | positive_bits(load(sums, i + 16)) << 16
        if i + HIDDEN_BLOCK < width:
            bits |= positive_bits(load(sums, i + 32)) << 32 | positive_bits(load(sums, i + 48)) << 48
        while bits:
            scratch.active[active] = i + lowest_bit(bits)
            active += unsigned(1)
            bits = signed(unsigned(bits) & (unsigned(bits) - unsigned(1)))
    return signed(active)


@kernel
def score_classes(tables: Tables, scratch: Scratch, active: int, low: int, high: int) -> None:
    """Fill `scratch.scores[low:high]`, and perhaps some scores after them."""
    weights, bias, stride = tables.output, tables.output_bias, tables.output.shape[1]
    for c in range(low, high, CLASS_BLOCK):
        s0, s1, s2 = load(bias, c), load(bias, c + 8), load(bias, c + 16)
        s3, s4, s5 = load(bias, c + 24), load(bias, c + 32), load(bias, c + 40)
        for k in range(active):
            unit = scratch.active[k]
            x, at = load_splat(scratch.hidden, unit), unit * stride + c
            s0 = fma(x, load(weights, at), s0)
            s1 = fma(x, load(weights, at + 8), s1)
            s2 = fma(x, load(weights, at + 16), s2)
            s3 = fma(x, load(weights, at + 24), s3)
            s4 = fma(x, load(weights, at + 32), s4)
            s5 = fma(x, load(weights, at + 40), s5)
        store(scratch.scores, c, s0)
        store(scratch.scores, c + 8, s1)
        store(scratch.scores, c + 16, s2)
        store(scratch.scores, c + 24, s3)
        store(scratch.scores, c + 32, s4)
        store(scratch.scores, c + 40, s5)


@inline
def best_class(scores: Floats, low: int, high: int) -> int:
    """The first of the highest scores in a range that is not empty."""
    best, top = low, scores[low]
    for c in range(low + 1, high):
        score = scores[unsigned(c)]
        best = c if score > top else best
        top = score if score > top else top
    return best
