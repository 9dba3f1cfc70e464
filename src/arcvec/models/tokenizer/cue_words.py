"""The words and marks of one language that the tokeniser's rules need. A model keeps its own.

Training reads them from a TOML file: the user's, or one of those in `languages/`.
"""

import re
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from arcvec.errors import InputError
from arcvec.formats.decoding import read_chunks
from arcvec.formats.locations import PathLike
from arcvec.models.tokenizer.gold import GoldSentence
from arcvec.text import abbreviations as general
from arcvec.text.unicode import nfc

_LANGUAGES = Path(__file__).parent / "languages"
_MOST_ENTRIES = 10_000  # Of one list
_LONGEST_ENTRY = 60
_COMMON_IN_ENGLISH = {"the", "and", "with", "that", "was", "you"}
_LEAST_SHARE = 0.04  # English text has about twice as many.

_ABBREVIATION = r"\w[^\s]*\.( \w[^\s]*\.)*", "a word and its stop, such as Dr."
_HYPHENATED = r"(-\w+)+", "a hyphen and a word, such as -se"
# The lists whose entries have a form, each with a pattern and its description
_FORMS = {
    "titles": _ABBREVIATION,
    "abbreviations": _ABBREVIATION,
    "closing_abbreviations": _ABBREVIATION,
    "before_numbers": _ABBREVIATION,
    "abbreviated_endings": (r"\w+\.", "the end of a word and its stop, such as str."),
    "inner_marks": (r"[^\w\s]", "one mark"),
    "final_marks": (r"[^\w\s]", "one mark"),
    "decimal_marks": (r"[^\w\s]", "one mark"),
    "handle_marks": (r"[^\w\s]", "one mark"),
    "contractions": (r"[^\s=+]+=[^\s=+]+(\+[^\s=+]+)+", "a token and its words, such as zum=zu+dem"),
    "elisions": (r"\w+['’]", "a word and an apostrophe, such as l'"),
    "hyphen_words": _HYPHENATED,
    "hyphen_clitics": _HYPHENATED,
    "after_clitics": _HYPHENATED,
    "quotes": (r"[^\w\s]{2}", "an opening and a closing mark, such as «»"),
    "full_stops": (r"[^\w\s]", "one mark"),
    "same_letters": (r"\w=\w", "a letter and its usual spelling, such as ё=е"),
}
_ANY_WORD = r"\S+", "one word"


class AbbreviationLists(NamedTuple):
    """Abbreviations in lower case, with their stops."""

    titles: list[str]  # They never end a sentence.
    others: list[str]
    before_numbers: list[str]  # Elsewhere they are ordinary words.


