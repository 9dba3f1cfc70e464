"""Row arithmetic on explicit vectors. A row is `width` floats from a flat position; `width` is a multiple of 8."""

from arcvec.native.arrays import Floats
from arcvec.native.jit import inline
from arcvec.native.lanes import LANES, Vector, exp2_floor, fma, load, maximum, minimum, splat, store, total


@inline
def dot(x: Floats, x_at: int, y: Floats, y_at: int, width: int) -> float:
    even = odd = splat(0)  # Two sums hide the latency of the multiply-add.
    for i in range(0, width - LANES, 2 * LANES):
        even = fma(load(x, x_at + i), load(y, y_at + i), even)
        odd = fma(load(x, x_at + i + LANES), load(y, y_at + i + LANES), odd)
    if width & LANES:
        even = fma(load(x, x_at + width - LANES), load(y, y_at + width - LANES), even)
    result: float = total(even + odd)
    return result


@inline
def axpy(scale: float, x: Floats, x_at: int, y: Floats, y_at: int, width: int) -> None:
    """y += scale * x."""
    factor = splat(scale)
    for i in range(0, width, LANES):
        store(y, y_at + i, fma(factor, load(x, x_at + i), load(y, y_at + i)))


@inline
def copy(x: Floats, x_at: int, y: Floats, y_at: int, width: int) -> None:
    """y = x."""
    for i in range(0, width, LANES):
        store(y, y_at + i, load(x, x_at + i))


@inline
def clear(y: Floats, y_at: int, width: int) -> None:
    for i in range(0, width, LANES):
        store(y, y_at + i, splat(0))


@inline
def exp(x: Vector) -> Vector:
    """e to the x within 1e-5 relative. x is clamped to ±60, so products of results stay normal numbers."""
    power, rest = exp2_floor(minimum(maximum(x, splat(-60)), splat(60)) * splat(1.44269504))
    series = fma(splat(0.0135341679), rest, splat(0.0520114606))
    series = fma(fma(series, rest, splat(0.241442757)), rest, splat(0.693003834))
    return power * fma(series, rest, splat(1.00000259))


@inline
def sigmoid(x: Vector) -> Vector:
    return splat(1) / (splat(1) + exp(splat(0) - x))


@inline
def tanh(x: Vector) -> Vector:
    return fma(splat(2), sigmoid(x + x), splat(-1))
