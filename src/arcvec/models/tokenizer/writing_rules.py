"""Rules for a language's ordinary writing, of which a small treebank shows too little.

They cover abbreviations, ordinals, decimals, elisions, words after a hyphen and quotation marks. Each acts only if the
model's cue words list something for it.
"""

import re
from collections.abc import Callable, Iterable

from arcvec.models.tokenizer import wordlist
from arcvec.models.tokenizer.cue_words import CueWords
from arcvec.models.tokenizer.packed_table import HashTable
from arcvec.models.tokenizer.rulings import Rulings

Rule = Callable[[re.Match[str], Rulings], None]

_LETTER = r"[^\W\d_]"
_GAP = r"[^\S\n]*+\n?+[^\S\n]*+"  # Any white space but a blank line
_NEXT = re.compile(rf"{_GAP}(?P<all>[\"'“‘«»„(¿¡]{{0,3}}+(?P<word>{_LETTER}++|[0-9]))(?P<stop>\.?)")
_WORD_BEFORE = re.compile(rf"(?P<word>{_LETTER}+)\s\Z")
_AMOUNT_BEFORE = re.compile(r"[0-9°º]\s?\Z")
_SPACED_PART = re.compile(r"\S+")
_PART = re.compile(r"[^\s.]+\.")
_FIRST_WIDE = 0x3000  # From here on, punctuation is Chinese or Japanese, and has no spaces around it.
_CLOSERS = "」』）】〉》］”’)\\]、，…"
_AMBIGUOUS_STOPS = ".．!?"  # These also stand in numbers and Latin names.
_WIDE_LETTER = re.compile("[\u3005-\u9fff]")
_REMEMBERED_WORDS = 1 << 14
_LOOK_BACK = 16  # Characters
_LONGEST_QUOTATION = 400  # Characters. A mark that is closed later than this has probably lost its partner.


def any_of(words: Iterable[str]) -> str:
    """Write a pattern for these words that tries the longest first, and takes either apostrophe."""
    escaped = (re.sub("['’]", "['’]", re.escape(word)) for word in sorted(words, key=lambda word: (-len(word), word)))
    return f"(?:{'|'.join(escaped) or '(?!)'})"


def _key(abbreviation: str) -> str:
    return "".join(abbreviation.split())


def _abbreviation_pattern(spellings: Iterable[str]) -> str:
    """Write a pattern for these abbreviations, with or without a space after each inner stop, and for any initial."""
    longest_first = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
    listed = "|".join(r"\.[^\S\n]?".join(map(re.escape, spelling[:-1].split("."))) for spelling in longest_first)
    # The look-ahead rejects most words before the many alternatives are tried.
    return rf"(?<![\w.@/-])(?=\w++\.)(?:(?P<listed>{listed})|{_LETTER})\.(?![.@/])"


def _quotation_pattern(opening: str, closing: str) -> str:
    inside = rf"(?:(?!\n[^\S\n]*+\n)[^{re.escape(opening + closing)}]){{1,{_LONGEST_QUOTATION}}}+"
    quotation = f"{re.escape(opening)}{inside}{re.escape(closing)}"
    if ord(opening) >= _FIRST_WIDE:
        return quotation
    # One mark may open in one style and close in another, so what stands outside must fit too.
    return rf"(?={re.escape(opening)})(?<![^\s(\[:'’—–-]){quotation}(?!\w)"


