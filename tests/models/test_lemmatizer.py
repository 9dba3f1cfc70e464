"""The lemmatiser alone, on given tags."""

from pathlib import Path

import numpy as np
import pytest

import arcvec
from arcvec.errors import InputError
from arcvec.formats.container import Container
from arcvec.formats.lemma_lexicon import Entry, LemmaLexicon
from arcvec.models.features.tags import tags_of
from arcvec.models.features.words import WordIndex
from arcvec.models.lemmas.draft import scripts_of
from arcvec.models.lemmas.lemmatizer import Lemmatizer
from arcvec.models.lemmas.lemmatizer_training import script_numbers, train_lemmatizer

TAGS = {
    "VB": ("VERB", "VB", "VerbForm=Inf"),
    "VBD": ("VERB", "VBD", "Tense=Past|VerbForm=Fin"),
    "VBN": ("VERB", "VBN", "Tense=Past|VerbForm=Part"),
    "TYPO": ("VERB", "VBD", "Tense=Past|Typo=Yes|VerbForm=Fin"),
    "MD": ("AUX", "MD", "VerbForm=Fin"),
    "HAD": ("AUX", "VBD", "Tense=Past|VerbForm=Fin"),
    "NN": ("NOUN", "NN", "Number=Sing"),
    "NNTYPO": ("NOUN", "NN", "Number=Sing|Typo=Yes"),
    "NNS": ("NOUN", "NNS", "Number=Plur"),
    "NNP": ("PROPN", "NNP", "Number=Sing"),
    "RB": ("ADV", "RB", None),
    "CD": ("NUM", "CD", None),
}
VERBS = ["walk", "jump", "kick", "lift", "learn", "star", "pull", "work"]
NOUNS = ["garden", "market", "window", "button", "pencil", "rabbit", "carpet", "ticket", "bottle", "candle", "forest"]
SENTENCES = [
    *(f"{verb}|VB|{verb} {verb}ed|VBD|{verb}" for verb in VERBS if verb != "star"),
    *(f"{verb}|VB|{verb} {verb}d|VBD|{verb}" for verb in ("love", "hope", "save")),
    *(f"{noun.title()}|NN|{noun} {noun}s|NNS|{noun} {noun}|NN|{noun} {noun}|NN|{noun}" for noun in NOUNS),
    *(f"{name.upper()}|NNP|{name} {name}|NNP|{name}" for name in ("Berlin", "Madrid", "Lisbon")),
    "Gardens|NNS|garden MARKETS|NNS|market",
    "BBC|NNP|BBC 1,000|CD|1000 25,000|CD|25000 7|CD|7 leaned|TYPO|learn wound|VB|wound star|VB|star saw|VBD|see",
    *["'d|MD|would walk|VB|walk", "'d|HAD|have never|RB|never walked|VBN|walk"] * 3,
]
LEXICON = LemmaLexicon(
    tuple(
        Entry(*line.split())
        for line in (
            *("fled flee VERB", "wound wind VERB", "wound wound VERB", "saw sew VERB", "stared stare VERB"),
            *("lean lean VERB", "wipe wipe VERB", "geese goose NOUN", "newlywed newlywed ADJ"),
        )
    )
)
INDEX = WordIndex.empty(None)


def document(*sentences):
    """Words are written as form|tag or form|tag|lemma."""
    lines = []
    for sentence in sentences:
        for number, word in enumerate(sentence.split(), 1):
            form, tag, lemma, *_ = [*word.split("|"), "_"]
            lines.append("\t".join([str(number), form, lemma, *(part or "_" for part in TAGS[tag]), *"____"]))
        lines.append("")
    return arcvec.Document.from_text("\n".join(lines) + "\n", input_format="conllu")


def train(sentences, initial=None, **options):
    trees = document(*sentences)
    return train_lemmatizer(trees, INDEX.types(trees.form), tags_of(trees), initial, **options)


def lemmas(lemmatizer, *sentences, advice=None):
    words = document(*sentences)
    found = lemmatizer(words.form, INDEX.types(words.form), tags_of(words), None, advice, bounds=words.bounds)
    return " ".join(found.tolist())


def reloaded(lemmatizer, **changes):
    tensors = lemmatizer.tensors("l") | {f"l.{name}": tensor for name, tensor in changes.items()}
    return Lemmatizer.from_container(Container("file", {}, tensors), "l")


