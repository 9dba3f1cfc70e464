"""RSV and HPCA: the singular vectors of transformed co-occurrence probabilities."""

from collections.abc import Callable

import numpy as np

from arcvec.errors import InputError
from arcvec.native.arrays import Array, Floats, offsets_of
from arcvec.vectors.contexts import Contexts, LabelledContexts, WindowContexts
from arcvec.vectors.corpus.corpus import Corpus
from arcvec.vectors.counting.cooccurrence import count_cells
from arcvec.vectors.counting.svd import SparseRows, truncated_svd
from arcvec.vectors.methods import Rsv, Spectral
from arcvec.vectors.workspace import Workspace

_NEGLIGIBLE = 1e-5  # Of the matrix's norm: a smaller singular value is float32's rounding error.


def spectral_vectors(corpus: Corpus, settings: Spectral, workspace: Workspace) -> Floats:
    """RSV centres the matrix before the SVD; HPCA centres the vectors after it."""
    contexts: Contexts
    if settings.needs_arcs:
        contexts = LabelledContexts(corpus, workspace, 1, settings.max_contexts)
    else:
        contexts = WindowContexts(corpus, settings.window, settings.sides, settings.max_contexts)
    centre = isinstance(settings, Rsv)
    _require_rank(corpus, contexts, settings, min(corpus.size - centre, contexts.size))
    matrix = _transformed_matrix(corpus, contexts, settings, workspace)
    vectors, values = truncated_svd(
        matrix,
        settings.dim,
        centre=centre,
        iterations=settings.iterations,
        seed=workspace.seed,
        threads=workspace.threads,
    )
    floor = _NEGLIGIBLE * np.sqrt(np.einsum("i,i", matrix.values, matrix.values, dtype=np.float64))
    vectors -= vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    spread = np.sqrt(np.einsum("ij,ij->j", vectors, vectors, dtype=np.float64))
    _require_rank(corpus, contexts, settings, int((spread > floor).sum()))
    weights = values**settings.exponent
    weights *= settings.scale * np.sqrt(corpus.size / np.mean(weights**2)) / spread
    signs = np.where(vectors.max(axis=0) >= -vectors.min(axis=0), 1, -1)  # An SVD leaves the signs open.
    vectors *= (weights * signs).astype(np.float32)
    return vectors


def transformed(x: Array, settings: Spectral) -> Array:
    """f(x) - f(0), which keeps the matrix sparse. Only Box-Cox has f(0) != 0, and centring removes that anyway."""
    if not isinstance(settings, Rsv):
        return np.asarray(np.sqrt(x))
    n = settings.degree
    formulas: dict[str, Callable[[], Array]] = {
        "tanh": lambda: np.tanh(n * x),
        "root": lambda: x ** (1 / n),
        "boxcox": lambda: n * x ** (1 / n),
        "log": lambda: np.log1p(2.0 ** (n + 1) * x) / np.log1p(2.0 ** (n + 1)),
        "piecewise": lambda: np.tanh(n * x, out=x ** (1 / n), where=x <= settings.threshold),
    }
    return formulas[settings.transform]()


def _transformed_matrix(corpus: Corpus, contexts: Contexts, settings: Spectral, workspace: Workspace) -> SparseRows:
    by_word = settings.probability == "context"
    totals = np.zeros(corpus.size if by_word else contexts.size, np.int64)
    lengths = np.zeros(corpus.size, np.int64)
    cells = workspace.scratch(np.int64)  # The totals are known only at the end; meanwhile the counts wait on disk.
    ones = np.ones(settings.window + 1, np.int64)
    for words, seen, counts in count_cells(corpus, contexts, ones, workspace):
        np.add.at(totals, words if by_word else seen, counts)
        np.add.at(lengths, words, 1)
        cells.append([words, seen, counts])
    offsets = offsets_of(lengths)
    columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    end = 0
    for index in range(len(cells)):
        words, seen, counts = cells[index]
        start, end = end, end + len(words)
        columns[start:end] = seen
        values[start:end] = transformed(counts / totals[words if by_word else seen], settings)
    cells.close()
    return SparseRows(offsets, columns, values, contexts.size)


def _require_rank(corpus: Corpus, contexts: Contexts, settings: Spectral, rank: int) -> None:
    if rank < settings.dim:
        cause = (
            f"its {corpus.size:,} words and {contexts.size:,} contexts support at most {rank} dimensions, "
            f"not {settings.dim}; lower --dim or --min-count, or give more text"
        )
        raise InputError.at(corpus.name, None, cause)
