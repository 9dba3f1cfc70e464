"""Which inflected forms belong to which lemma, from a corpus that stores each word as its lemma and its form."""

from typing import NamedTuple

import numpy as np

from arcvec.native.arrays import Longs
from arcvec.text.joining import Field, join_rows
from arcvec.text.strings import Column, Strings

_SEPARATOR = "\t"  # No field of CoNLL-U can hold it.
_LEAST_OWN_SHARE = 0.1  # A lemma that is rarer than this beside the same form of another one is the lemmatiser's slip.


def paired(lemmas: Column, forms: Column) -> Column:
    """Spell each word as its lemma and its form. `unpaired` takes them apart again."""
    return Column(np.arange(len(lemmas), dtype=np.int32), join_rows([Field(lemmas, _SEPARATOR), Field(forms)]))


def unpaired(spellings: Strings) -> tuple[Strings, Strings]:
    """Give the lemma and the form of each spelling. One that is no pair, as in a pair file, is both."""
    parts = [spelling.partition(_SEPARATOR) for spelling in spellings]
    return Strings.of(lemma for lemma, _, _ in parts), Strings.of(form or lemma for lemma, _, form in parts)


class FormCounts(NamedTuple):
    """For each word type: the lemma that it most often has as a form, and how often. That is itself if it has none."""

    lemmas: Longs
    counts: Longs

    @classmethod
    def of(cls, lemmas: Longs, forms: Longs, counts: Longs, types: int) -> "FormCounts":
        """Count from pairs of a lemma's type and a form's type, which may be repeated."""
        keys, key_of_pair = np.unique(forms.astype(np.int64) * types + lemmas, return_inverse=True)
        totals = np.bincount(key_of_pair, counts).astype(np.int64)
        forms, lemmas = np.divmod(keys, types)
        order = np.lexsort((lemmas != forms, -totals, forms))
        commonest = order[np.diff(forms[order], prepend=-1) != 0]
        found = cls(np.arange(types), np.zeros(types, np.int64))
        found.lemmas[forms[commonest]] = lemmas[commonest]
        found.counts[forms[commonest]] = totals[commonest]
        return found

    def true_lemmas(self, lemma_counts: Longs, known: int) -> Longs:
        """Map each type to itself or, if it is seldom a lemma and mostly a form, to that form's lemma.

        So the odd lemma "drinks" counts as "drink", while "rose" stays apart from "rise". The first `known` all stay.
        """
        types = np.arange(len(self.lemmas))
        is_slip = (lemma_counts < _LEAST_OWN_SHARE * self.counts) & (types >= known)
        lemmas = np.where(is_slip, self.lemmas, types)
        while (lemmas != lemmas[lemmas]).any():  # Each step leads to a commoner lemma, so there is no cycle.
            lemmas = lemmas[lemmas]
        return lemmas
