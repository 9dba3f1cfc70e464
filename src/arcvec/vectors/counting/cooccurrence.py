"""Counting how often each word is seen with each context."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product

import numpy as np

from arcvec import progress
from arcvec.errors import InputError
from arcvec.native.arrays import Array, Longs
from arcvec.native.threads import ordered_map
from arcvec.vectors.contexts import Contexts
from arcvec.vectors.corpus.corpus import Corpus
from arcvec.vectors.counting.tally import TAG_BITS, Counts, Tally, count_tagged
from arcvec.vectors.workspace import Workspace

_MIXER = 0x9E3779B97F4A7C15
_MAX_PARTS = 16  # That are sorted together
_BYTES_PER_PART = 8e6  # With the tasks that wait their turn


def count_cells(
    corpus: Corpus, contexts: Contexts, weights: Longs, workspace: Workspace, *, shuffled: bool = False
) -> Iterator[tuple[Longs, Longs, Longs]]:
    """The words, contexts and summed weights of the non-zero cells. A pair at distance d adds `weights[d]`.

    The cells come sorted by word and context or, if `shuffled`, in a fixed order that looks random. That costs
    nothing: they are then counted under keys that a reversible hash has mixed.
    """
    bits = (corpus.size * contexts.size).bit_length()
    if bits + TAG_BITS > 63:
        raise InputError.at(corpus.name, None, "too many words to count their pairs; raise --min-count")
    mixer, mask = _MIXER if shuffled else 1, (1 << bits) - 1

    def mix(cells: Array, factor: int) -> Longs:
        mixed: Longs = cells if factor == 1 else (cells.view(np.uint64) * np.uint64(factor)).view(np.int64) & mask
        return mixed

    def count_parts(parts: list[tuple[int, int]]) -> tuple[int, Counts]:
        block = lru_cache(1)(corpus.__getitem__)
        tagged = []
        for index, offset in parts:
            words, seen = contexts.pairs(block(index), offset)
            tagged.append(mix(words * np.int64(contexts.size) + seen, mixer) << TAG_BITS | abs(offset))
        return sum(sizes[index] for index, _ in parts), count_tagged(np.concatenate(tagged), weights)

    sizes = corpus.cache.block_sizes
    parts = product(range(len(corpus)), contexts.offsets)
    per_task = min(max(int(workspace.memory_bytes / workspace.threads / _BYTES_PER_PART), 1), _MAX_PARTS)
    tasks = iter(lambda: list(islice(parts, per_task)), [])
    tally = Tally(workspace)
    cell_count = 0
    with progress.bar("Counting", sum(sizes), "words") as advance:
        for size, counts in ordered_map(count_parts, tasks, workspace.threads):
            tally.add(counts)
            cell_count += len(counts.keys)
            advance(size / len(contexts.offsets))
    if not cell_count:
        raise corpus.without_pairs()
    for keys, sums in tally.drain():
        yield *np.divmod(mix(keys, pow(mixer, -1, 1 << 64)), contexts.size), sums
