"""The trained stages of a model, and their place in an `.arcvec` file."""

from dataclasses import dataclass
from typing import Any

from arcvec.formats.container import Container
from arcvec.native.arrays import Array
from arcvec.syntax.lemmatizer import Lemmatizer
from arcvec.syntax.parser.model import Parser
from arcvec.syntax.tagger import Tagger
from arcvec.syntax.tokenizer import Tokenizer
from arcvec.syntax.words import WordIndex


@dataclass(frozen=True)
class Stages:
    """A stage is None if the treebank had no annotation for it."""

    words: WordIndex
    tokenizer: Tokenizer | None = None
    tagger: Tagger | None = None
    lemmatizer: Lemmatizer | None = None
    parser: Parser | None = None

    def metadata(self) -> dict[str, Any]:
        described = {"words": self.words, "tokenizer": self.tokenizer, "tagger": self.tagger, "parser": self.parser}
        metadata = {name: stage.metadata() for name, stage in described.items() if stage is not None}
        return metadata | ({"lemmatizer": {}} if self.lemmatizer else {})

    def tensors(self) -> dict[str, Array]:
        stages = {name: getattr(self, name) for name in self.metadata()}
        return {key: tensor for name, stage in stages.items() for key, tensor in stage.tensors(name).items()}

    @classmethod
    def from_container(cls, container: Container) -> "Stages":
        with container.checking():
            found = container.metadata["stages"]
            words = WordIndex.from_container(container, found["words"], "words")
            return cls(
                words,
                Tokenizer.from_container(container, found["tokenizer"], "tokenizer") if "tokenizer" in found else None,
                Tagger.from_container(container, found["tagger"], "tagger", words) if "tagger" in found else None,
                Lemmatizer.from_container(container, "lemmatizer") if "lemmatizer" in found else None,
                Parser.from_container(container, found["parser"], "parser", words) if "parser" in found else None,
            )
