"""Counting a corpus's blocks into a Tally: on threads, or on a cluster whose workers merge their counts as a tree."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import Protocol

import numpy as np

from arcvec import progress
from arcvec.native.arrays import Longs
from arcvec.native.threads import ordered_map
from arcvec.native.workers import Pending, Workers
from arcvec.vectors.corpus.cache import Block
from arcvec.vectors.corpus.corpus import Corpus
from arcvec.vectors.counting.tally import ENTRY_BYTES, Counts, Tally, count_tagged, merge
from arcvec.vectors.workspace import Workspace

_MAX_PARTS, _MAX_REMOTE_PARTS = 16, 64  # That are sorted together
_BYTES_PER_PART = 8e6  # With the tasks that wait their turn
_RUNS_IN_BUDGET = 16  # A worker may hold several runs, and a merge's result beside them.

Parts = Sequence[tuple[int, int]]  # A block's number and an offset


class Counter(Protocol):
    """Picklable. A block's items come in one part for each of `offsets`."""

    @property
    def offsets(self) -> Sequence[int]: ...

    @property
    def weights(self) -> Longs: ...

    def tagged(self, block: Block, offset: int) -> Longs:
        """Items for `count_tagged`."""
        ...


def sum_counts(corpus: Corpus, counter: Counter, workspace: Workspace) -> Iterator[Counts]:
    """All the sums, in parts with rising keys. They are integers, so it makes no difference who adds them."""
    sizes, cluster, tally = corpus.cache.block_sizes, workspace.cluster, Tally(workspace)
    parts = product(range(len(corpus)), counter.offsets)
    budget = workspace.memory_bytes / (1 if cluster else workspace.threads)
    per_task = min(max(int(budget / _BYTES_PER_PART), 1), _MAX_REMOTE_PARTS if cluster else _MAX_PARTS)
    with progress.bar("Counting", sum(sizes), "words") as advance:

        def tasks() -> Iterator[Parts]:
            while task := list(islice(parts, per_task)):
                yield task
                advance(sum(sizes[index] for index, _ in task) / len(counter.offsets))

        def count_here(task: Parts) -> Counts:
            block = lru_cache(1)(corpus.__getitem__)
            return _count(counter, [(block(index), offset) for index, offset in task])

        if cluster:
            runs = _merged_runs(
                corpus, counter, tasks(), cluster, workspace.memory_bytes / ENTRY_BYTES / _RUNS_IN_BUDGET
            )
        else:
            runs = ordered_map(count_here, tasks(), workspace.threads)
        for counts in runs:
            tally.add(counts)
    return tally.drain()


def _merged_runs(
    corpus: Corpus, counter: Counter, tasks: Iterator[Parts], cluster: Workers, longest: float
) -> Iterator[Counts]:
    """Two runs of one level are merged where they lie, until one is so long that it goes to the client's tally."""
    shared, unpaired = cluster.share(counter), dict[int, Pending[Counts]]()
    running: deque[tuple[int, Pending[Counts], Pending[int]]] = deque()

    def watch(level: int, run: Pending[Counts]) -> None:
        running.append((level, run, cluster.submit(_length, run, urgent=True)))

    while True:
        for task in islice(tasks, max(cluster.size + 1 - len(running), 0)):
            block = lru_cache(1)(corpus.__getitem__)
            watch(0, cluster.submit(_count, shared, [(block(index), offset) for index, offset in task]))
        if not running:
            break
        level, run, length = running.popleft()
        if length.result() > longest / 2:
            yield run.result()
        elif level in unpaired:
            watch(level + 1, cluster.submit(merge, unpaired.pop(level), run, urgent=True))
        else:
            unpaired[level] = run
    while unpaired:
        yield unpaired.popitem()[1].result()


def _count(counter: Counter, parts: list[tuple[Block, int]]) -> Counts:
    return count_tagged(np.concatenate([counter.tagged(*part) for part in parts]), counter.weights)


def _length(counts: Counts) -> int:
    return len(counts.keys)
