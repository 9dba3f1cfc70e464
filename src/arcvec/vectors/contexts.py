"""What a word is seen with: its neighbours in a window, or its arcs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from arcvec.errors import InputError
from arcvec.native.arrays import Bools, Floats, Hashes, Ints, Longs
from arcvec.native.jit import kernel
from arcvec.native.random import random_unit
from arcvec.vectors.context_model import context_name
from arcvec.vectors.corpus.cache import Block
from arcvec.vectors.corpus.corpus import Corpus, by_falling_count, directed_arcs
from arcvec.vectors.counting.summing import sum_counts
from arcvec.vectors.counting.tally import TAG_BITS
from arcvec.vectors.workspace import Workspace


class Contexts(Protocol):
    """Contexts numbered below `size`. A block's pairs come in one part for each of `offsets`."""

    size: int
    offsets: Sequence[int]

    def pairs(self, block: Block, offset: int) -> tuple[Ints, Ints]:
        """Words of the vocabulary, and the context of each."""
        ...


class WindowContexts:
    """The `limit` most frequent words, within a sentence. With `close_gaps`, rare words take up no place."""

    def __init__(self, corpus: Corpus, window: int, sides: str, limit: int, *, close_gaps: bool = False) -> None:
        left, right = reach(window, sides)
        self.offsets: Sequence[int] = [*range(-left, 0), *range(1, right + 1)]
        self._words = corpus.size
        self._limit = min(limit, corpus.size)
        self._right_shift = self._limit if sides == "separate" else 0
        self._close_gaps = close_gaps
        self.size = self._limit + self._right_shift

    def pairs(self, block: Block, offset: int) -> tuple[Ints, Ints]:
        if self._close_gaps:
            block = thinned(block, block.words < self._words)
        words, contexts = np.empty_like(block.words), np.empty_like(block.words)
        count = _pairs_at(block.words, block.bounds, offset, self._words, self._limit, words, contexts)
        return words[:count], contexts[:count] + self._right_shift * (offset > 0)


class NeighbourContexts:
    """SGdep's: the word at the other end of an arc."""

    offsets: Sequence[int] = (0,)

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.size = corpus.size

    def pairs(self, block: Block, offset: int = 0) -> tuple[Ints, Ints]:
        arcs = self._corpus.arcs(block)
        words, contexts = block.words.take(arcs[:, 0]), block.words.take(arcs[:, 1])
        kept = (words < self.size) & (contexts < self.size)
        return words[kept], contexts[kept]


