"""The loss of a batch and its gradient. Each distinct (slot, item) pair of the batch is multiplied once."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arcvec.native.arrays import Array, Floats, Ints
from arcvec.native.jit import allocating_kernel, kernel
from arcvec.native.lanes import LANES, fma, load, maximum, minimum, splat, store
from arcvec.native.simd import axpy, clear, tanh
from arcvec.nn.bags import spread, sum_bags
from arcvec.nn.network import ACTIVATIONS, CUBE, RELU, Items, Network

ILLEGAL, WRONG, RIGHT = range(3)
_NOISE = 1 << 16


class Batch(NamedTuple):
    """The loss of each softmax is -log of the probability of its RIGHT classes, among those not ILLEGAL."""

    features: Ints  # (examples, slots)
    marks: Array  # (examples, classes) of int8
    softmaxes: Ints  # Each row: a range of examples and the range of classes that they choose from


class Dropout(NamedTuple):
    hidden: float = 0.0
    inputs: float = 0.0  # Of the first group's vectors
    rows: Floats | None = None  # For each of the first group's embedding rows, the chance of leaving it out
    pretrained: float = 0.0  # The chance of leaving out a whole pre-trained vector


class Backprop:
    """Adds gradients to `self.gradient`, and lists in `self.touched` the embedding rows that have one."""

    def __init__(self, network: Network, class_bags: Ints, dropout: Dropout, random: np.random.Generator) -> None:
        self.network = network
        self.gradient = Network(network.shape)
        self.touched: list[Ints] = []
        self._class_bags = class_bags
        self._dropout = dropout
        # A mask is a window at a random place in one of these.
        self._hidden_noise, self._input_noise, self._no_noise = (
            ((random.random(2 * _NOISE) >= rate) / (1 - rate)).astype(np.float32)
            for rate in (dropout.hidden, dropout.inputs, 0.0)
        )

    def run(self, batch: Batch, items: Sequence[Items], random: np.random.Generator) -> float:
        """The summed loss; the gradient is that of the mean."""
        network, gradient, shape = self.network, self.gradient, self.network.shape
        hidden = np.tile(network["bias"], (len(batch.features), 1))
        first_slots = np.cumsum([0] + [group.slots for group in shape.groups])
        passes = [
            self._forward(g, np.ascontiguousarray(batch.features[:, first:end].T), items[g], hidden, random)
            for g, (first, end) in enumerate(pairwise(first_slots))
        ]
        slopes = np.empty_like(hidden)
        windows = random.integers(_NOISE, size=len(hidden), dtype=np.int32)
        _activate(ACTIVATIONS.index(shape.activation), hidden, slopes, self._hidden_noise, windows)
        hidden[:, shape.hidden :] = slopes[:, shape.hidden :] = 0

        output = sum_bags(network["output"], self._class_bags)
        loss, d_hidden, d_output = _softmax_layer(
            hidden, output, network["output_bias"], batch.marks, batch.softmaxes, gradient["output_bias"]
        )
        spread(d_output, self._class_bags, gradient["output"])
        d_hidden *= slopes
        gradient["bias"][:] += d_hidden.sum(axis=0)
        self.touched = [self._backward(g, state, d_hidden) for g, state in enumerate(passes)]
        return loss

    def _forward(self, g: int, slots: Ints, items: Items, hidden: Floats, random: np.random.Generator) -> "_Pass":
        used, pair_items, pair_bounds, pair_of = _find_pairs(slots, len(items.bags))
        bags = items.bags[used]
        if g == 0 and self._dropout.rows is not None:
            bags[random.random(bags.shape, np.float32) < self._dropout.rows[bags]] = -1
        vectors = sum_bags(self.network[f"embeddings{g}"], bags)
        pretrained = None
        if items.pretrained is not None:
            pretrained = items.pretrained[used]
            pretrained[random.random(len(used)) < self._dropout.pretrained] = 0
            vectors += pretrained @ self.network[f"projection{g}"]
        vectors[:, self.network.shape.groups[g].dim :] = 0
        noise = self._input_noise if g == 0 else self._no_noise
        windows = random.integers(_NOISE, size=len(pair_items), dtype=np.int32)
        weights = self.network[f"weights{g}"]
        inputs = _slots_forward(vectors, pair_items, pair_bounds, pair_of, noise, windows, weights, hidden)
        return _Pass(bags, pretrained, inputs, (pair_items, pair_bounds, pair_of, noise, windows))

    def _backward(self, g: int, state: "_Pass", d_hidden: Floats) -> Ints:
        d_vectors = np.zeros((len(state.bags), state.inputs.shape[1]), np.float32)
        weights, d_weights = self.network[f"weights{g}"], self.gradient[f"weights{g}"]
        _slots_backward(state.inputs, *state.pairs, weights, d_hidden, d_weights, d_vectors)
        d_vectors[:, self.network.shape.groups[g].dim :] = 0
        if state.pretrained is not None:
            self.gradient[f"projection{g}"][:] += state.pretrained.T @ d_vectors
        spread(d_vectors, state.bags, self.gradient[f"embeddings{g}"])
        return state.bags.ravel()


class _Pass(NamedTuple):
    bags: Ints
    pretrained: Floats | None
    inputs: Floats
    pairs: tuple[Ints, Ints, Ints, Floats, Ints]


@allocating_kernel
def _find_pairs(slots: Ints, item_count: int) -> tuple[Ints, Ints, Ints, Ints]:
    """For (slots, examples): the items in use, each pair's place among them, each slot's pairs, each cell's pair."""
    place = np.full(item_count, -1, np.int32)
    last_pair = np.full(item_count, -1, np.int32)
    used, pair_items = np.empty(slots.size, np.int32), np.empty(slots.size, np.int32)
    bounds = np.zeros(len(slots) + 1, np.int32)
    pair_of = np.empty_like(slots)
    items = pairs = 0
    for slot in range(len(slots)):
        for example, item in enumerate(slots[slot]):
            if item >= 0 and last_pair[item] < bounds[slot]:
                if place[item] < 0:
                    place[item], used[items] = items, item
                    items += 1
                last_pair[item], pair_items[pairs] = pairs, place[item]
                pairs += 1
            pair_of[slot, example] = last_pair[item] - bounds[slot] if item >= 0 else -1
        bounds[slot + 1] = pairs
    return used[:items], pair_items[:pairs], bounds, pair_of


