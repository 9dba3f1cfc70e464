"""The words of contractions, and of verbs with pronouns attached, that a small treebank has never shown."""

import re
from collections.abc import Sequence

import numpy as np

from arcvec.models.tokenizer import wordlist
from arcvec.models.tokenizer.cue_words import CueWords
from arcvec.models.tokenizer.multiword_features import RuleSet
from arcvec.models.tokenizer.multiword_rules import WHOLE, Rule
from arcvec.models.tokenizer.packed_table import HashTable
from arcvec.models.tokenizer.writing_rules import any_of
from arcvec.native.arrays import Ints
from arcvec.text.assembly import Expansions
from arcvec.text.strings import MISSING, Column, Strings

Words = tuple[str, ...]

_LONGEST_TOKEN = 40
_REMEMBERED_FORMS = 1 << 16
_VERB_TAGS = wordlist.TAG_NUMBERS["VERB"], wordlist.TAG_NUMBERS["AUX"]
# A verb keeps its stress when pronouns are attached, and an accent then shows where that is.
_WITHOUT_ACCENTS = str.maketrans("áéêíóôúÁÉÊÍÓÔÚ", "aeeioouAEEIOOU")
_INFINITIVE_ENDINGS = ("ar", "er", "ir", "ír")
_GERUND_ENDINGS = ("ándo", "iéndo", "yéndo")
# Unlike parte, gobiernos and perla, next to no other words end like these.
_SURE_INFINITIVE = re.compile(r"\w{3,}(?:ar(?:me|se|nos|l[aoe]s?)|[ei]rles?|ir(?:se|nos|l[ao]s?))")
_IMPERATIVE = re.compile(r".*[áéíóú][^aeiouáéíóú]*[iu]?[ae]n?")  # Stressed on its last syllable but one


