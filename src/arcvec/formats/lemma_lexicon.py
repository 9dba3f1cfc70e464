"""Reading a lexicon for the lemmatiser to learn from: WordNet's folder, or a table of forms and lemmas."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from arcvec.errors import InputError
from arcvec.formats.decoding import read_lines
from arcvec.formats.lexicon import UPOS_TAGS, split_fields
from arcvec.formats.locations import Location, location
from arcvec.formats.sources import Paths, listed_paths
from arcvec.text.unicode import nfc

_COLUMNS = ("form", "lemma", "upos")
_WORDNET_CLASSES = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}
_ADJECTIVE_POSITION = re.compile(r"\((?:a|p|ip)\)$")
_VERB_SENSE = re.compile(r"(\S+)%2:\S+ \d+ (\d+)")


class Entry(NamedTuple):
    """A form with its lemma. A lemma alone is listed as its own form."""

    form: str
    lemma: str
    upos: str | None


@dataclass(frozen=True)
class LemmaLexicon:
    """Forms with their lemmas. Where a form has several, the likeliest comes first."""

    entries: tuple[Entry, ...]


def read_lemma_lexicon(paths: Paths, encoding: str = "utf-8") -> LemmaLexicon:
    """Join lexicons, of which an earlier one outranks a later one."""
    entries = (entry for path in listed_paths(paths) for entry in _entries(location(path), encoding))
    return LemmaLexicon(tuple(dict.fromkeys(entries)))


def _entries(source: Location, encoding: str) -> list[Entry]:
    """Read WordNet's `dict` folder, or a file whose lines have a form, its lemma and perhaps its UPOS, between tabs."""
    entries = list(_wordnet_entries(source, encoding) if source.is_dir() else _table_entries(source, encoding))
    if not entries:
        raise InputError.at(source, None, "it has no forms with lemmas")
    return entries


def _table_entries(path: Location, encoding: str) -> Iterator[Entry]:
    rows = [(number, split_fields(nfc(line))) for number, line in read_lines(path, encoding) if line[:2] != "# "]
    rows = [(number, fields) for number, fields in rows if any(fields)]
    names = list(_COLUMNS)
    first_of_table = next((place for place, (_, fields) in enumerate(rows) if len(fields) > 1), None)
    if first_of_table is not None:
        header = [name.lower() for name in rows[first_of_table][1]]
        if len(set(header) & set(_COLUMNS)) > 1:
            names, rows = header, rows[first_of_table + 1 :]  # What stands above a header is a title.

    for number, fields in rows:
        given = {name: " ".join(value.split()) for name, value in zip(names, fields, strict=False) if value != "_"}
        form, lemma, upos = (given.get(name) for name in _COLUMNS)
        if not form or not lemma or len(fields) > len(names):
            raise InputError.at(path, number, "a line must have a form, a lemma and perhaps a UPOS, separated by tabs")
        if upos and upos.upper() not in UPOS_TAGS:
            raise InputError.at(path, number, f"{upos!r} is not a UPOS tag, such as NOUN or VERB")
        yield Entry(form, lemma, upos.upper() if upos else None)


def _wordnet_entries(folder: Location, encoding: str) -> Iterator[Entry]:
    for name, upos in _WORDNET_CLASSES.items():
        synsets, exceptions = folder / f"data.{name}", folder / f"{name}.exc"
        for file in (synsets, exceptions):
            if not file.is_file():
                raise InputError.at(folder, None, f"it is not WordNet's dict folder, since it lacks {file.name}")
        lemmas = list(_synset_words(synsets, encoding))
        irregular = _without_obsolete_lemmas(list(_exceptions(exceptions, upos, encoding)), set(lemmas))
        yield from irregular
        if upos == "VERB":
            yield from _silent_e_forms(set(lemmas), irregular, _verb_counts(folder / "cntlist.rev", encoding))
        yield from (Entry(lemma, lemma, upos) for lemma in lemmas)


def _synset_words(path: Location, encoding: str) -> Iterator[str]:
    """List the single words of a data file. Unlike the index files, it has their capitals."""
    for number, line in read_lines(path, encoding):
        if not line or line.startswith(" "):  # The licence
            continue
        try:
            _, _, _, count, rest = line.split(" ", 4)
            field_count = 2 * int(count, 16)  # Each word is followed by a number.
        except ValueError:
            raise InputError.at(path, number, "this is not a WordNet synset") from None
        for word in rest.split(" ", field_count)[:field_count:2]:
            if word and "_" not in word:
                yield _ADJECTIVE_POSITION.sub("", word)


def _exceptions(path: Location, upos: str, encoding: str) -> Iterator[Entry]:
    for number, line in read_lines(path, encoding):
        words = line.split()
        if len(words) == 1:
            raise InputError.at(path, number, "a line must have a form and its lemma")
        if "_" not in line:
            yield from (Entry(words[0], lemma, upos) for lemma in words[1:])


def _without_obsolete_lemmas(irregular: list[Entry], lemmas: set[str]) -> list[Entry]:
    """Drop lines such as "wonned won", which would make a lemma of what WordNet knows only as another word's form."""
    only_forms = {entry.form for entry in irregular if entry.form != entry.lemma} - lemmas
    return [entry for entry in irregular if entry.lemma not in only_forms or entry.form == entry.lemma]


def _verb_counts(path: Location, encoding: str) -> Counter[str]:
    """Read how often each verb occurs in WordNet's sense-tagged text, if the folder says."""
    counts: Counter[str] = Counter()
    if path.is_file():
        for _, line in read_lines(path, encoding):
            if sense := _VERB_SENSE.fullmatch(line):
                counts[sense[1]] += int(sense[2])
    return counts


def _silent_e_forms(verbs: set[str], irregular: list[Entry], counts: Counter[str]) -> Iterator[Entry]:
    """List the regular forms that two verbs could claim, which WordNet leaves out.

    "Taped" belongs to "tape", because "tap" has "tapped". Without such a sign, the commoner verb takes the form.
    """
    listed = {(entry.form, entry.lemma) for entry in irregular}
    for short in sorted(verbs):
        long = f"{short}e"
        if long in verbs and not short.endswith("e"):
            doubles = (f"{short}{short[-1]}ing", short) in listed
            lemma = long if doubles or counts[long] >= counts[short] else short
            yield from (Entry(short + ending, lemma, "VERB") for ending in ("ed", "ing"))
