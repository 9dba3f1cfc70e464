"""Lemmas by edit scripts. A table maps a word, or failing that its ending, together with its tag to a script."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arcvec.formats.container import Container, string_tensors
from arcvec.native.arrays import Array, Bytes, Hashes, Ints, Longs
from arcvec.native.casts import signed
from arcvec.native.hashing import HashIndex, distinct, probe
from arcvec.native.jit import inline, kernel
from arcvec.syntax import spelling
from arcvec.syntax.spelling import extend, finish, fold
from arcvec.syntax.tags import TagTypes
from arcvec.syntax.words import WordTypes
from arcvec.text.characters import decode, lower_case
from arcvec.text.strings import Column, Strings

# A script's columns: whether to start from the lower-cased form, then the bytes to cut from its two ends.
LOWERS, CUT_FRONT, CUT_BACK = range(3)

# The spelling and the view of the tag (whole, UPOS, none) that each rule is keyed by, most specific first.
_LEXICON_RULES = [(form, tag) for tag in (0, 1) for form in (spelling.EXACT, spelling.LOWER)]
_ENDINGS = [*range(spelling.SUFFIXES + spelling.AFFIX_LENGTH - 1, spelling.SUFFIXES - 1, -1), spelling.IS_NUMBER]
RULES = np.array([*_LEXICON_RULES, (spelling.LOWER, 2), *((end, tag) for tag in (0, 1) for end in _ENDINGS)], np.int32)
FIRST_ENDING_RULE = len(_LEXICON_RULES) + 1
ALTERNATIVES = 3  # Scripts kept for a rule


class Rules(NamedTuple):
    """The tables, for the kernel."""

    choices: Ints  # (rules, ALTERNATIVES): scripts, commonest first, then -1
    scripts: Ints
    additions: Bytes  # Script s adds string 2s in front and string 2s + 1 at the back.
    addition_offsets: Longs
    lemma_keys: Hashes  # An open-addressed table of the known lemmas, each with its UPOS


class Cases(NamedTuple):
    """The distinct pairs of form and tag in a document."""

    of_word: Ints
    first_word: Ints
    rule_keys: Hashes  # (cases, rules); 0 where a rule does not apply
    upos_keys: Hashes


def find_cases(words: WordTypes, tags: TagTypes) -> Cases:
    pairs = (words.of_word.astype(np.uint64) << np.uint64(32)) + (tags.of_word + 1).astype(np.uint64)
    firsts, of_word = distinct(pairs * np.uint64(0x9E3779B97F4A7C15))
    views = np.column_stack([tags.keys(), tags.keys(1), np.ones(len(tags.tags), np.uint64)])[tags.of_word[firsts]]
    keys = np.zeros((len(firsts), len(RULES)), np.uint64)
    _hash_rules(words.keys, words.of_word[firsts], views, RULES, keys)
    return Cases(of_word, firsts, keys, views[:, 1].copy())


@dataclass(frozen=True)
class Lemmatizer:
    rules: HashIndex
    choices: Ints
    scripts: Ints
    additions: Strings
    lemmas: HashIndex  # Of `lemma_key`

    def __call__(self, forms: Column, words: WordTypes, tags: TagTypes) -> Column:
        cases = find_cases(words, tags)
        ids = forms.ids[cases.first_word]
        sizes = forms.strings.offsets[ids + 1] - forms.strings.offsets[ids]
        # Lower-casing lengthens UTF-8 by at most a half.
        room = 2 * sizes + 2 * int(np.diff(self.additions.offsets).max(initial=0))
        data, offsets = np.empty(int(room.sum()), np.uint8), np.zeros(len(ids) + 1, np.int64)
        lowered = np.empty(2 * int(sizes.max(initial=0)), np.uint8)
        rules = Rules(self.choices, self.scripts, self.additions.data, self.additions.offsets, self.lemmas.keys)
        _lemmatize(
            rules,
            (self.rules.keys, self.rules.positions),
            cases,
            (forms.strings.data, forms.strings.offsets, ids),
            lower_case(),
            lowered,
            data,
            offsets,
        )
        return Column(cases.of_word, Strings(data[: offsets[-1]].copy(), offsets))

    def tensors(self, prefix: str) -> dict[str, Array]:
        own = {
            "rules": self.rules.listed,
            "choices": self.choices,
            "scripts": self.scripts,
            "lemmas": self.lemmas.listed,
        }
        return {
            f"{prefix}.{name}": tensor for name, tensor in (own | string_tensors("additions", self.additions)).items()
        }

    @classmethod
    def from_container(cls, container: Container, prefix: str) -> "Lemmatizer":
        rules, lemmas = (container.array(f"{prefix}.{name}", np.uint64, (None,)) for name in ("rules", "lemmas"))
        additions = container.strings(f"{prefix}.additions")
        scripts = container.indices(f"{prefix}.scripts", (len(additions) // 2, 3), 0, 1 << 30)
        choices = container.indices(f"{prefix}.choices", (len(rules), ALTERNATIVES), -1, len(scripts))
        return cls(HashIndex(rules), choices, scripts, additions, HashIndex(lemmas))


def lemma_keys(lemmas: Column, upos_keys: Hashes) -> Hashes:
    return spelling.identity_keys(lemmas.strings, lemmas.ids) ^ (upos_keys << np.uint64(1))


@kernel
def _hash_rules(spellings: Hashes, types: Ints, tag_views: Hashes, rules: Ints, keys: Hashes) -> None:
    for i in range(len(types)):
        has_capital = spellings[types[i], spelling.CASED] != 0
        for r in range(len(rules)):
            spelt = spellings[types[i], rules[r, 0]]
            if spelt or rules[r, 0] == spelling.IS_NUMBER:  # That column serves as the empty ending.
                state = extend(
                    extend(spelt, 2 * r + (has_capital and r >= FIRST_ENDING_RULE)), tag_views[i, rules[r, 1]]
                )
                keys[i, r] = finish(state)


@inline
def _lower(form: Bytes, lower: Ints, out: Bytes) -> int:
    at = size = 0
    while at < len(form):
        point, at = decode(form, at)
        point = fold(lower, point)
        extra = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
        out[size] = (0xFF80 >> extra & 0xF0) | point >> 6 * extra if extra else point
        for k in range(1, extra + 1):
            out[size + k] = 0x80 | point >> 6 * (extra - k) & 0x3F
        size += extra + 1
    return size


@inline
def _append(source: Bytes, start: int, end: int, out: Bytes, at: int) -> int:
    for i in range(end - start):
        out[at + i] = source[start + i]
    return at + end - start


@kernel
def _apply(rules: Rules, script: int, base: Bytes, by_ending: bool, out: Bytes, at: int) -> int:
    """Write the lemma at `at` and return its end, or `at` if the script does not fit this word."""
    start, end = signed(rules.scripts[script, CUT_FRONT]), len(base) - rules.scripts[script, CUT_BACK]
    if end < start + by_ending or (start < len(base) and base[start] & 0xC0 == 0x80):
        return at
    if end < len(base) and base[end] & 0xC0 == 0x80:
        return at
    edges = rules.addition_offsets[2 * script : 2 * script + 3]
    stem_at = _append(rules.additions, edges[0], edges[1], out, at)
    stem_end = _append(base, start, end, out, stem_at)
    lemma_end = _append(rules.additions, edges[1], edges[2], out, stem_end)
    return at if lemma_end == at or out[at] == 0x20 or out[lemma_end - 1] == 0x20 else lemma_end


@kernel
def _lemmatize(
    rules: Rules,
    index: tuple[Hashes, Ints],
    cases: Cases,
    forms: tuple[Bytes, Longs, Ints],
    lower: Ints,
    lowered: Bytes,
    out: Bytes,
    offsets: Longs,
) -> None:
    """A listed word takes its commonest script. Another takes the first ending's script that gives a known lemma,
    or else the first that fits."""
    data, form_offsets, ids = forms
    for i in range(len(ids)):
        form = data[form_offsets[ids[i]] : form_offsets[ids[i] + 1]]
        lower_form = lowered[: _lower(form, lower, lowered)]
        at, first_fit, end = offsets[i], -1, offsets[i]
        for r in range(cases.rule_keys.shape[1]):
            by_ending = r >= FIRST_ENDING_RULE
            rule = index[1][probe(index[0], cases.rule_keys[i, r])]
            for k in range(ALTERNATIVES if rule >= 0 else 0):
                script = signed(rules.choices[rule, k])
                if script >= 0:
                    end = _apply(
                        rules, script, lower_form if rules.scripts[script, LOWERS] else form, by_ending, out, at
                    )
                if end > at and by_ending:
                    first_fit = script if first_fit < 0 else first_fit
                    key = spelling.identity_key(out, at, end) ^ (cases.upos_keys[i] << np.uint64(1))
                    end = end if rules.lemma_keys[probe(rules.lemma_keys, key)] else at
                if end > at:
                    break
            if end > at:
                break
        if end == at and first_fit >= 0:
            end = _apply(rules, first_fit, lower_form if rules.scripts[first_fit, LOWERS] else form, by_ending, out, at)
        offsets[i + 1] = end if end > at else _append(form, 0, len(form), out, at)
