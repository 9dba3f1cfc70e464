"""Measure how well `fillers` finds the far end of two-arc paths in parsed text that the vectors have not seen.

    python benchmarks/relation_chains.py DM.arcvec HELD_OUT.conllu

The figure is the mean reciprocal rank of the true word among 99 drawn from the noise distribution; chance is 0.05.
"""

import sys
from itertools import permutations

import numpy as np

import arcvec

LABELS = ("nsubj", "obj", "obl", "nmod", "amod")


def paths(file):
    """(first word, chain, last word) for every two arcs that meet at a word."""
    for middle in (word for doc in arcvec.read(file) for sentence in doc.sentences for word in sentence.words):
        arcs = [(child, child.deprel, f"{child.deprel}^-1") for child in middle.children if child.deprel in LABELS]
        if middle.deprel in LABELS:
            arcs.append((middle.parent, f"{middle.deprel}^-1", middle.deprel))
        for (first, _, inwards), (last, outwards, _) in permutations(arcs, 2):
            if "PRON" not in (first.upos, last.upos):
                yield first.form, f"{inwards}/{outwards}", last.form


def main(source, file):
    vectors, random = arcvec.load_vectors(source), np.random.default_rng(0)
    known = [path for path in paths(file) if path[0] in vectors and path[2] in vectors]
    noise = vectors.counts**0.75 / (vectors.counts**0.75).sum()
    ranks = {False: [], True: []}
    for index in random.permutation(len(known))[:1000]:
        first, chain, last = known[index]
        rows = [*vectors.rows([last]), *random.choice(len(vectors), 99, p=noise)]
        for product, found in ranks.items():
            scores = dict(vectors.fillers(first, chain, top=len(vectors), product=product))
            true, *rivals = (scores[vectors.words[row]] for row in rows)
            found.append(1 + sum(rival > true for rival in rivals))
    for product, found in ranks.items():
        print(f"{vectors}, {len(found):,} paths, product={product}: {np.mean(1 / np.array(found)):.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
