"""Extra training text for what users type and treebanks lack. It follows each treebank's own conventions."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arcvec.models.tokenizer.cue_words import AbbreviationLists
from arcvec.models.tokenizer.gold import GoldSentence
from arcvec.models.tokenizer.wordlist import TAG_NUMBERS
from arcvec.text.characters import is_title_case, is_word_character

_CLINGS_LEFT = re.compile(r"[.,;:!?…)\]}”’»%]+")
_CLINGS_RIGHT = re.compile(r"[(\[{“‘«]")
_APOSTROPHE = re.compile("['’]")
_INITIALS = [f"{letter}." for letter in "ABCDEFGHJKLMNOPQRSTUVWXYZ"]  # Without I, which is also a pronoun
_ENCLOSURES = (('"', '"'), ("(", ")"))
_COPIES = 2
_SECOND_INITIAL_SHARE = 0.5
_QUOTED_SHARE = 0.15
_PUNCT = TAG_NUMBERS["PUNCT"]
_CONTRACTING_TAGS = TAG_NUMBERS["PRON"], TAG_NUMBERS["AUX"]


def is_pretokenised(sentences: Sequence[GoldSentence]) -> bool:
    """Say whether most commas and full stops have the space before them that real text lacks."""
    spaces_before = [
        space
        for sentence in sentences
        for space, next_form in zip(sentence.spaces, sentence.forms[1:], strict=False)
        if next_form in ".,"
    ]
    return 2 * sum(spaces_before) > len(spaces_before)


def as_typed(sentence: GoldSentence) -> GoldSentence:
    """Take out the spaces between punctuation and the words that it clings to."""
    spaces = sentence.spaces.copy()
    in_quotes = False
    for index, form in enumerate(sentence.forms):
        is_quote, is_last = form == '"', index + 1 == len(spaces)
        if is_quote:
            in_quotes = not in_quotes
        if (is_quote and in_quotes and not is_last) or _CLINGS_RIGHT.fullmatch(form):
            spaces[index] = is_last
        elif index and (is_quote or _CLINGS_LEFT.fullmatch(form)):
            spaces[index - 1] = False
    return replace(sentence, spaces=spaces)


def with_other_abbreviations(
    sentences: Sequence[GoldSentence], abbreviations: AbbreviationLists, random: np.random.Generator
) -> list[GoldSentence]:
    """Copy the sentences that have an initial or a common abbreviation inside, with another in its place."""
    titles = [word for word in abbreviations.titles if "." not in word[:-1] and len(word) > 2]
    same_kind = {word: kind for kind in (abbreviations.others, titles) for word in kind}
    copies = []
    for sentence in sentences:
        substitutes = {
            place: kind
            for place, form in enumerate(sentence.forms[:-2])
            if form[-1] == "." and (kind := _INITIALS if form in _INITIALS else same_kind.get(form.lower()))
        }
        if substitutes:
            copies += [_with_substitutes(sentence, substitutes, random) for _ in range(_COPIES)]
    return copies


def _with_substitutes(
    sentence: GoldSentence, substitutes: dict[int, list[str]], random: np.random.Generator
) -> GoldSentence:
    forms = sentence.forms.copy()
    for place, kind in substitutes.items():
        other = str(random.choice(kind))
        forms[place] = other.title() if forms[place][0].isupper() else other
    copy = replace(sentence, forms=forms, opens_paragraph=True)
    initials = [place for place in substitutes if forms[place] in _INITIALS]
    if initials and not copy.words and random.random() < _SECOND_INITIAL_SHARE:
        place = initials[0]
        return _inserted(copy, place, str(random.choice(_INITIALS)), space=True, tag=copy.tags[place])
    return copy


def without_apostrophes(sentences: Sequence[GoldSentence], plain_words: set[str]) -> list[GoldSentence]:
    """Copy a sentence for each contraction, typed as "havent" or "youve", unless that is one of the `plain_words`."""
    copies = {}
    for sentence in sentences:
        for place, words in sentence.words.items():
            bare = tuple(_APOSTROPHE.sub("", word) for word in words)
            form = "".join(bare)
            # After a noun, or with one letter, it would too often look like another word: "cats", "shed".
            is_clear = sentence.tags[place] in _CONTRACTING_TAGS and len(bare[-1]) > 1
            if is_clear and bare != words and form.lower() not in plain_words:
                forms = [*sentence.forms[:place], form, *sentence.forms[place + 1 :]]
                copies[form] = replace(
                    sentence, forms=forms, words=sentence.words | {place: bare}, opens_paragraph=True
                )
    return list(copies.values())


def with_quoted_names(sentences: Sequence[GoldSentence], random: np.random.Generator) -> list[GoldSentence]:
    """Copy some sentences with a name put in quotes or brackets, which in treebanks mostly open whole sentences."""
    enclosures = [
        (opening, closing)
        for opening, closing in _ENCLOSURES
        if any(opening in sentence.forms for sentence in sentences)
    ]
    copies = []
    for sentence in sentences:
        forms = sentence.forms
        names = [place for place in range(2, len(forms) - 1) if _starts_name(sentence, place)]
        if enclosures and names and not sentence.words and random.random() < _QUOTED_SHARE:
            start = end = int(random.choice(names))
            while end < len(forms) - 1 and is_title_case(forms[end]):
                end += 1
            opening, closing = enclosures[random.integers(len(enclosures))]
            copy = _inserted(sentence, end, closing, space=sentence.spaces[end - 1], tag=_PUNCT)
            copy.spaces[end - 1] = False
            copies.append(_inserted(copy, start, opening, space=False, tag=_PUNCT))
    return copies


def _starts_name(sentence: GoldSentence, place: int) -> bool:
    """Say whether a capitalised token follows a plain word and a space."""
    if not (is_title_case(sentence.forms[place]) and sentence.spaces[place - 1]):
        return False
    before = sentence.forms[place - 1]
    return all(map(is_word_character, before)) and not is_title_case(before)


def _inserted(sentence: GoldSentence, place: int, form: str, *, space: bool, tag: int) -> GoldSentence:
    return replace(
        sentence,
        forms=[*sentence.forms[:place], form, *sentence.forms[place:]],
        spaces=[*sentence.spaces[:place], space, *sentence.spaces[place:]],
        tags=[*sentence.tags[:place], tag, *sentence.tags[place:]],
        opens_paragraph=True,
    )
