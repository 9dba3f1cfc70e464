"""The context side of a trained model: what is needed, beside the word vectors, to score a word in a context."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arcvec.errors import InputError
from arcvec.native.arrays import Floats, Longs


@dataclass(frozen=True, eq=False)
class ContextModel:
    """Output vectors O, with the dependency matrices T (DM) or a vocabulary of their own (LG).

    `matrices[l, 0]` is T for `labels[l]`, where the target is the head and the context its dependent.
    `matrices[l, 1]` is T for the inverse label, where the target is the dependent. A triple scores E[t] @ T @ O[c].
    """

    vectors: Floats  # (words or names, dim)
    names: Sequence[str] | None = None  # One for each row; None if the rows are the words. See `context_name`.
    counts: Longs | None = None  # Of `names`
    labels: Sequence[str] = ()
    matrices: Floats | None = None  # (labels, 2, dim, dim)

    def check(self, words: int, dim: int) -> None:
        rows = words if self.names is None else len(self.names)
        expected: dict[str, tuple[Floats, tuple[int, ...]]] = {"output vectors": (self.vectors, (rows, dim))}
        if self.matrices is not None:
            expected["dependency matrices"] = self.matrices, (len(self.labels), 2, dim, dim)
        for name, (values, shape) in expected.items():
            if values.shape != shape or values.dtype != np.float32:
                raise InputError(f"the {name} must be float32 of shape {shape}, not {values.dtype} of {values.shape}")
            if values.size and not np.isfinite([values.min(), values.max()]).all():
                raise InputError(f"the {name} hold NaN or infinity")


def context_name(word: str, label: str, inverse: bool) -> str:
    """An LG context as word2vecf spells it: `obj_wine` for a dependent, `objI_drink` for a head."""
    return f"{label}I_{word}" if inverse else f"{label}_{word}"
