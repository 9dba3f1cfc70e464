import pickle
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import toy_language
from hypothesis import given
from hypothesis import strategies as st
from udtools import Validator

import arcvec
from arcvec.errors import InputError
from arcvec.formats.container import read_container, write_container
from arcvec.models.features.words import Pretrained, WordIndex
from arcvec.text.strings import Column
from arcvec.vectors.normalization import Normalization

EXAMPLE = (Path(__file__).parents[2] / "examples" / "text.txt").read_text("utf-8")


def assert_is_tree(sentence):
    reached = [word for word in sentence.words if word.head == 0]
    assert len(reached) == 1
    for word in reached:
        reached += word.children
    assert len(reached) == len(sentence.words)


def test_the_bundled_model_parses_english():
    words = arcvec.load("en")("I like rain.").sentences[0].words
    assert [(w.form, w.lemma, w.upos, w.head, w.deprel, w.start, w.end) for w in words] == [
        ("I", "I", "PRON", 2, "nsubj", 0, 1),
        ("like", "like", "VERB", 0, "root", 2, 6),
        ("rain", "rain", "NOUN", 2, "obj", 7, 11),
        (".", ".", "PUNCT", 2, "punct", 11, 12),
    ]
    assert words[2].feats["Number"] == "Sing"


def test_output_passes_the_official_validator(english, tmp_path):
    awkward = "Tabs\tand\u00a0odd\u2028spaces, cafe\u0301 _ # | = 12\u202f500 😀 <b>&amp;</b> İstanbul ǅ."
    (tmp_path / "a b.txt").write_text(f" {EXAMPLE}\n\n{awkward}", "utf-8")
    arcvec.parse(tmp_path / "a b.txt", tmp_path / "out.conllu", model=english, confidence=True)
    state = Validator(lang="ud", level=2, output=None).validate_files([str(tmp_path / "out.conllu")])
    assert state.passed(), state


@given(st.text(st.characters(codec="utf-8") | st.sampled_from(list(" .\nab")), max_size=80), st.sampled_from([1, 3]))
def test_any_text_gives_trees_and_true_offsets(english, text, beam):
    for sentence in english(text, beam=beam).sentences:
        assert_is_tree(sentence)
        assert all(word.lemma and 0 <= word.start < word.end <= len(text) for word in sentence.words)


def test_decomposed_text_is_parsed_like_composed(english):
    text = "Zoë met the café's naïve owner."
    parses = [english(unicodedata.normalize(form, text)).to_conllu() for form in ("NFC", "NFD")]
    assert parses[0] == parses[1]


@pytest.mark.parametrize("beam", [1, 2])
def test_a_very_long_sentence_is_one_tree(english, beam):
    (sentence,) = english(arcvec.Document.from_words([["a", "b", "c", "d"] * 2650]), beam=beam).sentences
    assert len(sentence.words) == 10_600
    assert_is_tree(sentence)


def test_results_do_not_depend_on_batches_threads_or_caches(english):
    texts = [EXAMPLE, "", "One more.", EXAMPLE * 700, " "] * 3
    expected = [arcvec.load("en-fast")(text).to_conllu() for text in texts[:5]] * 3
    assert [doc.to_conllu() for doc in english.pipe(texts, threads=3)] == expected
    with ThreadPoolExecutor(4) as pool:
        assert [doc.to_conllu() for doc in pool.map(english, texts)] == expected
    assert pickle.loads(pickle.dumps(english))(EXAMPLE).to_conllu() == expected[0]


def test_pipe_refuses_a_bare_string(english):
    with pytest.raises(TypeError, match="call the pipeline"):
        english.pipe("I like rain.")


def test_kept_tags_stay_and_steer_the_rest(english):
    for upos, xpos in (("VERB", "VB"), ("NOUN", "NN")):
        tags, lemmas = [["PRON", "VERB", "PRON", upos]], [["me", None, None, None]]
        doc = arcvec.Document.from_words([["I", "saw", "her", "smile"]], upos=tags, lemma=lemmas)
        words = english(doc, keep="upos,lemma").sentences[0].words
        assert (words[3].upos, words[3].xpos[:2], words[0].lemma, words[1].lemma) == (upos, xpos, "me", None)
    assert english(doc).sentences[0].words[0].lemma == "I"


