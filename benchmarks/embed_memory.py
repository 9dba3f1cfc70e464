"""Peak memory on a small and a large corpus, with the vocabulary held to one size.

python benchmarks/embed_memory.py SMALL LARGE [--runs "sg --epochs 1" ...]
"""

import argparse
import tempfile

from common import ARCVEC, machine, measure

RUNS = ["rsv", "sg --epochs 1", "glove --epochs 1 --window 5 --memory 200"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs=2)
    parser.add_argument("--runs", nargs="+", default=RUNS)
    parser.add_argument("--max-words", type=int, default=50_000)
    args = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        for run in args.runs:
            command = *ARCVEC, "embed", *run.split(), "--max-words", args.max_words, "-o", f"{folder}/vectors.arcvec"
            peaks = [f"{measure(*command, corpus).peak_mb:.0f} MB" for corpus in args.corpora]
            print(f"| `{run}` |", " | ".join(peaks), "|", flush=True)


if __name__ == "__main__":
    main()
