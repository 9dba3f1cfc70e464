"""word2vecf's files: one `word context` pair a line, and vocabularies of `token count` lines."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from arcvec.errors import InputError
from arcvec.formats.decoding import SKIPPED_LINE, read_chunks, split_lines, unix_newlines
from arcvec.formats.locations import PathLike
from arcvec.formats.output import open_output
from arcvec.formats.skipping import report
from arcvec.formats.sources import source_name
from arcvec.formats.vector_writer import _without_spaces
from arcvec.native.arrays import Ints, Longs
from arcvec.progress import Advance
from arcvec.text.joining import Field, join_rows
from arcvec.text.strings import Column, Strings

VOCABULARY_SUFFIXES = (".wv", ".cv")

_PIECE_LINES = 1 << 15


class Pairs(NamedTuple):
    words: Column
    contexts: Column


def read_pairs(
    path: PathLike, encoding: str = "utf-8", on_error: str = "stop", advance: Advance | None = None
) -> Iterator[Pairs]:
    """The pairs in pieces of bounded size. Blank lines are ignored."""
    lines = enumerate(split_lines(unix_newlines(read_chunks(path, encoding, on_error, advance)), source_name(path)), 1)
    while piece := list(islice(lines, _PIECE_LINES)):
        tokens: list[str] = []
        for number, line in piece:
            fields = line.split()
            if len(fields) != 2:  # Only ASCII spaces part the fields; a word may hold a no-break space.
                fields = [field.decode() for field in line.encode().split()]
            if len(fields) == 2:
                tokens += fields
            elif line.strip() and line != SKIPPED_LINE:
                cause = f"a line of a pair file holds a word and a context, but this one has {len(fields)} fields"
                report(InputError.at(source_name(path), number, cause), on_error, "the line")
        yield Pairs(Column.of(tokens[0::2]), Column.of(tokens[1::2]))


def write_pairs(
    path: PathLike, words: Sequence[str], contexts: Sequence[str], pairs: Iterable[tuple[Ints, Ints]]
) -> None:
    """Write the pairs, which index `words` and `contexts`, and their vocabularies as PATH.wv and PATH.cv."""
    tables = [Strings.of(_without_spaces(names, path)) for names in (words, contexts)]
    counts = [np.zeros(len(table), np.int64) for table in tables]
    with open_output(path) as file:
        for ids in pairs:
            for side in (0, 1):
                np.add.at(counts[side], ids[side], 1)
            file.write(_lines(Column(ids[0], tables[0]).compact(), Column(ids[1], tables[1]).compact()))
    if path != "-":
        for suffix, table, seen in zip(VOCABULARY_SUFFIXES, tables, counts, strict=True):
            used = np.flatnonzero(seen)
            with open_output(os.fspath(path) + suffix) as file:
                file.write(_lines(Column(used.astype(np.int32), table), seen[used]))


def _lines(first: Column, second: Column | Longs) -> bytes:
    rows = join_rows([Field(first, " "), Field(second, "\n")])
    return rows.data[: rows.offsets[-1]].tobytes()
