"""Peak memory of `arcvec parse` on the first file of a folder, and on all of its files and then some of them again.

python benchmarks/parse_memory.py corpora/en [WORDS]
"""

import os
import sys
from itertools import cycle

from common import ARCVEC, machine, measure

from arcvec.formats.decoding import read_lines
from arcvec.formats.sources import input_files

files = input_files(sys.argv[1])
sizes = {file: sum(len(line.split()) for _, line in read_lines(file)) for file in files}
many = []
for file in cycle(files):
    if sum(map(sizes.__getitem__, many)) >= float([*sys.argv[2:], 100e6][0]):
        break
    many.append(file)
print(machine())
for chosen in (files[:1], many):
    cost = measure(*ARCVEC, "parse", "-m", "en-fast", *chosen, "-o", os.devnull)
    print(
        f"{sum(map(sizes.__getitem__, chosen)):,} words: peak {cost.peak_mb:.0f} MB, {cost.seconds:.0f} s", flush=True
    )