@pytest.mark.parametrize("model", ["en-fast", "en-accurate"])
def test_the_tree_follows_kept_tags(model):
    text = "Book flights,Time flies,Water plants,Ship models,Record sales,Test results,Check points,Plan meetings"
    phrases, nlp = [phrase.split() for phrase in text.split(",")], arcvec.load(model)

    def parsed(column, tags):
        doc = arcvec.Document.from_words(phrases, **{column: [tags] * len(phrases)})
        return [sentence.words for sentence in nlp(doc, keep=column).sentences]

    for column, noun, verb in (("upos", "NOUN", "VERB"), ("xpos", "NN", "VB")):
        plural = noun.replace("NN", "NNS")
        assert [[word.head for word in words] for words in parsed(column, [noun, plural])] == [[2, 0]] * 8
        commands = parsed(column, [verb, plural])
        assert [[(w.head, w.deprel) for w in words] for words in commands] == [[(0, "root"), (1, "obj")]] * 8
        assert [(verb.form, verb.lemma) for verb, _ in commands] == [(form, form.lower()) for form, _ in phrases]


def test_a_kept_tag_that_the_model_has_never_seen_gets_one_warning(english):
    docs = [arcvec.Document.from_words([["Rain", "falls"]], upos=[["Noun", "VERB"]])] * 3
    with pytest.warns(arcvec.ArcvecWarning, match="never seen the UPOS Noun;") as caught:
        parsed = list(english.pipe(docs, keep="upos"))
    assert len(caught) == 1
    assert [word.upos for word in parsed[0].sentences[0].words] == ["Noun", "VERB"]
    with pytest.warns(arcvec.ArcvecWarning, match="never seen the FEATS Number=Dual;"):
        english(arcvec.Document.from_words([["eyes"]], feats=[["Number=Dual"]]), keep="feats")


def test_a_lexicon_tag_that_the_model_has_never_seen_gets_a_warning(tmp_path):
    (tmp_path / "lexicon.tsv").write_text("kelp\tkelp\tNOUN\tPLANT\n")
    with pytest.warns(arcvec.ArcvecWarning, match="the lexicon: .* XPOS PLANT;"):
        arcvec.load("en-fast", lexicon=tmp_path / "lexicon.tsv")


def test_conllu_input_keeps_comments_and_misc_and_loses_the_old_graph(english):
    rows = [
        "# note",
        "1 Bees x X _ _ 2 dep 2:dep A=b|Confidence=0.10",
        "1.1 go _ _ _ _ _ _ 0:root _",
        "2 hum x X _ _ 1 dep 1:dep _",
    ]
    text = "\n".join([rows[0], *(row.replace(" ", "\t") for row in rows[1:])]) + "\n\n"
    lines = [line.split("\t") for line in english(text, input_format="conllu").to_conllu().splitlines()]
    assert lines[0] == ["# note"]
    assert [(line[0], line[8], line[9]) for line in lines[1:3]] == [("1", "_", "A=b"), ("2", "_", "_")]
    assert lines[1][2:4] == ["bee", "NOUN"]


def test_a_lexicon_overrides_tokens_tags_and_lemmas(tmp_path):
    path = tmp_path / "lexicon.tsv"
    path.write_text("# mine\nkelp-like\tkelpy\tADJ\nlemme\t->\tlem\tme\nlem\tlet\nin vitro\t_\tADV\n")
    words = arcvec.load("en", lexicon=path)("Now lemme grow kelp-like cells in vitro.").sentences[0].words
    assert [w.form for w in words] == ["Now", "lem", "me", "grow", "kelp-like", "cells", "in vitro", "."]
    assert (words[1].lemma, words[4].lemma, words[4].xpos, words[6].upos) == ("let", "kelpy", "JJ", "ADV")
    path.write_text("a\ta\tNOUN\n\na\ta\tVERB\n")
    with pytest.raises(InputError, match=r"lexicon\.tsv, line 3: 'a' already has the upos"):
        arcvec.load("en", lexicon=path)


