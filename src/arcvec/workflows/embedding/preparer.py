"""Turning a piece of input into passages: tokenising, lemmatising and parsing it where the method needs that."""

import threading
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from arcvec import progress
from arcvec.errors import InputError
from arcvec.formats.container import locate
from arcvec.formats.locations import PathLike
from arcvec.formats.pair_files import Pairs
from arcvec.formats.treebank import without_broken_trees
from arcvec.models.request import Request
from arcvec.text.characters import character_classes
from arcvec.text.document import Document
from arcvec.text.pieces import select_sentences
from arcvec.text.rules import tokenize_words
from arcvec.text.scanner import find_chunks
from arcvec.text.syntax.enhancer import enhance_where_missing
from arcvec.text.trees import has_heads
from arcvec.text.unicode import NormalText
from arcvec.text.vocabulary import intern_spans
from arcvec.vectors.methods import OnArcs, Settings
from arcvec.vectors.preparation.passage import Passage, passage_of, passage_of_pairs

if TYPE_CHECKING:
    from arcvec.models.pipeline import Pipeline

DEFAULT_MODEL = "en"


@dataclass
class Preparer:
    """Turns pieces into passages, on any thread. The model is loaded only if a piece needs it."""

    settings: Settings
    model: "Pipeline | PathLike | None"
    on_error: str
    input_format: str = "auto"
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        # A cluster's workers have the bundled model, but perhaps not the client's files.
        model = None if self.model is None else self.pipeline()
        return Preparer, (self.settings, model, self.on_error, self.input_format)

    @property
    def needs_annotation(self) -> bool:
        """Whether the method needs trees or lemmas."""
        return self.settings.needs_arcs or self.settings.lemmas

    @property
    def needs_graphs(self) -> bool:
        """Whether the method takes its arcs from DEPS."""
        return isinstance(self.settings, OnArcs) and self.settings.needs_arcs and self.settings.enhanced

    @property
    def has_plain_tokens(self) -> bool:
        """Whether the input only has to be split at white space."""
        return self.input_format == "tokens" and not self.needs_annotation

    @property
    def piece_size(self) -> int:
        """In characters. It is large unless a model has to run, since each distinct word of a piece costs a look-up."""
        runs_model = self.needs_annotation or self.model is not None
        return 40_000 if runs_model else 600_000

    def passages(self, piece: Document | Pairs) -> list[Passage]:
        """Take from a piece the words and arcs that the method needs."""
        if isinstance(piece, Pairs):
            return [passage_of_pairs(piece)]
        if piece.pending and self.has_plain_tokens:
            return [_split_at_spaces(piece)]
        parts = self._from_text(piece) if piece.pending else self._from_words(piece)
        if self.needs_graphs:
            parts = [enhance_where_missing(part) for part in parts]
        return [passage_of(self._require_lemmas(part), self.settings) for part in parts if part.word_count]

    def pipeline(self) -> "Pipeline":
        """Return the model, loading it on the first call."""
        from arcvec.models.pipeline import Pipeline, load

        with self._lock:
            if self.model is None:
                progress.note(f"Annotating the text with the English model '{DEFAULT_MODEL}'; -m names another.")
                self.model = DEFAULT_MODEL
            if not isinstance(self.model, Pipeline):
                self.model = load(self.model)
            return self.model

    def model_content(self) -> object:
        """Describe, for a fingerprint, the model that may annotate the corpus."""
        if self.model is not None:
            pipeline = self.pipeline()
            return pipeline.identity()
        if self.needs_annotation:  # Mapped, not loaded: a corpus that has its trees never needs it.
            return np.memmap(str(locate(DEFAULT_MODEL)), np.uint8, "r")
        return None

    def _from_text(self, piece: Document) -> list[Document]:
        if not piece.text.strip():
            return []
        if self.needs_annotation:
            return [self._annotated(piece)]
        if self.model is not None:
            return [self.pipeline().tokenize(piece)]
        return [tokenize_words(piece)]

    def _from_words(self, piece: Document) -> list[Document]:
        """Let the model annotate the sentences that have no tree, if the piece may lack what the method needs."""
        lacks_lemmas = self.settings.lemmas and piece.lemma.is_empty
        if not piece.word_count or not (self.settings.needs_arcs or lacks_lemmas):
            return [piece]
        if self.settings.needs_arcs:
            piece = without_broken_trees(piece, self.on_error)
        is_parsed = has_heads(piece)
        if is_parsed.all():
            return [piece]
        return [select_sentences(piece, is_parsed), self._annotated(select_sentences(piece, ~is_parsed))]

    def _annotated(self, piece: Document) -> Document:
        request = Request(enhanced=self.needs_graphs)
        return next(self.pipeline().stream([piece], request, threads=1))

    def _require_lemmas(self, piece: Document) -> Document:
        if self.settings.lemmas and piece.lemma.is_empty:
            line = None if piece.line is None else int(piece.line[0])
            raise InputError.at(piece.source or "the corpus", line, "there are no lemmas here; give --no-lemmas")
        return piece


def _split_at_spaces(piece: Document) -> Passage:
    """Read the `tokens` format, without the offsets and spacing that a Document would need."""
    data = NormalText.of(piece.text).data
    starts, ends = np.empty((2, len(data)), np.int64)
    count = find_chunks(data, character_classes(), starts, ends)
    starts, ends = starts[:count], ends[:count]
    line_ends = np.searchsorted(starts, np.flatnonzero(data == ord("\n")))
    bounds = np.unique(np.append(line_ends, [0, count])).astype(np.int32)
    return Passage(intern_spans(data, starts, ends), bounds)
