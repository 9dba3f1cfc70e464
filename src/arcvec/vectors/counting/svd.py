"""The leading singular vectors of a sparse words-by-contexts matrix, centred without being made dense."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from arcvec import progress
from arcvec.native.arrays import Array, Floats, Ints, Longs, aligned_zeros, round_up
from arcvec.native.jit import kernel
from arcvec.native.lanes import LANES, fma, load, load_splat, store
from arcvec.native.simd import axpy
from arcvec.native.threads import ordered_map, single_threaded_blas

_CHUNK_CELLS = 1 << 19
_CHUNK_ROWS = 1 << 14
_ITERATION_BUDGET = 6e9  # Multiply-adds that are worth spending on accuracy
_MAX_ITERATIONS = 40


@dataclass(frozen=True)
class SparseRows:
    """Row w has `values[i]` in column `columns[i]`, for i in `offsets[w]:offsets[w + 1]`."""

    offsets: Longs
    columns: Ints
    values: Floats
    column_count: int

    @property
    def row_count(self) -> int:
        return len(self.offsets) - 1


def truncated_svd(
    matrix: SparseRows, rank: int, *, centre: bool, iterations: int | None, seed: int, threads: int
) -> tuple[Floats, Array]:
    """Randomised SVD with a sketch of twice the rank: (rows, rank) singular vectors times their values, and the values.

    The rows are visited in fixed chunks whose sums are added in order, so the threads do not change the result.
    """
    sketch = min(2 * rank, matrix.column_count)
    exact = sketch == matrix.column_count
    if iterations is None:
        cost = sketch * (len(matrix.values) + matrix.column_count * sketch)
        iterations = min(max(int(_ITERATION_BUDGET / cost), 1), _MAX_ITERATIONS)
    passes = 2 if exact else 3 + iterations
    with single_threaded_blas(), progress.bar("Factorising", passes * matrix.row_count, "words") as advance:
        chunks = _Chunks(matrix, centre, threads, advance)
        basis = np.eye(sketch, dtype=np.float32) if exact else _find_range(chunks, sketch, iterations, seed)
        project = chunks.projector(basis)

        def gram(rows: slice) -> Array:
            projected = project(rows)[:, :sketch].astype(np.float64)
            return projected.T @ projected

        squares, rotation = np.linalg.eigh(sum(chunks.map(gram)))
        project = chunks.projector(basis @ rotation[:, ::-1][:, :rank].astype(np.float32))
        scaled = np.empty((matrix.row_count, rank), np.float32)
        for rows, part in zip(chunks.slices, chunks.map(project), strict=True):
            scaled[rows] = part[:, :rank]
    return scaled, np.sqrt(np.maximum(squares[::-1][:rank], 0))


def _find_range(chunks: "_Chunks", sketch: int, iterations: int, seed: int) -> Floats:
    """An orthonormal (columns, sketch) basis that holds the leading singular vectors on the context side."""
    import scipy.linalg  # Slow to import, and no other method needs it

    def gaussian(rows: slice) -> Floats:
        shape = rows.stop - rows.start, round_up(sketch, LANES)
        return np.random.default_rng([seed, rows.start]).standard_normal(shape, np.float32)

    basis = chunks.transposed_times(gaussian)[:, :sketch]
    for _ in range(iterations):
        balanced = scipy.linalg.lu(basis, permute_l=True, check_finite=False)[0]  # The same span, cheaper than QR
        basis = chunks.transposed_times(chunks.projector(balanced))[:, :sketch]
    return scipy.linalg.qr(basis, mode="economic", check_finite=False)[0]


class _Chunks:
    """Products with A, the matrix less its mean row, chunk of rows by chunk of rows. Dense operands are padded."""

    def __init__(self, matrix: SparseRows, centre: bool, threads: int, advance: progress.Advance) -> None:
        self._matrix = matrix
        self._threads = threads
        self._advance = advance
        by_cells = np.searchsorted(matrix.offsets, np.arange(0, len(matrix.values), _CHUNK_CELLS))
        cuts = np.unique([*by_cells, *range(0, matrix.row_count, _CHUNK_ROWS), matrix.row_count]).tolist()
        self.slices = [slice(start, end) for start, end in pairwise(cuts)]
        sums = np.zeros(matrix.column_count)
        if centre:
            for start in range(0, len(matrix.values), _CHUNK_CELLS):
                cells = slice(start, start + _CHUNK_CELLS)
                sums += np.bincount(matrix.columns[cells], matrix.values[cells], len(sums))
        self._mean = (sums / matrix.row_count).astype(np.float32)

    def map(self, work: Callable[[slice], Array]) -> Iterator[Array]:
        for rows, result in zip(self.slices, ordered_map(work, self.slices, self._threads), strict=True):
            self._advance(rows.stop - rows.start)
            yield result

    def projector(self, basis: Floats) -> Callable[[slice], Floats]:
        """The function from `rows` to A[rows] @ basis."""
        padded = aligned_zeros((len(basis), round_up(basis.shape[1], LANES)))
        padded[:, : basis.shape[1]] = basis
        shift = -self._mean @ padded

        def project(rows: slice) -> Floats:
            product = aligned_zeros((rows.stop - rows.start, len(shift)))
            product[:] = shift
            _gather(*self._cells(rows), padded, product)
            return product

        return project

    def transposed_times(self, operand: Callable[[slice], Floats]) -> Floats:
        """A.T @ X, where `operand(rows)` is X[rows]."""

        def multiply(rows: slice) -> Floats:
            part = operand(rows)
            product = aligned_zeros((len(self._mean) + 1, part.shape[1]))
            product[-1] = part.sum(axis=0)  # An extra row carries what centring needs.
            _scatter(*self._cells(rows), part, product)
            return product

        products = self.map(multiply)
        total = next(products)
        for product in products:
            total += product
        centred: Floats = total[:-1] - np.outer(self._mean, total[-1])
        return centred

    def _cells(self, rows: slice) -> tuple[Longs, Ints, Floats]:
        return self._matrix.offsets[rows.start : rows.stop + 1], self._matrix.columns, self._matrix.values


@kernel
def _gather(offsets: Longs, columns: Ints, values: Floats, dense: Floats, product: Floats) -> None:
    """product += sparse @ dense, four cells at a time."""
    width = dense.shape[1]
    for row in range(len(product)):
        at, end = row * width, offsets[row + 1]
        rest = end - (end - offsets[row]) % 4
        for i in range(offsets[row], rest, 4):
            a, b, c, d = columns[i] * width, columns[i + 1] * width, columns[i + 2] * width, columns[i + 3] * width
            p, q = load_splat(values, i), load_splat(values, i + 1)
            r, s = load_splat(values, i + 2), load_splat(values, i + 3)
            for j in range(0, width, LANES):
                half = fma(q, load(dense, b + j), fma(p, load(dense, a + j), load(product, at + j)))
                store(product, at + j, fma(s, load(dense, d + j), fma(r, load(dense, c + j), half)))
        for i in range(rest, end):
            axpy(values[i], dense, columns[i] * width, product, at, width)


@kernel
def _scatter(offsets: Longs, columns: Ints, values: Floats, dense: Floats, product: Floats) -> None:
    """product += sparse.T @ dense."""
    width = dense.shape[1]
    for row in range(len(dense)):
        for i in range(offsets[row], offsets[row + 1]):
            axpy(values[i], dense, row * width, product, columns[i] * width, width)
