"""Learning the lemmatiser's edit scripts and rules by counting."""

from collections import Counter, defaultdict
from difflib import SequenceMatcher
from os.path import commonprefix

import numpy as np

from arcvec.native.hashing import HashIndex
from arcvec.syntax.lemmatizer import ALTERNATIVES, FIRST_ENDING_RULE, RULES, Lemmatizer, find_cases, lemma_keys
from arcvec.syntax.spelling import COLUMNS, SUFFIXES, fold
from arcvec.syntax.tags import TagTypes
from arcvec.syntax.words import WordTypes
from arcvec.text.characters import lower_case
from arcvec.text.document import Document
from arcvec.text.strings import Strings

Script = tuple[int, int, int, str, str]  # LOWERS, CUT_FRONT, CUT_BACK, and what to add at the two ends


def edit_script(form: str, lowered: str, lemma: str) -> tuple[Script, int]:
    """The script from a form to its lemma, and the number of final characters that it cuts."""
    lowers = lemma == lemma.lower() and not (form == lemma != lowered)
    base = lowered if lowers else form
    start, lemma_start, size = 0, 0, len(commonprefix([base, lemma]))
    if size < min(3, len(base), len(lemma)):
        match = SequenceMatcher(None, base, lemma, autojunk=False).find_longest_match()
        if match.size >= max(3, size + 1):
            start, lemma_start, size = match
    cut = base[start + size :]
    added = lemma[:lemma_start], lemma[lemma_start + size :]
    return (int(lowers), len(base[:start].encode()), len(cut.encode()), *added), len(cut)


def train_lemmatizer(train: Document, words: WordTypes, tags: TagTypes, initial: Lemmatizer | None) -> Lemmatizer:
    """A word's rules count its tokens. An ending's rules count types, which are more like the words to come."""
    cases = find_cases(words, tags)
    scripts: dict[Script, int] = {script: i for i, script in enumerate(_scripts_of(initial))} if initial else {}
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    listed: set[int] = set()
    lemmas = train.lemma.tolist()
    lower = {ord(c): fold(lower_case(), ord(c)) for c in set("".join(train.form.strings))}
    # The characters that each rule can vouch for; a script may cut one more, or else it would change an unseen one.
    reach = [column - SUFFIXES + 1 if SUFFIXES <= column < COLUMNS else 0 for column in RULES[:, 0].tolist()]
    for (case, lemma), count in Counter(zip(cases.of_word.tolist(), lemmas, strict=True)).items():
        if lemma is None:
            continue
        form = train.form[cases.first_word[case]] or ""
        script, cut = edit_script(form, form.translate(lower), lemma)
        number = scripts.setdefault(script, len(scripts))
        is_regular = script[1] == 0 and not script[3]
        for rule, key in enumerate(cases.rule_keys[case].tolist()):
            if rule < FIRST_ENDING_RULE:
                votes[key][number] += count
                listed.add(key)
            elif key and cut <= reach[rule] + 1 and is_regular:
                votes[key][number] += 1
    rules = dict(zip(initial.rules.listed.tolist(), initial.choices.tolist(), strict=True)) if initial else {}
    for key, counts in votes.items():
        if key in listed or key not in rules:  # A few new trees know words better, but not endings.
            best = [script for script, _ in counts.most_common(1 if key in listed else ALTERNATIVES)]
            rules[key] = best + [-1] * (ALTERNATIVES - len(best))
    has_lemma = train.lemma.ids >= 0
    known = lemma_keys(train.lemma.take(has_lemma), cases.upos_keys[cases.of_word[has_lemma]])
    return Lemmatizer(
        HashIndex(np.array(list(rules), np.uint64)),
        np.array(list(rules.values()), np.int32).reshape(-1, ALTERNATIVES),
        np.array([script[:3] for script in scripts], np.int32).reshape(-1, 3),
        Strings.of(addition for script in scripts for addition in script[3:]),
        HashIndex(np.unique(np.concatenate([known, initial.lemmas.listed]) if initial else known)),
    )


def _scripts_of(lemmatizer: Lemmatizer) -> list[Script]:
    added = list(lemmatizer.additions)
    return [(a, b, c, added[2 * i], added[2 * i + 1]) for i, (a, b, c) in enumerate(lemmatizer.scripts.tolist())]
