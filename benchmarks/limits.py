"""Time and memory on awkward input of two sizes, ten times apart. Neither may grow faster than the input.

python benchmarks/limits.py wikipedia-00.txt.xz
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from common import ARCVEC, machine, measure

from arcvec.formats.decoding import read_chunks

line = " ".join("".join(read_chunks(sys.argv[1])).split())
bare = re.sub(r"[^\w ]+", "", line[:3_000_000].lower())
FAST, ACCURATE = (["parse", "-m", model, "-o", os.devnull] for model in ("en-fast", "en-accurate"))
TOKENS = ["--input-format", "tokens"]
CASES = [
    ("one line, characters", FAST, 100_000_000, lambda size: (line * 2)[:size]),
    ("one line, characters, rsv", ["embed", "rsv", "-o", "out.arcvec"], 100_000_000, lambda size: (line * 2)[:size]),
    ("no punctuation, characters", FAST, 2_000_000, lambda size: bare[:size]),
    ("no punctuation, characters", ACCURATE, 2_000_000, lambda size: bare[:size]),
    ("one sentence, words", FAST + TOKENS, 100_000, lambda size: " ".join(line.split(" ", size)[:size])),
    ("one sentence, words", ACCURATE + TOKENS, 100_000, lambda size: " ".join(line.split(" ", size)[:size])),
    ("one token, characters", ACCURATE, 10_000_000, lambda size: "a" * size),
    ("white space, characters", ACCURATE, 20_000_000, lambda size: f"a{' ' * size}b"),
    ("full stops, characters", ACCURATE, 1_000_000, lambda size: ". " * (size // 20) + "." * size),
    (
        "distinct words, sg",
        ["embed", "sg", "--min-count", "1", "--epochs", "1", "--dim", "8", "-o", "out.arcvec"],
        3_000_000,
        lambda size: " ".join(map(hex, range(size))),
    ),
]

print(machine())
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for name, call, large, make in CASES:
        costs = []
        for size in (large // 10, large // 10, large):  # The first run may have to compile.
            Path("in.txt").write_text(make(size), "utf-8")
            cost = measure(*ARCVEC, *call, "in.txt")
            costs.append(f"{size:,}: {cost.cpu_seconds:.1f} CPU s, {cost.peak_mb:.0f} MB")
        print(f"{name} ({call[2] if call[0] == 'parse' else 'embed'}): {'; '.join(costs[1:])}", flush=True)
