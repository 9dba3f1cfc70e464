"""Opening vectors in any supported format."""

import os

from arcvec.errors import ArgumentTypeError, InputError
from arcvec.formats.container import is_container, locate, read_container
from arcvec.formats.decoding import check_encoding
from arcvec.formats.locations import PathLike
from arcvec.formats.sources import STDIN, source_name
from arcvec.formats.vector_reader import read_vector_file
from arcvec.vectors.storage import KIND, read_stored
from arcvec.vectors.vectors import Vectors


def load_vectors(path: PathLike, *, encoding: str = "utf-8") -> Vectors:
    """Open a bundled name, an `.arcvec` file, or a word2vec, fastText `.vec` or GloVe file, compressed or not."""
    if not isinstance(path, str | os.PathLike):
        raise ArgumentTypeError(f"expected the path or name of some vectors, not {type(path).__name__}")
    file = STDIN if path == "-" else locate(path)
    if file.is_dir():
        raise InputError.at(path, None, "this is a folder; give one vector file")
    if is_container(file):
        vectors = read_stored(read_container(file, KIND))
    else:
        try:
            vectors = Vectors(*read_vector_file(file, check_encoding(encoding)))
        except InputError:
            if file.suffix.lower() == ".arcvec":
                raise InputError.at(path, None, "not an .arcvec file, or damaged or cut short") from None
            raise
    vectors._source = source_name(path)
    return vectors


def as_vectors(vectors: Vectors | PathLike) -> Vectors:
    """Open vectors that are given by path or name, and pass on those that are open already."""
    return vectors if isinstance(vectors, Vectors) else load_vectors(vectors)
