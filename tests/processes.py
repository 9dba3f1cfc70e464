"""Servers for tests: each on a free port of loopback, and ended by its own process id."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return found


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(module, *arguments, **options):
    options = {"stderr": subprocess.DEVNULL, "stdout": subprocess.DEVNULL} | options
    with subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(*arguments, **options):
    """`arcvec serve`, with its URL."""
    with running("arcvec", "serve", "--port", 0, *arguments, stderr=subprocess.PIPE, text=True, **options) as process:
        lines = []
        while "Ready at" not in (line := process.stderr.readline()):
            assert line, "".join(lines)
            lines.append(line)
        yield process, line.split()[-1].rstrip("/")
