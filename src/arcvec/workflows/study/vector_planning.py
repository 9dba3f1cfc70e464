"""From a row's `vectors` settings to the steps that make and score those vectors."""

import codecs
from dataclasses import fields, replace
from pathlib import Path

from arcvec.errors import InputError, require_choice
from arcvec.formats.reading import INPUT_FORMATS, file_format
from arcvec.formats.sources import input_files
from arcvec.metrics.word_benchmarks.benchmark_folders import read_benchmarks
from arcvec.metrics.word_benchmarks.benchmark_kinds import Benchmark, Probe
from arcvec.vectors.methods import METHODS, SETTING_NAMES, Iterative, Settings, settings_for
from arcvec.vectors.vectors import PARTS
from arcvec.workflows.study.design import Experiment, Row, Table, check_keys, seed_of
from arcvec.workflows.study.steps import Input
from arcvec.workflows.study.study_inputs import StudyInputs
from arcvec.workflows.study.vector_steps import Embed, Evaluate, ParseText, Text, VectorSource

# The type of each key's value, for vectors that are read from a file and for those that are made
_FILE_KEYS = {"file": str, "part": str}
_METHOD_KEYS: Table = {
    **dict.fromkeys(SETTING_NAMES, int | float | str),  # `settings_for` checks them properly.
    **dict.fromkeys(("method", "preset", "corpus", "model", "input_format", "part"), str),
    "text_field": str | int,
    "seed": int,
}


def check_vector_settings(given: Table) -> None:
    """Check the keys of a row's `vectors`."""
    check_keys(given, _FILE_KEYS if "file" in given else _METHOD_KEYS, "vectors")
    require_choice("part", given.get("part", "input"), PARTS)


class VectorPlanner:
    """Plans the vectors of all a study's rows."""

    def __init__(self, inputs: StudyInputs, threads: int) -> None:
        self._inputs = inputs
        self._threads = threads
        self._timed: set[Embed] = set()
        self._benchmarks: dict[Path, list[Benchmark]] = {}

    def source(self, row: Row, seed: int) -> VectorSource | None:
        """Say where a row's vectors come from, or return None if it has none."""
        given = row.vectors
        if given is None:
            return None
        if "file" in given:
            return VectorSource(self._inputs.model_or_vectors(given["file"]), given.get("part"))
        if "method" not in given or "corpus" not in given:
            raise InputError("vectors need a file, or a method and a corpus")
        settings = _method_settings(given)
        step = Embed(given["method"], settings, self._text(given, settings), seed_of(given, seed))
        if step in self._timed:
            step = replace(step, timed_threads=self._threads)
        return VectorSource(step, given.get("part"))

    def mark_as_timed(self, vectors: VectorSource) -> None:
        """Have these vectors made on all threads and timed, for every row that is planned from now on."""
        if isinstance(vectors.file, Embed):
            self._timed.add(vectors.file)

    def evaluation(self, experiment: Experiment, row: Row, data: str, metric: str, seed: int) -> Evaluate | None:
        """Plan a metric on the benchmark named `data`, or return None if the row has no vectors."""
        vectors = self.source(row, seed)
        if vectors is None:
            return None
        path = self._inputs.path(data)
        if path not in self._benchmarks:
            self._benchmarks[path] = read_benchmarks(path, self._inputs.encoding)
        place = _place_of(metric, self._benchmarks[path], data)
        is_probe = isinstance(self._benchmarks[path][place], Probe)

        covering: tuple[VectorSource, ...] = ()
        if experiment.shared_vocabulary and not is_probe:
            of_all_rows = [self.source(other, seed) for other in experiment.rows]
            covering = tuple(other for other in of_all_rows if other and other != vectors)
        return Evaluate(
            vectors=vectors,
            covering=covering,
            files=self._inputs.files(input_files(path)),
            place=place,
            missing=experiment.missing,
            seed=seed if is_probe else 0,  # Nothing else draws numbers, so seeds can share the step.
            location=str(path),
        )

    def _text(self, given: Table, settings: Settings) -> Text:
        """Plan the corpus. If a model must see it, raw text is parsed once, for all methods."""
        paths = self._inputs.paths(given["corpus"])
        input_format = given.get("input_format", "auto")
        text_field = str(given.get("text_field", "text"))
        require_choice("input_format", input_format, INPUT_FORMATS)
        files = self._inputs.files(input_files(paths))
        default_model = "en" if settings.needs_arcs or settings.lemmas else None
        model_name = given.get("model", default_model)
        if model_name is None:
            return Text(files, input_format, text_field)

        model = self._inputs.model_or_vectors(model_name)
        raw = [file for file in files if not _is_conllu(file, input_format)]
        if 0 < len(raw) < len(files) and codecs.lookup(self._inputs.encoding).name != "utf-8":
            raise InputError(f"{paths[0]} mixes CoNLL-U with text to be parsed, so it must be in UTF-8")
        parsed = {file: ParseText(file, input_format, text_field, model) for file in raw}
        return Text(tuple(parsed.get(file, file) for file in files), "conllu", text_field, model)


def _method_settings(given: Table) -> Settings:
    """Take the settings that the method has. It ignores the others, since systems of all methods inherit them."""
    method = given["method"]
    require_choice("method", method, METHODS)
    has_output_vectors = method != "lg" and issubclass(METHODS[method], Iterative)
    if given.get("part", "input") != "input" and not has_output_vectors:
        raise InputError(f"{method} has no output vector for each word, so it has no part {given['part']!r}")
    own = {field.name: given[field.name] for field in fields(METHODS[method]) if field.name in given}
    return settings_for(method, given.get("preset"), own)


def _is_conllu(file: Input, input_format: str) -> bool:
    if input_format == "auto":
        input_format = file_format(file.path, encoding=file.encoding)
    return input_format == "conllu"


def _place_of(metric: str, benchmarks: list[Benchmark], data: str) -> int:
    """Find the one benchmark that gives a metric."""
    known = list(dict.fromkeys(name for benchmark in benchmarks for name in benchmark.metrics))
    require_choice(f"a metric on {data}", metric, known)
    places = [place for place, benchmark in enumerate(benchmarks) if metric in benchmark.metrics]
    if len(places) > 1:
        raise InputError(f"{data} holds {len(places)} benchmarks with the metric {metric}; name one file")
    return places[0]
