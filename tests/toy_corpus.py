"""Small corpora for the vector trainers, and plain-Python readings of them."""

from collections import Counter

import numpy as np


def zipf_sentences(count, types, seed=0):
    rng = np.random.default_rng(seed)
    chances = 1 / np.arange(2, types + 2)
    draw = lambda: rng.choice(types, rng.integers(1, 15), p=chances / chances.sum())  # noqa: E731
    return [[f"w{word}" for word in draw()] for _ in range(count)]


def topic_sentences(count, topics="ab", seed=0):
    """Each sentence draws on the ten words of one topic: a0 to a9, say."""
    rng = np.random.default_rng(seed)
    return [[f"{topics[i % len(topics)]}{word}" for word in rng.integers(10, size=8)] for i in range(count)]


def vocabulary_of(sentences):
    counts = Counter(word for sentence in sentences for word in sentence)
    return sorted(counts, key=lambda word: (-counts[word], word))


def arcs_of(conllu):
    """(word, label, other word) for both directions of each arc, in lower case; an inverse label ends in I."""
    for sentence in conllu.strip().split("\n\n"):
        rows = [line.split("\t") for line in sentence.split("\n") if line.split("\t")[0].isdigit()]
        for row in rows:
            if row[6] != "0":
                head, dependent = rows[int(row[6]) - 1][1].lower(), row[1].lower()
                yield head, row[7], dependent
                yield dependent, row[7] + "I", head
