"""Reading other tools' vector files: word2vec text and binary, fastText `.vec` and GloVe, told apart by content."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np

from arcvec import progress
from arcvec.errors import MAX_DIM, InputError, warn
from arcvec.formats.decoding import decode_stream, split_lines, unix_newlines
from arcvec.formats.locations import PathLike
from arcvec.formats.sources import open_binary, plain_suffix, source_name, total_bytes
from arcvec.native.arrays import Floats

_MAX_WORD_BYTES = 1 << 16
_BLOCK_VALUES = 1 << 18
_SAMPLE_LINES = 100
_HEADER = re.compile(r"(?a)\s*([0-9]{1,18})[ \t]+([0-9]{1,18})\s*")
_DECIMAL = re.compile(r"[-+]?[0-9]*\.[0-9]+([eE][-+]?[0-9]+)?")
_OTHER_FILES = {
    rb"\xba\x16\x4f\x2f": "this is a fastText model; give the .vec file that goes with it",
    rb"\x80[\x02-\x05]": "this is a pickle, which arcvec never opens; in gensim, use save_word2vec_format",
    rb"\x93NUMPY": "this is a NumPy array without words; in Python, use arcvec.Vectors(words, matrix)",
    rb'.{4}\0{4}\{"': "an .arcvec file is mapped from the disk, so it cannot be compressed or piped",
}

Line = tuple[int, str]


@dataclass
class _Table:
    """The rows read so far. It grows with the data, never by what a header claims."""

    source: str
    dim: int
    unit: str  # What `places` count: "line" or "record"
    words: list[str] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    values: bytearray = field(default_factory=bytearray)

    def __post_init__(self) -> None:
        if not 1 <= self.dim <= 2 * MAX_DIM:
            raise InputError.at(self.source, 1, f"vectors need 1 to {2 * MAX_DIM} dimensions, not {self.dim}")

    def where(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.places[row]}"

    def finish(self, promised: int | None) -> tuple[list[str], Floats]:
        matrix = np.frombuffer(self.values, "<f4").reshape(-1, self.dim)
        if matrix.size and not np.isfinite([matrix.min(), matrix.max()]).all():
            row = int(np.isfinite(matrix).all(axis=1).argmin())
            cause = f"the vector of {self.words[row]!r} holds NaN or infinity; did its training diverge?"
            raise InputError(f"{self.where(row)}: {cause}")
        if promised not in (None, len(matrix)):
            advice = "is the file cut short?" if len(matrix) < (promised or 0) else "correct the header"
            raise InputError.at(self.source, 1, f"the header says {promised} words, but {len(matrix)} follow; {advice}")
        if not len(matrix):
            raise InputError.at(self.source, None, "it holds no vectors")
        if len(set(self.words)) < len(self.words):
            matrix = self._drop_repeats(matrix)
        return _composed(self.words), matrix

    def _drop_repeats(self, matrix: Floats) -> Floats:
        first: dict[str, int] = {}
        repeats = [row for row, word in enumerate(self.words) if first.setdefault(word, row) != row]
        warn(
            f"{self.where(repeats[0])}: {self.words[repeats[0]]!r} is listed again; "
            f"kept each word's first vector and dropped {len(repeats)}"
        )
        self.words = list(first)
        return matrix[list(first.values())]


def read_vector_file(path: PathLike, encoding: str = "utf-8") -> tuple[list[str], Floats]:
    """The words, all different, and their finite vectors."""
    source = source_name(path)
    with progress.bar("Reading vectors", total_bytes(path), "bytes") as advance, open_binary(path, advance) as stream:
        start = stream.peek()
        for pattern, cause in _OTHER_FILES.items():
            if re.match(pattern, start, re.DOTALL):
                raise InputError.at(source, None, cause)
        if _is_binary(start, plain_suffix(path) == ".bin"):
            return _read_binary(stream, source, encoding)
        lines = enumerate(split_lines(unix_newlines(decode_stream(stream, source, encoding)), source), 1)
        return _read_text(((number, line) for number, line in lines if line.strip(" \t\r")), source)


def looks_like_vectors(start: bytes) -> bool:
    """Whether a file's first bytes are those of a vector file rather than of prose or trees."""
    if _is_binary(start) or any(re.match(pattern, start, re.DOTALL) for pattern in _OTHER_FILES):
        return True
    text = start.decode("utf-16" if start[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    lines = [line for line in text.splitlines()[:4] if line.strip()]
    if len(lines) > 1 and _HEADER.fullmatch(lines[0]):
        return _trailing_numbers(lines[1][:-8] if len(lines[1]) > 2000 else lines[1], trim=True) > 0
    rows = lines[:-1] or lines  # The last may be cut.
    return bool(rows) and all(_trailing_numbers(row, trim=True) > 1 for row in rows)


def _is_binary(start: bytes, is_named_so: bool = False) -> bool:
    first, _, rest = start.partition(b"\n")
    if not (header := _HEADER.fullmatch(first.decode("latin-1"))):
        return False
    row = rest.lstrip(b"\r\n").partition(b"\n")[0].decode("latin-1")
    if _trailing_numbers(row, trim=True) >= min(int(header[2]), 8):
        return False
    return is_named_so or re.search("[\0-\x08\x0e-\x1f\ufffd]", rest.decode(errors="replace")) is not None


def _trailing_numbers(line: str, trim: bool = False) -> int:
    """How many fields at the end are numbers, leaving one for the word. `trim` allows for a line that is cut."""
    fields = (line.rstrip("eE+-. ") if trim else line).encode().split()[:0:-1]
    return next((count for count, value in enumerate(fields) if not _is_number(value)), len(fields))


def _is_number(value: bytes) -> bool:
    try:
        float(value)
    except ValueError:
        return False
    return b"_" not in value


def _read_text(lines: Iterator[Line], source: str) -> tuple[list[str], Floats]:
    sample = list(islice(lines, _SAMPLE_LINES))
    header = _HEADER.fullmatch(sample[0][1]) if sample else None
    rows = sample[1:] if header else sample
    if not rows:
        raise InputError.at(source, None, "it holds no vectors")
    widths = Counter(_trailing_numbers(line) for _, line in rows)
    dim = int(header[2]) if header else min(widths, key=lambda width: (width == 0, -widths[width], width))
    if not header and 2 * widths[0] > len(rows):
        raise InputError.at(source, rows[0][0], "not a vector file: expected a word and then numbers")
    if header and len(rows) > 1 and min(widths) > dim:
        raise InputError.at(source, rows[0][0], f"the header says {dim} dimensions, but the rows have {min(widths)}")
    if all(_DECIMAL.fullmatch(line.split(None, 1)[0]) for _, line in rows if line.strip()) and len(rows) > 1:
        raise InputError.at(source, rows[0][0], "the rows hold numbers but no words")
    table = _Table(source, dim, "line")
    lines = chain(rows, lines)
    while block := list(islice(lines, max(1, _BLOCK_VALUES // dim))):
        _add_lines(table, block)
    for row, word in enumerate(table.words):
        if " " in word and _DECIMAL.fullmatch(word.rpartition(" ")[2]):
            warn(f"{table.where(row)}: more than {dim} numbers, so the word was taken to be {word[:60]!r}")
            break
    return table.finish(int(header[1]) if header else None)


def _add_lines(table: _Table, block: list[Line]) -> None:
    numbers = []
    for place, line in block:
        line = line.replace("\t", " ").rstrip(" \r")
        word, _, rest = line.partition(" ")
        if not word or line.count(" ") != table.dim or "  " in line:  # Spaces in the word, or uneven ones.
            first, *fields = line.encode().rsplit(None, table.dim) or [b""]
            word, rest = first.strip().decode(), b" ".join(fields).decode()
            if len(fields) < table.dim:
                cause = f"expected a word and {table.dim} numbers, but {word[:60]!r} has {len(fields)}"
                raise InputError.at(table.source, place, cause)
        table.words.append(word)
        table.places.append(place)
        numbers.append(rest)
    try:
        table.values += np.loadtxt(numbers, "<f4", comments=None, delimiter=" ").data.cast("B")
    except ValueError:
        for (place, _), rest in zip(block, numbers, strict=True):
            if bad := next((value for value in rest.split(" ") if not _is_number(value.encode())), None):
                cause = f"expected a word and {table.dim} numbers, but {bad[:60]!r} is not a number"
                raise InputError.at(table.source, place, cause) from None
        raise InputError.at(table.source, block[0][0], "a number from here on cannot be read") from None


def _read_binary(stream: io.BufferedReader, source: str, encoding: str) -> tuple[list[str], Floats]:
    promised, dim = map(int, stream.readline().split())
    table = _Table(source, dim, "record")
    undecodable = []
    data, at, size = b"", 0, 4 * dim
    while chunk := stream.read(4 * _BLOCK_VALUES):
        data, at = data[at:] + chunk, 0
        view = memoryview(data)
        while 0 <= (space := data.find(b" ", at)) < len(data) - size:
            spelling = data[at:space].lstrip(b"\n")
            try:
                table.words.append(spelling.decode(encoding))
            except UnicodeDecodeError:  # word2vec cuts long words at a number of bytes.
                undecodable.append(len(table.words))
                table.words.append(spelling.decode(encoding, "replace"))
            at = space + 1 + size
            table.values += view[space + 1 : at]
        if len(data) - at > _MAX_WORD_BYTES + size:
            break
    if data[at:].strip():
        cause = "it is incomplete; the file is cut short, or its header is wrong"
        raise InputError(f"{source}, record {len(table.words) + 1}: {cause}")
    table.places = list(range(1, len(table.words) + 1))
    if undecodable and len(table.words) == promised:
        more = f" (and {len(undecodable) - 1} more like it; try --encoding)" if len(undecodable) > 1 else ""
        shown = table.words[undecodable[0]]
        warn(f"{table.where(undecodable[0])}: the word is not valid {encoding.upper()}; read as {shown!r}{more}")
    return table.finish(promised)


def _composed(words: list[str]) -> list[str]:
    """The words in NFC, like all other text, except where that would make two of them one."""
    if unicodedata.is_normalized("NFC", "\n".join(words)):
        return words
    taken = set(words)
    for row, word in enumerate(words):
        if (composed := unicodedata.normalize("NFC", word)) not in taken:
            taken.add(composed)
            words[row] = composed
    return words
