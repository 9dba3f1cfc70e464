"""Treebanks: annotated CoNLL-U, read whole and checked."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath

import numpy as np

from arcvec.errors import InputError, require_choice
from arcvec.formats.downloads import treebank_path
from arcvec.formats.locations import Location, PathLike, location
from arcvec.formats.reading import read_pieces
from arcvec.formats.skipping import ON_ERROR, report
from arcvec.formats.sources import Paths, input_files, plain_suffix
from arcvec.text.document import Document
from arcvec.text.pieces import concatenate, select_sentences
from arcvec.text.trees import tree_faults

Treebanks = PathLike | Document | Iterable[PathLike | Document]

_DEV = {"dev", "devel", "development", "valid", "validation"}
_ROLES = {"train": "train", "training": "train", "test": "test", "testing": "test", **dict.fromkeys(_DEV, "dev")}


def read_treebank(sources: Treebanks, *, encoding: str = "utf-8", on_error: str = "stop") -> Document:
    """Every sentence of the files or Documents in one Document, with no cycle and no head outside its sentence.

    Columns may be unannotated, and a sentence may have several roots.
    """
    require_choice("on_error", on_error, ON_ERROR)
    return concatenate(_sound(piece, on_error) for piece in _pieces(sources, encoding, on_error))


def treebank_files(paths: Paths) -> tuple[list[Location], list[Location]]:
    """The train files and the dev files. A file that is named is for training; a folder's test file is never taken."""
    train: list[Location] = []
    dev: list[Location] = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = treebank_path(path)
        if not location(path).is_dir():
            train += input_files(path)
            continue
        named = _named_files(path)
        found = named["train"] or named[None]
        if not found:
            raise InputError.at(path, None, "this folder has no train file, only dev or test files")
        train += found
        dev += _plainest(named["dev"])
    return train, dev


def files_by_role(folder: PathLike) -> dict[str, list[Location]]:
    """The "train", "dev" and "test" files of a folder, by their names."""
    return {role: _plainest(found) for role, found in _named_files(folder).items() if role}


def _named_files(folder: PathLike) -> dict[str | None, list[Location]]:
    """By role; under None are the files whose names give none."""
    files = input_files(folder)
    files = [file for file in files if plain_suffix(file).startswith(".conll")] or files
    roles = {file: _role(file.relative_to(location(folder))) for file in files}
    return {role: [file for file in files if roles[file] == role] for role in (*_ROLES.values(), None)}


def _role(path: PurePath) -> str | None:
    """What the file's name says, or else the nearest folder's. In `my_test-ud-train` the last word counts."""
    words = re.findall("[a-z]+", path.as_posix().lower())
    return next((_ROLES[word] for word in reversed(words) if word in _ROLES), None)


def _plainest(files: list[Location]) -> list[Location]:
    """Beside `dev.conllu`, a file such as `old-dev.conllu` is another version of the same sentences."""
    plain = [file for file in files if file.name.lower().partition(".")[0] in _ROLES]
    return [file for file in files if file in plain or all(file.parent != other.parent for other in plain)]


def _pieces(sources: Treebanks, encoding: str, on_error: str) -> Iterator[Document]:
    for source in sources if isinstance(sources, Iterable) and not isinstance(sources, str) else [sources]:
        if not isinstance(source, Document):
            yield from read_pieces(source, input_format="auto", encoding=encoding, on_error=on_error)
        else:
            yield source


def _sound(piece: Document, on_error: str) -> Document:
    if piece.pending:
        if not piece.text.strip():
            return Document(source=piece.source)
        line = piece.text.count("\n", 0, len(piece.text) - len(piece.text.lstrip())) + 1
        cause = "this is not CoNLL-U, in which a word line has 10 fields separated by tabs"
        raise InputError.at(piece.source or "the document", line, cause)
    return without_broken_trees(piece, on_error)


def without_broken_trees(piece: Document, on_error: str) -> Document:
    faults = tree_faults(piece)
    for fault in faults.values():
        report(fault, on_error, "the sentence")
    return select_sentences(piece, np.delete(np.arange(piece.sentence_count), list(faults))) if faults else piece
