"""Writing vectors in the format that a name asks for."""

import numpy as np

from arcvec.errors import SettingError, require_choice, require_count
from arcvec.formats.container import PRECISIONS
from arcvec.formats.extensions import check_extension
from arcvec.formats.locations import PathLike
from arcvec.formats.sources import plain_suffix
from arcvec.formats.vector_writer import write_vector_file
from arcvec.vectors.inflections import Inflections, keep_rows, select_rows, with_inflections
from arcvec.vectors.storage import write_stored
from arcvec.vectors.vectors import Vectors

VECTOR_FORMATS = ("arcvec", "vec", "bin", "txt", "tsv")


def vector_format(path: PathLike, output_format: str | None = None) -> str:
    """Choose the format to write. Call this before long work, since it refuses a name that gives none."""
    if output_format is None:
        output_format = "vec" if path == "-" else plain_suffix(path).removeprefix(".")
        if output_format not in VECTOR_FORMATS:
            raise SettingError(f"{path}: the name of a vector file must end in .{', .'.join(VECTOR_FORMATS)}")
    require_choice("output_format", output_format, VECTOR_FORMATS)
    if output_format == "arcvec" and (path == "-" or str(path).lower().endswith((".gz", ".bz2", ".xz"))):
        raise SettingError(f"{path}: an .arcvec file is mapped from the disk, so it cannot be compressed or piped")
    check_extension(path, output_format, was_asked_for=True)
    return output_format


def save_vectors(
    vectors: Vectors,
    path: PathLike,
    *,
    output_format: str | None = None,
    precision: str = "float32",
    max_words: int | None = None,
) -> None:
    """Write vectors to a file. The arguments are those of `Vectors.save`."""
    output_format = vector_format(path, output_format)
    require_choice("precision", precision, PRECISIONS)
    if precision != "float32" and output_format != "arcvec":
        raise SettingError(f"only .arcvec files can have the precision {precision}")
    vectors = most_frequent(vectors, max_words)
    if output_format == "arcvec":
        write_stored(vectors, path, precision)
    else:
        write_vector_file(path, vectors.words, vectors.matrix, output_format)


def most_frequent(vectors: Vectors, max_words: int | None) -> Vectors:
    """Keep the most frequent words, in their order; without counts, the first ones. All values are checked anew."""
    if max_words is None:
        return with_inflections(select_rows(vectors, slice(vectors._lemma_count)), Inflections.of(vectors))
    require_count("max_words", max_words, 1)
    counts = vectors.counts
    by_frequency = np.arange(len(vectors)) if counts is None else np.argsort(-counts, kind="stable")
    return keep_rows(vectors, np.sort(by_frequency[:max_words]))