@allocating_kernel
def _slots_forward(
    vectors: Floats,
    pair_items: Ints,
    bounds: Ints,
    pair_of: Ints,
    noise: Floats,
    windows: Ints,
    weights: Floats,
    hidden: Floats,
) -> Floats:
    _, dim, width = weights.shape
    inputs = np.empty((len(pair_items), dim), np.float32)
    for pair, item in enumerate(pair_items):
        for i in range(0, dim, LANES):
            store(inputs, pair * dim + i, load(vectors, item * dim + i) * load(noise, windows[pair] + i))
    products = np.empty_like(hidden)
    for slot in range(len(weights)):
        first, end = bounds[slot], bounds[slot + 1]
        if end > first:
            np.dot(inputs[first:end], weights[slot], products[: end - first])
            for example, pair in enumerate(pair_of[slot]):
                if pair >= 0:
                    axpy(1.0, products, pair * width, hidden, example * width, width)
    return inputs


@allocating_kernel
def _slots_backward(
    inputs: Floats,
    pair_items: Ints,
    bounds: Ints,
    pair_of: Ints,
    noise: Floats,
    windows: Ints,
    weights: Floats,
    d_hidden: Floats,
    d_weights: Floats,
    d_vectors: Floats,
) -> None:
    """Overwrites the slots of `d_weights` that the batch uses."""
    _, dim, width = weights.shape
    d_products, d_inputs = np.empty_like(d_hidden), np.empty_like(inputs)
    for slot in range(len(weights)):
        first, end = bounds[slot], bounds[slot + 1]
        if end > first:
            clear(d_products, 0, (end - first) * width)
            for example, pair in enumerate(pair_of[slot]):
                if pair >= 0:
                    axpy(1.0, d_hidden, example * width, d_products, pair * width, width)
            np.dot(inputs[first:end].T, d_products[: end - first], d_weights[slot])
            np.dot(d_products[: end - first], weights[slot].T, d_inputs[first:end])
    for pair, item in enumerate(pair_items):
        for i in range(0, dim, LANES):
            so_far = load(d_vectors, item * dim + i)
            store(
                d_vectors, item * dim + i, fma(load(d_inputs, pair * dim + i), load(noise, windows[pair] + i), so_far)
            )


@kernel
def _activate(activation: int, hidden: Floats, slopes: Floats, noise: Floats, windows: Ints) -> None:
    """Activation and dropout in place, with the derivative of both in `slopes`."""
    width = hidden.shape[1]
    for example in range(len(hidden)):
        for i in range(0, width, LANES):
            x = load(hidden, example * width + i)
            if activation == RELU:
                y = maximum(x, splat(0))
                slope = minimum(y * splat(1e30), splat(1))
            elif activation == CUBE:
                y, slope = x * x * x, splat(3) * x * x
            else:
                y = tanh(x)
                slope = splat(1) - y * y
            mask = load(noise, windows[example] + i)
            store(hidden, example * width + i, y * mask)
            store(slopes, example * width + i, slope * mask)


@allocating_kernel
def _softmax_layer(
    hidden: Floats, output: Floats, bias: Floats, marks: Array, softmaxes: Ints, d_bias: Floats
) -> tuple[float, Floats, Floats]:
    d_hidden, d_output = np.zeros_like(hidden), np.zeros_like(output)
    width = hidden.shape[1]
    loss = 0.0
    for k in range(len(softmaxes)):
        first, end, low, high = softmaxes[k]
        scores = np.dot(hidden[first:end], output[low:high].T)
        for i in range(end - first):
            loss += _softmax_gradient(scores[i], bias[low:high], marks[first + i, low:high], 1 / len(hidden))
            for c in range(high - low):
                d_bias[low + c] += scores[i, c]
        axpy(1.0, np.dot(scores, output[low:high]), 0, d_hidden, first * width, (end - first) * width)
        axpy(1.0, np.dot(scores.T, hidden[first:end]), 0, d_output, low * width, (high - low) * width)
    return loss, d_hidden, d_output


@kernel
def _softmax_gradient(scores: Floats, bias: Floats, marks: Array, weight: float) -> float:
    """Turn one example's scores into `weight` times their gradient, and return its loss."""
    top = np.float32(-1e30)
    for c in range(len(scores)):
        scores[c] += bias[c]
        if marks[c] != ILLEGAL:
            top = max(top, scores[c])
    legal = right = 0.0
    for c in range(len(scores)):
        below = scores[c] - top
        # Hopeless classes are left at zero: that saves the exponential and keeps denormal numbers out.
        matters = marks[c] == RIGHT or (marks[c] == WRONG and below > -14)
        scores[c] = math.exp(max(below, np.float32(-40))) if matters else 0
        legal += scores[c]
        right += scores[c] if marks[c] == RIGHT else 0
    for c in range(len(scores)):
        scores[c] *= weight / legal - (weight / right if marks[c] == RIGHT else 0)
    return math.log(legal / right)
