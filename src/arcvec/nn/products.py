"""Matrix products in int16, which are twice as quick as in float32 and keep about three decimal digits.

Each row of the left operand and each column of the right one is scaled to one length, so that by Cauchy and Schwarz
no sum can overflow. A row of the result depends on no other row, and so on no batch. Widths are multiples of BLOCK.
"""

import math
from typing import NamedTuple

import numpy as np

from arcvec.native.arrays import Floats, Ints, Shorts, aligned_empty
from arcvec.native.casts import signed
from arcvec.native.jit import inline, kernel
from arcvec.native.lanes import LANES, fma, load, splat, sqrt, store, to_shorts
from arcvec.native.simd import clear, dot
from arcvec.native.tiles import TILE_COLUMNS, TILE_ROWS, multiply_tile, to_pairs

BLOCK = 64
_LENGTH = 32_000
_TINY = 1e-24  # Added to squared lengths
_GROUP = 48  # Rows of a left operand that lie together
_ROWS_PER_PASS = 4 * _GROUP


class Left(NamedTuple):
    values: Shorts
    scales: Floats  # By row
    depth: int  # Pairs in a row
    by_columns: bool  # Stored as panels of _GROUP, not row after row


class Right(NamedTuple):
    values: Shorts  # (panels, depth, TILE_COLUMNS, 2)
    scales: Floats  # By column
    in_bytes: bool = False  # Laid out by `byte_products`


def new_left(rows: int, width: int) -> Left:
    return Left(aligned_empty(rows * width, np.int16), np.empty(rows, np.float32), width // 2, False)


def left(matrix: Floats) -> Left:
    result = new_left(*matrix.shape)
    _round_rows(matrix, result)
    return result


def left_transposed(matrix: Floats) -> Left:
    values, scales = _panels(matrix, _GROUP)
    return Left(values.ravel(), scales, values.shape[1], True)


def right(matrix: Floats) -> Right:
    return Right(*_panels(matrix, TILE_COLUMNS))


def right_transposed(matrix: Floats) -> Right:
    rows = left(matrix)
    values = aligned_empty((len(matrix) // TILE_COLUMNS, rows.depth, TILE_COLUMNS), np.int32)
    _transpose_pairs(rows.values.view(np.int32), values)
    return Right(values.view(np.int16).reshape(*values.shape, 2), rows.scales)


def product(a: Left, b: Right, out: Floats | None = None, *, add: bool = False) -> Floats:
    shape = len(a.scales), len(b.scales)
    result = aligned_empty(shape) if out is None else out
    if a.depth != b.values.shape[1] or result.shape != shape or shape[1] != len(b.values) * TILE_COLUMNS:
        raise ValueError("the matrices do not fit")
    multiply(a, len(result), b, result, add)
    return result


def _panels(matrix: Floats, width: int) -> tuple[Shorts, Floats]:
    values = aligned_empty((-(-matrix.shape[1] // width), (len(matrix) + 1) // 2, width, 2), np.int16)
    scales = np.empty(matrix.shape[1], np.float32)
    _round_columns(matrix, values, scales, np.empty_like(scales))
    return values, scales


@inline
def round_row(source: Floats, at: int, target: Left, row: int) -> None:
    """The floats from `at` become this row."""
    width = 2 * target.depth
    scale = math.sqrt(dot(source, at, source, at, width) + _TINY) / _LENGTH
    target.scales[row], factor = scale, splat(1 / scale)
    for i in range(0, width, 2 * LANES):
        low, high = load(source, at + i), load(source, at + i + LANES)
        store(target.values, row * width + i, to_shorts(low * factor, high * factor))


@kernel
def _round_rows(matrix: Floats, target: Left) -> None:
    for row in range(len(matrix)):
        round_row(matrix, row * matrix.shape[1], target, row)


@kernel
def _round_columns(matrix: Floats, panels: Shorts, scales: Floats, factors: Floats) -> None:
    (rows, columns), (_, depth, width, _) = matrix.shape, panels.shape
    clear(scales, 0, columns)
    for row in range(rows):
        for c in range(0, columns, LANES):
            x = load(matrix, row * columns + c)
            store(scales, c, fma(x, x, load(scales, c)))
    for c in range(0, columns, LANES):
        scale = sqrt(load(scales, c) + splat(_TINY)) * splat(1 / _LENGTH)
        store(scales, c, scale)
        store(factors, c, splat(1) / scale)
    for pair in range(depth):
        first, second, paired = 2 * pair * columns, min(2 * pair + 1, rows - 1) * columns, splat(2 * pair + 1 < rows)
        for panel in range(len(panels)):
            shift = (panel * depth + pair - panel) * width
            for c in range(panel * width, min((panel + 1) * width, columns), LANES):
                factor = load(factors, c)
                pairs = to_pairs(load(matrix, first + c) * factor, load(matrix, second + c) * factor * paired)
                store(panels, 2 * (shift + c), pairs)


@kernel
def _transpose_pairs(rows: Ints, panels: Ints) -> None:
    _, depth, width = panels.shape
    for panel in range(len(panels)):
        for column in range(0, width, LANES):
            start = (panel * width + column) * depth
            for k in range(depth):
                for c in range(LANES):
                    panels[panel, k, column + c] = rows[np.uint64(start + c * depth + k)]


@kernel
def multiply(a: Left, rows: int, b: Right, out: Floats, add: bool) -> None:
    """The first `rows` of `a` times `b`."""
    arrays, depth, width = (a.values, b.values, a.scales, b.scales, out), signed(a.depth), signed(out.shape[1])
    steps = (signed(1), signed(_GROUP), width) if a.by_columns else (depth, signed(1), width)
    for first in range(0, rows, _ROWS_PER_PASS):
        for column in range(0, len(b.scales), TILE_COLUMNS):
            for row in range(first, min(first + _ROWS_PER_PASS, rows), TILE_ROWS):
                inside = row % _GROUP
                places = (row - inside) * depth + inside * steps[0], column * depth, row, column, row * width + column
                multiply_tile(arrays, places, steps, min(rows - row, TILE_ROWS), depth, add)
