"""Studies, end to end on made-up data."""

import csv
import json
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest
from toy_language import NOUNS, VERBS, treebank

import arcvec
from arcvec.models.registry import presets, training_options
from arcvec.options import declared_options
from arcvec.workflows.study.plan import plan_study
from arcvec.workflows.study.study_file import read_study

ROOT = Path(__file__).parents[2]
SMALL = '[vectors]\nmethod = "rsv"\ncorpus = "corpus.txt"\nmin_count = 1\n'


def write_data(folder):
    (folder / "treebank").mkdir(parents=True)
    for seed, (name, size) in enumerate({"train": 120, "dev": 25, "test": 30}.items()):
        (folder / "treebank" / f"{name}.conllu").write_text(treebank(size, seed))
    texts = [line.removeprefix("# text = ") for line in treebank(300, 9).split("\n") if line.startswith("# text")]
    (folder / "corpus.txt").write_text("\n\n".join(texts))
    pairs = [(noun, NOUNS[i - 1], 9 - i / 9) for i, noun in enumerate(NOUNS)] + [("otter", v + "ed", 1) for v in VERBS]
    (folder / "pairs.txt").write_text("".join(f"{a}\t{b}\t{rating}\n" for a, b, rating in pairs))
    arcvec.Vectors(NOUNS, np.random.default_rng(0).normal(size=(len(NOUNS), 8))).save(folder / "own.vec")
    return Path(shutil.copy(ROOT / "tests/data/small-study.toml", folder / "study.toml"))


