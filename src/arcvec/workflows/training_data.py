"""The training and the dev set behind what a caller names."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arcvec import progress
from arcvec.errors import InputError, warn
from arcvec.formats.locations import location
from arcvec.formats.treebank import Treebanks, read_treebank, treebank_files
from arcvec.text.document import Document
from arcvec.text.pieces import select_sentences

_HELD_OUT_SHARE, _MOST_HELD_OUT, _HELD_OUT_RUNS = 0.1, 2000, 20


@dataclass(frozen=True)
class TrainingData:
    train: Document
    dev: Document
    file_names: list[str]
    guessed: list[str] = field(default_factory=list)  # Columns that a model has filled

    @classmethod
    def read(cls, train_sources: list[Any], dev_sources: list[Any], encoding: str, on_error: str) -> "TrainingData":
        train = read_treebank(train_sources, encoding=encoding, on_error=on_error)
        dev = read_treebank(dev_sources, encoding=encoding, on_error=on_error) if dev_sources else None
        for document in (train, dev):
            if document is not None and not document.word_count:
                raise InputError.at(document.source or "the treebank", None, "it has no sentences")
        names = [location(source).name for source in train_sources if not isinstance(source, Document)]
        return cls(*(hold_out(train) if dev is None else (train, dev)), names)

    def described(self) -> dict[str, Any]:
        return {"files": self.file_names, "sentences": self.train.sentence_count, "words": self.train.word_count}


def treebank_sources(treebank: Treebanks, dev: Treebanks | None) -> tuple[list[Any], list[Any]]:
    """Files and Documents for training and for dev; a training folder brings its dev files."""

    def listed(sources: Treebanks) -> list[Any]:
        return [sources] if isinstance(sources, str | os.PathLike | Document) else list(sources)

    def split(sources: Treebanks) -> list[tuple[list[Any], list[Any]]]:
        return [([item], []) if isinstance(item, Document) else treebank_files(item) for item in listed(sources)]

    parts = split(treebank)
    training = [source for sources, _ in parts for source in sources]
    if not training:
        raise InputError("no treebank was given")
    if dev is None:
        return training, [source for _, sources in parts for source in sources]
    named = [source for others, sources in split(dev) for source in sources or others]
    return [source for source in training if source not in named] or training, named


def hold_out(treebank: Document) -> tuple[Document, Document]:
    """Runs of sentences from all over the treebank, since its parts may differ in genre."""
    count = treebank.sentence_count
    held = min(int(count * _HELD_OUT_SHARE), _MOST_HELD_OUT)
    if not held:
        warn(f"{count} sentences are too few to hold a dev set out, so the dev scores are from the training set")
        return treebank, treebank
    runs = np.array_split(np.arange(count), min(_HELD_OUT_RUNS, held))
    is_dev = np.isin(np.arange(count), np.concatenate([run[-(held // len(runs)) :] for run in runs]))
    progress.note(f"No dev set was given: {is_dev.sum():,} of the {count:,} sentences are held out.")
    return select_sentences(treebank, ~is_dev), select_sentences(treebank, is_dev)
