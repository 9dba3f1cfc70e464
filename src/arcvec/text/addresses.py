"""Finding URLs and e-mail addresses, which no tokeniser may split.

The search starts from the signs that they must hold (`@`, `/`, `www.`), and matches outwards from each.
"""

import re
from collections.abc import Iterator

import numpy as np

from arcvec.native.arrays import Longs
from arcvec.text.characters import ACCENTS, ALPHABETIC
from arcvec.text.misc import WHITE
from arcvec.text.unicode import NormalText

_SIGNS = ("@", "/", "www.", "Www.", "WWW.")
_LOOK_BACK = 80  # Characters
_TRAILING_PUNCTUATION = ".,;:!?'*،؛؟।"

_NAME = rf"[{ALPHABETIC}_]++(?:[.+%-][{ALPHABETIC}_]++)*+"  # Reads the same backwards
_IN_URL = rf"[^{WHITE}<>\"()\[\]{{}}«»\u2013-\u2027\u2600-\u27bf\u3000-\u309f\uff01-\uff1f\U0001f000-\U0001faff]"
_REST_OF_URL = re.compile(rf"(?:{_IN_URL}++|\({_IN_URL}*+\)|\[{_IN_URL}*+\])*+")
_FOOTNOTES = re.compile(r"(?<=[.,;])(?:\[[0-9a-z]{1,3}\]){1,20}\Z")
_DOMAIN = re.compile(rf"@(?:[{ALPHABETIC}-]{{1,63}}\.){{1,8}}[{ALPHABETIC}]{{2,63}}")

# These match the reversed text before an @ or a slash, so "mailto", "https" and "com" are spelt backwards.
_NO_FIRST_ACCENT = f"(?<![{ACCENTS}])"  # It would belong to the character before the address.
_ELISION = r"(?:\.\.\.)?"  # Archives of mailing lists shorten addresses: "presid...@example.org"
_MAILBOX = re.compile(rf"{_ELISION}{_NAME}(?:'{_NAME})?(?::otliam|:OTLIAM)?{_NO_FIRST_ACCENT}")
_SCHEME = re.compile(r":(?:s?ptth|S?PTTH|[A-Za-z][A-Za-z0-9+]{1,11})")
_TOP_LEVEL = r"moc|gro|ten|ude|vog|ofni|oi|ku\.oc"
_NO_FRAMEWORK = r"(?!TEN\.(?:PSA|BV|ODA)\b)"  # "ASP.NET/C#" is no address.
_HOST = re.compile(rf"{_NO_FRAMEWORK}(?:{_TOP_LEVEL}|{_TOP_LEVEL.upper()})\.{_NAME}{_NO_FIRST_ACCENT}")


def find_addresses(normal: NormalText) -> Longs:
    """Return (2, addresses): the bytes at which they start and end. They are in order, and do not overlap."""
    text = normal.text
    spans = []
    done = 0
    for at in sorted(_sign_places(text)):
        if at < done:
            continue
        backwards = text[max(done, at - _LOOK_BACK) : at][::-1]
        span = _email_around(text, at, backwards) if text[at] == "@" else _url_around(text, at, backwards)
        if span:
            spans.append(span)
            _, done = span
    return normal.byte_offsets(np.array(spans).T) if spans else np.zeros((2, 0), np.int64)


def _sign_places(text: str) -> Iterator[int]:
    for sign in _SIGNS:
        at = text.find(sign)
        while at >= 0:
            yield at
            at = text.find(sign, at + 1)


def _email_around(text: str, at: int, backwards: str) -> tuple[int, int] | None:
    mailbox, domain = _MAILBOX.match(backwards), _DOMAIN.match(text, at)
    return (at - mailbox.end(), domain.end()) if mailbox and domain else None


def _url_around(text: str, at: int, backwards: str) -> tuple[int, int] | None:
    if text[at] != "/":
        before, after = backwards[:1], text[at + 4 : at + 5]
        if not after.isalnum() or (before.isascii() and before.isalnum()):
            return None
        start = at
    else:
        opening = _SCHEME if text.startswith("//", at) else _HOST
        found = opening.match(backwards)
        if not found:
            return None
        start = at - found.end()
    rest = _REST_OF_URL.match(text, at)
    return start, at + len(_FOOTNOTES.sub("", rest[0]).rstrip(_TRAILING_PUNCTUATION) if rest else "")
