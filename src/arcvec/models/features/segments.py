"""How sentences go through an encoder: in batches of like length, and a very long one in segments."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arcvec.models.features.parses import Parses
from arcvec.native.arrays import Array, Bools, Ints, Longs, offsets_of, ranges

SEGMENT = 400  # Words. Scores are quadratic, so a longer sentence is parsed in parts, whose trees are then joined.
BATCH_WORDS = 1800
_JOINING_SURPRISAL = 5


class Batch(NamedTuple):
    """Sequences of like length, end to end."""

    sequences: Longs  # Their numbers
    rows: Longs  # Their words' places in the document
    bounds: Ints  # Within the batch


def sorted_batches(
    starts: Array, lengths: Array, wanted: Bools | None = None, batch_words: int = BATCH_WORDS
) -> Iterator[Batch]:
    """Group the sequences that have these starts and lengths, or the `wanted` ones, shortest first."""
    order = lengths.argsort(kind="stable")
    if wanted is not None:
        order = order[wanted[order]]
    if not len(order):
        return
    words_before = offsets_of(lengths[order])[:-1]
    firsts = words_before.searchsorted(np.arange(0, words_before[-1] + 1, batch_words)).tolist()
    for first, end in pairwise(dict.fromkeys([*firsts, len(order)])):  # A long sequence can make a first repeat.
        chosen = order[first:end]
        yield Batch(chosen, ranges(starts[chosen], lengths[chosen]), offsets_of(lengths[chosen]).astype(np.int32))


def segment_bounds(bounds: Ints) -> Ints:
    """Add bounds that cut each overlong sentence into equal segments."""
    cuts = []
    for sentence in (bounds[1:] - bounds[:-1] > SEGMENT).nonzero()[0].tolist():
        start, end = bounds[sentence : sentence + 2].tolist()
        cuts.append(np.linspace(start, end, 1 + math.ceil((end - start) / SEGMENT)))
    return np.unique(np.concatenate([bounds, *cuts]).astype(np.int32)) if cuts else bounds


def join_segments(parses: Parses, segments: Ints, bounds: Ints, label: int) -> Parses:
    """Make one tree of each cut sentence: the root of each later segment hangs from that of the first, by `label`."""
    first_segments = np.searchsorted(segments, bounds)
    heads, labels, surprisal = parses.heads[0], parses.labels[0], parses.surprisal[0]
    for sentence in np.flatnonzero(np.diff(first_segments) > 1).tolist():
        edges = segments[first_segments[sentence] : first_segments[sentence + 1] + 1].tolist()
        root_id = 1 + int(np.argmin(heads[edges[0] : edges[1]]))
        for start, end in pairwise(edges[1:]):
            own_root = start + int(np.argmin(heads[start:end]))
            heads[start:end] += start - edges[0]
            heads[own_root] = root_id
            labels[own_root] = label
            surprisal[own_root] = _JOINING_SURPRISAL
        parses.scores[1:, first_segments[sentence]] = -np.inf  # It has no other trees.
    return parses._replace(scores=parses.scores[:, first_segments[:-1]])


def joining_label(inner_labels: Sequence[str]) -> str:
    """Choose the label of the arcs that join segments."""
    for label in ("parataxis", "dep"):
        if label in inner_labels:
            return label
    return inner_labels[0]
