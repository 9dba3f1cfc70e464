"""From a row's `parser` settings to the steps that train, score and time that parser."""

from dataclasses import replace

from arcvec.errors import InputError, require_choice
from arcvec.formats.sources import input_files
from arcvec.formats.treebank import files_by_role, treebank_files
from arcvec.models.pipeline_training import Plan
from arcvec.models.registry import DEFAULT_PRESET, preset_named, training_options
from arcvec.options import declared_options
from arcvec.workflows.study.design import Row, Table, check_keys, seed_of
from arcvec.workflows.study.parser_steps import PARSE_METRICS, Score, TimeParse, Train
from arcvec.workflows.study.steps import Input
from arcvec.workflows.study.study_inputs import StudyInputs
from arcvec.workflows.study.treebank_steps import Tag, Treebank
from arcvec.workflows.study.vector_planning import VectorPlanner

# The type of each key's value. Every declared option of `train` is a key too.
_STUDY_KEYS = {
    **dict.fromkeys(("treebank", "dev", "test", "preset"), str),
    **dict.fromkeys(("gold_tags", "delexicalize", "punctuation"), bool),
    "seed": int,
}


def check_parser_settings(given: Table) -> None:
    """Check the keys and values of a row's `parser`."""
    options = training_options()
    check_keys(given, dict.fromkeys(options, object) | _STUDY_KEYS, "parser")
    for name, value in given.items():
        if name in options:
            options[name].checked(name, value)


def options_of(given: Table) -> Table:
    """Take the training options that a row's preset has. It ignores the others, since all systems inherit them."""
    own = declared_options(type(preset_named(given.get("preset", DEFAULT_PRESET)).settings))
    return {name: value for name, value in given.items() if name in own}


def unused_options(rows: list[Row]) -> list[str]:
    """List the training options that some of an experiment's rows are given, and that none of those rows takes."""
    given = {name for row in rows for name in row.parser} & training_options().keys()
    used = {name for row in rows for name in options_of(row.parser)}
    return sorted(given - used)


class ParserPlanner:
    """Plans the parsers of all a study's rows."""

    def __init__(self, inputs: StudyInputs, vectors: VectorPlanner) -> None:
        self._inputs = inputs
        self._vectors = vectors

    def score(self, row: Row, part: str, metric: str, seed: int) -> Score:
        """Plan a metric on the `part` "dev" or "test"."""
        require_choice(f"a metric on {part}", metric, PARSE_METRICS)
        training, beam = self._training(row, seed)
        files = training.treebank.dev if part == "dev" else self._test_files(row.parser)
        return Score(training, beam, files, row.parser.get("punctuation", True))

    def timing(self, row: Row, seed: int) -> TimeParse:
        """Plan the measurement of the parser's speed."""
        training, beam = self._training(row, seed)
        return TimeParse(training, beam)

    def _training(self, row: Row, seed: int) -> tuple[Train, int | None]:
        """Plan the training, and give the beam apart from it, so that rows which differ only in that share a parser."""
        given = row.parser
        treebank = self._treebank(given)
        preset = given.get("preset", DEFAULT_PRESET)
        options = options_of(given)
        beam = getattr(Plan.of(preset, options).settings, "beam", None)
        if beam is not None:
            options["beam"] = 1
        encoder_files: tuple[Input, ...] = ()
        if "encoder" in options:
            options["encoder"], encoder_files = self._inputs.encoder(options["encoder"])

        plan = Plan.of(preset, options)
        gold_tags = given.get("gold_tags", False)
        reads_tags = not plan.settings.tags_jointly
        training = Train(
            treebank=treebank,
            tagger=Tag(treebank) if reads_tags and not gold_tags else None,
            vectors=self._vectors.source(row, seed) if plan.settings.reads_vectors else None,
            plan=replace(plan, gold_tags=gold_tags, keeps_tokenizer=True, trees_only=reads_tags),
            seed=seed_of(given, seed),
            encoder_files=encoder_files,
        )
        return training, beam

    def _treebank(self, given: Table) -> Treebank:
        if "treebank" not in given:
            raise InputError("this metric needs a parser with a treebank")
        train, dev = treebank_files(self._inputs.path(given["treebank"]))
        if "dev" in given:
            other_files, dev_files = treebank_files(self._inputs.path(given["dev"]))
            dev = dev_files or other_files  # A folder's own dev files, or else all that was named
        return Treebank(self._inputs.files(train), self._inputs.files(dev), given.get("delexicalize", False))

    def _test_files(self, given: Table) -> tuple[Input, ...]:
        path = self._inputs.path(given.get("test", given["treebank"]))
        files = []
        if path.is_dir():
            files = files_by_role(path)["test"]
        elif "test" in given:
            files = input_files(path)
        if not files:
            raise InputError(f"{path} has no test file; name one with the parser's key test")
        return self._inputs.files(files)
