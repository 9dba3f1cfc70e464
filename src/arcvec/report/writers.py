"""One writer for each way to show annotated text."""

from typing import Protocol

from arcvec.errors import MAX_SVG_WORDS, InputError, require_choice
from arcvec.formats.conllu_writer import ConlluWriter, require_words
from arcvec.formats.locations import PathLike
from arcvec.formats.sentence_numbers import SentenceNumbers
from arcvec.formats.sources import plain_suffix
from arcvec.report.svg import Diagram, diagrams, stack_diagrams
from arcvec.report.tree import draw_trees
from arcvec.text.document import Document

OUTPUT_FORMATS = ("conllu", "jsonl", "tree", "svg")

_BY_SUFFIX = {".conll": "conllu", ".ndjson": "jsonl", **{f".{name}": name for name in OUTPUT_FORMATS}}


class Writer(Protocol):
    """Give `format` the pieces in order, write what it returns, and then what `finish` returns."""

    def format(self, piece: Document) -> bytes: ...

    def finish(self) -> bytes: ...


class TreeWriter:
    def format(self, piece: Document) -> bytes:
        require_words(piece)
        return draw_trees(piece).encode()

    def finish(self) -> bytes:
        return b""


class SvgWriter:
    """An image states its size first, so everything is held until the end."""

    def __init__(self) -> None:
        self._drawn: list[Diagram] = []
        self._words = 0

    def format(self, piece: Document) -> bytes:
        require_words(piece)
        self._words += piece.word_count
        if self._words > MAX_SVG_WORDS:
            cause = f"one SVG image holds at most {MAX_SVG_WORDS:,} words; draw a part, or use the tree format"
            raise InputError.at(piece.source or "the document", None, cause)
        self._drawn += diagrams(piece)
        return b""

    def finish(self) -> bytes:
        return stack_diagrams(self._drawn).encode()


def writer_for(output_format: str, numbers: SentenceNumbers | None = None) -> Writer:
    require_choice("output_format", output_format, OUTPUT_FORMATS)
    if output_format == "jsonl":
        from arcvec.formats.jsonl_writer import JsonlWriter

        return JsonlWriter(numbers)
    return (
        ConlluWriter(numbers) if output_format == "conllu" else TreeWriter() if output_format == "tree" else SvgWriter()
    )


def implied_format(path: PathLike | None) -> str:
    """The format that an output's extension names, looking past that of a compressor; otherwise conllu."""
    return _BY_SUFFIX.get(plain_suffix(path or "-"), "conllu")
