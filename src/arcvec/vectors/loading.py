"""Opening vectors in any supported format."""

from arcvec.formats.container import locate, read_container
from arcvec.formats.output import PathLike
from arcvec.vectors.storage import KIND, StoredVectors
from arcvec.vectors.vectors import Vectors


def load_vectors(path: PathLike) -> Vectors:
    """Open a bundled name or a file."""
    return StoredVectors(read_container(locate(path), KIND))


def as_vectors(vectors: Vectors | PathLike) -> Vectors:
    return vectors if isinstance(vectors, Vectors) else load_vectors(vectors)
