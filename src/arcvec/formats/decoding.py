"""From a file's bytes to its text and its lines. This does not load Numba."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from arcvec.errors import MAX_LINE_CHARACTERS, InputError, SettingError
from arcvec.formats.locations import PathLike
from arcvec.formats.skipping import report
from arcvec.formats.sources import PREVIEW, open_binary, source_name
from arcvec.progress import Advance

SKIPPED_LINE = "\0"  # Stands in for a line that could not be decoded: white space in text, a fault in CoNLL-U.
_CHUNK = 1 << 18
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # Before UTF-16, whose mark it starts with.
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_NOT_TEXT = {
    rb"%PDF-\d": "this is a PDF; extract its text first, for example with pdftotext",
    rb"PK\x03\x04": "this is a ZIP archive or an office document; unpack it, or save it as plain text",
    rb"\xd0\xcf\x11\xe0": "this is an office document; save it as plain text",
    rb"\x28\xb5\x2f\xfd": "this is compressed with Zstandard; use gzip, bzip2 or xz, or unpack it",
    rb".{257}ustar[\0 ]": "this is a tar archive; unpack it and give the folder",
    rb'.{4}\0{4}\{"': "this is a model or a vector file, not text",
}
_UNDECODED_LINE = re.compile("^[^\n\udc80-\udcff]*+[\udc80-\udcff].*", re.MULTILINE)


def read_chunks(
    path: PathLike, encoding: str = "utf-8", on_error: str = "stop", advance: Advance | None = None
) -> Iterator[str]:
    """The file's text in chunks of any length, without a byte-order mark and with its line ends as they are."""
    with open_binary(path, advance) as stream:
        yield from decode_stream(stream, source_name(path), encoding, on_error)


def read_lines(path: PathLike, encoding: str = "utf-8", advance: Advance | None = None) -> Iterator[tuple[int, str]]:
    """Each line, blank ones too, with its number and without its end."""
    return enumerate(split_lines(unix_newlines(read_chunks(path, encoding, advance=advance)), source_name(path)), 1)


def decode_stream(stream: BinaryIO, source: str, encoding: str = "utf-8", on_error: str = "stop") -> Iterator[str]:
    """`read_chunks` for a stream that `open_binary` gave."""
    encoding = check_encoding(encoding)
    data = stream.read(_CHUNK)
    for pattern, cause in _NOT_TEXT.items():
        if re.match(pattern, data, re.DOTALL):
            raise InputError.at(source, None, cause)
    if mark := next((mark for mark in _MARKS if data.startswith(mark)), None):
        encoding, data = _MARKS[mark], data[len(mark) :]
    elif not encoding.startswith(("utf-16", "utf-32")) and data[:PREVIEW].count(0) > 1 + len(data[:PREVIEW]) / 8:
        raise InputError.at(
            source, None, "not text; if it is UTF-16 without a byte-order mark, use --encoding utf-16-le"
        )
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    while True:
        if on_error == "skip" and encoding == "utf-8":
            data += stream.readline(_CHUNK)  # So that a bad line can be dropped whole.
        state = decoder.getstate()
        try:
            text = decoder.decode(data, not data)
        except UnicodeError as error:
            if on_error != "skip" or encoding != "utf-8":
                raise _undecodable(error, source, line, encoding) from None
            decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
            decoder.setstate(state)
            text = decoder.decode(data, not data)
            for number, content in enumerate(text.split("\n"), line):
                if _UNDECODED_LINE.match(content):
                    report(_undecodable(UnicodeError(), source, number, encoding), on_error, "the line")
            text = _UNDECODED_LINE.sub(SKIPPED_LINE, text)
            decoder.errors = "strict"
        if text:
            yield text
        if not data:
            return
        line += text.count("\n")
        data = stream.read(_CHUNK)


def check_encoding(encoding: str) -> str:
    """The encoding's standard name."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError, TypeError):
        raise SettingError(f"unknown encoding {encoding!r}; try utf-8, cp1252, latin-1 or utf-16") from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def unix_newlines(chunks: Iterable[str]) -> Iterator[str]:
    """CRLF as LF, and CR too in a file that starts without any LF."""
    held = ""
    only_returns = None
    for chunk in chunks:
        chunk = held + chunk
        if only_returns is None:
            only_returns = "\n" not in chunk and "\r" in chunk[:-1]
        held = "\r" if chunk.endswith("\r") else ""
        if "\r\r" in chunk and not only_returns:  # A file that was turned into CRLF twice
            chunk = "\n".join(line.rstrip("\r") for line in chunk.split("\n"))
        elif "\r" in chunk:
            chunk = chunk.removesuffix("\r").replace("\r\n", "\n")
        yield chunk.replace("\r", "\n") if only_returns else chunk


def split_lines(chunks: Iterable[str], source: str) -> Iterator[str]:
    """The lines of chunked text. Only LF ends one."""
    unfinished: list[str] = []
    number, length = 1, 0
    for chunk in chunks:
        *lines, rest = chunk.split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            number, length = number + len(lines), 0
            yield from lines
        unfinished.append(rest)
        if (length := length + len(rest)) > MAX_LINE_CHARACTERS:
            raise InputError.at(source, number, f"a line may have at most {MAX_LINE_CHARACTERS:,} characters")
    if last := "".join(unfinished):
        yield last


def _undecodable(error: UnicodeError, source: str, line: int, encoding: str) -> InputError:
    if isinstance(error, UnicodeDecodeError):
        line += error.object[: error.start].decode(encoding, "replace").count("\n")
    example = "cp1252" if encoding == "utf-8" else "utf-8"
    cause = f"not valid {encoding.upper()}; name the file's encoding with --encoding (for example {example})"
    return InputError.at(source, line, cause)
