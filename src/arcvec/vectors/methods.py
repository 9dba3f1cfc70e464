"""The settings of each way to make word vectors, and their presets.

An option that is declared here is a flag of `arcvec embed`, a keyword of `arcvec.embed` and a key in studies.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from arcvec.errors import MAX_DIM, SettingError, require_choice, warn
from arcvec.options import Checked, declared_options, given_options, option
from arcvec.vectors.normalization import Normalization

MAX_WINDOW = 1000

_MAX_WEIGHT = 10
_POSITIVE = (1e-12, 1e12)


@dataclass(frozen=True, kw_only=True)
class Settings(Checked):
    """What every method has."""

    dim: int = option(100, "Dimensions.", between=(1, MAX_DIM), default_help="100")
    min_count: int = option(5, "Leave out rarer words.", at_least=1, default_help="5")
    max_words: int | None = option(None, "Keep only this many of the most frequent words.", at_least=1)
    keep_case: bool = option(False, "Do not lower-case.")
    merge_numbers: bool = option(False, "Count all numbers as one word.", default_help="for rsv, hpca, random")
    lemmas: bool = option(False, "Use lemmas instead of forms.")
    inflections: bool = option(False, "With lemmas: also list each inflected form, with its lemma's vector.")

    @property
    def normalization(self) -> Normalization:
        """What is done to a word before it is counted."""
        return Normalization(lowercase=not self.keep_case, numbers=self.merge_numbers)

    @property
    def lists_inflections(self) -> bool:
        """Whether the forms are needed beside the lemmas."""
        return self.lemmas and self.inflections

    @property
    def needs_arcs(self) -> bool:
        """Whether the contexts come from dependency trees."""
        return False


@dataclass(frozen=True, kw_only=True)
class InWindow(Settings):
    """For methods whose contexts can be the words nearby."""

    window: int = option(
        5, "Words on a side.", between=(1, MAX_WINDOW), default_help="rsv, hpca 1; sg, cbow 5; glove 10"
    )
    sides: str = option(
        "both",
        "Where the window lies.",
        choices=("left", "right", "both", "separate"),
        default_help="rsv, hpca left; both",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sides == "separate" and not isinstance(self, Spectral):
            raise SettingError("only rsv and hpca can keep the sides separate; choose left, right or both")


@dataclass(frozen=True, kw_only=True)
class OnArcs(Settings):
    """For methods whose contexts can come from dependency arcs."""

    collapse: bool = option(False, "Arcs: move prepositions into the labels.")
    enhanced: bool = option(False, "Arcs: use enhanced graphs, from DEPS or else made from the trees.")

    @property
    def needs_arcs(self) -> bool:
        return True


@dataclass(frozen=True, kw_only=True)
class Scaled(Settings):
    """For the methods of the RSV paper that give their vectors a chosen spread, its lambda."""

    scale: float = option(
        0.1, "rsv, hpca: lambda, the standard deviation; random: the variance.", between=_POSITIVE, default_help="0.1"
    )


@dataclass(frozen=True, kw_only=True)
class Random(Scaled):
    """Gaussian noise, as a baseline."""

    merge_numbers: bool = True


@dataclass(frozen=True, kw_only=True)
class Spectral(Scaled, OnArcs, InWindow):
    """For the methods that take the SVD of a matrix of co-occurrence probabilities."""

    merge_numbers: bool = True
    window: int = 1
    sides: str = "left"
    contexts: str = option(
        "window", "rsv, hpca: the kind of context.", choices=("window", "dependency"), default_help="window"
    )
    max_contexts: int = option(
        10_000, "rsv, hpca: how many of the most frequent contexts.", at_least=1, default_help="10000"
    )
    probability: str = option(
        "context",
        "rsv, hpca: p(context|word) or p(word|context).",
        choices=("context", "word"),
        default_help="rsv context; hpca word",
    )
    exponent: float = option(
        0.0, "rsv, hpca: weigh dimensions by this power of the singular values.", between=(-4, 4), default_help="0"
    )
    iterations: int | None = option(
        None, "rsv, hpca: power iterations of the SVD.", between=(0, 1000), default_help="by the matrix's size"
    )

    @property
    def needs_arcs(self) -> bool:
        return self.contexts == "dependency"


@dataclass(frozen=True, kw_only=True)
class Rsv(Spectral):
    """Real-valued syntactic word vectors."""

    transform: str = option(
        "piecewise",
        "rsv: the function that is applied to the probabilities.",
        choices=("piecewise", "root", "boxcox", "tanh", "log"),
        default_help="piecewise",
    )
    degree: int = option(7, "rsv: the transformation's n.", between=(1, 100), default_help="7")
    threshold: float = option(
        1e-7, "rsv: theta, where the piecewise transformation changes.", between=(0, 1), default_help="1e-7"
    )


@dataclass(frozen=True, kw_only=True)
class Hpca(Spectral):
    """Hellinger PCA."""

    probability: str = "word"


@dataclass(frozen=True, kw_only=True)
class Iterative(Settings):
    """For the methods that learn by gradient steps."""

    epochs: int | None = option(None, "Passes over the corpus.", at_least=1, default_help="by its size")
    rate: float = option(
        0.025, "Learning rate at the start.", between=_POSITIVE, default_help="0.025; cbow, glove 0.05"
    )

    def epochs_for(self, tokens: int) -> int:
        """Choose the epochs: by default 15 for a million tokens, 8 for 10M, 4 for 100M and 2 for a billion."""
        by_size = round(15 * math.pow(1e6 / tokens, 0.28))
        return self.epochs or min(max(by_size, 1), 20)


@dataclass(frozen=True, kw_only=True)
class Glove(Iterative, InWindow):
    """GloVe."""

    rate: float = 0.05
    window: int = 10
    x_max: float = option(
        100.0, "glove: the count at which the weight stops growing.", between=_POSITIVE, default_help="100"
    )
    alpha: float = option(0.75, "glove: the weight's exponent.", between=(0, 4), default_help="0.75")

    def epochs_for(self, tokens: int) -> int:
        return self.epochs or max(4 * super().epochs_for(tokens), 15)


@dataclass(frozen=True, kw_only=True)
class Sampling(Iterative):
    """For the methods that learn by negative sampling."""

    negative: int = option(5, "Negative samples for each example.", between=(1, 1000), default_help="5; dm 20")
    hold: float = option(
        0.0, "The share of the first epoch before the rate falls.", between=(0, 0.95), default_help="0; cbow 0.75"
    )
    sample: float | None = option(
        None, "Thin out words more frequent than this; 0 keeps all.", between=(0, 1), default_help="by the size"
    )
    random_outputs: bool = option(True, "Start the output vectors at random, not at zero.", default_help="on")

    def sample_for(self, tokens: int) -> float:
        """Choose the subsampling threshold: by default 1e-3 for a million tokens, and 1e-4 from ten million."""
        if self.sample is not None:
            return self.sample
        return min(max(1000 / tokens, 1e-4), 1)  # A small corpus has no words to spare.


@dataclass(frozen=True, kw_only=True)
class Batched(Sampling):
    """For the sampling methods that can share work between examples."""

    batch: int = option(
        1,
        "sg, cbow, dm: examples that share work; 1 is the papers' update.",
        between=(1, 1024),
        default_help="sg 10; cbow 3; dm 32",
    )


@dataclass(frozen=True, kw_only=True)
class Word2Vec(Batched, InWindow):
    """For skip-gram and CBOW."""

    fixed_window: bool = option(False, "sg, cbow: never shorten the window.")


@dataclass(frozen=True, kw_only=True)
class SkipGram(Word2Vec):
    """Skip-gram."""

    batch: int = 10  # The most pairs of a window that share their negatives


@dataclass(frozen=True, kw_only=True)
class Cbow(Word2Vec):
    """The continuous bag of words."""

    rate: float = 0.05
    hold: float = 0.75  # One epoch at a falling rate leaves it far from trained.
    batch: int = 3  # Successive windows that share their negatives


@dataclass(frozen=True, kw_only=True)
class SgDep(Sampling, OnArcs):
    """Skip-gram on arcs, without their labels."""


@dataclass(frozen=True, kw_only=True)
class Lg(Sampling, OnArcs):
    """Levy and Goldberg's skip-gram on labelled arcs."""


