"""The bundled vectors answer all that those of the first release did, and answer it well."""

import lzma
import os
import re
from pathlib import Path

import pytest

import arcvec
from arcvec.formats.catalogue import catalogue
from arcvec.vectors.methods import PRESETS

TESTS = Path(__file__).parents[1]
BENCHMARKS = Path(os.environ.get("ARCVEC_BENCHMARKS", TESTS.parents[1] / "shared" / "data" / "benchmarks"))
FIRST_LABELS = """acl acl:relcl advcl advcl:relcl advmod amod appos aux aux:pass case cc cc:preconj ccomp compound
    compound:prt conj cop csubj det det:predet discourse expl fixed flat goeswith iobj list mark nmod nmod:desc
    nmod:poss nmod:unmarked nsubj nsubj:outer nsubj:pass nummod obj obl obl:agent obl:unmarked orphan parataxis punct
    reparandum root vocative xcomp dobj nsubjpass auxpass"""


@pytest.fixture(scope="module")
def vectors():
    return arcvec.load_vectors("en-dm")


def words_of(ranking):
    return [word for word, _ in ranking]


def test_it_is_made_by_the_preset_and_is_small(vectors):
    assert vectors.metadata["settings"].items() >= PRESETS["meaning"]["dm"].items()
    assert catalogue()["en-dm"].file.stat().st_size <= 16e6


def test_every_word_of_the_first_release_has_a_vector(vectors):
    words = lzma.decompress((TESTS / "data" / "first-en-dm-words.txt.xz").read_bytes()).decode().split("\n")
    assert len(words) == 50_000 and (vectors.rows(words) >= 0).all()


@pytest.mark.parametrize(("form", "lemma"), [("Drinks", "drink"), ("went", "go"), ("mice", "mouse"), ("1984", "7")])
def test_an_inflected_form_gets_the_answer_of_its_lemma(vectors, form, lemma):
    assert vectors.similar(form) == vectors.similar(lemma)


def test_every_label_of_the_first_release_has_fillers(vectors):
    assert all(len(vectors.fillers("drink", label, top=1)) == 1 for label in FIRST_LABELS.split())


def test_prepositions_have_fillers_of_their_own(vectors):
    assert "knife" in words_of(vectors.fillers("cut", "obl:with", top=3))


@pytest.mark.parametrize("verb", ["drink", "drank"])
def test_one_drinks_beer_and_not_drinks(vectors, verb):
    found = words_of(vectors.fillers(verb, "obj", top=100))
    assert "beer" in found[:5] and not {"drink", "drinks", "drank"} & set(found)


@pytest.mark.parametrize(
    ("word", "alike"),
    [
        ("the", "a"),
        ("of", "from"),
        ("with", "without"),
        ("and", "or"),
        ("if", "unless"),
        ("he", "she"),
        ("his", "their"),
        ("would", "could"),
    ],
)
def test_function_words_are_near_function_words_and_not_rare_names(vectors, word, alike):
    nearest = words_of(vectors.similar(word, top=5))
    assert alike in nearest and vectors.counts[vectors.rows(nearest)].min() > 1000


def test_punctuation_is_a_neighbour_only_of_punctuation(vectors):
    for ranking in vectors.similar(["the", "an", "of", "and", "or", "is", "for", "which", "while"]):
        assert len(ranking) == 10 and all(re.search(r"\w|&", word) for word in words_of(ranking))
    assert ";" in words_of(vectors.similar(",")) and "%" in words_of(vectors.similar("percent"))


def card_score(benchmark):
    card = catalogue()["en-dm"].file.with_suffix(".md").read_text("utf-8")
    return float(re.search(rf"\| {benchmark}[^|]* \| \D*(0\.\d+)", card)[1])


def test_the_catalogue_and_the_card_agree():
    scores = catalogue()["en-dm"].scores
    assert scores and scores == {benchmark: card_score(benchmark) for benchmark in scores}


# The benchmarks are not ours to ship, so these cases exist only where they are at hand.
if BENCHMARKS.is_dir():

    @pytest.mark.parametrize(
        ("benchmark", "file", "metric"),
        [
            ("SimLex", "simlex999/SimLex-999.txt", "spearman"),
            ("SimVerb", "simverb3500/SimVerb-3000-test.txt", "spearman"),
            ("MEN", "men/MEN_dataset_natural_form_full", "spearman"),
            ("RELPRON", "relpron/relpron.test", "map_enhanced"),
        ],
    )
    def test_the_benchmarks_score_as_on_the_card(vectors, benchmark, file, metric):
        scores = {row["metric"]: row["value"] for row in arcvec.evaluate(vectors, BENCHMARKS / file)}
        assert scores[metric] == pytest.approx(card_score(benchmark), abs=0.001)
