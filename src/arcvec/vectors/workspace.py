"""What one training run may use: threads, a memory budget, and a folder for its cache, spills and checkpoints."""

import secrets
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from arcvec.errors import FileError, SettingError
from arcvec.formats.container import Container, read_container, write_container
from arcvec.formats.output import UNFINISHED
from arcvec.native.arrays import Array
from arcvec.native.workers import Workers
from arcvec.vectors.corpus.blocks import BlockFile

_MIN_SECONDS_BETWEEN_SAVES = 3.0
_WORK_PER_SAVE = 40  # Checkpoints take about one part in this many of the time.
_GUESSED_BYTES_PER_SECOND = 4e8
_OWN_FILES = ("*.state", "*.blocks", ".*.partial")


class Workspace:
    """A context manager. Its folder goes when the run ends, unless the run was cut short and left a checkpoint.

    Without a `folder` it works in a temporary one and saves no checkpoints. `identity` is the plain data that a
    checkpoint must share with the run that resumes it.
    """

    def __init__(
        self,
        folder: Path | None = None,
        *,
        identity: Mapping[str, Any] | None = None,
        resume: bool = False,
        threads: int = 1,
        seed: int = 0,
        memory_bytes: float = 1e9,
        cluster: Workers | None = None,
    ) -> None:
        self.cluster = cluster  # Reads and counts, in the place of the threads
        self.threads = threads
        self.seed = seed
        self.memory_bytes = memory_bytes
        self.folder = folder or Path(tempfile.mkdtemp(prefix="arcvec-"))
        self._durable = folder is not None
        UNFINISHED.update([] if folder else [self.folder])
        self._identity = dict(identity or {})
        self._resume = resume
        self._owns_checkpoint = resume
        self._files: list[BinaryIO] = []
        self._new_paths: list[Path] = []
        self._saved_at = time.monotonic()
        self._save_seconds = 0.0

    def __enter__(self) -> Self:
        try:
            self.folder.mkdir(exist_ok=True)
        except OSError as error:
            raise FileError(f"{self.folder}: cannot make this working folder: {error.strerror}") from None
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        for file in self._files:
            file.close()
        if failure is None or not self.has_checkpoint:
            self._remove_own_files(but=[])
        elif not self._owns_checkpoint:
            for path in self._new_paths:
                path.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()
        UNFINISHED.discard(self.folder)

    @property
    def has_checkpoint(self) -> bool:
        return any(self.folder.glob("*.state"))

    def scratch(self, dtype: type[np.generic]) -> BlockFile:
        """A file without a name, which not even a kill leaves behind."""
        self._files.append(tempfile.TemporaryFile(buffering=0, dir=self.folder))  # noqa: SIM115
        return BlockFile(self._files[-1], self.folder, dtype)

    def open_blocks(self, name: str | None = None, lengths: Any = ()) -> tuple[str, BlockFile]:
        """A file of int32 blocks that checkpoints can name: a new one, or the one that a checkpoint named."""
        path = self.folder / f"{Path(name or secrets.token_hex(4)).stem}.blocks"
        self._new_paths.append(path)
        self._files.append(path.open("a+b", buffering=0))
        return path.name, BlockFile(self._files[-1], self.folder, np.int32, lengths)

    def checkpoint_due(self, size_bytes: int) -> bool:
        seconds = max(self._save_seconds, size_bytes / _GUESSED_BYTES_PER_SECOND)
        wait = max(_MIN_SECONDS_BETWEEN_SAVES, _WORK_PER_SAVE * seconds)
        return self._durable and time.monotonic() - self._saved_at >= wait

    def save(self, stage: str, metadata: Mapping[str, Any], tensors: Mapping[str, Array]) -> None:
        started = time.monotonic()
        if not self._owns_checkpoint:  # An earlier run's checkpoint lasts until this one has something to keep.
            self._remove_own_files(but=self._new_paths)
            self._owns_checkpoint = True
        write_container(self.folder / f"{stage}.state", "checkpoint", {**metadata, "identity": self._identity}, tensors)
        self._saved_at = time.monotonic()
        self._save_seconds = self._saved_at - started

    def saved(self, stage: str) -> Container | None:
        """The stage's checkpoint, if this run resumes and there is one."""
        path = self.folder / f"{stage}.state"
        if not (self._resume and path.exists()):
            return None
        state = read_container(path, "checkpoint")
        with state.checking():
            then = state.metadata["identity"]
            changed = sorted(key for key in {*then, *self._identity} if then.get(key) != self._identity.get(key))
        if changed:
            raise SettingError(f"{self.folder}: cannot resume with another {', '.join(changed)}; start afresh instead")
        return state

    def _remove_own_files(self, but: list[Path]) -> None:
        for path in [path for pattern in _OWN_FILES for path in self.folder.glob(pattern) if path not in but]:
            path.unlink(missing_ok=True)