class Clitics:
    """Splits tokens by a model's cue words. What it finds wins over the learned rules."""

    def __init__(self, words: HashTable, cues: CueWords, learned: RuleSet) -> None:
        self._words, self._cues = words, cues
        self._learned = {rule.text for rule in learned.rules if rule.side == WHOLE}
        self._contractions = {}
        for entry in cues.contractions:
            token, _, spelled = entry.lower().partition("=")
            self._contractions[token] = Rule(WHOLE, token, tuple(spelled.split("+")))
        hyphenated, ending, attached = map(any_of, (cues.hyphen_clitics, cues.after_clitics, cues.enclitics))
        self._hyphenated = re.compile(rf"(?i)([^\W\d_]{{2,}})((?:{hyphenated}\b){{1,2}})({ending})?")
        self._attached = re.compile(rf"(?i)([^\W\d_]{{2,}}?)({attached})({attached})?")
        self._remembered: dict[str, Words | None] = {}

    def expand(self, form: Column, learned: Expansions | None) -> Expansions | None:
        """Give their words to the tokens that the cue words cover, and leave the others their `learned` ones."""
        if not (self._contractions or self._cues.hyphen_clitics or self._cues.enclitics):
            return learned
        words = [] if learned is None else list(learned.words)
        usual, before_lower_case = self._choices_of(form.strings, words)
        is_lower_case = np.array([spelled.islower() for spelled in form.strings], np.bool_)
        next_is_lower_case = np.append(is_lower_case[form.ids[1:]], False)
        choice = np.where(next_is_lower_case, before_lower_case[form.ids], usual[form.ids])
        if learned is not None:
            is_unsplit = np.array([spelled.lower() in self._cues.unsplit for spelled in form.strings], np.bool_)
            choice = np.where((choice == MISSING) & ~is_unsplit[form.ids], learned.choice, choice)
        return Expansions(choice, words) if words else None

    def _choices_of(self, tokens: Strings, words: list[Sequence[str]]) -> tuple[Ints, Ints]:
        """Add the tokens' splits to `words`. Give each token's place there: as a rule, and before a lower-case word."""
        usual, before_lower_case = np.full((2, len(tokens)), MISSING, np.int32)
        for number, token in enumerate(tokens):
            if len(token) <= _LONGEST_TOKEN and (split := self._words_of(token)):
                usual[number] = before_lower_case[number] = len(words)
                words.append(split)
            elif token.istitle() and (rule := self._contractions.get(token.lower())) and (split := rule.apply(token)):
                before_lower_case[number] = len(words)  # Al final is no name.
                words.append(split)
        return usual, before_lower_case

    def _words_of(self, token: str) -> Words | None:
        if token in self._remembered:
            return self._remembered[token]
        words = self._split(token)
        if len(self._remembered) < _REMEMBERED_FORMS:
            self._remembered[token] = words
        return words

    def _split(self, token: str) -> Words | None:
        lower = token.lower()
        if lower in self._cues.unsplit:
            return None
        if lower in self._contractions:
            # With a capital it may be part of a name, as in Al Gore, which the classifier can tell.
            may_be_name = token != lower and (lower in self._learned or token.isupper())
            return None if may_be_name else self._contractions[lower].apply(token)
        if found := self._hyphenated.fullmatch(token):
            verb, clitics, ending = found.groups("")
            if ending and clitics.lower().startswith(("-lo", "-la")):  # These have swallowed the r: fá-lo-ei, farei
                verb = verb[:-1] + verb[-1].translate(_WITHOUT_ACCENTS) + ("R" if verb.isupper() else "r")
            return verb + ending.removeprefix("-"), *clitics.split("-")[1:]
        return self._split_enclitics(token)

    def _split_enclitics(self, token: str) -> Words | None:
        """Split Spanish `dámelo`, `diciéndole` and `cómpralo`, but not `fácilmente` or `teléfonos`."""
        found = self._attached.fullmatch(token)
        if found is None or wordlist.tag(wordlist.entry_of(token, self._words)) not in (0, *_VERB_TAGS):
            return None
        verb, *clitics = filter(None, found.groups())
        if len(clitics) == 2 and not self._takes_enclitics(verb.lower(), clitics):
            verb, clitics = verb + clitics[0], clitics[1:]  # As in mételo
        is_surely_verb = token.islower() and _SURE_INFINITIVE.fullmatch(token)
        if not (is_surely_verb or self._takes_enclitics(verb.lower(), clitics)):
            return None
        keeps_accent = verb.lower().endswith(("aír", "eír", "oír"))
        return verb if keeps_accent else verb.translate(_WITHOUT_ACCENTS), *clitics

    def _takes_enclitics(self, verb: str, clitics: list[str]) -> bool:
        plain, last = verb.translate(_WITHOUT_ACCENTS), clitics[-1].lower()
        if verb.endswith(_GERUND_ENDINGS):
            return True
        if len(clitics) == 2:
            is_object_last = last.startswith("l") and not clitics[0].lower().startswith("l")
            is_one_syllable = len(re.findall("[aeiou]+", plain)) == 1
            is_verb = not is_one_syllable or plain.endswith(_INFINITIVE_ENDINGS) or self._is_short_imperative(plain)
            return plain != verb and is_object_last and is_verb
        if verb.endswith(_INFINITIVE_ENDINGS):
            return self._is_verb(verb)
        if not _IMPERATIVE.fullmatch(verb) or (verb.endswith("n") and last == "te"):
            return False
        stem = plain.removesuffix("n")[:-1]
        looks_plural = last.endswith("s")  # As órganos and ángeles are
        return not looks_plural or any(map(self._is_verb, (plain, *(stem + ending for ending in _INFINITIVE_ENDINGS))))

    def _is_short_imperative(self, verb: str) -> bool:
        """Say whether a listed contraction, such as `dame`, starts with this verb."""
        return any(rule.words[0] == verb for rule in self._contractions.values())

    def _is_verb(self, word: str) -> bool:
        return wordlist.tag(wordlist.entry_of(word, self._words)) in _VERB_TAGS
