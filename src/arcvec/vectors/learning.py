"""From an interned corpus to vectors: which code each method runs."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from arcvec.formats.locations import PathLike
from arcvec.formats.pair_files import write_pairs
from arcvec.native.arrays import Ints
from arcvec.vectors.contexts import Contexts, LabelledContexts, NeighbourContexts, WindowContexts
from arcvec.vectors.corpus.corpus import Corpus
from arcvec.vectors.counting.glove import GloveTrainer
from arcvec.vectors.counting.spectral import spectral_vectors
from arcvec.vectors.epochs import Trainer, run_epochs
from arcvec.vectors.methods import Cbow, Dm, Glove, Lg, Random, Sampling, Settings, SgDep, SkipGram, Spectral
from arcvec.vectors.sampling.matrices import MatrixTrainer
from arcvec.vectors.sampling.pairs import PairTrainer
from arcvec.vectors.sampling.windows import WindowTrainer
from arcvec.vectors.vectors import Vectors
from arcvec.vectors.workspace import Workspace


def learn(corpus: Corpus, settings: Settings, workspace: Workspace, old: Vectors | None = None) -> Vectors:
    """`old` is continued; its words must be the corpus's first."""
    recorded = asdict(settings) | {"seed": workspace.seed}
    contexts = None
    if isinstance(settings, Random):
        matrix = np.random.default_rng(workspace.seed).standard_normal((corpus.size, settings.dim), np.float32)
        matrix *= settings.scale**0.5
    elif isinstance(settings, Spectral):
        matrix = spectral_vectors(corpus, settings, workspace)
    else:
        trainer = _trainer(corpus, settings, workspace, old)
        if not run_epochs(trainer, workspace):
            raise corpus.without_pairs(" or --sample")
        matrix, contexts = trainer.result()
        recorded["epochs"] = trainer.epochs
        if isinstance(settings, Sampling):
            recorded["sample"] = settings.sample_for(corpus.token_count)
    counts = corpus.counts.copy()
    if old is not None and old.counts is not None:
        counts[: len(old)] += old.counts
    parts = {"normalization": settings.normalization, "counts": counts, "contexts": contexts}
    return Vectors(corpus.words, matrix, metadata={"settings": recorded}, **parts)  # type: ignore[arg-type]


def export_pairs(corpus: Corpus, settings: Settings, workspace: Workspace, path: PathLike) -> None:
    """Write the method's pairs for word2vecf: all of them, without subsampling and with the whole window."""
    contexts: Contexts
    names = corpus.words
    if isinstance(settings, SgDep):
        contexts = NeighbourContexts(corpus)
    elif settings.needs_arcs:
        contexts = LabelledContexts(corpus, workspace, settings.min_count if isinstance(settings, Lg) else 1)
        names = contexts.names
    else:
        window, sides = getattr(settings, "window", 1), getattr(settings, "sides", "both").replace("separate", "both")
        contexts = WindowContexts(corpus, window, sides, corpus.size, close_gaps=not isinstance(settings, Spectral))

    def pairs() -> Iterator[tuple[Ints, Ints]]:
        for index in range(len(corpus)):
            block = corpus[index]
            yield from (contexts.pairs(block, offset) for offset in contexts.offsets)

    write_pairs(path, corpus.words, names, pairs())


def _trainer(corpus: Corpus, settings: Settings, workspace: Workspace, old: Vectors | None) -> Trainer:
    if isinstance(settings, Glove):
        return GloveTrainer(corpus, settings, workspace, old)
    if isinstance(settings, Dm):
        return MatrixTrainer(corpus, settings, workspace.seed, old)
    if isinstance(settings, SgDep | Lg):
        return PairTrainer(corpus, settings, workspace, old)
    assert isinstance(settings, SkipGram | Cbow)
    return WindowTrainer(corpus, settings, workspace.seed, old)
