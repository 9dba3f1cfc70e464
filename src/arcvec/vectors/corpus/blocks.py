"""Arrays appended to a file, and mapped back one block at a time."""

import mmap
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from arcvec.errors import FileError
from arcvec.native.arrays import Array


class BlockFile:
    """Each block is a few flat arrays of one type. A block leaves memory as soon as its arrays are dropped.

    `lengths` describes the blocks that the file already holds; anything after them is cut off.
    """

    def __init__(
        self, file: BinaryIO, folder: Path, dtype: type[np.generic], lengths: Iterable[list[int]] = ()
    ) -> None:
        self.lengths: list[list[int]] = []
        self._file = file
        self._folder = folder
        self._dtype = np.dtype(dtype)
        self._starts = [0]
        for block in lengths:
            self._record(block)
        if file.seek(0, os.SEEK_END) < self._starts[-1]:
            raise ValueError("its blocks are cut short")
        file.truncate(file.seek(self._starts[-1]))

    def __len__(self) -> int:
        return len(self.lengths)

    def append(self, arrays: Sequence[Array]) -> None:
        """Add a block that has at least one element."""
        data = np.concatenate([array.ravel() for array in arrays], dtype=self._dtype).data.cast("B")
        try:
            while data:  # The file is unbuffered, so that it can be mapped at once and closed when the disk is full.
                data = data[self._file.write(data) :]
        except OSError as error:
            raise FileError(f"{self._folder}: cannot write temporary data there: {error.strerror or error}") from None
        self._record([array.size for array in arrays])

    def __getitem__(self, index: int) -> list[Array]:
        start, end = self._starts[index : index + 2]
        skip = start % mmap.ALLOCATIONGRANULARITY
        mapped = mmap.mmap(self._file.fileno(), end - start + skip, access=mmap.ACCESS_COPY, offset=start - skip)
        return np.split(np.frombuffer(mapped, self._dtype, offset=skip), np.cumsum(self.lengths[index][:-1]))

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

    def _record(self, lengths: list[int]) -> None:
        self.lengths.append(lengths)
        self._starts.append(self._starts[-1] + sum(lengths) * self._dtype.itemsize)
