"""The heads of a document's words, and checks that those of each sentence form a tree."""

import numpy as np

from arcvec.errors import InputError
from arcvec.native.arrays import Array, Bools, Ints, Longs, offsets_of
from arcvec.text.document import Document


def word_ids(doc: Document) -> Array:
    return np.arange(1, doc.word_count + 1) - np.repeat(doc.bounds[:-1], np.diff(doc.bounds))


def head_rows(heads: Ints, bounds: Ints) -> Ints:
    """-1 for the root, and for a word without a head."""
    return np.where(heads > 0, np.repeat(bounds[:-1], np.diff(bounds)) + heads - 1, -1).astype(np.int32)


def root_counts(doc: Document) -> Longs:
    """The number of words with head 0 in each sentence."""
    return _per_sentence(doc, doc.head == 0)


def has_heads(doc: Document) -> Bools:
    """The sentences in which every word has a head."""
    complete: Bools = _per_sentence(doc, doc.head < 0) == 0
    return complete


def sentence_error(doc: Document, sentence: int, cause: str) -> InputError:
    """An error, or the text for a warning, that names the file and the line of the sentence's first word."""
    return _word_error(doc, int(doc.bounds[sentence]), cause)


def tree_faults(doc: Document) -> dict[int, InputError]:
    """By sentence, in order: a head outside the sentence, or a cycle. Missing heads and several roots pass."""
    lengths = np.diff(doc.bounds)
    sentence = np.repeat(np.arange(doc.sentence_count), lengths)
    outside = doc.head > lengths[sentence]
    top = doc.word_count
    parent = np.append(np.where((doc.head <= 0) | outside, top, doc.bounds[sentence] + doc.head - 1), top)
    ancestor = parent
    for _ in range(int(lengths.max(initial=0)).bit_length()):
        ancestor = ancestor[ancestor]  # In the end, every word has reached the top or is going round a cycle.
    faulty = np.append(outside, False)
    faulty[ancestor] = True
    faults = {}
    for row in np.flatnonzero(faulty[:top]).tolist():
        if (index := int(sentence[row])) not in faults:
            first = int(doc.bounds[index])
            if outside[row]:
                cause = f"the head {doc.head[row]} is outside this sentence of {lengths[index]} words"
            else:
                cause = f"the heads form a cycle ({_cycle(parent, row, first)})"
            faults[index] = _word_error(doc, row, cause)
    return faults


def check_trees(doc: Document) -> None:
    """Raise the first of `tree_faults`."""
    for fault in tree_faults(doc).values():
        raise fault


def _cycle(parent: Array, start: int, first: int) -> str:
    rows = [start, parent[start]]
    while rows[-1] != start and len(rows) < 10:
        rows.append(parent[rows[-1]])
    return " -> ".join(str(row - first + 1) for row in rows) + ("" if rows[-1] == start else " -> ...")


def _per_sentence(doc: Document, chosen: Array) -> Longs:
    return np.diff(offsets_of(chosen)[doc.bounds])


def _word_error(doc: Document, row: int, cause: str) -> InputError:
    source = doc.source or doc.id or "the document"
    if doc.line is None:
        return InputError.at(f"{source}, sentence {np.searchsorted(doc.bounds, row, 'right')}", None, cause)
    if doc.files:  # Several files in one Document
        source = next(name for name, first in reversed(doc.files) if first <= row)
    return InputError.at(source, int(doc.line[row]), cause)
