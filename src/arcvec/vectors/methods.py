"""The settings of each way to make word vectors, and the papers' presets."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np

from arcvec.errors import MAX_DIM, ArgumentTypeError, SettingError, require_choice, require_range, warn
from arcvec.vectors.normalization import Normalization

MAX_WINDOW = 1000

_RANGES = {
    "dim": (1, MAX_DIM),
    "window": (1, MAX_WINDOW),
    "negative": (1, 1000),
    "batch": (1, 1024),
    "degree": (1, 100),
    "iterations": (0, 1000),
    "sample": (0, 1),
    "threshold": (0, 1),
    "hold": (0, 0.95),
    "alpha": (0, 4),
    "exponent": (-4, 4),
    **dict.fromkeys(("rate", "scale", "x_max"), (1e-12, 1e12)),
    **dict.fromkeys(("min_count", "max_words", "max_contexts", "epochs"), (1, math.inf)),
}
_CHOICES = {
    "contexts": ("window", "dependency"),
    "sides": ("left", "right", "both", "separate"),
    "probability": ("context", "word"),
    "transform": ("piecewise", "root", "boxcox", "tanh", "log"),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What every method has."""

    dim: int = 100
    min_count: int = 5
    max_words: int | None = None
    keep_case: bool = False
    merge_numbers: bool = False
    lemmas: bool = False

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _checked(field.name, getattr(self, field.name), field.type))
        if getattr(self, "sides", None) == "separate" and not isinstance(self, Spectral):
            raise SettingError("only rsv and hpca can keep the sides separate; choose left, right or both")

    @property
    def normalization(self) -> Normalization:
        return Normalization(lowercase=not self.keep_case, numbers=self.merge_numbers)

    @property
    def needs_arcs(self) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class OnArcs(Settings):
    collapse: bool = False
    enhanced: bool = False

    @property
    def needs_arcs(self) -> bool:
        return True


@dataclass(frozen=True, kw_only=True)
class Random(Settings):
    merge_numbers: bool = True
    scale: float = 0.1  # The variance


@dataclass(frozen=True, kw_only=True)
class Spectral(OnArcs):
    merge_numbers: bool = True
    contexts: str = "window"
    window: int = 1
    sides: str = "left"
    max_contexts: int = 10_000
    probability: str = "context"  # p(context | word); "word" is p(word | context)
    scale: float = 0.1  # The standard deviation
    exponent: float = 0.0
    iterations: int | None = None  # Power iterations of the SVD; None: more for a smaller matrix

    @property
    def needs_arcs(self) -> bool:
        return self.contexts == "dependency"


@dataclass(frozen=True, kw_only=True)
class Rsv(Spectral):
    transform: str = "piecewise"
    degree: int = 7
    threshold: float = 1e-7


@dataclass(frozen=True, kw_only=True)
class Hpca(Spectral):
    probability: str = "word"


@dataclass(frozen=True, kw_only=True)
class Iterative(Settings):
    epochs: int | None = None
    rate: float = 0.025

    def epochs_for(self, tokens: int) -> int:
        """By default 15 for a million tokens, 8 for ten million, 4 for a hundred million and 2 for a billion."""
        return self.epochs or min(max(round(15 * math.pow(1e6 / tokens, 0.28)), 1), 20)


@dataclass(frozen=True, kw_only=True)
class Glove(Iterative):
    rate: float = 0.05
    window: int = 10
    sides: str = "both"
    x_max: float = 100.0
    alpha: float = 0.75

    def epochs_for(self, tokens: int) -> int:
        return self.epochs or max(4 * super().epochs_for(tokens), 15)


@dataclass(frozen=True, kw_only=True)
class Sampling(Iterative):
    negative: int = 5
    hold: float = 0.0  # The share of the first epoch before the rate starts to fall
    sample: float | None = None
    random_outputs: bool = True  # Start O at random, not at zero: learning then begins at once.

    def sample_for(self, tokens: int) -> float:
        """By default 1e-3 for a million tokens and 1e-4 from ten million: a small corpus has no words to spare."""
        return min(max(1000 / tokens, 1e-4), 1) if self.sample is None else self.sample


@dataclass(frozen=True, kw_only=True)
class Windowed(Sampling):
    window: int = 5
    sides: str = "both"
    fixed_window: bool = False


@dataclass(frozen=True, kw_only=True)
class SkipGram(Windowed):
    batch: int = 10  # The most pairs of a window that share their negatives


@dataclass(frozen=True, kw_only=True)
class Cbow(Windowed):
    rate: float = 0.05
    hold: float = 0.75  # One epoch at a falling rate leaves it far from trained.
    batch: int = 3  # Successive windows that share their negatives


@dataclass(frozen=True, kw_only=True)
class SgDep(Sampling, OnArcs):
    pass


@dataclass(frozen=True, kw_only=True)
class Lg(Sampling, OnArcs):
    pass


@dataclass(frozen=True, kw_only=True)
class Dm(Sampling, OnArcs):
    negative: int = 20  # They cost little beside the matrices.
    batch: int = 32  # The most targets that share one update of a label's matrix
    two_arc_paths: bool = False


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
SETTING_NAMES = frozenset(field.name for method in METHODS.values() for field in fields(method))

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
}


def settings_for(method: str, preset: str | None, given: Mapping[str, Any]) -> Settings:
    """The method's defaults, then the preset, then each given value that is not None."""
    require_choice("method", method, METHODS)
    chosen = {}
    if preset is not None:
        require_choice(f"the preset for {method}", preset, [name for name in PRESETS if method in PRESETS[name]])
        chosen.update(PRESETS[preset][method])
    for name in given.keys() - SETTING_NAMES:
        alike = difflib.get_close_matches(name, SETTING_NAMES, 1)
        raise ArgumentTypeError(f"embed has no setting {name!r}" + (f"; is it {alike[0]!r}?" if alike else ""))
    given = {name: value for name, value in given.items() if value is not None}
    used = {field.name for field in fields(METHODS[method])}
    settings = METHODS[method](**chosen | {name: given[name] for name in used & given.keys()})
    used -= {"window", "sides"} if settings.needs_arcs else {"collapse", "enhanced"}
    if idle := sorted(name for name, value in given.items() if name not in used and value is not False):
        warn(f"{method} does not use {', '.join(idle)} here; ignored")
    return settings


def _checked(name: str, value: Any, annotation: Any) -> Any:
    """The value as its plain Python type, if it is of the right kind and in range."""
    kind, *optional = get_args(annotation) or [annotation]
    if value is None and optional:
        return None
    accepted = {int: Integral, float: Real, bool: bool | np.bool_, str: str}[kind]
    if not isinstance(value, accepted) or (isinstance(value, bool) and kind is not bool):
        raise ArgumentTypeError(f"{name} must be of type {kind.__name__}, not {value!r}")
    if name in _RANGES:
        require_range(name, value, *_RANGES[name])
    if name in _CHOICES:
        require_choice(name, value, _CHOICES[name])
    return kind(value)
