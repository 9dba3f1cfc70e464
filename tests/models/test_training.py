import re

import numpy as np
import pytest
import toy_language
from toy_trees import agreement, blank, columns, document

import arcvec
from arcvec.errors import InputError, SettingError
from arcvec.models.pipeline_training import Plan
from arcvec.text.strings import Column
from arcvec.training import loop as training
from arcvec.workflows.train import start_from_vectors

QUICK = {"epochs": 3, "hidden": 32}


def test_every_stage_is_learnt_from_raw_text(toy_model):
    gold = document(toy_language.treebank(40, seed=2))
    parsed = toy_model(" ".join(sentence.text for sentence in gold.sentences))
    assert len(parsed.sentences) == 40
    assert agreement(gold, parsed, "form", "lemma", "upos", "xpos", "feats", "head", "deprel") > 0.99


def test_unknown_words_are_tagged_and_lemmatised_by_their_endings(toy_model):
    words = toy_model("The zebras kicked the walnut.").sentences[0].words
    assert [(w.lemma, w.xpos) for w in words[1:3]] == [("zebra", "NNS"), ("kick", "VBD")]


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "chen-manning", "tags": "xpos", "dim": 20, "optimizer": "adagrad", "learning_rate": 0.03},
        {"preset": "parsito"},
        {"preset": "udpipe", "oracle": "dynamic", "gold_tags": True},
        {"transitions": "projective", "oracle": "search"},
    ],
)
def test_presets_and_options_learn_and_only_swapping_crosses_arcs(toy_train, toy_dev, options):
    model = arcvec.train(toy_train, dev=toy_dev, epochs=10, hidden=50, **options)
    assert model.metadata["dev_scores"]["LAS"] > 93
    words = model("The otter watched the boat from the river.").sentences[0].words
    assert (words[7].head == 2) == (model.metadata["settings"]["transitions"] == "swap")


def test_the_same_seed_gives_the_same_file_on_any_threads(tmp_path, toy_train, toy_dev):
    for name, seed, threads in (("a", 1, 1), ("b", 1, 3), ("c", 2, 1)):
        arcvec.train(toy_train, dev=toy_dev, output=tmp_path / name, seed=seed, threads=threads, **QUICK)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "c").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c"]


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch, capsys, toy_train, toy_dev):
    options = {"dev": toy_dev, "epochs": 5, "hidden": 32}
    arcvec.train(toy_train, output=tmp_path / "whole", **options)
    save = training._Trainer.save

    def save_and_fail(state, path):
        save(state, path)
        if path.stem == "parser" and state.position.rounds == 3:
            raise MemoryError

    with monkeypatch.context() as patched, pytest.raises(MemoryError):
        patched.setattr(training._Trainer, "save", save_and_fail)
        arcvec.train(toy_train, output=tmp_path / "broken", **options)
    assert not (tmp_path / "broken").exists()
    with pytest.raises(InputError, match="other data or settings"):
        arcvec.train(toy_train, output=tmp_path / "broken", resume=True, seed=9, **options)
    assert capsys.readouterr().err == ""
    arcvec.train(toy_train, output=tmp_path / "broken", resume=True, progress=True, **options)
    assert re.findall(r"parser epoch (\d): .* LAS", capsys.readouterr().err) == ["4", "5"]
    assert (tmp_path / "broken").read_bytes() == (tmp_path / "whole").read_bytes()


def test_confidence_is_the_rate_of_being_right():
    rng = np.random.default_rng(0)

    def noisy(sentences, seed):  # Three subjects in ten get another label, for no reason that shows.
        return re.sub(
            "nsubj", lambda _: "odd" if rng.random() < 0.3 else "nsubj", toy_language.treebank(sentences, seed)
        )

    model = arcvec.train(document(noisy(300, 0)), dev=document(noisy(600, 1)), epochs=6, hidden=32, gold_tags=True)
    arcs = columns(model(document(noisy(100, 2)), confidence=True), "deprel", "confidence")
    assert np.mean([p for label, p in arcs if label == "nsubj"]) == pytest.approx(0.7, abs=0.06)
    assert np.mean([p for label, p in arcs if label == "det"]) > 0.98


def test_training_stops_early(capsys, toy_train, toy_dev):
    arcvec.train(toy_train, dev=toy_dev, epochs=200, patience=2, hidden=32, gold_tags=True, progress=True)
    log = capsys.readouterr().err
    assert "parser: stopped early" in log
    assert log.count("parser epoch") < 60


def test_continuing_learns_new_words_and_labels_and_keeps_the_old(toy_model):
    mine = document(toy_language.treebank(200, seed=3, nouns=["quark", "gluon"], subject="agent"))
    words = arcvec.train(mine, init=toy_model)("The gluons didn't lift the old kettle.").sentences[0].words
    assert [w.deprel for w in words] == ["det", "agent", "aux", "advmod", "root", "det", "amod", "obj", "punct"]
    assert (words[1].lemma, words[7].upos) == ("gluon", "NOUN")
    with pytest.raises(SettingError, match="hidden"):
        arcvec.train(mine, init=toy_model, hidden=9)


