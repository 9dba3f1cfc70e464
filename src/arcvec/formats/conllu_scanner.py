"""The kernel that finds the lines and fields of CoNLL-U and checks their order."""

import numpy as np

from arcvec.native.arrays import Bytes, Longs
from arcvec.native.jit import inline, kernel
from arcvec.text.characters import ZERO, byte_at
from arcvec.text.vocabulary import first_marked_byte, load_word

FIELDS = 10
SHORTEST_LINE = 2 * FIELDS - 1

# A row of `rows`, for each word, multi-word token and empty node. Field f ends one byte before f + 1 starts.
KIND, LINE, NUMBER = FIELDS + 1, FIELDS + 2, FIELDS + 3  # NUMBER is a word's head or the last id of a range.
ROW_WIDTH = FIELDS + 4
WORD, RANGE, EMPTY_NODE = 0, 1, 2

FAULTS = (
    "",
    "a word line needs 10 fields separated by tabs",
    "a field is empty; write _ for a missing value",
    "the ID is not a number, a range such as 3-4 or an empty node such as 3.1",
    "word IDs must count 1, 2, 3, ... (is the blank line after a sentence missing?)",
    "this range does not cover the words that follow it",
    "this empty node is not right after the word whose ID it extends",
    "the HEAD is neither a word's ID, 0 nor _",
    "a comment among the words (is the blank line after a sentence missing?)",
    "a sentence without words",
)
_FIELD_COUNT, _EMPTY_FIELD, _BAD_ID, _ID_ORDER, _BAD_RANGE, _BAD_NODE, _BAD_HEAD, _LATE_COMMENT, _NO_WORDS = range(
    1, 10
)

_TAB, _NEWLINE, _SPACE, _HASH, _HYPHEN, _DOT, _DIGIT_0, _BLANK = b"\t\n #-.0_"
_ONES = np.uint64(0x0101010101010101)


@inline
def _field_end(data: Bytes, at: int) -> int:
    """The next tab or newline, of which there must be one."""
    while True:
        if at + 8 <= len(data):
            word = load_word(data, at, ZERO + 8)
            plain = first_marked_byte((word - _ONES * np.uint64(_NEWLINE + 1)) & ~word)  # Up to a byte below 11
            at += plain
            if plain == 8:
                continue
        if _TAB <= byte_at(data, at) <= _NEWLINE:
            return at
        at += 1


@inline
def _number(data: Bytes, at: int) -> tuple[int, int]:
    """The value and the end of the digits at `at`. The value is -1 unless they are a plain small number."""
    start, value = at, 0
    while 0 <= byte_at(data, at) - _DIGIT_0 <= 9 and at - start < 9:
        value = 10 * value + byte_at(data, at) - _DIGIT_0
        at += 1
    return (-1 if at == start or (at > start + 1 and byte_at(data, start) == _DIGIT_0) else value), at


@inline
def _classify(data: Bytes, row: Longs, words: int, covered: int, ranged: bool) -> int:
    """Fill in KIND and NUMBER for a line that follows `words` words, ranges covering `covered`. Returns a fault."""
    for field in range(FIELDS):
        if row[field + 1] - row[field] < 2:
            return _EMPTY_FIELD
    first, at = _number(data, row[0])
    separator, second = byte_at(data, at), 0
    if separator in (_HYPHEN, _DOT):
        second, at = _number(data, at + 1)
    if first < 0 or second < 0 or at != row[1] - 1:
        return _BAD_ID
    if separator == _HYPHEN:
        row[KIND], row[NUMBER] = RANGE, second
        return 0 if first == words + 1 and covered < first <= second else _BAD_RANGE
    if separator == _DOT:
        row[KIND] = EMPTY_NODE
        return 0 if first == words and not ranged else _BAD_NODE
    if first != words + 1:
        return _ID_ORDER
    head, at = _number(data, row[6])
    row[KIND], row[NUMBER] = WORD, head
    missing = row[7] - row[6] == 2 and byte_at(data, row[6]) == _BLANK
    return 0 if missing or (head >= 0 and at == row[7] - 1) else _BAD_HEAD


@kernel
def scan(data: Bytes, line: int, word_limit: int, rows: Longs, sentences: Longs) -> tuple[int, int, int, bool]:
    """Read whole sentences from `data`, which ends in a newline, until they hold `word_limit` words.

    `line` is the number of the first line. A row of `sentences` gets: the start and end of the comments, the end of
    its `rows`, and a fault with its line, in which case it has no rows. Stops when `sentences` is full.
    Returns the bytes and the sentences read, the next line's number, and whether lines had trailing white space.
    """
    at = done = count = filled = total = ZERO
    next_line, padded = line, False
    first_row = words = covered = fault = fault_line = range_line = comment_end = ZERO
    comment_start = -1
    ranged = bool(ZERO)
    while at < len(data) and total < word_limit and count < len(sentences):
        row = rows[filled]
        start = row[0] = at
        tabs = 0
        at = _field_end(data, at)
        while byte_at(data, at) == _TAB:
            tabs += 1
            row[min(tabs, FIELDS)] = at + 1
            at = _field_end(data, at + 1)
        end = at
        while end > start and byte_at(data, end - 1) in (_SPACE, _TAB):
            end -= 1
            tabs -= byte_at(data, end) == _TAB
        at += 1

        if end == start:
            if comment_start >= 0:
                if not fault and (words == 0 or covered > words):
                    fault, fault_line = (_BAD_RANGE, range_line) if covered else (_NO_WORDS, line - 1)
                filled = first_row if fault else filled
                total += 0 if fault else words
                sentence = sentences[count]
                sentence[0], sentence[1], sentence[2] = comment_start, comment_end, filled
                sentence[3], sentence[4] = fault, fault_line
                count += 1
            done, next_line = at, line + 1
            first_row, words, covered, fault, comment_start, ranged = filled, 0, 0, 0, -1, False
        elif not fault:
            if comment_start < 0:
                comment_start = comment_end = start
            fault_line = line
            if byte_at(data, start) == _HASH:
                fault = _LATE_COMMENT if filled > first_row else 0
                comment_end = at
            elif tabs != FIELDS - 1:
                fault = _FIELD_COUNT
            else:
                row[FIELDS], row[LINE] = end + 1, line
                padded |= end + 1 < at
                fault = _classify(data, row, words, covered, ranged)
                if not fault:
                    ranged = row[KIND] == RANGE
                    words += row[KIND] == WORD
                    if ranged:
                        covered, range_line = row[NUMBER], line
                    filled += 1
        line += 1
    return done, count, next_line, padded
