"""DM: the dependency-matrix model (Czarnowska, Emerson and Copestake, 2019).

Each arc gives two triples of a target word t, a context word c and a label d: one seen from the head, and one with the
inverse label seen from the dependent. Each label and each inverse has a matrix T, which starts as the identity.

    u = E[t] · T[d] O[c]                                        the score of a triple    (the paper's Eq. 4)
    Σ log σ(u) over the corpus  +  Σ log σ(−u) over negatives   what is maximised        (Eq. 3)

A negative keeps t and d, and draws another c as noise. With g = rate · (y − σ(u)), where y is 1 for the true context
and 0 for a negative, gradient ascent gives

    O[c] += g · T[d]ᵀ E[t]        E[t] += g · T[d] O[c]        T[d] += g · E[t] O[c]ᵀ

`dm_steps` below is this update, one triple at a time (`--batch 1`). By default, triples with one label are batched
so that the same products become matrix products: see `sampling/dm_batch_steps.py`.

With `--tied`, O is E: one vector for each word learns from both ends of its arcs, and T alone tells them apart.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from arcvec.errors import SettingError, warn
from arcvec.native.arrays import Bools, Floats, Ints, aligned_zeros, offsets_of
from arcvec.native.jit import inline, kernel
from arcvec.native.lanes import LANES, fma, load, load_splat, splat, store, total
from arcvec.native.simd import clear
from arcvec.text.trees import main_label
from arcvec.vectors.context_model import ContextModel
from arcvec.vectors.epochs import Turn
from arcvec.vectors.methods import Dm
from arcvec.vectors.preparation.ranked_corpus import RankedCorpus, by_falling_count
from arcvec.vectors.preparation.word_block import CONTEXT, LABEL, TARGET, Block
from arcvec.vectors.sampling.arc_mixture import NEARBY_LABEL, nearby_arcs, weighted_arcs, weights_of
from arcvec.vectors.sampling.dm_batches import Triples, train_in_batches
from arcvec.vectors.sampling.negative_sampling import update_one
from arcvec.vectors.sampling.sampling_trainer import SamplingTrainer
from arcvec.vectors.sampling.subsampling import arcs_between
from arcvec.vectors.vectors import Vectors
from arcvec.vectors.workspace import Workspace

MAX_LABELS = 128

_PATH_RATE = 0.2  # Of the arcs' rate. A step on two matrices and two input vectors overshoots sooner.
_TIED_START = 0.3  # The length of a tied vector at first. Shorter ones are slow to start, and longer ones keep noise.


@kernel
def dm_steps(
    inputs: Floats,  # E: (words, width)
    outputs: Floats,  # O: (words, width)
    matrices: Floats,  # T: (2 * labels, width, width)
    targets: Ints,  # t: (triples,)
    labels: Ints,  # d: (triples,)
    samples: Ints,  # c and its negatives: (triples, tiles, LANES)
    rate: float,
    decay: float,  # Of the rate, for each triple
    scratch: Floats,  # (3, width)
) -> None:
    """Apply the paper's update to each triple in turn.

    The true context and its negatives share E[t] and T[d], so T is read twice for a triple, however many they are.
    """
    width = inputs.shape[1]
    hidden, change, spare = scratch[0], scratch[1], scratch[2]
    for triple in range(len(targets)):
        word, matrix = inputs[targets[triple]], matrices[labels[triple]]

        # h = T[d]ᵀ E[t], so that u = h · O[c]
        _multiply_transposed(matrix, word, hidden)

        # For c and each negative: g = rate · (y − σ(h · O[c])), then O[c] += g · h. Meanwhile, change = Σ g · O[c].
        clear(change, 0, width)
        update_one(hidden, 0, outputs, samples, triple, rate - triple * decay, change, spare)

        # E[t] += T[d] change, and T[d] += E[t] changeᵀ, each with the other's value from before the step
        _update_word_and_matrix(word, matrix, change)


@inline
def _multiply_transposed(matrix: Floats, word: Floats, hidden: Floats) -> None:
    """Set hidden = matrixᵀ word, taking four rows of the matrix at a time."""
    width = len(word)
    clear(hidden, 0, width)
    for i in range(0, width, 4):
        e0, e1 = load_splat(word, i), load_splat(word, i + 1)
        e2, e3 = load_splat(word, i + 2), load_splat(word, i + 3)
        for j in range(0, width, LANES):
            at = i * width + j
            h = fma(e0, load(matrix, at), load(hidden, j))
            h = fma(e1, load(matrix, at + width), h)
            h = fma(e2, load(matrix, at + 2 * width), h)
            h = fma(e3, load(matrix, at + 3 * width), h)
            store(hidden, j, h)


@inline
def _update_word_and_matrix(word: Floats, matrix: Floats, change: Floats) -> None:
    """Add matrix @ change to `word` and the outer product of `word` and `change` to `matrix`, in one pass."""
    width = len(word)
    for i in range(width - 4, -1, -4):  # Backwards, to meet the rows that are still in the cache.
        e0, e1 = load_splat(word, i), load_splat(word, i + 1)
        e2, e3 = load_splat(word, i + 2), load_splat(word, i + 3)
        s0 = s1 = s2 = s3 = splat(0)
        for j in range(0, width, LANES):
            at, step = i * width + j, load(change, j)
            t0, t1 = load(matrix, at), load(matrix, at + width)
            t2, t3 = load(matrix, at + 2 * width), load(matrix, at + 3 * width)
            s0, s1, s2, s3 = fma(t0, step, s0), fma(t1, step, s1), fma(t2, step, s2), fma(t3, step, s3)
            store(matrix, at, fma(e0, step, t0))
            store(matrix, at + width, fma(e1, step, t1))
            store(matrix, at + 2 * width, fma(e2, step, t2))
            store(matrix, at + 3 * width, fma(e3, step, t3))
        word[i] += total(s0)
        word[i + 1] += total(s1)
        word[i + 2] += total(s2)
        word[i + 3] += total(s3)


class DmTrainer(SamplingTrainer):
    """Trains DM. `matrices[2 * l]` is T for `labels[l]`, and the next one is T for its inverse."""

    def __init__(self, corpus: RankedCorpus, settings: Dm, workspace: Workspace, old: Vectors | None = None) -> None:
        if settings.two_arc_paths and corpus.one_way:
            raise SettingError("two_arc_paths needs trees, which a pair file does not hold")
        if settings.nearby and corpus.one_way:
            raise SettingError("nearby needs sentences, which a pair file does not hold; give --nearby 0")
        super().__init__(corpus, settings, corpus.counts, workspace.seed, old)
        if settings.tied:
            if settings.random_outputs:  # Otherwise O starts at zero, from which tied vectors would never move.
                new_rows = slice(len(old) if old else 0, None)
                self.inputs[new_rows] = _TIED_START * self.outputs[new_rows]
            self.outputs = self.inputs
            del self.parameters["outputs"]
        self._settings = settings
        known = old.contexts if old else None
        first_labels = [*(known.labels if known else ()), *([NEARBY_LABEL] if settings.nearby else ())]
        self.labels = _choose_labels(corpus, list(dict.fromkeys(first_labels)))
        self._matrix_of_label = _assign_matrices(corpus, self.labels)
        if settings.nearby:  # Its number follows those of the corpus's labels.
            both_ways = 2 * self.labels.index(NEARBY_LABEL) + np.arange(2, dtype=np.int32)
            self._matrix_of_label = np.append(self._matrix_of_label, both_ways)
        self._weights = weights_of(corpus.labels, settings.weight_of_label)
        if absent := settings.weight_of_label.keys() - {*corpus.labels, *map(main_label, corpus.labels)}:
            warn(f"{corpus.name}: there is a weight but no arc for {', '.join(sorted(absent))}")

        dim = self.dim
        self.matrices = aligned_zeros((2 * len(self.labels), self.width, self.width))
        self.matrices[:, :dim, :dim] = np.eye(dim)
        if known and known.matrices is not None:
            self.matrices[: 2 * len(known.labels), :dim, :dim] = known.matrices.reshape(-1, dim, dim)
        self.parameters["matrices"] = self.matrices

    def arcs(self, block: Block) -> Ints:
        """List the directed arcs whose words have vectors and whose label has a matrix, with that matrix as LABEL."""
        arcs = block.directed_arcs(one_way=self.corpus.one_way).copy()
        arcs[:, LABEL] = self._matrix_of_label.take(arcs[:, LABEL])
        has_vector = block.words < self.corpus.size
        kept = has_vector.take(arcs[:, TARGET]) & has_vector.take(arcs[:, CONTEXT]) & (arcs[:, LABEL] >= 0)
        return arcs.compress(kept, axis=0)

    def train(self, turn: Turn) -> Iterator[int]:
        settings = self._settings
        block = self.corpus[turn.block]
        survives = self.subsampler.survivors(block, turn.state)
        generator = np.random.default_rng(turn.state)
        block = block._replace(arcs=self._mixture(block, survives, generator))
        arcs = self.arcs(block)
        targets, contexts = block.words.take(arcs[:, TARGET]), block.words.take(arcs[:, CONTEXT])
        labels = arcs[:, LABEL].copy()
        triples = Triples(targets, contexts, labels)
        if settings.batch == 1:
            yield from self._one_at_a_time(triples, turn)
        else:
            yield from train_in_batches(self, self.matrices, triples, settings.batch, turn, generator)

        if settings.two_arc_paths:
            near, far = two_arc_paths(arcs, generator)
            paths = Triples(targets[near], targets[far], labels[near], far_labels=labels[far])
            share = _PATH_RATE * min(6 / (settings.negative + 1), 1)  # Each negative adds to the step.
            slower = replace(turn, first_rate=share * turn.first_rate, last_rate=share * turn.last_rate)
            yield from train_in_batches(self, self.matrices, paths, settings.batch, slower, generator)

    def result(self) -> tuple[Floats, ContextModel]:
        matrix, model = super().result()
        matrices = self.matrices[:, : self.dim, : self.dim].reshape(-1, 2, self.dim, self.dim)
        return matrix, replace(model, labels=self.labels, matrices=np.ascontiguousarray(matrices))

    def _mixture(self, block: Block, survives: Bools, generator: np.random.Generator) -> Ints:
        """List the arcs between surviving words, as often as their weights say, and any arcs between nearby words."""
        settings, corpus = self._settings, self.corpus
        arcs = arcs_between(block.arcs, survives)
        if settings.weights:
            arcs = weighted_arcs(arcs, self._weights, generator)
        if settings.nearby:
            is_kept = survives & (block.words < corpus.size)
            extra = nearby_arcs(is_kept, block.bounds, settings.nearby, 2 * len(corpus.labels), generator)
            arcs = np.concatenate([arcs, extra])
        return arcs

    def _one_at_a_time(self, triples: Triples, turn: Turn) -> Iterator[int]:
        scratch = aligned_zeros((3, self.width))
        for part, rate, decay in turn.slices(len(triples.targets), self.work_per_example + 6 * self.width**2):
            targets, labels = triples.targets[part], triples.labels[part]
            samples = self.noise.draw(triples.contexts[part], turn.state)
            dm_steps(self.inputs, self.outputs, self.matrices, targets, labels, samples, rate, decay, scratch)
            yield len(samples)


def two_arc_paths(arcs: Ints, generator: np.random.Generator) -> tuple[Ints, Ints]:
    """Pair each directed arc with one other, chosen at random, that has the same context: the path's middle word.

    Returns two lists of indices into `arcs`. The targets of the two arcs are the ends of the path.
    """
    by_middle = np.argsort(arcs[:, CONTEXT], kind="stable")
    middles = arcs[by_middle, CONTEXT]
    degrees = np.bincount(middles)

    # These are places in `by_middle`, where the arcs into one middle word stand together.
    near_places = np.flatnonzero(degrees[middles] > 1)
    group_start = offsets_of(degrees)[middles[near_places]]
    group_size = degrees[middles[near_places]]
    far_places = group_start + (near_places - group_start + generator.integers(1, group_size)) % group_size

    near, far = by_middle[near_places], by_middle[far_places]
    has_two_ends = arcs[near, TARGET] != arcs[far, TARGET]  # An enhanced graph can join two words twice.
    return near[has_two_ends], far[has_two_ends]


def _choose_labels(corpus: RankedCorpus, known: Sequence[str]) -> list[str]:
    """Choose the labels that get matrices: the `known` ones, then the most frequent.

    Past MAX_LABELS, as with collapsed prepositions, base labels go first, for the rest to fall back on.
    """
    ranked = [corpus.labels[i] for i in by_falling_count(corpus.labels, corpus.label_counts)]
    wanted = [*known, *ranked]
    if len(set(wanted)) > MAX_LABELS:
        wanted = [*known, *map(main_label, ranked), *ranked]
    return list(dict.fromkeys(wanted))[: max(MAX_LABELS, len(known))]


def _assign_matrices(corpus: RankedCorpus, chosen: Sequence[str]) -> Ints:
    """Give each directed label of the corpus its own matrix, or else that of its base label, or else -1."""
    numbers = {label: number for number, label in enumerate(chosen)}
    matrices = np.full((len(corpus.labels), 2), -1, np.int32)
    skipped_arcs = 0
    for i, label in enumerate(corpus.labels):
        number = numbers.get(label, numbers.get(main_label(label)))
        if number is None:
            skipped_arcs += int(corpus.label_counts[i])
        else:
            matrices[i] = 2 * number, 2 * number + 1
    if skipped_arcs:
        warn(f"{corpus.name}: dm keeps at most {MAX_LABELS} labels; skipped {skipped_arcs:,} arcs with rarer ones")
    return matrices.ravel()
