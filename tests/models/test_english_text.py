"""The bundled English models on kinds of running text that their treebank hardly shows."""

import json
import os
from pathlib import Path

import pytest
from languages import PASSAGES

import arcvec

CASES = Path(os.environ.get("ARCVEC_CASES", Path(__file__).parents[3] / "shared" / "cases")) / "english"


@pytest.fixture(scope="module", params=["en-accurate", "en-fast"])
def nlp(request):
    return arcvec.load(request.param)


def forms(doc):
    return " ".join(word.form for sentence in doc.sentences for word in sentence.words)


def lemmas(doc):
    return {word.form: word.lemma for sentence in doc.sentences for word in sentence.words}


@pytest.mark.parametrize(
    "sentences",
    [
        ["The mill shut in 1931.[7]", "Owls nest in its roof.[8][9]", "Nobody owns it."],
        ['"Are the cows in?" Nora asked.', '"Run!" Felix cried.', "The barn was empty."],
        ["The shop opens at 7 a.m. Monday and shuts at 9 p.m. Saturday.", "Parking is free."],
        ["The wire was kept at 4 K.", "The lamp then drew 60 W.", "It held."],
    ],
)
def test_stops_that_mislead(nlp, sentences):
    assert [sentence.text for sentence in nlp(" ".join(sentences)).sentences] == sentences


@pytest.mark.parametrize("lines", [["Pack these", "- socks", "- soap"], ["Method", "1. Peel a pear", "2. Slice it"]])
def test_each_item_of_a_list_is_a_sentence(nlp, lines):
    assert [sentence.text for sentence in nlp("\n".join(lines)).sentences] == lines


def test_an_address_stays_whole_and_is_its_own_lemma(nlp):
    found = lemmas(nlp("SEE WWW.EXAMPLE.NET/MAPS FOR MORE. Or try www.example.net/routes instead."))
    assert all(found[address] == address for address in ("WWW.EXAMPLE.NET/MAPS", "www.example.net/routes"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The thieves crept in and flung the knives away.", {"thieves": "thief", "crept": "creep", "flung": "fling"}),
        ("He piped the icing and grated the cheese.", {"piped": "pipe", "grated": "grate"}),
        ("plz call me in 2 hrs", {"plz": "please", "hrs": "hour"}),
        ("I havent seen it.", {"have": "have", "nt": "not"}),
        ("We'd already eaten.", {"'d": "have"}),
        ("We'd rather eat now.", {"'d": "would"}),
    ],
)
def test_lemmas(nlp, text, expected):
    assert expected.items() <= lemmas(nlp(text)).items()


def test_another_language_gets_a_warning(nlp):
    with pytest.warns(arcvec.ArcvecWarning, match="looks like German, so use -m de"):
        nlp(PASSAGES["de"])


# These files are not ours to ship, so their cases exist only where they are at hand.
if CASES.is_dir():

    @pytest.mark.parametrize(("name", "expected"), json.loads((CASES / "expected.json").read_text("utf-8")).items())
    def test_outside_cases(nlp, name, expected):
        doc = nlp((CASES / name).read_text("utf-8"))
        assert expected.get("sentences") in (None, [sentence.text for sentence in doc.sentences])
        assert all(run in forms(doc) for run in expected.get("tokens_include", []))
        assert expected.get("lemmas", {}).items() <= lemmas(doc).items()
