"""What every analyser declares without loading its code: its settings, its presets and its stages."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Self

from arcvec.errors import MAX_DIM
from arcvec.options import Checked, declared_options, option

if TYPE_CHECKING:
    from arcvec.models.analyser import Analyser

CONTINUING_RATE = 0.3  # The share of its learning rate with which a trained network goes on
FINISHING_RATE = 0.1  # The share with which a network that has learnt from silver trees ends on the treebank
FINISHING_EPOCHS = 3
_USUAL_EPOCHS = 30
_CONTINUING_EPOCHS = 15
_SILVER_WORDS_TO_READ = 20_000_000  # In all the passes together
_FEWEST_SILVER_EPOCHS, _MOST_SILVER_EPOCHS = 2, 20
_WORDS_THAT_NEED_ALL_DROPOUT = 300_000


def need_of_dropout(words: int) -> float:
    """Give the share of the usual dropout and weight decay that suits a corpus of silver trees: less for more."""
    return min(math.sqrt(_WORDS_THAT_NEED_ALL_DROPOUT / words), 1)


@dataclass(frozen=True, kw_only=True)
class AnalyserSettings(Checked):
    """The base of every analyser's settings. A field made by `option` is a keyword, a flag and a study's key."""

    # Whether one network gives both tags and trees. If not, a tagger runs first and the parser reads its tags.
    tags_jointly: ClassVar[bool] = False
    reads_vectors: ClassVar[bool] = True  # Whether pre-trained word vectors make a difference to it
    can_continue: ClassVar[bool] = True  # Whether training can go on from a trained model

    epochs: int | None = option(None, "Most passes over the treebank, and over any silver trees.", at_least=1)
    spellings: int | None = option(
        None,
        "Most spellings (forms, shapes and affixes) that training adds to the vocabulary.",
        at_least=1,
        default_help="the treebank's, and 50,000 from silver trees",
    )
    scale_vectors: bool = option(
        True, "Centre the pre-trained vectors and give them one length.", default_help="on", is_architecture=True
    )
    adapt_vectors: bool = True  # Learn a projection of the pre-trained vectors

    def epochs_for(self, words: int) -> int:
        """Give the most passes over a treebank of this many words."""
        return self.epochs or _USUAL_EPOCHS

    def with_architecture(self, saved: Mapping[str, Any]) -> Self:
        """Take over what cannot change in a model that was trained with the `saved` settings."""
        architecture = [name for name, declared in declared_options(type(self)).items() if declared.is_architecture]
        return replace(self, **{name: saved[name] for name in architecture if name in saved})

    def continued(self) -> Self:
        """Adapt these settings to tune a trained model on a treebank, so that it forgets little."""
        return self

    def on_silver(self, words: int) -> Self:
        """Adapt these settings to a mixture of silver trees and the treebank, of so many words."""
        epochs = round(_SILVER_WORDS_TO_READ / words)
        return replace(self, epochs=min(max(epochs, _FEWEST_SILVER_EPOCHS), _MOST_SILVER_EPOCHS))

    def finishing(self) -> Self:
        """Turn the settings for that mixture into those for the last epochs, on the treebank alone."""
        return replace(self, epochs=FINISHING_EPOCHS)


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(AnalyserSettings):
    """The options of an analyser that learns by gradient descent."""

    steps: int | None = option(None, "Most updates of the weights, in the place of epochs.", at_least=1)
    patience: int | None = option(None, "Stop after this many epochs without a better dev LAS.", at_least=1)
    dim: int | None = option(
        64, "Size of a word's embedding in the parser.", between=(1, MAX_DIM), is_architecture=True
    )
    hidden: int = option(
        256,
        "Hidden units of the parser, or of each direction of the encoder.",
        between=(1, MAX_DIM),
        is_architecture=True,
    )
    learning_rate: float = option(0.003, "The parser's first learning rate.", between=(1e-9, 10))
    dropout: float | None = option(None, "Dropout of the parser's hidden layers.", between=(0, 0.95))

    weight_decay: float = 0.05
    word_dropout: float = 2.0  # A row seen n times is left out with probability word_dropout / (word_dropout + n).
    stays_near_start: bool = False  # Whether to keep only as much of the change as the dev set speaks for

    def continued(self) -> Self:
        rate = self.learning_rate * CONTINUING_RATE
        return replace(self, epochs=_CONTINUING_EPOCHS, learning_rate=rate, weight_decay=0, stays_near_start=True)

    def on_silver(self, words: int) -> Self:
        need = need_of_dropout(words)
        return replace(
            super().on_silver(words), weight_decay=need * self.weight_decay, word_dropout=need * self.word_dropout
        )

    def finishing(self) -> Self:
        rate = self.learning_rate * FINISHING_RATE
        return replace(super().finishing(), steps=None, learning_rate=rate, stays_near_start=True)


@dataclass(frozen=True)
class AnalyserKind:
    """One kind of analyser, as the registry knows it."""

    location: str  # Of its class, as "module:Class". It is imported late, since it loads Numba.
    stages: tuple[str, ...]  # The names under which it is saved. A file may have only some of them.
    presets: Mapping[str, AnalyserSettings]

    def analyser_class(self) -> "type[Analyser]":
        """Import the class."""
        module, _, name = self.location.partition(":")
        found: type[Analyser] = getattr(import_module(module), name)
        return found
