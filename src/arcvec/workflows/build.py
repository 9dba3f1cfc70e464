"""The `build` command: models and vectors for a language. The package `building` has its steps."""

import os
import shutil
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import arcvec
from arcvec import progress as progress_display
from arcvec.errors import MAX_DIM, InputError, SettingError, require_count, require_range
from arcvec.fingerprint import fingerprint
from arcvec.formats.lemma_lexicon import read_lemma_lexicon
from arcvec.formats.locations import PathLike, local_path
from arcvec.formats.output import check_apart, check_output, replacing
from arcvec.formats.sources import Paths, listed_paths
from arcvec.formats.treebank import Treebanks
from arcvec.models.features.inventory import Inventory, has_labelled_heads
from arcvec.models.pipeline_training import Aids
from arcvec.models.registry import DEFAULT_PRESET, preset_named
from arcvec.native.threads import thread_count
from arcvec.native.workers import thread_workers
from arcvec.report.build_report import write_build_report
from arcvec.text.document import Document
from arcvec.training.loop import Run
from arcvec.workflows.building import given_teacher
from arcvec.workflows.building.build_cache import open_cache, remove_other_caches
from arcvec.workflows.building.build_job import ACCURATE, BuildJob
from arcvec.workflows.building.corpus_steps import DM
from arcvec.workflows.building.ledger import Ledger
from arcvec.workflows.building.outcome import Outcome
from arcvec.workflows.building.raw_text import RawText
from arcvec.workflows.building.schedule import run_steps_in_order
from arcvec.workflows.cluster import Scheduler, cluster_workers
from arcvec.workflows.treebanks.training_data import Source, Sources, TrainingData, listed_sources, treebank_sources

_NOTEWORTHY_OVERRUN = 1.2


def build(
    treebank: Treebanks,
    *,
    corpus: Paths,
    output: PathLike,
    dev: Treebanks | None = None,
    preset: str = DEFAULT_PRESET,
    teacher: PathLike | None = None,
    silver: Treebanks | None = None,
    lemma_lexicon: Paths | None = None,
    minutes: float = 60,
    dim: int = 100,
    min_count: int = 5,
    max_words: int = 200_000,
    credit: str | None = None,
    corpus_credit: str | None = None,
    seed: int = 0,
    resume: bool = False,
    scheduler: Scheduler = None,
    input_format: str = "auto",
    text_field: str = "text",
    id_field: str = "id",
    encoding: str = "utf-8",
    on_error: str = "stop",
    threads: int | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Make two models, the vectors and a report in the folder `output`, in about `minutes`, and return the report.

    One model is `accurate`, and it teaches the other, which is of `preset`. With a `teacher` (an encoder to fine-tune,
    or a model file) or with `silver` trees, both learn from those instead. `dim`, `min_count` and `max_words` shape
    the vectors, and a `scheduler`'s workers parse the corpus. Repeat a call to resume it, whatever `resume` says.
    """
    preset_named(preset)
    require_range("minutes", minutes, 0.01, 1e7)
    require_count("dim", dim, 1, MAX_DIM)
    require_count("min_count", min_count, 1)
    require_count("max_words", max_words, 1)
    require_count("seed", seed, 0)
    if teacher is not None and silver is not None:
        raise SettingError("give a teacher or silver trees, not both")
    teacher = None if teacher is None else os.fspath(teacher)
    silver_sources = [] if silver is None else listed_sources(silver)
    run = Run(int(seed), threads=thread_count(threads))
    folder = local_path(output, "the folder of a build")
    corpus = listed_paths(corpus)
    check_apart(output, corpus)

    reading = {"input_format": input_format, "text_field": text_field, "id_field": id_field}
    text = RawText.of(corpus, reading | {"encoding": encoding, "on_error": on_error})
    text.require_enough_words(dim, min_count, max_words)
    vector_options = {"dim": dim, "min_count": min_count, "max_words": max_words, "credit": corpus_credit}

    with progress_display.showing(progress):
        sources = treebank_sources(treebank, dev)
        data = _read_trees(sources, encoding, on_error)
        if lemma_lexicon:
            data = replace(data, aids=Aids(lemma_lexicon=read_lemma_lexicon(lemma_lexicon, encoding)))
        taught = data.with_silver(silver_sources, encoding, on_error) if silver_sources else data

        options = preset, vector_options, credit, minutes, seed
        of_teacher = None if teacher is None else given_teacher.identity_of(teacher)
        cache = open_cache(folder, fingerprint(taught.identity(), text.identity(), of_teacher, options))
        results = [ACCURATE, preset, "vectors"]
        if teacher is not None and given_teacher.is_encoder(teacher):
            results.append(given_teacher.TEACHER)
        _check_results(folder, results, [*sources.train, *sources.dev, *silver_sources, *filter(None, [teacher])])

        ledger = Ledger(cache, 60 * minutes)
        silver_trees = taught.aids.silver
        with (
            ledger.keeping_time(),
            cluster_workers(scheduler, run.threads) as cluster,
            nullcontext(cluster) if cluster else thread_workers(run.threads) as parsers,
        ):
            job = BuildJob(preset, data, teacher, silver_trees, text, vector_options, credit, run, ledger, parsers)
            outcome = run_steps_in_order(job)

        _copy_results(job, outcome, folder, results)
        report = _report(job, outcome, minutes)
        write_build_report(report, folder)
        if ledger.spent / 60 > _NOTEWORTHY_OVERRUN * minutes:
            progress_display.note(f"The build took {ledger.spent / 60:.1f} minutes: its steps cannot shrink further.")
        remove_other_caches(cache)
    return report


def _read_trees(sources: Sources, encoding: str, on_error: str) -> TrainingData:
    data = TrainingData.read(sources.train, sources.dev, encoding, on_error)
    if not Inventory.of(data.train).has_trees or not has_labelled_heads(data.dev).any():
        raise InputError.at(data.train.source, None, "build needs trees, for training and dev")
    return data


def _check_results(folder: Path, results: list[str], inputs: list[Source]) -> None:
    """Check before any work that the results can be written, and would replace no input."""
    files = [source for source in inputs if not isinstance(source, Document)]
    for name in (*(f"{result}.arcvec" for result in results), "report.html", "report.json"):
        check_output(folder / name, files)


def _copy_results(job: BuildJob, outcome: Outcome, folder: Path, results: list[str]) -> None:
    for result in dict.fromkeys(results):
        name = DM if result == "vectors" else outcome.best[result].name
        with replacing(folder / f"{result}.arcvec") as temporary:
            shutil.copyfile(job.path(name), temporary)


def _report(job: BuildJob, outcome: Outcome, minutes: float) -> dict[str, Any]:
    return {
        "version": arcvec.__version__,
        "preset": job.preset,
        "data": job.data.described(),
        "steps": outcome.rows,
        "dev_from": "raw text" if job.has_raw_dev else "gold words",
        "threads": job.run.threads,
        "minutes": minutes,
        "minutes_used": round(job.ledger.spent / 60, 1),
        "dev_las": {preset: outcome.best[preset].las for preset in (ACCURATE, job.preset)},
    }
