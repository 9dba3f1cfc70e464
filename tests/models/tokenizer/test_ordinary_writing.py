"""Each language's contractions, abbreviations and quotation marks, and a user's own lists of them."""

import pickle
import tomllib
from functools import cache
from pathlib import Path

import pytest
import toy_language
from languages import OTHER_LANGUAGES

import arcvec
from arcvec.models.tokenizer.cue_words import read_cue_words

CASES = tomllib.loads((Path(__file__).parents[2] / "data" / "ordinary_writing.toml").read_text("utf-8"))
load = cache(arcvec.load)


def spelt(doc):
    """Write a document's words in the notation of the cases."""
    sentences = []
    for block in doc.to_conllu().strip().split("\n\n"):
        line, token_end = "", 0
        for number, form, *_ in (row.split("\t") for row in block.split("\n") if not row.startswith("#")):
            if "-" in number:
                token_end = int(number.partition("-")[2])
            else:
                line += form + ("+" if int(number) < token_end else "|")
        sentences.append(line[:-1])
    return " / ".join(sentences)


@pytest.mark.parametrize(
    ("code", "text", "words"), [(entry.language, *case) for entry in OTHER_LANGUAGES for case in CASES[entry.language]]
)
def test_a_bundled_model_splits_its_languages_ordinary_writing(code, text, words):
    assert spelt(load(code)(text)) == words


@pytest.mark.parametrize(
    ("code", "text", "abbreviation"),
    [("ru", "Он жил на ул. Ленина.", "ул."), ("sv", "Se kap. 3 i boken.", "kap.")],
)
def test_an_unknown_abbreviation_is_its_own_lemma(code, text, abbreviation):
    assert {word.form: word.lemma for word in load(code)(text).sentences[0].words}[abbreviation] == abbreviation


def test_a_model_that_has_used_its_rules_can_be_pickled():
    text, words = CASES["de"][0]
    load("de")(text)
    assert spelt(pickle.loads(pickle.dumps(load("de")))(text)) == words


def test_an_address_ends_where_japanese_goes_on():
    words = load("ja")("https://example.com/をご覧ください。").sentences[0].words
    assert [word.form for word in words[:2]] == ["https://example.com/", "を"]


def test_a_users_rules_go_into_the_model(tmp_path):
    (tmp_path / "trees.conllu").write_text(toy_language.treebank(40))
    (tmp_path / "rules.toml").write_text('titles = "mevr."\ncontractions = ["int=in+het"]\n')
    options = {"tokenizer_rules": tmp_path / "rules.toml", "epochs": 1, "output": tmp_path / "nl.arcvec"}
    arcvec.train(tmp_path / "trees.conllu", **options)
    assert spelt(arcvec.load(tmp_path / "nl.arcvec")("Mevr. Smit int huis")) == "Mevr.|Smit|in+het|huis"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_rules_as_an_editor_saves_them(tmp_path, encoding):
    (tmp_path / "rules.toml").write_bytes('\r\nTitles = """\r\nDña. Sr.\r\n"""\r\n'.encode(encoding))
    assert read_cue_words(tmp_path / "rules.toml").titles == {"Dña.", "Sr."}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('titels = "Dr."', "there is no list called titels"),
        ('titles = "Dr"', "'Dr' in titles should be a word and its stop"),
        ("titles = 3", "titles should be a string or an array of strings"),
        ('quotes = "«»"\ntitles = Dr.', "line 2"),
    ],
)
def test_wrong_rules_name_the_file_and_the_cause(tmp_path, content, cause):
    (tmp_path / "rules.toml").write_text(content)
    with pytest.raises(arcvec.ArcvecError, match=f"rules.toml.*{cause}"):
        read_cue_words(tmp_path / "rules.toml")
