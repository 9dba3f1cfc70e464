"""Ctrl-C and SIGTERM end a command within a second, even while its threads are deep in compiled code."""

import os
import shutil
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

from arcvec.formats.output import UNFINISHED

_GRACE_SECONDS = 0.6


def watch_for_signals() -> None:
    """The command first gets the chance to leave by an exception. Files are replaced whole, so either way is safe."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.fileno(), warn_on_full_buffer=False)
    threading.Thread(target=_leave_if_slow, args=(heard, told), daemon=True).start()


def leave_signals_to_the_command() -> None:
    signal.set_wakeup_fd(-1)


def _leave_if_slow(heard: socket.socket, kept_open: socket.socket) -> None:
    while (number := heard.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
        pass
    time.sleep(_GRACE_SECONDS)
    for path in list(UNFINISHED):
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            path.unlink()
    if os.isatty(2):
        os.write(2, b"\x1b[?25h\n")  # A progress bar hides the cursor.
    os._exit(128 + number)
