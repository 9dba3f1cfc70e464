"""Names for the array types that kernels take. Importing this does not load Numba."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Shorts = NDArray[np.int16]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Floats = NDArray[np.float32]

_CACHE_LINE = 64


def as_bytes(data: bytes | bytearray) -> Bytes:
    """A writable array, since Numba would compile every kernel a second time for a read-only one."""
    return np.frombuffer(bytearray(data), np.uint8)


def aligned_zeros(shape: int | tuple[int, ...], dtype: type[np.generic] = np.float32) -> Array:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    return _aligned(np.zeros, shape, dtype)


def aligned_empty(shape: int | tuple[int, ...], dtype: type[np.generic] = np.float32) -> Array:
    return _aligned(np.empty, shape, dtype)


def _aligned(allocate: Callable[..., Bytes], shape: int | tuple[int, ...], dtype: type[np.generic]) -> Array:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = allocate(size + _CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % _CACHE_LINE
    return raw[skip : skip + size].view(dtype).reshape(shape)


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def offsets_of(lengths: Array) -> Longs:
    """The n + 1 boundaries of n consecutive runs."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Array, lengths: Array) -> Longs:
    """The concatenation of `arange(start, start + length)` for each pair."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1], dtype=np.int64) + np.repeat(starts.astype(np.int64) - offsets[:-1], lengths)
