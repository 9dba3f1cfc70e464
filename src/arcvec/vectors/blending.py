"""Several sets of vectors as one: each knows things about a word that the others do not."""

from collections.abc import Sequence

import numpy as np

from arcvec.vectors.vectors import Vectors


def blend(sets: Sequence[Vectors], dim: int) -> Vectors:
    """For the first set's words: the principal components of the sets joined end to end, each given one length."""
    first, parts = sets[0], []
    for vectors in sets:
        rows = np.arange(len(first)) if vectors.words == first.words else vectors.rows(first.words)
        part = (vectors.matrix - vectors.matrix.mean(axis=0))[rows] * (rows >= 0)[:, None]
        parts.append(part / np.maximum(np.linalg.norm(part, axis=1, keepdims=True), 1e-12))
    joined = np.hstack(parts)
    # Frequent words count for more, or the axes would serve only the many rare names.
    weights = np.ones(len(first)) if first.counts is None else np.sqrt(first.counts)
    axes = np.linalg.eigh((joined.T * weights) @ joined)[1][:, ::-1][:, :dim].astype(np.float32)
    methods = "+".join(dict.fromkeys(str(vectors.metadata.get("method")) for vectors in sets))
    metadata = {"method": methods, "credit": first.metadata.get("credit")}
    return Vectors(
        first.words, joined @ axes, normalization=first.normalization, counts=first.counts, metadata=metadata
    )