def test_confidence_is_lower_for_nonsense_and_changes_no_tree(english):
    def mean(text):
        parsed = english(text, confidence=True)
        assert parsed.head.tolist() == english(text).head.tolist()
        return np.mean([word.confidence for sentence in parsed.sentences for word in sentence.words])

    assert 0 < mean("of very the runs , and blue at which seven") < 0.9 < mean("The dog chased a cat.") <= 1
    assert english("Rain.").sentences[0].words[0].confidence is None


@pytest.mark.parametrize(("repairs", "count"), [(False, 5), (True, 4)])  # Repair makes two of the five equal.
def test_best_parses_are_different_and_ranked(english, repairs, count):
    if not repairs:
        english = arcvec.Pipeline(replace(english.stages, constraints=None), english.metadata)
    text = "I saw the man with the telescope. Go!"
    first, second = english.best_parses(text, 5, beam=8)
    trees = [[(word.head, word.deprel) for word in sentence.words] for sentence, _ in first]
    assert len({*map(tuple, trees)}) == len(trees) == count
    assert trees[0] == [(word.head, word.deprel) for word in english(text, beam=8).sentences[0].words]
    assert {tree[6][0] for tree in trees} >= {2, 4}  # Both readings
    assert [score for _, score in first] == sorted((score for _, score in first), reverse=True)
    assert second[0][0].text == "Go!"


def test_a_saved_model_gives_the_same_results(toy_model, tmp_path):
    toy_model.save(tmp_path / "m.arcvec")
    text = arcvec.Document.from_text(toy_language.treebank(30, seed=5), input_format="conllu")
    loaded = arcvec.load(tmp_path / "m.arcvec")
    assert np.array_equal(loaded(text, confidence=True).confidence, toy_model(text, confidence=True).confidence)
    assert loaded(EXAMPLE).to_conllu() == toy_model(EXAMPLE).to_conllu()
    assert loaded.metadata == toy_model.metadata


def test_damaged_and_newer_files_are_refused(toy_model, tmp_path):
    toy_model.save(good := tmp_path / "good.arcvec")
    container, bad = read_container(good), tmp_path / "bad.arcvec"
    changes = [
        {name: tensor[:-1]} for name, tensor in container.tensors.items() if name.startswith(("parser", "tagger"))
    ]
    changes += [{name: container.tensors[name] + 1000} for name in ("parser.classes", "lemmatizer.choices")]
    changes += [{"tagger.bias": container.tensors["tagger.bias"] * np.nan}]
    for change in changes:
        if any(tensor.size for tensor in change.values()):
            write_container(bad, "model", container.metadata, container.tensors | change)
            with pytest.raises(InputError, match=r"bad\.arcvec: damaged"):
                arcvec.load(bad)
    bad.write_bytes(good.read_bytes()[:-10])
    with pytest.raises(InputError, match="cut short"):
        arcvec.load(bad)
    bad.write_bytes(good.read_bytes().replace(b'format_version\\": 1', b'format_version\\": 9'))
    with pytest.raises(InputError, match="upgrade arcvec"):
        arcvec.load(bad)


@pytest.mark.parametrize("normalization", [None, Normalization(), Normalization(True, True)])
def test_the_parser_looks_vectors_up_as_the_vectors_do(normalization):
    forms = ["Rain", "rain", "İZMİR", "ΟΔΟΣ", "1,000.5", "٣", "1st", "-", "Éa", "absent"]
    words = list(dict.fromkeys(map((normalization or Normalization()).apply, forms[:-1])))
    vectors = arcvec.Vectors(words, np.eye(len(words), dtype=np.float32), normalization=normalization)
    found = WordIndex.empty(Pretrained.of(vectors, False)).types(Column.of(forms)).pretrained[:, : len(words)]
    np.testing.assert_allclose(found, [*(vectors[form] for form in forms[:-1]), np.zeros(len(words))], atol=1e-6)