@dataclass(frozen=True, kw_only=True)
class Dm(Batched, OnArcs):
    """The dependency-matrix model."""

    negative: int = 20  # They cost little beside the matrices.
    batch: int = 32  # The most targets that share one update of a label's matrix
    two_arc_paths: bool = option(False, "dm: train on paths of two arcs too.")
    tied: bool = option(False, "dm: use the input vectors as the output vectors too.")
    weights: str = option("", "dm: how often to train on each relation's arcs, as in conj=3,punct=0.1.")
    nearby: float = option(0.0, "dm: also pair each word with this many words nearby.", between=(0, 10))
    whiten: float = option(
        0.0, "dm: at the end, divide each principal component by this power of its variance.", between=(0, 0.5)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _parse_weights(self.weights)

    @property
    def weight_of_label(self) -> dict[str, float]:
        """The labels that `weights` names, with their weights."""
        return _parse_weights(self.weights)


def _parse_weights(text: str) -> dict[str, float]:
    weights = {}
    for entry in filter(str.strip, text.split(",")):
        label, _, number = entry.partition("=")
        try:
            weight = float(number)
        except ValueError:
            weight = math.nan
        if not label.strip() or not 0 <= weight <= _MAX_WEIGHT:
            raise SettingError(
                f"weights takes labels with numbers from 0 to {_MAX_WEIGHT}, as in conj=3, not {entry!r}"
            )
        weights[label.strip()] = weight
    return weights


METHODS: dict[str, type[Settings]] = {
    "rsv": Rsv,
    "hpca": Hpca,
    "glove": Glove,
    "sg": SkipGram,
    "cbow": Cbow,
    "sgdep": SgDep,
    "lg": Lg,
    "dm": Dm,
    "random": Random,
}
EMBED_OPTIONS = declared_options(*METHODS.values())
SETTING_NAMES = frozenset(EMBED_OPTIONS)

_WORD2VEC = {"batch": 1, "hold": 0.0, "random_outputs": False}
_RSV_PAPER = {"dim": 100, "min_count": 100, "merge_numbers": True}
_RSV_WORD2VEC = {**_RSV_PAPER, "window": 1, "epochs": 10, "negative": 5, "sample": 1e-3, **_WORD2VEC}
_DM_PAPER = {
    "dim": 300,
    "min_count": 100,
    "negative": 20,
    "sample": 0.0,
    "rate": 0.025,
    "epochs": 1,
    "random_outputs": False,
}
_MEANING = {  # What won on the dev sets of SimVerb and RELPRON, and on WordSim-353
    "lemmas": True,
    "inflections": True,
    "merge_numbers": True,
    "enhanced": True,
    "weights": "conj=3,aux=0.1,case=0.1,cc=0.1,cop=0.1,det=0.1,flat=0.1,mark=0.1,nummod=0.1,punct=0.1",
    "nearby": 0.5,
    "tied": True,
    "whiten": 0.25,
    "dim": 160,
    "min_count": 15,
    "negative": 11,
    "sample": 5e-5,
    "rate": 0.006,
    "epochs": 6,
}
PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "rsv-paper": {
        "rsv": {**_RSV_PAPER, "iterations": 1},
        "hpca": {**_RSV_PAPER, "iterations": 1},
        "glove": {**_RSV_PAPER, "window": 1, "sides": "left", "epochs": 50},
        "sg": {**_RSV_WORD2VEC, "rate": 0.025},
        "cbow": {**_RSV_WORD2VEC, "rate": 0.05},
        "random": {**_RSV_PAPER, "dim": 50},
    },
    "dm-paper": {
        "dm": {**_DM_PAPER, "batch": 1},
        "lg": _DM_PAPER,
        "sgdep": _DM_PAPER,
        "sg": {**_DM_PAPER, "negative": 15, "window": 5, **_WORD2VEC},
    },
    "meaning": {"dm": _MEANING},
}


def settings_for(method: str, preset: str | None, given: Mapping[str, Any]) -> Settings:
    """Make a method's settings from its defaults, then the preset, then each given value that is not None."""
    require_choice("method", method, METHODS)
    values = {}
    if preset is not None:
        require_choice(f"the preset for {method}", preset, [name for name in PRESETS if method in PRESETS[name]])
        values.update(PRESETS[preset][method])
    given = given_options("embed", given, EMBED_OPTIONS)
    own_names = {field.name for field in fields(METHODS[method])}
    values.update({name: value for name, value in given.items() if name in own_names})
    settings = METHODS[method](**values)

    of_other_contexts = {"window", "sides"} if settings.needs_arcs else {"collapse", "enhanced"}
    used = own_names - of_other_contexts - (set() if settings.lemmas else {"inflections"})
    unused = sorted(name for name, value in given.items() if name not in used and value is not False)
    if unused:
        warn(f"{method} does not use {', '.join(unused)} here; ignored")
    return settings
