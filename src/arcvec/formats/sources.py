"""Finding, opening and decompressing input files. Every reader starts here. This does not load Numba."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

from arcvec.errors import ArcvecError, ArgumentTypeError, FileError, InputError, MissingFileError
from arcvec.formats.locations import Location, PathLike, Remote, location, remote_failures, stamp
from arcvec.progress import Advance

Paths = PathLike | Iterable[PathLike]

STDIN = Path("-")
MANIFEST, SHARD_STATE = "manifest.json", ".arcvec-shards"  # In a folder that `parse` has written

PREVIEW = 1 << 12


def listed_paths(paths: Paths) -> list[PathLike]:
    given = [paths] if isinstance(paths, str | os.PathLike) or not isinstance(paths, Iterable) else list(paths)
    for entry in given:
        if not isinstance(entry, str | os.PathLike):
            raise ArgumentTypeError(f"expected a path, not {type(entry).__name__}")
    return given


def named_files(paths: Paths) -> list[tuple[Location, str | None]]:
    """Each file with its document id: the path within the folder, or the name of a file that was given itself."""
    found: list[tuple[Location, str | None]] = []
    for entry in listed_paths(paths):
        path = location(entry)
        with _naming_failures(path):
            if path == STDIN:
                found.append((path, None))
            elif isinstance(path, Remote) and re.fullmatch("https?://.*/", str(path)):
                raise InputError.at(path, None, "a web server's folder cannot be listed; give the URLs of its files")
            elif entry == "" or not path.exists():
                raise MissingFileError.at(path if entry else "")
            elif not path.is_dir():
                found.append((path, _printable(path.name)))
            elif inside := list(_walk(path, frozenset())):
                found += [(file, _printable(file.relative_to(path).as_posix())) for file in inside]
            else:
                raise InputError.at(path, None, "this folder holds no files to read")
    return found


def input_files(paths: Paths) -> list[Location]:
    """The files behind `paths`. Folders are read recursively, in sorted order, without hidden files and READMEs."""
    return [path for path, _ in named_files(paths)]


def total_bytes(paths: Paths) -> int | None:
    """What the readers' `advance` calls add up to; None if a pipe makes that unknown."""
    files = input_files(paths)
    sizes = [stamp(file)[0] if file != STDIN and file.is_file() else None for file in files]
    return None if None in sizes else sum(filter(None, sizes))


def source_name(path: PathLike) -> str:
    return "standard input" if Path(path) == STDIN else str(location(path))


def plain_suffix(path: PathLike) -> str:
    """The extension in lower case, looking past that of a compressor."""
    return Path(re.sub(r"(?<=.)\.(gz|bz2|xz)$", "", location(path).name.lower())).suffix


@contextmanager
def open_binary(path: PathLike, advance: Advance | None = None) -> Iterator[io.BufferedReader]:
    """The decompressed bytes, whatever the file is called. `peek` shows the first 4 KiB even of a pipe.

    Read failures inside the block become errors that name the file. `advance` is told of bytes read from the disk.
    """
    with _naming_failures(path), ExitStack() as stack:
        place = location(path)
        file = sys.stdin.buffer if place == STDIN else stack.enter_context(place.open("rb"))
        stream: Any = io.BufferedReader(_Filling(file, advance, place if isinstance(place, Remote) else None), PREVIEW)
        start = stream.peek(10)
        unpacked: Any = None
        if start.startswith(b"\x1f\x8b"):
            unpacked = gzip.GzipFile(fileobj=stream)
        elif start.startswith(b"\xfd7zXZ\0"):
            unpacked = lzma.LZMAFile(stream)  # noqa: SIM115
        elif re.match(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", start):
            unpacked = bz2.BZ2File(stream)
        yield stream if unpacked is None else io.BufferedReader(_Filling(stack.enter_context(unpacked), None), PREVIEW)


class _Filling(io.RawIOBase):
    """Fills every read, so that what a reader sees never depends on how a pipe delivers it."""

    def __init__(self, file: BinaryIO, advance: Advance | None, remote: Remote | None = None) -> None:
        self._remote = remote
        self._file = cast(io.BufferedIOBase, file)
        self._advance = advance
        self._ended = False  # A terminal would wait for a second Ctrl-D.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = 0 if self._ended else self._fetch(self._remote, buffer) if self._remote else self._file.readinto(buffer)
        self._ended = count < len(buffer)
        if self._advance is not None:
            self._advance(count)
        return count

    def _fetch(self, remote: Remote, buffer: Any) -> int:
        count = 0
        with remote_failures(remote):
            while count < len(buffer) and (data := self._file.read(len(buffer) - count)):
                buffer[count : count + len(data)] = data
                count += len(data)
        return count


def _walk(folder: Location, above: frozenset[Location]) -> Iterator[Location]:
    if (real := folder.resolve()) in above:  # A link that leads back up.
        return
    inside: dict[str, Location] = {path.name: path for path in folder.iterdir()}
    if MANIFEST in inside and (shards := _listed_shards(inside[MANIFEST])) is not None:
        del inside[MANIFEST]
        if lacking := [name for name in shards if name not in inside]:
            raise InputError.at(folder, None, f"the shard {lacking[0]} of its manifest is missing; run the parse again")
    elif SHARD_STATE in inside and any(not name.startswith(".") for name in inside):
        raise InputError.at(folder, None, "these shards are from a parse that has not finished; run it again")
    for _, path in sorted(inside.items()):
        if path.name.startswith(".") or path.name.lower().partition(".")[0] == "readme":
            continue
        if path.is_dir():
            yield from _walk(path, above | {real})
        elif path.is_file() or not path.exists():  # A broken link is reported when it is opened.
            yield path


def _listed_shards(manifest: Location) -> list[str] | None:
    """None for a file of this name that `parse` did not write."""
    try:
        with manifest.open("rb") as file:
            start = file.read(PREVIEW)
            found = json.loads(start + file.read()) if re.match(rb'\{\s*"arcvec":', start) else None
        return None if found is None else [str(entry["file"]) for entry in found["shards"]]
    except (ValueError, KeyError, TypeError, IsADirectoryError):
        return None


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


@contextmanager
def _naming_failures(path: PathLike) -> Iterator[None]:
    name = source_name(path)
    try:
        yield
    except (ArcvecError, BrokenPipeError):
        raise
    except EOFError:
        raise InputError.at(name, None, "the compressed file is cut short (truncated); fetch it again") from None
    except FileNotFoundError:
        raise MissingFileError.at(name) from None
    except (OSError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.errno is not None:
            raise FileError(f"{name[:300]}: cannot read it: {error.strerror}") from None
        raise InputError.at(name, None, f"the compressed file is damaged ({error})") from None
