"""Seconds to parse one sentence from the command line, beside importing spaCy and loading its model.

python benchmarks/parse_startup.py [SPACY_MODEL]
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from common import ARCVEC, machine, measure

with tempfile.TemporaryDirectory() as folder:
    os.environ["ARCVEC_CACHE"] = folder
    (text := Path(folder, "one.txt")).write_text("I like rain.\n")
    ours = [*ARCVEC, "parse", "-m", "en-fast", text]
    theirs = [
        sys.executable,
        "-c",
        f"import spacy; spacy.load({[*sys.argv[1:], 'en_core_web_sm'][0]!r}, exclude=['ner'])",
    ]
    print(machine())
    print(f"arcvec, first run with compiling: {measure(*ours).seconds:.1f} s")
    runs = [(measure(*ours).seconds, measure(*theirs).seconds) for _ in range(5)]
    for name, seconds in zip(("arcvec, one sentence", "spaCy, import and load"), zip(*runs, strict=True), strict=True):
        print(f"{name}: {statistics.median(seconds):.2f} s (median of {len(runs)})")
