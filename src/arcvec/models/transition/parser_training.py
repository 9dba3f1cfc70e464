"""Training the neural transition parser."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from arcvec.corpus.corpus import Corpus
from arcvec.models.features.confidence import fit_calibration
from arcvec.models.features.inventory import Inventory
from arcvec.models.features.parses import Parses
from arcvec.models.features.tags import TagParts, tags_of
from arcvec.models.features.words import WordIndex
from arcvec.models.transition.derivations import Derivations, needed_classes
from arcvec.models.transition.parser import Parser, Scheme
from arcvec.models.transition.parser_examples import Examples, Gold, explore, follow_static
from arcvec.models.transition.templates import COUNT_ITEMS, new_extractor
from arcvec.models.transition.transition_settings import ParserSettings
from arcvec.models.transition.transitions import ACTION_OF, SWAP, most_steps, new_cells
from arcvec.native.arrays import Bools, Ints, ranges
from arcvec.native.random import new_state
from arcvec.nn.backprop import Batch, Dropout
from arcvec.nn.network import Group, Items, Network, Shape
from arcvec.text.document import Document
from arcvec.training.loop import Run, Schedule, fit, standard_error
from arcvec.training.slot_task import Task, split_into_batches
from arcvec.training.windows import Window, Windows

_WORDS_PER_CHUNK = 25_000  # Examples are made with the weights of the moment, and shuffled, a chunk at a time.
_STATIC_ROUNDS = 2  # Before them the model's own mistakes teach nothing.
_SEARCH_SHARE = 1 / 8
_LONGEST_EXPLORED = 120  # Both exploring oracles take more than linear time.
_DEFAULT_DIM = 50


def train_parser(
    trees: Corpus, dev: Document, words: WordIndex, settings: ParserSettings, run: Run, initial: Parser | None
) -> Parser:
    """Learn from whole trees, which carry the tags that the parser is to see. The best LAS on `dev` is kept."""
    scheme = _scheme(trees, settings, initial.scheme if initial else None)
    dev_words, dev_tags = words.types(dev.form), tags_of(dev)
    gold_relations, relation_of_label = _relations(dev, scheme.labels)

    def evaluate(network: Network) -> dict[str, float]:
        heads, labels = _bare_parser(scheme, network).parse_greedily(dev_words, dev_tags, dev.bounds)
        attached = heads == dev.head
        labelled = relation_of_label[labels] == gold_relations
        return {"UAS": 100 * attached.mean(), "LAS": 100 * (attached & labelled).mean()}

    network = _starting_network(scheme, words, settings, run.seed, initial)
    schedule = Schedule(
        epochs=settings.epochs,
        steps=settings.steps,
        learning_rate=settings.learning_rate,
        optimizer=settings.optimizer,
        weight_decay=settings.weight_decay,
        patience=settings.patience,
        frozen=("projection0",) if _takes_vectors_unprojected(words, settings) else (),
        price_of_staying=standard_error(dev.word_count) if initial and settings.stays_near_start else None,
    )
    task = _ParsingTask(trees, scheme, words, settings, run.seed, static_rounds=0 if initial else _STATIC_ROUNDS)
    trained = fit("parser", network, task, schedule, run, evaluate)

    def parse_dev() -> Parses:
        return _bare_parser(scheme, trained).search(dev_words, dev_tags, dev.bounds, settings.beam)

    calibration = fit_calibration(parse_dev, dev, scheme.labels, initial.calibration if initial else None)
    return Parser(scheme, trained, settings.beam, calibration)


def _bare_parser(scheme: Scheme, network: Network) -> Parser:
    """Wrap weights that are used only once, so they get no cache and no calibration."""
    return Parser(scheme, network, beam=1, calibration=np.zeros(0, np.float32), cache_bytes=0)


def _relations(dev: Document, labels: Sequence[str]) -> tuple[Ints, Ints]:
    """Number dev's relations by word, and the parser's by label, without subtypes as the official scorer has them."""
    relations = [label.partition(":")[0] for label in labels]
    numbers = {relation: number for number, relation in enumerate(relations)}
    gold = dev.deprel.encode({label: numbers.get(label.partition(":")[0], -1) for label in dev.deprel.strings})
    return gold, np.array([numbers[relation] for relation in relations], np.int32)


def _scheme(trees: Corpus, settings: ParserSettings, old: Scheme | None) -> Scheme:
    inventory = Inventory.of(trees)
    labels = inventory.labels_after(old.labels if old else [])
    classes = needed_classes(trees, labels, settings.transitions == "swap", old.classes if old else None)
    parts = old.parts if old else TagParts(settings.tags)
    return Scheme(settings.features, parts.extended(inventory.tags), labels, classes)


def _word_dim(words: WordIndex, settings: ParserSettings) -> int:
    return settings.dim or words.pretrained_dim or _DEFAULT_DIM


def _takes_vectors_unprojected(words: WordIndex, settings: ParserSettings) -> bool:
    return not settings.adapt_vectors and _word_dim(words, settings) == words.pretrained_dim


def _starting_network(
    scheme: Scheme, words: WordIndex, settings: ParserSettings, seed: int, initial: Parser | None
) -> Network:
    word_slots, tag_slots, symbol_slots = scheme.template.slots
    dim, classes = _word_dim(words, settings), len(scheme.classes)
    groups = (
        Group(len(words), dim, word_slots, words.pretrained_dim),
        Group(len(scheme.parts), settings.tag_dim, tag_slots),
        Group(COUNT_ITEMS + len(scheme.labels), settings.tag_dim, symbol_slots),
    )
    shape = Shape(groups, settings.hidden, settings.activation, classes, classes)
    network = Network.random(shape, np.random.default_rng(seed), 0.1)
    # A word's row is its change from the pre-trained vector, so words that only the vectors have work alike.
    if words.pretrained or scheme.template.affixes:
        network["embeddings0"][:] = 0
    if _takes_vectors_unprojected(words, settings):
        network["projection0"][:dim, :dim] = np.eye(dim)
    if initial:
        places = {tuple(pair): place for place, pair in enumerate(scheme.classes.tolist())}
        moved = np.array([places[tuple(pair)] for pair in initial.scheme.classes.tolist()], np.int32)
        network.inherit(initial.network, {"output": moved, "output_bias": moved})
    return network


class _Trees(NamedTuple):
    """A window's trees with their derivations, and the network's inputs for its words, tags and labels."""

    gold: Gold
    items: list[Items]

    def narrowed(self, sentences: Ints) -> "_Trees":
        """Keep only the word items of these sentences, since exploring precomputes every item."""
        gold = self.gold
        rows = ranges(gold.bounds[sentences], np.diff(gold.bounds)[sentences])
        words = np.empty_like(gold.words)
        used, words[rows] = np.unique(gold.words[rows], return_inverse=True)
        word_items, *other_items = self.items
        pretrained = None if word_items.pretrained is None else word_items.pretrained[used]
        return _Trees(gold._replace(words=words), [Items(word_items.bags[used], pretrained), *other_items])


class _ParsingTask(Task):
    """Makes the parser's batches: an example for each transition, from the static oracle or from exploring."""

    def __init__(
        self, corpus: Corpus, scheme: Scheme, words: WordIndex, settings: ParserSettings, seed: int, static_rounds: int
    ) -> None:
        self._scheme = scheme
        self._index = words
        self._settings = settings
        self._static_rounds = static_rounds
        self._windows = Windows(corpus, seed, self._derive)
        self.class_bags = scheme.class_bags
        rows = words.dropout(settings.word_dropout)
        self.dropout = Dropout(hidden=settings.dropout, inputs=settings.input_dropout, rows=rows, pretrained=0.05)
        self.rounds_per_epoch = self._windows.per_epoch
        self.words = corpus.word_count

    def _derive(self, window: Window) -> _Trees:
        document, scheme = window.document, self._scheme
        derived = Derivations.of(document, scheme.labels, self._settings.transitions == "swap")
        words, tags = self._index.types(document.form), tags_of(document)
        choices = derived.choices(scheme.classes)
        gold = Gold(
            words.of_word, tags.of_word, derived.heads, derived.labels, document.bounds, choices, derived.step_bounds
        )
        return _Trees(gold, scheme.items(words, tags, len(self._index)))

    def batches(
        self, network: Network, round_number: int, random: np.random.Generator
    ) -> Iterator[tuple[Batch, Sequence[Items], float]]:
        settings, trees = self._settings, self._windows.of_round(round_number)
        lengths = np.diff(trees.gold.bounds)
        is_explored = self._sentences_to_explore(trees.gold, round_number, random)
        order = random.permutation(len(lengths)).astype(np.int32)
        chunk_count = min(math.ceil(lengths.sum() / _WORDS_PER_CHUNK), len(order))
        for sentences in np.array_split(order, chunk_count):
            chunk = trees.narrowed(sentences)
            static, explored = sentences[~is_explored[sentences]], sentences[is_explored[sentences]]
            features, marks = self._examples(chunk, static, explored, network, random)
            batches = split_into_batches(len(features), 2 * self.words, settings.batch, random, settings.together)
            words_per_batch = float(lengths[sentences].sum()) / max(len(batches), 1)
            for chosen in batches:
                one_softmax = np.array([[0, len(chosen), 0, marks.shape[1]]], np.int32)
                yield Batch(features[chosen], marks[chosen], one_softmax), chunk.items, words_per_batch

    def _sentences_to_explore(self, gold: Gold, round_number: int, random: np.random.Generator) -> Bools:
        """Choose the sentences in which the parser follows its own guesses, and an oracle corrects it."""
        lengths = np.diff(gold.bounds)
        oracle = self._settings.oracle
        if oracle == "static" or round_number < self._static_rounds:
            return np.zeros(len(lengths), np.bool_)
        if oracle == "search":
            chosen: Bools = random.random(len(lengths)) < _SEARCH_SHARE
        else:  # The dynamic oracle cannot judge a tree that needs swaps, which take extra steps.
            chosen = np.diff(gold.choice_bounds) == 2 * lengths
        return chosen & (lengths <= _LONGEST_EXPLORED)

    def _examples(
        self, trees: _Trees, static: Ints, explored: Ints, network: Network, random: np.random.Generator
    ) -> Examples:
        """Make an example of each step: the static oracle's in some sentences, and the parser's own in the others."""
        scheme, gold = self._scheme, trees.gold
        searches = self._settings.oracle == "search"
        explores_swaps = searches and SWAP in scheme.classes[:, ACTION_OF]
        static_steps = int(np.diff(gold.choice_bounds)[static].sum())
        room = 1 + static_steps + most_steps(int(np.diff(gold.bounds)[explored].sum()), explores_swaps)
        features = np.empty((room, network.shape.slots), np.int32)
        marks = np.zeros((room, len(scheme.classes)), np.int8)
        cells = new_cells(scheme.most_steps(gold.bounds) + 1)

        extractor = new_extractor(scheme.template)
        count = follow_static(gold, static, extractor, scheme.classes, scheme.edges, cells, Examples(features, marks))
        if len(explored):
            classifier = _bare_parser(scheme, network).classifier(trees.items)
            state = new_state(int(random.integers(1 << 62)))
            rest = Examples(features[count:], marks[count:])
            count += explore(gold, explored, classifier, searches, self._settings.sharpness, state, cells, rest)
        return Examples(features[:count], marks[:count])
