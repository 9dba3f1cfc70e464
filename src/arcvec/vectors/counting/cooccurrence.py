"""Counting how often each word is seen with each context."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from arcvec.errors import InputError
from arcvec.native.arrays import Array, Longs
from arcvec.vectors.contexts import Contexts
from arcvec.vectors.corpus.cache import Block
from arcvec.vectors.corpus.corpus import Corpus
from arcvec.vectors.counting.summing import sum_counts
from arcvec.vectors.counting.tally import TAG_BITS
from arcvec.vectors.workspace import Workspace

_MIXER = 0x9E3779B97F4A7C15


@dataclass(frozen=True)
class _Cells:
    contexts: Contexts
    weights: Longs
    mixer: int
    bits: int

    @property
    def offsets(self) -> Sequence[int]:
        return self.contexts.offsets

    def tagged(self, block: Block, offset: int) -> Longs:
        words, seen = self.contexts.pairs(block, offset)
        return self.mix(words * np.int64(self.contexts.size) + seen, self.mixer) << TAG_BITS | abs(offset)

    def mix(self, cells: Array, factor: int) -> Longs:
        if factor == 1:
            return cells
        return (cells.view(np.uint64) * np.uint64(factor)).view(np.int64) & (1 << self.bits) - 1


def count_cells(
    corpus: Corpus, contexts: Contexts, weights: Longs, workspace: Workspace, *, shuffled: bool = False
) -> Iterator[tuple[Longs, Longs, Longs]]:
    """The words, contexts and summed weights of the non-zero cells. A pair at distance d adds `weights[d]`.

    The cells come sorted by word and context or, if `shuffled`, in a fixed order that looks random. That costs
    nothing: they are then counted under keys that a reversible hash has mixed.
    """
    bits = (corpus.size * contexts.size).bit_length()
    if bits + TAG_BITS > 63:
        raise InputError.at(corpus.name, None, "too many words to count their pairs; raise --min-count")
    cells, is_empty = _Cells(contexts, weights, _MIXER if shuffled else 1, bits), True
    for keys, sums in sum_counts(corpus, cells, workspace):
        is_empty = False
        yield *np.divmod(cells.mix(keys, pow(cells.mixer, -1, 1 << 64)), contexts.size), sums
    if is_empty:
        raise corpus.without_pairs()
