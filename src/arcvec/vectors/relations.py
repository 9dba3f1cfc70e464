"""Dependency relations as a model knows them, and the words that fill them."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from arcvec.errors import InputError, MissingWordError, SettingError
from arcvec.native.arrays import Floats
from arcvec.vectors.context_model import ContextModel, context_name

if TYPE_CHECKING:
    from arcvec.vectors.vectors import Vectors

_NOISE_POWER = 0.75
_UD1_NAMES = {"obj": "dobj", "nsubj:pass": "nsubjpass", "csubj:pass": "csubjpass", "aux:pass": "auxpass"}
_SYNONYMS = _UD1_NAMES | {old: new for new, old in _UD1_NAMES.items()}
_INVERSE_MARK = re.compile(r"(\^-1|-1|⁻¹)$")


class Step(NamedTuple):
    """A move along one arc: down to a dependent or, if `inverse`, up to the head."""

    label: str
    inverse: bool

    def back(self) -> "Step":
        return Step(self.label, not self.inverse)


def parse_path(path: str | Sequence[str], inverse: bool) -> list[Step]:
    """The steps of "obj", "nsubj^-1/obj" or ["nsubj^-1", "obj"]; with `inverse`, walked from the other end."""
    names = path.split("/") if isinstance(path, str) else list(path)
    if not names or not all(isinstance(name, str) and name for name in names):
        raise SettingError(f"a relation is a label such as obj, or a chain such as nsubj^-1/obj, not {path!r}")
    steps = [Step(_INVERSE_MARK.sub("", name), _INVERSE_MARK.search(name) is not None) for name in names]
    return [step.back() for step in reversed(steps)] if inverse else steps


class Relations:
    """The labels of a DM model, which has a matrix for each, or of an LG model, which has them in its contexts."""

    def __init__(self, model: ContextModel, source: str) -> None:
        self.model = model
        self._source = source
        self.context_rows = {name: row for row, name in enumerate(model.names or ())}
        labels = model.labels or sorted({name.partition("_")[0].removesuffix("I") for name in self.context_rows})
        self.labels = {label: number for number, label in enumerate(labels)}

    def find(self, label: str) -> str | None:
        """The model's name for a label, which may be that of the other UD version."""
        return next((name for name in (label, _SYNONYMS.get(label)) if name in self.labels), None)

    def resolve(self, step: Step) -> Step:
        label = self.find(step.label)
        if label is None:
            names = sorted(self.labels, key=lambda name: (":" in name, name))
            listed = ", ".join(names[:80]) + (", ..." if len(names) > 80 else "")
            raise MissingWordError(f"{step.label!r} is not among the labels of {self._source}: {listed}")
        return Step(label, step.inverse)

    def matrix(self, step: Step, depth: int) -> Floats:
        """The map that carries the word at the end of a chain's step number `depth` (from 1) back to its start.

        T takes output vectors to input vectors, so odd steps use T and even steps the transposed T of the way back.
        """
        assert self.model.matrices is not None
        pair = self.model.matrices[self.labels[step.label]]
        return np.asarray(pair[int(step.inverse)] if depth % 2 else pair[int(not step.inverse)].T)

    def candidates(self, step: Step) -> tuple[list[str], Floats]:
        """The words that an LG model has seen at the end of a step, and the vectors of those contexts."""
        prefix = context_name("", *step)
        rows = {name[len(prefix) :]: row for name, row in self.context_rows.items() if name.startswith(prefix)}
        return list(rows), self.model.vectors[list(rows.values())]

    def filler_scores(
        self, vectors: "Vectors", start: Floats, steps: Sequence[Step], product: bool
    ) -> tuple[Sequence[str], Floats]:
        """The words that can end a chain which starts at an input vector, and their scores."""
        steps = [self.resolve(step) for step in steps]
        outputs = self.model.vectors
        if self.model.matrices is None:
            if len(steps) > 1:
                raise InputError.at(self._source, None, "chains of relations need vectors from `embed dm`")
            words, contexts = self.candidates(steps[0])
            return words, contexts @ start
        if product:
            for depth, step in enumerate(steps, 1):
                start = start @ self.matrix(step, depth)
            return vectors.words, (outputs if len(steps) % 2 else vectors.matrix) @ start
        scores = outputs @ (start @ self.matrix(steps[0], 1))
        for step in steps[1:]:
            # Negative sampling learns the log of how much likelier a word is than as noise.
            chances = np.exp(scores - scores.max()) * (1 if vectors.counts is None else vectors.counts**_NOISE_POWER)
            middle = (chances / chances.sum()).astype(np.float32) @ vectors.matrix
            scores = outputs @ (middle @ self.matrix(step, 1))
        return vectors.words, scores
