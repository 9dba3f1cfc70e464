"""The whole `embed rsv` command, from raw text, against one epoch of gensim's skip-gram on ready-made tokens.

python benchmarks/embed_rsv.py CORPUS... --work FOLDER
"""

import argparse
from pathlib import Path
from time import perf_counter

from common import ARCVEC, machine, measure
from embed_common import write_tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="for the tokens and the vectors")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    args.work.mkdir(exist_ok=True)
    print(f"{machine()}; {args.threads} threads")
    rsv = *ARCVEC, "embed", "rsv", "-o", args.work / "rsv.arcvec", "--threads", args.threads
    measure(*rsv, __file__, "--dim", 2, "--min-count", 1)  # Compiling is not timed.
    ours = measure(*rsv, *args.corpus, "--dim", 100)
    print(f"rsv: {ours.seconds:.1f} s, {ours.peak_mb:.0f} MB", flush=True)

    from gensim.models import Word2Vec

    tokens = str(write_tokens(args.corpus, args.work / f"tokens-{len(args.corpus)}.txt"))
    model = Word2Vec(sg=1, vector_size=100, workers=args.threads)
    model.build_vocab(corpus_file=tokens)
    started = perf_counter()
    model.train(corpus_file=tokens, total_words=model.corpus_total_words, epochs=1)
    epoch = perf_counter() - started
    print(f"gensim's epoch, without its vocabulary pass: {epoch:.1f} s; rsv takes 1/{epoch / ours.seconds:.1f} of it")


if __name__ == "__main__":
    main()
