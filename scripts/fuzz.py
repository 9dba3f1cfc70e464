"""Fuzzes one reader with atheris, with bounds checks on. Anything but a result or an ArcvecError is a finding.

    pip install atheris
    python scripts/fuzz.py conllu WORK_FOLDER -max_total_time=600

The other arguments are libFuzzer's. Coverage comes from the Python code; the kernels are only checked.
"""

import os
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"
sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import atheris

with atheris.instrument_imports(
    include=["arcvec"],
    exclude=[
        "arcvec.native",
        "arcvec.text",
        "arcvec.nn",
        "arcvec.syntax",
        "arcvec.formats.conllu_scanner",
        "arcvec.vectors.counting",
        "arcvec.vectors.sampling",
        "arcvec.vectors.contexts",
        "arcvec.vectors.epochs",
    ],
):
    from readers import READERS

    import arcvec

name, work = sys.argv[1], Path(sys.argv[2], sys.argv[1])
read, seeds = READERS[name]
work.mkdir(parents=True, exist_ok=True)
file = Path(tempfile.mkdtemp(dir=work.parent), "input")
warnings.simplefilter("ignore", arcvec.ArcvecWarning)
warnings.simplefilter("error", RuntimeWarning)


def one_input(data: bytes) -> None:
    file.write_bytes(data)
    with suppress(arcvec.ArcvecError):
        read(file)


for number, seed in enumerate(seeds):
    (work / f"seed-{number}").write_bytes(seed)
    one_input(seed)  # Compiles, which must not count as a hang.
atheris.Setup([sys.argv[0], str(work), f"-artifact_prefix={work}-", "-timeout=120", *sys.argv[3:]], one_input)
atheris.Fuzz()
