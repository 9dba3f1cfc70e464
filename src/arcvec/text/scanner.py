"""The kernels of the rule tokeniser. The conventions are those of UD's English Web Treebank."""

import numpy as np

from arcvec.native.arrays import Bytes, Hashes, Longs
from arcvec.native.jit import inline, kernel
from arcvec.text.abbreviations import ABBREVIATIONS, BEFORE_NUMBERS, NEVER_FINAL
from arcvec.text.characters import (
    APOSTROPHE,
    CLOSING,
    COMMA,
    DASH,
    DIGIT,
    EMOJI,
    FLAG_HALF,
    HYPHEN,
    JOINER,
    LETTER,
    LOWER,
    MARK,
    QUOTE,
    SPACE,
    SYMBOL,
    TERMINAL,
    UPPER,
    ZERO,
    byte_at,
    class_of,
    decode,
    previous,
)
from arcvec.text.layout import SENTENCE
from arcvec.text.vocabulary import first_marked_byte, load_word

_BLANK, _DOT, _COMMA, _HYPHEN, _AMPERSAND, _CAPITAL_I, _N, _T = b" .,-&Int"
_SMALL = 0x20  # The bit that makes an ASCII letter lower-case
_LEFT_QUOTE, _FIRST_WIDE = map(ord, "“\u3000")


def _word_list(words: str) -> Hashes:
    """Words of up to eight bytes as `_listed` compares them."""
    return np.array([int.from_bytes(bytes(b | _SMALL for b in w.encode()), "little") for w in words.split()], np.uint64)


_NEVER_FINAL, _ABBREVIATIONS, _BEFORE_NUMBERS = map(_word_list, (NEVER_FINAL, ABBREVIATIONS, BEFORE_NUMBERS))
_PREFIXES = _word_list("e anti co counter de ex inter intra mid mis multi neo non post pre pro pseudo re semi sub un")
_CLITICS = _word_list("s m d re ve ll")
_OPENERS = _word_list("the this these that there it he she they we i in on at but however his her its an if when after")
_CANNOT = _word_list("cannot")

# What a character below 256 can do, as bits.
_IN_WORD, _IN_NUMBER, _TAG, _EYES, _MOUTH, _REPEATS, _EXCLAIMS = (1 << bit for bit in range(7))
_ROLES = np.zeros(256, np.uint8)
for _bit, _members in enumerate(["_·", ",:/", "@#", ":;", ")(DP", ".-*=_~+`#", "!?"]):
    _ROLES[list(_members.encode("latin-1"))] |= 1 << _bit


@inline
def _plays(point: int, role: int) -> bool:
    return point < 256 and _ROLES[point] & role > 0


@inline
def _peek(data: Bytes, at: int) -> int:
    """The byte at `at`, or a space past the end."""
    return byte_at(data, at) if at < len(data) else _BLANK


@kernel
def _class_at(data: Bytes, classes: Bytes, at: int) -> int:
    return class_of(classes, decode(data, at)[0]) if at < len(data) else SPACE


@kernel
def _listed(words: Hashes, data: Bytes, start: int, end: int) -> bool:
    """Whether `data[start:end]` is one of the words, in any ASCII case."""
    found = False
    if 0 < end - start <= 8:
        word = load_word(data, start, end - start) | np.uint64(0x2020202020202020) >> np.uint64(64 - 8 * (end - start))
        for i in range(len(words)):
            found |= words[i] == word
    return found


@kernel
def _run_end(data: Bytes, classes: Bytes, at: int) -> int:
    """The end of letters, marks and digits."""
    while at < len(data):
        point, after = decode(data, at)
        if not LOWER <= class_of(classes, point) <= DIGIT:
            break
        at = after
    return at


@kernel
def _word_end(data: Bytes, classes: Bytes, start: int) -> int:
    part = start  # Where the latest run of letters and digits starts
    dotted = False
    end = _run_end(data, classes, start)
    while end < len(data):
        point, after = decode(data, end)
        kind = class_of(classes, point)
        if kind == SPACE:
            break
        left, right = _class_at(data, classes, previous(data, end)), _class_at(data, classes, after)
        following = _run_end(data, classes, after)
        numeric = left == DIGIT and right == DIGIT
        if point == _DOT:
            joins = right == LOWER or numeric or (right == UPPER and following - after == 1)
            if not joins and _peek(data, after) != _DOT:
                initial = left == UPPER and end - start == 1 and byte_at(data, start) != _CAPITAL_I
                short = initial or (dotted and left != DIGIT and end - part <= 2)
                numbered = _class_at(data, classes, after + (_peek(data, after) == _BLANK)) == DIGIT
                if short or _listed(_BEFORE_NUMBERS if numbered else _ABBREVIATIONS, data, start, end):
                    return after
            dotted = True
        elif kind == APOSTROPHE:
            if following - after == 1 and _peek(data, after) | _SMALL == _T and _peek(data, end - 1) | _SMALL == _N:
                return end - 1 if end - start > 1 else following
            joins = not _listed(_CLITICS, data, after, following)
        elif kind == HYPHEN:
            joins = right != DIGIT and _listed(_PREFIXES, data, start, end)
        elif point == _AMPERSAND:
            joins = left == UPPER and right == UPPER
        else:
            joins = _plays(point, _IN_WORD | _IN_NUMBER * numeric)
        if not joins or following == after:
            break
        part, end = after, following
    return end


