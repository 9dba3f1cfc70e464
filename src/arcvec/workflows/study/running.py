"""Running the steps that the cache lacks, side by side where they allow it."""

import threading
import time
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

from arcvec import progress
from arcvec.errors import FileError, InputError
from arcvec.native.threads import single_threaded_blas
from arcvec.native.workers import Workers
from arcvec.workflows.study.corpora import Corpora
from arcvec.workflows.study.steps import Context, Step

_NOTEWORTHY_SECONDS = 2


def run_steps(wanted: Iterable[Step], context: Context, cluster: Workers | None = None) -> dict[str, str]:
    """Returns the cause of each failure by the step's file name. A failure stops only the steps that need it."""
    waiting = _missing(wanted, context)
    total, failures = len(waiting), dict[str, str]()
    running: dict[Future[float], Step] = {}
    cancelled, slots = threading.Event(), cluster.size if cluster else context.threads

    def run(step: Step) -> float:
        started = time.perf_counter()
        with progress.cancellable(cancelled, quiet=True):
            if cluster and not step.alone:
                cluster.submit(_run_there, step, context.cache, context.encoding).result()
            else:
                step.run(context)
        return time.perf_counter() - started

    def next_step() -> Step | None:
        """The first that is ready. Timed steps wait for all the others, and then run one at a time."""
        unfinished = waiting.keys() | {step.file_name for step in running.values()}
        ready = (step for step in waiting.values() if not any(need.file_name in unfinished for need in step.needs))
        step = min(ready, key=lambda step: step.alone, default=None)
        return None if step is None or len(running) >= (1 if step.alone else slots) else step

    pool = ThreadPoolExecutor(slots, "arcvec")
    with single_threaded_blas(), progress.bar("Study", total, "steps") as advance, pool:
        try:
            while waiting or running:
                while step := next_step():
                    del waiting[step.file_name]
                    if causes := [failures[need.file_name] for need in step.needs if need.file_name in failures]:
                        failures[step.file_name] = causes[0]
                    else:
                        running[pool.submit(run, step)] = step
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    step = running.pop(future)
                    place = f"[{total - len(waiting) - len(running)}/{total}]"
                    try:
                        if (seconds := future.result()) > _NOTEWORTHY_SECONDS:
                            progress.note(f"{place} {step}: {seconds:.0f} s")
                    except InputError as error:
                        failures[step.file_name] = f"{step}: {error}"
                        progress.note(f"{place} failed to {step}: {error}")
                    advance(1)
        finally:
            cancelled.set()
    return failures


def _run_there(step: Step, cache: Path, encoding: str) -> None:
    if not cache.is_dir():
        raise FileError(f"{cache}: a worker does not see this folder; a study needs a disk that they all share")
    with Corpora() as corpora:
        step.run(Context(cache, corpora, 1, encoding))


def _missing(wanted: Iterable[Step], context: Context) -> dict[str, Step]:
    """Each after those that it needs. What only a cached step needs may have been deleted, and is not made again."""
    found: dict[str, Step] = {}

    def visit(step: Step) -> None:
        if step.file_name not in found and not context.path(step).exists():
            for need in step.needs:
                visit(need)
            found[step.file_name] = step

    for step in wanted:
        visit(step)
    return found
