"""What no tokeniser may split: URLs, e-mail addresses and emoji sequences. Helpers for kernels."""

import numpy as np

from arcvec.native.arrays import Bytes
from arcvec.native.jit import inline, kernel
from arcvec.text.characters import (
    APOSTROPHE,
    CLOSING,
    COMMA,
    DASH,
    DIGIT,
    EMOJI,
    FLAG_HALF,
    JOINER,
    LOWER,
    MARK,
    OPENING,
    QUOTE,
    SPACE,
    SYMBOL,
    TERMINAL,
    UPPER,
    byte_at,
    class_of,
    decode,
    previous,
)
from arcvec.text.vocabulary import load_word

_LONGEST_SCHEME = 12
_LONGEST_MAILBOX = 64  # As RFC 5321 has it; the bound also keeps the search linear.
_LOWER_CASE = np.uint64(0x2020202020202020)


def packed(word: str) -> np.uint64:
    """A word of up to eight bytes as `folded` gives it."""
    return np.uint64(int.from_bytes(bytes(byte | 0x20 for byte in word.encode()), "little"))


_WWW = packed("www.")


@inline
def folded(data: Bytes, start: int, end: int) -> np.uint64:
    """`data[start:end]` as a number that ignores ASCII case; 0 unless it has one to eight bytes."""
    if not 0 < end - start <= 8 or end > len(data):
        return np.uint64(0)
    return load_word(data, start, end - start) | (_LOWER_CASE >> np.uint64(64 - 8 * (end - start)))


@inline
def peek(data: Bytes, at: int) -> int:
    """The byte at `at`, or a space past the end."""
    return byte_at(data, at) if at < len(data) else 0x20


@kernel
def class_at(data: Bytes, classes: Bytes, at: int) -> int:
    """The class of the character at `at`, or SPACE past the end."""
    return class_of(classes, decode(data, at)[0]) if at < len(data) else SPACE


@inline
def is_ascii_alphanumeric(byte: int) -> bool:
    return 0x61 <= byte | 0x20 <= 0x7A or 0x30 <= byte <= 0x39


@kernel
def cluster_end(data: Bytes, classes: Bytes, at: int) -> int:
    """The end of the character at `at` with its marks, the rest of its flag, and the emoji joined to it."""
    point, end = decode(data, at)
    wanted = FLAG_HALF if class_of(classes, point) == FLAG_HALF else MARK
    while end < len(data):
        joined = point == JOINER
        point, after = decode(data, end)
        kind = class_of(classes, point)
        if kind not in (MARK, wanted) and not (joined and kind in (EMOJI, SYMBOL)):
            break
        end, wanted = after, MARK
    return end


@kernel
def address_end(data: Bytes, classes: Bytes, start: int) -> int:
    """The end of the URL or e-mail address that starts at `start`, or `start` if there is none."""
    at = start
    while at - start < _LONGEST_SCHEME and is_ascii_alphanumeric(peek(data, at)):
        at += 1
    if at > start and peek(data, at) == ord(":") and peek(data, at + 1) == peek(data, at + 2) == ord("/"):
        return _url_end(data, classes, at + 3)
    if folded(data, start, start + 4) == _WWW and is_ascii_alphanumeric(peek(data, start + 4)):
        return _url_end(data, classes, start + 4)
    at = _name_end(data, classes, start, start + _LONGEST_MAILBOX)
    if peek(data, at) == ord("@") and at > start:
        end = _name_end(data, classes, at + 1, at + 4 * _LONGEST_MAILBOX)
        for dot in range(at + 2, end - 2):
            if byte_at(data, dot) == ord("."):
                return end
    elif peek(data, at) == ord("/") and at - start > 5 and byte_at(data, at - 4) == ord("."):
        domain = folded(data, at - 3, at)
        if domain == _COM or domain == _ORG or domain == _NET or domain == _EDU or domain == _GOV:  # noqa: SIM109
            return _url_end(data, classes, at)
    return start


_COM, _ORG, _NET, _EDU, _GOV = map(packed, ["com", "org", "net", "edu", "gov"])


@kernel
def _name_end(data: Bytes, classes: Bytes, at: int, limit: int) -> int:
    """The end of letters and digits with single dots, hyphens, underscores and plus signs between them."""
    end = at
    while at < min(len(data), limit):
        point, after = decode(data, at)
        if class_of(classes, point) in (LOWER, UPPER, DIGIT) or point == ord("_"):
            end = after
        elif at > end or point not in (ord("."), ord("-"), ord("+"), ord("%")):
            break
        at = after
    return end


@kernel
def _url_end(data: Bytes, classes: Bytes, at: int) -> int:
    """Punctuation at the end belongs to the sentence, and so does a bracket that the URL did not open."""
    end, depth = at, 0
    while at < len(data):
        point, at = decode(data, at)
        kind = class_of(classes, point)
        depth += (kind == OPENING) - (kind == CLOSING)
        foreign = point >= 0x80 and kind in (TERMINAL, COMMA, DASH, OPENING, EMOJI)
        if kind in (SPACE, QUOTE) or point in (ord("<"), ord(">")) or depth < 0 or foreign:
            break
        if kind not in (TERMINAL, COMMA, APOSTROPHE, OPENING) and point != ord("*"):
            end = at
    return end


@kernel
def class_before(data: Bytes, classes: Bytes, at: int) -> int:
    """The class of the character that ends at `at`, or SPACE at the start."""
    return class_at(data, classes, previous(data, at)) if at > 0 else SPACE
