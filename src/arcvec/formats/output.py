"""Safe writing: a file appears whole under its name, or not at all."""

import bz2
import gzip
import lzma
import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, cast

from arcvec.errors import ArcvecError, FileError, SettingError

PathLike = str | os.PathLike[str]


def check_output(output: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before the long work, an output that cannot be written or that is one of the input files."""
    path = Path(output)
    if output == "-" or _is_stream(path):
        return
    if path.exists() and any(Path(other).exists() and path.samefile(other) for other in inputs):
        raise SettingError(f"{output}: the output is also an input; choose another name")
    with _naming_failures(output):
        _create_beside(path.resolve()).unlink()


@contextmanager
def replacing(output: PathLike) -> Iterator[Path]:
    """Yield an empty temporary file that takes the place of `output`, synced, if the block succeeds."""
    path = Path(output).resolve()
    if _is_stream(path):
        raise FileError(f"{output}: cannot write it: this format needs a regular file")
    with _naming_failures(output):
        temporary = _create_beside(path)
        try:
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def open_output(output: PathLike) -> Iterator[BinaryIO]:
    """A safely written stream, compressed as the extension says. `-` is standard output."""
    path = Path(output)
    if output == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with (
        _naming_failures(output),
        nullcontext(path) if _is_stream(path) else replacing(output) as target,
        target.open("wb") as file,
        _compressing(file, path.suffix.lower()) as stream,
    ):
        yield cast(BinaryIO, stream)


def _compressing(file: BinaryIO, suffix: str) -> AbstractContextManager[object]:
    # Low levels: at the default ones, compressing would take longer than parsing.
    if suffix == ".gz":
        return gzip.GzipFile("", "wb", 3, file, mtime=0)
    if suffix == ".xz":
        return lzma.LZMAFile(file, "wb", preset=1)
    return bz2.BZ2File(file, "wb") if suffix == ".bz2" else nullcontext(file)


def _is_stream(path: Path) -> bool:
    """A device or a pipe, which is written in place and must never be replaced."""
    return path.is_char_device() or path.is_fifo()


def _create_beside(path: Path) -> Path:
    if path.is_dir():
        raise IsADirectoryError("it is a folder")
    if not path.parent.is_dir():
        raise NotADirectoryError("its folder does not exist")
    temporary = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.partial")
    temporary.touch(exist_ok=False)
    return temporary


@contextmanager
def _naming_failures(output: PathLike) -> Iterator[None]:
    try:
        yield
    except (ArcvecError, BrokenPipeError):
        raise
    except OSError as error:
        raise FileError(f"{output}: cannot write it: {error.strerror or error}") from None