def cached(folder):
    return {file.name: file.stat().st_mtime_ns for file in (folder / "out/.cache").iterdir()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return folder, arcvec.compare(write_data(folder), folder / "out", threads=2)


def test_results_and_shared_steps(finished):
    folder, results = finished
    parsers, sweep, licensed = results["experiments"]
    malt, greedy, beam, weak = (row["metrics"] for row in parsers["rows"])
    assert malt["test.UAS"]["mean"] > 97
    assert weak["dev.LAS"]["mean"] < malt["dev.LAS"]["mean"]
    assert weak["dev.LAS"]["p_value"] < 0.01
    assert weak["dev.LAS"]["sd"] == pytest.approx(np.std(weak["dev.LAS"]["values"], ddof=1))
    assert "vector_seconds" in greedy.keys() - weak.keys() - malt.keys()
    assert beam["sentences_per_second"]["mean"] > 0
    kinds = [name.partition("-")[0] for name in cached(folder)]
    assert [kinds.count(kind) for kind in ("tag", "parsetext", "train")] == [1, 1, 6]  # Both beams share a parser.
    assert sweep["rows"][0]["neighbours"]["unicorn"] is None
    assert set(sweep["rows"][1]["neighbours"]["otter"]) & {*NOUNS, *(noun + "s" for noun in NOUNS)}
    assert licensed["rows"] == []
    assert "lack of" in licensed["remarks"][0]


def test_an_encoder_lies_beside_the_study_and_its_content_counts(tmp_path):
    study = write_data(tmp_path)
    parser = 'parser = { preset = "transformer", treebank = "treebank", encoder = ["mine", "some/name"] }'
    study.write_text(f'[[experiment]]\nname = "teachers"\nmetrics = ["dev.LAS"]\n{parser}\n')
    (tmp_path / "mine").mkdir()

    def trainings(weights):
        (tmp_path / "mine/weights").write_text(weights)
        (plan,) = plan_study(read_study(study), "utf-8", threads=1)
        return list(dict.fromkeys(training for score in plan.steps() for training in score.needs))

    before, after = trainings("old"), trainings("new")
    assert [training.plan.settings.encoder for training in after] == [str(tmp_path / "mine"), "some/name"]
    assert [old.fingerprint == new.fingerprint for old, new in zip(before, after, strict=True)] == [False, True]


def test_a_studys_figures_are_those_of_the_commands(finished):
    folder, results = finished
    vectors = arcvec.embed("rsv", folder / "corpus.txt", dim=8, min_count=1, model="en-fast", seed=1)
    expected = arcvec.evaluate(vectors, folder / "pairs.txt")[0]["value"]
    assert results["experiments"][1]["rows"][1]["metrics"]["pairs.spearman"]["values"][0] == pytest.approx(expected)
    settings = {"preset": "chen-manning", "hidden": 32, "epochs": 1, "gold_tags": True, "seed": 1}
    nlp = arcvec.train(folder / "treebank", vectors=folder / "own.vec", **settings)
    found = results["experiments"][0]["rows"][3]["metrics"]["dev.LAS"]["values"][0]
    assert found == pytest.approx(nlp.metadata["dev_scores"]["LAS"], abs=0.01)


def test_reports_keep_names_as_text(finished):
    folder, results = finished
    assert json.loads((folder / "out/results.json").read_text()) == results
    with (folder / "out/results.csv").open(newline="") as file:
        lines = list(csv.DictReader(file))
    assert float(lines[0]["mean"]) == results["experiments"][0]["rows"][0]["metrics"]["dev.LAS"]["mean"]
    assert "'=cmd|<script>$x^$" in {line["system"] for line in lines}
    assert r"| =cmd\|\<script\>\$x^\$ |" in (folder / "out/results.md").read_text()
    page = (folder / "out/report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert page.count("src=") == page.count('src="data:image/svg+xml') == 4


def test_only_what_changed_runs_again(finished, tmp_path, run):
    folder, results = shutil.copytree(finished[0], tmp_path / "moved"), finished[1]
    before = cached(folder)
    assert json.loads(run("compare", "moved/study.toml", "-o", "moved/out", "--threads", 2, "--json").stdout) == results
    assert cached(folder) == before
    with (folder / "pairs.txt").open("a") as file:
        file.write("otter\tboat\t2\n")
    assert "pairs (" in run("compare", "moved/study.toml", "-o", "moved/out", "--only", "sweep").stdout
    assert {name.partition("-")[0] for name, _ in cached(folder).items() - before.items()} == {"evaluate"}


def test_results_by_other_code_are_made_again_with_a_warning_and_kept(tmp_path, monkeypatch):
    study = write_data(tmp_path)
    study.write_text('metrics = ["pairs.txt.spearman"]\nvectors = {file = "own.vec"}')
    with monkeypatch.context() as patched:
        patched.setattr("arcvec.fingerprint.code_digest", lambda: "older")
        results = arcvec.compare(study, tmp_path / "out")
    before = cached(tmp_path)
    with pytest.warns(arcvec.ArcvecWarning, match="another version of arcvec"):
        assert arcvec.compare(study, tmp_path / "out") == results
    assert before.items() < cached(tmp_path).items()


def test_a_model_that_tags_for_itself_scores_as_the_command_s_does(tmp_path):
    study = write_data(tmp_path)
    study.write_text("""metrics = ["dev.LAS", "dev.UPOS"]
parser = { treebank = "treebank", epochs = 2, layers = 1, hidden = 64, beam = 2 }
systems = [
  { name = "own tags", parser = { preset = "accurate" } },
  { name = "gold tags", parser = { preset = "accurate", gold_tags = true } },
  { name = "vote", parser = { preset = "ensemble", members = "malt,malt" } },
]""")
    with pytest.warns(arcvec.ArcvecWarning, match="no system's preset has the setting beam"):
        own, gold, vote = (row["metrics"] for row in arcvec.compare(study, tmp_path / "out")["experiments"][0]["rows"])
    scores = arcvec.train(tmp_path / "treebank", preset="accurate", epochs=2, layers=1, hidden=64).metadata[
        "dev_scores"
    ]
    assert [round(own[f"dev.{metric}"]["mean"], 2) for metric in ("LAS", "UPOS")] == [scores["LAS"], scores["UPOS"]]
    assert gold["dev.UPOS"]["mean"] == 100 and vote["dev.LAS"]["mean"] > 80
    assert not any(name.startswith("tag-") for name in cached(tmp_path))


def planned_training(folder, text):
    (folder / "study.toml").write_text(f'metrics = ["dev.LAS"]\n{text}')
    (plan,) = plan_study(read_study(folder / "study.toml"), "utf-8", threads=1)
    (score,) = plan.steps()
    return score


def test_every_option_of_every_preset_is_a_key(tmp_path):
    write_data(tmp_path)
    seen = set()
    for preset in presets().values():
        for name, option in declared_options(type(preset.settings)).items():
            samples = {int: 2, float: 0.5, bool: True, str: "name", tuple: "fast"}
            value = option.choices[0] if option.choices else samples[option.kind]
            keys = f'treebank = "treebank", preset = "{preset.name}", {name} = {json.dumps(value)}'
            score = planned_training(tmp_path, f"parser = {{{keys}}}")
            found = score.beam if name == "beam" else getattr(score.parser.plan.settings, name)
            assert found == option.checked(name, value)
            seen.add(name)
    assert seen == training_options().keys()


def test_a_system_s_steps_replace_the_epochs_that_it_inherits(tmp_path):
    write_data(tmp_path)
    text = 'parser = {treebank = "treebank", epochs = 3}\nsystems = [{parser = {steps = 7}}]'
    assert planned_training(tmp_path, text).parser.plan.settings.steps == 7


def test_a_failed_step_leaves_the_other_results(tmp_path):
    write_data(tmp_path).write_text(f'metrics = ["words"]\n{SMALL}dim = [500, 4]')
    with pytest.raises(ValueError, match="support at most"):
        arcvec.compare(tmp_path / "study.toml", tmp_path / "out")
    (experiment,) = json.loads((tmp_path / "out/results.json").read_text())["experiments"]
    assert [list(row["metrics"]) for row in experiment["rows"]] == [[], ["words"]]
    assert experiment["remarks"][0].startswith("Failed to embed rsv")


def test_an_interrupt_stops_running_steps_and_keeps_finished_ones(tmp_path):
    study = write_data(tmp_path)
    study.write_text(f'metrics = ["words"]\n{SMALL.replace("rsv", "sg")}epochs = [1, 100000000]')
    command = [sys.executable, "-m", "arcvec", "compare", study, "-o", tmp_path / "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and not any(tmp_path.glob("out/.cache/describe-*")):
                time.sleep(0.1)
            process.send_signal(signal.SIGTERM)
            assert "Traceback" not in process.communicate(timeout=120)[1]
        finally:
            process.kill()
    before = cached(tmp_path)
    study.write_text(study.read_text().replace("100000000", "2"))
    arcvec.compare(study, tmp_path / "out")
    assert (len(before), len(cached(tmp_path).items() - before.items())) == (2, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("metrics = [", "Invalid value"),
        ('metrics = ["words"]\n\n[data]\ntext = "C:\\Users\\me"', "line 4: .*single quotes or with forward slashes"),
        ('metrics = ["words"]\nvectors.file = "C:\\temp\\new.vec"', "single quotes or with forward slashes"),
        ("", "nothing to run"),
        ('metrics = ["dev.LAS"]\nparser.treebank = "two"\ndata.two = ["a", "b"]', "as only a corpus can"),
        (f'metrics = ["words"]\ndata."corpus.txt" = [3]\n{SMALL}', "expected a path"),
        ('metric = ["words"]', "is it 'metrics'"),
        (f'metrics = ["words"]\n{SMALL}dims = 3', "is it 'dim'"),
        (f'metrics = ["words"]\n{SMALL}dim = "3"', "dim must be an integer"),
        (f'metrics = ["words"]\nseeds = ["1"]\n{SMALL}', "whole numbers"),
        (f'metrics = ["words"]\n{SMALL}epochs = 2020-01-01', "epochs must be"),
        (f'metrics = ["words"]\n{SMALL}part = "joined"', "rsv has no output vector"),
        (f'metrics = ["words"]\n{SMALL}[parser]\ntrebank = "x"', "is it 'treebank'"),
        (f'metrics = ["pairs.txt.auc"]\n{SMALL}', "must be one of spearman"),
        (f'metrics = ["dev.LAS"]\n{SMALL}', "needs a parser"),
        ('\n[[experiment]]\nname = "x"\nmetrics = ["dev.LAS"]\nparser.treebank = "no"', "line 3: in x: .*no such"),
        ('metrics = ["test.LAS"]\nparser = {treebank = "treebank/train.conllu"}', "no test file"),
        ('metrics = ["dev.LAS"]\nparser = {treebank = "treebank", hidden = 0}', "hidden must be"),
    ],
)
def test_a_bad_study_is_refused_before_any_work(text, cause, tmp_path):
    write_data(tmp_path).write_text(text)
    with pytest.raises(ValueError, match=f"study.toml.*{cause}"):
        arcvec.compare(tmp_path / "study.toml", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("study", sorted(ROOT.glob("studies/*.toml")), ids=lambda path: path.stem)
def test_the_papers_studies_can_be_planned(study, tmp_path):
    """Stand-ins of the right kind lie where the real data would."""
    write_data(source := tmp_path / "source")
    data = tomllib.loads(study.read_text())["data"]
    for name, path in [(name, path) for name, paths in data.items() for path in np.atleast_1d(paths).tolist()]:
        (target := tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        if path.startswith(("treebanks", "ptb")) and not target.suffix:
            shutil.copytree(source / "treebank", target, dirs_exist_ok=True)
        elif name == "chunks":
            target.mkdir()
            for part in ("train", "test"):
                (target / part).write_text("An DT B-NP\notter NN I-NP\n")
        elif name.startswith("relpron"):
            target.write_text("SBJ otter_N: boat_N that lift_V clock_N\n")
        elif name == "wordsim":
            target.mkdir(exist_ok=True)
        elif name == "english":
            target.mkdir()
            shutil.copy(source / "corpus.txt", target)
        elif name == "chiarello":
            target.write_text("otter heron similar\notter boat related\n")
        else:
            target.write_text((source / "pairs.txt").read_text() + f"{name}\totter\t1\n")
    plans = plan_study(read_study(study, root=tmp_path), "utf-8", threads=2)
    assert not any(plan.lacking for plan in plans)
    assert sum(len(list(plan.steps())) for plan in plans) > 100


def test_a_corpus_may_have_several_paths(tmp_path):
    study = write_data(tmp_path)
    (tmp_path / "a.txt").write_text("one two three")
    (tmp_path / "b.txt").write_text("four five")
    vectors = 'vectors = {method = "random", corpus = "both", min_count = 1}'
    study.write_text(f'metrics = ["tokens"]\ndata.both = ["a.txt", "b.txt"]\n{vectors}')
    assert arcvec.compare(study, tmp_path / "out")["experiments"][0]["rows"][0]["metrics"]["tokens"]["mean"] == 5


def test_a_corpus_may_be_a_table(tmp_path):
    write_data(tmp_path)
    with (tmp_path / "corpus.csv").open("w", newline="") as file:
        texts = (tmp_path / "corpus.txt").read_text().split("\n\n")
        csv.writer(file).writerows([("n", "Note"), *enumerate(texts)])
    study = SMALL.replace('"corpus.txt"', '"corpus.csv"\ntext_field = "note"\ndim = 4')
    (tmp_path / "study.toml").write_text(f'metrics = ["tokens", "vector_seconds"]\n{study}')
    [experiment] = arcvec.compare(tmp_path / "study.toml", tmp_path / "out", threads=1)["experiments"]
    expected = arcvec.inspect(tmp_path / "corpus.txt")["tokens"]
    assert experiment["rows"][0]["metrics"]["tokens"]["mean"] == expected
