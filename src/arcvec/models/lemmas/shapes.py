"""The shapes of forms that matter to their lemmas. Model files hold tables by shape, so the numbers must not change."""

import numpy as np

from arcvec.native.arrays import Bytes, Ints, Longs
from arcvec.native.jit import inline, kernel
from arcvec.text import characters
from arcvec.text.characters import character_classes, class_of, decode
from arcvec.text.strings import Column

CASELESS = 0
LOWER_CASE = 1
CAPITALISED = 2  # Paris
MIXED_CASE = 3  # iPhone
SHORT_CAPITALS = 4  # BBC
FOUR_CAPITALS = 5  # NASA, but also ROME
LONG_CAPITALS = 6
LOWER_WITH_DIGITS = 7
CAPITALS_WITH_DIGITS = 8
GROUPED_NUMBER = 9  # 12,000.5
ADDRESS = 10  # A URL, an e-mail address, a path or a hashtag
FILE_NAME = 11  # Notes.txt, but also a bare domain
SHAPE_COUNT = 12

_SHORTEST_ADDRESS = 6  # Characters; "w/o" and "km/h" are words.
_AT, _HASH, _SLASH, _BACKSLASH, _STOP, _COMMA, _ZERO, _NINE = b"@#/\\.,09"


def shapes_of(forms: Column) -> Ints:
    """Give each form's shape."""
    shapes = np.empty(len(forms), np.int32)
    _find_shapes(forms.strings.data, forms.strings.offsets, forms.ids, character_classes(), shapes)
    return shapes


@inline
def _is_grouped_number(form: Bytes) -> bool:
    """Tell whether a form starts with digits, in groups of three after each of its commas."""
    digits = commas = 0
    for byte in form:
        if _ZERO <= byte <= _NINE:
            digits += 1
        elif byte != _COMMA:
            break
        elif digits == 0 or (commas > 0 and digits != 3):
            return False
        else:
            commas += 1
            digits = 0
    return commas > 0 and digits == 3


@inline
def _shape(form: Bytes, classes: Bytes) -> int:
    at = length = small = capitals = extensions = 0
    has_digit = has_address_sign = starts_with_capital = False
    letters_after_stop = -1  # ASCII ones in a row; -1 if they follow no stop
    while at < len(form):
        point, at = decode(form, at)
        kind = class_of(classes, point)
        small += kind == characters.LOWER
        capitals += kind == characters.UPPER
        has_digit |= kind == characters.DIGIT
        starts_with_capital |= kind == characters.UPPER and length == 0
        length += 1
        if letters_after_stop >= 0 and point < 0x80 and characters.LOWER <= kind <= characters.UPPER:
            letters_after_stop += 1
        else:
            letters_after_stop = 0 if point == _STOP else -1
        has_address_sign |= (point == _AT) | (point == _HASH) | (point == _SLASH) | (point == _BACKSLASH)
        extensions += letters_after_stop == 2

    if (has_address_sign or extensions) and length >= _SHORTEST_ADDRESS:
        return ADDRESS if has_address_sign or extensions > 1 else FILE_NAME
    if small + capitals == 0:
        return GROUPED_NUMBER if _is_grouped_number(form) else CASELESS
    if has_digit:
        return CAPITALS_WITH_DIGITS if capitals else LOWER_WITH_DIGITS
    if capitals == 0:
        return LOWER_CASE
    if small:
        return CAPITALISED if starts_with_capital and capitals == 1 else MIXED_CASE
    if capitals == 4:
        return FOUR_CAPITALS
    return SHORT_CAPITALS if capitals < 4 else LONG_CAPITALS


@kernel
def _find_shapes(data: Bytes, offsets: Longs, ids: Ints, classes: Bytes, shapes: Ints) -> None:
    for i in range(len(ids)):
        shapes[i] = _shape(data[offsets[ids[i]] : offsets[ids[i] + 1]], classes)
