"""`Workers` over dask.distributed."""

import logging
import pickle
import secrets
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic

import dask
from distributed import Client, Future, KilledWorker, LocalCluster, WorkerPlugin, get_worker
from distributed.comm import resolve_address
from distributed.utils import silence_logging_cmgr

import arcvec
from arcvec import progress
from arcvec.errors import ArcvecError, FileError, SettingError
from arcvec.native.threads import single_threaded_blas
from arcvec.native.workers import Item, Pending, Workers

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2
_SAMPLING_MILLISECONDS = 250
_USUAL_INTERVALS: dict[object, float] = {}
_NO_WORKERS = "The scheduler has no workers; waiting for one."


class ClusterError(ArcvecError, RuntimeError):
    """The cluster could not do its part."""


@contextmanager
def connected(scheduler: str | Client, processes: int) -> Iterator[Client]:
    with ExitStack() as stack:
        target: Any = scheduler
        if scheduler == "local":
            stack.enter_context(
                dask.config.set(
                    {
                        "distributed.worker.profile.enabled": False,
                        "distributed.admin.tick.interval": f"{_SAMPLING_MILLISECONDS}ms",
                    }
                )
            )
            hidden = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
            sizes = {"n_workers": processes, "threads_per_worker": 1, "memory_limit": None}
            target = stack.enter_context(
                LocalCluster(host="127.0.0.1", silence_logs=logging.CRITICAL, **hidden, **sizes)
            )
        if not isinstance(target, Client):
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # What matters of it becomes our error.
            try:
                if isinstance(target, str):
                    resolve_address(target)  # A Client that fails over this hangs when it is collected.
                target = stack.enter_context(Client(target, timeout=_CONNECT_SECONDS, set_as_default=False))
            except (OSError, TimeoutError):
                raise FileError(f"{scheduler}: no Dask scheduler answers there; start one, or give 'local'") from None
            except ValueError as error:
                raise SettingError(
                    f"{scheduler}: not a scheduler's address, such as tcp://host:8786 ({error})"
                ) from None
        yield target


@contextmanager
def dask_workers(client: Client) -> Iterator[Workers]:
    workers = _DaskWorkers(client)
    try:
        if not client.nthreads():
            progress.note(_NO_WORKERS)
            client.wait_for_workers(1)
        workers.check_versions()
        yield workers
    finally:
        workers.close()


@dataclass(frozen=True)
class _Shared:
    name: str


class _Keeper(WorkerPlugin):  # type: ignore[misc]
    """The scheduler hands this to every worker, also to one that joins or is restarted later."""

    def __init__(self, pickled: bytes) -> None:
        self.pickled = pickled

    def setup(self, worker: Any) -> None:
        self.value = pickle.loads(self.pickled)
        self.pickled = b""


@dataclass(frozen=True)
class _Call:
    """Dask would search lists and tuples among the arguments for tasks of its own, so they travel in here."""

    task: Callable[..., Any]
    arguments: tuple[Any, ...]  # `...` stands for the next result of an earlier task.


def _run(call: _Call, *results: Any) -> Any:
    earlier, plugins = iter(results), get_worker().plugins
    values = [
        plugins[a.name].value if isinstance(a, _Shared) else next(earlier) if a is ... else a for a in call.arguments
    ]
    with single_threaded_blas(), _sampling_less(get_worker()):
        return call.task(*values)


@contextmanager
def _sampling_less(worker: Any) -> Iterator[None]:
    """A worker wakes 150 times a second to sample its own stack and its loop's delay, which takes 6% of a core."""
    timers = [timer for name, timer in worker.periodic_callbacks.items() if name in ("profile", "tick")]
    for timer in timers:
        _USUAL_INTERVALS.setdefault(timer, timer.callback_time)
        timer.callback_time = max(timer.callback_time, _SAMPLING_MILLISECONDS)
    try:
        yield
    finally:
        for timer in timers:
            timer.callback_time = _USUAL_INTERVALS[timer]


@dataclass(frozen=True)
class _Pending(Generic[Item]):
    future: Future

    def result(self) -> Item:
        waits, has_said = 0, False
        try:
            while True:
                with suppress(TimeoutError):  # Short waits, so that Ctrl-C and cancelling are heard
                    return self.future.result(timeout=None if self.future.done() else 0.5)  # type: ignore[no-any-return]
                if self.future.status == "error":
                    raise ClusterError("a task on the cluster timed out")
                progress.check_cancelled()
                if (waits := waits + 1) % 10 == 0 and not has_said:
                    with _reporting_loss():
                        has_said = not self.future.client.nthreads()
                    if has_said:
                        progress.note(_NO_WORKERS)
        except KilledWorker:
            raise ClusterError("workers died several times over one task; do they have enough memory?") from None
        except CancelledError:
            progress.check_cancelled()
            raise ClusterError("the scheduler dropped the job or was lost; run the command again") from None


class _DaskWorkers:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._submitted = 0
        self._shared: list[str] = []
        self._size, self._counted_at = 1, -float("inf")

    @property
    def size(self) -> int:
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            with _reporting_loss():
                self._size, self._counted_at = max(sum(self._client.nthreads().values()), 1), time.monotonic()
        return self._size

    def check_versions(self) -> None:
        def version() -> str:
            from importlib.util import find_spec

            return str(__import__("arcvec").__version__) if find_spec("arcvec") else "no"

        with _reporting_loss():
            versions = self._client.run(version, on_error="ignore")
        for address, found in versions.items():
            if found != arcvec.__version__:
                raise ClusterError(f"the worker {address} has {found} arcvec, but needs {arcvec.__version__} as here")

    def submit(self, task: Callable[..., Item], *arguments: Any, urgent: bool = False) -> Pending[Item]:
        call = _Call(task, tuple(... if isinstance(value, _Pending) else value for value in arguments))
        earlier = [value.future for value in arguments if isinstance(value, _Pending)]
        self._submitted += 1
        key = f"{task.__name__.strip('_')}-{secrets.token_hex(8)}"
        with _reporting_loss(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            priority = 1 if urgent else -self._submitted
            return _Pending(self._client.submit(_run, call, *earlier, key=key, priority=priority, pure=False))

    def share(self, value: Any) -> Any:
        async def drop_orphans(dask_scheduler: Any) -> None:
            """What killed clients left."""
            for name in list(dask_scheduler.worker_plugins):
                if name.startswith("arcvec/") and name.split("/")[1] not in dask_scheduler.clients:
                    await dask_scheduler.unregister_worker_plugin(None, name=name)

        name = f"arcvec/{self._client.id}/{secrets.token_hex(8)}"
        with _reporting_loss():
            self._client.run_on_scheduler(drop_orphans)
            self._client.register_plugin(_Keeper(pickle.dumps(value, pickle.HIGHEST_PROTOCOL)), name=name)
        self._shared.append(name)
        return _Shared(name)

    def close(self) -> None:
        for name in self._shared if self._client.status == "running" else ():
            with suppress(Exception):
                self._client.unregister_worker_plugin(name)


@contextmanager
def _reporting_loss() -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, CancelledError) as error:
        raise ClusterError(f"lost the connection to the cluster ({error}); run the command again") from None
