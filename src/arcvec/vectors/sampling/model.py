"""What the sampling methods have in common: input vectors E, output vectors O, noise and subsampling."""

from arcvec.native.arrays import Floats, Longs
from arcvec.vectors.context_model import ContextModel
from arcvec.vectors.contexts import Subsampler
from arcvec.vectors.corpus.corpus import Corpus
from arcvec.vectors.epochs import Trainer, padded_rows
from arcvec.vectors.methods import Sampling
from arcvec.vectors.sampling.noise import TILE, Noise
from arcvec.vectors.vectors import Vectors


class SamplingTrainer(Trainer):
    """There is a row of O for each of `context_counts`. The rows of `old`, if given, come first."""

    def __init__(
        self, corpus: Corpus, settings: Sampling, context_counts: Longs, seed: int, old: Vectors | None
    ) -> None:
        if not context_counts.any():
            raise corpus.without_pairs()
        old_inputs, old_outputs = (old.matrix, old.contexts.vectors) if old and old.contexts else (None, None)
        dim = settings.dim
        # word2vec's start, or else outputs of about unit length, and inputs so small that no noise stays in rare words
        input_reach, output_reach = (0.05 / dim, (3 / dim) ** 0.5) if settings.random_outputs else (0.5 / dim, 0)
        self.inputs = padded_rows(corpus.size, dim, input_reach, [seed], old_inputs)
        self.outputs = padded_rows(len(context_counts), dim, output_reach, [seed, 1], old_outputs)
        super().__init__(corpus, settings, {"inputs": self.inputs, "outputs": self.outputs})
        self.hold = settings.hold
        self.noise = Noise(context_counts, settings.negative)
        self.subsampler = Subsampler(corpus, settings.sample_for(corpus.token_count))
        # The cost of one input with its outputs, in multiply-adds; fetching the rows counts for more than they do.
        self.work = 8 * TILE * self.noise.tiles * max(self.inputs.shape[1], 64)

    def result(self) -> tuple[Floats, ContextModel]:
        return _unpadded(self.inputs, self.dim), ContextModel(_unpadded(self.outputs, self.dim))


def _unpadded(rows: Floats, dim: int) -> Floats:
    """The first `dim` columns, packed into the same memory, so that the largest arrays are never held twice."""
    packed = rows.reshape(-1)[: len(rows) * dim].reshape(len(rows), dim)
    for start in range(0, len(rows), 4096):
        packed[start : start + 4096] = rows[start : start + 4096, :dim]
    return packed
