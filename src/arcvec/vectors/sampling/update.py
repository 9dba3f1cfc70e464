"""The negative-sampling update that all the sampling methods share.

With g = rate * (label - sigmoid(input . output)), the input moves by g * output and the output by g * input. The
outputs come in the tiles of `Noise.draw`; `at` is the flat position of a tile in `rows`.
"""

from typing import Any

import numpy as np

from arcvec.native.arrays import Floats, Ints, Longs
from arcvec.native.jit import inline
from arcvec.native.lanes import (
    LANES,
    Vector,
    fma,
    load,
    load_as_floats,
    load_splat,
    minimum,
    prefetch,
    splat,
    store,
    totals,
)
from arcvec.native.simd import sigmoid

Six = tuple[int, int, int, int, int, int]

_FIRST_LANE = np.eye(LANES, dtype=np.float32)[0].copy()
_LOOK_AHEAD = 2  # Tiles


@inline
def _starts(rows: Ints, at: int, width: int) -> Six:
    tile: Any = rows.flat
    return (
        tile[at] * width,
        tile[at + 1] * width,
        tile[at + 2] * width,
        tile[at + 3] * width,
        tile[at + 4] * width,
        tile[at + 5] * width,
    )


@inline
def _upcoming(rows: Ints, at: int, width: int) -> Six:
    return _starts(rows, min(at + _LOOK_AHEAD * LANES, rows.size - LANES), width)


@inline
def _prefetch_six(outputs: Floats, starts: Six, column: int) -> None:
    """One cache line of three rows; two successive columns cover all six. Spread out, the fetches do not stall."""
    odd = column & LANES
    prefetch(outputs, (starts[0] if odd else starts[3]) + column)
    prefetch(outputs, (starts[1] if odd else starts[4]) + column)
    prefetch(outputs, (starts[2] if odd else starts[5]) + column)


@inline
def _labels_and_rates(rows: Ints, example: int, tile: int, rate: float) -> tuple[Vector, Vector]:
    """Each slot's label, and its rate: zero where a negative is really the positive."""
    labels = load(_FIRST_LANE, 0) * splat(tile == 0)
    gap = load_as_floats(rows, (example * rows.shape[1] + tile) * LANES) - splat(rows[example, 0, 0])
    return labels, (minimum(gap * gap, splat(1)) + labels) * splat(rate)


@inline
def update_one(
    x: Floats, x_at: int, outputs: Floats, rows: Ints, example: int, rate: float, change: Floats, scratch: Floats
) -> None:
    """Train one input against an example's outputs. They are updated; the input's step is added to `change`."""
    width = outputs.shape[1]
    for tile in range(rows.shape[1]):
        at = (example * rows.shape[1] + tile) * LANES
        o, ahead = _starts(rows, at, width), _upcoming(rows, at, width)
        s0 = s1 = s2 = s3 = s4 = s5 = zero = splat(0)
        for j in range(0, width, LANES):
            v = load(x, x_at + j)
            s0, s1 = fma(v, load(outputs, o[0] + j), s0), fma(v, load(outputs, o[1] + j), s1)
            s2, s3 = fma(v, load(outputs, o[2] + j), s2), fma(v, load(outputs, o[3] + j), s3)
            s4, s5 = fma(v, load(outputs, o[4] + j), s4), fma(v, load(outputs, o[5] + j), s5)
        labels, rates = _labels_and_rates(rows, example, tile, rate)
        store(scratch, 0, (labels - sigmoid(totals(s0, s1, s2, s3, s4, s5, zero, zero))) * rates)
        g0, g1, g2 = load_splat(scratch, 0), load_splat(scratch, 1), load_splat(scratch, 2)
        g3, g4, g5 = load_splat(scratch, 3), load_splat(scratch, 4), load_splat(scratch, 5)
        for j in range(0, width, LANES):
            _prefetch_six(outputs, ahead, j)
            v, step = load(x, x_at + j), load(change, j)
            step = _exchange(outputs, o[1] + j, g1, v, _exchange(outputs, o[0] + j, g0, v, step))
            step = _exchange(outputs, o[3] + j, g3, v, _exchange(outputs, o[2] + j, g2, v, step))
            store(change, j, _exchange(outputs, o[5] + j, g5, v, _exchange(outputs, o[4] + j, g4, v, step)))


@inline
def _exchange(outputs: Floats, at: int, g: Vector, x: Vector, step: Vector) -> Vector:
    output = load(outputs, at)
    store(outputs, at, fma(g, x, output))
    return fma(g, output, step)


