"""sg and cbow against gensim's corpus_file mode: whole commands with the same tokens, settings and threads.

python benchmarks/embed_windows.py CORPUS... --benchmarks FOLDER --work FOLDER
"""

import argparse
import sys
from itertools import product
from pathlib import Path

from common import ARCVEC, machine, measure
from embed_common import ANALOGIES, spearman, write_tokens

import arcvec

GENSIM = """
import sys
from gensim.models import Word2Vec
tokens, output, method, dim, epochs, threads = sys.argv[1:]
model = Word2Vec(corpus_file=tokens, sg=int(method == "sg"), vector_size=int(dim), epochs=int(epochs),
                 workers=int(threads), window=5, negative=5, sample=1e-3, min_count=5, alpha=0.025)
model.wv.save_word2vec_format(output, binary=True)
"""
SAME = "--input-format tokens --keep-case --window 5 --negative 5 --sample 1e-3 --min-count 5 --rate 0.025"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+", type=Path)
    parser.add_argument("--benchmarks", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="for the tokens and the vectors")
    parser.add_argument("--methods", nargs="+", default=["sg", "cbow"])
    parser.add_argument("--dims", nargs="+", type=int, default=[100, 300])
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    args.work.mkdir(exist_ok=True)
    tokens = write_tokens(args.corpus, args.work / f"tokens-{len(args.corpus)}.txt")
    print(f"{machine()}; {args.threads} threads, {args.epochs} epochs")
    for method in args.methods:  # Compiling happens once for each installation, so it is not timed.
        measure(*ARCVEC, "embed", method, __file__, *SAME.split(), "-o", args.work / "warm.bin")

    runs = {}
    for method, dim in product(args.methods, args.dims):
        ours, theirs = runs[method, dim] = [args.work / f"{tool}-{method}-{dim}.bin" for tool in ("arcvec", "gensim")]
        options = "--dim", dim, "--epochs", args.epochs, "--threads", args.threads
        we = measure(*ARCVEC, "embed", method, tokens, *SAME.split(), *options, "-o", ours)
        they = measure(sys.executable, "-c", GENSIM, tokens, theirs, method, dim, args.epochs, args.threads)
        ratio = they.seconds / we.seconds
        print(f"{method} {dim}: arcvec {we.seconds:.1f} s, gensim {they.seconds:.1f} s, {ratio:.1f}x", flush=True)
    for (method, dim), paths in runs.items():
        vectors = [arcvec.load_vectors(path) for path in paths]
        means = spearman(vectors, args.benchmarks).mean(axis=1)
        results = arcvec.evaluate(vectors, args.benchmarks / ANALOGIES, shared_vocabulary=True, max_words=30_000)
        analogies = " against ".join(f"{result['value']:.1%}" for result in results)
        print(f"{method} {dim}: mean Spearman {means[0]:.3f} against {means[1]:.3f}, analogies {analogies}", flush=True)


if __name__ == "__main__":
    main()
