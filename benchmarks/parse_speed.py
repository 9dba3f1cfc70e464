"""Words a second from raw text to CoNLL-U, beside spaCy and UDPipe 1 in the same run; and how threads scale.

    python benchmarks/parse_speed.py wikipedia-00.txt.xz --spacy DIR [--udpipe TREEBANK] [-m MODEL]... [--threads]

Each system runs on one thread and is timed after loading and a short warm-up on other text. Rates count the
white-space-separated words of the input, so that all share one unit. arcvec's time includes reading and writing
files; spaCy's includes no output at all.
"""

import argparse
import filecmp
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

for _variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "BLIS_NUM_THREADS"):
    os.environ[_variable] = "1"

from common import ARCVEC, machine, measure  # noqa: E402

import arcvec  # noqa: E402
from arcvec.formats.decoding import read_lines  # noqa: E402

WARM_UP_LINES = 20


def rate(run: Callable[[list[str]], object], lines: list[str], count: int) -> float:
    run(lines[:WARM_UP_LINES])
    timed = lines[WARM_UP_LINES : WARM_UP_LINES + count]
    started = time.perf_counter()
    run(timed)
    return sum(len(line.split()) for line in timed) / (time.perf_counter() - started)


def arcvec_runner(model: str, folder: Path) -> Callable[[list[str]], object]:
    pipeline = arcvec.load(model)

    def run(lines: list[str]) -> None:
        (folder / "in.txt").write_text("\n".join(lines), "utf-8")
        arcvec.parse(folder / "in.txt", folder / "out.conllu", model=pipeline, threads=1)

    return run


def spacy_runner(path: str) -> Callable[[list[str]], object]:
    import spacy

    nlp = spacy.load(path, exclude=["ner"])
    return lambda lines: sum(map(len, nlp.pipe(lines, batch_size=64)))


def udpipe_runner(treebank: Path, kept: Path) -> Callable[[list[str]], object]:
    """Its speed does not depend on how well it is trained, so one iteration of each stage is enough."""
    from ufal import udpipe

    if not kept.exists():
        reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
        reader.setText("".join(document.to_conllu() for document in arcvec.read(treebank)))
        while reader.nextSentence(sentence := udpipe.Sentence()):
            sentences.append(sentence)
        options = "epochs=1", "iterations=1", "iterations=1"
        kept.write_bytes(udpipe.Trainer.train("morphodita_parsito", sentences, udpipe.Sentences(), *options))
    model = udpipe.Model.load(str(kept))
    default = udpipe.Pipeline.DEFAULT
    return lambda lines: udpipe.Pipeline(model, "tokenize", default, default, "conllu").process("\n\n".join(lines))


def compare_threads(model: str, lines: list[str], folder: Path) -> None:
    """Whole commands: two threads on both halves, against two processes on a half each."""
    halves = [folder / "a.txt", folder / "b.txt"]
    for half, part in zip(halves, (lines[: len(lines) // 2], lines[len(lines) // 2 :]), strict=True):
        half.write_text("\n".join(part), "utf-8")
    command = [*ARCVEC, "parse", "-m", model]

    def with_processes() -> float:
        started = time.perf_counter()
        running = [subprocess.Popen([*command, half, "--threads", "1", "-o", f"{half}.conllu"]) for half in halves]
        if any([process.wait() for process in running]):  # noqa: C419
            raise SystemExit("a parse failed")
        return time.perf_counter() - started

    def with_threads(count: int) -> float:
        return measure(*command, *halves, "--threads", count, "-o", folder / f"{count}.conllu").seconds

    one = with_threads(1)
    # In this order a drift in the machine's speed affects both alike.
    times = with_processes(), with_threads(2), with_threads(2), with_processes()
    apart, two = (times[0] + times[3]) / 2, (times[1] + times[2]) / 2
    same = filecmp.cmp(folder / "1.conllu", folder / "2.conllu", shallow=False)
    print(f"one thread {one:.1f} s, two threads {two:.1f} s, two processes {apart:.1f} s")
    print(f"two threads reach {apart / two:.0%} of two processes; output identical to one thread's: {same}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", help="text with one paragraph a line")
    parser.add_argument("-m", "--model", action="append")
    parser.add_argument("--spacy", default="en_core_web_sm")
    parser.add_argument("--udpipe", type=Path, help="a CoNLL-U file to train UDPipe 1 on")
    parser.add_argument("--udpipe-model", type=Path, default=Path(tempfile.gettempdir(), "benchmark.udpipe"))
    parser.add_argument("--lines", type=int, default=25_000, help="for arcvec; the slower peers get the first of them")
    parser.add_argument("--threads", action="store_true", help="also compare threads with processes, on the whole file")
    arguments = parser.parse_args()
    lines = list(islice((line for _, line in read_lines(arguments.corpus)), 200_000))
    models = arguments.model or ["en-fast"]

    print(machine())
    peers = {"spaCy without NER": rate(spacy_runner(arguments.spacy), lines, arguments.lines // 20)}
    if arguments.udpipe:
        peers["UDPipe 1"] = rate(udpipe_runner(arguments.udpipe, arguments.udpipe_model), lines, arguments.lines // 80)
    for name, speed in peers.items():
        print(f"{name}: {speed:,.0f} words/s")
    with tempfile.TemporaryDirectory() as folder:
        for model in models:
            speed = rate(arcvec_runner(model, Path(folder)), lines, arguments.lines)
            ratios = ", ".join(f"{speed / other:.1f}x {name}" for name, other in peers.items())
            print(f"{Path(model).name}: {speed:,.0f} words/s; {ratios}")
        if arguments.threads:
            compare_threads(models[0], lines, Path(folder))


if __name__ == "__main__":
    main()
