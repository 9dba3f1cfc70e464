"""A real scheduler and two one-thread workers on loopback: throughput beside two plain processes, and peak memory.

python benchmarks/dask_scaling.py corpora/en WORK_FOLDER [throughput|memory|counting]...
"""

import json
import shutil
import socket
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from common import ARCVEC, machine, measure
from distributed import Client

from arcvec.formats.decoding import read_lines
from arcvec.formats.sources import input_files

files, work = input_files(sys.argv[1]), Path(sys.argv[2])
PARSE = [*ARCVEC, "parse", "-m", "en-fast"]
ROUNDS = 3


@contextmanager
def cluster():
    """Its address, and a function that gives the peak memory of the scheduler and of each worker."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{(port := probe.getsockname()[1])}"
    worker = ["worker", address, "--nthreads", "1", "--no-nanny", "--memory-limit", "0"]
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        processes = []
        for call in (["scheduler", "--port", str(port)], worker, worker):
            processes.append(subprocess.Popen([sys.executable, "-m", "dask", *call, *quiet], stderr=subprocess.DEVNULL))
            stack.callback(processes[-1].kill)
        with Client(address) as client:
            client.wait_for_workers(2)
        yield address, lambda: ", ".join(f"{peak_mb(process.pid):.0f}" for process in processes)
    psutil.wait_procs([psutil.Process(process.pid) for process in processes])


def peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def throughput() -> None:
    """Whole commands on the first two files. The two ways take turns, as the machine's speed drifts."""
    halves = [work / "a.txt", work / "b.txt"]
    for half, file in zip(halves, files, strict=False):
        half.write_text("".join(f"{line}\n" for _, line in read_lines(file)), "utf-8")
    shares = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        running = [subprocess.Popen([*PARSE, half, "--threads", "1", "-o", f"{half}.conllu"]) for half in halves]
        assert not sum(process.wait() for process in running)
        apart = time.perf_counter() - started
        with cluster() as (address, peaks):
            cost = measure(*PARSE, *halves, "--scheduler", address, "-o", f"{work}/halves/")
            print(f"two files: peak MB of the client {cost.peak_mb:.0f}; of scheduler and workers {peaks()}")
        sharded = b"".join(path.read_bytes() for path in input_files(work / "halves"))
        same = sharded == b"".join(Path(f"{half}.conllu").read_bytes() for half in halves)
        shutil.rmtree(work / "halves")
        shares.append(apart / cost.seconds)
        print(f"two processes {apart:.1f} s, two workers {cost.seconds:.1f} s: {shares[-1]:.0%}; identical: {same}")
    print(f"median: {statistics.median(shares):.0%}")


def memory() -> None:
    with cluster() as (address, peaks):
        cost = measure(*PARSE, *files, "--scheduler", address, "-o", f"{work}/all/", "--compression", "gz")
        print(f"all files: peak MB of the client {cost.peak_mb:.0f}; of scheduler and workers {peaks()}")
    words, size = (
        json.loads((work / "all/manifest.json").read_text())["words"],
        sum(p.stat().st_size for p in input_files(work / "all")),
    )
    print(
        f"{words:,} tokens in {cost.seconds:.0f} s; {cost.cpu_seconds:.0f} s of the client's CPU; "
        f"{size / 1e6:,.0f} MB written"
    )


def counting() -> None:
    """GloVe's wide window gives the most cells. One epoch in two dimensions adds next to nothing."""
    call = (
        *ARCVEC,
        "embed",
        "glove",
        files[0],
        "--window",
        5,
        "--dim",
        2,
        "--epochs",
        1,
        "--memory",
        200,
        "--threads",
        1,
    )
    here = measure(*call, "-o", work / "here.arcvec")
    with cluster() as (address, peaks):
        there = measure(*call, "-o", work / "there.arcvec", "--scheduler", address)
        print(f"counting within 200 MB: peak MB of the client {there.peak_mb:.0f}; of scheduler and workers {peaks()}")
    same = (work / "here.arcvec").read_bytes() == (work / "there.arcvec").read_bytes()
    print(
        f"alone {here.seconds:.0f} s, {here.peak_mb:.0f} MB; on two workers {there.seconds:.0f} s, of which the client"
    )
    print(f"works {there.cpu_seconds:.0f} s; identical: {same}")


work.mkdir()
print(machine())
for part in sys.argv[3:] or ["throughput", "memory", "counting"]:
    {"throughput": throughput, "memory": memory, "counting": counting}[part]()
