"""Integer weights summed by key, within a memory budget. Any order of adding and merging gives the same sums."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arcvec.native.arrays import Longs
from arcvec.native.jit import kernel
from arcvec.vectors.corpus.blocks import BlockFile
from arcvec.vectors.workspace import Workspace

TAG_BITS = 10

ENTRY_BYTES = 16
_RUN_BLOCK = 1 << 16
_FAN_IN = 8


class Counts(NamedTuple):
    keys: Longs  # Rising
    weights: Longs

    def part(self, start: int, end: int | None = None) -> "Counts":
        return Counts(self.keys[start:end], self.weights[start:end])


def count_tagged(tagged: Longs, tag_weights: Longs) -> Counts:
    """Sum items of the form `key << TAG_BITS | tag`, each worth `tag_weights[tag]`. Overwrites `tagged`."""
    tagged.sort()
    weights = np.empty_like(tagged)
    size = _sum_repeats(tagged, tag_weights, weights)
    return Counts(tagged[:size].copy(), weights[:size].copy())


def merge(a: Counts, b: Counts) -> Counts:
    keys, weights = (np.empty(len(a.keys) + len(b.keys), np.int64) for _ in range(2))
    return Counts(keys, weights).part(0, _merge(*a, *b, keys, weights))


def merge_streams(streams: Iterable[Iterator[Counts]]) -> Iterator[Counts]:
    """Merge streams whose keys rise from one non-empty part to the next, holding one part of each."""
    heads = {stream: head for stream in streams if (head := next(stream, None))}
    while heads:
        last = min(head.keys[-1] for head in heads.values())
        parts = []
        for stream, head in list(heads.items()):
            cut = int(np.searchsorted(head.keys, last, "right"))
            parts.append(head.part(0, cut))
            if rest := head.part(cut) if cut < len(head.keys) else next(stream, None):
                heads[stream] = rest
            else:
                del heads[stream]
        while len(parts) > 1:
            parts = [*parts[2:], merge(*parts[:2])]
        yield parts[0]


@dataclass(frozen=True)
class _Run:
    file: BlockFile
    level: int  # How many merges on disk its entries have been through

    def drain(self) -> Iterator[Counts]:
        for index in range(len(self.file)):
            yield Counts(*self.file[index])
        self.file.close()


class Tally:
    """Sorted runs that merge as they grow, and move to disk when they outgrow the workspace's budget."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._held: list[Counts] = []
        self._spilled: list[_Run] = []

    def add(self, counts: Counts) -> None:
        held = self._held
        held.append(counts)
        # Half of the budget, because a merge holds its inputs and its result at once.
        if 2 * ENTRY_BYTES * sum(len(run.keys) for run in held) > self._workspace.memory_bytes:
            self._spill(self._take_held(), 0)
        while len(held) > 1 and 2 * len(held[-1].keys) >= len(held[-2].keys):
            held.append(merge(held.pop(), held.pop()))

    def drain(self) -> Iterator[Counts]:
        """All the sums, in parts with rising keys. The tally is empty afterwards."""
        spilled, self._spilled = self._spilled, []
        return merge_streams([*self._take_held(), *(run.drain() for run in spilled)])

    def _take_held(self) -> list[Iterator[Counts]]:
        streams = [_in_blocks(run) for run in self._held]
        self._held.clear()
        return streams

    def _spill(self, streams: list[Iterator[Counts]], level: int) -> None:
        file = self._workspace.scratch(np.int64)
        for merged in merge_streams(streams):
            for block in _in_blocks(merged):
                file.append(block)
        self._spilled.append(_Run(file, level))
        peers = self._spilled[-_FAN_IN:]
        if len(peers) == _FAN_IN and peers[0].level == level:
            del self._spilled[-_FAN_IN:]
            self._spill([run.drain() for run in peers], level + 1)


def _in_blocks(counts: Counts) -> Iterator[Counts]:
    return (counts.part(start, start + _RUN_BLOCK) for start in range(0, len(counts.keys), _RUN_BLOCK))


@kernel
def _sum_repeats(tagged: Longs, tag_weights: Longs, weights: Longs) -> int:
    size, previous, weight = 0, -1, 0
    for i in range(len(tagged)):
        key, tag = tagged[i] >> TAG_BITS, tagged[i] & ((1 << TAG_BITS) - 1)
        size += key != previous
        weight = weight * (key == previous) + tag_weights[tag]
        tagged[size - 1] = previous = key
        weights[size - 1] = weight
    return size


@kernel
def _merge(a_keys: Longs, a_weights: Longs, b_keys: Longs, b_weights: Longs, keys: Longs, weights: Longs) -> int:
    a = b = size = 0
    while a < len(a_keys) and b < len(b_keys):  # Without branches, which would be taken at random.
        from_a, from_b = a_keys[a] <= b_keys[b], b_keys[b] <= a_keys[a]
        keys[size] = min(a_keys[a], b_keys[b])
        weights[size] = a_weights[a] * from_a + b_weights[b] * from_b
        a, b, size = a + from_a, b + from_b, size + 1
    for i in range(a, len(a_keys)):
        keys[size], weights[size], size = a_keys[i], a_weights[i], size + 1
    for i in range(b, len(b_keys)):
        keys[size], weights[size], size = b_keys[i], b_weights[i], size + 1
    return size
