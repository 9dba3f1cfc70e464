"""Running the network: tags, edit scripts and trees, and opinions on where sentences start."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from arcvec import progress
from arcvec.models.analyser import Analysis, Search, Sentences
from arcvec.models.constraints.graph_evidence import BatchScores, GraphEvidence
from arcvec.models.features.given_tags import completed_tags, word_tags
from arcvec.models.features.outputs import Outputs
from arcvec.models.features.parses import Parses, new_parses
from arcvec.models.features.segments import (
    BATCH_WORDS,
    Batch,
    join_segments,
    joining_label,
    segment_bounds,
    sorted_batches,
)
from arcvec.models.features.sentence_judging import Reader
from arcvec.models.features.tagset import best_tags
from arcvec.models.features.tree_search import find_trees
from arcvec.models.transformer.hardware import mixed_precision, using_threads
from arcvec.models.transformer.subwords import Spellings, Subwords
from arcvec.models.transformer.teacher_network import TeacherNetwork, Views
from arcvec.native.arrays import Array, Floats, Ints, Longs, offsets_of, ranges
from arcvec.text.strings import Column
from arcvec.text.trees import head_rows

_SURE_OF_SCRIPT = 0.6  # A probability
_MOST_SURPRISAL = 100
_PACK_WORDS_ON_CPU = 450  # Few enough for a layer's states to stay in the cache
_PACK_WORDS_ON_GPU = 6000
# The encoder judges every place between two tokens, but for those where the tokeniser is this sure of a boundary.
_SURE_START = 5.0  # As log-odds

Words = tuple[str | None, ...]


class _Judged(threading.local):
    """The states of the stretches that this thread has just judged. Most are one sentence, which is parsed next."""

    def __init__(self) -> None:
        self.states: dict[Words, Tensor] = {}


class Predictor:
    """A network at work. Each call uses `threads` cores; the pipeline gets more by calling from several threads."""

    def __init__(self, network: TeacherNetwork, subwords: Subwords, outputs: Outputs, threads: int = 1) -> None:
        self._network = network
        self._subwords = subwords
        self._outputs = outputs
        self._threads = threads
        self._pack_words = _PACK_WORDS_ON_CPU if network.root.device.type == "cpu" else _PACK_WORDS_ON_GPU
        self._batch_words = max(self._pack_words, BATCH_WORDS)
        self._judged = _Judged()

    @property
    def reader(self) -> Reader:
        """The network's part in judging sentences."""
        return Reader(self._read_starts, sure_inside=-np.inf, sure_start=_SURE_START)

    @contextmanager
    def _running(self) -> Iterator[None]:
        with using_threads(self._threads), torch.inference_mode():
            yield

    def _read_starts(self, forms: Column, starts: Longs, lengths: Longs) -> Floats:
        opinions = np.zeros(len(forms), np.float32)
        spellings, words = self._subwords.spell(forms), forms.tolist()
        self._judged.states = {}
        with self._running():
            for batch in sorted_batches(starts, lengths, batch_words=self._batch_words):
                states = self._encode(spellings, words, batch, self._judged.states)
                opinions[batch.rows] = _array(self._network.starts(self._network.views_of(states).word)[:, 0])
        return opinions

    def _encode(
        self, spellings: Spellings, words: list[str | None], batch: Batch, known: dict[Words, Tensor]
    ) -> Tensor:
        """Return the batch's (words, hidden) states. Sequences that are not `known` are encoded, and added to it."""
        progress.check_cancelled()
        starts, lengths = batch.rows[batch.bounds[:-1]], np.diff(batch.bounds)
        sequences = [tuple(words[start : start + length]) for start, length in zip(starts, lengths, strict=True)]
        new = {sequence: number for number, sequence in enumerate(sequences) if sequence not in known}
        numbers = np.array(list(new.values()), np.int64)
        pack_numbers = offsets_of(lengths[numbers])[:-1] // self._pack_words
        for pack_number in np.unique(pack_numbers):
            chosen = numbers[pack_numbers == pack_number]
            bounds = offsets_of(lengths[chosen])
            pack = self._subwords.pack(spellings, ranges(starts[chosen], lengths[chosen]), bounds)
            with mixed_precision(self._network.root.device):
                states = self._network.encode(pack).float()
            for number, (start, end) in zip(chosen, pairwise(bounds.tolist()), strict=True):
                known[sequences[number]] = states[start:end]
        return torch.cat([known[sequence] for sequence in sequences])

    def analyse(self, sentences: Sentences, search: Search) -> Analysis:
        """Give whichever of tags, edit scripts and trees the network has learnt."""
        outputs, word_count, given = self._outputs, len(sentences.forms), sentences.given
        spellings, words = self._subwords.spell(sentences.forms), sentences.forms.tolist()
        wanted_tags = outputs.tagset.wanted(given.columns if given else None)
        segments = segment_bounds(sentences.bounds)
        makes_trees = bool(outputs.labels) and search.needs_trees
        judged, self._judged.states = self._judged.states, {}

        choices, scripts = np.full((2, word_count), -1, np.int32)
        parses = new_parses(search.ranks, word_count, len(segments) - 1)
        evidence = None
        if search.repair and makes_trees and outputs.tagset.tags:
            evidence = search.repair.evidence = GraphEvidence(search.repair.rulebook, outputs, word_count)
        with self._running():
            for batch in sorted_batches(segments[:-1], np.diff(segments), batch_words=self._batch_words):
                views = self._network.views_of(self._encode(spellings, words, batch, dict(judged)))
                if outputs.tagset.tags:
                    wanted = wanted_tags[batch.rows] if given else wanted_tags
                    tag_scores = _array(self._network.tags(views.word))
                    choices[batch.rows] = best_tags(outputs.tagset, tag_scores, wanted)
                if len(outputs.scripts):
                    scripts[batch.rows] = self._firm_scripts(views)
                if makes_trees:
                    tables = self._parse(views, batch, parses)
                    if evidence:
                        scores = BatchScores(
                            tables, tag_scores, _array(views.label_dependent), _array(views.label_head)
                        )
                        evidence.keep(batch, scores, self._label_scores, choices, parses)

        tags = completed_tags(given, outputs.tagset, choices) if outputs.tagset.tags else word_tags(given, word_count)
        if not makes_trees:
            return Analysis(tags, None, scripts)
        if len(segments) > len(sentences.bounds):
            label = outputs.labels.index(joining_label(outputs.inner_labels()))
            parses = join_segments(parses, segments, sentences.bounds, label)
        return Analysis(tags, parses, scripts)

    def _firm_scripts(self, views: Views) -> Ints:
        """Give each word the lemmatiser's edit script that its context speaks for, or -1 if that is not clear."""
        shares = _array(self._network.scripts(views.word).softmax(dim=1))
        return np.where(shares.max(axis=1) > _SURE_OF_SCRIPT, self._outputs.scripts[shares.argmax(axis=1)], -1)

    def _parse(self, views: Views, batch: Batch, parses: Parses) -> Floats:
        """Fill the batch's share of `parses`, and return the tables of arcs' scores."""
        network, bounds, lengths = self._network, batch.bounds, np.diff(batch.bounds)
        of_arcs = _array(network.arc_scores(views, bounds).log_softmax(dim=1))
        is_in_table = np.arange(of_arcs.shape[1]) <= np.repeat(lengths, lengths)[:, None]
        tables: Floats = of_arcs[is_in_table]
        trees, tree_counts = find_trees(tables, bounds, len(parses.heads))

        words = np.arange(len(batch.rows))
        for rank, heads in enumerate(trees):
            penalties = network.tensor(self._outputs.label_penalties[(heads == 0).astype(np.intp)])
            of_labels = _array((network.label_scores(views, head_rows(heads, bounds)) + penalties).log_softmax(dim=1))
            surprisal = np.column_stack([-of_arcs[words, heads], -of_labels.max(axis=1)]).clip(0, _MOST_SURPRISAL)
            means = np.add.reduceat(surprisal[:, 0], bounds[:-1]) / lengths
            parses.heads[rank, batch.rows] = heads
            parses.labels[rank, batch.rows] = of_labels.argmax(axis=1)
            parses.surprisal[rank, batch.rows] = surprisal
            parses.scores[rank, batch.sequences] = np.where(rank < tree_counts, -means, -np.inf)
        return tables

    def _label_scores(self, dependents: Floats, heads: Floats) -> Floats:
        """Score the labels of any arcs, from the label views of each one's two words."""
        with self._running():
            of_dependents, of_heads = self._network.tensor(dependents), self._network.tensor(heads)
            unread = of_heads[:0]
            views = Views(unread, unread, unread, of_dependents, of_heads)
            return _array(self._network.label_scores(views, np.arange(len(heads))))


def _array(scores: Tensor) -> Array:
    """Bring scores to NumPy. A NaN, as from damaged weights, must not reach the kernels."""
    return scores.nan_to_num().contiguous().cpu().numpy()
