"""The int16 and byte products against float64 ones."""

import os
import subprocess
import sys

import numpy as np
import pytest

from arcvec.nn import byte_products
from arcvec.nn.products import left, left_transposed, product, right, right_transposed


def matrices(rows, depth=80, columns=128):
    rng = np.random.default_rng(rows)
    return (rng.standard_normal(shape, np.float32) for shape in ((rows, depth), (depth, columns), (rows, columns)))


def assert_close(found, a, b):
    lengths = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=0))
    assert (np.abs(found - a.astype(np.float64) @ b) <= 2e-4 * lengths).all()


@pytest.mark.parametrize("rows", [1, 2, 5, 6, 7, 49, 197])
def test_every_orientation(rows):
    a, b, d = matrices(rows)
    assert_close(product(left(a), right(b)), a, b)
    assert_close(product(left(a), right_transposed(b.T.copy())), a, b)
    assert_close(product(left_transposed(a), right(d)), a.T, d)
    assert np.allclose(product(left(a), right(b), d.copy(), add=True), d + product(left(a), right(b)), atol=1e-5)


def test_extreme_values_do_not_overflow():
    a = np.zeros((4, 4096), np.float32)
    a[0], a[1, 7], a[2] = 1e6, -3, 1e-9
    assert_close(product(left(a), right(b := np.tile(a.T, 16))), a, b)


def test_a_row_does_not_depend_on_its_batch():
    a, b, _ = matrices(50)
    whole = product(left(a), right(b))
    for rows in range(1, 8):
        assert (whole[17 : 17 + rows] == product(left(a[17 : 17 + rows]), right(b))).all()


def in_bytes(a, b):
    return byte_products.product(byte_products.left(a), byte_products.right_transposed(b.T.copy()))


@pytest.mark.parametrize(("rows", "depth"), [(1, 64), (7, 192), (50, 320), (101, 384)])
def test_bytes_come_close_whatever_the_batch(rows, depth):
    a, b, _ = matrices(rows, depth, 256)
    found = in_bytes(a, b)
    assert (found - a @ b).std() < 0.045 * (a @ b).std()
    assert (found[-1:] == in_bytes(a[-1:], b)).all() and (found[:4] == in_bytes(a[:4], b)).all()


@pytest.mark.parametrize("depth", [64, 192])
def test_parallel_vectors_do_not_overflow_the_bytes_sums(depth):
    a = np.tril(np.ones((192, 192), np.float32))[:, :depth].copy()
    a[::3] *= -1e6
    b = np.vstack([a, np.zeros((64, depth), np.float32)]).T
    lengths = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=0))
    assert (np.abs(in_bytes(a, b) - a @ b) <= 0.09 * lengths).all()


@pytest.mark.parametrize(("features", "columns"), [("", 16), ("+avx512bw", 64)])
def test_the_portable_code_agrees(tmp_path, features, columns):
    """In the layouts of AVX2 and of AVX-512, so that any machine checks both."""
    a, b, _ = matrices(13, 384)
    np.savez(tmp_path / "in.npz", a=a, b=b)
    script = f"""import numba, numpy as np, arcvec.native.lanes
real, numba.config.CPU_FEATURES = numba.config.CPU_FEATURES, {features!r}
from arcvec.native import tiles
numba.config.CPU_FEATURES = real
from arcvec.nn import products, byte_products
assert tiles._IS_PORTABLE and tiles.TILE_COLUMNS == {columns}
a, b = np.load('in.npz').values()
np.save('out', [m.product(m.left(a), m.right_transposed(b.T.copy())) for m in (products, byte_products)])"""
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_OPT": "0", "ARCVEC_CACHE": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    fine, coarse = np.load(tmp_path / "out.npy")
    assert_close(fine, a, b)
    assert (coarse - in_bytes(a, b)).std() < 0.005 * coarse.std()


def test_with_bounds_checks_a_tile_refuses_any_array_that_is_too_short(tmp_path):
    script = """import numba, numpy as np, pytest
from arcvec.native.tiles import TILE_COLUMNS, multiply_byte_tile, multiply_tile
for tile, in_bytes in ((multiply_tile, 0), (multiply_byte_tile, 1)):
    rows, depth, columns = 5, 3, TILE_COLUMNS * (1 + in_bytes)
    call = numba.njit(lambda *arrays: tile(arrays, (0, 0, 0, 0, 0), (depth, 1, columns), rows, depth, False))
    arrays = [np.zeros(2 * pairs, np.int16) for pairs in (rows * depth, (depth + in_bytes) * TILE_COLUMNS)]
    arrays += [np.zeros(size, np.float32) for size in (rows, columns, rows * columns)]
    call(*arrays)
    for short in arrays:
        with pytest.raises(IndexError):
            call(*(array[:-1] if array is short else array for array in arrays))"""
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
