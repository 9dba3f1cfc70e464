"""A trained lemmatiser.

A word that has a rule takes its commonest edit script. Any other word tries the scripts of its endings, longest first,
and takes the first whose result is best attested. If none gives a word, the form may be a typo. An analyser's advice
chooses among the scripts that a known word has had, and is tried first for another word. Capitals are set last.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arcvec.formats.container import Container, string_tensors
from arcvec.models.features.spelling import identity_key, lower_key
from arcvec.models.features.tags import TagTypes
from arcvec.models.features.words import Pretrained, WordTypes
from arcvec.models.lemmas.casing import UNCHANGED, Styles, restyle
from arcvec.models.lemmas.edit_scripts import STRINGS, append_bytes, apply_script, write_folded
from arcvec.models.lemmas.known_words import ANY_CLASS, KnownWords, class_flags
from arcvec.models.lemmas.lemma_rules import (
    EXACT_AND_TAG,
    EXACT_AND_UPOS,
    TAG_ENDINGS,
    UPOS_ENDINGS,
    Cases,
    find_cases,
    listed_cases,
)
from arcvec.models.lemmas.shapes import ADDRESS, CAPITALISED, FILE_NAME, LONG_CAPITALS, LOWER_CASE, shapes_of
from arcvec.models.lemmas.short_keys import read_keys, short_key, stored_keys
from arcvec.models.lemmas.typos import Repair, Typos
from arcvec.native.arrays import Array, Bools, Bytes, Hashes, Ints, Longs
from arcvec.native.casts import signed
from arcvec.native.hashing import HashIndex, probe
from arcvec.native.jit import inline, kernel
from arcvec.native.lazy import cached_property
from arcvec.text.characters import lower_case
from arcvec.text.strings import Column, Strings

ALTERNATIVES = 4  # Scripts kept for a rule

# How well a lemma is founded. One that IS_WORD is in the lexicon, in another class. A VERBATIM one keeps its capitals.
UNATTESTED, HAS_VECTOR, IS_WORD, IS_LEMMA, HAS_RULE, VERBATIM = range(1, 7)

_SHORTEST_GUESSED_STEM = 2  # Bytes
_NEVER_TYPOS = ("PROPN", "X")  # Names and foreign words may be spelt in any way.
_STOP = ord(".")
_NO_KEYS = np.zeros(1, np.uint64)


class Findings(NamedTuple):
    """What the rules give for some cases."""

    lemmas: Strings
    levels: Ints  # From UNATTESTED to VERBATIM
    shapes: Ints  # Of the forms


class _Tables(NamedTuple):
    """A lemmatiser as its kernel takes it. The arrays of keys are open-addressed."""

    choices: Ints
    lowers: Bools
    strings: Bytes
    string_offsets: Longs
    lemma_keys: Hashes
    known_keys: Hashes
    known_flags: Bytes
    vector_keys: Hashes  # The words that have pre-trained vectors, if those are lower-cased
    lower_case: Ints


@dataclass(frozen=True)
class Lemmatizer:
    """Rules, each with the edit scripts to try, and the words by which their results are judged."""

    rules: HashIndex
    choices: Ints  # (rules, ALTERNATIVES): scripts, commonest first, then -1
    lowers: Bools  # By script
    strings: Strings  # STRINGS for each script
    lemmas: HashIndex  # The treebank's, by `lemma_keys`
    known: KnownWords
    styles: Styles
    typos: Typos

    def __call__(
        self,
        forms: Column,
        words: WordTypes,
        tags: TagTypes,
        vectors: Pretrained | None,
        advice: Ints | None = None,
        *,
        bounds: Ints | None = None,
    ) -> Column:
        """Return each word's lemma. `advice` has a script for each word, or -1; `bounds` are the sentences'."""
        cases, of_word = find_cases(forms, words, tags, advice, bounds)
        findings = self.apply_rules(cases, vectors)
        lemmas = Column(np.arange(len(cases.forms), dtype=np.int32), findings.lemmas)
        repairs = self.find_repairs(cases, findings)
        if repairs:
            lemmas.ids[[repair.row for repair in repairs]] = len(lemmas) + np.arange(len(repairs))
            lemmas = Column(lemmas.ids, Strings.concatenate([lemmas.strings, self.lemmas_after(repairs, cases)]))
        return lemmas.take(of_word)

    def apply_rules(self, cases: Cases, vectors: Pretrained | None = None) -> Findings:
        """Lemmatise forms as they are spelt."""
        forms, tags = cases.forms, cases.tags
        starts, ends = forms.strings.offsets[forms.ids], forms.strings.offsets[forms.ids + 1]
        room = 2 * (ends - starts + self._longest_string)  # Folding lengthens UTF-8 by at most a half.
        scratch = np.empty((2, room.max(initial=0)), np.uint8)
        data, offsets = np.empty(room.sum(), np.uint8), np.zeros(len(forms) + 1, np.int64)
        levels, shapes = np.zeros(len(forms), np.int32), shapes_of(forms)
        tables = _Tables(
            choices=self.choices,
            lowers=self.lowers,
            strings=self.strings.data,
            string_offsets=self.strings.offsets,
            lemma_keys=self.lemmas.keys,
            known_keys=self.known.index.keys,
            known_flags=self.known.flags_by_place,
            vector_keys=vectors.index.keys if vectors and vectors.lowercase else _NO_KEYS,
            lower_case=lower_case(),
        )
        _lemmatize(
            tables,
            self.rules.find(cases.rule_keys),  # All at once, so that the cache misses overlap
            cases.advice,
            cases.upos_keys,
            np.array([class_flags(tag[0]) for tag in tags.tags], np.int32)[tags.of_word],
            shapes,
            forms.strings.data,
            starts,
            ends,
            scratch,
            data,
            offsets,
            levels,
        )
        styles = self.styles.choices(tags, shapes)
        styles[levels == VERBATIM] = UNCHANGED
        return Findings(restyle(Strings(data[: offsets[-1]], offsets), forms, styles, self.known), levels, shapes)

    def find_repairs(self, cases: Cases, findings: Findings) -> list[Repair]:
        """Take the forms that gave no word for typos, and repair those that can be."""
        rows = np.flatnonzero(findings.levels <= UNATTESTED)
        if not (len(rows) and len(self.typos.words)):
            return []
        may_be_typo = np.array([tag[0] not in _NEVER_TYPOS for tag in cases.tags.tags])
        shapes = findings.shapes[rows]
        is_plain_word = (shapes == LOWER_CASE) | (shapes == CAPITALISED) | (shapes == LONG_CAPITALS)
        rows = rows[is_plain_word & may_be_typo[cases.tags.of_word[rows]]]
        repairs = self.typos.repairs(cases.forms.take(rows), self.known)
        return [repair._replace(row=int(rows[repair.row])) for repair in repairs]

    def lemmas_after(self, repairs: list[Repair], cases: Cases) -> Strings:
        """Lemmatise the repaired forms of some cases."""
        tags = [cases.tags.tags[cases.tags.of_word[repair.row]] for repair in repairs]
        return self.apply_rules(listed_cases([repair.word for repair in repairs], tags)).lemmas

    @cached_property
    def _longest_string(self) -> int:
        return int(np.diff(self.strings.offsets).max(initial=0))

    def tensors(self, prefix: str) -> dict[str, Array]:
        """Return the arrays for a model file. Rules with the same scripts share a row of `choices` there."""
        choices, rows = np.unique(self.choices, axis=0, return_inverse=True)
        own: dict[str, Array] = {
            **string_tensors("strings", self.strings),
            "lowers": self.lowers,
            "choices": _narrowed(choices),
            "choice_rows": _narrowed(rows.ravel()),
            "rules": stored_keys(self.rules.listed),
            "lemmas": stored_keys(self.lemmas.listed),
            **self.styles.tensors("styles"),
            **self.known.tensors("known"),
            **self.typos.tensors("typos"),
        }
        return {f"{prefix}.{name}": tensor for name, tensor in own.items()}

    @classmethod
    def from_container(cls, container: Container, prefix: str) -> "Lemmatizer":
        """Read a lemmatiser from a model file, and check all that the kernels rely on."""
        rules = read_keys(container, f"{prefix}.rules")
        strings = container.strings(f"{prefix}.strings")
        lowers = container.array(f"{prefix}.lowers", np.bool_, (len(strings) // STRINGS,))
        if f"{prefix}.choice_rows" in container.tensors:
            choices = container.indices(f"{prefix}.choices", (None, ALTERNATIVES), -1, len(lowers))
            choices = choices[container.indices(f"{prefix}.choice_rows", rules.shape, 0, len(choices))]
        else:  # In an older file, each rule has a row.
            choices = container.indices(f"{prefix}.choices", (len(rules), ALTERNATIVES), -1, len(lowers))
        return cls(
            rules=HashIndex(rules),
            choices=choices,
            lowers=lowers,
            strings=strings,
            lemmas=HashIndex(read_keys(container, f"{prefix}.lemmas")),
            known=KnownWords.from_container(container, f"{prefix}.known"),
            styles=Styles.from_container(container, f"{prefix}.styles"),
            typos=Typos.from_container(container, f"{prefix}.typos"),
        )


def _narrowed(indices: Array) -> Array:
    return indices.astype(np.int16 if indices.max(initial=0) < 1 << 15 else np.int32)


@inline
def _attestation(tables: _Tables, lemma: Bytes, upos_key: np.uint64, classes: int) -> int:
    key = lower_key(lemma, 0, len(lemma), tables.lower_case)
    flags = tables.known_flags[probe(tables.known_keys, short_key(key))]
    if flags & classes:
        return IS_LEMMA
    lemma_key = short_key(identity_key(lemma, 0, len(lemma)) ^ upos_key << np.uint64(1))
    if tables.lemma_keys[probe(tables.lemma_keys, lemma_key)]:
        return IS_LEMMA
    if flags & ANY_CLASS:
        return IS_WORD
    return HAS_VECTOR if tables.vector_keys[probe(tables.vector_keys, key)] else UNATTESTED


@kernel
def _lemmatize(
    tables: _Tables,
    rules: Ints,
    advice: Ints,
    upos_keys: Hashes,
    classes: Ints,
    shapes: Ints,
    forms: Bytes,
    starts: Longs,
    ends: Longs,
    scratch: Bytes,
    out: Bytes,
    offsets: Longs,
    levels: Ints,
) -> None:
    """Write the lemma of each case, whose form is `forms[start:end]`, as the Strings `out` and `offsets`.

    `rules` is (cases, RULE_KINDS), with -1 for none. `scratch` has two rows, each with room for any one lemma.
    """
    for case in range(len(starts)):
        form = forms[starts[case] : ends[case]]
        offsets[case + 1] = append_bytes(form, 0, len(form), out, offsets[case])  # In case no script fits
        if shapes[case] == ADDRESS:
            levels[case] = VERBATIM
            continue
        folded = scratch[0, : write_folded(form, tables.lower_case, scratch[0])]
        candidate, advised = scratch[1], signed(advice[case])
        has_no_ending = shapes[case] == FILE_NAME or (len(form) > 0 and form[-1] == _STOP)  # As an abbreviation
        best_level = 0
        for kind in range(rules.shape[1]):
            if best_level >= IS_LEMMA or (kind == UPOS_ENDINGS and best_level >= HAS_VECTOR):
                break
            by_ending = kind >= TAG_ENDINGS
            if by_ending and has_no_ending:
                break
            rule = rules[case, kind]
            first = -1 if kind == TAG_ENDINGS else 0  # Alternative -1 is the advice.
            for alternative in range(first, ALTERNATIVES if rule >= 0 else 0):
                script = advised if alternative < 0 else signed(tables.choices[rule, alternative])
                may_win = best_level < IS_LEMMA or (script == advised and not by_ending)
                if script < 0 or not may_win:
                    continue
                base = folded if tables.lowers[script] else form
                shortest_stem = _SHORTEST_GUESSED_STEM if by_ending else 0
                size = apply_script(tables.strings, tables.string_offsets, script, base, shortest_stem, candidate)
                if not size:
                    continue
                if by_ending:
                    level = _attestation(tables, candidate[:size], upos_keys[case], classes[case])
                else:
                    level = VERBATIM if (kind == EXACT_AND_TAG) | (kind == EXACT_AND_UPOS) else HAS_RULE
                if level > best_level or not by_ending:
                    best_level = level
                    offsets[case + 1] = append_bytes(candidate, 0, size, out, offsets[case])

        if best_level < IS_WORD:
            own_level = _attestation(tables, form, upos_keys[case], classes[case])
            if own_level >= IS_WORD:  # A known word is a better lemma than a made-up one.
                offsets[case + 1] = append_bytes(form, 0, len(form), out, offsets[case])
            best_level = max(best_level, own_level)
        levels[case] = best_level
