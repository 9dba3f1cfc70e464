"""Finding URLs and e-mail addresses, which no tokeniser may split."""

import re
from collections.abc import Iterator

import numpy as np

from arcvec.native.arrays import Longs
from arcvec.text.misc import WHITE
from arcvec.text.unicode import NormalText

_LOOK_BACK = 80
_LETTER = "0-9A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u02af\u0370-\u052f"  # Other scripts may run on without a space.
_NAME = rf"[{_LETTER}_]++(?:[.+%-][{_LETTER}_]++)*+"  # Reads the same backwards
_IN_URL = rf"[^{WHITE}<>\"()\[\]{{}}«»\u2013-\u2027\u2600-\u27bf\u3000-\u303f\uff01-\uff1f\U0001f000-\U0001faff]"
_REST_OF_URL = re.compile(rf"(?:{_IN_URL}++|\({_IN_URL}*+\)|\[{_IN_URL}*+\])*+")
_DOMAIN = re.compile(rf"@(?:[{_LETTER}-]{{1,63}}\.){{1,8}}[{_LETTER}]{{2,63}}")
# These match the text before an @ or a slash, backwards.
_MAILBOX = re.compile(rf"{_NAME}(?:'{_NAME})?(?::otliam)?")
_SCHEME = re.compile(r":(?:s?ptth|[A-Za-z][A-Za-z0-9+]{1,11})")
_HOST = re.compile(rf"(?:moc|gro|ten|ude|vog|ofni|oi|ku\.oc)\.{_NAME}")


def find_addresses(normal: NormalText) -> Longs:
    """(2, addresses): their first bytes and their ends, in order and apart."""
    text, is_w = normal.text, normal.data == ord("w")
    signs = ("@", "/", "www.") if (is_w[:-2] & is_w[1:-1] & is_w[2:]).any() else ("@", "/")  # One character is quick.
    spans: list[tuple[int, int]] = []
    done = 0
    for at in sorted(at for sign in signs for at in _occurrences(text, sign)):
        if at >= done and (span := _address_around(text, at, text[max(done, at - _LOOK_BACK) : at][::-1])):
            spans.append(span)
            done = span[1]
    return normal.byte_offsets(np.array(spans).T) if spans else np.zeros((2, 0), np.int64)


def _occurrences(text: str, sign: str) -> Iterator[int]:
    at = -1
    while (at := text.find(sign, at + 1)) >= 0:
        yield at


def _address_around(text: str, at: int, backwards: str) -> tuple[int, int] | None:
    if text[at] == "@":
        mailbox, domain = _MAILBOX.match(backwards), _DOMAIN.match(text, at)
        return (at - mailbox.end(), domain.end()) if mailbox and domain else None
    if text[at] == "w":
        if not text[at + 4 : at + 5].isalnum() or (backwards[:1].isascii() and backwards[:1].isalnum()):
            return None
        start = at
    elif before := (_SCHEME if text.startswith("//", at) else _HOST).match(backwards):
        start = at - before.end()
    else:
        return None
    rest = _REST_OF_URL.match(text, at)
    return start, at + len(rest[0].rstrip(".,;:!?'*،؛؟।") if rest else "")
