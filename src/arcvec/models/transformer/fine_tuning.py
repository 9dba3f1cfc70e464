"""The loop that fine-tunes the network: AdamW at a rate that rises and then falls to zero, with frequent checkpoints.

Steps and rounds are as in `training/loop.py`. An epoch can take a CPU an hour, so a run can resume inside a round.
"""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from arcvec import progress
from arcvec.errors import InputError
from arcvec.formats.container import read_container, write_container
from arcvec.models.features.joined_sentences import SequenceWords
from arcvec.models.transformer.teacher_examples import TeacherExamples
from arcvec.models.transformer.teacher_network import TeacherNetwork
from arcvec.models.transformer.transformer_settings import TransformerSettings
from arcvec.training.loop import Run
from arcvec.training.windows import Windows

CHECKPOINT_SECONDS = 240
_LEAST_STEPS_PER_EPOCH = 80
_SMALLEST_BATCH = 100
_LONGEST_GRADIENT = 1.0
_BETAS = (0.9, 0.98)
_MOMENTS = ("exp_avg", "exp_avg_sq")  # As AdamW names them
_LAYER_NUMBER = re.compile(r"\.layers?\.(\d+)\.")


@dataclass
class _Position:
    """How far a run has come."""

    batch_words: int  # A run that goes on on another device must keep its batches.
    steps: int = 0
    rounds: int = 0
    steps_in_round: int = 0
    share_of_round: float = 0.0


