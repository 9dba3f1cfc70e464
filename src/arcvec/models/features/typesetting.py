"""Other ways to set the same words, which users' text has and treebanks mostly lack. Trees stay as they are."""

import numpy as np

from arcvec.native.arrays import Array, Longs
from arcvec.text.misc import map_values
from arcvec.text.strings import Column

# Curly quotes need no entry, since they are spelt as straight ones.
_BOOK = {"--": "—", "---": "–", "...": "…", "(": "[", ")": "]"}
_CODE = {"(": "{", ")": "}", '"': "`"}
_SHARES = (0.25, 0.04, 0.06, 0.06, 0.03)  # Of the sentences: book, code, lower case, Title Case and UPPER CASE
_FIRST_HEADLINE_STYLE = 4
_LONGEST_HEADLINE = 14


def variants(forms: Column) -> Column:
    """The words as they are, then all again in each style."""
    return Column.concatenate(
        [
            forms,
            map_values(forms, lambda form: _BOOK.get(form, form)),
            map_values(forms, lambda form: _CODE.get(form, form)),
            map_values(forms, str.lower),
            map_values(forms, lambda form: form.capitalize() if form.islower() and len(form) > 2 else form),
            map_values(forms, str.upper),
        ]
    )


def draw_styles(lengths: Array, random: np.random.Generator) -> Longs:
    """For each word of sentences of these lengths, which copy in `variants` to take."""
    styles = random.choice(1 + len(_SHARES), len(lengths), p=[1 - sum(_SHARES), *_SHARES])
    is_too_long = (styles >= _FIRST_HEADLINE_STYLE) & (lengths > _LONGEST_HEADLINE)
    return np.repeat(np.where(is_too_long, 0, styles), lengths)
