"""What the benchmark scripts share: timing whole commands, and naming the machine."""

import os
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ARCVEC = [sys.executable, "-m", "arcvec"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float


# A child's peak memory starts at its parent's, so a small process stands between the benchmark and the command.
_METER = """import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4((child := subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)).pid, 0)
seconds = time.perf_counter() - started
print(os.waitstatus_to_exitcode(status), seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def measure(*command: object) -> Cost:
    """Run a command to its end. Its output is dropped; a failure stops the benchmark."""
    words = [str(part) for part in command]
    status, seconds, cpu, peak = map(float, subprocess.check_output([sys.executable, "-Sc", _METER, *words]).split())
    if status:
        sys.exit(f"failed with status {status:.0f}: {' '.join(words)}")
    return Cost(seconds, cpu, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
