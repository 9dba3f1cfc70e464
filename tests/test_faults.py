"""Kills, full disks, closed pipes, forks and races."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest
import toy_language
from corpora import text
from processes import running, wait_for
from saved_results import conllu_of

import arcvec
from arcvec.errors import InputError

WRITERS = {
    "parse": ["parse", "-m", "en-fast", "t.txt", "-o", "out.conllu"],
    "embed": ["embed", "sg", "t.txt", "--epochs", 1, "--dim", 2000, "-o", "out.arcvec"],
    "train": ["train", "t.conllu", "--epochs", 1, "-o", "out.arcvec"],
    "convert": ["convert", "en-dm", "out.vec"],
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "t.txt").write_text(text(1000, 0))
    (tmp_path / "t.conllu").write_text(toy_language.treebank(40))
    return tmp_path


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_is_one_line_and_the_earlier_output_stays(folder, command):
    (output := folder / WRITERS[command][-1]).write_text("earlier")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (200_000, 200_000))
    with running(
        "arcvec", *WRITERS[command], cwd=folder, preexec_fn=limit, stderr=subprocess.PIPE, text=True
    ) as process:
        errors = process.communicate()[1]
    assert process.returncode == 1 and "Traceback" not in errors and "cannot write" in errors.splitlines()[-1]
    assert output.read_text() == "earlier" and not list(folder.rglob("*.partial"))


@pytest.mark.parametrize("command", WRITERS)
def test_a_bad_output_fails_at_once(folder, run, command):
    *call, output = WRITERS[command]
    assert run(*call, f"nowhere/{output}", status=1).stderr.count("\n") == 1
    if command != "convert":
        (folder / output).symlink_to("t.conllu" if command == "train" else "t.txt")
        assert "also an input" in run(*call, output, status=2).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_the_earlier_output(folder, number):
    (folder / "out.conllu").write_text("earlier")
    options = {"cwd": folder, "stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running("arcvec", "parse", "-m", "en-fast", "-o", "out.conllu", **options) as process:
        process.stdin.write(text(20_000, 0).encode())
        wait_for(lambda: any(path.stat().st_size for path in folder.glob(".*.partial")))
        process.send_signal(number)
        assert process.wait(60) in (128 + number, -signal.SIGKILL) and b"Traceback" not in process.stderr.read()
    assert (folder / "out.conllu").read_text() == "earlier"
    assert bool(list(folder.glob(".*.partial"))) == (number == signal.SIGKILL)


def test_ctrl_c_ends_a_command_whose_thread_never_answers(folder):
    script = """import sys, threading, arcvec.cli.main, arcvec.formats.output as output
def stuck(*_, **__):
    with output.open_output("out"):
        threading.Event().wait()
arcvec.convert = lambda *_, **__: threading.Thread(target=stuck).start() or threading.Event().wait()
sys.argv[1:] = "convert", "a", "b"
arcvec.cli.main.main()"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=folder) as process:
        try:
            wait_for(lambda: list(folder.glob(".*.partial")))
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert not list(folder.glob("*out*"))


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_no_success_and_no_error_to_report(folder, monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    with running(
        "arcvec", *WRITERS["parse"][:-2], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline().startswith(b"# newdoc")
        process.stdout.close()
        assert process.wait(60) == 1 and b"rror" not in process.stderr.read()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("name", ["en-fast", "en-accurate"])
def test_threads_forks_and_spawns_give_the_serial_results(name):
    texts = [text(8, seed) for seed in range(12)]
    serial, parse = [*map(partial(conllu_of, arcvec.load(name)), texts)], partial(conllu_of, arcvec.load(name))
    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(parse, texts)) == serial
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(parse, texts, chunksize=len(texts))) == serial

    done = threading.Event()
    busy = threading.Thread(target=lambda: [parse(texts[0]) for _ in iter(done.is_set, True)])
    busy.start()
    try:
        for expected, sentence in zip(serial, texts, strict=True):
            child = multiprocessing.get_context("fork").Process(target=lambda: os._exit(parse(sentence) != expected))  # noqa: B023
            child.start()
            child.join(60)
            child.kill()
            assert child.exitcode == 0
    finally:
        done.set()
        busy.join()


def test_two_first_runs_may_compile_at_once(folder, run):
    call, cache = ("convert", "t.conllu", "-", "--output-format", "conllu"), {"ARCVEC_CACHE": str(folder / "cache")}
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: run(*call, env=cache), range(2))
    third = run(*call, env=cache)
    assert first.stdout == second.stdout == third.stdout == (folder / "t.conllu").read_text()
    assert "Compiling" in first.stderr + second.stderr and not third.stderr


def test_past_a_limit_comes_a_refusal(folder, monkeypatch):
    with pytest.raises(InputError, match="at most 15,625 words at this width"):
        arcvec.load("en-fast")("a " * 16_000, input_format="tokens", beam=128)
    monkeypatch.setattr("arcvec.formats.decoding.MAX_LINE_CHARACTERS", 300_000)
    (folder / "t.jsonl").write_text('{"text": "a"}\n' + "x" * 600_000)
    with pytest.raises(InputError, match="line 2: a line may have at most 300,000"):
        list(arcvec.read(folder / "t.jsonl"))
