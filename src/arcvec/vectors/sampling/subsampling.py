"""Thinning out frequent words, which would otherwise take most of the training."""

import numpy as np

from arcvec.native.arrays import Bools, Floats, Hashes, Ints
from arcvec.native.jit import kernel
from arcvec.native.random import random_unit
from arcvec.vectors.contexts.window_contexts import keep_words
from arcvec.vectors.preparation.ranked_corpus import RankedCorpus
from arcvec.vectors.preparation.word_block import CONTEXT, TARGET, Block


class Subsampler:
    """word2vec's rule: with the threshold t, a word of relative frequency f is kept with the chance √(t/f) + t/f."""

    def __init__(self, corpus: RankedCorpus, threshold: float) -> None:
        self._word_limit = corpus.size
        self._chances = np.ones(corpus.type_count, np.float32)
        if threshold:
            ratio = threshold * corpus.counts.sum() / np.maximum(corpus.counts, 1)
            self._chances[: corpus.size] = np.minimum(np.sqrt(ratio) + ratio, 1)

    def thin_words(self, block: Block, state: Hashes) -> Block:
        """Keep the surviving words of the vocabulary, and close the gaps between them."""
        return keep_words(block, self.survivors(block, state) & (block.words < self._word_limit))

    def thin_arcs(self, block: Block, state: Hashes) -> Block:
        """Keep the arcs whose words both survive."""
        return block._replace(arcs=arcs_between(block.arcs, self.survivors(block, state)))

    def survivors(self, block: Block, state: Hashes) -> Bools:
        """Toss for each word whether it is kept."""
        survives = np.empty(len(block.words), bool)
        _toss(block.words, self._chances, state, survives)
        return survives


def arcs_between(arcs: Ints, is_kept: Bools) -> Ints:
    """Select the arcs whose words are both kept."""
    return arcs.compress(is_kept.take(arcs[:, TARGET]) & is_kept.take(arcs[:, CONTEXT]), axis=0)


@kernel
def _toss(words: Ints, chances: Floats, state: Hashes, survives: Bools) -> None:
    for i in range(len(words)):
        survives[i] = random_unit(state) < chances[words[i]]
