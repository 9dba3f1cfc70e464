"""Gathering a block's triples so that the dependency-matrix model can train them as matrix products."""

from typing import NamedTuple

import numpy as np

from arcvec.native.arrays import Array, Ints, Longs, offsets_of, ranges

MAX_RUN = 16


class Batches(NamedTuple):
    """Triples in `order`. Run r is `order[runs[r] : runs[r + 1]]`; batch b is the runs `batches[b] : batches[b + 1]`.

    A run's triples share their target, and a batch's runs share their label but have different targets.
    """

    order: Longs
    runs: Longs
    batches: Longs


def gather(targets: Ints, labels: Array, size: int, generator: np.random.Generator) -> Batches:
    """Batches of at most `size` runs, in random order.

    Text is Zipfian, so there are far fewer runs than triples, and it is runs that cost matrix products. A run is short
    because its target's own vector is updated only at its end.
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
    batch_starts = np.flatnonzero(_ranks(groups[run_order]) % size == 0)
    batch_lengths = np.diff(batch_starts, append=len(run_order))

    batch_order = generator.permutation(len(batch_starts))
    run_order = run_order[ranges(batch_starts[batch_order], batch_lengths[batch_order])]
    order = order[ranges(run_starts[run_order], run_lengths[run_order])]
    return Batches(order, offsets_of(run_lengths[run_order]), offsets_of(batch_lengths[batch_order]))


def _ranks(keys: Longs) -> Longs:
    """Each key's place among the equal keys before it; the keys are sorted."""
    places = np.arange(len(keys))
    return places - np.maximum.accumulate(places * (np.diff(keys, prepend=-1) != 0))
