"""Training every stage that a treebank has annotation for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from arcvec.corpus.corpus import Corpus
from arcvec.errors import InputError, SettingError, warn
from arcvec.formats.container import read_container, write_container
from arcvec.formats.lemma_lexicon import LemmaLexicon
from arcvec.models.analyser import Analyser
from arcvec.models.constraints import TreeConstraints
from arcvec.models.features.inventory import Inventory, count_forms, has_any_lemma, has_any_text, has_any_tree
from arcvec.models.features.stand_ins import choose_stand_ins
from arcvec.models.features.tags import tags_of
from arcvec.models.features.words import WordIndex
from arcvec.models.lemmas.lemmatizer import Lemmatizer
from arcvec.models.lemmas.lemmatizer_training import train_lemmatizer
from arcvec.models.registry import preset_named, require_continuable
from arcvec.models.settings import AnalyserSettings
from arcvec.models.silver import mixture, restyled
from arcvec.models.stages import Stages
from arcvec.models.tokenizer.cue_words import CueWords
from arcvec.models.tokenizer.learned_tokenizer import Tokenizer
from arcvec.models.tokenizer.tokenizer_training import train_tokenizer
from arcvec.models.training_job import Phase, TrainingJob
from arcvec.native.threads import single_threaded_blas
from arcvec.options import declared_options
from arcvec.text.document import Document
from arcvec.text.syntax.convention_learning import learn_conventions
from arcvec.text.syntax.deps_column import has_graphs
from arcvec.training.loop import Run
from arcvec.training.windows import sample

_SILVER_SPELLINGS = 50_000


@dataclass(frozen=True)
class Plan:
    """What to train: a preset's analyser with these settings, and the stages around it."""

    preset: str
    settings: AnalyserSettings
    gold_tags: bool = False  # The model will be given tags, so its parser should learn from the treebank's own.
    keeps_tokenizer: bool = False
    trees_only: bool = False  # Train no tokeniser, lemmatiser or separate tagger. The parser reads the given tags.

    @classmethod
    def of(
        cls, preset: str, options: Mapping[str, Any], saved: Mapping[str, Any] | None = None, mixed_words: int = 0
    ) -> "Plan":
        """Apply a user's options to a preset.

        `saved` are the settings of a model to go on from. With silver trees, `mixed_words` is the size of one pass.
        """
        settings = preset_named(preset).settings
        if saved is not None:
            require_continuable(preset)
        own = declared_options(type(settings))
        for name in options:
            if name not in own:
                raise SettingError(f"the {preset} preset has no setting {name}")
            if saved is not None and own[name].is_architecture:
                raise SettingError(f"init keeps the model's network and vectors, so {name} cannot be given with it")
        if "epochs" in options and "steps" in options:
            raise SettingError("give the length of training in epochs or in steps, not both")
        if saved is not None:
            settings = settings.with_architecture(saved)
        if mixed_words:
            settings = settings.on_silver(mixed_words)
        elif saved is not None:
            settings = settings.continued()
        return cls(preset, replace(settings, **options))


class Aids(NamedTuple):
    """What a model may learn from beside its treebank."""

    silver: Corpus | None = None  # Trees that a model has made
    lemma_lexicon: LemmaLexicon | None = None
    cue_words: CueWords | None = None  # For the tokeniser's rules


NO_AIDS = Aids()


