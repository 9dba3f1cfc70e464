"""The probability that an arc is right: a logistic regression, fitted on dev, over the parser's own doubts."""

import numpy as np

from arcvec.native.arrays import Array, Bools, Floats, Ints
from arcvec.syntax.parser.beam import ATTACHING, ON_STACK, Parses

SIGNALS = 6
_PENALTY = 1.0
_NEWTON_STEPS = 12


def _signals(parses: Parses, bounds: Ints) -> Array:
    """(words, SIGNALS)."""
    heads, doubt, lengths = parses.heads[0], parses.doubt[0].astype(np.float64), np.diff(bounds)
    words = np.arange(len(heads))
    head_rows = np.where(heads > 0, np.repeat(bounds[:-1], lengths) + heads - 1, words)
    of_sentence = np.repeat(np.clip(-parses.scores[0], 0, 50), lengths)
    doubts = [doubt[:, ATTACHING], doubt[:, ON_STACK], doubt[head_rows, ON_STACK], of_sentence]
    return np.column_stack([np.ones(len(heads)), *np.log(np.array(doubts) + 1e-3), np.log1p(abs(head_rows - words))])


def _probability(logits: Array) -> Array:
    probability: Array = 0.5 + 0.5 * np.tanh(logits / 2)
    return probability


def confidences(weights: Floats, parses: Parses, bounds: Ints) -> Floats:
    """`weights` has one entry for each signal, then one for each label."""
    logits = (_signals(parses, bounds) * weights[:SIGNALS]).sum(axis=1) + weights[SIGNALS + parses.labels[0]]
    return _probability(logits).astype(np.float32)


def calibrate(parses: Parses, bounds: Ints, is_right: Bools, label_count: int) -> Floats:
    inputs = np.column_stack([_signals(parses, bounds), np.eye(label_count)[parses.labels[0]]])
    weights = np.zeros(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        predicted = _probability(inputs @ weights)
        curvature = (inputs.T * (predicted * (1 - predicted))) @ inputs + _PENALTY * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, inputs.T @ (predicted - is_right) + _PENALTY * weights)
    return weights.astype(np.float32)
