"""What line breaks say about sentences and paragraphs, and the bound on a sentence's length."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from arcvec.native.arrays import Array, Bools, Bytes, Longs
from arcvec.text.cutting import LONG_LINE
from arcvec.text.document import Document
from arcvec.text.unicode import NormalText

SENTENCE, PARAGRAPH = 1, 2  # The bits of `marks`, which say what each token starts
MAX_SENTENCE = 300  # Tokens. Running text is cut where its punctuation gives no shorter sentence.

_TOKENS_IN_LONG_LINE = 20  # One long URL does not show that a text is unwrapped.
_NARROWEST_WRAP = 40
_BULLETS = ("- ", "* ", "•", "·", "‣", "▪", "◦")


@dataclass(frozen=True)
class _Breaks:
    """One row for each pair of neighbouring lines that hold tokens."""

    token: Longs  # The first one after the break
    blank: Bools  # With a blank line between
    unwrapped: Bools  # Among lines of which one is too long to have been wrapped
    early: Bools  # The line ends well short of the margin
    narrow: Bools  # No line near it is wide enough to show a margin
    line: Longs  # The numbers of the lines; one more than there are rows


def layout_marks(piece: Document, text: NormalText, starts: Longs, lines_unless_wrapped: bool = False) -> Bytes:
    """SENTENCE and PARAGRAPH for each token that must start one, whatever the words say.

    `lines_unless_wrapped` also ends a sentence at any line break that does not look like hard wrapping.
    """
    marks = np.zeros(len(starts), np.uint8)
    marks[:1] = SENTENCE if piece.mid_paragraph else SENTENCE | PARAGRAPH
    breaks = _find_breaks(text, starts)
    if breaks is None:
        return marks
    if piece.pending == "lines":
        marks[breaks.token] = SENTENCE
    elif lines_unless_wrapped:
        marks[breaks.token[breaks.unwrapped | breaks.early | breaks.narrow]] = SENTENCE
    elif not breaks.blank.all():
        flags = breaks.unwrapped.tolist(), (breaks.early & ~breaks.narrow).tolist()
        lines = list(map(text.text.split("\n").__getitem__, breaks.line.tolist()))
        marks[breaks.token] = list(map(_line_mark, lines, lines[1:], *flags))
    marks[breaks.token[breaks.blank]] = SENTENCE | PARAGRAPH
    return marks


def _line_mark(before: str, after: str, unwrapped: bool, early: bool) -> int:
    last, first = before.rstrip()[-1:], after.lstrip()[:2]
    if first[:1].islower() and (last.isalpha() or last == ","):
        return 0
    if unwrapped:
        return SENTENCE | PARAGRAPH
    if first.startswith(_BULLETS):
        return SENTENCE * (early or last == ":" or before.lstrip().startswith(_BULLETS))
    return SENTENCE * (early and last != "," and not first[:1].islower())


def _find_breaks(text: NormalText, starts: Longs) -> _Breaks | None:
    newlines = np.flatnonzero(text.data == ord("\n"))
    edges = np.concatenate([[0], np.searchsorted(starts, newlines), [len(starts)]])
    tokens = edges[1:] - edges[:-1]
    line = np.flatnonzero(tokens)
    if len(line) < 2:
        return None
    line_ends = np.concatenate([[-1], newlines, [len(text.data)]])
    if len(text.data) > len(text.text):
        line_ends -= np.searchsorted(np.flatnonzero(text.data & 0xC0 == 0x80), line_ends)
    widths = line_ends[line + 1] - line_ends[line] - 1
    widths[(widths >= LONG_LINE) & (tokens[line] < _TOKENS_IN_LONG_LINE)] = 0
    blank = line[1:] - line[:-1] > 1
    opens_block = np.append(True, blank)
    margin = np.maximum.reduceat(widths, np.flatnonzero(opens_block))[np.cumsum(opens_block)[:-1] - 1]
    token = edges[line[1:]]
    early = (widths[:-1] < 0.6 * margin) & (widths[:-1] > 0)
    for row in np.flatnonzero(early & (margin < LONG_LINE) & ~blank).tolist():  # The next word may not have fitted.
        word = text.data[starts[token[row]] :][:LONG_LINE].tobytes().split(maxsplit=1)[0]
        early[row] = widths[row] + len(word.decode(errors="ignore")) < 0.8 * margin[row]
    return _Breaks(token, blank, margin >= LONG_LINE, early, margin < _NARROWEST_WRAP, line)


def bound_sentences(marks: Bytes, preferences: Callable[[], Array]) -> None:
    """Cut every sentence that is longer than MAX_SENTENCE before its most preferred tokens."""
    bounds = np.append(np.flatnonzero(marks != 0), len(marks))
    too_long = np.flatnonzero(bounds[1:] - bounds[:-1] > MAX_SENTENCE).tolist()
    preference = preferences() if too_long else marks
    for sentence in too_long:
        start, end = bounds[sentence : sentence + 2].tolist()
        while end - start > MAX_SENTENCE:
            window = preference[start + MAX_SENTENCE // 10 : start + MAX_SENTENCE // 2]
            start += MAX_SENTENCE // 2 - 1 - int(np.argmax(window[::-1]))
            marks[start] = SENTENCE