@pytest.mark.parametrize("preset", ["fast", "chen-manning"])
def test_words_that_only_the_vectors_have_benefit_from_them(tmp_path, preset):
    """Whether a word is a subject or an object shows in its vector and nowhere else."""
    rng = np.random.default_rng(0)
    names = list(dict.fromkeys("".join(rng.choice(list("bcdfgh"), 8)) for _ in range(900)))
    matrix = rng.normal(0, 0.03, (len(names), 12)).astype(np.float32)
    matrix[:, 0] = np.resize([0.3, -0.3], len(names))

    def trees(first, end):
        line = "1\t{}\t_\tNOUN\t_\t_\t2\t{}\t_\t_\n2\tsaw\t_\tVERB\t_\t_\t0\troot\t_\t_\n\n"
        return document("".join(line.format(names[i], ["nsubj", "obj"][i % 2]) for i in range(first, end)))

    with pytest.warns(arcvec.ArcvecWarning, match="no '# text' lines"):
        vectors = arcvec.Vectors(names, matrix)
        arcvec.train(trees(0, 700), output=tmp_path / "m", vectors=vectors, preset=preset, hidden=32, epochs=30)
    unseen = trees(700, len(names))
    assert agreement(unseen, arcvec.load(tmp_path / "m")(unseen), "deprel") > 0.95


@pytest.mark.parametrize("preset", ["fast", "chen-manning", "parsito"])
def test_vectors_are_scaled_unless_that_is_switched_off(preset):
    matrix = np.random.default_rng(0).normal(2, 1, (3, 8)) * [[1], [10], [100]]
    vectors = arcvec.Vectors(["a", "b", "c"], matrix)

    def taken(**options):
        words = start_from_vectors(vectors, Plan.of(preset, options), credit=None).stages.words
        return words.types(Column.of(vectors.words)).pretrained[:, :8]

    np.testing.assert_allclose(np.sqrt((taken() ** 2).mean(axis=1)), 0.1, rtol=0.02)
    np.testing.assert_allclose(taken(scale_vectors=False), matrix, atol=0.01 * matrix.max())


@pytest.mark.parametrize(("fields", "absent"), [((6, 7), "head"), ((3, 4, 5), "upos"), ((2,), "lemma")])
def test_only_annotated_stages_are_trained(tmp_path, fields, absent):
    arcvec.train(document(blank(toy_language.treebank(60), *fields)), output=tmp_path / "m", **QUICK)
    word = arcvec.load(tmp_path / "m")("The otter watched the boat.").sentences[0].words[1]
    assert [name for name in ("lemma", "upos", "head") if getattr(word, name) is None] == [absent]


def test_awkward_treebanks(tmp_path):
    def train(content):
        (tmp_path / "t.conllu").write_text(content)
        return arcvec.train(tmp_path / "t.conllu", **QUICK)

    def sentence(*heads):
        return "".join(f"{i}\tt ex\t_\tX\t_\t_\t{head}\tdep\t_\t_\n" for i, head in enumerate(heads, 1)) + "\n"

    with pytest.warns(arcvec.ArcvecWarning) as caught:
        assert columns(train(sentence(0) + sentence(0, 0))("a b c"), "head").count((0,)) == 1
    assert any("t.conllu, line 3: this sentence has several roots" in str(w.message) for w in caught)
    with pytest.raises(InputError, match=r"t\.conllu, line 3: .*cycle"):
        train(sentence(0) + sentence(2, 1, 0))
    with pytest.raises(InputError, match="no sentences"):
        train("")
    with pytest.raises(InputError, match="no tags, lemmas or trees"):
        train(blank(toy_language.treebank(20), 2, 3, 4, 5, 6, 7))


def test_divergence_is_an_error(toy_train, toy_dev):
    with pytest.raises(InputError, match="diverged"):
        arcvec.train(toy_train, dev=toy_dev, activation="cube", learning_rate=10, gold_tags=True, hidden=32)


def test_going_on_from_a_few_trees_keeps_what_they_do_not_teach(toy_model):
    few = document(blank(toy_language.treebank(30, seed=5), 4, 5))
    continued = arcvec.train(few, init=toy_model, epochs=3)
    gold = document(toy_language.treebank(40, seed=2))
    assert agreement(gold, continued(gold), "upos", "xpos", "feats") > 0.98
    assert "XPOS" not in continued.metadata["dev_scores"]
    assert (continued.stages.analyser.parser.calibration == toy_model.stages.analyser.parser.calibration).all()


def test_a_document_parsed_from_text_teaches_a_tokeniser(english):
    parsed = english("It rains\ntoday. We don't mind it.\n\n" * 20)
    model = arcvec.train(parsed, **QUICK)
    assert model.stages.tokenizer
    assert columns(model("We don't mind it."), "form") == [("We",), ("do",), ("n't",), ("mind",), ("it",), (".",)]
