"""The kernels of the rule tokeniser. The conventions are those of UD's English Web Treebank."""

import numpy as np

from arcvec.native.arrays import Bytes, Hashes, Longs
from arcvec.native.jit import inline, kernel
from arcvec.text.characters import (
    APOSTROPHE,
    CLOSING,
    COMMA,
    DASH,
    DIGIT,
    HYPHEN,
    LETTER,
    LOWER,
    QUOTE,
    SPACE,
    TERMINAL,
    UPPER,
    byte_at,
    class_of,
    decode,
)
from arcvec.text.wholes import address_end, class_at, class_before, cluster_end, folded, packed, peek

SENTENCE = 1  # In `marks`: the token starts a sentence


def _word_list(words: str) -> Hashes:
    return np.array(sorted(map(packed, words.split())), np.uint64)


_TITLES = "mr mrs ms dr prof st mt ft gen gov sen rep rev hon lt col sgt capt cmdr maj adm pres messrs mme vs v cf viz"
_NEVER_FINAL = _word_list(f"{_TITLES} e.g i.e t.ex bl.a z.b approx")
_ABBREVIATIONS = _word_list(
    f"{_TITLES} approx etc inc ltd co corp bros jr sr esq dept univ assn ave blvd rd ph.d jan feb aug sept oct nov dec"
)
_BEFORE_NUMBERS = _word_list("no nos nr vol vols p pp fig figs ch sec art op ca c b d r fl mar apr jun jul sep ext tel")
_PREFIXES = _word_list("e a anti co counter de ex inter intra mid mis multi neo non post pre pro pseudo re semi sub un")
_CLITICS = _word_list("s m d re ve ll")
_OPENERS = _word_list(
    "the this these that there it he she they we i in on at but however his her its an as if when after"
)
_CANNOT = packed("cannot")


@kernel
def _listed(words: Hashes, data: Bytes, start: int, end: int) -> bool:
    word = folded(data, start, end)
    found = False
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
    while True:
        end = _run_end(data, classes, part)
        if end == len(data):
            return end
        point, after = decode(data, end)
        kind, left, right = class_of(classes, point), class_before(data, classes, end), class_at(data, classes, after)
        following = _run_end(data, classes, after) if kind != SPACE else after
        numeric = left == DIGIT and right == DIGIT
        if point == ord("."):
            initial = left != DIGIT and end - part == 1
            if right == LOWER or numeric or (right == UPPER and (following - after == 1 or (initial and dotted))):
                part, dotted = after, True
                continue
            if peek(data, after) == ord("."):
                return end
            short = left != DIGIT and ((dotted and end - part <= 2) or (left == UPPER and initial and part == start))
            numbered = class_at(data, classes, after + (peek(data, after) == 0x20)) == DIGIT
            if _listed(_ABBREVIATIONS, data, start, end) or (numbered and _listed(_BEFORE_NUMBERS, data, start, end)):
                return after
            return after if short and not (end - start == 1 and byte_at(data, start) == ord("I")) else end
        if following == after:
            return end
        if kind == APOSTROPHE:
            if (
                following - after == 1
                and peek(data, after) | 0x20 == ord("t")
                and peek(data, end - 1) | 0x20 == ord("n")
            ):
                return end - 1 if end - start > 1 else following
            joins = not _listed(_CLITICS, data, after, following)
        elif kind == HYPHEN:
            joins = right != DIGIT and end - start > (left == UPPER) and _listed(_PREFIXES, data, start, end)
        elif point == ord("&"):
            joins = left == UPPER and right == UPPER
        else:
            joins = point in (ord("_"), 0xB7) or (numeric and point in (ord(","), ord(":"), ord("/"), 0x66B, 0x66C))
        if not joins:
            return end
        part = after