@pytest.fixture(scope="module")
def english():
    return reloaded(train(SENTENCES, lexicon=LEXICON))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("fled|VBD fled|VBN Fled|VB GEESE|NNS", "flee flee flee goose"),
        ("wound|VBD wound|VB", "wind wound"),
        ("saw|VBD", "see"),  # The treebank outranks the lexicon,
        ("leaned|VBD leaned|TYPO", "lean learn"),  # but not with a typo.
        ("wiped|VBD stared|VBD newlywed|VBN", "wipe stare newlywed"),
        ("TEHRAN|NNP CNN|NNP Otters|NNS ÅRHUS|NNP", "Tehran CNN otter Århus"),
        ("12,345,678|CD 3,40|CD", "12345678 3,40"),
        ("'d|MD never|RB fled|VBN 'd|MD fled|VBD 'd|HAD jump|VB", "have never flee have flee would jump"),
    ],
)
def test_lemmas(english, words, expected):
    assert lemmas(english, words) == expected


@pytest.mark.parametrize(
    "address", ["www.example.org/tickets", "WWW.EXAMPLE.ORG", "Ann@Shops", "C:\\Docs", "/My/files", "#Audiobooks"]
)
def test_addresses_are_left_alone(english, address):
    assert lemmas(english, f"{address}|NNS") == address


def test_context_ends_with_the_sentence(english):
    assert lemmas(english, "'d|MD", "fled|VBD") == "would flee"


def test_advice_chooses_among_the_lemmas_that_a_word_has_had():
    lemmatizer = train([*SENTENCES, "axes|NNS|axe axes|NNS|axe axes|NNS|axis"])
    advice = script_numbers(lemmatizer, document("axes|NNS|axis axes|NNS"))
    assert lemmas(lemmatizer, "axes|NNS axes|NNS", advice=advice) == "axis axe"


def test_typos_are_repaired_only_if_the_treebank_does_so():
    typos = "gadren|NN marrket|NN buton|NN pencl|NN Rabbbits|NNS gadren|NNP"
    swapped = [(noun[:-2] + noun[-1] + noun[-2], noun) for noun in NOUNS]
    correcting = reloaded(train([*SENTENCES, *(f"{typo}|NNTYPO|{noun}" for typo, noun in swapped)]))
    assert lemmas(correcting, typos) == "garden market button pencl rabbit gadren"
    assert lemmas(correcting, "windws|NNS") == "window"
    faithful = train([*SENTENCES, *(f"{typo}|NNTYPO|{typo}" for typo, _ in swapped)])
    assert lemmas(faithful, typos) == "gadren marrket buton pencl rabbbit gadren"


def test_silver_teaches_frequent_new_words_and_overrules_nothing():
    silver = document(*["vaped|VBD|vape fled|VBD|fl wiped|VBD|wip saw|VBD|saw"] * 3, "oared|VBD|oare")
    lemmatizer = train(SENTENCES, lexicon=LEXICON, silver=silver)
    assert lemmas(lemmatizer, "vaped|VBN fled|VBD wiped|VBD saw|VBD oared|VBD") == "vape flee wipe see oar"


def test_going_on_with_the_same_treebank_gives_a_fresh_lemmatiser_with_the_old_numbers(english):
    first = train(SENTENCES)
    second = train(SENTENCES, first, lexicon=LEXICON)
    assert scripts_of(first).items() <= scripts_of(second).items()
    assert np.array_equal(second.rules.listed, english.rules.listed)


def test_going_on_with_a_few_sentences_forgets_nothing(english):
    continued = train(["saw|VB|saw Oxen|NNS|ox SPAIN|NNP|SPAIN"], english)
    assert scripts_of(english).items() <= scripts_of(continued).items()
    old = [*SENTENCES, "fled|VBD wiped|VBD TEHRAN|NNP otters|NNS"]
    assert lemmas(continued, *old) == lemmas(english, *old)
    assert lemmas(continued, "saw|VB oxen|NNS") == "saw ox"


def test_a_lemmatiser_of_an_older_file_can_go_on_and_be_saved():
    old = arcvec.load(Path(__file__).parents[1] / "data" / "format-1" / "fast.arcvec").stages.lemmatizer
    continued = reloaded(train(["Oxen|NNS|ox"], old, lexicon=LEXICON))
    assert lemmas(continued, "Oxen|NNS otters|NNS fled|VBD") == "ox otter flee"


@pytest.mark.parametrize("name", ["choices", "choice_rows", "styles.table"])
def test_indices_in_a_file_are_checked(english, name):
    with pytest.raises(InputError, match="damaged"):
        reloaded(english, **{name: english.tensors("l")[f"l.{name}"] + 1000})
