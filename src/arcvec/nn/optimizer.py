"""Adam and AdaGrad as one update rule; embedding rows are updated only when a batch has used them."""

from typing import Any

import numpy as np

from arcvec.native.arrays import Floats, Ints, aligned_zeros
from arcvec.native.jit import inline, kernel
from arcvec.native.lanes import LANES, fma, load, splat, sqrt, store
from arcvec.nn.weights import Weights

_ADAM_MOMENTUM, _ADAM_MEMORY = 0.9, 0.99


class Optimizer:
    def __init__(self, network: Weights[Any], method: str, weight_decay: float) -> None:
        self.steps = 0
        self.moments: Floats = aligned_zeros((2, len(network.flat)))
        self._network = network
        self._is_adam = method == "adam"
        self._weight_decay = weight_decay
        self._updated_at = {name: np.zeros(len(tensor), np.int32) for name, tensor in network.tensors.items()}

    def step(self, gradient: Weights[Any], touched: list[Ints], rate: float) -> None:
        """Apply the gradient and clear it."""
        self.steps += 1
        shrink = 1 - rate * self._weight_decay
        if self._is_adam:
            rate *= (1 - _ADAM_MEMORY**self.steps) ** 0.5 / (1 - _ADAM_MOMENTUM**self.steps)
            rule = np.array([rate, shrink, _ADAM_MOMENTUM, _ADAM_MEMORY, 1 - _ADAM_MEMORY], np.float32)
        else:
            rule = np.array([rate, shrink, 0, 1, 1], np.float32)
        network = self._network
        arrays = network.flat, gradient.flat, self.moments, rule
        one_row = np.zeros(1, np.int32)
        _update_rows(*arrays, 0, network.starts["embeddings0"], one_row, one_row.copy(), self.steps)
        for g, rows in enumerate(touched):
            name = f"embeddings{g}"
            _update_rows(
                *arrays, network.starts[name], network[name].shape[1], rows, self._updated_at[name], self.steps
            )


@kernel
def _update_rows(
    weights: Floats,
    gradient: Floats,
    moments: Floats,
    rule: Floats,
    start: int,
    width: int,
    rows: Ints,
    updated_at: Ints,
    step: int,
) -> None:
    """`rows` may hold repeats and -1."""
    for row in rows:
        if row >= 0 and updated_at[row] != step:
            updated_at[row] = step
            _update(weights, gradient, moments, rule, start + row * width, width)


@inline
def _update(weights: Floats, gradient: Floats, moments: Floats, rule: Floats, start: int, width: int) -> None:
    rate, shrink, momentum, memory, intake = (
        splat(rule[0]),
        splat(rule[1]),
        splat(rule[2]),
        splat(rule[3]),
        splat(rule[4]),
    )
    for i in range(start, start + width, LANES):
        g = load(gradient, i) + splat(1e-17)  # Keeps idle moments from decaying into slow denormal numbers.
        mean = fma(momentum, load(moments, i) - g, g)
        square = fma(intake * g, g, memory * load(moments, len(weights) + i))
        store(moments, i, mean)
        store(moments, len(weights) + i, square)
        store(weights, i, shrink * load(weights, i) - rate * mean / (sqrt(square) + splat(1e-6)))
        store(gradient, i, splat(0))
