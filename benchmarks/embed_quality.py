"""Train several settings on one corpus and score them on the word pairs that all cover.

Each RUN is the arguments of one `arcvec embed`, in quotes. A run whose vectors are in the work folder is not repeated.

python benchmarks/embed_quality.py CORPUS --benchmarks FOLDER --work FOLDER --runs dm lg sgdep "sg --window 5"
"""

import argparse
import re
from pathlib import Path

from common import ARCVEC, machine, measure
from embed_common import print_spearman, spearman

import arcvec


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--benchmarks", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--runs", nargs="+", default=["dm", "lg", "sgdep", "sg"])
    parser.add_argument("--shared", default="--min-count 20", help="arguments for every run")
    args = parser.parse_args()
    args.work.mkdir(exist_ok=True)
    print(machine())
    paths = [args.work / (re.sub(r"\W+", "-", run) + ".arcvec") for run in args.runs]
    for run, path in zip(args.runs, paths, strict=True):
        if not path.exists():
            cost = measure(*ARCVEC, "embed", *args.shared.split(), *run.split(), args.corpus, "-o", path)
            print(f"{run}: {cost.cpu_seconds:.0f} CPU seconds, {cost.peak_mb:.0f} MB", flush=True)
    print_spearman(args.runs, spearman([arcvec.load_vectors(path) for path in paths], args.benchmarks))


if __name__ == "__main__":
    main()
