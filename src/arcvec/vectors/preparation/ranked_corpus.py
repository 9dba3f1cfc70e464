"""A Corpus seen through a vocabulary that is normalised and ranked by frequency."""

from collections.abc import Sequence

import numpy as np

from arcvec.corpus.corpus import Corpus
from arcvec.errors import InputError
from arcvec.native.arrays import Array, Ints, Longs, as_bytes
from arcvec.text.strings import MISSING, Strings
from arcvec.text.vocabulary import Vocabulary
from arcvec.vectors.inflections import Inflections
from arcvec.vectors.methods import Settings
from arcvec.vectors.normalization import Normalization
from arcvec.vectors.preparation.form_counts import FormCounts, unpaired
from arcvec.vectors.preparation.word_block import ARCS, LABEL, TARGET, WORDS, Block


class RankedCorpus:
    """Blocks in which each word is its rank. One stored Corpus can serve many of these, with different settings.

    The ranks below `size` are the vocabulary: the `known` words, then the others by falling count. The rare words have
    the ranks from there to `type_count`. The vocabulary depends on the counts alone, not on the order of the text.

    `one_way` arcs, which come from pair files, stand only for themselves, and only their targets count as words.
    """

    def __init__(self, stored: Corpus, settings: Settings, known: Sequence[str] = (), *, one_way: bool = False) -> None:
        self.stored = stored
        self.name = stored.source
        self.one_way = one_way
        self.labels = list(stored.vocabularies[ARCS].strings)
        spelling_counts, self.label_counts = self._count()

        types = Vocabulary.of(Strings.of(known))
        spellings, forms = stored.vocabularies[WORDS].strings, None
        if settings.lists_inflections:
            type_of_spelling, forms = _intern_pairs(spellings, spelling_counts, settings.normalization, types)
        else:
            type_of_spelling = _intern_normalized(spellings, settings.normalization, types)
        type_counts = np.bincount(type_of_spelling, spelling_counts, len(types)).astype(np.int64)
        self.type_count = len(types)
        self.token_count = int(type_counts.sum())
        if not self.token_count:
            raise InputError.at(self.name, None, "there are no tokens to learn from")
        if type_counts.max() < settings.min_count and not known:
            cause = f"no word occurs {settings.min_count} times (the most is {type_counts.max()}); lower --min-count"
            raise InputError.at(self.name, None, cause)

        chosen = _choose_vocabulary(types.strings, type_counts, len(known), settings)
        rare = np.delete(np.arange(len(types)), chosen)
        self._types = types.strings
        self._type_of_rank = np.concatenate([chosen, rare])
        rank_of_type = np.empty(len(types), np.int32)
        rank_of_type[self._type_of_rank] = np.arange(len(types))
        self._rank_of_spelling: Ints = rank_of_type[type_of_spelling]

        self.size = len(chosen)
        self.words = self.spell(np.arange(self.size))
        self.counts: Longs = type_counts[chosen]
        self.inflections = Inflections([], np.zeros(0, np.int32), np.zeros(0, np.int64))
        if forms is not None:
            self.inflections = self._choose_inflections(forms, rank_of_type, settings.min_count)

    def __len__(self) -> int:
        return len(self.stored)

    def __getitem__(self, index: int) -> Block:
        block = Block.from_arrays(self.stored.arrays(index))
        return block._replace(words=self._rank_of_spelling.take(block.words))

    @property
    def block_sizes(self) -> list[int]:
        """The number of words in each block."""
        return [int(words) for words in self.stored.block_words]

    def spell(self, ranks: Array) -> list[str]:
        """Look up the words that have these ranks."""
        return list(self._types.take(self._type_of_rank[ranks]))

    def no_pairs_error(self, also: str = "") -> InputError:
        """Make the error for a corpus that gives no example. `also` continues its advice."""
        cause = f"no word of the vocabulary has a context in its sentence; give more text, or lower --min-count{also}"
        return InputError.at(self.name, None, cause)

    def _choose_inflections(self, forms: FormCounts, rank_of_type: Ints, min_count: int) -> Inflections:
        """List, by falling count, the frequent forms that are not in the vocabulary but whose lemmas are."""
        lemma_ranks = rank_of_type[forms.lemmas]
        chosen = np.flatnonzero((rank_of_type >= self.size) & (lemma_ranks < self.size) & (forms.counts >= min_count))
        found = Inflections(list(self._types.take(chosen)), lemma_ranks[chosen], forms.counts[chosen])
        return found.take(by_falling_count(found.forms, found.counts))

    def _count(self) -> tuple[Longs, Longs]:
        """Count each stored spelling and each label."""
        spellings = np.zeros(len(self.stored.vocabularies[WORDS]), np.int64)
        labels = np.zeros(len(self.labels), np.int64)
        for index in range(len(self.stored)):
            words, _, arcs = Block.from_arrays(self.stored.arrays(index))
            np.add.at(spellings, words[arcs[:, TARGET]] if self.one_way else words, 1)
            np.add.at(labels, arcs[:, LABEL] >> 1, 1)
        return spellings, labels


