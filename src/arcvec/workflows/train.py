"""The `train` job: from a treebank to a saved model."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from arcvec import progress as progress_display
from arcvec.errors import InputError, SettingError, require_count
from arcvec.fingerprint import fingerprint
from arcvec.formats.extensions import check_extension
from arcvec.formats.lemma_lexicon import read_lemma_lexicon
from arcvec.formats.locations import PathLike
from arcvec.formats.output import check_output
from arcvec.formats.sources import Paths, listed_paths
from arcvec.formats.treebank import Treebanks
from arcvec.models.auto_pipeline import AutoPipeline
from arcvec.models.features.tags import TAG_COLUMNS
from arcvec.models.features.words import Pretrained, WordIndex
from arcvec.models.pipeline import Pipeline, load
from arcvec.models.pipeline_training import Plan, train_stages
from arcvec.models.registry import DEFAULT_PRESET, training_options
from arcvec.models.stages import Stages
from arcvec.models.tokenizer.cue_words import read_cue_words
from arcvec.native import first_run
from arcvec.native.threads import thread_count
from arcvec.options import given_options, with_options
from arcvec.training.checkpoints import checkpoints
from arcvec.training.loop import Run
from arcvec.vectors.loading import load_vectors
from arcvec.vectors.vectors import Vectors
from arcvec.workflows.treebanks.dev_scores import Scores, score_starting_model, score_trained_model
from arcvec.workflows.treebanks.language import language_code
from arcvec.workflows.treebanks.missing_columns import empty_columns, with_missing_columns_guessed
from arcvec.workflows.treebanks.training_data import TrainingData, listed_sources, treebank_sources


class Start(NamedTuple):
    """What training starts from."""

    stages: Stages
    metadata: dict[str, Any]  # Where that came from, to be kept in the new model
    scores: Scores | None = None  # On the dev set, if it is a trained model


@with_options(training_options())
def train(
    treebank: Treebanks,
    *,
    dev: Treebanks | None = None,
    output: PathLike | None = None,
    preset: str | None = None,
    vectors: PathLike | Vectors | None = None,
    init: PathLike | Pipeline | None = None,
    silver: Treebanks | None = None,
    lemma_lexicon: Paths | None = None,
    language: str | None = None,
    tokenizer_rules: PathLike | None = None,
    gold_tags: bool = False,
    credit: str | None = None,
    seed: int = 0,
    resume: bool = False,
    encoding: str = "utf-8",
    on_error: str = "stop",
    threads: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Pipeline:
    """Train every stage that the treebank has annotation for.

    `silver` are trees that a model has made, to learn from as well, and `lemma_lexicon` lists forms with their lemmas.
    `language` is by default read from file names like UD's. `tokenizer_rules` is a TOML file of abbreviations and such.
    `options` are the preset's own, such as `epochs` and `hidden`; one that is left as None keeps the preset's value.
    With `output`, the model is saved there, and a checkpoint beside it lets `resume` go on after an interruption.
    """
    options = given_options("train", options, training_options())
    require_count("seed", seed, 0)
    run = Run(int(seed), threads=thread_count(threads))
    if output == "-":
        raise SettingError("a model needs an output file")
    if resume and output is None:
        raise SettingError("resume needs the interrupted run's output")
    if init is not None and vectors is not None:
        raise SettingError("init keeps the model's network and vectors, so vectors cannot be given with it")

    if language is not None:
        language = language_code(language)

    with progress_display.showing(progress), first_run.limited_to(run.threads):
        initial = init if init is None or isinstance(init, Pipeline) else load(init)
        if isinstance(initial, AutoPipeline):
            raise SettingError("init needs one model, such as en or de, not auto")
        checked = _plan(preset, options, initial, mixed_words=0)  # So that a wrong option shows before any reading
        first_run.expect(f"train-{checked.preset}")
        sources = treebank_sources(treebank, dev)
        silver_sources = [] if silver is None else listed_sources(silver)
        lexicons = [] if lemma_lexicon is None else listed_paths(lemma_lexicon)
        if output is not None:
            check_extension(output, "arcvec")
            inputs = [*sources.train, *sources.dev, *silver_sources, vectors, init, *lexicons, tokenizer_rules]
            check_output(output, [path for path in inputs if isinstance(path, str | os.PathLike)])

        data = TrainingData.read(sources.train, sources.dev, encoding, on_error)
        if gold_tags and set(TAG_COLUMNS) <= empty_columns(data.train):
            raise InputError.at(data.train.source, None, "it has no tags; leave --gold-tags out")
        if lexicons:
            data = data.with_aids(lemma_lexicon=read_lemma_lexicon(lexicons, encoding))
        data = _in_language(data, language, initial)
        if tokenizer_rules is not None:
            data = data.with_aids(cue_words=read_cue_words(tokenizer_rules, encoding))
        if silver_sources:
            data = data.with_silver(silver_sources, encoding, on_error)

        plan = replace(_plan(preset, options, initial, data.mixed_words), gold_tags=gold_tags)
        if initial is None:
            start = start_from_vectors(vectors, plan, credit)
        else:
            data = with_missing_columns_guessed(data, initial, plan)
            start = start_from_model(initial, credit)._replace(scores=score_starting_model(initial, data, gold_tags))
        return fit_pipeline(data, start, plan, run, output=output, resume=resume)


def _in_language(data: TrainingData, given: str | None, initial: Pipeline | None) -> TrainingData:
    """Settle the language. A model that goes on in its own keeps its tokeniser rules, which may be a user's."""
    earlier = initial.metadata.get("language") if initial else None
    data = data.in_language(given or data.language or earlier)
    return data.with_aids(cue_words=None) if earlier and earlier == data.language else data


