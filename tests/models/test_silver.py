"""Learning from a model's trees beside the treebank, and going on from a model without losing it."""

import numpy as np
import pytest
import toy_language
from toy_trees import agreement, blank, document

import arcvec
from arcvec.errors import InputError
from arcvec.models.features.spelling import FORM, spelling_keys
from arcvec.text.strings import Strings
from arcvec.training import loop

NEW_NOUNS = ["quark", "gluon", "boson", "lepton"]
SMALL = {"hidden": 64, "epochs": 4}


def only_near(conllu):
    """Keep the sentences that say nothing of where "of" and "from" attach."""
    kept = [one for one in conllu.split("\n\n") if one and " of " not in one and " from " not in one]
    return document("\n\n".join(kept) + "\n\n")


def has_row(model, form):
    return model.stages.words.spellings.find(spelling_keys(Strings.of([form]))[:, FORM])[0] >= 0


@pytest.fixture(scope="module")
def silver():
    return document(toy_language.treebank(500, seed=7, nouns=[*toy_language.NOUNS, *NEW_NOUNS]))


@pytest.mark.parametrize(("preset", "options"), [("fast", SMALL), ("accurate", SMALL | {"epochs": 10}), ("malt", {})])
def test_a_student_learns_what_only_the_silver_trees_show(preset, options, silver, toy_dev):
    treebank = only_near(toy_language.treebank(60))
    taught = arcvec.train(treebank, dev=toy_dev, silver=silver, preset=preset, **options)
    unseen = document(toy_language.treebank(80, seed=2, nouns=NEW_NOUNS))
    assert agreement(unseen, taught(unseen), "lemma", "upos", "feats") > 0.98
    # The treebank has no nmod. Malt cannot make the crossing arcs of "from".
    of_sentences = [one for one in unseen.to_conllu().split("\n\n") if " of " in one]
    with_of = document("\n\n".join(of_sentences) + "\n\n")
    assert agreement(with_of, taught(with_of), "head", "deprel") > 0.97
    assert has_row(taught, "gluon")
    assert 0.95 * silver.word_count < taught.metadata["data"]["model_labelled_words"] <= silver.word_count


def test_a_limited_vocabulary_has_the_commonest_spellings_of_both_sources(silver, toy_train, toy_dev):
    options = {"dev": toy_dev, "silver": silver, "hidden": 32, "steps": 2}
    small, large = (arcvec.train(toy_train, spellings=limit, **options) for limit in (20, 10_000))
    assert sorted(small.stages.words.counts) == sorted(large.stages.words.counts)[-20:]
    assert has_row(large, "gluon") and not has_row(small, "gluon")


def test_dev_sentences_among_the_silver_ones_are_left_out(toy_train, toy_dev):
    others = document(toy_language.treebank(20, seed=9, nouns=NEW_NOUNS))
    taught = arcvec.train(toy_train, dev=toy_dev, silver=[toy_dev, others], hidden=32, steps=2)
    assert taught.metadata["data"]["model_labelled_words"] == others.word_count
    with pytest.raises(InputError, match="only those of the dev set"):
        arcvec.train(toy_train, dev=toy_dev, silver=toy_dev)


def test_an_ensemble_with_a_member_that_cannot_go_on_is_taught(toy_dev):
    treebank, silver = only_near(toy_language.treebank(30)), document(toy_language.treebank(60, seed=7))
    taught = arcvec.train(treebank, dev=toy_dev, silver=silver, preset="ensemble", members="malt,fast", epochs=1)
    assert ["nmod" in member.analyser.labels for member in taught.stages.analyser.members] == [True, True]


@pytest.mark.parametrize("preset", ["fast", "accurate"])
@pytest.mark.parametrize(("treebank_lacks", "silver_lacks"), [((), (2, 6, 7)), ((), (2, 3, 4, 5)), ((2, 6, 7), ())])
def test_either_side_may_lack_columns(preset, treebank_lacks, silver_lacks):
    treebank = document(blank(toy_language.treebank(20), *treebank_lacks))
    silver = document(blank(toy_language.treebank(20, seed=7), *silver_lacks))
    taught = arcvec.train(treebank, silver=silver, preset=preset, hidden=64, epochs=1)
    assert all(word.upos and word.deprel for word in taught("The otter watched").sentences[0].words)


def test_silver_without_trees_is_refused_by_name(toy_train, tmp_path):
    (tmp_path / "raw.txt").write_text("\nJust some text.\n")
    with pytest.raises(InputError, match=r"raw\.txt, line 2: this is not CoNLL-U"):
        arcvec.train(toy_train, silver=tmp_path / "raw.txt")
    (tmp_path / "bare.conllu").write_text(blank(toy_language.treebank(5, seed=4), 3, 4, 5, 6, 7))
    with pytest.raises(InputError, match=r"bare\.conllu: it has no tags or trees"):
        arcvec.train(toy_train, silver=tmp_path / "bare.conllu")


def test_teaching_resumes_in_its_last_phase_with_the_same_result(silver, toy_train, toy_dev, tmp_path, monkeypatch):
    options = {"dev": toy_dev, "silver": silver, "preset": "accurate", "hidden": 64, "layers": 1, "epochs": 1}
    arcvec.train(toy_train, output=tmp_path / "whole.arcvec", **options)
    save = loop._Trainer.save

    def save_then_stop(trainer, path):
        save(trainer, path)
        if "silver" not in path.name:
            raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(loop._Trainer, "save", save_then_stop)
        arcvec.train(toy_train, output=tmp_path / "m.arcvec", **options)
    with pytest.raises(InputError, match="other data or settings"):
        arcvec.train(toy_train, output=tmp_path / "m.arcvec", resume=True, **options | {"silver": toy_train})
    arcvec.train(toy_train, output=tmp_path / "m.arcvec", resume=True, **options)
    assert (tmp_path / "m.arcvec").read_bytes() == (tmp_path / "whole.arcvec").read_bytes()


def test_fine_tuning_shows_the_starting_score_and_warns_of_a_loss(toy_model, toy_dev, capsys):
    other_scheme = document(toy_language.treebank(200, seed=3, subject="agent"))
    with pytest.warns(arcvec.ArcvecWarning, match=r"worse on the dev set .*LAS [\d.]+ \(was [\d.]+\)"):
        tuned = arcvec.train(other_scheme, dev=toy_dev, init=toy_model, epochs=6, learning_rate=0.01, progress=True)
    scores = tuned.metadata["dev_scores"]
    assert scores["starting_model"]["LAS"] == toy_model.metadata["dev_scores"]["LAS"] > scores["LAS"]
    log = capsys.readouterr().err
    assert "The starting model on dev" in log and f"The dev set has only {toy_dev.word_count} words" in log


def test_fine_tuning_keeps_half_of_a_change_that_the_dev_set_does_not_need(toy_model, toy_dev, monkeypatch):
    def change():
        tuned = arcvec.train(document(toy_language.treebank(40, seed=6)), dev=toy_dev, init=toy_model, epochs=2)
        return tuned.stages.analyser.parser.network["weights0"] - toy_model.stages.analyser.parser.network["weights0"]

    kept = change()
    monkeypatch.setattr(loop, "_SHARES_OF_CHANGE", ())
    assert np.linalg.norm(kept) / np.linalg.norm(change()) == pytest.approx(0.5, abs=0.05)