class FineTuning:
    """One run of the loop. It keeps the last weights: those at the lowest rate are as a rule the best."""

    def __init__(
        self,
        network: TeacherNetwork,
        windows: Windows[TeacherExamples],
        words: int,
        settings: TransformerSettings,
        run: Run,
    ) -> None:
        """`words` is the size of the corpus."""
        self._network = network
        self._windows = windows
        self._settings = settings
        self._run = run
        self._title = f"{run.member}transformer"
        self._checkpoint = run.checkpoint("transformer")
        self._words = words
        most_words = settings.batch if network.root.device.type == "cpu" else settings.gpu_batch
        self._epochs = settings.epochs_for(words)
        groups = _parameter_groups(network, settings)
        self._optimizer = torch.optim.AdamW(groups, betas=_BETAS, fused=True)
        self._trained = {name: weights for name, weights in network.named_parameters() if weights.requires_grad}
        self._position = _Position(min(most_words, max(_SMALLEST_BATCH, words // _LEAST_STEPS_PER_EPOCH)))
        self._recent_losses: list[float] = []
        self._saved_at = time.monotonic()

    def run(self, evaluate: Callable[[], str]) -> None:
        """Train the network in place. After each round, `evaluate` describes its scores."""
        if self._checkpoint and self._checkpoint.exists():
            self._load(self._checkpoint)
            progress.note(f"{self._title}: resuming after {self._position.steps:,} steps")
        with progress.bar(self._title, self._expected_steps - self._position.steps, "steps") as advance:
            while self._share_done() < 1:
                self._run_round(advance)
                self._network.eval()
                progress.note(f"{self._title} epoch {round(self._epochs_done(), 2):g}: dev {evaluate()}")

    @property
    def _expected_steps(self) -> int:
        return self._settings.steps or math.ceil(self._epochs * self._words / self._position.batch_words)

    def _epochs_done(self) -> float:
        return (self._position.rounds + self._position.share_of_round) / self._windows.per_epoch

    def _share_done(self) -> float:
        if self._settings.steps:
            return self._position.steps / self._settings.steps
        return self._epochs_done() / self._epochs

    def _run_round(self, advance: progress.Advance) -> None:
        position = self._position
        examples = self._windows.of_round(position.rounds)
        batches = examples.batches(position.batch_words, np.random.default_rng([self._run.seed, position.rounds]))
        self._network.train()
        for batch in batches[position.steps_in_round :]:
            self._step(examples, batch)
            position.steps += 1
            position.steps_in_round = (position.steps_in_round + 1) % len(batches)
            position.share_of_round = position.steps_in_round / len(batches)
            if position.steps_in_round == 0:
                position.rounds += 1
            is_finished = self._share_done() >= 1
            if is_finished or time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
                self._save_and_report()
            advance(1)
            if is_finished:
                return

    def _step(self, examples: TeacherExamples, batch: SequenceWords) -> None:
        seed_torch(self._run.seed, self._position.steps + 1)  # So a resumed run repeats an unbroken one.
        loss = examples.loss(self._network, batch)
        torch.autograd.backward(loss / self._position.batch_words)
        length = torch.nn.utils.clip_grad_norm_(self._trained.values(), _LONGEST_GRADIENT)
        if not math.isfinite(length):
            raise InputError(f"training the {self._title} diverged; try a lower --learning-rate")

        rising = (self._position.steps + 1) / (self._settings.warm_up * self._expected_steps)
        falling = (1 - self._share_done()) / (1 - self._settings.warm_up)
        for group in self._optimizer.param_groups:
            group["lr"] = group["highest_rate"] * min(rising, falling, 1)
        self._optimizer.step()
        self._optimizer.zero_grad()
        self._recent_losses.append(loss.item() / len(batch.rows))

    def _save_and_report(self) -> None:
        if self._checkpoint:
            arrays = {name: tensor.detach().cpu().numpy() for name, tensor in self._state().items()}
            write_container(self._checkpoint, "checkpoint", {"position": asdict(self._position)}, arrays)
        done = f"{self._position.steps:,} steps ({self._share_done():.0%})"
        progress.note(f"{self._title}: {done}, loss {np.mean(self._recent_losses):.3f}")
        self._recent_losses.clear()
        self._saved_at = time.monotonic()

    def _state(self) -> dict[str, Tensor]:
        """Name all that training changes. A layer for a task that the treebank lacks has no moments."""
        state: dict[str, Tensor] = dict(self._trained)
        for name, weights in self._trained.items():
            state |= {f"{name}:{key}": tensor for key, tensor in self._optimizer.state.get(weights, {}).items()}
        return {name: tensor.reshape(-1) for name, tensor in state.items()}

    @torch.no_grad()
    def _load(self, path: Path) -> None:
        container = read_container(path, "checkpoint")
        with container.checking():
            self._position = _Position(**container.metadata["position"])
        for name, weights in self._trained.items():
            if f"{name}:step" in container.tensors:
                moments = {key: torch.empty_like(weights) for key in _MOMENTS}
                self._optimizer.state[weights] = {"step": weights.new_zeros(()), **moments}
        for name, tensor in self._state().items():
            tensor.copy_(torch.tensor(container.array(name, np.float32, (len(tensor),))))


def seed_torch(seed: int, step: int) -> None:
    """Seed PyTorch's random numbers for one step of a run."""
    torch.manual_seed(int(np.random.default_rng([seed, step]).integers(1 << 62)))


def _parameter_groups(network: TeacherNetwork, settings: TransformerSettings) -> list[dict[str, Any]]:
    """Freeze the embeddings and the lowest layers, and group the other weights by their rate and decay."""
    layer_count = network.encoder.config.num_hidden_layers
    groups = defaultdict(list)
    for name, weights in network.named_parameters():
        layer = _LAYER_NUMBER.search(name)
        if not name.startswith("encoder."):
            rate = settings.learning_rate * settings.head_boost
        elif layer and int(layer[1]) >= int(settings.frozen_share * layer_count):
            rate = settings.learning_rate * settings.layer_decay ** (layer_count - 1 - int(layer[1]))
        else:
            weights.requires_grad_(False)
            continue
        groups[rate, settings.weight_decay if weights.ndim > 1 else 0.0].append(weights)
    return [{"params": group, "highest_rate": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
