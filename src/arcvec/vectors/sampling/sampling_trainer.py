"""What the sampling methods have in common: input vectors E, output vectors O, noise and subsampling."""

from arcvec.native.arrays import Floats, Longs
from arcvec.vectors.context_model import ContextModel
from arcvec.vectors.epochs import Trainer, padded_rows
from arcvec.vectors.methods import Sampling
from arcvec.vectors.preparation.ranked_corpus import RankedCorpus
from arcvec.vectors.sampling.noise import TILE, Noise
from arcvec.vectors.sampling.subsampling import Subsampler
from arcvec.vectors.vectors import Vectors

_ROWS_AT_ONCE = 4096


class SamplingTrainer(Trainer):
    """E has a row for each word, and O one for each of `context_counts`. The rows of `old`, if given, come first."""

    def __init__(
        self, corpus: RankedCorpus, settings: Sampling, context_counts: Longs, seed: int, old: Vectors | None
    ) -> None:
        if not context_counts.any():
            raise corpus.no_pairs_error()
        old_inputs = old_outputs = None
        if old is not None and old.contexts is not None:
            old_inputs, old_outputs = old.matrix, old.contexts.vectors
        dim = settings.dim
        if settings.random_outputs:  # Outputs of about unit length, and inputs so small that rare words keep no noise
            input_bound, output_bound = 0.05 / dim, (3 / dim) ** 0.5
        else:  # As in word2vec
            input_bound, output_bound = 0.5 / dim, 0
        self.inputs = padded_rows(corpus.size, dim, input_bound, [seed], old_inputs)
        self.outputs = padded_rows(len(context_counts), dim, output_bound, [seed, 1], old_outputs)
        super().__init__(corpus, settings, {"inputs": self.inputs, "outputs": self.outputs})

        self.width: int = self.inputs.shape[1]  # `dim` with its padding
        self.hold = settings.hold
        self.noise = Noise(context_counts, settings.negative)
        self.subsampler = Subsampler(corpus, settings.sample_for(corpus.token_count))
        # In multiply-adds. Fetching the rows costs more than the arithmetic, hence the factor and the least width.
        self.work_per_example = 8 * TILE * self.noise.tiles * max(self.width, 64)

    def result(self) -> tuple[Floats, ContextModel]:
        inputs = _unpadded(self.inputs, self.dim)
        return inputs, ContextModel(inputs if self.outputs is self.inputs else _unpadded(self.outputs, self.dim))


def _unpadded(rows: Floats, dim: int) -> Floats:
    """Pack the first `dim` columns into the same memory, so that the largest arrays are never held twice."""
    packed = rows.reshape(-1)[: len(rows) * dim].reshape(len(rows), dim)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        packed[start : start + _ROWS_AT_ONCE] = rows[start : start + _ROWS_AT_ONCE, :dim]
    return packed
