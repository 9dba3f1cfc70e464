"""NFC, and the way back from places in normalised UTF-8 to code points of the original text."""

import unicodedata
from dataclasses import dataclass

import numpy as np

from arcvec.errors import InputError
from arcvec.native.arrays import Array, Bytes, Longs, offsets_of


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def is_nfc(data: Bytes) -> bool:
    """Asks only about what is not ASCII and the character before it, which is all that could change."""
    kept = data >= 0x80
    kept[:-1] |= kept[1:]
    return unicodedata.is_normalized("NFC", data[kept].tobytes().decode())


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


@dataclass(frozen=True)
class NormalText:
    """A text, and the same in NFC as a string and as UTF-8."""

    original: str
    text: str
    data: Bytes

    @classmethod
    def of(cls, original: str) -> "NormalText":
        try:
            data = np.frombuffer(bytearray(original, "utf-8"), np.uint8)
        except UnicodeEncodeError as error:
            around = original[max(error.start - 20, 0) : error.end + 20]
            raise InputError(f"the text holds a lone surrogate, which is not a character: {around!a}") from None
        if len(data) == len(original) or is_nfc(data):
            return cls(original, original, data)
        text = unicodedata.normalize("NFC", original)
        return cls(original, text, np.frombuffer(bytearray(text, "utf-8"), np.uint8))

    def byte_offsets(self, places: Array) -> Longs:
        """Code points of the NFC text as bytes."""
        if len(self.data) == len(self.text):
            return places.astype(np.int64)
        return np.append(np.flatnonzero(self.data & 0xC0 != 0x80), len(self.data))[places]

    def in_original(self, places: Longs) -> Longs:
        """Code points of the NFC text as code points of the original."""
        if self.text is self.original:
            return places
        # Both texts have one NFD, so equal lengths of it mark the same place.
        return np.searchsorted(_decomposed_offsets(self.original), _decomposed_offsets(self.text)[places])


def _decomposed_offsets(text: str) -> Longs:
    points, rows = np.unique(code_points(text), return_inverse=True)
    return offsets_of(np.array([len(unicodedata.normalize("NFD", chr(point))) for point in points.tolist()])[rows])