@kernel
def _symbol_end(data: Bytes, classes: Bytes, start: int) -> int:
    """Negative for a sign that the next word belongs to, as in @name, #tag and .5."""
    first, end = decode(data, start)
    kind, right = class_of(classes, first), _class_at(data, classes, end)
    if start > 0 and _class_at(data, classes, previous(data, start)) != SPACE:
        clitic_end = _run_end(data, classes, end) if kind == APOSTROPHE else end
        if _listed(_CLITICS, data, end, clitic_end):
            return clitic_end
    elif (_plays(first, _TAG) and LOWER <= right <= LETTER) or (first == _DOT and right == DIGIT):
        return -1
    elif _plays(first, _EYES):
        mouth = end + (_peek(data, end) == _HYPHEN)
        if _plays(_peek(data, mouth), _MOUTH) and _class_at(data, classes, mouth + 1) == SPACE:
            return mouth + 1
    wanted, point = FLAG_HALF if kind == FLAG_HALF else MARK, first
    while end < len(data):
        joined = point == JOINER
        point, after = decode(data, end)
        kind = class_of(classes, point)
        repeats = (point == first and _plays(first, _REPEATS)) or (
            _plays(first, _EXCLAIMS) and _plays(point, _EXCLAIMS)
        )
        if not (repeats or kind == MARK or kind == wanted or (joined and SYMBOL <= kind <= EMOJI)):  # noqa: SIM109
            break
        end, wanted = after, MARK
    return end


@kernel
def find_tokens(data: Bytes, classes: Bytes, starts: Longs, ends: Longs) -> int:
    """Write each token's bytes into `starts` and `ends`, which have room for one a byte; returns the count."""
    count = at = ZERO
    while at < len(data):
        end = at
        while end + 8 <= len(data):  # Eight bytes at a time, up to the first that is no ASCII letter
            word = load_word(data, end, ZERO + 8)
            small = (word | np.uint64(0x2020202020202020)) & np.uint64(0x7F7F7F7F7F7F7F7F)
            others = word | ~(small + np.uint64(0x1F1F1F1F1F1F1F1F)) | (small + np.uint64(0x0505050505050505))
            letters = first_marked_byte(others)
            end += letters
            if letters < 8:
                break
        stop = _peek(data, end)
        if end > at and (stop == _BLANK or (stop == _COMMA and _peek(data, end + 1) == _BLANK)):  # Most words
            if end - at == 6 and _peek(data, at + 3) == _N and _listed(_CANNOT, data, at, end):
                end -= 3
        elif end == at and _COMMA <= stop <= _DOT and _peek(data, end + 1) == _BLANK:
            end += 1
        else:
            point, after = decode(data, at)
            kind = class_of(classes, point)
            if kind == SPACE:
                at = after
                continue
            end = -1 if LOWER <= kind <= DIGIT else _symbol_end(data, classes, at)
            if end < 0:
                end = _word_end(data, classes, at if LOWER <= kind <= DIGIT else after)
        starts[np.uint64(count)], ends[np.uint64(count)] = at, end
        count += 1
        at = end + (_peek(data, end) == _BLANK)
    return count


@kernel
def find_chunks(data: Bytes, classes: Bytes, starts: Longs, ends: Longs) -> int:
    """As `find_tokens`, splitting only at white space."""
    count = at = start = ZERO
    while at < len(data):
        point, after = decode(data, at)
        if class_of(classes, point) == SPACE:
            start = after
        else:
            count += start == at
            starts[count - 1], ends[count - 1] = start, after
        at = after
    return count


@kernel
def mark_sentences(data: Bytes, classes: Bytes, starts: Longs, ends: Longs, marks: Bytes) -> None:
    """A sentence starts after terminal punctuation and its closing quotes, unless in lower case."""
    for token in range(len(starts) - 1):
        start, end = starts[token], ends[token]
        last = byte_at(data, end - 1)
        if (class_of(classes, last) if last < 0x80 else _class_at(data, classes, previous(data, end))) != TERMINAL:
            continue
        wide = decode(data, start)[0] >= _FIRST_WIDE  # No space follows Chinese and Japanese punctuation.
        first, kind, spaced = token, SPACE, False
        while first + 1 < len(starts) and (first == token or not marks[first]):
            first += 1
            kind, spaced = _class_at(data, classes, starts[first]), starts[first] > ends[first - 1]
            opens_quote = spaced or (wide and decode(data, starts[first])[0] == _LEFT_QUOTE)
            if kind != CLOSING and (opens_quote or not QUOTE <= kind <= APOSTROPHE):
                break
        if _class_at(data, classes, start) != TERMINAL:  # An abbreviation
            opens = kind == UPPER and end - start > 2 and not _listed(_NEVER_FINAL, data, start, end - 1)
            opens = opens and _listed(_OPENERS, data, starts[first], ends[first])
        elif kind == LOWER:  # Only in text that was tokenised and lower-cased
            opens = spaced and end - start == 1 and start > 0 and byte_at(data, start - 1) == _BLANK
        elif kind == DASH:
            opens = spaced and first == token + 1
        elif QUOTE <= kind <= APOSTROPHE:
            opens = first + 1 < len(starts) and not marks[first + 1]
        else:
            opens = (spaced or wide) and kind != CLOSING and not TERMINAL <= kind <= COMMA
        marks[first] |= SENTENCE * opens
