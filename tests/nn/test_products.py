"""The int16 products against float64 ones."""

import os
import subprocess
import sys

import numpy as np
import pytest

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


def test_the_portable_code_agrees(tmp_path):
    a, b, _ = matrices(13)
    np.savez(tmp_path / "in.npz", a=a, b=b)
    script = (
        "from arcvec.nn.products import *; m = np.load('in.npz'); np.save('out', product(left(m['a']), right(m['b'])))"
    )
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"NUMBA_CPU_NAME": "generic"}, check=True
    )
    assert_close(np.load(tmp_path / "out.npy"), a, b)
