"""From files in any input format to Documents."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from arcvec.errors import ArgumentTypeError, InputError, require_choice, warn
from arcvec.formats.decoding import check_encoding, read_chunks
from arcvec.formats.skipping import ON_ERROR, report
from arcvec.formats.sources import Paths, named_files, plain_suffix, source_name
from arcvec.progress import Advance
from arcvec.text.cutting import MAX_LINE, text_pieces
from arcvec.text.document import Document
from arcvec.text.pieces import concatenate, split_document

INPUT_FORMATS = ("auto", "text", "lines", "tokens", "conllu", "jsonl")

Fields = tuple[str, str]  # Of a JSON line: its text and its id

_BY_SUFFIX = {".conllu": "conllu", ".conll": "conllu", ".conllx": "conllu", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_WORD_LINE = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){7}")
_UD_COMMENT = re.compile(r"#\s*(sent_id|newdoc id|global\.columns)\s*=")
_JSON_START = re.compile(r'\{\s*"[^"\\]*"\s*:')


def read(
    paths: Paths,
    *,
    input_format: str = "auto",
    text_field: str = "text",
    id_field: str = "id",
    encoding: str = "utf-8",
    on_error: str = "stop",
) -> Iterator[Document]:
    """Lazily yield one Document for each text file, JSON line or `newdoc`.

    `paths` are files, perhaps compressed, folders, URLs, or `-` for standard input. Raw text has no sentences until
    a Pipeline has run on it. With `on_error="skip"`, what is broken is left out with a warning.
    """
    return _read(paths, input_format, (text_field, id_field), encoding, on_error, None, True)


def read_pieces(
    paths: Paths,
    *,
    input_format: str = "auto",
    text_field: str = "text",
    id_field: str = "id",
    encoding: str = "utf-8",
    on_error: str = "stop",
    advance: Advance | None = None,
) -> Iterator[Document]:
    """Like `read`, in pieces of bounded size. The calls to `advance` add up to `total_bytes(paths)`."""
    return _read(paths, input_format, (text_field, id_field), encoding, on_error, advance, False)


def read_string(text: str, input_format: str = "text", id: str | None = None) -> Document:
    if not isinstance(text, str):
        raise ArgumentTypeError(f"the text must be a string, not {type(text).__name__}")
    require_choice("input_format", input_format, INPUT_FORMATS)
    if input_format == "auto":
        input_format = detect_format(text)
    if input_format in ("text", "lines"):
        return Document(id=id, raw_text=text, pending="lines" if input_format == "lines" else "text")
    text = text if input_format == "tokens" else text.removeprefix("\ufeff")
    pieces = list(_pieces([text], input_format, Document(id=id, source="the string"), "stop", ("text", "id")))
    if input_format == "jsonl" and sum(not piece.continues for piece in pieces) > 1:
        raise InputError("the string holds several JSON lines, but a Document is one of them")
    return concatenate(pieces) if pieces else Document(id=id)


def detect_format(start: str, suffix: str = "") -> str:
    """conllu, jsonl or text, from the start of the content and, if that could be either, the extension."""
    lines = [line for line in re.split("[\r\n]", start[:65536].lstrip("\ufeff")) if line.strip()]
    first = next((index for index, line in enumerate(lines) if not line.startswith("#")), len(lines))
    content = lines[first] if first < len(lines) else ""
    if _WORD_LINE.match(content) or any(map(_UD_COMMENT.match, lines[:first])):
        return "conllu"
    if first == 0 and (_JSON_START.match(content.lstrip()) or _is_json_object(content)):
        return "jsonl"
    return _BY_SUFFIX.get(suffix, "text")


def _is_json_object(line: str) -> bool:
    try:
        return line.lstrip().startswith("{") and isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _read(
    paths: Paths, input_format: str, fields: Fields, encoding: str, on_error: str, advance: Advance | None, whole: bool
) -> Iterator[Document]:
    """Checks the call at once, and reads lazily."""
    require_choice("input_format", input_format, INPUT_FORMATS)
    require_choice("on_error", on_error, ON_ERROR)
    check_encoding(encoding)
    files = named_files(paths)

    def documents() -> Iterator[Document]:
        for path, name in files:
            try:
                chunks = read_chunks(path, encoding, on_error, advance)
                start = next(chunks, "")
                if "\r" in start[:-1] and "\n" not in start:  # Lines end in a bare CR. The offsets stay the same.
                    start, chunks = start.replace("\r", "\n"), (chunk.replace("\r", "\n") for chunk in chunks)
                found = detect_format(start, plain_suffix(path)) if input_format == "auto" else input_format
                reader = _documents if whole else _pieces
                template = Document(id=name, source=source_name(path))
                yield from reader(chain([start], chunks), found, template, on_error, fields)
            except InputError as error:
                report(error, on_error, "the rest of the file")

    return documents()


def _documents(
    chunks: Iterable[str], input_format: str, template: Document, on_error: str, fields: Fields
) -> Iterable[Document]:
    if input_format == "conllu":
        from arcvec.formats.conllu_reader import conllu_documents

        return conllu_documents(_pieces(chunks, input_format, template, on_error, fields))
    if input_format == "jsonl":
        from arcvec.formats.jsonl_reader import jsonl_documents

        return jsonl_documents(chunks, template, on_error, fields)
    return [concatenate(_pieces(chunks, input_format, template, on_error, fields))]


def _pieces(
    chunks: Iterable[str], input_format: str, template: Document, on_error: str, fields: Fields
) -> Iterator[Document]:
    if input_format == "conllu":
        from arcvec.formats.conllu_reader import conllu_pieces

        return conllu_pieces(chunks, template, on_error)
    if input_format == "jsonl":
        return chain.from_iterable(map(split_document, _documents(chunks, input_format, template, on_error, fields)))
    if input_format == "text":
        return text_pieces(chunks, replace(template, pending="text"))
    pieces = _warning_of_cut_lines(text_pieces(chunks, replace(template, pending="lines")))
    if input_format == "lines":
        return pieces
    from arcvec.text.rules import split_at_spaces

    return map(split_at_spaces, pieces)


def _warning_of_cut_lines(pieces: Iterable[Document]) -> Iterator[Document]:
    warned, line_ended = False, True
    for piece in pieces:
        if not (line_ended or warned):
            warn(f"{piece.source}: a line of over {MAX_LINE:,} characters is read as several sentences")
            warned = True
        line_ended = "\n" in piece.text[len(piece.text.rstrip()) :]
        yield piece
