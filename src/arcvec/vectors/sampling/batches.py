"""Gathering a block's triples so that the dependency-matrix model can train them as matrix products."""

from typing import NamedTuple

import numpy as np

from arcvec.native.arrays import Array, Ints, Longs, offsets_of, ranges
from arcvec.native.jit import kernel
from arcvec.vectors.sampling.products import ROW_MULTIPLE

MAX_RUN = 16
TRIPLES_PER_ROW = 4


class Batches(NamedTuple):
    """Triples in `order`. Run r is `order[runs[r] : runs[r + 1]]`; batch b is the runs `batches[b] : batches[b + 1]`.

    A run's triples share their target, and a batch's runs share their label but have different targets.
    """

    order: Longs
    runs: Longs
    batches: Longs


def gather(targets: Ints, labels: Array, size: int, generator: np.random.Generator) -> Batches:
    """Batches of at most `size` runs, in random order.

    Text is Zipfian, so there are far fewer runs than triples, and it is runs that cost matrix products. The limits
    on runs and batches keep a step, which is computed from parameters that wait for the batch's end, from overshooting.
    """
    keys = labels.astype(np.int64) << 32 | targets
    order = np.argsort(keys, kind="stable")
    rank = _ranks(keys[order])
    run_starts = np.flatnonzero(rank % MAX_RUN == 0)
    run_lengths = np.diff(run_starts, append=len(order))

    # A frequent target's n-th run meets only the n-th runs of other targets.
    groups = labels[order[run_starts]].astype(np.int64) << 32 | rank[run_starts] // MAX_RUN
    shuffled = generator.permutation(len(groups))
    run_order = shuffled[np.argsort(groups[shuffled], kind="stable")]
    batch_starts = _cut(_ranks(groups[run_order]), run_lengths[run_order], size, size * TRIPLES_PER_ROW)
    batch_lengths = np.diff(batch_starts, append=len(run_order))

    batch_order = generator.permutation(len(batch_starts))
    run_order = run_order[ranges(batch_starts[batch_order], batch_lengths[batch_order])]
    order = order[ranges(run_starts[run_order], run_lengths[run_order])]
    return Batches(order, offsets_of(run_lengths[run_order]), offsets_of(batch_lengths[batch_order]))


def _ranks(keys: Longs) -> Longs:
    """Each key's place among the equal keys before it; the keys are sorted."""
    places = np.arange(len(keys))
    return places - np.maximum.accumulate(places * (np.diff(keys, prepend=-1) != 0))


def _cut(ranks: Longs, lengths: Longs, most_runs: int, most_triples: int) -> Longs:
    starts = np.empty(len(ranks), np.int64)
    return starts[: _find_cuts(ranks, lengths, most_runs, most_triples, starts)]


@kernel
def _find_cuts(ranks: Longs, lengths: Longs, most_runs: int, most_triples: int, starts: Longs) -> int:
    count = runs = triples = 0
    for run in range(len(ranks)):
        if ranks[run] == 0 or runs == most_runs or (triples >= most_triples and runs % ROW_MULTIPLE == 0):
            starts[count] = run
            count, runs, triples = count + 1, 0, 0
        runs, triples = runs + 1, triples + lengths[run]
    return count
