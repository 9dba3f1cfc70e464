"""The settings of the `transformer` preset. Importing this does not load PyTorch."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from arcvec.models.settings import CONTINUING_RATE, FINISHING_RATE, AnalyserKind, AnalyserSettings
from arcvec.options import option

_USUAL_EPOCHS = 10


@dataclass(frozen=True, kw_only=True)
class TransformerSettings(AnalyserSettings):
    """How to fine-tune. The defaults are meant to converge in few epochs, since each is dear on a CPU."""

    tags_jointly: ClassVar[bool] = True
    reads_vectors: ClassVar[bool] = False

    encoder: str | None = option(
        None,
        "The transformer preset's encoder: a Hugging Face name, a folder, or a trained teacher's file.",
        is_architecture=True,
    )
    device: str | None = option(
        None, "Where the transformer preset trains, such as cpu or cuda:1.", default_help="a GPU if there is one"
    )
    steps: int | None = option(None, "Train for this many updates, however many epochs they take.", at_least=1)
    learning_rate: float = option(1e-4, "The highest learning rate of the encoder's top layer.", between=(1e-9, 10))
    dropout: float = option(0.15, "Dropout of the layers above the encoder.", between=(0, 0.95))

    batch: int = 600  # Words
    gpu_batch: int = 1800  # A GPU takes no longer for these.
    warm_up: float = 0.06  # The share of the run over which the rate rises
    layer_decay: float = 0.9  # A layer's rate, as a share of the rate of the layer above it
    head_boost: float = 15.0  # The rate of the new layers above the encoder, as a multiple of `learning_rate`
    frozen_share: float = 0.25  # Of the encoder's layers, from the bottom. They change little, and cost a third.
    weight_decay: float = 0.01

    def epochs_for(self, words: int) -> int:
        return self.epochs or _USUAL_EPOCHS

    def continued(self) -> Self:
        return replace(self, learning_rate=self.learning_rate * CONTINUING_RATE)

    def finishing(self) -> Self:
        return replace(super().finishing(), steps=None, learning_rate=self.learning_rate * FINISHING_RATE)


KINDS = [
    AnalyserKind(
        "arcvec.models.transformer.transformer_analyser:TransformerAnalyser",
        stages=("transformer",),
        presets={"transformer": TransformerSettings()},
    )
]
