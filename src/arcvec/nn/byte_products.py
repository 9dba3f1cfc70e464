"""Matrix products in bytes, for inference: quicker again than int16, with errors of about 4% of a typical result.

The sums are kept in int16, which is where the speed comes from. So rows and columns are cut into spans, and each
is scaled to a length at which, by Cauchy and Schwarz, its sum fits. Pairs are LANES apart. The number of columns is a
multiple of 2 * BLOCK.
"""

import math

import numpy as np

from arcvec.native.arrays import Floats, aligned_empty
from arcvec.native.casts import signed
from arcvec.native.jit import inline, kernel
from arcvec.native.lanes import LANES, load, splat, store
from arcvec.native.simd import dot
from arcvec.native.tiles import BYTE_ZERO, TILE_COLUMNS, TILE_ROWS, multiply_byte_tile, to_byte_pairs
from arcvec.nn.products import BLOCK, Left, Right

_SPAN = 192  # Or BLOCK, if this does not divide the width
_LEFT_LENGTH, _RIGHT_LENGTH = 127, 237  # Rounding adds at most 7 to each.
_LARGEST_RIGHT = 64  # x86 saturates a pair's sum, which is at most 2 * 255 times this.
_TINY = 1e-24  # Added to squared lengths
_COLUMNS = 2 * TILE_COLUMNS
_ROWS_PER_PASS = 8 * TILE_ROWS


def new_left(rows: int, width: int) -> Left:
    """Its scales are by span, then row."""
    return Left(
        aligned_empty(rows * width, np.int16), np.empty(rows * width // _span(width), np.float32), width // 2, False
    )


def left(matrix: Floats) -> Left:
    result = new_left(*matrix.shape)
    _round_rows(matrix, result)
    return result


def right_transposed(matrix: Floats) -> Right:
    """Its panels and scales are by span, then column. A panel starts with what makes up for BYTE_ZERO."""
    spans = matrix.reshape(len(matrix), -1, _span(matrix.shape[1])).swapaxes(0, 1)
    lengths = np.sqrt(np.einsum("sck,sck->sc", spans, spans) + _TINY)
    scales = np.maximum(lengths / _RIGHT_LENGTH, np.abs(spans).max(axis=2) / _LARGEST_RIGHT)
    rounded = np.rint(spans / scales[..., None]).astype(np.int8)
    pairs = rounded.reshape(-1, _COLUMNS, spans.shape[2] // (2 * LANES), 2, LANES).transpose(0, 2, 4, 1, 3)
    values = aligned_empty((len(pairs), 1 + spans.shape[2] // 2, _COLUMNS), np.int16)
    values[:, 0] = (-BYTE_ZERO * rounded.sum(axis=2)).astype(np.int16).reshape(-1, _COLUMNS)
    values[:, 1:] = np.ascontiguousarray(pairs).view(np.int16).reshape(len(pairs), -1, _COLUMNS)
    return Right(values.reshape(len(pairs), -1, TILE_COLUMNS, 2), scales.ravel(), True)


def product(a: Left, b: Right) -> Floats:
    spans, rest = divmod(a.depth, b.values.shape[1] - 1)
    if rest or len(b.values) % spans or not b.in_bytes or len(a.scales) * a.depth * 2 != spans * len(a.values):
        raise ValueError("the matrices do not fit")
    result = aligned_empty((len(a.scales) // spans, len(b.scales) // spans))
    multiply(a, len(result), b, result)
    return result


def _span(width: int) -> int:
    return BLOCK if width % _SPAN else _SPAN


@inline
def round_row(source: Floats, at: int, target: Left, row: int) -> None:
    """The floats from `at` become this row."""
    width = 2 * target.depth
    span, rows = len(target.values) // len(target.scales), len(target.values) // width
    for number, start in enumerate(range(0, width, span)):
        scale = math.sqrt(dot(source, at + start, source, at + start, span) + _TINY) / _LEFT_LENGTH
        target.scales[number * rows + row], factor = scale, splat(1 / scale)
        for i in range(start, start + span, 2 * LANES):
            low, high = load(source, at + i), load(source, at + i + LANES)
            store(target.values, row * width + i, to_byte_pairs(low * factor, high * factor))


@kernel
def _round_rows(matrix: Floats, target: Left) -> None:
    for row in range(len(matrix)):
        round_row(matrix, row * matrix.shape[1], target, row)


@kernel
def multiply(a: Left, rows: int, b: Right, out: Floats) -> None:
    """The first `rows` of `a` times `b`."""
    arrays, depth, width = (a.values, b.values, a.scales, b.scales, out), signed(a.depth), signed(out.shape[1])
    pairs, all_rows, steps = signed(b.values.shape[1] - 1), len(a.values) // (2 * depth), (depth, signed(1), width)
    for first in range(0, rows, _ROWS_PER_PASS):
        for column in range(0, width, _COLUMNS):
            for span in range(depth // pairs):
                scale = span * width + column
                for row in range(first, min(first + _ROWS_PER_PASS, rows), TILE_ROWS):
                    operands = row * depth + span * pairs, scale // 2 * (pairs + 1)
                    places = (*operands, span * all_rows + row, scale, row * width + column)
                    multiply_byte_tile(arrays, places, steps, min(rows - row, TILE_ROWS), pairs, span > 0)
