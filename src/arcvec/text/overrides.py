"""A user's lexicon of tokens, which wins over any tokeniser."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from arcvec.native.arrays import Longs
from arcvec.text.assembly import Expansions, Tokens
from arcvec.text.characters import MARK, TABLE_SIZE, character_classes
from arcvec.text.misc import WHITE
from arcvec.text.strings import MISSING, Strings
from arcvec.text.unicode import NormalText, code_points
from arcvec.text.vocabulary import Vocabulary

# From a token as it stands in the text to its words: one to keep it whole, several for a multi-word token.
TokenLexicon = Mapping[str, Sequence[str]]

_PREFIX_DEPTH = 4  # The pattern branches on this many characters; after them it lists whole entries.
_EDGE_WHITE = re.compile(rf"\A[{WHITE}]+|[{WHITE}]+\Z")
_CASED_OR_DIGIT = "0-9A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u02af\u0370-\u052f\u1e00-\u1fff"


class Overrides:
    """A TokenLexicon made ready for searching."""

    def __init__(self, entries: Iterable[tuple[str, Sequence[str]]]) -> None:
        cleaned = {" ".join(_nfc(surface).split()): tuple(map(_nfc, words)) for surface, words in entries}
        cleaned.pop("", None)
        self._surfaces = Vocabulary.of(Strings.of(cleaned))
        self._words = list(cleaned.values())
        edge = f"(?:(?<![{_CASED_OR_DIGIT}])|(?![{_CASED_OR_DIGIT}]))"
        self._pattern = re.compile(f"{edge}{_alternatives(sorted(cleaned), 0)}{edge}" if cleaned else "(?!)")

    @staticmethod
    def of(lexicon: TokenLexicon | None) -> "Overrides | None":
        return _prepared(tuple(zip(lexicon, map(tuple, lexicon.values()), strict=True))) if lexicon else None

    def regroup(self, text: NormalText, starts: Longs, ends: Longs, by_line: bool) -> tuple[Longs, Longs]:
        """Make one token of each entry that the text has. Part of a longer token, such as a URL, is no entry."""
        found = [match.span() for match in self._pattern.finditer(text.text) if not (by_line and "\n" in match[0])]
        if not found or not len(starts):
            return starts, ends
        points = np.array(found)
        kinds = character_classes()[np.minimum(code_points(text.text + " "), TABLE_SIZE - 1)]
        low, high = np.append(np.flatnonzero(text.data & 0xC0 != 0x80), len(text.data))[points].T
        first, last = np.searchsorted(ends, low, "right"), np.searchsorted(starts, high) - 1
        several = (first < last) & (kinds[points] != MARK).all(axis=1)
        # A plain word that a tokeniser joined to its neighbour across a space is taken out again.
        spaces = np.flatnonzero(text.data == ord(" "))
        alone = (first == last) & np.isin(low, np.append(starts, spaces + 1)) & np.isin(high, np.append(ends, spaces))
        low, high = low[several | alone], high[several | alone]

        inside = np.zeros(len(text.data) + 1, np.int8)
        for lows, highs, step in ((starts, ends, 1), (low, high, 2)):
            inside[lows] += step
            inside[highs] -= step
        cover = np.cumsum(inside)  # 1 in a token, 2 or 3 in an entry
        opens = np.concatenate([starts[cover[starts] == 1], low, high[cover[high] == 1]])
        closes = np.concatenate([ends[cover[ends - 1] == 1], high, low[(low > 0) & (cover[low - 1] == 1)]])
        return _trimmed(text, np.unique(opens), np.unique(closes), np.concatenate([low, high]))

    def expand(self, tokens: Tokens, learned: Expansions | None) -> Expansions:
        """The lexicon's words for the tokens that it lists, and the learned ones for the others."""
        entry = self._surfaces.find(tokens.form.strings)[tokens.form.ids]
        choice = np.full(len(entry), MISSING, np.int32) if learned is None else learned.choice.copy()
        words = [] if learned is None else list(learned.words)
        used, rows = np.unique(entry[entry >= 0], return_inverse=True)
        numbers = []
        for listed in map(self._words.__getitem__, used.tolist()):
            numbers.append(len(words) if len(listed) > 1 else MISSING)
            words += [listed] * (len(listed) > 1)
        choice[entry >= 0] = np.array(numbers, np.int32)[rows]
        return Expansions(choice, words)


_prepared = lru_cache(4)(Overrides)


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _alternatives(entries: list[str], depth: int) -> str:
    """A pattern for the sorted entries that tries the longest first."""
    if depth == _PREFIX_DEPTH or len(entries) == 1:
        branches = [_literal(entry) for entry in sorted(entries, key=len, reverse=True)]
    else:
        branches = [
            _literal(first) + _alternatives([entry[1:] for entry in group], depth + 1) if first else ""
            for first, group in groupby(reversed(entries), lambda entry: entry[:1])
            for group in [sorted(group)]
        ]
    return f"(?:{'|'.join(branches)})"


def _literal(text: str) -> str:
    """A space stands for any white space with at most one line break."""
    return r"(?=\s)[^\S\n]*+\n?+[^\S\n]*+".join(map(re.escape, text.split(" ")))


def _trimmed(text: NormalText, starts: Longs, ends: Longs, cuts: Longs) -> tuple[Longs, Longs]:
    """Without the white space at the edges of what is left of a token that was cut."""
    for token in np.flatnonzero(np.isin(starts, cuts) | np.isin(ends, cuts)).tolist():
        rest = text.data[starts[token] : ends[token]].tobytes().decode()
        starts[token] = ends[token] - len(_EDGE_WHITE.sub("", rest + ".")[:-1].encode())
        ends[token] = starts[token] + len(_EDGE_WHITE.sub("", rest).encode())
    return starts[starts < ends], ends[starts < ends]
