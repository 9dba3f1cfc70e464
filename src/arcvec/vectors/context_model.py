"""The context side of a trained model: what is needed, beside the word vectors, to score a word in a context."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arcvec.errors import InputError
from arcvec.native.arrays import Floats, Ints, Longs
from arcvec.vectors.context_names import Context, context_name, split_context_names

NO_LABEL = -1


@dataclass(frozen=True, eq=False)
class ContextModel:
    """Output vectors O, with the dependency matrices T (DM) or a vocabulary of their own (LG).

    `matrices[l, 0]` is T for `labels[l]`, where the target is the head and the context its dependent.
    `matrices[l, 1]` is T for the inverse label, where the target is the dependent. A triple scores E[t] @ T @ O[c].
    """

    vectors: Floats  # (words or names, dim)
    names: Sequence[str] | None = None  # One for each row; None if the rows are the words. See `context_names`.
    counts: Longs | None = None  # Of `names`
    labels: Sequence[str] = ()
    matrices: Floats | None = None  # (labels, 2, dim, dim)
    name_labels: Ints | None = None  # For each name, 2 * label + inverse, or NO_LABEL. Early files lack this.
    unwhitening: Floats | None = None  # (2, dim, dim): what whitened E and O must be multiplied by to score

    @classmethod
    def of_contexts(cls, vectors: Floats, contexts: Sequence[Context], counts: Longs) -> "ContextModel":
        """Make the model of LG, which has a row for each labelled context."""
        labels = sorted({context.label for context in contexts} - {""})
        numbers = {label: number for number, label in enumerate(labels)}
        name_labels = [2 * numbers[label] + inverse if label else NO_LABEL for _, label, inverse in contexts]
        names = [context.name for context in contexts]
        return cls(vectors, names, counts, labels, name_labels=np.array(name_labels, np.int32))

    def labelled_contexts(self, words: Sequence[str]) -> list[Context]:
        """Give each of `names` as its word, label and direction. `words` is the model's vocabulary."""
        names = self.names or ()
        if not names:
            return []
        if self.name_labels is None:
            return split_context_names(names, set(words))
        contexts = []
        for name, number in zip(names, self.name_labels.tolist(), strict=True):
            if number == NO_LABEL:
                contexts.append(Context(name, "", inverse=False))
            else:
                label, inverse = self.labels[number // 2], bool(number % 2)
                contexts.append(Context(name.removeprefix(context_name("", label, inverse)), label, inverse))
        return contexts

    def check(self, words: int, dim: int) -> None:
        """Raise unless the arrays are finite and fit this many words and dimensions."""
        rows = words if self.names is None else len(self.names)
        _check_floats("output vectors", self.vectors, (rows, dim))
        if self.matrices is not None:
            _check_floats("dependency matrices", self.matrices, (len(self.labels), 2, dim, dim))
        if self.unwhitening is not None:
            _check_floats("maps that undo the whitening", self.unwhitening, (2, dim, dim))


def _check_floats(name: str, values: Floats, shape: tuple[int, ...]) -> None:
    if values.shape != shape or values.dtype != np.float32:
        raise InputError(f"the {name} must be float32 of shape {shape}, not {values.dtype} of {values.shape}")
    if values.size and not np.isfinite([values.min(), values.max()]).all():
        raise InputError(f"the {name} hold NaN or infinity")
