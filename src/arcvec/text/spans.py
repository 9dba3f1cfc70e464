"""Tokens as places in a text, while a tokeniser is still at work on them."""

import re
from typing import NamedTuple

import numpy as np

from arcvec.native.arrays import Bytes, Longs
from arcvec.text.misc import WHITE
from arcvec.text.unicode import NormalText

_VISIBLE = re.compile(f"[^{WHITE}](?:.*[^{WHITE}])?", re.DOTALL)


class Spans(NamedTuple):
    """Token t is bytes `starts[t]:ends[t]` of the NFC text, and starts what `marks[t]` says."""

    starts: Longs
    ends: Longs
    marks: Bytes

    def with_tokens(self, text: NormalText, low: Longs, high: Longs) -> "Spans":
        """With each `low[i]:high[i]` as one token. What is left of the tokens that they cut stays a token."""
        if not len(low):
            return self
        first, last = np.searchsorted(self.ends, low, "right"), np.searchsorted(self.starts, high) - 1
        touched = np.zeros(len(self.starts) + 1, np.int64)
        np.add.at(touched, first, 1)
        np.add.at(touched, last + 1, -1)
        kept = np.cumsum(touched[:-1]) == 0
        left = np.maximum(self.starts[first], np.append(0, high[:-1])), low
        # What lies between two new tokens within one old token is the left rest of the second.
        right = high, np.where(np.append(first[1:], -1) == last, high, self.ends[last])
        rest_starts, rest_ends = np.concatenate([left, right], axis=1)
        filled = rest_starts < rest_ends
        rests = [
            span for edges in zip(rest_starts[filled], rest_ends[filled], strict=True) for span in _trim(text, *edges)
        ]
        added = np.array(rests, np.int64).reshape(-1, 2).T
        starts = np.sort(np.concatenate([self.starts[kept], low, added[0]]), kind="stable")
        ends = np.sort(np.concatenate([self.ends[kept], high, added[1]]), kind="stable")
        marks = np.zeros(len(starts), np.uint8)
        marked = np.flatnonzero(self.marks)
        marks[np.searchsorted(ends, self.starts[marked], "right")] = self.marks[marked]
        return Spans(starts, ends, marks)


def _trim(text: NormalText, start: int, end: int) -> list[tuple[int, int]]:
    """The span without white space at its edges, if anything is left."""
    rest = text.data[start:end].tobytes().decode()
    found = _VISIBLE.search(rest)
    return [(start + len(rest[: found.start()].encode()), end - len(rest[found.end() :].encode()))] if found else []
