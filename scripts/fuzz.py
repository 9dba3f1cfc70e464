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
from importlib import import_module
from pathlib import Path

import atheris

os.environ["NUMBA_BOUNDSCHECK"] = "1"
ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

# Numba cannot compile instrumented code, so modules with kernels stay as they are.
SOURCES = {
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts): path.read_text("utf-8")
    for path in (ROOT / "src").rglob("[a-z]*.py")
}
COMPILED = [module for module, source in SOURCES.items() if "arcvec.native.jit" in source or ".native." in module]

with atheris.instrument_imports(include=["arcvec"], exclude=COMPILED):
    for module in SOURCES:
        if module.split(".")[1] in ("formats", "text", "evaluation"):  # Many would be imported only on first use.
            import_module(module)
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
