"""Vectors in an `.arcvec` file.

| Tensor | In the files of | Holds |
|---|---|---|
| `words`, `input` | all | the words and their vectors E |
| `counts` | `embed` | each word's frequency |
| `forms`, `form_lemmas`, `form_counts` | `embed --inflections` | more words, each with the row that it shares |
| `output` | GloVe and the sampling methods | the output vectors O, unless they are E, as DM's can be |
| `contexts`, `context_counts`, `context_labels` | LG | each row of O: its name, frequency and directed label |
| `labels` | LG and DM | the dependency labels |
| `matrices` | DM | T for each label and direction |
| `unwhitening` | `embed dm --whiten` | the maps from E and O back to the vectors that were trained |
"""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from arcvec.errors import InputError
from arcvec.formats.container import Container, float_tensors, string_tensors, write_container
from arcvec.formats.locations import PathLike
from arcvec.native.arrays import Array, Floats
from arcvec.native.lazy import cached_property
from arcvec.text.strings import Strings
from arcvec.vectors.context_model import NO_LABEL, ContextModel
from arcvec.vectors.inflections import Inflections, with_inflections, without_inflections
from arcvec.vectors.normalization import Normalization
from arcvec.vectors.vectors import Vectors

KIND = "vectors"
_OWN_KEYS = ("kind", "format_version", "normalization")


def write_stored(vectors: Vectors, path: PathLike, precision: str) -> None:
    """Write vectors, with all that belongs to them, as an `.arcvec` file."""

    def floats(name: str, values: Floats) -> dict[str, Array]:
        if precision == "float16" and np.abs(values).max(initial=0) > np.finfo(np.float16).max:
            raise InputError.at(path, None, "the values are too large for float16; use int8 or float32")
        return float_tensors(name, values, precision)

    inflections, vectors = Inflections.of(vectors), without_inflections(vectors)
    tensors = string_tensors("words", Strings.of(vectors.words)) | floats("input", vectors.matrix)
    if inflections.forms:
        tensors |= string_tensors("forms", Strings.of(inflections.forms))
        tensors |= {"form_lemmas": inflections.lemma_rows, "form_counts": inflections.counts}
    if vectors.counts is not None:
        tensors["counts"] = vectors.counts
    contexts = vectors.contexts
    if contexts is not None:
        if contexts.vectors is not vectors.matrix or contexts.matrices is None:
            tensors |= floats("output", contexts.vectors)
        if contexts.names is not None:
            tensors |= string_tensors("contexts", Strings.of(contexts.names))
        if contexts.counts is not None:
            tensors["context_counts"] = np.asarray(contexts.counts, np.int64)
        if contexts.name_labels is not None:
            tensors["context_labels"] = contexts.name_labels
        if contexts.name_labels is not None or contexts.matrices is not None:
            tensors |= string_tensors("labels", Strings.of(contexts.labels))
        if contexts.matrices is not None:
            tensors |= floats("matrices", contexts.matrices)
        if contexts.unwhitening is not None:
            tensors["unwhitening"] = contexts.unwhitening
    normalization = None if vectors.normalization is None else asdict(vectors.normalization)
    write_container(path, KIND, {**vectors.metadata, "normalization": normalization}, tensors)


def read_stored(container: Container) -> Vectors:
    """Open the vectors of an `.arcvec` file. Unless they have inflections, nothing is read until it is used."""
    vectors = StoredVectors(container)
    if "forms.data" not in container.tensors:
        return vectors
    forms = list(container.strings("forms"))
    lemma_rows = container.indices("form_lemmas", (len(forms),), 0, len(vectors))
    counts = container.array("form_counts", np.int64, (len(forms),))
    try:
        return with_inflections(vectors, Inflections(forms, lemma_rows, counts))
    except InputError as error:
        if str(error).startswith(container.source):  # The container's own report
            raise
        raise container.damaged(str(error)) from None


class StoredVectors(Vectors):
    """Vectors whose words and arrays are read from their file on first use."""

    def __init__(self, container: Container) -> None:
        self._container = container
        self._source = container.source
        self._strings = container.strings("words")
        self._dim = int(container.array("input", None, (len(self), None)).shape[1])
        if self._dim == 0:
            raise container.damaged("its vectors have no dimensions")
        self.counts = container.array("counts", np.int64, (len(self),)) if "counts" in container.tensors else None
        self.metadata = {key: value for key, value in container.metadata.items() if key not in _OWN_KEYS}
        with container.checking():
            steps = container.metadata["normalization"]
            self.normalization = None if steps is None else container.settings(Normalization, steps)

    @property
    def dim(self) -> int:
        return self._dim

    def __len__(self) -> int:
        return len(self._strings)

    def __reduce__(self) -> tuple[Any, ...]:
        parts = {name: getattr(self, name) for name in ("normalization", "counts", "contexts", "metadata")}
        return partial(Vectors, **parts), (self.words, self.matrix)

    @cached_property
    def words(self) -> list[str]:  # type: ignore[override]
        """The words, in the order of their rows."""
        return list(self._strings)

    @cached_property
    def matrix(self) -> Any:  # type: ignore[override]
        """The (words, dim) vectors."""
        return self._container.floats("input", (len(self), self.dim))

    @cached_property
    def contexts(self) -> ContextModel | None:  # type: ignore[override]
        """The context vectors and matrices, or None if the file has none."""
        file, dim = self._container, self.dim
        if "output" not in file.tensors and "matrices" not in file.tensors:
            return None
        names = list(file.strings("contexts")) if "contexts.data" in file.tensors else None
        rows = len(self) if names is None else len(names)
        labels: list[str] = []
        counts = matrices = name_labels = unwhitening = None
        if "context_counts" in file.tensors:
            counts = file.array("context_counts", np.int64, (rows,))
        if "matrices" in file.tensors:
            labels = list(file.strings("labels"))
            matrices = file.floats("matrices", (len(labels), 2, dim, dim))
            if "unwhitening" in file.tensors:
                unwhitening = file.array("unwhitening", np.float32, (2, dim, dim))
        elif "context_labels" in file.tensors:
            labels = list(file.strings("labels"))
            name_labels = file.indices("context_labels", (rows,), NO_LABEL, 2 * len(labels))
        is_tied = "output" not in file.tensors and names is None
        outputs = self.matrix if is_tied else file.floats("output", (rows, dim))
        return ContextModel(outputs, names, counts, labels, matrices, name_labels, unwhitening)
