"""Workers on a Dask cluster. Only a job with a `scheduler` imports Dask."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from arcvec.errors import ArgumentTypeError
from arcvec.extras import require_extra
from arcvec.native.workers import Workers

Scheduler = Any  # An address, "local", or a distributed.Client


@contextmanager
def cluster_workers(scheduler: Scheduler, threads: int) -> Iterator[Workers | None]:
    """From an address, `local` for `threads` processes here, or a Client, which stays open."""
    if scheduler is None:
        yield None
        return
    require_extra("dask", "a scheduler")
    from distributed import Client

    from arcvec.workflows.dask_workers import connected, dask_workers

    if not isinstance(scheduler, str | Client):
        raise ArgumentTypeError(f"scheduler must be an address, 'local' or a Client, not {type(scheduler).__name__}")
    with connected(scheduler, threads) as client, dask_workers(client) as workers:
        yield workers
