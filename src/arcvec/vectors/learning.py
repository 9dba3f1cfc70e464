"""From a ranked corpus to vectors: which code each method runs."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from arcvec.formats.locations import PathLike
from arcvec.formats.pair_files import write_pairs
from arcvec.native.arrays import Floats, Ints
from arcvec.vectors import methods
from arcvec.vectors.cbow import CbowTrainer
from arcvec.vectors.contexts.context_pairs import Contexts
from arcvec.vectors.contexts.labelled_contexts import LabelledContexts
from arcvec.vectors.contexts.window_contexts import WindowContexts
from arcvec.vectors.dm import DmTrainer
from arcvec.vectors.epochs import Trainer, run_epochs
from arcvec.vectors.glove import GloveTrainer
from arcvec.vectors.hpca import hpca_vectors
from arcvec.vectors.inflections import Inflections, with_inflections
from arcvec.vectors.lg import LgTrainer
from arcvec.vectors.methods import Settings
from arcvec.vectors.preparation.ranked_corpus import RankedCorpus
from arcvec.vectors.random_vectors import random_vectors
from arcvec.vectors.rsv import rsv_vectors
from arcvec.vectors.sgdep import NeighbourContexts, SgDepTrainer
from arcvec.vectors.skip_gram import SkipGramTrainer
from arcvec.vectors.vectors import Vectors
from arcvec.vectors.whitening import whitened
from arcvec.vectors.workspace import Workspace

# A method either computes its matrix at once, or has a trainer that goes through epochs.
_DIRECT: dict[type[Settings], Callable[[RankedCorpus, Any, Workspace], Floats]] = {
    methods.Rsv: rsv_vectors,
    methods.Hpca: hpca_vectors,
    methods.Random: random_vectors,
}
_TRAINERS: dict[type[Settings], Callable[[RankedCorpus, Any, Workspace, Vectors | None], Trainer]] = {
    methods.Glove: GloveTrainer,
    methods.SkipGram: SkipGramTrainer,
    methods.Cbow: CbowTrainer,
    methods.SgDep: SgDepTrainer,
    methods.Lg: LgTrainer,
    methods.Dm: DmTrainer,
}


def learn(
    corpus: RankedCorpus,
    settings: Settings,
    workspace: Workspace,
    old: Vectors | None = None,
    save_corpus: Callable[[], None] | None = None,
) -> Vectors:
    """Make vectors by the method that `settings` belongs to.

    `old` vectors are continued; their words, less any inflections, must be the corpus's first. `save_corpus` is called
    before each checkpoint.
    """
    recorded = asdict(settings) | {"seed": workspace.seed}
    contexts, inflections = None, corpus.inflections
    if old is not None:
        inflections = Inflections.of(old).followed_by(inflections, corpus.words)
        old = old._as_trained()
    if type(settings) in _DIRECT:
        matrix = _DIRECT[type(settings)](corpus, settings, workspace)
    else:
        trainer = _TRAINERS[type(settings)](corpus, settings, workspace, old)
        examples = run_epochs(trainer, workspace, save_corpus)
        if not examples:
            raise corpus.no_pairs_error(" or --sample")
        matrix, contexts = trainer.result()
        recorded["epochs"] = trainer.epochs
    if isinstance(settings, methods.Sampling):
        recorded["sample"] = settings.sample_for(corpus.token_count)

    counts = corpus.counts.copy()
    if old is not None and old.counts is not None:
        counts[: len(old)] += old.counts
    if isinstance(settings, methods.Dm) and settings.whiten and contexts is not None:
        matrix, contexts = whitened(matrix, contexts, counts, settings.whiten)
    vectors = Vectors(
        corpus.words,
        matrix,
        normalization=settings.normalization,
        counts=counts,
        contexts=contexts,
        metadata={"settings": recorded},
    )
    return with_inflections(vectors, inflections)


def export_pairs(corpus: RankedCorpus, settings: Settings, workspace: Workspace, path: PathLike) -> None:
    """Write the method's pairs for word2vecf: all of them, without subsampling and with the whole window."""
    contexts = _all_contexts(corpus, settings, workspace)
    names = contexts.names if isinstance(contexts, LabelledContexts) else corpus.words

    def pairs() -> Iterator[tuple[Ints, Ints]]:
        for index in range(len(corpus)):
            block = corpus[index]
            for offset in contexts.offsets:
                yield contexts.pairs(block, offset)

    write_pairs(path, corpus.words, names, pairs())


def _all_contexts(corpus: RankedCorpus, settings: Settings, workspace: Workspace) -> Contexts:
    if isinstance(settings, methods.SgDep):
        return NeighbourContexts(corpus)
    if settings.needs_arcs:
        return LabelledContexts(corpus, workspace, settings.min_count if isinstance(settings, methods.Lg) else 1)
    if not isinstance(settings, methods.InWindow):  # Random vectors have no contexts of their own.
        return WindowContexts(corpus, 1, "both", corpus.size, close_gaps=True)
    sides = "both" if settings.sides == "separate" else settings.sides
    close_gaps = not isinstance(settings, methods.Spectral)
    return WindowContexts(corpus, settings.window, sides, corpus.size, close_gaps=close_gaps)
