"""The steps that train a parser of any preset, and score and time it on gold words."""

import statistics
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import ClassVar

from arcvec.errors import InputError
from arcvec.metrics.conll import Comparison
from arcvec.models.features.inventory import Inventory, has_labelled_heads
from arcvec.models.features.tags import TAG_COLUMNS
from arcvec.models.pipeline import Pipeline, load
from arcvec.models.pipeline_training import Plan, train_stages
from arcvec.models.request import Request
from arcvec.text.document import Document
from arcvec.training.loop import Run
from arcvec.workflows.study.steps import Context, Input, Step
from arcvec.workflows.study.treebank_steps import Tag, Treebank
from arcvec.workflows.study.vector_steps import VectorSource
from arcvec.workflows.train import start_from_vectors

PARSE_METRICS = ("UAS", "LAS", "CLAS", "UPOS")

_LEAST_TIMED_PASSES = 3
_LEAST_TIMED_SECONDS = 2.0


@dataclass(frozen=True)
class Train(Step):
    """Trains one parser, on one thread."""

    treebank: Treebank
    tagger: Tag | None  # None if the parser is given gold tags, or predicts its own
    vectors: VectorSource | None
    plan: Plan
    seed: int
    encoder_files: tuple[Input, ...]  # So that the step runs again if a transformer's encoder changes
    suffix: ClassVar[str] = ".arcvec"

    def run(self, context: Context) -> None:
        train, dev = self.treebank.train_and_dev()
        if not Inventory.of(train).has_trees or not has_labelled_heads(dev).any():
            raise InputError.at(self.treebank, None, "both the training and the dev set must have trees")
        if self.tagger:
            train = self.tagger.retag_training_set(train, context)
            dev = self.tagger.retag(dev, context)
        plan = self.plan
        start = start_from_vectors(self.vectors.load(context) if self.vectors else None, plan, credit=None)
        stages = train_stages(train, dev, start.stages, plan, Run(self.seed))
        settings = {"preset": plan.preset, "gold_tags": plan.gold_tags, "seed": self.seed, **asdict(plan.settings)}
        Pipeline(stages, {"settings": settings}).save(context.path(self))

    def load(self, context: Context, beam: int | None) -> Callable[[Document], Document]:
        """Load the parser, as a function of what `input_for` gives."""
        is_given_tags = self.plan.gold_tags or self.tagger is not None
        request = Request(keep=TAG_COLUMNS if is_given_tags else (), beam=beam)
        return partial(load(context.path(self)).annotate_document, request=request)

    def gold_trees(self, files: tuple[Input, ...]) -> Document:
        """Read some files' trees or, without any, the held-out ones."""
        if files:
            return self.treebank.read(files)
        _, held_out = self.treebank.train_and_dev()
        return held_out

    def input_for(self, gold: Document, context: Context) -> Document:
        """Give gold words the tags that the parser is to see."""
        return self.tagger.retag(gold, context) if self.tagger else gold

    def __str__(self) -> str:
        vectors = f", with {self.vectors}" if self.vectors else ""
        return f"train {self.plan.preset} on {self.treebank}, seed {self.seed}{vectors}"


@dataclass(frozen=True)
class Score(Step):
    """Counts the correct, gold and system words of each sentence, for each metric. The bootstrap needs them so."""

    parser: Train
    beam: int | None
    files: tuple[Input, ...]  # Without any, the held-out sentences are scored.
    punctuation: bool

    @property
    def scored_words(self) -> object:
        """A value that is equal for two steps if they score the same words."""
        return self.files or self.parser.treebank, self.punctuation

    def run(self, context: Context) -> None:
        gold = self.parser.gold_trees(self.files)
        parse = self.parser.load(context, self.beam)
        comparison = Comparison(gold, parse(self.parser.input_for(gold, context)), self.punctuation)
        context.write(self, {metric: comparison.by_sentence(metric).tolist() for metric in PARSE_METRICS})

    def __str__(self) -> str:
        return f"score on {self.files[0].path.name if self.files else 'the held-out sentences'}"


@dataclass(frozen=True)
class TimeParse(Step):
    """Measures dev sentences a second on one thread. Each pass has a freshly loaded parser, with nothing cached."""

    parser: Train
    beam: int | None

    @property
    def is_timed(self) -> bool:
        return True

    def run(self, context: Context) -> None:
        dev = self.parser.input_for(self.parser.gold_trees(self.parser.treebank.dev), context)
        passes: list[float] = []
        deadline = time.perf_counter() + _LEAST_TIMED_SECONDS
        while len(passes) < _LEAST_TIMED_PASSES or time.perf_counter() < deadline:
            parse = self.parser.load(context, self.beam)
            started = time.perf_counter()
            parse(dev)
            passes.append(time.perf_counter() - started)
        context.write(self, {"sentences_per_second": dev.sentence_count / statistics.median(passes)})

    def __str__(self) -> str:
        return "time the parser"
