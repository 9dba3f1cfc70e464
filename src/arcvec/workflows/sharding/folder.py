"""A folder of shards. A shard's name holds a hash of all that it depends on, so one that exists is done."""

import json
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arcvec.errors import SettingError
from arcvec.formats.locations import Location, PathLike, location
from arcvec.formats.output import UNFINISHED, make_folder, naming_failures, open_output
from arcvec.formats.sources import MANIFEST, SHARD_STATE

_SHARD = re.compile(r"part-\d+-([0-9a-f]{16})\..*")
_PARTIAL = re.compile(r"\..*\.partial")


class ShardFolder:
    """The manifest is there only while the folder holds the whole of one job's output, and nothing else."""

    def __init__(self, output: PathLike, suffix: str) -> None:
        self._folder, self._suffix = location(output), suffix
        self._state = self._folder / SHARD_STATE
        if self._folder.is_file():
            raise SettingError(f"{self._folder}: shards need a folder, and this is a file")
        present = self._folder.iterdir() if self._folder.exists() else []
        self._files = {file.name: file for file in present}
        if SHARD_STATE not in self._files and any(not name.startswith(".") for name in self._files):
            raise SettingError(f"{self._folder}: this folder holds other files; give an empty or a new one")
        make_folder(self._state, self._folder)
        self._write(self._state / "README", b"Notes that let `arcvec parse` go on where it stopped.\n")
        self._notes = {file.name for file in self._state.iterdir()}
        self._by_key = {found[1]: name for name in self._files if (found := _SHARD.fullmatch(name))}
        self._used = {"README"}
        self._is_listed = MANIFEST in self._files

    def recall(self, digest: str) -> Any:
        """What `remember` was told of a shard's input, or None."""
        try:
            return json.loads((self._state / digest).read_bytes()) if digest in self._notes else None
        except ValueError:
            return None

    def remember(self, digest: str, facts: object) -> None:
        self._used.add(digest)
        if self.recall(digest) is None:
            self._write(self._state / digest, json.dumps(facts).encode())

    def claim(self, index: int, key: str) -> tuple[str, bool]:
        """The shard's name, and whether it is there already. One that has only moved in the order is renamed."""
        name, old = f"part-{index:06}-{key[:16]}{self._suffix}", self._by_key.pop(key[:16], None)
        self._used.add(name)
        if old not in (None, name) and name not in self._files:
            self._unlist()
            self._files.pop(old).replace(self._folder / name)
        return name, old is not None or name in self._files

    @contextmanager
    def inbox(self) -> Iterator[Path | None]:
        """A hidden folder for this run, where the workers that can see it leave their shards. A URL has none."""
        if not isinstance(self._folder, Path):
            yield None
            return
        inbox = self._folder.resolve() / f".shards.{secrets.token_hex(8)}.partial"
        UNFINISHED.add(inbox)
        try:
            make_folder(inbox, self._folder)
            yield inbox
        finally:
            shutil.rmtree(inbox, ignore_errors=True)
            UNFINISHED.discard(inbox)

    def put(self, name: str, shard: bytes | Path) -> None:
        self._unlist()
        if isinstance(shard, bytes):
            self._write(self._folder / name, shard)
        else:
            with naming_failures(self._folder / name):
                shard.replace(self._folder / name)

    @property
    def stale(self) -> list[str]:
        """The earlier shards that this run has not claimed."""
        return [name for name in self._files if _SHARD.fullmatch(name) and name not in self._used]

    def finish(self, manifest: dict[str, Any]) -> None:
        for name in self.stale:
            self._unlist()
            self._files[name].unlink()
        for name in filter(_PARTIAL.fullmatch, self._files):
            if isinstance(left := self._files[name], Path) and left.is_dir():
                shutil.rmtree(left, ignore_errors=True)
            else:
                left.unlink(missing_ok=True)
        for name in self._notes - self._used:
            (self._state / name).unlink(missing_ok=True)
        self._write(self._folder / MANIFEST, json.dumps(manifest, indent=1).encode() + b"\n")

    def _unlist(self) -> None:
        if self._is_listed:
            (self._folder / MANIFEST).unlink(missing_ok=True)
            self._is_listed = False

    @staticmethod
    def _write(file: Location, data: bytes) -> None:
        with open_output(file, compress=False) as stream:
            stream.write(data)
