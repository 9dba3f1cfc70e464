"""Cutting raw text into pieces of some thousand words. Cuts depend only on the content."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from arcvec.text.document import Document
from arcvec.text.misc import VISIBLE, WHITE

LONG_LINE = 200  # Characters. Nobody wraps text this wide, so such a line is a paragraph.
MAX_LINE = 1_000_000  # Characters. Where each line is a sentence, a longer one is cut.
_SHORTEST, _LONGEST = 48_000, 80_000  # Characters in a piece of running text
_END = r"""[.!?…。！？؟।]["'”’»)\]]*"""
# From the safest place to the last resort. A cut comes after the match and all the white space that follows it.
_CUTS = [
    re.compile(pattern)
    for pattern in (
        r"\n[^\S\n]*\n",
        r"\n(?<=[.!?\"”)。]\n)(?![a-z])|\n(?<=[.!?\"”)。][ \r]\n)(?![a-z])",
        rf"(?<=[^\W\dA-Z]{{5}}){_END}\s+(?=[^\W\da-z])",
        rf"[。！？](?=\w)|{_END}\s",
        r"\n",
        rf"[{WHITE}]",
        r"(?<=.)(?=\w)",
    )
]

_LINE_END = re.compile(r"\n")


def text_pieces(chunks: Iterable[str], template: Document) -> Iterator[Document]:
    """Pending copies of `template` that share out the text. How the text comes in chunks makes no difference."""
    source = iter(chunks)
    by_line = template.pending == "lines"
    reach = _LONGEST + (MAX_LINE if by_line else 0) + 2 * LONG_LINE
    text, start, ended, wanted = "", 0, False, reach
    while True:
        if not ended and len(text) - start < wanted:
            parts = [text[start:]]
            size = len(parts[0])
            while size < 2 * wanted and not (ended := (chunk := next(source, None)) is None):
                parts.append(chunk or "")
                size += len(parts[-1])
            text, start = "".join(parts), 0
        first = _next_visible(text, start)
        cut = len(text) if len(text) - first <= _LONGEST else _next_visible(text, _find_cut(text, first, by_line))
        if not ended and max(first + reach, cut + LONG_LINE) > len(text):
            wanted = len(text) - start + reach  # A long run of white space
            continue
        yield replace(template, raw_text=text[start:cut])
        if cut == len(text):
            return
        template = replace(template, continues=True, mid_paragraph=not _ends_paragraph(text, start, cut, by_line))
        start, wanted = cut, reach


def _next_visible(text: str, start: int) -> int:
    found = VISIBLE.search(text, start)
    return found.start() if found else len(text)


def _find_cut(text: str, first: int, by_line: bool) -> int:
    low, high = first + _SHORTEST, first + _LONGEST
    if by_line:
        if found := _LINE_END.search(text, low, low + MAX_LINE):
            return found.end()
        if len(text) <= low + MAX_LINE:
            return len(text)
        low, high = low + MAX_LINE, high + MAX_LINE
    return next((found.end() for pattern in _CUTS if (found := pattern.search(text, low, high))), high)


def _ends_paragraph(text: str, start: int, cut: int, by_line: bool) -> bool:
    end = cut
    while not VISIBLE.match(text, end - 1):
        end -= 1
    breaks = text.count("\n", end, cut)
    if breaks != 1 or by_line:
        return breaks > 1
    around = text[max(start, end - 20 * LONG_LINE) : cut + LONG_LINE]
    return max(map(len, around.split("\n"))) >= LONG_LINE
