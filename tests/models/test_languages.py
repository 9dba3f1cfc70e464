"""The bundled languages: finding them by name, telling them apart, and choosing among them."""

import asyncio
import json
import pickle
import shutil
import threading
import warnings
from pathlib import Path

import pytest
import toy_language
from languages import FINNISH, GREEK, OTHER_LANGUAGES, PASSAGES

import arcvec
from arcvec.formats.catalogue import catalogue, models_by_language
from arcvec.models.language_identification import bundled_profiles
from arcvec.server.catalog import Catalog

BUNDLED_PASSAGES = {code: PASSAGES[code] for code in models_by_language()}
SMALL_MODEL = Path(__file__).parents[1] / "data" / "format-1" / "fast.arcvec"


def warnings_of(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        action()
    return [str(warning.message) for warning in caught]


def trees(doc):
    return [[(word.form, word.lemma, word.head, word.deprel) for word in sentence.words] for sentence in doc.sentences]


def test_the_command_and_the_function_list_the_catalogue(run):
    assert json.loads(run("models", "--json").stdout) == arcvec.models()
    assert [entry["name"] for entry in arcvec.models()] == list(catalogue())
    assert [line.split()[0] for line in run("models").stdout.splitlines()[1 : len(catalogue()) + 1]] == [*catalogue()]


def test_an_unknown_code_says_how_to_train_a_model():
    with pytest.raises(arcvec.ArcvecError, match=r"no Finnish model is bundled .*arcvec train UD_Finnish"):
        arcvec.load("fi")


def test_a_users_file_wins_over_a_new_name_but_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("de").mkdir()
    assert arcvec.load("DE").metadata["language"] == "de"
    Path("de").rmdir()
    for name in ("de", "auto"):
        shutil.copy(SMALL_MODEL, name)
        assert arcvec.load(name).metadata == arcvec.load(SMALL_MODEL).metadata


def test_the_server_loads_a_language_on_first_use():
    asked = []
    offered = Catalog.of("model", ["en"], lambda name: asked.append(name) or name, on_demand=["de"])
    assert (offered.names, asked) == (["en", "de"], ["en"])
    assert [offered.find(name) for name in ("german-gsd-ud-2.15-241121", "deu")] == ["de", "de"]
    assert asked == ["en", "de"]


def test_the_server_does_not_load_on_its_event_loop():
    offered = Catalog.of("model", [], lambda _: threading.current_thread(), on_demand=["de"])
    assert asyncio.run(offered.find_without_blocking("de")) is not threading.current_thread()


@pytest.mark.parametrize("code", PASSAGES)
def test_a_passage_is_placed_in_its_language_in_any_letter_case(code):
    assert {bundled_profiles().guess(spelt).language for spelt in (PASSAGES[code], PASSAGES[code].upper())} == {code}


@pytest.mark.parametrize("entry", OTHER_LANGUAGES, ids=lambda entry: entry.name)
def test_a_model_warns_once_of_another_language_and_never_of_its_own(entry):
    nlp = arcvec.load(entry.name)
    assert warnings_of(lambda: list(nlp.pipe([PASSAGES[entry.language], "", "42", "Anna"]))) == []
    (message,) = warnings_of(lambda: list(nlp.pipe([PASSAGES["en"]] * 3)))
    assert "looks like English, so use -m en" in message


@pytest.mark.parametrize("text", [GREEK, FINNISH])
def test_a_language_that_is_not_bundled_gets_a_warning_too(text):
    (message,) = warnings_of(lambda: arcvec.load("de")(text))
    assert "does not look like German" in message and "it looks like" not in message


@pytest.mark.parametrize("threads", [1, 3])
def test_auto_gives_each_document_its_own_models_parse(threads):
    codes = list(BUNDLED_PASSAGES) * 2
    nlp = pickle.loads(pickle.dumps(arcvec.load("auto")))
    docs = list(nlp.pipe([PASSAGES[code] for code in codes], threads=threads))
    assert [doc.meta["detected_language"] for doc in docs] == codes
    assert [trees(doc) for doc in docs] == [trees(arcvec.load(code)(PASSAGES[code])) for code in codes]


def test_auto_reads_the_documents_of_one_conllu_file_apart(tmp_path):
    rows = "".join(json.dumps({"id": code, "text": text}) + "\n" for code, text in BUNDLED_PASSAGES.items())
    (tmp_path / "mixed.jsonl").write_text(rows)
    arcvec.parse(tmp_path / "mixed.jsonl", tmp_path / "first.conllu", model="auto")
    arcvec.parse(tmp_path / "first.conllu", tmp_path / "second.jsonl", model="auto")
    docs = list(arcvec.read(tmp_path / "second.jsonl"))
    assert [(doc.id, doc.meta["detected_language"]) for doc in docs] == [(code, code) for code in BUNDLED_PASSAGES]


def test_auto_keeps_a_documents_language_across_shards(tmp_path):
    (tmp_path / "long.txt").write_text(f"{PASSAGES['de']}\n\n" * 900 + f"{PASSAGES['en']}\n\n" * 400)
    arcvec.parse(tmp_path / "long.txt", f"{tmp_path}/shards/", model="auto", shard_words=1000)
    with pytest.warns(arcvec.ArcvecWarning, match="looks like English"):
        german = trees(arcvec.load("de")(PASSAGES["en"]))
    shards = sorted((tmp_path / "shards").glob("*.conllu*"))
    assert len(shards) > 1 and trees(list(arcvec.read(shards[-1]))[-1])[-1:] == german[-1:]


def test_auto_is_no_single_model(tmp_path):
    with pytest.raises(arcvec.ArcvecError, match="stands for several models"):
        arcvec.load("auto").save(tmp_path / "auto.arcvec")
    with pytest.raises(arcvec.ArcvecError, match="init needs one model"):
        arcvec.train(tmp_path, init="auto")


@pytest.mark.parametrize(
    ("file", "given", "expected"),
    [("nl_alpino-ud-train.conllu", None, "nl"), ("my_trees.conllu", None, None), ("trees.conllu", "Dutch", "nl")],
)
def test_training_notes_the_language(tmp_path, file, given, expected):
    (tmp_path / file).write_text(toy_language.treebank(40))
    assert arcvec.train(tmp_path / file, language=given, epochs=1).metadata["language"] == expected


@pytest.mark.parametrize(
    ("code", "text", "lemmas"),
    [
        ("de", "Sie verließ das Haus und schlief im Garten.", ["verlassen", "schlafen"]),
        ("es", "Ella trajo el pan y durmió en casa.", ["traer", "dormir"]),
        ("fr", "Il craignait la guerre et mourut en exil.", ["craindre", "mourir"]),
        ("sv", "Hon såg huset och sjöng en sång.", ["se", "sjunga"]),
    ],
)
def test_irregular_verbs_get_their_lemmas(code, text, lemmas):
    (sentence,) = arcvec.load(code)(text).sentences
    assert [word.lemma for word in sentence.words if word.upos == "VERB"] == lemmas
