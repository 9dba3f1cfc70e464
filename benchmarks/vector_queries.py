"""Time vector files, queries and evaluation beside gensim, on one thread, and check that the results agree.

    python benchmarks/vector_queries.py VECTORS BENCHMARKS

BENCHMARKS is the folder that holds simlex999/ and google-analogy/.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import machine
from gensim.models import KeyedVectors
from threadpoolctl import threadpool_limits

import arcvec


def timed(job):
    started = time.process_time()
    result = job()
    return result, time.process_time() - started


def compare(name, ours, theirs):
    (our_result, our_seconds), (their_result, their_seconds) = timed(ours), timed(theirs)
    print(
        f"{name:<24} arcvec {our_seconds:6.2f} s   gensim {their_seconds:6.2f} s   {their_seconds / our_seconds:4.1f}x"
    )
    return our_result, their_result


def compare_files(ours, theirs, path):
    binary = path.suffix == ".bin"
    compare(f"write {path.suffix}", lambda: ours.save(path), lambda: theirs.save_word2vec_format(path, binary=binary))
    read = compare(
        f"read {path.suffix}",
        lambda: arcvec.load_vectors(path),
        lambda: KeyedVectors.load_word2vec_format(path, binary=binary),
    )
    assert (read[0].matrix == read[1].vectors).all()


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def open_a_million(path):
    arcvec.Vectors((f"word{i}" for i in range(1_000_000)), np.ones((1_000_000, 300), np.float32)).save(path)
    before = resident_mb()
    vectors, opening = timed(lambda: arcvec.load_vectors(path))
    opened = resident_mb()
    _, finding = timed(lambda: vectors["word999999"])
    print(
        f"1M words, {path.stat().st_size / 1e6:.0f} MB: opens in {opening:.3f} s and {opened - before:.0f} MB; "
        f"the first look-up takes {finding:.2f} s and {resident_mb() - opened:.0f} MB"
    )


def main(source, benchmarks):
    ours = arcvec.load_vectors(source)
    theirs = KeyedVectors(ours.dim)
    theirs.add_vectors(ours.words, ours.matrix)
    print(f"{machine()}\n{ours}; CPU seconds")
    with tempfile.TemporaryDirectory() as folder:
        compare_files(ours, theirs, Path(folder, "v.vec"))
        compare_files(ours, theirs, Path(folder, "v.bin"))
        open_a_million(Path(folder, "v.arcvec"))

    words = ours.words[:1000]
    compare("1,000 neighbour lists", lambda: ours.similar(words), lambda: [theirs.most_similar(w) for w in words])
    pairs, questions = benchmarks / "simlex999/SimLex-999.txt", benchmarks / "google-analogy/questions-words.txt"
    (result,), (accuracy, _) = compare(
        "analogies",
        lambda: arcvec.evaluate(ours, questions),
        lambda: theirs.evaluate_word_analogies(questions, restrict_vocab=len(ours)),
    )
    print(f"analogy accuracy: arcvec {result['value']:.6f}, gensim {accuracy:.6f}")
    with tempfile.NamedTemporaryFile("w") as plain:  # gensim reads only three columns, without a header.
        rows = [line.split("\t") for line in pairs.read_text().splitlines()[1:]]
        print(*(f"{row[0]}\t{row[1]}\t{row[3]}" for row in rows), sep="\n", file=plain, flush=True)
        _, spearman, _ = theirs.evaluate_word_pairs(plain.name, restrict_vocab=len(ours))
    print(f"SimLex: arcvec {arcvec.evaluate(ours, pairs)[0]['value']:.6f}, gensim {spearman.statistic:.6f}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with threadpool_limits(1):
        main(sys.argv[1], Path(sys.argv[2]))