class LabelledContexts:
    """Levy and Goldberg's: the word at the other end of an arc, with the arc's label and direction.

    They are the `known` names, then those seen `min_count` times, by falling count, up to `limit` in all.
    """

    offsets: Sequence[int] = (0,)

    def __init__(
        self, corpus: Corpus, workspace: Workspace, min_count: int, limit: int | None = None, known: Sequence[str] = ()
    ) -> None:
        self._words, self._one_way = corpus.size, corpus.cache.one_way
        counter, least = _LabelledWords(2 * len(corpus.labels), self._one_way), 1 if known else min_count
        frequent = (np.array(part)[:, part.weights >= least] for part in sum_counts(corpus, counter, workspace))
        keys, counts = np.hstack([np.zeros((2, 0), np.int64), *frequent])
        if limit is not None and limit < len(keys):  # Spare the millions of rare ones their names.
            kept = counts >= np.partition(counts, -limit)[-limit]
            keys, counts = keys[kept], counts[kept]
        words, labels = np.divmod(keys, counter.labels)
        spellings = zip(corpus.spell(words), labels.tolist(), strict=True)
        names = [_name(word, corpus.labels[label // 2], bool(label % 2)) for word, label in spellings]
        index = {name: i for i, name in enumerate(known)}
        for i in by_falling_count(names, counts)[:limit].tolist():
            if counts[i] >= min_count:
                index.setdefault(names[i], len(index))
        if not index:
            raise InputError.at(corpus.name, None, f"no context occurs {min_count} times; lower --min-count")
        self.names = list(index)
        self.size = len(index)
        self._ids = np.array([index.get(name, -1) for name in names], np.int32)
        self._labels = labels.astype(np.int32)
        self._starts = np.searchsorted(words, np.arange(corpus.type_count + 1)).astype(np.int32)
        self.counts: Longs = np.bincount(self._ids + 1, counts, self.size + 1)[1:].astype(np.int64)

    def pairs(self, block: Block, offset: int = 0) -> tuple[Ints, Ints]:
        arcs = directed_arcs(block, self._one_way)
        words, contexts = block.words.take(arcs[:, 0]), block.words.take(arcs[:, 1])
        _look_up(contexts, np.ascontiguousarray(arcs[:, 2]), self._starts, self._labels, self._ids)
        kept = (words < self._words) & (contexts >= 0)
        return words[kept], contexts[kept]


@dataclass(frozen=True)
class _LabelledWords:
    """Counts `word * labels + label`."""

    labels: int
    one_way: bool
    offsets: ClassVar[Sequence[int]] = (0,)
    weights: ClassVar[Longs] = np.ones(1, np.int64)

    def tagged(self, block: Block, offset: int) -> Longs:
        arcs = directed_arcs(block, self.one_way)
        return (block.words.take(arcs[:, 1]).astype(np.int64) * self.labels + arcs[:, 2]) << TAG_BITS


def reach(window: int, sides: str) -> tuple[int, int]:
    """How far a window goes to the left and to the right."""
    return window * (sides != "right"), window * (sides != "left")


def thinned(block: Block, kept: Bools) -> Block:
    """The block with only the kept words, closed up, and without arcs."""
    words, bounds = np.empty_like(block.words), np.empty_like(block.bounds)
    _close_up(block.words, block.bounds, kept, words, bounds)
    return Block(words[: bounds[-1]], bounds, block.arcs[:0])


class Subsampler:
    """word2vec's rule: a word of relative frequency f is kept with the chance sqrt(t / f) + t / f."""

    def __init__(self, corpus: Corpus, threshold: float) -> None:
        counts = corpus.counts
        ratio = threshold * counts.sum() / np.maximum(counts, 1) if threshold else np.ones(corpus.size)
        self._chances = np.ones(corpus.type_count, np.float32)
        self._chances[: corpus.size] = np.minimum(np.sqrt(ratio) + ratio, 1)
        self._words = corpus.size

    def words(self, block: Block, state: Hashes) -> Block:
        """The surviving words of the vocabulary, closed up."""
        return thinned(block, self._survivors(block, state) & (block.words < self._words))

    def arcs(self, block: Block, state: Hashes) -> Block:
        """The block with only the arcs between surviving words."""
        kept = self._survivors(block, state)
        return block._replace(arcs=block.arcs.compress(kept.take(block.arcs[:, 0]) & kept.take(block.arcs[:, 1]), 0))

    def _survivors(self, block: Block, state: Hashes) -> Bools:
        kept = np.empty(len(block.words), bool)
        _toss(block.words, self._chances, state, kept)
        return kept


def _name(word: str, label: str, inverse: bool) -> str:
    return context_name(word, label, inverse) if label else word  # A pair file's context may have no label.


@kernel
def _pairs_at(text: Ints, bounds: Ints, offset: int, size: int, limit: int, words: Ints, contexts: Ints) -> int:
    count = 0
    for sentence in range(len(bounds) - 1):
        for i in range(bounds[sentence] - min(offset, 0), bounds[sentence + 1] - max(offset, 0)):
            words[count], contexts[count] = text[i], text[i + offset]
            count += (text[i] < size) & (text[i + offset] < limit)
    return count


@kernel
def _close_up(text: Ints, old_bounds: Ints, kept: Bools, words: Ints, bounds: Ints) -> None:
    count = bounds[0] = 0
    for sentence in range(len(bounds) - 1):
        for i in range(old_bounds[sentence], old_bounds[sentence + 1]):
            words[count] = text[i]
            count += kept[i]
        bounds[sentence + 1] = count


@kernel
def _toss(words: Ints, chances: Floats, state: Hashes, kept: Bools) -> None:
    for i in range(len(words)):
        kept[i] = random_unit(state) < chances[words[i]]


@kernel
def _look_up(words: Ints, labels: Ints, starts: Ints, known_labels: Ints, ids: Ints) -> None:
    """Replace each word with the id of its context, or -1. A word's known labels are sorted."""
    for i in range(len(words)):
        low, high = starts[words[i]], starts[words[i] + 1]
        while high - low > 1:
            middle = (low + high) >> 1
            low, high = (middle, high) if known_labels[middle] <= labels[i] else (low, middle)
        words[i] = ids[low] if low < high and known_labels[low] == labels[i] else -1
