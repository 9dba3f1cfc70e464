"""Dense layers, dropout and the softmax loss, forwards and backwards, over matrices with one row for each word."""

import math
from collections.abc import Container, Mapping

import numpy as np

from arcvec.errors import MAX_DIM
from arcvec.native.arrays import Floats, Ints, aligned_empty
from arcvec.native.jit import inline, kernel
from arcvec.native.lanes import LANES, load, maximum, minimum, splat, store, total
from arcvec.native.lazy import cached_property
from arcvec.native.simd import axpy, clear, exp
from arcvec.nn import byte_products, products
from arcvec.nn.products import Left, Right

_WINDOWS = 1 << 14
_NEVER = -1e30


class Values:
    """A matrix with the integer forms that products take, each made when it is first needed."""

    def __init__(self, floats: Floats) -> None:
        self.floats = floats

    @cached_property
    def left(self) -> Left:
        return products.left(self.floats)

    @cached_property
    def left_bytes(self) -> Left:
        return byte_products.left(self.floats)

    @cached_property
    def left_transposed(self) -> Left:
        return products.left_transposed(self.floats)

    @cached_property
    def right(self) -> Right:
        return products.right(self.floats)


class Dense:
    """Matrices of (outputs, inputs), made ready for products. `tensors` may have a `NAME.bias` for each."""

    def __init__(
        self, tensors: Mapping[str, Floats], names: list[str], *, training: bool, in_bytes: Container[str] = ()
    ) -> None:
        self.tensors = tensors
        self.forwards = {
            name: (byte_products if name in in_bytes else products).right_transposed(tensors[name]) for name in names
        }
        self.backwards = {name: products.right(tensors[name]) for name in names if training}

    def without_bias(self, name: str, x: Values) -> Floats:
        weights = self.forwards[name]
        return byte_products.product(x.left_bytes, weights) if weights.in_bytes else products.product(x.left, weights)

    def __call__(self, name: str, x: Values) -> Floats:
        out = aligned_empty((len(x.floats), len(self.tensors[name])))
        out[:] = self.tensors[f"{name}.bias"]
        return products.product(x.left, self.forwards[name], out, add=True)

    def backward(
        self, name: str, x: Values, d_out: Values, gradient: Mapping[str, Floats], d_x: Floats | None = None
    ) -> Floats:
        """Overwrites the layer's gradient, and returns the input's, added to `d_x` if that is given."""
        products.product(d_out.left_transposed, x.right, gradient[name])
        _sum_rows(d_out.floats, gradient[f"{name}.bias"])
        return products.product(d_out.left, self.backwards[name], d_x, add=d_x is not None)


class Noise:
    """Dropout's factors. A row's mask is a window at a random place in them."""

    def __init__(self, rate: float, random: np.random.Generator) -> None:
        self.factors = ((random.random(_WINDOWS + 4 * MAX_DIM) >= rate) / (1 - rate)).astype(np.float32)


class Mask:
    """One draw of dropout, perhaps after a ReLU. Without noise, only the ReLU is left."""

    def __init__(self, noise: Noise | None, random: np.random.Generator | None, rows: int) -> None:
        self._factors = noise.factors if noise else np.zeros(0, np.float32)
        self._windows = random.integers(_WINDOWS, size=rows, dtype=np.int32) if noise and random else None

    def __call__(self, x: Floats) -> Floats:
        """In place. This is its own backward pass."""
        if self._windows is not None:
            _drop(x, self._factors, self._windows)
        return x

    def relu(self, x: Floats) -> Values:
        np.maximum(x, 0, out=x)
        return Values(self(x))

    def relu_backward(self, out: Values, d_out: Floats) -> Values:
        _where_positive(out.floats, d_out)
        return Values(self(d_out))


@kernel
def _sum_rows(matrix: Floats, sums: Floats) -> None:
    clear(sums, 0, len(sums))
    for row in range(len(matrix)):
        axpy(1.0, matrix, row * len(sums), sums, 0, len(sums))


@kernel
def _drop(x: Floats, factors: Floats, windows: Ints) -> None:
    width = x.shape[1]
    for row in range(len(x)):
        for i in range(0, width, LANES):
            store(x, row * width + i, load(x, row * width + i) * load(factors, windows[row] + i))


@kernel
def _where_positive(gate: Floats, x: Floats) -> None:
    for i in range(0, x.size, LANES):
        store(x, i, load(x, i) * minimum(load(gate, i) * splat(1e30), splat(1)))


@inline
def softmax(scores: Floats, shares: Floats) -> float:
    """Fill `shares`, which has LANES to spare, with the probabilities; return the log of the normaliser."""
    top = np.float32(_NEVER)
    for c in range(len(scores)):
        shares[c] = scores[c]
        top = scores[c] if scores[c] > top else top
    store(shares, len(scores), splat(_NEVER))
    sums = splat(0)
    for c in range(0, len(scores), LANES):
        share = exp(maximum(load(shares, c) - splat(top), splat(-25)))  # The floor keeps denormal numbers out.
        store(shares, c, share)
        sums += share
    mass = total(sums)
    for c in range(0, len(scores), LANES):
        store(shares, c, load(shares, c) * splat(1 / mass))
    return top + math.log(mass)  # type: ignore[return-value]


def cross_entropy(
    scores: Floats, gold: Ints, low: Ints | int, high: Ints | int, weight: float, d_scores: Floats
) -> float:
    """Each row chooses among its columns low:high, unless its gold is -1. Writes `weight` times the gradient there."""
    ranges = np.empty((2, len(gold)), np.int32)
    ranges[0], ranges[1] = low, high
    return _cross_entropy(scores, gold, ranges, weight, d_scores, np.empty(scores.shape[1] + LANES, np.float32))


@kernel
def _cross_entropy(scores: Floats, gold: Ints, ranges: Ints, weight: float, d_scores: Floats, shares: Floats) -> float:
    loss = 0.0
    for row in range(len(gold)):
        if gold[row] >= 0:
            low, high = ranges[0, row], ranges[1, row]
            loss += softmax(scores[row, low:high], shares) - scores[row, gold[row]]
            shares[gold[row] - low] -= 1
            slopes = d_scores[row, low:high]
            for c in range(len(slopes)):
                slopes[c] = np.float32(weight) * shares[c]
    return loss
