"""Progress bars and status lines on standard error. Nothing is shown outside `showing(True)`."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, Task
    from rich.text import Text

Advance = Callable[[float], None]

_lock = threading.RLock()
_viewers = 0
_bars: "Progress | None" = None
_job = threading.local()


@contextmanager
def showing(wanted: bool) -> Iterator[None]:
    """Show progress, from every thread, while inside. `showing(False)` changes nothing."""
    global _viewers
    with _lock:
        _viewers += wanted
    try:
        yield
    finally:
        with _lock:
            _viewers -= wanted


@contextmanager
def cancellable(cancelled: threading.Event, *, quiet: bool = False) -> Iterator[None]:
    """For a job on a worker thread, which Ctrl-C does not reach: once `cancelled` is set, its bars raise.

    A `quiet` job shows its bars but not its status lines.
    """
    _job.cancelled, _job.quiet = cancelled, quiet
    try:
        yield
    finally:
        _job.cancelled, _job.quiet = None, False


def check_cancelled() -> None:
    if (cancelled := getattr(_job, "cancelled", None)) is not None and cancelled.is_set():
        raise CancelledError


def note(line: str) -> None:
    """A status line that is worth keeping in a log, so it is shown off a terminal too."""
    if getattr(_job, "quiet", False):
        return
    with _lock:
        if _bars is not None:
            _bars.console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=True)
        elif _viewers:
            print(line, file=sys.stderr, flush=True)


@contextmanager
def bar(title: str | None, total: float | None, unit: str) -> Iterator[Advance]:
    """A bar with rate and time left, if it has a title and a terminal. Yields a thread-safe `advance`."""
    cancelled = getattr(_job, "cancelled", None)
    with _drawn_bar(title, total, unit) as draw:

        def advance(amount: float) -> None:
            if cancelled is not None and cancelled.is_set():
                raise CancelledError
            draw(amount)

        yield advance


@contextmanager
def _drawn_bar(title: str | None, total: float | None, unit: str) -> Iterator[Advance]:
    global _bars
    if not (title and _viewers and sys.stderr.isatty()):
        yield lambda amount: None
        return
    with _lock:
        if _bars is None:
            _bars = _start_display()
        bars = _bars
        task = bars.add_task(title, total=total, unit=unit)
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        with _lock:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()
                _bars = None


def _start_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, ProgressColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
    from rich.text import Text

    class RateColumn(ProgressColumn):
        def render(self, task: "Task") -> "Text":
            return Text(f"{task.speed:,.0f} {task.fields['unit']}/s" if task.speed else "")

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), RateColumn()
    display = Progress(
        *columns, TimeRemainingColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    display.start()
    return display
