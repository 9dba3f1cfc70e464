"""A user's lexicon of tokens, which wins over any tokeniser."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from arcvec.native.arrays import offsets_of
from arcvec.text.assembly import Expansions, Tokens
from arcvec.text.characters import MARK, TABLE_SIZE, character_classes
from arcvec.text.spans import Spans
from arcvec.text.strings import MISSING, Strings
from arcvec.text.unicode import NormalText, code_points, nfc
from arcvec.text.vocabulary import Vocabulary

# From a token as it stands in the text to its words: one to keep it whole, several for a multi-word token.
TokenLexicon = Mapping[str, Sequence[str]]

_PREFIX_DEPTH = 4  # The pattern branches on this many characters; after them it lists whole entries.
_CASED_OR_DIGIT = "0-9A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u02af\u0370-\u052f\u1e00-\u1fff"


class Overrides:
    """A TokenLexicon made ready for searching."""

    def __init__(self, entries: Iterable[tuple[str, Sequence[str]]]) -> None:
        cleaned = {" ".join(nfc(surface).split()): tuple(map(nfc, words)) for surface, words in entries}
        cleaned.pop("", None)
        self._surfaces = Vocabulary.of(Strings.of(cleaned))
        self._words = list(cleaned.values())
        edge = f"(?:(?<![{_CASED_OR_DIGIT}])|(?![{_CASED_OR_DIGIT}]))"
        self._pattern = re.compile(f"{edge}{_alternatives(sorted(cleaned), 0)}{edge}" if cleaned else "(?!)")

    @staticmethod
    def of(lexicon: TokenLexicon | None) -> "Overrides | None":
        return _prepared(tuple(zip(lexicon, map(tuple, lexicon.values()), strict=True))) if lexicon else None

    def regroup(self, text: NormalText, spans: Spans) -> Spans:
        """Make one token of each entry that the text has. Part of a longer token, such as a URL, is no entry."""
        found = [match.span() for match in self._pattern.finditer(text.text)]
        if not found or not len(spans.starts):
            return spans
        points = np.array(found)
        kinds = character_classes()[np.minimum(code_points(text.text + " ")[points], TABLE_SIZE - 1)]
        low, high = text.byte_offsets(points).T
        first, last = np.searchsorted(spans.ends, low, "right"), np.searchsorted(spans.starts, high) - 1
        breaks = offsets_of(spans.marks > 0)
        several = (
            (first < last) & (kinds != MARK).all(axis=1) & (breaks[last + 1] == breaks[np.minimum(first, last) + 1])
        )
        # A plain word that a tokeniser joined to its neighbour across a space is taken out again.
        spaces = np.flatnonzero(text.data == ord(" "))
        alone = np.isin(low, np.append(spans.starts, spaces + 1)) & np.isin(high, np.append(spans.ends, spaces))
        chosen = several | (alone & (first == last))
        return spans.with_tokens(text, low[chosen], high[chosen])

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


def _alternatives(entries: list[str], depth: int) -> str:
    """A pattern for the sorted entries that tries the longest first."""
    if depth == _PREFIX_DEPTH or len(entries) == 1:
        branches = [_literal(entry) for entry in sorted(entries, key=len, reverse=True)]
    else:
        groups = [(first, [entry[1:] for entry in group]) for first, group in groupby(entries, lambda entry: entry[:1])]
        branches = [_literal(first) + _alternatives(rests, depth + 1) for first, rests in reversed(groups)]
    return f"(?:{'|'.join(branches)})"


def _literal(text: str) -> str:
    """A space stands for any white space with at most one line break."""
    return r"(?=\s)[^\S\n]*+\n?+[^\S\n]*+".join(map(re.escape, text.split(" ")))