def _plan(preset: str | None, options: Mapping[str, Any], initial: Pipeline | None, mixed_words: int) -> Plan:
    if initial is None:
        return Plan.of(preset or DEFAULT_PRESET, options, None, mixed_words)
    saved = initial.metadata.get("settings", {})
    if preset not in (None, saved.get("preset")):
        raise SettingError(f"init keeps the model's preset, which is {saved.get('preset')}")
    return Plan.of(saved.get("preset", DEFAULT_PRESET), options, saved, mixed_words)


def start_from_model(initial: Pipeline, credit: str | None) -> Start:
    """Start from a trained model, whose data stays listed and credited."""
    old = initial.metadata
    metadata = {
        "vectors": old.get("vectors"),
        "earlier_data": [*old.get("earlier_data", []), old.get("data")],
        "credit": _joined_credits(credit, old.get("credit")),
    }
    return Start(initial.stages, metadata)


def start_from_vectors(vectors: PathLike | Vectors | None, plan: Plan, credit: str | None) -> Start:
    """Start a new model, with pre-trained word vectors if they are given."""
    if vectors is None:
        return Start(Stages(WordIndex.empty(None)), {"credit": _joined_credits(credit, None)})
    loaded = vectors if isinstance(vectors, Vectors) else load_vectors(vectors)
    if not len(loaded) or not np.isfinite(loaded.matrix).all():
        raise InputError.at(vectors, None, "these vectors are empty, or have values that are not numbers")
    described = {
        "method": loaded.metadata.get("method"),
        "words": len(loaded),
        "dim": loaded.dim,
        "normalization": asdict(loaded.normalization) if loaded.normalization else None,
    }
    words = WordIndex.empty(Pretrained.of(loaded, standardize=plan.settings.scale_vectors))
    return Start(
        Stages(words), {"vectors": described, "credit": _joined_credits(credit, loaded.metadata.get("credit"))}
    )


def _joined_credits(own: str | None, earlier: object) -> str | None:
    if own and earlier and str(earlier) in own:
        return own
    return "; ".join(str(text) for text in (own, earlier) if text) or None


def fit_pipeline(
    data: TrainingData, start: Start, plan: Plan, run: Run, *, output: PathLike | None = None, resume: bool = False
) -> Pipeline:
    """Train, score on the dev set, and save to `output` if that is given."""
    settings = {"preset": plan.preset, "gold_tags": plan.gold_tags, "seed": int(run.seed), **asdict(plan.settings)}
    metadata = start.metadata | {"language": data.language, "settings": settings, "data": data.described()}
    identity = fingerprint(plan, run.seed, start.stages.tensors(), data.identity())
    with checkpoints(output, resume, identity) as folder:
        stages = train_stages(data.train, data.dev, start.stages, plan, replace(run, checkpoints=folder), data.aids)
        pipeline = Pipeline(stages, json.loads(json.dumps(metadata, default=int)))  # As a saved file gives it back
        pipeline.metadata["dev_scores"] = score_trained_model(pipeline, data, plan.gold_tags, start.scores)
        if output is not None:
            pipeline.save(output)
    return pipeline