def train_stages(train: Corpus, dev: Document, start: Stages, plan: Plan, run: Run, aids: Aids = NO_AIDS) -> Stages:
    """Go on from `start`, whose stages stay as they are where the treebank has nothing to teach them."""
    inventory = Inventory.of(train)
    inventory.warn_of_skipped_trees(dev)
    if not (inventory.has_tags or inventory.has_lemmas or inventory.has_trees):
        raise InputError.at(train.source, None, "it has no tags, lemmas or trees to learn from")
    if aids.lemma_lexicon is not None and not inventory.has_lemmas:
        raise InputError.at(train.source, None, "it has no lemmas, so a lexicon of lemmas cannot help")

    enhancer = learn_conventions(sample(train, has_graphs)) or start.enhancer
    words = _index_words(train, aids.silver, start.words, plan)
    new_lemmatizer = None
    if inventory.has_lemmas and not plan.trees_only:
        new_lemmatizer = _train_lemmatizer(train, aids, words, start.lemmatizer)

    @cache
    def tokenizer() -> Tokenizer | None:
        if plan.trees_only or plan.keeps_tokenizer:
            return start.tokenizer
        return _train_tokenizer(train, aids, dev, start.tokenizer, run)

    job = TrainingJob(
        corpus=train,
        inventory=inventory,
        dev=dev,
        words=words,
        settings=plan.settings,
        run=run,
        initial=start.analyser,
        lemmatizer=new_lemmatizer,
        tokenizer=tokenizer,
        gold_tags=plan.gold_tags,
        trees_only=plan.trees_only,
    )
    analyser_class = preset_named(plan.preset).kind.analyser_class()
    with single_threaded_blas():
        analyser = analyser_class.train(job) if aids.silver is None else _teach(analyser_class, job, aids.silver)
        constraints = TreeConstraints.of(train, start.constraints)
        return Stages(words, tokenizer(), analyser, new_lemmatizer or start.lemmatizer, constraints, enhancer)


def _index_words(train: Corpus, silver: Corpus | None, start: WordIndex, plan: Plan) -> WordIndex:
    of_treebank = count_forms(block.form for block in train)
    of_silver = count_forms(block.form for block in silver or ())
    if plan.settings.spellings is not None:
        words = start.extended(of_treebank + of_silver, plan.settings.spellings)
    else:
        words = start.extended(of_treebank)
        if of_silver:
            words = words.extended(of_silver, _SILVER_SPELLINGS)
    if plan.trees_only or plan.gold_tags:  # A model that has learnt from gold tags follows them by itself.
        return words
    stand_ins = choose_stand_ins(sample(train, has_any_tree))
    return replace(words, stand_ins={**stand_ins, **words.stand_ins})


def _teach(analyser_class: type[Analyser], job: TrainingJob[Any], silver: Corpus) -> Analyser:
    """Train on the silver trees mixed with the treebank, and end on the treebank alone."""
    # The networks that tag and parse together vary the typesetting of their examples by themselves.
    blocks = silver if job.settings.tags_jointly else restyled(silver, job.run.seed)
    with mixture(job.corpus, blocks, silver.word_count) as mixed:
        run = job.run.for_phase("silver")
        taught = analyser_class.train(
            replace(job, corpus=mixed, inventory=Inventory.of(mixed), run=run, phase=Phase.SILVER)
        )
    if not job.settings.can_continue:
        return taught
    return analyser_class.train(replace(job, initial=taught, settings=job.settings.finishing(), phase=Phase.FINISHING))


def _train_lemmatizer(train: Corpus, aids: Aids, words: WordIndex, initial: Lemmatizer | None) -> Lemmatizer:
    examples = sample(train, has_any_lemma)
    silver = None if aids.silver is None else sample(aids.silver, has_any_lemma)
    return train_lemmatizer(
        examples, words.types(examples.form), tags_of(examples), initial, lexicon=aids.lemma_lexicon, silver=silver
    )


def _train_tokenizer(train: Corpus, aids: Aids, dev: Document, initial: Tokenizer | None, run: Run) -> Tokenizer | None:
    checkpoint = run.checkpoint("tokenizer")
    if checkpoint and checkpoint.exists():
        saved = read_container(checkpoint, "checkpoint")
        with saved.checking():
            return Tokenizer.from_container(saved, saved.metadata["tokenizer"], "tokenizer")
    silver_text = None if aids.silver is None else sample(aids.silver, has_any_text)
    tokenizer = train_tokenizer(
        sample(train, has_any_text), dev, seed=run.seed, initial=initial, silver=silver_text, cues=aids.cue_words
    )
    if tokenizer is None:
        fallback = "keeps the tokeniser that it had" if initial else "will split text by general rules"
        warn(f"the treebank has no '# text' lines to learn tokens from, so the model {fallback}")
        return initial
    if checkpoint:
        write_container(checkpoint, "checkpoint", {"tokenizer": tokenizer.metadata()}, tokenizer.tensors("tokenizer"))
    return tokenizer
