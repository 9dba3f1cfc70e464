"""The learned tokeniser, sentence splitter and expander of multi-word tokens."""

from arcvec.syntax.tokenizer.gold import raw_text_of
from arcvec.syntax.tokenizer.model import Tokenizer
from arcvec.syntax.tokenizer.training import train_tokenizer

__all__ = ["Tokenizer", "raw_text_of", "train_tokenizer"]
