"""The numbers in generated sentence ids."""

import hashlib
import mmap
import struct
from collections.abc import Iterable

import numpy as np

from arcvec.native.arrays import Longs
from arcvec.text.document import Document

_FILTER_BITS = 1 << 27


class SentenceNumbers:
    """Numbers that make sentence ids unique within one output, in constant memory.

    Each document counts from 1, unless its id may have been used before: then it goes on from the output's total.
    """

    def __init__(self) -> None:
        self._total = 0
        self._last = 0
        self._seen = mmap.mmap(-1, _FILTER_BITS // 8)  # A Bloom filter; untouched pages cost nothing.

    def take(self, piece: Document) -> Longs:
        first = self.first(piece.sentence_prefix, piece.continues, piece.sentence_count)
        return np.arange(first, first + piece.sentence_count)

    def first(self, prefix: str, continues: bool, sentences: int) -> int:
        if not continues:
            digest = hashlib.blake2s(prefix.encode(errors="replace"), digest_size=12).digest()
            places = [divmod(number % _FILTER_BITS, 8) for number in struct.unpack("<3I", digest)]
            self._last = self._total if all(self._seen[byte] >> bit & 1 for byte, bit in places) else 0
            for byte, bit in places:
                self._seen[byte] |= 1 << bit
        self._total += sentences
        self._last += sentences
        return self._last - sentences + 1


class GivenNumbers(SentenceNumbers):
    """For a part of an output: what `first` gave for its pieces."""

    def __init__(self, firsts: Iterable[int]) -> None:
        self._firsts = iter(firsts)

    def first(self, prefix: str, continues: bool, sentences: int) -> int:
        return next(self._firsts)
