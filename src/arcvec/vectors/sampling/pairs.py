"""SGdep and LG: skip-gram over pairs of a word and one of its dependency contexts."""

from collections.abc import Iterator
from dataclasses import replace

from arcvec.native.arrays import Floats, Ints, aligned_zeros
from arcvec.native.jit import kernel
from arcvec.native.lanes import LANES, load, prefetch, splat, store
from arcvec.vectors.context_model import ContextModel
from arcvec.vectors.contexts import LabelledContexts, NeighbourContexts
from arcvec.vectors.corpus.corpus import Corpus
from arcvec.vectors.epochs import Stretch
from arcvec.vectors.methods import Lg, SgDep
from arcvec.vectors.sampling.model import SamplingTrainer
from arcvec.vectors.sampling.update import update_one
from arcvec.vectors.vectors import Vectors
from arcvec.vectors.workspace import Workspace

_LOOK_AHEAD = 3  # Pairs


class PairTrainer(SamplingTrainer):
    def __init__(self, corpus: Corpus, settings: SgDep | Lg, workspace: Workspace, old: Vectors | None = None) -> None:
        self._contexts: NeighbourContexts | LabelledContexts
        if isinstance(settings, Lg):
            known = old.contexts.names if old and old.contexts else None
            self._contexts = LabelledContexts(corpus, workspace, settings.min_count, known=known or ())
            counts = self._contexts.counts
        else:
            self._contexts, counts = NeighbourContexts(corpus), corpus.counts
        super().__init__(corpus, settings, counts, workspace.seed, old)

    def train(self, stretch: Stretch) -> Iterator[int]:
        words, contexts = self._contexts.pairs(self.subsampler.arcs(self.corpus[stretch.block], stretch.state))
        change, scratch = aligned_zeros(self.inputs.shape[1]), aligned_zeros(LANES)
        for part, rate, fall in stretch.slices(len(words), self.work):
            rows = self.noise.draw(contexts[part], stretch.state)
            pair_steps(self.inputs, self.outputs, words[part], rows, rate, fall, change, scratch)
            yield len(rows)

    def result(self) -> tuple[Floats, ContextModel]:
        matrix, model = super().result()
        if isinstance(self._contexts, LabelledContexts):
            model = replace(model, names=self._contexts.names, counts=self._contexts.counts)
        return matrix, model


@kernel
def pair_steps(
    inputs: Floats, outputs: Floats, words: Ints, rows: Ints, rate: float, fall: float, change: Floats, scratch: Floats
) -> None:
    """One step for each word, with negatives of its own. `change` is zero before and after."""
    width = inputs.shape[1]
    for example in range(len(words)):
        at, upcoming = words[example] * width, words[min(example + _LOOK_AHEAD, len(words) - 1)] * width
        update_one(inputs, at, outputs, rows, example, rate - example * fall, change, scratch)
        for j in range(0, width, LANES):
            prefetch(inputs, upcoming + j)
            store(inputs, at + j, load(inputs, at + j) + load(change, j))
            store(change, j, splat(0))
