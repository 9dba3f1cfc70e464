"""The loop under every iterative method: shuffled blocks, lock-free threads, checkpoints and a guard on divergence."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from arcvec import progress
from arcvec.errors import InputError
from arcvec.native.arrays import Floats, Hashes, aligned_zeros, round_up
from arcvec.native.lanes import LANES
from arcvec.native.random import new_state
from arcvec.vectors.context_model import ContextModel
from arcvec.vectors.corpus.corpus import Corpus
from arcvec.vectors.methods import Iterative
from arcvec.vectors.workspace import Workspace

WORK_PER_CALL = 4e8  # Multiply-adds after which a kernel should return to Python

_FINAL_RATE = 1e-4  # Of the first, as in word2vec
_DIVERGED = 1e3  # Sound parameters stay below about 10.
_WATCHED = 1 << 15  # The first values of a table, those of the most frequent words, are the first to blow up.


@dataclass(frozen=True)
class Stretch:
    """One block's turn: its random numbers, and the learning rates at its start and its end."""

    block: int
    state: Hashes
    first_rate: float
    last_rate: float

    def slices(self, count: int, work_per_item: float) -> Iterator[tuple[slice, float, float]]:
        """Cut `count` items into kernel calls. Each has its first rate and the fall in rate from item to item."""
        size = max(int(WORK_PER_CALL / work_per_item), 1)
        fall = (self.first_rate - self.last_rate) / max(count, 1)
        for start in range(0, count, size):
            yield slice(start, min(start + size, count)), self.first_rate - start * fall, fall


class Trainer(ABC):
    """A model's parameters, which all threads share, and how one block changes them."""

    unit = "words"
    hold = 0.0  # The share of the first epoch before the rate starts to fall

    def __init__(self, corpus: Corpus, settings: Iterative, parameters: dict[str, Floats]) -> None:
        self.corpus = corpus
        self.parameters = parameters
        self.block_sizes = corpus.cache.block_sizes
        self.epochs = settings.epochs_for(corpus.token_count)
        self.rate = settings.rate
        self.dim = settings.dim

    @abstractmethod
    def train(self, stretch: Stretch) -> Iterator[int]:
        """Train on one block, yielding the number of examples after each short kernel call."""

    @abstractmethod
    def result(self) -> tuple[Floats, ContextModel]:
        """The word vectors and the context side, without padding."""


def padded_rows(count: int, dim: int, reach: float, seed: Sequence[int] = (), old: Floats | None = None) -> Floats:
    """Rows that kernels can read: those of `old`, then values that are uniform between -reach and reach."""
    rows = aligned_zeros((count, round_up(dim, LANES)))
    if reach:
        np.random.default_rng(seed).random(dtype=np.float32, out=rows)
        rows -= 0.5
        rows *= 2 * reach
        rows[:, dim:] = 0
    if old is not None:
        rows[: len(old), :dim] = old
    return rows


def run_epochs(trainer: Trainer, workspace: Workspace) -> int:
    """Train to the end, with the rate falling linearly, and return the number of examples seen.

    Each turn's block, rate and random numbers follow from its number, so a resumed run goes on exactly.
    """
    sizes = trainer.block_sizes
    turn, examples = _restore(trainer, workspace)
    total = trainer.epochs * sum(sizes)
    size_bytes = sum(values.nbytes for values in trainer.parameters.values())

    def train(stretch: Stretch) -> Iterator[int]:
        yield from trainer.train(stretch)
        _check_finite(trainer, _WATCHED)
        advance(sizes[stretch.block])

    def until_checkpoint() -> Iterator[Stretch]:
        for stretch in stretches:
            yield stretch
            if workspace.checkpoint_due(size_bytes):
                return

    with progress.bar("Training", total, trainer.unit) as advance:
        stretches = _stretches(trainer, workspace.seed)
        advance(sum(sizes[next(stretches).block] for _ in range(turn)))
        while turn < trainer.epochs * len(sizes):
            for seen in _on_threads(train, until_checkpoint(), workspace.threads):
                turn, examples = turn + 1, examples + seen
            _check_finite(trainer, None)
            if turn < trainer.epochs * len(sizes):
                trainer.corpus.cache.save()
                position = {"turn": turn, "examples": examples, "corpus": trainer.corpus.digest()}
                workspace.save("training", position, trainer.parameters)
    return examples


def _on_threads(train: Callable[[Stretch], Iterator[int]], stretches: Iterator[Stretch], threads: int) -> list[int]:
    """The examples of each stretch. After a failure or Ctrl-C, every thread stops at the end of its kernel call."""
    if threads == 1:
        return [sum(train(stretch)) for stretch in stretches]
    stopping, taking = threading.Event(), threading.Lock()
    examples = []

    def take() -> Stretch | None:
        with taking:
            return None if stopping.is_set() else next(stretches, None)

    def work() -> None:
        for stretch in iter(take, None):
            examples.append(sum(takewhile(lambda _: not stopping.is_set(), train(stretch))))

    with ThreadPoolExecutor(threads, "arcvec") as pool:
        try:
            for worker in as_completed([pool.submit(work) for _ in range(threads)]):
                worker.result()
        finally:
            stopping.set()
    return examples


def _stretches(trainer: Trainer, seed: int) -> Iterator[Stretch]:
    sizes = trainer.block_sizes
    total = left = trainer.epochs * sum(sizes)
    for epoch in range(trainer.epochs):
        for block in np.random.default_rng([seed, epoch]).permutation(len(sizes)).tolist():
            shares = (size / (total - trainer.hold * sum(sizes)) for size in (left, left - sizes[block]))
            first, last = (trainer.rate * min(max(share, _FINAL_RATE), 1) for share in shares)
            left -= sizes[block]
            yield Stretch(block, new_state(seed, epoch, block), first, last)


def _restore(trainer: Trainer, workspace: Workspace) -> tuple[int, int]:
    state = workspace.saved("training")
    if state is None:
        return 0, 0
    with state.checking():
        if state.metadata["corpus"] != trainer.corpus.digest():
            raise InputError.at(workspace.folder, None, "cannot resume with another corpus; start afresh instead")
        turn, turns = int(state.metadata["turn"]), trainer.epochs * len(trainer.block_sizes)
        if not 0 <= turn < turns:
            raise state.damaged("its position lies outside the training")
        for name, values in trainer.parameters.items():
            values[:] = state.array(name, np.float32, values.shape)
        progress.note(f"Resuming at {turn / turns:.0%} of the training.")
        return turn, int(state.metadata["examples"])


def _check_finite(trainer: Trainer, limit: int | None) -> None:
    for name, values in trainer.parameters.items():
        watched = values.reshape(-1)[:limit]
        bound = np.inf if name.endswith("squares") else _DIVERGED  # AdaGrad's sums grow with the corpus.
        if not -bound < watched.min() <= watched.max() < bound:
            raise InputError(
                f"training diverged at a learning rate of {trainer.rate:g}, so no vectors were made; "
                f"try --rate {min(trainer.rate / 4, 0.025):g}"
            )
