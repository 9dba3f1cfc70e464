"""Tokenised corpora, which all the vector steps of a run share, so that each is read only once."""

import threading
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from arcvec.corpus.corpus import Corpus
from arcvec.formats.decoding import read_chunks
from arcvec.formats.reading import file_format, read_pieces
from arcvec.vectors.methods import Settings
from arcvec.vectors.preparation.corpus_builder import CorpusBuilder
from arcvec.vectors.workspace import Workspace
from arcvec.workflows.embedding.embed_input import add_files
from arcvec.workflows.embedding.preparer import Preparer

_SAMPLE_CHARACTERS = 50_000
_SAMPLE_PIECES = 200
# Not every method has them all.
_SETTINGS_OF_READING = ("needs_arcs", "lemmas", "lists_inflections", "collapse", "enhanced")


class CorpusFiles(NamedTuple):
    """Some files of text or trees, and how to read them."""

    paths: tuple[Path, ...]
    input_format: str
    text_field: str
    encoding: str
    model: Path | None  # For CoNLL-U that lacks trees or lemmas

    def read(self, settings: Settings, workspace: Workspace) -> Corpus:
        """Store what a method needs of the files, in the workspace."""
        builder = CorpusBuilder(workspace)
        preparer = Preparer(settings, self.model, "stop", self.input_format)
        add_files(self.paths, builder, preparer, workspace, encoding=self.encoding, text_field=self.text_field)
        return builder.finish()

    def sample(self, path: Path) -> "CorpusFiles":
        """Write the start of the corpus to `path`, and describe how to read that."""
        first_file = self.paths[0]
        input_format = self.input_format
        if input_format == "auto":
            input_format = file_format(first_file, text_field=self.text_field, encoding=self.encoding)
        if input_format in ("text", "lines", "tokens", "conllu"):
            start = next(read_chunks(first_file, self.encoding), "")
        else:  # A table or a document cannot be cut, but its text can.
            pieces = read_pieces(
                first_file, input_format=input_format, text_field=self.text_field, encoding=self.encoding
            )
            start = "\n\n".join(piece.text for piece in islice(pieces, _SAMPLE_PIECES))
            input_format = "text"
        whole_paragraphs = start[:_SAMPLE_CHARACTERS].rsplit("\n\n", 1)[0]
        path.write_text(whole_paragraphs, "utf-8")
        return self._replace(paths=(path,), input_format=input_format, encoding="utf-8")


class Corpora(ExitStack):
    """The corpora read so far. They lie in temporary files until this context manager ends."""

    def __init__(self) -> None:
        super().__init__()
        self._corpora: dict[object, Corpus] = {}
        self._locks: dict[object, threading.Lock] = {}  # One for each corpus, so that two can be read at once
        self._lock_of_locks = threading.Lock()

    def shared(self, files: CorpusFiles, settings: Settings, threads: int) -> Corpus:
        """Read a corpus, or wait for the step that is already reading it."""
        key = files, tuple(getattr(settings, name, False) for name in _SETTINGS_OF_READING)
        with self._lock_of_locks:
            lock = self._locks.setdefault(key, threading.Lock())
        with lock:
            if key not in self._corpora:
                workspace = self.enter_context(Workspace(threads=threads))
                self._corpora[key] = files.read(settings, workspace)
            return self._corpora[key]
