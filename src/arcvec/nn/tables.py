"""Precomputation: each item's product with each slot's matrix, as a row of int16.

A row depends only on the item, never on what is computed with it, so caching rows cannot change a result.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arcvec.native.arrays import Bytes, Floats, Hashes, Ints, Shorts, aligned_empty, aligned_zeros
from arcvec.native.hashing import empty_table, probe
from arcvec.native.jit import inline, kernel
from arcvec.native.lanes import Vector, fma, load, load_splat, maximum, minimum, prefetch, splat, store, to_shorts
from arcvec.native.simd import axpy
from arcvec.native.threads import ForkSafeLock
from arcvec.nn.bags import sum_bags
from arcvec.nn.network import ACTIVATIONS, HIDDEN_BLOCK, Items, Network

Triple = tuple[Vector, Vector, Vector]

SCALE = 512  # Steps of int16 per unit, which leaves a range of ±64
CLASS_BLOCK = 48
ZERO_ROW, BIAS_ROW = 0, 1
_SIGHTINGS_TO_CACHE = 3
_ITEMS_PER_PASS = 24


class Tables(NamedTuple):
    """All that a kernel needs to score examples over one set of items."""

    shared: Shorts  # (rows, width): cached rows
    own: Shorts  # (rows, width): the rows of the other items
    item_rows: Ints  # Each item's first row: r in `shared`, or -r in `own`
    slots: Ints  # (slots, 2): where the slot's group starts in `item_rows`, and the slot's number in its group
    output: Floats  # (width, classes + padding)
    output_bias: Floats
    activation: int


class Precomputer:
    """Makes Tables, from any thread. Items that keep coming back get a lasting place, up to `cache_bytes`."""

    def __init__(self, network: Network, class_bags: Ints, cache_bytes: int = 0) -> None:
        shape = network.shape
        self._network = network
        self._panels = [_pack(network[f"weights{g}"] * np.float32(SCALE)) for g in range(len(shape.groups))]
        self._output = aligned_zeros((shape.width, (shape.classes + CLASS_BLOCK + 15) // 16 * 16))
        self._output[:, : shape.classes] = sum_bags(network["output"], class_bags).T
        self._output_bias = np.zeros(self._output.shape[1], np.float32)
        self._output_bias[: shape.classes] = network["output_bias"][: shape.classes]
        self._slots = np.array([(g, s) for g, group in enumerate(shape.groups) for s in range(group.slots)], np.int32)

        self._lock = ForkSafeLock()
        self._shared = aligned_zeros((2 + cache_bytes // (2 * shape.width), shape.width), np.int16)
        self._shared[BIAS_ROW] = np.rint(np.clip(network["bias"] * SCALE, -32767, 32767))
        self._rows_used = 2
        # Keyed by the item's key plus its group.
        self._keys, self._first_rows = empty_table(len(self._shared) // max(shape.groups[0].slots, 1) + 1024)
        self._room = len(self._keys) // 2 - 1
        self._sightings = np.zeros(1 << 20 if cache_bytes else 1, np.uint8)

    def tables(self, items: Sequence[Items]) -> Tables:
        shape = self._network.shape
        item_rows = [self._cached_rows(g, group) for g, group in enumerate(items)]
        others = [np.flatnonzero(rows == 0) for rows in item_rows]
        needed = sum(len(chosen) * group.slots for chosen, group in zip(others, shape.groups, strict=True))
        own = aligned_empty((1 + needed, shape.width), np.int16)
        own[ZERO_ROW] = 0
        next_row = 1
        for g, chosen in enumerate(others):
            item_rows[g][chosen] = -next_row - shape.groups[g].slots * np.arange(len(chosen))
            next_row += self._compute(g, items[g], chosen, own[next_row:])
        slots = self._slots.copy()
        slots[:, 0] = np.cumsum([0, *map(len, item_rows)])[slots[:, 0]]
        activation = ACTIVATIONS.index(shape.activation)
        return Tables(self._shared, own, np.concatenate(item_rows), slots, self._output, self._output_bias, activation)

    def _cached_rows(self, g: int, items: Items) -> Ints:
        """Each item's first shared row, or 0."""
        rows = np.zeros(len(items.bags), np.int32)
        slots = self._network.shape.groups[g].slots
        if items.keys is None or slots == 0 or len(self._shared) == 2:
            return rows
        keys = items.keys + np.uint64(g)
        with self._lock:
            room = min(self._room, (len(self._shared) - self._rows_used) // slots)
            if _look_up(self._keys, self._first_rows, self._sightings, keys, room, rows):
                admitted = np.flatnonzero(rows < 0)
                first, self._rows_used = self._rows_used, self._rows_used + slots * len(admitted)
                self._room -= len(admitted)
                self._compute(g, items, admitted, self._shared[first:])
                rows[admitted] = first + slots * np.arange(len(admitted))
                _enter(self._keys, self._first_rows, keys[admitted], rows[admitted])  # Only once they are whole
        return rows

    def _compute(self, g: int, items: Items, chosen: np.ndarray, rows: Shorts) -> int:
        """Fill `rows` for the chosen items, and say how many that took."""
        if len(chosen):
            vectors = sum_bags(self._network[f"embeddings{g}"], items.bags[chosen])
            if items.pretrained is not None:
                _add_projection(items.pretrained[chosen], self._network[f"projection{g}"], vectors)
            _multiply(vectors, self._panels[g], rows)
        return len(chosen) * self._network.shape.groups[g].slots


def _pack(weights: Floats) -> Floats:
    """(slots, dim, width) as (panels, dim, 32), in the order in which `_multiply` reads it."""
    slots, dim, width = weights.shape
    panels = aligned_zeros((slots, width // HIDDEN_BLOCK, dim, HIDDEN_BLOCK))
    panels[...] = weights.reshape(slots, dim, width // HIDDEN_BLOCK, HIDDEN_BLOCK).transpose(0, 2, 1, 3)
    return panels.reshape(-1, dim, HIDDEN_BLOCK)


@kernel
def _look_up(keys: Hashes, first_rows: Ints, sightings: Bytes, wanted: Hashes, room: int, rows: Ints) -> int:
    """Set the rows of cached items, and -1 for up to `room` items that deserve a place; count the latter."""
    admitted = 0
    for i in range(len(wanted)):
        rows[i] = max(first_rows[probe(keys, wanted[i])], 0)
        if rows[i] == 0 and admitted < room:
            counter = np.int64(wanted[i] >> np.uint64(1)) & (len(sightings) - 1)
            sightings[counter] += 1
            if sightings[counter] >= _SIGHTINGS_TO_CACHE:
                rows[i] = -1
                admitted += 1
    return admitted


@kernel
def _enter(keys: Hashes, first_rows: Ints, new_keys: Hashes, new_rows: Ints) -> None:
    for i in range(len(new_keys)):
        place = probe(keys, new_keys[i])
        keys[place], first_rows[place] = new_keys[i], new_rows[i]


@kernel
def _add_projection(pretrained: Floats, projection: Floats, vectors: Floats) -> None:
    dim = projection.shape[1]
    for i in range(len(vectors)):
        for k in range(len(projection)):
            axpy(pretrained[i, k], projection, k * dim, vectors, i * dim, dim)


@inline
def _add_products(inputs: Triple, weights: Vector, sums: Triple) -> Triple:
    return fma(inputs[0], weights, sums[0]), fma(inputs[1], weights, sums[1]), fma(inputs[2], weights, sums[2])


@inline
def _clamp(x: Vector) -> Vector:
    return minimum(maximum(x, splat(-32767)), splat(32767))


@inline
def _store_rounded(rows: Shorts, places: tuple[int, int, int], shift: int, low: Triple, high: Triple) -> None:
    for n in range(3):
        store(rows, places[n] + shift, to_shorts(_clamp(low[n]), _clamp(high[n])))


@kernel
def _multiply(vectors: Floats, panels: Floats, rows: Shorts) -> None:
    """A GEMM in tiles of 3 x 32. BLAS would round a row differently with the shape of the batch."""
    count, dim = vectors.shape
    stride = len(panels) * HIDDEN_BLOCK
    for start in range(0, count, _ITEMS_PER_PASS):
        for panel in range(len(panels)):
            for i in range(start, min(start + _ITEMS_PER_PASS, count), 3):
                j, k = min(i + 1, count - 1), min(i + 2, count - 1)  # A short tile repeats its last item.
                column = panel * HIDDEN_BLOCK
                places = i * stride + column, j * stride + column, k * stride + column
                for place in places:
                    prefetch(rows, place + HIDDEN_BLOCK)
                a = b = c = e = splat(0), splat(0), splat(0)
                for d in range(dim):
                    at = (panel * dim + d) * HIDDEN_BLOCK
                    x = (
                        load_splat(vectors, i * dim + d),
                        load_splat(vectors, j * dim + d),
                        load_splat(vectors, k * dim + d),
                    )
                    a, b = _add_products(x, load(panels, at), a), _add_products(x, load(panels, at + 8), b)
                    c, e = _add_products(x, load(panels, at + 16), c), _add_products(x, load(panels, at + 24), e)
                _store_rounded(rows, places, 0, a, b)
                _store_rounded(rows, places, 16, c, e)
