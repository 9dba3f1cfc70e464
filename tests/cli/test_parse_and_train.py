import contextlib
import gzip
import json
import os
import pty
import subprocess
import sys

import pytest
import toy_language

import arcvec


def test_parse_reads_standard_input_with_the_bundled_model(run):
    rows = [line.split("\t") for line in run("parse", stdin="I like rain.").stdout.splitlines() if line[:1].isdigit()]
    assert [(row[1], row[6], row[7]) for row in rows[:3]] == [
        ("I", "2", "nsubj"),
        ("like", "0", "root"),
        ("rain", "2", "obj"),
    ]
    blank = run("parse", stdin=" \n\t\n")
    assert blank.stdout == blank.stderr == ""


def test_the_whole_loop(run, tmp_path):
    (tmp_path / "bank").mkdir()
    for name, count, seed in (("train", 300, 0), ("dev", 30, 1)):
        (tmp_path / "bank" / f"{name}.conllu").write_text(toy_language.treebank(count, seed))
    (tmp_path / "bank" / "test.conllu").write_text("never read")
    texts = [line[9:] for line in toy_language.treebank(3000, 2).splitlines() if line.startswith("# text")]
    (tmp_path / "corpus.txt").write_text("\n".join(texts))
    run("embed", "rsv", "corpus.txt", "-o", "rsv.arcvec", "--dim", 8)
    log = run("train", "bank", "--preset", "chen-manning", "--vectors", "rsv.arcvec", "--hidden", 64, "-o", "m.arcvec")
    assert "parser epoch 1: " in log.stderr
    run("parse", "-m", "m.arcvec", "corpus.txt", "-o", "parsed.conllu.gz")
    assert gzip.decompress((tmp_path / "parsed.conllu.gz").read_bytes()).count(b"\troot\t") == 3000
    run("embed", "dm", "parsed.conllu.gz", "-o", "dm.arcvec", "--dim", 16, "--sample", 0)
    best = arcvec.load_vectors(tmp_path / "dm.arcvec").fillers("otter", "amod", top=3)
    assert {word for word, _ in best} <= set(toy_language.ADJECTIVES)
    run("parse", "-m", "m.arcvec", "bank/dev.conllu", "--keep", "upos", "-o", "dev.conllu")
    assert json.loads(run("score", "bank/dev.conllu", "dev.conllu", "--json").stdout)["LAS"]["f1"] > 90


def test_parse_writes_what_the_pipeline_gives(tmp_path):
    (path := tmp_path / "a.txt").write_text(
        "The miller didn't sleep. It rained all night, and the river rose.\n" * 3000
    )
    for threads in (1, 2):
        arcvec.parse(path, tmp_path / "out.conllu", threads=threads)
        assert (tmp_path / "out.conllu").read_text() == arcvec.load()(next(arcvec.read(path))).to_conllu()


def test_n_best_repeats_each_sentence(run):
    output = run("parse", "--n-best", 3, "--input-format", "tokens", stdin="I saw her duck\n").stdout
    assert [f"ParseRank={rank}|ParseScore=" in block for rank, block in enumerate(output.split("\n\n")[:-1], 1)] == [
        True
    ] * 3


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["parse", "absent.txt"], 1, "absent.txt"),
        (["parse", "a.txt", "-m", "a.txt"], 1, "a.txt: not an .arcvec file"),
        (["parse", "a.txt", "-m", "en-dm"], 1, "kind is 'vectors'"),
        (["parse", "a.txt", "-o", "a.txt"], 2, "also an input"),
        (["parse", "a.txt", "--keep", "head"], 2, "keep must be one of"),
        (["parse", "a.txt", "latin1.txt", "-o", "old.conllu"], 1, "latin1.txt, line 2"),
        (["train", "a.txt", "-o", "m.arcvec"], 1, "a.txt, line 1: this is not CoNLL-U"),
        (["train", "a.txt", "-o", "absent/m.arcvec"], 1, "folder does not exist"),
        (["train", "a.txt", "-o", "m.arcvec", "--oracle", "delphi"], 2, "oracle must be one of"),
    ],
)
def test_bad_calls_get_a_short_error_and_lose_nothing(run, tmp_path, arguments, status, message):
    files = {"a.txt": b"Rain.", "latin1.txt": b"Fine.\ncaf\xe9", "old.conllu": b"earlier"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert message in run(*arguments, status=status).stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_terminal_gets_a_progress_bar(tmp_path):
    (tmp_path / "a.txt").write_text("It rains.")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "arcvec", "parse", "a.txt", "-o", "a.conllu"]
    with subprocess.Popen(command, stderr=theirs, cwd=tmp_path, env={**os.environ, "TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", 0) as terminal, contextlib.suppress(OSError):  # The far end has closed.
            while chunk := terminal.read(4096):
                shown += chunk
    assert process.returncode == 0
    assert b"Parsing" in shown


def test_help_and_vector_look_ups_do_not_load_numba():
    code = (
        "import sys, arcvec.cli.main; assert 'numpy' not in sys.modules; arcvec.load_vectors('en-dm').similar('rain')"
    )
    subprocess.run([sys.executable, "-c", f"{code}; assert 'numba' not in sys.modules"], check=True)


def test_the_n_best_parses_are_files_like_any_other(run, tmp_path):
    rows = "".join(f"{i}\t{form}" + "\t_" * 8 + "\n" for i, form in enumerate(["I", "saw", "her", "duck"], 1))
    (tmp_path / "in.conllu").write_text(f"# newdoc\n# sent_id = a\n{rows}")
    ranked = run("parse", "in.conllu", "--n-best", 2).stdout
    assert ranked.count("# newdoc") == 1
    assert [line for line in ranked.split("\n") if "sent_id" in line] == ["# sent_id = a", "# sent_id = a-rank2"]
    assert "ParseRank" not in run("parse", stdin=ranked).stdout
    run("parse", "--n-best", 2, "-o", "best.jsonl", stdin="I saw her duck.")
    converted = run("convert", "best.jsonl", "-", "--output-format", "conllu").stdout
    assert (converted.count("ParseRank"), converted.count("# newpar")) == (2, 1)


def test_a_second_tree_of_conll_x_is_dropped(run):
    parsed = run("parse", stdin="1\tRain\train\tN\tNN\t_\t0\tROOT\t0\tSTALE\n").stdout
    assert "Rain" in parsed
    assert "STALE" not in parsed


@pytest.mark.parametrize("line", ["C++ C++ PROPN", "C++,C++,PROPN"])
def test_a_lexicon_without_plain_tabs_is_refused(line, tmp_path):
    (tmp_path / "words.tsv").write_text(f"in vitro\n{line}\n")
    with pytest.raises(ValueError, match=r"words.tsv, line 2: .*tabs"):
        arcvec.load("en", lexicon=tmp_path / "words.tsv")
