"""A cached corpus seen through a normalised vocabulary."""

import zlib
from collections.abc import Sequence

import numpy as np

from arcvec.errors import InputError
from arcvec.native.arrays import Array, Ints, Longs, as_bytes
from arcvec.text.strings import MISSING, Strings
from arcvec.text.vocabulary import Vocabulary
from arcvec.vectors.corpus.cache import Block, CorpusCache
from arcvec.vectors.methods import Settings
from arcvec.vectors.normalization import Normalization


class Corpus:
    """Word ids below `size` are the vocabulary: the `known` words, then the others by falling count.

    Ids from `size` on are the rare words. The numbering depends on the counts alone, not on the order of the text.
    """

    def __init__(self, cache: CorpusCache, settings: Settings, known: Sequence[str] = (), name: str = "") -> None:
        self.cache = cache
        self.name = name or "the corpus"
        self.labels = list(cache.labels.vocabulary.strings)
        self.label_counts = cache.labels.counts
        types = Vocabulary.of(Strings.of(known))
        normal = _intern_normalized(cache.words.vocabulary.strings, settings.normalization, types)
        counts = np.bincount(normal, cache.words.counts, len(types)).astype(np.int64)
        self.token_count = int(counts.sum())
        if not self.token_count:
            raise InputError.at(self.name, None, "there are no tokens to learn from")
        if not (counts >= settings.min_count).any() and not known:
            cause = f"no word occurs {settings.min_count} times (the most is {counts.max()}); lower --min-count"
            raise InputError.at(self.name, None, cause)

        frequent = len(known) + np.flatnonzero(counts[len(known) :] >= settings.min_count)
        room = None if settings.max_words is None else max(settings.max_words - len(known), 0)
        added = frequent[by_falling_count(list(types.strings.take(frequent)), counts[frequent])[:room]]
        chosen = np.concatenate([np.arange(len(known)), added])
        self._order = np.concatenate([chosen, np.delete(np.arange(len(types)), chosen)])
        self._types = types.strings
        ranks = np.empty(len(types), np.int32)
        ranks[self._order] = np.arange(len(types))
        self._ids: Ints = ranks[normal]
        self.size = len(chosen)
        self.type_count = len(types)
        self.words = self.spell(np.arange(self.size))
        self.counts: Longs = counts[chosen]

    def __len__(self) -> int:
        return len(self.cache)

    def __getitem__(self, index: int) -> Block:
        block = self.cache[index]
        return block._replace(words=self._ids.take(block.words))

    def spell(self, ids: Array) -> list[str]:
        return list(self._types.take(self._order[ids]))

    def digest(self) -> int:
        """A checksum by which a checkpoint knows its corpus."""
        return zlib.crc32(self.counts.tobytes() + repr((self.words, self.labels, self.cache.block_sizes)).encode())

    def without_pairs(self, also: str = "") -> InputError:
        cause = f"no word of the vocabulary has a context in its sentence; give more text, or lower --min-count{also}"
        return InputError.at(self.name, None, cause)

    def arcs(self, block: Block) -> Ints:
        return directed_arcs(block, self.cache.one_way)


def directed_arcs(block: Block, one_way: bool) -> Ints:
    """(arcs, 3) rows of target, context and label. Each arc of a tree gives two."""
    if one_way:
        return block.arcs
    both = np.empty((len(block.arcs), 2, 3), np.int32)
    both[:, 0] = block.arcs
    both[:, 1, 0], both[:, 1, 1], both[:, 1, 2] = block.arcs[:, 1], block.arcs[:, 0], block.arcs[:, 2] + 1
    return both.reshape(-1, 3)


def by_falling_count(names: list[str], counts: Longs) -> Longs:
    """The order that sorts by falling count, and ties by name."""
    by_name = np.array(sorted(range(len(names)), key=names.__getitem__), np.int64)
    return by_name[np.argsort(-counts[by_name], kind="stable")]


def _intern_normalized(strings: Strings, normalization: Normalization, types: Vocabulary) -> Ints:
    """Most strings are ASCII without digits, and at most need lower-casing; only the others become Python objects."""
    data = strings.data
    unusual = (data >= 128) | (normalization.numbers & (data >= ord("0")) & (data <= ord("9")))
    hard = np.unique(np.searchsorted(strings.offsets, np.flatnonzero(unusual), "right") - 1)
    starts = strings.offsets[:-1].copy()
    starts[hard] = MISSING
    ids = types.add_spans(
        as_bytes(data.tobytes().lower()) if normalization.lowercase else data, starts, strings.offsets[1:]
    )
    ids[hard] = types.add(Strings.of(map(normalization.apply, strings.take(hard))))
    return ids
