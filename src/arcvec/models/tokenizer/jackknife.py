"""Jackknifing: each fold of the training text is read with the word list and rules of the other folds.

The classifiers then meet unknown words in training about as often as they will in use.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arcvec.models.tokenizer.augmentation import (
    as_typed,
    is_pretokenised,
    with_other_abbreviations,
    with_quoted_names,
    without_apostrophes,
)
from arcvec.models.tokenizer.cue_words import AbbreviationLists
from arcvec.models.tokenizer.gold import GoldSentence, GoldText
from arcvec.models.tokenizer.hashed_text import Characters, hash_words
from arcvec.models.tokenizer.learned_tokenizer import Tokenizer
from arcvec.models.tokenizer.multiword_features import RuleSet
from arcvec.models.tokenizer.multiword_rules import count_affixes, learn_rules
from arcvec.models.tokenizer.packed_table import HashTable
from arcvec.models.tokenizer.token_places import TokenPlaces
from arcvec.models.tokenizer.wordlist import Occurrences, word_list
from arcvec.text.characters import UPPER

_FOLDS = 10
_STEMS_FOR_A_LATER_RULE = 10  # A few more trees cannot show all the words that a new rule must leave alone.


@dataclass(frozen=True)
class Part:
    """Training text, with the word list and rules that it is to be read with."""

    gold: GoldText
    places: TokenPlaces
    words: HashTable
    rules: RuleSet


class _Fold(NamedTuple):
    sentences: list[GoldSentence]
    text: GoldText
    occurrences: Occurrences
    multiword: list[tuple[str, tuple[str, ...]]]  # Forms with their words


def jackknife(
    gold: list[GoldSentence], abbreviations: AbbreviationLists, initial: Tokenizer | None, seed: int
) -> tuple[list[Part], HashTable, RuleSet]:
    """Return the parts to train on, augmented text included, and the word list and rules of all the text."""
    has_multiword = any(sentence.words for sentence in gold)
    affixes = count_affixes(form for sentence in gold for form in sentence.forms) if has_multiword else Counter()
    count = min(_FOLDS, len(gold))
    edges = [len(gold) * k // count for k in range(count + 1)]
    folds = [_make_fold(gold[start:end], with_stems=has_multiword) for start, end in pairwise(edges)]
    all_words, all_rules = _learn(folds, affixes, abbreviations, initial)

    parts = []
    needs_retyping, random = is_pretokenised(gold), np.random.default_rng(seed)
    plain_words = {form.lower() for one in gold for place, form in enumerate(one.forms) if place not in one.words}
    for fold in folds:
        if initial or count == 1:  # A user's few trees are there to be learned by heart.
            words, rules = all_words, all_rules
        else:
            words, rules = _learn([other for other in folds if other is not fold], affixes, abbreviations, None)
        parts.append(Part(fold.text, places_of(fold.text, words), words, rules))

        extra = [as_typed(sentence) for sentence in fold.sentences] if needs_retyping else []
        extra += with_other_abbreviations(fold.sentences, abbreviations, random)
        extra += with_quoted_names(fold.sentences, random)
        extra += without_apostrophes(fold.sentences, plain_words)
        if extra:
            text = GoldText.of(extra)
            parts.append(Part(text, places_of(text, words), words, rules))
    return parts, all_words, all_rules


def _learn(
    folds: Sequence[_Fold],
    affixes: Counter[tuple[str, str]],
    abbreviations: AbbreviationLists,
    initial: Tokenizer | None,
) -> tuple[HashTable, RuleSet]:
    """Make the word list and rules of these folds, on top of those of `initial`."""
    columns = zip(*(fold.occurrences for fold in folds), strict=True)
    occurrences = Occurrences(*map(np.concatenate, columns))
    multiword = (token for fold in folds for token in fold.multiword)
    if initial is None:
        return word_list(occurrences, abbreviations), RuleSet(learn_rules(multiword, affixes))
    rules = learn_rules(multiword, affixes, _STEMS_FOR_A_LATER_RULE)
    merged = {(rule.side, rule.text): rule for rule in [*initial.rules.rules, *rules]}
    return word_list(occurrences, abbreviations, initial.words), RuleSet(list(merged.values()))


def _make_fold(sentences: list[GoldSentence], *, with_stems: bool) -> _Fold:
    text = GoldText.of(sentences)
    places = places_of(text, HashTable(np.zeros(0, np.uint64)))
    stems = [stem for sentence in sentences for stem in sentence.stems] if with_stems else []
    occurrences = Occurrences(
        spelling=places.spelling,
        tag=text.tags,
        capital=places.characters.kind[places.starts] == UPPER,
        opens=text.opens_sentence,
        closes=np.roll(text.opens_sentence, -1),
        stem=hash_words(stem for stem, _ in stems),
        stem_tag=np.array([tag for _, tag in stems], np.int64),
    )
    multiword = [(sentence.forms[token], words) for sentence in sentences for token, words in sentence.words.items()]
    return _Fold(sentences, text, occurrences, multiword)


def places_of(gold: GoldText, words: HashTable) -> TokenPlaces:
    """Look up a text's own tokens in a word list."""
    characters = Characters.of(gold.text.data)
    return TokenPlaces.of(characters, characters.place_of(gold.starts), characters.place_of(gold.ends), words)