class WritingRules:
    """One model's rules, ready for any text."""

    def __init__(self, words: HashTable, cues: CueWords) -> None:
        self._words, self._cues = words, cues
        self._remembered_openers: dict[str, bool] = {}
        self._rules: list[tuple[re.Pattern[str], Rule]] = []
        self._entries: dict[str, str] = {}  # Of the abbreviations, by their spellings without spaces
        for entry in cues.before_numbers | cues.closing_abbreviations | cues.abbreviations | cues.titles:
            self._entries[_key(entry)] = entry
            if len(entry) > 2:  # A single capital is an initial.
                self._entries.setdefault(_key(entry[0].upper() + entry[1:]), entry)

        if self._entries:
            self._add(_abbreviation_pattern(self._entries), self._abbreviation)
        if cues.abbreviated_endings:
            self._add(rf"(?<!\w)(?=\w++\.\s[0-9])\w+?{any_of(cues.abbreviated_endings)}", self._before_number)
        if cues.inner_marks:
            self._add(rf"{any_of(cues.inner_marks)}[^\S\n]++(?=\S)", self._goes_on)
        if cues.final_marks:
            self._add(rf"{any_of(cues.final_marks)}[^\S\n]++(?=[—–]?(?P<word>{_LETTER}))", self._after_final_mark)
            self._add(r"(?<=\w)[ \u00a0](?=(?P<word>[0-9A-ZÀ-ÞА-Я]\w*+))", self._after_bare_word)
        if joined := [word for word in cues.unsplit if "-" in word]:
            self._add(rf"(?i)(?<![\w-])(?=\w++-){any_of(joined)}(?![\w-])", self._one_token)
        if cues.decimal_marks:
            self._add(r"(?<![\w.])(?:[0-9]++\.?[ºª]|[nN]\.?[º°])s?(?![^\W\d])", self._one_token)  # 1.º, n°
            self._add(rf"(?<![0-9])[0-9]++(?:{any_of(cues.decimal_marks)}[0-9]++)++", self._number)
        if cues.handle_marks:
            self._add(rf"(?<!\S){any_of(cues.handle_marks)}{_LETTER}\w*+(?:-\w++)*+", self._one_token)
        if cues.before_ordinals or cues.after_ordinals:
            self._add(r"(?<![\w.,:])(?:(?:[0-9]{1,2}\.)?[0-9]{1,3}|[IVX]{2,5})\.(?![0-9.])", self._ordinal)
        if cues.elisions:
            choices = rf"{any_of(cues.unsplit)}\b|(?P<short>{any_of(cues.elisions)})"
            self._add(rf"(?i)(?<![\w-])(?=\w++['’])(?:{choices})", self._elision)
        self._hyphen_word = re.compile(rf"(?i){any_of(cues.hyphen_words)}(?!\w)")
        if cues.hyphen_words:
            host = r"(?<![\w-])(?P<host>\w++(?:-\w++){0,2}?)"
            self._add(rf"(?i){host}(?:{any_of(cues.hyphen_words)}(?!\w)){{1,3}}(?![-'’])", self._hyphen_words)
        if cues.hyphen_clitics:
            clitics = rf"(?:{any_of(cues.hyphen_clitics)}(?!\w)){{1,2}}{any_of(cues.after_clitics)}?"
            self._add(rf"(?i)(?<![\w-]){_LETTER}{{2,}}+{clitics}(?![\w-])", self._one_token)
        for pair in sorted(cues.quotes):
            self._add(_quotation_pattern(pair[0], pair[1]), self._quotation)
        if cues.full_stops:
            self._add(rf"{any_of(cues.full_stops)}{{1,9}}+(?=[^\s{_CLOSERS}])", self._full_stop)

    def _add(self, pattern: str, rule: Rule) -> None:
        self._rules.append((re.compile(pattern), rule))

    def apply(self, text: str, rulings: Rulings) -> None:
        """Add what the rules say about a text to `rulings`."""
        for pattern, rule in self._rules:
            for found in pattern.finditer(text):
                rule(found, rulings)

    def _abbreviation(self, found: re.Match[str], rulings: Rulings) -> None:
        """Keep its stop with an abbreviation or an initial, and say whether the sentence goes on."""
        cues, following = self._cues, _NEXT.match(found.string, found.end())
        entry = self._entries.get(_key(found[0])) if found["listed"] else None
        word = following["word"] if following else ""
        if entry in cues.before_numbers and not word.isdigit():
            entry = None
        if entry is None and not self._is_initial(found, following):
            return
        if following and following.start("all") == found.end() and following["stop"] and len(word) == 1:
            return  # Part of a longer row of letters, such as U.S.A.

        parts = _PART if entry and " " in entry else _SPACED_PART
        for part in parts.finditer(found.string, *found.span()):
            rulings.wholes.append(part.span())
            rulings.cuts.append(part.end())
        rulings.unbroken.append((found.start() + 1, found.end() - 1))
        if following is None:
            return
        is_capital = word[0].isupper() and not following["stop"]
        if entry in cues.titles:
            starts = False
        elif entry in cues.closing_abbreviations:
            starts = word[0].isupper()
        else:
            starts = is_capital and self._is_opener(word)
        _rule_on_start(rulings, following.start("all"), starts)

    def _is_initial(self, found: re.Match[str], following: re.Match[str] | None) -> bool:
        """Tell `A. Merkel` from `77 K. Dann` and `Plan B. Er`."""
        if len(found[0]) != 2 or not found[0].isupper() or following is None or not following["word"][0].isupper():
            return False
        follows_amount = _AMOUNT_BEFORE.search(found.string, max(found.start() - 2, 0), found.start())
        is_before_initial = len(following["word"]) == 1 and bool(following["stop"])
        return is_before_initial or not (follows_amount or self._is_opener(following["word"]))

    def _before_number(self, found: re.Match[str], rulings: Rulings) -> None:
        """Keep its stop with `Hauptstr.`, and its number in the sentence."""
        rulings.wholes.append(found.span())
        _rule_on_start(rulings, found.end() + 1, starts=False)

    def _goes_on(self, found: re.Match[str], rulings: Rulings) -> None:
        _rule_on_start(rulings, found.end(), starts=False)

    def _after_final_mark(self, found: re.Match[str], rulings: Rulings) -> None:
        """Keep a speech tag with its speech: `— Tu viens ? demanda Paul.`"""
        if found["word"].islower():
            self._goes_on(found, rulings)

    def _after_bare_word(self, found: re.Match[str], rulings: Rulings) -> None:
        """Tell a name or a number, which says nothing, from the capital that may follow a heading."""
        if not self._is_opener(found["word"]):
            self._goes_on(found, rulings)

    def _number(self, found: re.Match[str], rulings: Rulings) -> None:
        """Keep `1.234,50` and `3.5.2020` whole, but not the list `1,2,3`."""
        if found[0].count(",") <= 1:
            rulings.wholes.append(found.span())

    def _ordinal(self, found: re.Match[str], rulings: Rulings) -> None:
        """Keep its stop with an ordinal: `am 3. Mai`, `zum 2. Mal`, but not `Es waren 3. Dann`."""
        following = _NEXT.match(found.string, found.end())
        if following is None:
            return
        word = following["word"]
        before = _WORD_BEFORE.search(found.string, max(found.start() - _LOOK_BACK, 0), found.start())
        follows_article = before is not None and before["word"].lower() in self._cues.before_ordinals
        is_ordinal = word.lower() in self._cues.after_ordinals or word.islower()
        if is_ordinal or (follows_article and not self._is_opener(word)):
            rulings.wholes.append(found.span())
            rulings.cuts.append(found.end())
            _rule_on_start(rulings, following.start("all"), starts=False)
        elif self._is_opener(word) and following.start("all") > found.end():
            rulings.cuts.append(found.end() - 1)
            _rule_on_start(rulings, following.start("all"), starts=True)

    def _elision(self, found: re.Match[str], rulings: Rulings) -> None:
        """Cut `l'eau` after its apostrophe, and leave `aujourd'hui` whole."""
        rulings.wholes.append(found.span())
        if found["short"]:
            rulings.cuts.append(found.end())

    def _hyphen_words(self, found: re.Match[str], rulings: Rulings) -> None:
        """Cut `a-t-il` and `donne-le-moi` before each pronoun's hyphen, and leave `rendez-vous` whole."""
        if found[0].lower() in self._cues.unsplit:  # Their own rule keeps them whole.
            return
        for word in self._hyphen_word.finditer(found.string, found.end("host"), found.end()):
            rulings.cuts += word.span()
            rulings.wholes.append(word.span())

    def _one_token(self, found: re.Match[str], rulings: Rulings) -> None:
        rulings.wholes.append(found.span())

    def _quotation(self, found: re.Match[str], rulings: Rulings) -> None:
        """Make each mark a token, and keep it in the sentence that it opens or closes."""
        text, opening, closing = found.string, found.start(), found.end() - 1
        inside = text[opening + 1 : closing]
        if not inside.strip():
            return
        first = closing - len(inside.lstrip())
        last = opening + len(inside.rstrip())
        rulings.cuts += opening, opening + 1, closing, closing + 1
        rulings.unbroken += (first, first), (closing, closing)

        before = text[max(opening - 4, 0) : opening].rstrip()
        if before[-1:] in self._cues.full_stops or before.endswith(":"):
            _rule_on_start(rulings, opening, starts=not before.endswith(":"))
        following = _NEXT.match(text, closing + 1)
        if following and following["word"][0].islower():
            _rule_on_start(rulings, following.start("all"), starts=False)
        elif following and text[last] in ".!?…" and self._is_opener(following["word"]):
            _rule_on_start(rulings, following.start("all"), starts=True)
        if self._cues.full_stops:  # In such scripts a quotation is part of the sentence around it, whatever its stops.
            rulings.unbroken.append((first, closing))

    def _full_stop(self, found: re.Match[str], rulings: Rulings) -> None:
        """Start a sentence after `。`, though no space follows."""
        if found[0][0] in _AMBIGUOUS_STOPS and not _WIDE_LETTER.match(found.string, max(found.start() - 1, 0)):
            return
        rulings.cuts += found.span()
        rulings.starts.append(found.end())

    def _is_opener(self, word: str) -> bool:
        """Say whether a word has a capital that little but the start of a sentence would give it."""
        if not word[0].isupper():
            return False
        if word in self._remembered_openers:
            return self._remembered_openers[word]
        entry = wordlist.entry_of(word, self._words)
        is_opener = wordlist.is_function_word(entry) or wordlist.usual_case(entry) == wordlist.LOWER_CASE
        if len(self._remembered_openers) < _REMEMBERED_WORDS:
            self._remembered_openers[word] = is_opener
        return is_opener


def _rule_on_start(rulings: Rulings, position: int, starts: bool) -> None:
    if starts:
        rulings.starts.append(position)
    else:
        rulings.unbroken.append((position, position))
