"""Scoring word vectors on benchmarks."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from arcvec.errors import InputError, SettingError, warn
from arcvec.evaluation.benchmark_files import Benchmark, UnknownBenchmarkError, read_benchmark
from arcvec.evaluation.word_scores import Scorer
from arcvec.formats.sources import PathLike, Paths, input_files
from arcvec.vectors.loading import as_vectors
from arcvec.vectors.saving import most_frequent
from arcvec.vectors.vectors import Vectors


def evaluate(
    vectors: Vectors | PathLike | Iterable[Vectors | PathLike],
    benchmark: Paths,
    *,
    shared_vocabulary: bool = False,
    keep_case: bool = False,
    unseen: bool = False,
    max_words: int | None = None,
    encoding: str = "utf-8",
) -> list[dict[str, Any]]:
    """One result for each set of vectors on each benchmark file: vectors, benchmark, metric, value, covered, total.

    Items with a missing word are left out; with `shared_vocabulary`, those with a word that any of the sets lacks.
    The value is Spearman's correlation or an accuracy from 0 to 1, and None if too few items are covered.
    """
    given = list(vectors) if isinstance(vectors, Iterable) and not isinstance(vectors, Vectors | str) else [vectors]
    benchmarks = list(_read_benchmarks(benchmark, encoding))
    if not given or not benchmarks:
        raise SettingError("evaluate needs at least one set of vectors and one benchmark")
    loaded = (as_vectors(one) for one in given)
    scorers = [Scorer(one if max_words is None else most_frequent(one, max_words), keep_case, unseen) for one in loaded]
    coverage = [[scorer.covers(one) for one in benchmarks] for scorer in scorers]
    if shared_vocabulary:
        coverage = [[np.logical_and.reduce(masks) for masks in zip(*coverage, strict=True)]] * len(scorers)

    results = []
    for number, (source, scorer, masks) in enumerate(zip(given, scorers, coverage, strict=True), 1):
        name = f"vectors {number}" if isinstance(source, Vectors) else str(source)
        for one, covered in zip(benchmarks, masks, strict=True):
            value = scorer.score(one, covered)
            if value is None:
                warn(f"{one.name}: no score for {name}, which covers {covered.sum()} of its {len(covered)} items")
            result = {"vectors": name, "benchmark": one.name, "metric": "spearman" if one.ratings else "accuracy"}
            results.append({**result, "value": value, "covered": int(covered.sum()), "total": len(covered)})
    return results


def _read_benchmarks(paths: Paths, encoding: str) -> Iterator[Benchmark]:
    for path in paths if isinstance(paths, Iterable) and not isinstance(paths, str | os.PathLike) else [paths]:
        found = 0
        for file in input_files(path):
            try:
                yield read_benchmark(file, encoding)
                found += 1
            except UnknownBenchmarkError as error:
                if not Path(path).is_dir():
                    raise
                warn(f"{error}; skipped it")
        if not found:
            raise InputError.at(path, None, "this folder holds no word pairs or analogies")
