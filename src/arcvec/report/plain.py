"""Annotated text without its annotation."""

from itertools import pairwise

from arcvec.errors import warn
from arcvec.formats.conllu_writer import require_words
from arcvec.text.document import Document
from arcvec.text.misc import space_after
from arcvec.text.surface import paragraph_starts


class TextWriter:
    """Running text, with a blank line between paragraphs and documents."""

    def __init__(self) -> None:
        self._gap: str | None = None  # What the last piece still owes if its paragraph goes on
        self._ending = ""

    def format(self, piece: Document) -> bytes:
        require_words(piece)
        if not piece.word_count:
            return b""
        gap = ""
        if self._gap is not None:
            goes_on = piece.continues and not paragraph_starts(piece)[0]
            gap = self._gap if goes_on else "\n" * (2 - self._ending.count("\n"))
        self._ending = piece.text[len(piece.text.rstrip()) :]
        self._gap = "" if self._ending else space_after(piece.surface.misc[-1])
        return (gap + piece.text).encode()

    def finish(self) -> bytes:
        return b"" if self._gap is None or "\n" in self._ending else b"\n"


class TokensWriter:
    """One sentence a line, with a space between its words."""

    def __init__(self) -> None:
        self._warned = False

    def format(self, piece: Document) -> bytes:
        require_words(piece)
        forms = [form or "_" for form in piece.form.tolist()]
        words = ["_".join(form.split()) or "_" for form in forms]
        if words != forms and not self._warned:
            warn(f"{piece.source}: the tokens format allows no spaces in words; wrote _ for them")
            self._warned = True
        return "".join(" ".join(words[start:end]) + "\n" for start, end in pairwise(piece.bounds.tolist())).encode()

    def finish(self) -> bytes:
        return b""