@inline
def update_many(
    inputs: Floats,
    starts: Longs,
    count: int,
    next_input: int,
    outputs: Floats,
    rows: Ints,
    example: int,
    rate: float,
    scratch: Floats,
) -> None:
    """Train `count` inputs, at the flat positions `starts`, against the same outputs: a small matrix product.

    `scratch` has room for `count + 1` vectors. The row at `next_input` is fetched meanwhile.
    """
    width = outputs.shape[1]
    for tile in range(rows.shape[1]):
        at = (example * rows.shape[1] + tile) * LANES
        o, ahead = _starts(rows, at, width), _upcoming(rows, at, width)
        labels, rates = _labels_and_rates(rows, example, tile, rate)
        for i in range(0, count, 2):
            first, second = _score_two(inputs, starts[i], starts[min(i + 1, count - 1)], outputs, o)
            store(scratch, i * LANES, first)
            store(scratch, (i + 1) * LANES, second)
        for i in range(0, count * LANES, LANES):
            store(scratch, i, (labels - sigmoid(load(scratch, i))) * rates)
        for j in range(0, width, LANES):
            _prefetch_six(outputs, ahead, j)
            prefetch(inputs, next_input + j)
            _step_column(inputs, starts, count, outputs, o, j, scratch)


@inline
def _score_two(inputs: Floats, a: int, b: int, outputs: Floats, o: Six) -> tuple[Vector, Vector]:
    a0 = a1 = a2 = a3 = a4 = a5 = b0 = b1 = b2 = b3 = b4 = b5 = zero = splat(0)
    for j in range(0, outputs.shape[1], LANES):
        x, y = load(inputs, a + j), load(inputs, b + j)
        a0, b0 = _fma_two(x, y, load(outputs, o[0] + j), a0, b0)
        a1, b1 = _fma_two(x, y, load(outputs, o[1] + j), a1, b1)
        a2, b2 = _fma_two(x, y, load(outputs, o[2] + j), a2, b2)
        a3, b3 = _fma_two(x, y, load(outputs, o[3] + j), a3, b3)
        a4, b4 = _fma_two(x, y, load(outputs, o[4] + j), a4, b4)
        a5, b5 = _fma_two(x, y, load(outputs, o[5] + j), a5, b5)
    return totals(a0, a1, a2, a3, a4, a5, zero, zero), totals(b0, b1, b2, b3, b4, b5, zero, zero)


@inline
def _fma_two(x: Vector, y: Vector, factor: Vector, x_sum: Vector, y_sum: Vector) -> tuple[Vector, Vector]:
    return fma(x, factor, x_sum), fma(y, factor, y_sum)


@inline
def _step_column(inputs: Floats, starts: Longs, count: int, outputs: Floats, o: Six, j: int, g: Floats) -> None:
    """Step eight columns of every input and output, with the outputs and their steps held in registers."""
    v0, v1, v2 = load(outputs, o[0] + j), load(outputs, o[1] + j), load(outputs, o[2] + j)
    v3, v4, v5 = load(outputs, o[3] + j), load(outputs, o[4] + j), load(outputs, o[5] + j)
    d0 = d1 = d2 = d3 = d4 = d5 = splat(0)
    for i in range(count):
        x = moved = load(inputs, starts[i] + j)
        moved, d0 = _fma_two(v0, x, load_splat(g, i * LANES), moved, d0)
        moved, d1 = _fma_two(v1, x, load_splat(g, i * LANES + 1), moved, d1)
        moved, d2 = _fma_two(v2, x, load_splat(g, i * LANES + 2), moved, d2)
        moved, d3 = _fma_two(v3, x, load_splat(g, i * LANES + 3), moved, d3)
        moved, d4 = _fma_two(v4, x, load_splat(g, i * LANES + 4), moved, d4)
        moved, d5 = _fma_two(v5, x, load_splat(g, i * LANES + 5), moved, d5)
        store(inputs, starts[i] + j, moved)
    _add(outputs, o[0] + j, d0)
    _add(outputs, o[1] + j, d1)
    _add(outputs, o[2] + j, d2)
    _add(outputs, o[3] + j, d3)
    _add(outputs, o[4] + j, d4)
    _add(outputs, o[5] + j, d5)


@inline
def _add(values: Floats, at: int, step: Vector) -> None:
    store(values, at, load(values, at) + step)  # Read afresh: a tile may hold a row twice.