def by_falling_count(names: list[str], counts: Longs) -> Longs:
    """Return the order that sorts by falling count, and ties by name."""
    by_name = np.array(sorted(range(len(names)), key=names.__getitem__), np.int64)
    return by_name[np.argsort(-counts[by_name], kind="stable")]


def _choose_vocabulary(types: Strings, counts: Longs, known: int, settings: Settings) -> Longs:
    """List the first `known` types, and then the frequent ones among the rest."""
    frequent = known + np.flatnonzero(counts[known:] >= settings.min_count)
    ranked = frequent[by_falling_count(list(types.take(frequent)), counts[frequent])]
    if settings.max_words is not None:
        ranked = ranked[: max(settings.max_words - known, 0)]
    return np.concatenate([np.arange(known), ranked])


def _intern_pairs(
    spellings: Strings, counts: Longs, normalization: Normalization, types: Vocabulary
) -> tuple[Ints, FormCounts]:
    """Add the lemma and the form of each spelling to `types`. Return the lemmas' numbers, and the forms' counts."""
    known = len(types)
    lemmas, forms = (_intern_normalized(words, normalization, types).astype(np.int64) for words in unpaired(spellings))

    def count(lemmas: Longs) -> tuple[FormCounts, Longs]:
        found = FormCounts.of(lemmas, forms, counts, len(types))
        return found, found.true_lemmas(np.bincount(lemmas, counts, len(types)).astype(np.int64), known)

    # The rare lemma "spoke" joins "speak", but its form "spokes" must not follow it. That stands for itself.
    _, true_lemmas = count(lemmas)
    lemmas = np.where(true_lemmas[lemmas] == lemmas, lemmas, forms)
    form_counts, true_lemmas = count(lemmas)
    return true_lemmas[lemmas].astype(np.int32), form_counts._replace(lemmas=true_lemmas[form_counts.lemmas])


def _intern_normalized(spellings: Strings, normalization: Normalization, types: Vocabulary) -> Ints:
    """Add the normal form of each spelling to `types`, and return its number there.

    Most spellings are ASCII without digits, and at most need lower-casing; only the others become Python objects.
    """
    data, offsets = spellings.data, spellings.offsets
    is_special_byte = data >= 128
    if normalization.numbers:
        is_special_byte |= (data >= ord("0")) & (data <= ord("9"))
    special = np.unique(np.searchsorted(offsets, np.flatnonzero(is_special_byte), "right") - 1)

    if normalization.lowercase:
        data = as_bytes(data.tobytes().lower())
    plain_starts = offsets[:-1].copy()
    plain_starts[special] = MISSING
    numbers = types.add_spans(data, plain_starts, offsets[1:])
    numbers[special] = types.add(Strings.of(map(normalization.apply, spellings.take(special))))
    return numbers
