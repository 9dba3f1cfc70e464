"""Converting between vector formats, or between tree formats."""

from typing import Any

from arcvec import progress
from arcvec.errors import SettingError, require_choice
from arcvec.formats.locations import PathLike
from arcvec.formats.output import check_output, open_output
from arcvec.formats.sources import input_files, plain_suffix, source_name, total_bytes
from arcvec.formats.vector_writer import projector_words_path
from arcvec.vectors.loading import load_vectors
from arcvec.vectors.saving import VECTOR_FORMATS, vector_format
from arcvec.workflows.file_kinds import holds_arrays, resolve

_TREE_FORMATS = ("conllu", "jsonl", "tree", "svg", "text", "tokens")


def convert(
    source: PathLike,
    output: PathLike,
    *,
    output_format: str | None = None,
    input_format: str = "auto",
    encoding: str = "utf-8",
    on_error: str = "stop",
    part: str | None = None,
    precision: str = "float32",
    max_words: int | None = None,
) -> dict[str, Any]:
    """Write `source` in `output_format`, or in the format that the extension of `output` names.

    `part`, `precision` and `max_words` are for vectors; `input_format` and `on_error` are for trees. Returns the
    format and the number of words written.
    """
    if output_format is not None:
        require_choice("output_format", output_format, VECTOR_FORMATS + _TREE_FORMATS)
    wanted = output_format or plain_suffix(output).removeprefix(".")
    file = resolve(source)
    is_vectors = holds_arrays(file) if input_format == "auto" else False
    if is_vectors is None or (not is_vectors and (output_format or wanted != "txt")):  # A .txt file may be either.
        is_vectors = wanted in VECTOR_FORMATS
    inputs = input_files(file)
    check_output(output, inputs)

    if not is_vectors:
        if (part, precision, max_words) != (None, "float32", None):
            raise SettingError(f"part, precision and max_words are for vectors, and {source_name(source)} holds none")
        output_format = output_format or ("text" if wanted == "txt" else None)
        return _convert_trees(file, output, output_format, input_format, encoding, on_error)

    if wanted in _TREE_FORMATS:
        raise SettingError(f"vectors cannot become {wanted}; their formats are {', '.join(VECTOR_FORMATS)}")
    output_format = vector_format(output, output_format)
    if output_format == "tsv":
        check_output(projector_words_path(output), inputs)
    vectors = load_vectors(source, encoding=encoding)
    vectors = vectors if part is None else vectors.part(part)
    vectors.save(output, output_format=output_format, precision=precision, max_words=max_words)
    return {"output_format": output_format, "words": min(len(vectors), max_words or len(vectors))}


def _convert_trees(
    source: PathLike, output: PathLike, output_format: str | None, input_format: str, encoding: str, on_error: str
) -> dict[str, Any]:
    # These load Numba, which vectors do without.
    from arcvec.formats.reading import read_pieces
    from arcvec.report.plain import TextWriter, TokensWriter
    from arcvec.report.writers import Writer, implied_format, writer_for

    output_format = output_format or implied_format(output)
    plain: dict[str, Writer] = {"text": TextWriter(), "tokens": TokensWriter()}
    writer = plain.get(output_format) or writer_for(output_format)
    words = 0
    with progress.bar("Converting", total_bytes(source), "bytes") as advance:
        pieces = read_pieces(source, input_format=input_format, encoding=encoding, on_error=on_error, advance=advance)
        with open_output(output) as file:
            for piece in pieces:
                file.write(writer.format(piece))
                words += piece.word_count
            file.write(writer.finish())
    return {"output_format": output_format, "words": words}
