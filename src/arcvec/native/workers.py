"""Somewhere to run tasks: this process's threads, or a cluster."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from arcvec import progress

Item = TypeVar("Item")
Value_co = TypeVar("Value_co", covariant=True)


class Pending(Protocol[Value_co]):
    def result(self) -> Value_co: ...


class Workers(Protocol):
    @property
    def size(self) -> int:
        """How many tasks can run at once."""
        ...

    def submit(self, task: Callable[..., Item], *arguments: Any, urgent: bool = False) -> Pending[Item]:
        """The task gets the value of an argument that is Pending or shared. An urgent one goes before those waiting."""
        ...

    def share(self, value: Any) -> Any:
        """An argument that stands for a large value, which each worker then receives only once."""
        ...


def ahead(items: Iterable[Item], workers: Workers) -> Iterator[Item]:
    """Takes items, and so submits their tasks, early enough that no worker waits."""
    taken: deque[Item] = deque()
    for item in items:
        taken.append(item)
        while len(taken) > workers.size + 1:
            yield taken.popleft()
    while taken:
        yield taken.popleft()


class _Threads:
    def __init__(self, size: int) -> None:
        self.size = size
        self.cancelled = threading.Event()
        self.pools = ThreadPoolExecutor(size, "arcvec"), ThreadPoolExecutor(max(size // 4, 1), "arcvec")

    def submit(self, task: Callable[..., Item], *arguments: Any, urgent: bool = False) -> Pending[Item]:
        def run() -> Item:
            with progress.cancellable(self.cancelled):
                return task(*(value.result() if isinstance(value, Future) else value for value in arguments))

        return self.pools[urgent].submit(run)

    def share(self, value: Any) -> Any:
        return value


@contextmanager
def thread_workers(size: int) -> Iterator[Workers]:
    threads = _Threads(size)
    try:
        yield threads
    finally:
        threads.cancelled.set()
        for pool in threads.pools:
            pool.shutdown(wait=False, cancel_futures=True)
        for pool in threads.pools:
            pool.shutdown()
