"""What the methods need of a document: its words, its sentences and perhaps its arcs."""

from dataclasses import dataclass, field

import numpy as np

from arcvec.formats.pair_files import Pairs
from arcvec.native.arrays import Ints
from arcvec.text.document import Document
from arcvec.text.strings import Column, Strings
from arcvec.vectors.context_names import split_context_names
from arcvec.vectors.methods import OnArcs, Settings
from arcvec.vectors.preparation.dependency_arcs import Arcs, basic_arcs, collapse_prepositions, enhanced_arcs
from arcvec.vectors.preparation.form_counts import paired


@dataclass(frozen=True)
class Passage:
    """Whole sentences: sentence s has the words `bounds[s] : bounds[s + 1]`."""

    words: Column
    bounds: Ints
    arcs: Arcs = field(default_factory=Arcs)


def passage_of(document: Document, settings: Settings) -> Passage:
    """Take from a document what `settings` asks for. If that includes arcs, its trees must be sound."""
    words = _words_of(document, settings)
    if not (isinstance(settings, OnArcs) and settings.needs_arcs):
        return Passage(words, document.bounds)
    arcs = enhanced_arcs(document) if settings.enhanced else basic_arcs(document)
    if settings.collapse:
        arcs = collapse_prepositions(arcs, document.form)
    return Passage(words, document.bounds, arcs)


def passage_of_pairs(pairs: Pairs) -> Passage:
    """Make each pair a sentence of two words and one arc. `objI_drink` is the word `drink` by the inverse of `obj`."""
    contexts = split_context_names(list(pairs.contexts.strings), set(pairs.words.strings))
    context_of_pair = pairs.contexts.ids
    context_words = Column(context_of_pair, Strings.of(context.word for context in contexts))
    labels = Column.of(context.label for context in contexts).take(context_of_pair)
    inverse = np.array([context.inverse for context in contexts], np.int32)[context_of_pair]

    count = len(pairs.words)
    alternating = np.arange(2 * count).reshape(2, count).T.ravel()
    words = Column.concatenate([pairs.words, context_words]).take(alternating)
    bounds = np.arange(0, 2 * count + 1, 2, dtype=np.int32)
    return Passage(words, bounds, Arcs(bounds[:-1], bounds[:-1] + 1, labels, inverse))


def _words_of(document: Document, settings: Settings) -> Column:
    """Take the forms, the lemmas or both. A word without a lemma stands for itself, and one without a form is `_`."""
    words = document.lemma if settings.lemmas else document.form
    if settings.lemmas and (words.ids < 0).any():
        words = words.filled(document.form)
    if (words.ids < 0).any():
        words = words.filled(Column(np.zeros(len(words), np.int32), Strings.of(["_"])))
    return paired(words, document.form) if settings.lists_inflections else words
