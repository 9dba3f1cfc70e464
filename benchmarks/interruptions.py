"""Stops each writing command at random moments, and reports how soon it ended and whether its output is whole.

python benchmarks/interruptions.py TREEBANK_FOLDER TEXT [ROUNDS]

Every output must be the earlier one or the finished one. After the last stop a resumed run must give the latter.
"""

import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import ARCVEC, machine, measure

treebank, text, rounds = *(str(Path(name).resolve()) for name in sys.argv[1:3]), int([*sys.argv[3:], 6][0])
ONE = ["--threads", "1"]
COMMANDS = {
    "parse": (["parse", text, "-o", "{}/out.conllu"], []),
    "parse into shards": (["parse", "-m", "en-fast", text, "--shard-words", "5000", "-o", "{}/shards/"], []),
    "embed": (["embed", "sg", text, "--epochs", "30", *ONE, "-o", "{}/out.arcvec"], ["--resume"]),
    "train fast": (["train", treebank, "--epochs", "2", "-o", "{}/out.arcvec"], ["--resume"]),
    "train accurate": (
        ["train", treebank, "--preset", "accurate", "--epochs", "2", "--layers", "1", "-o", "{}/out.arcvec"],
        ["--resume"],
    ),
    "convert": (["convert", "en-dm", "{}/out.vec"], []),
}


def contents(folder: str) -> dict[str, bytes]:
    paths = [path for path in Path(folder).rglob("*") if path.is_file() and ".checkpoint" not in str(path)]
    return {path.name: path.read_bytes() for path in paths if "/." not in str(path).removeprefix(folder)}


signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job's children would ignore it.
print(machine())
draw = random.Random(0)
for name, (call, resume) in COMMANDS.items():
    with tempfile.TemporaryDirectory() as reference, tempfile.TemporaryDirectory() as folder:
        seconds, slowest, faults = measure(*ARCVEC, *(word.format(reference) for word in call)).seconds, 0.0, []
        finished, command = contents(reference), [*ARCVEC, *(word.format(folder) for word in call), *resume]
        if len(finished) == 1:
            Path(folder, *finished).write_bytes(b"earlier")
        for turn in range(rounds):
            process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            time.sleep(draw.uniform(0.4, seconds))
            process.send_signal([signal.SIGINT, signal.SIGKILL, signal.SIGTERM][turn % 3])
            sent, errors = time.perf_counter(), process.communicate()[1]
            slowest = max(slowest, time.perf_counter() - sent)
            found = contents(folder)
            faults += [errors[-300:]] * ("Traceback" in errors)
            faults += [file for file, content in found.items() if content not in (finished.get(file), b"earlier")]
            faults += ["lost"] * (len(finished) == 1 and not found)
        measure(*command)
        print(
            f"{name}: {rounds} stops, the slowest in {slowest:.2f} s; "
            f"faults {faults}; same end: {contents(folder) == finished}",
            flush=True,
        )
