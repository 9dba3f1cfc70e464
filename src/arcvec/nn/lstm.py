"""One direction of an LSTM over many sequences in step. A row of gates is input, forget, candidate and output."""

from typing import NamedTuple

import numpy as np

from arcvec.native.arrays import Floats, Ints, aligned_empty, aligned_zeros
from arcvec.native.casts import signed
from arcvec.native.jit import inline, kernel
from arcvec.native.lanes import LANES, Vector, fma, load, splat, store
from arcvec.native.simd import copy, sigmoid, tanh
from arcvec.nn import byte_products, products
from arcvec.nn.products import Left, Right, multiply, round_row


class Direction(NamedTuple):
    """The order in which rows are visited: sequence i has row `firsts[i] + stride * t` at step t."""

    firsts: Ints  # Longest first
    stride: int
    active: Ints  # By step, and one more: how many sequences last that long


class Trace(NamedTuple):
    """What the backward pass needs, by row."""

    gates: Floats
    cells: Floats
    before: Floats  # The output of the step before


def directions(bounds: Ints) -> tuple[Direction, Direction]:
    """Left to right, and right to left, over sequences that are not empty."""
    lengths = np.diff(bounds)
    order = np.argsort(-lengths, kind="stable")
    active = (len(lengths) - np.cumsum(np.bincount(lengths))).astype(np.int32)
    return Direction(bounds[order], 1, active), Direction(bounds[order + 1] - 1, -1, active)


def run(
    inputs: Floats, input_rows: Ints, bias: Floats, weights: Right, way: Direction, out: Floats, column: int, keep: bool
) -> Trace:
    """Row r's gates start as `inputs[input_rows[r]]`; its output goes to `out[r, column:]`.

    To `keep` a trace, each row needs an input row of its own, which its gates then replace.
    """
    size, rows, count = len(bias) // 4, len(out) * keep, len(way.firsts)
    trace = Trace(inputs[:rows], aligned_empty((rows, size)), aligned_empty((rows, size)))
    rounded = (byte_products if weights.in_bytes else products).new_left(count, size)
    recurrent = aligned_zeros((count, 4 * size))
    cells, states = aligned_zeros((2, count, size))
    _forward(inputs, input_rows, bias, weights, way, out, column, trace, rounded, recurrent, cells, states)
    return trace


def run_backward(trace: Trace, weights: Right, way: Direction, d_out: Floats, column: int) -> Floats:
    """The gradient of the gates' inputs, in the place of `trace.gates`."""
    count, size = len(way.firsts), trace.cells.shape[1]
    _backward(trace, weights, way, d_out, column, products.new_left(count, 4 * size), *aligned_zeros((2, count, size)))
    return trace.gates


@inline
def _gate(inputs: Floats, at: int, recurrent: Floats, own: int, bias: Floats, unit: int) -> Vector:
    return load(inputs, at + unit) + load(recurrent, own + unit) + load(bias, unit)


@kernel
def _forward(
    inputs: Floats,
    input_rows: Ints,
    bias: Floats,
    weights: Right,
    way: Direction,
    out: Floats,
    column: int,
    trace: Trace,
    rounded: Left,
    recurrent: Floats,
    cells: Floats,
    states: Floats,
) -> None:
    size, keep = cells.shape[1], len(trace.cells) > 0
    for step in range(len(way.active) - 1):
        if step and weights.in_bytes:
            byte_products.multiply(rounded, signed(way.active[step]), weights, recurrent)
        elif step:
            multiply(rounded, signed(way.active[step]), weights, recurrent, False)
        for i in range(way.active[step]):
            row = way.firsts[i] + way.stride * step
            at, own = input_rows[row] * 4 * size, i * 4 * size
            if keep:
                copy(states, i * size, trace.before, row * size, size)
            # Two short loops, since the processor overlaps their long chains of operations better than one's.
            for u in range(0, size, LANES):
                admit = sigmoid(_gate(inputs, at, recurrent, own, bias, u))
                retain = sigmoid(_gate(inputs, at, recurrent, own, bias, size + u))
                news = tanh(_gate(inputs, at, recurrent, own, bias, 2 * size + u))
                store(cells, i * size + u, fma(retain, load(cells, i * size + u), admit * news))
                if keep:
                    store(inputs, at + u, admit)
                    store(inputs, at + size + u, retain)
                    store(inputs, at + 2 * size + u, news)
            for u in range(0, size, LANES):
                show = sigmoid(_gate(inputs, at, recurrent, own, bias, 3 * size + u))
                store(states, i * size + u, show * tanh(load(cells, i * size + u)))
                if keep:
                    store(inputs, at + 3 * size + u, show)
            if keep:
                copy(cells, i * size, trace.cells, row * size, size)
            copy(states, i * size, out, row * out.shape[1] + column, size)
            if weights.in_bytes:
                byte_products.round_row(states, i * size, rounded, i)
            else:
                round_row(states, i * size, rounded, i)


@kernel
def _backward(
    trace: Trace,
    weights: Right,
    way: Direction,
    d_out: Floats,
    column: int,
    rounded: Left,
    d_states: Floats,
    d_cells: Floats,
) -> None:
    gates, size, one = trace.gates, d_cells.shape[1], splat(1)
    for step in range(len(way.active) - 2, -1, -1):
        for i in range(way.active[step]):
            row = way.firsts[i] + way.stride * step
            at = row * 4 * size
            for u in range(0, size, LANES):
                admit, retain = load(gates, at + u), load(gates, at + size + u)
                news, show = load(gates, at + 2 * size + u), load(gates, at + 3 * size + u)
                squashed = tanh(load(trace.cells, row * size + u))
                earlier = load(trace.cells, (row - way.stride) * size + u) if step else splat(0)
                d_state = load(d_out, row * d_out.shape[1] + column + u) + load(d_states, i * size + u)
                d_cell = fma(d_state * show, one - squashed * squashed, load(d_cells, i * size + u))
                store(d_cells, i * size + u, d_cell * retain)
                store(gates, at + u, d_cell * news * admit * (one - admit))
                store(gates, at + size + u, d_cell * earlier * retain * (one - retain))
                store(gates, at + 2 * size + u, d_cell * admit * (one - news * news))
                store(gates, at + 3 * size + u, d_state * squashed * show * (one - show))
            round_row(gates, at, rounded, i)
        if step:
            multiply(rounded, signed(way.active[step]), weights, d_states, False)
