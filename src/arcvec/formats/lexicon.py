"""A user's lexicon: forms that are always one token or a fixed multi-word token, with their lemmas and tags."""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from arcvec.errors import ArgumentTypeError, InputError
from arcvec.formats.decoding import read_lines
from arcvec.formats.locations import PathLike

COLUMNS = ("lemma", "upos", "xpos", "feats")
LexiconSource = PathLike | Mapping[str, Mapping[str, Any]]

_SPLITS_INTO = "->"
_UPOS = "ADJ|ADP|ADV|AUX|CCONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SCONJ|SYM|VERB"
_UNSEPARATED = re.compile(rf'\S[ ,;]+"?(?:{_UPOS}|->)(?:[ ,;"]|$)')
_QUOTED = re.compile('".*"')


@dataclass(frozen=True)
class Lexicon:
    tokens: dict[str, tuple[str, ...]] = field(default_factory=dict)  # The words that a piece of text becomes
    values: dict[str, dict[str, str]] = field(default_factory=lambda: {column: {} for column in COLUMNS})

    def add(self, form: str, entry: Mapping[str, Any]) -> None:
        """Raises ValueError with the cause."""
        form = _clean(form, "the form", spaces=True)
        if unknown := set(entry) - {*COLUMNS, "words"}:
            raise ValueError(f"{min(unknown)!r} is none of words, {', '.join(COLUMNS)}")
        if "words" in entry:
            if isinstance(entry["words"], str) or len(entry["words"]) < 2 or " " in form:
                raise ValueError(f"to be split, {form!r} must have no space and a list of at least two words")
            self.tokens[form] = tuple(_clean(word, "a word", spaces=True) for word in entry["words"])
        self.tokens.setdefault(form, (form,))
        for column in COLUMNS:
            if entry.get(column) is not None:
                value = _clean(entry[column], column, spaces=column == "lemma")
                if column == "feats":
                    if not all("=" in feature[1:-1] for feature in value.split("|")):
                        raise ValueError(f"features must look like Case=Nom|Number=Sing, not {value!r}")
                    value = "|".join(sorted(value.split("|"), key=str.lower))
                if self.values[column].setdefault(form, value) != value:
                    raise ValueError(f"{form!r} already has the {column} {self.values[column][form]!r}")


def read_lexicon(source: LexiconSource) -> Lexicon:
    """From a file of tab-separated lines, or from a mapping such as `{"C++": {"upos": "PROPN"}}`."""
    lexicon = Lexicon()
    if not isinstance(source, str | os.PathLike):
        if not isinstance(source, Mapping):
            raise ArgumentTypeError(f"a lexicon is a path or a mapping, not a {type(source).__name__}")
        for form, entry in source.items():
            try:
                if not isinstance(entry, Mapping):
                    raise TypeError("it must be a mapping, such as {'upos': 'PROPN'}")
                lexicon.add(form, entry)
            except (ValueError, TypeError) as error:
                raise InputError(f"lexicon entry {form!r}: {error}") from None
        return lexicon
    names = ["form", *COLUMNS]
    for number, line in read_lines(source):
        fields = [part.strip() for part in line.rstrip().split("\t")]
        if len(fields) > 1 and all(map(_QUOTED.fullmatch, fields)):  # As a spreadsheet saves them
            fields = [field[1:-1].replace('""', '"') for field in fields]
        if not line.strip() or line.startswith("# "):
            continue
        header = [field.lower() for field in fields]
        if not lexicon.tokens and "form" in header and {*header} & {*COLUMNS}:
            names = header
            continue
        try:
            if len(fields) == 1 and _UNSEPARATED.search(fields[0]):
                raise ValueError("the fields must be separated by tabs")
            if fields[1:2] == [_SPLITS_INTO] != fields[:1]:
                lexicon.add(fields[0], {"words": fields[2:]})
            elif len(fields) > len(names):
                raise ValueError(f"a line has at most the fields {', '.join(names)}")
            else:
                entry = dict(zip(names, fields, strict=False))
                lexicon.add(
                    entry.get("form", ""), {name: entry[name] for name in COLUMNS if entry.get(name, "") not in "_"}
                )
        except ValueError as error:
            raise InputError.at(source, number, str(error)) from None
    return lexicon


def _clean(value: object, name: str, spaces: bool) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{name} must be a string that is not empty")
    parts = unicodedata.normalize("NFC", value).split()
    if len(parts) > 1 and not spaces:
        raise ValueError(f"{name} must have no space, but is {value!r}")
    return " ".join(parts)