class CueWords(NamedTuple):
    """The lists of one language. The manual's page on tokenising says what each one does."""

    # For `writing_rules` and `clitics`
    titles: frozenset[str] = frozenset()  # They never end a sentence.
    abbreviations: frozenset[str] = frozenset()
    closing_abbreviations: frozenset[str] = frozenset()  # A capital after them starts a sentence.
    before_numbers: frozenset[str] = frozenset()
    abbreviated_endings: frozenset[str] = frozenset()
    inner_marks: frozenset[str] = frozenset()  # No sentence starts after them.
    final_marks: frozenset[str] = frozenset()  # Only a capital starts a sentence after them.
    decimal_marks: frozenset[str] = frozenset()
    handle_marks: frozenset[str] = frozenset()  # They start a user's name or a hashtag.
    before_ordinals: frozenset[str] = frozenset()
    after_ordinals: frozenset[str] = frozenset()
    elisions: frozenset[str] = frozenset()
    hyphen_words: frozenset[str] = frozenset()  # Each is a token, with its hyphen.
    quotes: frozenset[str] = frozenset()
    full_stops: frozenset[str] = frozenset()  # They end a sentence without a space.
    contractions: frozenset[str] = frozenset()
    hyphen_clitics: frozenset[str] = frozenset()  # Each is a word of a multi-word token.
    after_clitics: frozenset[str] = frozenset()  # Endings of the verb that follow its clitics
    enclitics: frozenset[str] = frozenset()
    unsplit: frozenset[str] = frozenset()  # They only look as if they had several words.
    same_letters: frozenset[str] = frozenset()  # For `models/respelling.py`

    # For `stop_rules`. Words are in lower case, except units.
    speech_verbs: frozenset[str] = frozenset()
    loose_speech_verbs: frozenset[str] = frozenset()  # They report speech only where they have no object.
    before_speech_verbs: frozenset[str] = frozenset()  # Auxiliaries
    after_speech_verbs: frozenset[str] = frozenset()  # These start no object.
    unspoken: frozenset[str] = frozenset()  # Objects which show that the verb is not about the quotation
    speakers: frozenset[str] = frozenset()  # Pronouns that have a capital inside a sentence too
    clock_marks: frozenset[str] = frozenset()
    before_times: frozenset[str] = frozenset()
    after_times: frozenset[str] = frozenset()
    after_zones: frozenset[str] = frozenset()
    months: frozenset[str] = frozenset()
    before_amounts: frozenset[str] = frozenset()  # After these, 1200 is seldom a year.
    units: frozenset[str] = frozenset()
    loose_units: frozenset[str] = frozenset()  # They also stand before names, as in "12 W. Elm Street".

    def abbreviation_lists(self) -> AbbreviationLists:
        """Sort the abbreviations for training. A language that lists none gets the general ones."""
        own = self.titles, self.abbreviations | self.closing_abbreviations, self.before_numbers
        if any(own):
            return AbbreviationLists(*(sorted({word.lower() for word in words if " " not in word}) for words in own))
        titles, always, all_words = (
            [f"{word}." for word in listed.split()]
            for listed in (general.NEVER_FINAL, general.ABBREVIATIONS, general.BEFORE_NUMBERS)
        )
        others = [word for word in always if word not in titles]
        return AbbreviationLists(titles, others, [word for word in all_words if word not in always])

    def entries(self) -> list[str]:
        """Spell each word after the name of its list, for a model file."""
        return [f"{name} {word}" for name, words in zip(self._fields, self, strict=True) for word in sorted(words)]

    @classmethod
    def parse(cls, entries: Iterable[str]) -> "CueWords":
        """Read what `entries` gave. Raise ValueError for an entry that the rules cannot use."""
        lists: dict[str, set[str]] = {name: set() for name in cls._fields}
        for entry in entries:
            name, _, word = entry.partition(" ")
            if name not in lists:
                raise ValueError(f"there is no list called {name[:_LONGEST_ENTRY]}")
            pattern, description = _FORMS.get(name, _ANY_WORD)
            if len(word) > _LONGEST_ENTRY or not re.fullmatch(pattern, word):
                raise ValueError(f"{word[:_LONGEST_ENTRY]!r} in {name} should be {description}")
            lists[name].add(word)
            if len(lists[name]) > _MOST_ENTRIES:
                raise ValueError(f"{name} may have at most {_MOST_ENTRIES:,} entries")
        return cls(*map(frozenset, lists.values()))


def read_cue_words(path: PathLike, encoding: str = "utf-8") -> CueWords:
    """Read a TOML file in which each list is an array of strings, or one string with spaces between its entries."""
    text = nfc("".join(read_chunks(path, encoding)))
    entries = []
    try:
        for name, listed in tomllib.loads(text).items():
            words = listed.split() if isinstance(listed, str) else listed
            if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
                raise ValueError(f"{name} should be a string or an array of strings")
            entries += [f"{name.lower()} {word}" for word in words]
        return CueWords.parse(entries)
    except (ValueError, RecursionError) as error:  # TOML's errors name their line.
        raise InputError.at(path, None, str(error)) from None


def cue_words_of(language: str | None) -> CueWords | None:
    """Give the lists that arcvec has for a language, if it has any."""
    path = _LANGUAGES / f"{language}.toml"
    return read_cue_words(path) if path.is_file() else None


def guess_cue_words(sentences: Sequence[GoldSentence]) -> CueWords:
    """Give the lists for a treebank whose language nobody has named. They are empty unless it is English."""
    forms = [form.lower() for sentence in sentences for form in sentence.forms]
    is_english = sum(form in _COMMON_IN_ENGLISH for form in forms) > _LEAST_SHARE * len(forms)
    return read_cue_words(_LANGUAGES / "en.toml") if is_english else CueWords()
