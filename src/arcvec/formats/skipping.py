"""What becomes of a broken sentence, line or document: the job stops, or it is skipped, listed and counted."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from arcvec.errors import ArcvecWarning, InputError

ON_ERROR = ("stop", "skip")

_thread = threading.local()


class SkipWarning(ArcvecWarning):
    """One for each thing that is left out."""


def report(error: InputError, on_error: str, what: str) -> None:
    """Raise the error, or warn that `what` is skipped."""
    if on_error == "stop":
        raise error
    note_skipped(f"{error}; skipped {what}")


def note_skipped(message: str) -> None:
    listed, quiet = getattr(_thread, "listing", (list[str](), False))
    listed.append(message)
    if not quiet:
        warnings.warn(message, SkipWarning, stacklevel=3)


@contextmanager
def listing_skipped(*, quiet: bool = False) -> Iterator[list[str]]:
    """Collects what this thread skips. A worker is `quiet`, and leaves the warnings to its client."""
    listed: list[str] = []
    _thread.listing = listed, quiet
    try:
        yield listed
    finally:
        del _thread.listing
