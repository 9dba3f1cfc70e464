"""Inflected forms share their lemmas' vectors, and stay out of the lists of results."""

import pickle

import numpy as np
import pytest
from toy_language import NOUNS, VERBS, treebank

import arcvec
from arcvec.formats.container import read_container, write_container
from arcvec.vectors.preparation.form_counts import FormCounts

OPTIONS = {"lemmas": True, "inflections": True, "dim": 12, "epochs": 2, "sample": 0, "threads": 1}
FORMS = {**{f"{noun}s": noun for noun in NOUNS}, **{f"{verb}ed": verb for verb in VERBS}, "did": "do", "n't": "not"}


def trees(sentences=300, **options):
    return arcvec.Document.from_text(treebank(sentences, **options), input_format="conllu")


def lemmas_of_forms(vectors):
    forms = vectors.words[vectors._lemma_count :]
    return {form: vectors.words[row] for form, row in zip(forms, vectors._lemma_rows, strict=True)}


@pytest.fixture(scope="module")
def vectors():
    return arcvec.embed("dm", trees(), **OPTIONS)


def test_forms_are_added_to_the_vectors_of_lemmas_without_changing_them(vectors):
    plain = arcvec.embed("dm", trees(), **{**OPTIONS, "inflections": False})
    assert lemmas_of_forms(vectors) == FORMS and vectors.words[: len(plain)] == plain.words
    for form, lemma in FORMS.items():
        np.testing.assert_array_equal(vectors[form.upper()], plain[lemma])
    assert vectors.counts[vectors.rows(["did"])] == treebank(300).count("\tdid\t")
    assert vectors.similar("otters", 99) == [pair for pair in plain.similar("otter", 99) if pair[0] != "."]
    assert vectors.analogy("otters", "lifted", "herons", 99) == plain.analogy("otter", "lift", "heron", 99)
    for label in ("obj", "obj/nmod"):
        expected = {word: score for word, score in plain.fillers("lift", label, 99) if word != "lift"}
        assert dict(vectors.fillers("lifted", label, 99)) == pytest.approx(expected, abs=1e-5)
    assert not {word for word, _ in vectors.part("joined").similar("otter", 99)} & FORMS.keys()


def test_a_file_holds_each_vector_once_and_exports_hold_every_form(vectors, tmp_path):
    vectors.save(tmp_path / "v.arcvec")
    assert len(read_container(tmp_path / "v.arcvec").tensors["output"]) == len(vectors) - len(FORMS)
    opened = pickle.loads(pickle.dumps(arcvec.load_vectors(tmp_path / "v.arcvec")))
    assert lemmas_of_forms(opened) == FORMS and opened.counts.tolist() == vectors.counts.tolist()
    assert opened.fillers("lifted", "obj") == vectors.fillers("lifted", "obj")
    vectors.save(tmp_path / "v.vec")
    np.testing.assert_array_equal(arcvec.load_vectors(tmp_path / "v.vec")["otters"], vectors["otter"])


def test_the_most_frequent_words_may_be_forms(vectors, tmp_path):
    vectors.save(tmp_path / "v.arcvec", max_words=26)
    few = arcvec.load_vectors(tmp_path / "v.arcvec")
    assert sorted(few.counts) == sorted(vectors.counts)[-26:]
    assert lemmas_of_forms(few) and lemmas_of_forms(few).items() <= FORMS.items()


@pytest.mark.parametrize("tensor", ["form_lemmas", "forms.data"])
def test_damaged_forms_are_reported(vectors, tensor, tmp_path):
    vectors.save(tmp_path / "v.arcvec")
    file = read_container(tmp_path / "v.arcvec")
    write_container(
        tmp_path / "bad.arcvec", "vectors", file.metadata, {**file.tensors, tensor: file.tensors[tensor] * 0 + 99}
    )
    with pytest.raises(ValueError, match=r"bad\.arcvec: damaged"):
        arcvec.load_vectors(tmp_path / "bad.arcvec")


def test_new_text_adds_its_forms_to_the_old_ones(vectors):
    continued = arcvec.embed("dm", trees(60, nouns=["otter", "whale"]), init=vectors, epochs=1, threads=1)
    assert lemmas_of_forms(continued) == {**FORMS, "whales": "whale"}


def test_a_lemma_that_is_nearly_always_a_form_joins_that_forms_lemma():
    drink, drinks, rise, rose = range(4)
    rows = [(drink, drinks, 50), (drinks, drinks, 2), (drink, drink, 9), (rise, rose, 50), (rose, rose, 20)]
    lemmas, forms, counts = np.array(rows).T
    found = FormCounts.of(lemmas, forms, counts, 4)
    assert found.true_lemmas(np.bincount(lemmas, counts), known=0).tolist() == [drink, drink, rise, rose]
    assert found.true_lemmas(np.bincount(lemmas, counts), known=2).tolist() == [drink, drinks, rise, rose]


def test_the_forms_of_such_a_lemma_do_not_follow_it():
    words = [("spoke", "speak")] * 30 + [("spokes", "spoke")] * 2 + [("speaks", "speak")] * 30
    text = "".join(f"1\t{form}\t{lemma}\t_\t_\t_\t0\troot\t_\t_\n\n" for form, lemma in words)
    document = arcvec.Document.from_text(text, input_format="conllu")
    vectors = arcvec.embed("random", document, lemmas=True, inflections=True, min_count=1)
    assert vectors.words[:2] == ["speak", "spokes"]
    assert lemmas_of_forms(vectors) == {"spoke": "speak", "speaks": "speak"}


def test_inflections_need_lemmas():
    with pytest.warns(arcvec.ArcvecWarning, match="does not use inflections"):
        arcvec.embed("random", [["otters"]], inflections=True, min_count=1)


def test_the_analogy_benchmark_answers_as_the_query_does(vectors, tmp_path):
    [(answer, _)] = vectors.analogy("otters", "lifted", "herons", top=1)
    (tmp_path / "questions.txt").write_text(f": forms\notters lifted herons {answer}\n")
    assert arcvec.evaluate(vectors, tmp_path / "questions.txt")[0]["value"] == 1
