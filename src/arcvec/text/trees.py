"""The heads of a document's words, and checks that those of each sentence form a tree."""

import numpy as np

from arcvec.errors import InputError
from arcvec.native.arrays import Array, Bools, Ints, Longs, offsets_of
from arcvec.text.document import Document


def main_label(label: str) -> str:
    """Cut the subtype off a dependency label."""
    return label.partition(":")[0]


def word_ids(doc: Document) -> Array:
    """Return each word's id in its sentence, from 1."""
    return np.arange(1, doc.word_count + 1) - np.repeat(doc.bounds[:-1], np.diff(doc.bounds))


def head_rows(heads: Ints, bounds: Ints) -> Ints:
    """Return the row of each word's head in the document; -1 for a root, and for a word without a head."""
    sentence_starts = np.repeat(bounds[:-1], np.diff(bounds))
    return np.where(heads > 0, sentence_starts + heads - 1, -1).astype(np.int32)


def root_counts(doc: Document) -> Longs:
    """Count the words with head 0 in each sentence."""
    return _per_sentence(doc, doc.head == 0)


def has_heads(doc: Document) -> Bools:
    """Say for each sentence whether every word has a head."""
    complete: Bools = _per_sentence(doc, doc.head < 0) == 0
    return complete


def sentence_error(doc: Document, sentence: int, cause: str) -> InputError:
    """Make an error, or the text for a warning, that names the file and the line of the sentence's first word."""
    return word_error(doc, int(doc.bounds[sentence]), cause)


def tree_faults(doc: Document) -> dict[int, InputError]:
    """Find heads outside their sentences, and cycles. Missing heads and several roots pass.

    Return an error for the first fault of each sentence that has one, in order.
    """
    lengths = np.diff(doc.bounds)
    sentence_of = np.repeat(np.arange(doc.sentence_count), lengths)
    outside = doc.head > lengths[sentence_of]
    top = doc.word_count  # An extra row, which is its own parent and that of every word without a proper head
    parent = np.where((doc.head <= 0) | outside, top, doc.bounds[sentence_of] + doc.head - 1)
    parent = np.append(parent, top)

    # By pointer doubling, every word ends at the top or on a cycle.
    ancestor = parent
    for _ in range(int(lengths.max(initial=0)).bit_length()):
        ancestor = ancestor[ancestor]
    on_cycle = np.zeros(top + 1, np.bool_)
    on_cycle[ancestor] = True

    faults = {}
    for row in np.flatnonzero(outside | on_cycle[:top]).tolist():
        sentence = int(sentence_of[row])
        if sentence in faults:
            continue
        if outside[row]:
            cause = f"the head {doc.head[row]} is outside this sentence of {lengths[sentence]} words"
        else:
            cause = f"the heads form a cycle ({_cycle(parent, row, int(doc.bounds[sentence]))})"
        faults[sentence] = word_error(doc, row, cause)
    return faults


def check_trees(doc: Document) -> None:
    """Raise the first of `tree_faults`."""
    for fault in tree_faults(doc).values():
        raise fault


def _cycle(parent: Array, start: int, first: int) -> str:
    """Spell the cycle through a row as word ids, given the first row of its sentence."""
    rows = [start, parent[start]]
    while rows[-1] != start and len(rows) < 10:
        rows.append(parent[rows[-1]])
    return " -> ".join(str(row - first + 1) for row in rows) + ("" if rows[-1] == start else " -> ...")


def _per_sentence(doc: Document, chosen: Array) -> Longs:
    return np.diff(offsets_of(chosen)[doc.bounds])


def word_error(doc: Document, row: int, cause: str) -> InputError:
    """Make an error that names the file and the line of a word."""
    source = doc.source or doc.id or "the document"
    if doc.line is None:
        return InputError.at(f"{source}, sentence {np.searchsorted(doc.bounds, row, 'right')}", None, cause)
    if doc.files:  # Several files in one Document
        source = next(name for name, first in reversed(doc.files) if first <= row)
    return InputError.at(source, int(doc.line[row]), cause)
