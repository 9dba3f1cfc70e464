"""Skip-gram and CBOW."""

from collections.abc import Iterator

import numpy as np

from arcvec.native.arrays import Floats, Hashes, Ints, Longs, aligned_zeros
from arcvec.native.jit import inline, kernel
from arcvec.native.lanes import LANES, fma, load, prefetch, splat, store
from arcvec.native.random import random_below
from arcvec.native.simd import axpy
from arcvec.vectors.contexts import reach
from arcvec.vectors.corpus.corpus import Corpus
from arcvec.vectors.epochs import Stretch
from arcvec.vectors.methods import Cbow, SkipGram
from arcvec.vectors.sampling.model import SamplingTrainer
from arcvec.vectors.sampling.update import update_many, update_one
from arcvec.vectors.vectors import Vectors

_LOOK_AHEAD = 6  # Words


class WindowTrainer(SamplingTrainer):
    """As in word2vec, the words of a window are the inputs, and they predict the word at its centre."""

    def __init__(self, corpus: Corpus, settings: SkipGram | Cbow, seed: int, old: Vectors | None = None) -> None:
        super().__init__(corpus, settings, corpus.counts, seed, old)
        self._settings = settings

    def train(self, stretch: Stretch) -> Iterator[int]:
        settings = self._settings
        words, bounds, _ = self.subsampler.words(self.corpus[stretch.block], stretch.state)
        skip_gram = isinstance(settings, SkipGram)
        left, right = reach(settings.window, settings.sides)
        if skip_gram:  # `sides` says where an input's contexts lie, and here the centre is the context.
            left, right = right, left
        most = min(settings.batch, left + right) if skip_gram else left + right
        per_word = -(-(left + right) // most)
        scratch = aligned_zeros((most + 1) * LANES)
        starts, hidden = np.empty(most, np.int64), aligned_zeros((2, self.inputs.shape[1]))
        for part, rate, fall in stretch.slices(len(words), self.work * (per_word + (left + right) / 10)):
            windows = np.empty((per_word * (part.stop - part.start), 3), np.int32)
            shape = left, right, not settings.fixed_window, most
            windows = windows[: cut_windows(bounds, part.start, part.stop, *shape, stretch.state, windows)]
            rows = self.noise.draw(words.take(windows[:, 0]), stretch.state, 1 if skip_gram else settings.batch)
            common = self.inputs, self.outputs, words, windows, rows, rate + part.start * fall, fall, scratch
            if skip_gram:
                skip_gram_steps(*common, starts)
            else:
                cbow_steps(*common, starts, hidden[0], hidden[1])
            yield len(windows)


@kernel
def cut_windows(
    bounds: Ints, first: int, last: int, left: int, right: int, dynamic: bool, most: int, state: Hashes, windows: Ints
) -> int:
    """Write (centre, start, end) for the centres `first:last`, in runs of at most `most` words beside the centre.

    A dynamic window is as likely to have any length from one up. Returns the number of runs.
    """
    count = sentence = 0
    for centre in range(first, last):
        while bounds[sentence + 1] <= centre:
            sentence += 1
        shrink = random_below(state, max(left, right)) if dynamic else 0
        start = max(centre - max(left - shrink, 0), bounds[sentence])
        end = min(centre + max(right - shrink, 0) + 1, bounds[sentence + 1])
        while end - start > (start <= centre < end):
            stop = min(start + most + (start <= centre <= start + most), end)
            windows[count, 0], windows[count, 1], windows[count, 2] = centre, start, stop
            count, start = count + 1, stop
    return count


@kernel
def skip_gram_steps(
    inputs: Floats,
    outputs: Floats,
    words: Ints,
    windows: Ints,
    rows: Ints,
    rate: float,
    fall: float,
    scratch: Floats,
    starts: Longs,
) -> None:
    """The words of each run share its negatives. The rate at a centre is `rate - centre * fall`."""
    width = inputs.shape[1]
    for example in range(len(windows)):
        centre, count = windows[example, 0], _locate(words, windows, example, width, starts)
        upcoming = words[min(centre + _LOOK_AHEAD, len(words) - 1)] * width
        update_many(inputs, starts, count, upcoming, outputs, rows, example, rate - centre * fall, scratch)


@kernel
def cbow_steps(
    inputs: Floats,
    outputs: Floats,
    words: Ints,
    windows: Ints,
    rows: Ints,
    rate: float,
    fall: float,
    scratch: Floats,
    starts: Longs,
    mean: Floats,
    change: Floats,
) -> None:
    """The mean of each window predicts its centre; as in word2vec, each of its words takes the mean's whole step."""
    width = inputs.shape[1]
    for example in range(len(windows)):
        centre = windows[example, 0]
        upcoming = words[min(centre + _LOOK_AHEAD, len(words) - 1)] * width
        count = _locate(words, windows, example, width, starts)
        share, odd_share = splat(1 / count), splat((count & 1) / count)
        for j in range(0, width, LANES):
            prefetch(inputs, upcoming + j)
            store(mean, j, odd_share * load(inputs, starts[0] + j))
            store(change, j, splat(0))
        for i in range(count & 1, count, 2):
            a, b = starts[i], starts[i + 1]
            for j in range(0, width, LANES):
                store(mean, j, fma(share, load(inputs, a + j) + load(inputs, b + j), load(mean, j)))
        update_one(mean, 0, outputs, rows, example, rate - centre * fall, change, scratch)
        for i in range(count):
            axpy(1, change, 0, inputs, starts[i], width)


@inline
def _locate(words: Ints, windows: Ints, example: int, width: int, starts: Longs) -> int:
    """Write where the input vectors of a run's words start, and return their number."""
    centre, start, end = windows[example, 0], windows[example, 1], windows[example, 2]
    holds_centre = start <= centre < end
    count: int = end - start - holds_centre
    for i in range(count):
        starts[i] = words[start + i + (holds_centre & (start + i >= centre))] * width
    return count
