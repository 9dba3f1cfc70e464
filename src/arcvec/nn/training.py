"""The epoch loop: a falling rate, averaged weights, the best epoch by a dev score, early stopping and resuming."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from arcvec import progress
from arcvec.errors import InputError
from arcvec.formats.container import read_container, write_container
from arcvec.native.arrays import Ints, Longs
from arcvec.nn.backprop import Backprop, Batch, Dropout
from arcvec.nn.network import Items, Network
from arcvec.nn.optimizer import Optimizer

_STEPS_PER_AVERAGE = 16
_LEAST_STEPS_PER_EPOCH, _SMALLEST_BATCH = 100, 32


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    optimizer: str = "adam"
    weight_decay: float = 0.0
    patience: int = 8  # Epochs without a better dev score before stopping
    frozen: tuple[str, ...] = ()  # Names of tensors to leave as they are


@dataclass(frozen=True)
class Run:
    """What the stages of one training run share."""

    seed: int
    checkpoints: Path | None = None  # An existing folder

    def checkpoint(self, stage: str) -> Path | None:
        return None if self.checkpoints is None else self.checkpoints / f"{stage.replace(' ', '-')}.arcvec"


class Task(Protocol):
    """What is to be learnt."""

    class_bags: Ints
    dropout: Dropout
    words: int  # In one epoch

    def batches(
        self, network: Network, epoch: int, random: np.random.Generator
    ) -> Iterator[tuple[Batch, Sequence[Items], float]]:
        """One epoch; with each batch, its items and the number of words that it stands for."""
        ...


def split_into_batches(
    count: int, per_epoch: int, largest: int, random: np.random.Generator, together: int = 1
) -> list[Longs]:
    """Shuffle `count` examples, in runs of `together`. Successive examples share most items, which saves products.

    Little data gets small batches, or an epoch would be too few steps to learn from.
    """
    size = min(largest, max(_SMALLEST_BATCH, per_epoch // _LEAST_STEPS_PER_EPOCH))
    order = (together * random.permutation(-(-count // together))[:, None] + np.arange(together)).ravel()
    return np.array_split(order[order < count], -(-count // size)) if count else []


def fit(
    stage: str,
    network: Network,
    task: Task,
    schedule: Schedule,
    run: Run,
    evaluate: Callable[[Network], dict[str, float]] | None = None,
) -> Network:
    """Train `network` in place; return the averaged weights of the epoch with the best last score of `evaluate`."""
    state = _State(network, schedule)
    checkpoint = run.checkpoint(stage)
    if checkpoint and checkpoint.exists():
        state.load(checkpoint)
        progress.note(f"{stage}: resuming after epoch {state.epoch}")
    backprop = Backprop(network, task.class_bags, task.dropout, np.random.default_rng(run.seed))
    with progress.bar(stage, (schedule.epochs - state.epoch) * task.words, "words") as advance:
        while not state.is_finished:
            # Seeded by the epoch, so that a resumed run repeats an unbroken one.
            random = np.random.default_rng([run.seed, state.epoch])
            loss = examples = done = 0.0
            for batch, items, words in task.batches(network, state.epoch, random):
                loss += backprop.run(batch, items, random)
                state.step(backprop, (state.epoch + done / task.words) / schedule.epochs)
                examples += len(batch.features)
                done += words
                advance(words)
            loss /= max(examples, 1)
            guessing = 2 * np.log(network.shape.classes) + 1  # More than blind guesses in two softmaxes would lose
            if not (loss < guessing and np.abs(network.flat).max() < 1e4):
                raise InputError(f"training the {stage} diverged; try a lower --learning-rate")
            state.average_in()
            scores = evaluate(state.average) if evaluate else {}
            state.end_epoch([state.epoch, *scores.values()][-1])
            if checkpoint:
                state.save(checkpoint)
            if scores:
                shown = ", ".join(f"{name} {score:.2f}" for name, score in scores.items())
                progress.note(f"{stage} epoch {state.epoch}: loss {loss:.3f}; dev {shown}")
    if evaluate:
        early = "stopped early; " if state.epoch < schedule.epochs else ""
        progress.note(f"{stage}: {early}keeping epoch {state.best_epoch}")
    return state.best.rounded()


class _State:
    """All that a checkpoint holds."""

    def __init__(self, network: Network, schedule: Schedule) -> None:
        self.average = Network(network.shape, network.flat.copy())
        self.best = Network(network.shape, network.flat.copy())
        self.epoch = self.best_epoch = self._improved_at = 0
        self._best_score = -1.0
        self._network = network
        self._schedule = schedule
        self._optimizer = Optimizer(network, schedule.optimizer, schedule.weight_decay)

    @property
    def is_finished(self) -> bool:
        return self.epoch >= self._schedule.epochs or self.epoch - self._improved_at >= self._schedule.patience

    def step(self, backprop: Backprop, done: float) -> None:
        rate = self._schedule.learning_rate
        if self._schedule.optimizer == "adam":  # AdaGrad's steps shrink by themselves.
            rate *= 1 - 0.9 * done
        kept = {name: self._network[name].copy() for name in self._schedule.frozen}
        self._optimizer.step(backprop.gradient, backprop.touched, rate)
        for name, tensor in kept.items():
            self._network[name][...] = tensor
        if self._optimizer.steps % _STEPS_PER_AVERAGE == 0:
            self.average_in()

    def average_in(self) -> None:
        """The average looks back over about the last tenth of the steps so far."""
        share = min(1.0, 10 * _STEPS_PER_AVERAGE / max(self._optimizer.steps, 1))
        self.average.flat += np.float32(share) * (self._network.flat - self.average.flat)

    def end_epoch(self, score: float) -> None:
        self.epoch += 1
        if score > self._best_score:
            self._improved_at = self.epoch
        if score >= self._best_score:
            self._best_score, self.best_epoch = score, self.epoch
            self.best.flat[:] = self.average.flat

    def _arrays(self) -> dict[str, np.ndarray]:
        if self.is_finished:
            return {"best": self.best.flat}
        weights = {"best": self.best.flat, "weights": self._network.flat, "average": self.average.flat}
        return weights | {"moments": self._optimizer.moments}

    def save(self, path: Path) -> None:
        position = [self.epoch, self.best_epoch, self._improved_at, self._best_score, self._optimizer.steps]
        write_container(path, "checkpoint", {"position": position}, self._arrays())

    def load(self, path: Path) -> None:
        container = read_container(path, "checkpoint")
        with container.checking():
            position = container.metadata["position"]
            self.epoch, self.best_epoch, self._improved_at, self._best_score, self._optimizer.steps = position
        for name, array in self._arrays().items():
            array[...] = container.array(name, np.float32, array.shape)
