import numpy as np
import pytest

from arcvec.native import lanes, simd
from arcvec.native.hashing import HashIndex, distinct
from arcvec.native.jit import kernel
from arcvec.native.random import new_state, random_below, random_unit


@kernel
def squash(x, out):
    for i in range(0, len(x), 8):
        lanes.store(out, i, simd.exp(lanes.load(x, i)))
        lanes.store(out, len(x) + i, simd.sigmoid(lanes.load(x, i)))
        lanes.store(out, 2 * len(x) + i, simd.tanh(lanes.load(x, i)))


@kernel
def draw(state, units, numbers):
    for i in range(len(units)):
        units[i], numbers[i] = random_unit(state), random_below(state, 7)


@pytest.mark.parametrize("width", [8, 16, 24, 104])
def test_row_arithmetic_matches_numpy(width):
    x, y = np.random.default_rng(0).standard_normal((2, 3, width), np.float32)
    assert simd.dot(x, width, y, 2 * width, width) == pytest.approx(x[1] @ y[2], abs=1e-4)
    expected = y.copy()
    expected[1] += 0.5 * x[2]
    simd.axpy(0.5, x, 2 * width, y, width, width)
    np.testing.assert_allclose(y, expected, atol=1e-6)


def test_exponentials_match_numpy():
    x = np.linspace(-25, 25, 800, dtype=np.float32)
    out = np.empty((3, len(x)), np.float32)
    squash(x, out)
    np.testing.assert_allclose(out[0], np.exp(x), rtol=1e-5)
    np.testing.assert_allclose(out[1:], [1 / (1 + np.exp(-x)), np.tanh(x)], atol=1e-5)


def test_random_numbers_are_uniform():
    units, numbers = np.empty(70_000, np.float32), np.empty(70_000, np.int64)
    draw(new_state(1), units, numbers)
    assert 0 <= units.min() < units.max() < 1
    np.testing.assert_allclose(np.histogram(units, 7)[0], 10_000, rtol=0.04)
    np.testing.assert_allclose(np.bincount(numbers), [10_000] * 7, rtol=0.04)


def test_hash_index_matches_a_dict():
    keys = np.random.default_rng(0).integers(1, 300, 1000).astype(np.uint64) << np.uint64(30)
    first = {key: keys.tolist().index(key) for key in keys.tolist()}
    wanted = np.arange(400, dtype=np.uint64) << np.uint64(30)
    assert HashIndex(keys).find(wanted).tolist() == [first.get(key, -1) for key in wanted.tolist()]
    firsts, numbers = distinct(keys)
    assert firsts.tolist() == list(first.values())
    assert (keys[firsts][numbers] == keys).all()
