"""Finding, opening, decompressing and decoding input files. Every reader starts here. This does not load Numba."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

from arcvec.errors import (
    MAX_LINE_CHARACTERS,
    ArcvecError,
    ArgumentTypeError,
    FileError,
    InputError,
    MissingFileError,
    SettingError,
)
from arcvec.formats.locations import Location, PathLike, Remote, location, remote_failures, stamp
from arcvec.formats.skipping import report
from arcvec.progress import Advance

Paths = PathLike | Iterable[PathLike]

STDIN = Path("-")
MANIFEST, SHARD_STATE = "manifest.json", ".arcvec-shards"  # In a folder that `parse` has written
SKIPPED_LINE = "\0"  # Stands in for a line that could not be decoded: white space in text, a fault in CoNLL-U.

_CHUNK = 1 << 18
_PREVIEW = 1 << 12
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


def named_files(paths: Paths) -> list[tuple[Location, str | None]]:
    """Each file with its document id: the path within the folder, or the name of a file that was given itself."""
    given = [paths] if isinstance(paths, str | os.PathLike) or not isinstance(paths, Iterable) else list(paths)
    found: list[tuple[Location, str | None]] = []
    for entry in given:
        if not isinstance(entry, str | os.PathLike):
            raise ArgumentTypeError(f"expected a path, not {type(entry).__name__}")
        path = location(entry)
        with _naming_failures(path):
            if path == STDIN:
                found.append((path, None))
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
        stream: Any = io.BufferedReader(_Filling(file, advance, place if isinstance(place, Remote) else None), _PREVIEW)
        start = stream.peek(10)
        unpacked: Any = None
        if start.startswith(b"\x1f\x8b"):
            unpacked = gzip.GzipFile(fileobj=stream)
        elif start.startswith(b"\xfd7zXZ\0"):
            unpacked = lzma.LZMAFile(stream)  # noqa: SIM115
        elif re.match(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", start):
            unpacked = bz2.BZ2File(stream)
        yield stream if unpacked is None else io.BufferedReader(_Filling(stack.enter_context(unpacked), None), _PREVIEW)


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
    elif not encoding.startswith(("utf-16", "utf-32")) and data[:_PREVIEW].count(0) > 1 + len(data[:_PREVIEW]) / 8:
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
        if "\r" in chunk:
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
    if SHARD_STATE in inside and not inside.pop(MANIFEST, None):
        if not any(not name.startswith(".") for name in inside):
            return
        raise InputError.at(folder, None, "these shards are from a parse that has not finished; run it again")
    for _, path in sorted(inside.items()):
        if path.name.startswith(".") or path.name.lower().partition(".")[0] == "readme":
            continue
        if path.is_dir():
            yield from _walk(path, above | {real})
        elif path.is_file() or not path.exists():  # A broken link is reported when it is opened.
            yield path


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _undecodable(error: UnicodeError, source: str, line: int, encoding: str) -> InputError:
    if isinstance(error, UnicodeDecodeError):
        line += error.object[: error.start].decode(encoding, "replace").count("\n")
    example = "cp1252" if encoding == "utf-8" else "utf-8"
    cause = f"not valid {encoding.upper()}; name the file's encoding with --encoding (for example {example})"
    return InputError.at(source, line, cause)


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
