"""Safe writing: a file appears whole under its name, or not at all."""

import bz2
import gzip
import io
import lzma
import os
import secrets
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, cast

from arcvec.errors import ArcvecError, FileError, SettingError
from arcvec.formats.locations import Location, PathLike, Remote, location

COMPRESSIONS = ("gz", "bz2", "xz")
UNFINISHED: set[Path] = set()  # Temporary files and folders, for a process that has to leave at once


def check_output(output: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before the long work, an output that cannot be written or that is one of the input files."""
    path = location(output)
    if output == "-" or _is_stream(path):
        return
    if path.exists() and any(_are_one(path, location(other)) for other in inputs):
        raise SettingError(f"{path}: the output is also an input; choose another name")
    if isinstance(path, Remote):
        with replacing(probe := path.parent / f".{secrets.token_hex(4)}.partial"):
            pass
        probe.unlink()
        return
    with naming_failures(output):
        if os.fspath(output).endswith(("/", os.sep)):
            raise IsADirectoryError("it must be a file, not a folder")
        _create_beside(path.resolve()).unlink()


def check_apart(folder: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse an output folder that holds an input, or that lies in one, where the next run would read it."""
    own = f"{location(folder).resolve()}/"
    for other in (f"{location(path).resolve()}/" for path in inputs if path != "-"):
        if other.startswith(own):
            raise SettingError(f"{folder}: the output folder holds some of the input; choose another")
        if own.startswith(other):
            raise SettingError(f"{folder}: the output folder lies within an input folder; choose another")


def make_folder(folder: Location, shown: object) -> None:
    """With its parents. An error names `shown`, the folder that the user gave."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"{shown}: cannot make this folder: {error.strerror or error}") from None


def _are_one(path: Location, other: Location) -> bool:
    if isinstance(path, Remote) or isinstance(other, Remote):
        return path == other
    if other == Path("-"):  # As in `arcvec parse -o text < text`
        with suppress(OSError, ValueError, AttributeError):
            return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
    return other.exists() and path.samefile(other)


@contextmanager
def replacing(output: PathLike) -> Iterator[Path]:
    """Yield an empty temporary file that takes the place of `output`, synced, if the block succeeds."""
    path = location(output).resolve()
    if _is_stream(path):
        raise FileError(f"{output}: cannot write it: this format needs a regular file")
    with naming_failures(path if isinstance(path, Remote) else output):
        temporary = _create_beside(Path(tempfile.gettempdir(), "arcvec-upload") if isinstance(path, Remote) else path)
        UNFINISHED.add(temporary)
        try:
            yield temporary
            if isinstance(path, Remote):
                path.upload(temporary)
                return
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
            UNFINISHED.discard(temporary)


@contextmanager
def open_output(output: PathLike, *, compress: bool = True) -> Iterator[BinaryIO]:
    """A safely written stream, compressed as the extension says. `-` is standard output."""
    path = location(output)
    if output == "-":
        with _standard_output() as out:
            yield out
        return
    with (
        naming_failures(path),
        nullcontext(Path(path)) if _is_stream(path) else replacing(output) as target,
        target.open("wb") as file,
        _compressing(file, compression_of(path) if compress else "") as stream,
    ):
        yield cast(BinaryIO, stream)


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    if isinstance(sys.stdout.buffer, io.FileIO):  # Under `python -u`, where a write may take only a part
        with open(sys.stdout.fileno(), "wb", closefd=False) as buffered:
            yield buffered
    else:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


def compression_of(output: PathLike) -> str:
    """The suffix of the compressor that the name asks for, or nothing."""
    suffix = location(output).suffix.lower()
    return suffix if suffix[1:] in COMPRESSIONS else ""


def compressed(parts: Iterable[bytes], suffix: str) -> bytes:
    file = io.BytesIO()
    with _compressing(file, suffix) as stream:
        cast(BinaryIO, stream).writelines(parts)
    return file.getvalue()


def _compressing(file: BinaryIO, suffix: str) -> AbstractContextManager[object]:
    # Low levels: at the default ones, compressing would take longer than parsing.
    if suffix == ".gz":
        return gzip.GzipFile("", "wb", 3, file, mtime=0)
    if suffix == ".xz":
        return lzma.LZMAFile(file, "wb", preset=1)
    return bz2.BZ2File(file, "wb") if suffix == ".bz2" else nullcontext(file)


def _is_stream(path: Location) -> bool:
    """A device or a pipe, which is written in place and must never be replaced."""
    return isinstance(path, Path) and (path.is_char_device() or path.is_fifo())


def _create_beside(path: Path) -> Path:
    if path.is_dir():
        raise IsADirectoryError("it is a folder")
    if not path.parent.is_dir():
        raise NotADirectoryError("its folder does not exist")
    temporary = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.partial")
    temporary.touch(exist_ok=False)
    return temporary


@contextmanager
def naming_failures(output: PathLike) -> Iterator[None]:
    try:
        yield
    except (ArcvecError, BrokenPipeError):
        raise
    except OSError as error:
        raise FileError(f"{output}: cannot write it: {error.strerror or error}") from None
