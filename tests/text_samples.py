"""Small inputs and independent checks for the readers, writers and tokenisers."""

import re
import unicodedata

from hypothesis import strategies as st


def conllu(text):
    """CoNLL-U from lines whose fields are separated by single spaces; `~` is a space inside a field."""
    lines = [line.strip() for line in text.strip().splitlines()]
    rows = [
        line if line[:1] in "#" else "\t".join([*line.split(" "), *"_" * 9][:10]).replace("~", " ") for line in lines
    ]
    return "\n".join(rows) + "\n\n"


RICH = conllu("""
    # newdoc id = first
    # sent_id = a
    # text = Ute sitzt im Boot, Jan am Steg.
    0.1 so
    1 Ute Ute PROPN NE Case=Nom|Number=Sing 2 nsubj 2:nsubj
    2 sitzt sitzen VERB _ _ 0 root 0:root Note
    3-4 im _ _ _ Typo=Yes
    3 in in ADP _ _ 5 case
    4 dem der DET _ _ 5 det
    5 Boot Boot NOUN _ _ 2 obl _ SpaceAfter=No
    6 , , PUNCT _ _ 7 punct
    7 Jan Jan PROPN _ _ 2 conj
    7.1 sitzt sitzen VERB
    7.2 auch
    8-9 am
    8 an an ADP _ _ 10 case
    9 dem der DET _ _ 10 det
    10 Steg Steg NOUN _ _ 7 orphan _ SpaceAfter=No
    11 . . PUNCT _ _ 2 punct
    11.1 ja

    # newpar
    # sent_id = b
    # text = # _ 12 500 på
    1 # # SYM _ _ 0 root
    2 _ _ SYM _ _ 1 dep
    3 12~500 12~500 NUM _ _ 1 dep
    4 på på ADP _ _ 1 dep

    # newdoc id = second
    # sent_id = c
    1 Ende
""")

_PIECES = [*" \t\n\r\xa0\u2028\x85\x00\x1f\ufeff\u2000.,!?'’\"“”()|\\-_#@/:aZé5中ก"]
_PIECES += [*"\u0301\u030a\u200d\ufe0f😀🇸🏽\u212b한\u1100\u1161"]
_PIECES += [
    "  ",
    "\n\n",
    "The ",
    "don't",
    " Mr. ",
    "a@b.org",
    "http://x.y/(z)",
    "www.",
    "big cat",
    "big\ncat",
    "dal",
    ". ",
]
awkward_text = st.lists(st.sampled_from(_PIECES), max_size=25).map("".join)


def nfc(text):
    return unicodedata.normalize("NFC", text)


def words_of(doc):
    return [[word.form for word in sentence] for sentence in doc.sentences]


def spelled_by(written):
    """The text that CoNLL-U spells, by the UD guidelines' rules for MISC."""
    codes = {"s": " ", "t": "\t", "n": "\n", "r": "\r", "p": "|", "\\": "\\"}

    def unescaped(value):
        return re.sub(r"\\(u....|.)", lambda found: codes.get(found[1]) or chr(int(found[1][1:], 16)), value)

    text, covered = "", 0
    for line in written.split("\n"):
        if not line[:1].isdigit():
            covered = 0
            continue
        number, form, *_, misc = fields = line.split("\t")
        assert len(fields) == 10 and all(field and field == field.strip() for field in fields)
        if "-" in number or int(number) > covered:
            covered = int(number.split("-")[-1])
            found = dict(entry.split("=", 1) for entry in misc.split("|") if misc != "_")
            text += unescaped(found.get("SpacesBefore", ""))
            text += unescaped(found["SpacesInToken"]) if "SpacesInToken" in found else form
            text += "" if found.get("SpaceAfter") == "No" else unescaped(found.get("SpacesAfter", " "))
    return text


def check_faithful(doc, text):
    """What every tokeniser owes any text."""
    written = doc.to_conllu()
    assert doc.text == text
    assert written.splitlines() == written.split("\n")[:-1] and written == nfc(written)
    if not re.sub(r"[\s\x00-\x1f\ufeff]", "", text):
        assert written == ""
        return
    assert spelled_by(written) == nfc(text)
    words = [word for sentence in doc.sentences for word in sentence]
    spans = [(word.start, word.end) for word in words]
    assert spans == sorted(spans)
    for word in words:
        if spans.count((word.start, word.end)) == 1:
            assert re.sub(r"[\s\x00-\x1f\ufeff]+", " ", nfc(text[word.start : word.end])) == word.form
    for sentence in doc.sentences:
        assert not re.search(r"\n\s*\n", text[sentence.words[0].start : sentence.words[-1].end])
