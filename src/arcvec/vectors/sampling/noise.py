"""Negative samples, laid out in the tiles that the update kernels read."""

import numpy as np

from arcvec.native.arrays import Array, Hashes, Ints, Longs
from arcvec.native.jit import kernel
from arcvec.native.lanes import LANES
from arcvec.native.random import random_bits

TILE = 6  # Output rows that are updated together: as many as the vector registers hold


class Noise:
    """The counts to the power 0.75, drawn in constant time by Walker's alias method."""

    def __init__(self, counts: Longs, negative: int) -> None:
        self.negative = negative
        self.tiles = negative // TILE + 1
        shares = counts**0.75
        self._table = np.empty((len(counts), 2), np.int32)
        _pair_off(shares * (len(counts) / shares.sum()), np.empty(len(counts), np.int32), self._table)

    def draw(self, positives: Ints, state: Hashes, share: int = 1) -> Ints:
        """(examples, tiles, 8) output rows: the positive, then negatives, in the first TILE slots of each tile.

        Any later slot that holds the positive is skipped in training, so that is also the padding. Each `share`
        successive examples get the same negatives.
        """
        rows = np.empty((len(positives), self.tiles, LANES), np.int32)
        _draw(self._table, positives, self.negative, share, state, rows)
        return rows


@kernel
def _pair_off(shares: Array, waiting: Ints, table: Ints) -> None:
    """Fill `table[i]` with the 31-bit chance of keeping i, and the alias to take otherwise. The shares average 1."""
    small, large = 0, len(shares)  # Two stacks, at the two ends of `waiting`
    for i in range(len(shares)):
        table[i, 0], table[i, 1] = 0, i
        if shares[i] < 1:
            waiting[small], small = i, small + 1
        else:
            waiting[large - 1], large = i, large - 1
    while small and large < len(shares):
        small -= 1
        taker, giver = waiting[small], waiting[large]
        table[taker, 0], table[taker, 1] = int(shares[taker] * 2**31), giver
        shares[giver] -= 1 - shares[taker]
        if shares[giver] < 1:
            waiting[small], small, large = giver, small + 1, large + 1


@kernel
def _draw(table: Ints, positives: Ints, negative: int, share: int, state: Hashes, rows: Ints) -> None:
    reuses = 0
    for example in range(len(positives)):
        for tile in range(rows.shape[1]):
            for slot in range(LANES):
                rows[example, tile, slot] = positives[example]
            for slot in range(tile == 0, min(TILE, negative + 1 - tile * TILE)):
                if reuses:
                    rows[example, tile, slot] = rows[example - 1, tile, slot]
                else:
                    bits = random_bits(state)
                    pick = ((bits >> np.uint64(32)) * np.uint64(len(table))) >> np.uint64(32)
                    aliased = np.int64(bits & np.uint64(2**31 - 1)) >= table[pick, 0]
                    rows[example, tile, slot] = np.int64(pick) + aliased * (table[pick, 1] - np.int64(pick))
        reuses = reuses - 1 if reuses else share - 1
