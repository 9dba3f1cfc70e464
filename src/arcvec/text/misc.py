"""The `Key=Value|...` lists of FEATS and MISC, and the white space that MISC records."""

import re
from collections.abc import Callable

import numpy as np

from arcvec.text.strings import MISSING, Column

NO_SPACE = "SpaceAfter=No"
AFTER_KEYS = ("SpaceAfter", "SpacesAfter")
# The characters of the class SPACE, for regular expressions.
WHITE = r"\s\x00-\x1f\x7f-\x9f\ufeff"
WHITE_RUN = re.compile(f"[{WHITE}]+")
VISIBLE = re.compile(f"[^{WHITE}]")

_ESCAPES = {" ": "s", "\t": "t", "\n": "n", "\r": "r", "|": "p", "\\": "\\"}
_UNESCAPES = {code: character for character, code in _ESCAPES.items()}
_NEEDS_ESCAPE = re.compile(rf"[{WHITE}|\\]")
_ESCAPED = re.compile(r"\\(u[0-9A-Fa-f]{4}|[stnrp\\])")


def escape_spaces(text: str) -> str:
    needed = _NEEDS_ESCAPE.findall("".join(set(text)))
    return text.translate({ord(found): "\\" + _ESCAPES.get(found, f"u{ord(found):04X}") for found in needed})


def unescape_spaces(text: str) -> str:
    return _ESCAPED.sub(lambda found: _UNESCAPES.get(found[1]) or chr(int(found[1][1:], 16)), text)


def gap_attribute(gap: str) -> str | None:
    """What MISC says of the white space after a token."""
    return None if gap == " " else f"SpacesAfter={escape_spaces(gap)}" if gap else NO_SPACE


def spaces_before(gap: str) -> str | None:
    return f"SpacesBefore={escape_spaces(gap)}" if gap else None


def attributes(listed: str | None) -> dict[str, str]:
    """An entry without `=` has the empty value."""
    return {key: value for key, _, value in (entry.partition("=") for entry in listed.split("|"))} if listed else {}


def space_after(misc: str | None) -> str:
    """The white space that follows a token with this MISC."""
    found = attributes(misc)
    if "SpacesAfter" in found:
        return unescape_spaces(found["SpacesAfter"])
    return "" if found.get("SpaceAfter") == "No" else " "


def without_attribute(misc: Column, key: str) -> Column:
    return map_values(misc, lambda value: "|".join(e for e in value.split("|") if not e.startswith(f"{key}=")) or None)


def with_attribute(misc: Column, entries: Column) -> Column:
    """`misc` with each row's entry (`Key=Value`), if it has one, added at the end."""
    width = len(entries.strings) + 1
    pairs, rows = np.unique((misc.ids + np.int64(1)) * width + entries.ids + 1, return_inverse=True)
    old, new = [None, *misc.strings], [None, *entries.strings]
    joined = ("|".join(filter(None, (old[pair // width], new[pair % width]))) or None for pair in pairs.tolist())
    return Column.of(joined).take(rows)


def map_values(column: Column, change: Callable[[str], str | None]) -> Column:
    """Apply `change` once to each distinct value."""
    if len(column.strings) > len(column):
        column = column.compact()
    changed = Column.of(map(change, column.strings))
    return Column(np.append(changed.ids, np.int32(MISSING))[column.ids], changed.strings)