@kernel
def _symbol_end(data: Bytes, classes: Bytes, start: int) -> int:
    point, after = decode(data, start)
    kind, left, right = class_of(classes, point), class_before(data, classes, start), class_at(data, classes, after)
    if kind == APOSTROPHE and left != SPACE:
        end = _run_end(data, classes, after)
        if _listed(_CLITICS, data, after, end):
            return end
    elif left == SPACE and (
        (point in (ord("@"), ord("#")) and LOWER <= right <= LETTER) or (point == 0x2E and right == DIGIT)
    ):
        return _word_end(data, classes, after)
    elif left == SPACE and point in (ord(":"), ord(";")):
        mouth = after + (peek(data, after) == ord("-"))
        if (
            peek(data, mouth) in (ord(")"), ord("("), ord("D"), ord("P"))
            and class_at(data, classes, mouth + 1) == SPACE
        ):
            return mouth + 1
    end = cluster_end(data, classes, start)
    if point in (ord("!"), ord("?")):
        while peek(data, end) in (ord("!"), ord("?")):
            end += 1
    elif point in (ord("."), ord("-"), ord("*"), ord("="), ord("_"), ord("~"), ord("+"), ord("`"), ord("#")):
        while peek(data, end) == point:
            end += 1
    return end


@inline
def _is_ascii_letter(byte: int) -> bool:
    return np.uint64((byte | 0x20) - 0x61) < np.uint64(26)  # type: ignore[return-value]


@kernel
def find_tokens(data: Bytes, classes: Bytes, only_spaces: bool, starts: Longs, ends: Longs) -> int:
    """Write each token's bytes into `starts` and `ends`, which have room for one a byte; returns the count."""
    count = at = 0
    while at < len(data):
        end = at
        while end < len(data) and _is_ascii_letter(byte_at(data, end)):
            end += 1
        if end > at and peek(data, end) == 0x20:  # Most words
            if end - at == 6 and not only_spaces and folded(data, at, end) == _CANNOT:
                end -= 3
        else:
            point, after = decode(data, at)
            kind = class_of(classes, point)
            if kind == SPACE:
                at = after
                continue
            if only_spaces:
                while end < len(data) and class_at(data, classes, end) != SPACE:
                    end = decode(data, end)[1]
            elif end == at and point in (ord(","), ord("."), ord(")")) and peek(data, after) == 0x20:
                end = after
            elif end > at and peek(data, end) == ord(",") and peek(data, end + 1) == 0x20:
                pass
            elif LOWER <= kind <= DIGIT:
                end = address_end(data, classes, at)
                end = end if end > at else _word_end(data, classes, at)
            else:
                end = _symbol_end(data, classes, at)
        starts[np.uint64(count)], ends[np.uint64(count)] = at, end
        count += 1
        at = end + (peek(data, end) == 0x20)
    return count


@kernel
def mark_sentences(data: Bytes, classes: Bytes, starts: Longs, ends: Longs, marks: Bytes) -> None:
    """A sentence starts after terminal punctuation and its closing quotes, unless in lower case."""
    for token in range(len(starts) - 1):
        start, end = starts[token], ends[token]
        last = byte_at(data, end - 1)
        if last < 0x80 and class_of(classes, last) != TERMINAL:
            continue
        if class_before(data, classes, end) != TERMINAL:
            continue
        first = token + 1
        while first < len(starts) and _closes(data, classes, starts[first], starts[first] == ends[first - 1]):
            first += 1
            if first > token + 8:
                break
        if first == len(starts):
            continue
        kind = class_at(data, classes, starts[first])
        spaced = starts[first] > ends[first - 1]
        if class_at(data, classes, start) != TERMINAL:  # An abbreviation
            opens = kind == UPPER and end - start > 2 and not _listed(_NEVER_FINAL, data, start, end - 1)
            opens = opens and _listed(_OPENERS, data, starts[first], ends[first])
        elif kind == LOWER:  # Only in text that was tokenised and lower-cased
            opens = spaced and end - start == 1 and token > 0 and ends[token - 1] < start
        else:
            wide = decode(data, start)[0] >= 0x3000
            opens = kind not in (COMMA, TERMINAL) and not (kind == DASH and first > token + 1) and (spaced or wide)
        marks[first] |= SENTENCE * opens


@inline
def _closes(data: Bytes, classes: Bytes, at: int, attached: bool) -> bool:
    kind = class_at(data, classes, at)
    return (
        kind == CLOSING
        or (attached and kind in (QUOTE, APOSTROPHE) and decode(data, at)[0] != 0x201C)
        or (attached and kind == QUOTE and class_at(data, classes, decode(data, at)[1]) == SPACE)
    )
