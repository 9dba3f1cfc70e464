"""Telling vector files and models from text."""

from pathlib import Path

from arcvec.formats.container import is_container, locate
from arcvec.formats.locations import Location, PathLike
from arcvec.formats.sources import open_binary, plain_suffix
from arcvec.formats.vector_reader import looks_like_vectors


def resolve(path: PathLike) -> Location:
    """The file or folder behind a path or a bundled name."""
    return Path("-") if path == "-" else locate(path)


def holds_arrays(file: Location) -> bool | None:
    """Whether this is a vector file or a model, rather than text or trees. None for a pipe, which cannot be tried."""
    if file.is_dir():
        return False
    if not file.is_file() or file == Path("-"):
        return None
    if is_container(file) or plain_suffix(file) in (".arcvec", ".vec", ".bin"):
        return True
    with open_binary(file) as stream:
        return looks_like_vectors(stream.peek())
