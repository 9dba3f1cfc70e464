"""GloVe: weighted least squares on the logarithms of the co-occurrence counts, by AdaGrad."""

import math
from collections.abc import Iterator

import numpy as np

from arcvec.native.arrays import Floats, Ints, Longs
from arcvec.native.jit import inline, kernel
from arcvec.native.lanes import LANES, Vector, fma, load, prefetch, splat, sqrt, store
from arcvec.native.simd import dot
from arcvec.vectors.context_model import ContextModel
from arcvec.vectors.contexts import WindowContexts
from arcvec.vectors.corpus.corpus import Corpus
from arcvec.vectors.counting.cooccurrence import count_cells
from arcvec.vectors.epochs import Stretch, Trainer, padded_rows
from arcvec.vectors.methods import Glove
from arcvec.vectors.vectors import Vectors
from arcvec.vectors.workspace import Workspace

UNIT = 720_720 * 16  # The integer weight of adjacent words. Every distance up to 16 divides it.

_BLOCK_CELLS = 1 << 17
_LOOK_AHEAD = 3


class GloveTrainer(Trainer):
    """Rows below `corpus.size` belong to the words and the rest to the contexts. The result is their sum."""

    unit = "cells"

    def __init__(self, corpus: Corpus, settings: Glove, workspace: Workspace, old: Vectors | None = None) -> None:
        size, dim = corpus.size, settings.dim
        vectors = padded_rows(2 * size, dim, 0.5 / dim, [workspace.seed])
        if old is not None and old.contexts is not None:
            vectors[: len(old), :dim] = old.matrix - old.contexts.vectors
            vectors[size : size + len(old), :dim] = old.contexts.vectors
        squares = padded_rows(2 * size, dim, 0)
        squares += 1
        biases, bias_squares = np.zeros(2 * size, np.float32), np.ones(2 * size, np.float32)
        tables = {"vectors": vectors, "squares": squares, "biases": biases, "bias_squares": bias_squares}
        super().__init__(corpus, settings, tables)
        self._cells = workspace.scratch(np.int32)
        self._store(corpus, settings, workspace)
        self.block_sizes = [lengths[0] for lengths in self._cells.lengths]

    def train(self, stretch: Stretch) -> Iterator[int]:
        words, contexts, targets, weights = self._cells[stretch.block]
        for part, _, _ in stretch.slices(len(words), 40 * self.dim):  # AdaGrad lowers the rate by itself.
            cells = words[part], contexts[part], targets[part].view(np.float32), weights[part].view(np.float32)
            glove_steps(*cells, self.rate, *self.parameters.values())
            yield part.stop - part.start

    def result(self) -> tuple[Floats, ContextModel]:
        words, contexts = np.split(self.parameters["vectors"][:, : self.dim], 2)
        return words + contexts, ContextModel(contexts.copy())

    def _store(self, corpus: Corpus, settings: Glove, workspace: Workspace) -> None:
        """Write the shuffled cells in blocks of one size, whatever parts the counting made."""
        window = WindowContexts(corpus, settings.window, settings.sides, corpus.size, close_gaps=True)
        by_distance: Longs = np.rint(UNIT / np.arange(settings.window + 1).clip(1)).astype(np.int64)
        waiting = np.zeros((4, 0), np.int32)
        for words, contexts, sums in count_cells(corpus, window, by_distance, workspace, shuffled=True):
            counts = sums / UNIT
            weights = np.minimum(counts / settings.x_max, 1) ** settings.alpha
            floats = [values.astype(np.float32).view(np.int32) for values in (np.log(counts), weights)]
            waiting = np.hstack([waiting, np.array([words, corpus.size + contexts, *floats], np.int32)])
            while waiting.shape[1] >= _BLOCK_CELLS:
                self._cells.append(list(waiting[:, :_BLOCK_CELLS]))
                waiting = waiting[:, _BLOCK_CELLS:]
        if waiting.size:
            self._cells.append(list(waiting))


@kernel
def glove_steps(
    words: Ints,
    contexts: Ints,
    targets: Floats,
    weights: Floats,
    rate: float,
    vectors: Floats,
    squares: Floats,
    biases: Floats,
    bias_squares: Floats,
) -> None:
    """One step for each cell. As in the authors' program, AdaGrad sums the squares of gradient times rate."""
    width = vectors.shape[1]
    for cell in range(len(words)):
        w, c = words[cell], contexts[cell]
        ahead = min(cell + _LOOK_AHEAD, len(words) - 1)
        next_w, next_c = words[ahead] * width, contexts[ahead] * width
        error = dot(vectors, w * width, vectors, c * width, width) + biases[w] + biases[c] - targets[cell]
        g = np.float32(rate) * weights[cell] * error
        for j in range(0, width, LANES):
            ahead_at = (next_w if j & LANES else next_c) + j
            prefetch(vectors, ahead_at)
            prefetch(squares, ahead_at)
            word, context = load(vectors, w * width + j), load(vectors, c * width + j)
            _adagrad(vectors, squares, w * width + j, splat(g) * context)
            _adagrad(vectors, squares, c * width + j, splat(g) * word)
        for row in (w, c):
            biases[row] -= g / math.sqrt(bias_squares[row])
            bias_squares[row] += g * g


@inline
def _adagrad(values: Floats, squares: Floats, at: int, gradient: Vector) -> None:
    so_far = load(squares, at)
    store(values, at, load(values, at) - gradient / sqrt(so_far))
    store(squares, at, fma(gradient, gradient, so_far))
