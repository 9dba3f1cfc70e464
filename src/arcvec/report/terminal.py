"""Users' text on a terminal."""

import re
import unicodedata

_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Escapes in place of the characters that would steer a terminal, or that XML forbids."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def text_width(text: str) -> int:
    """In terminal cells: two for a wide character, none for a combining one."""
    if text.isascii():
        return len(text)
    visible = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in visible)
