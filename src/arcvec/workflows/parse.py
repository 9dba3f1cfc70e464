"""Annotating files, as a stream."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from arcvec import progress as progress_display
from arcvec.errors import MAX_BEAM, require_range, warn
from arcvec.formats.lexicon import read_lexicon
from arcvec.formats.output import check_output, open_output
from arcvec.formats.reading import read_pieces
from arcvec.formats.sources import PathLike, Paths, input_files, total_bytes
from arcvec.native.threads import ordered_map, thread_count
from arcvec.report.writers import implied_format, writer_for
from arcvec.syntax.annotation import Keep, Request
from arcvec.syntax.pipeline import Pipeline, load
from arcvec.text.document import Document
from arcvec.text.misc import with_attribute
from arcvec.text.strings import Column


def parse(
    paths: Paths = "-",
    output: PathLike = "-",
    *,
    model: PathLike | Pipeline = "en",
    input_format: str = "auto",
    output_format: str | None = None,
    keep: Keep = (),
    beam: int | None = None,
    confidence: bool = False,
    n_best: int | None = None,
    lexicon: PathLike | None = None,
    encoding: str = "utf-8",
    on_error: str = "stop",
    threads: int | None = None,
    progress: bool = False,
) -> None:
    """Annotate files or folders into one output, in constant memory. `-` is standard input or output.

    Without `output_format`, the output's extension chooses it, or else it is CoNLL-U.
    """
    request, workers = Request.of(keep, beam, confidence), thread_count(threads)
    if n_best is not None:
        require_range("n_best", n_best, 1, MAX_BEAM)
    writer = writer_for(output_format or implied_format(output))
    files = input_files(paths)
    check_output(output, [*files, *(path for path in (model, lexicon) if isinstance(path, str | os.PathLike))])
    with progress_display.showing(progress):
        pipeline = model if isinstance(model, Pipeline) else load(model)
        if lexicon is not None:
            pipeline = Pipeline(pipeline.stages, pipeline.metadata, read_lexicon(lexicon))
        # A bar would be mixed up with results on the same terminal.
        title = None if output == "-" and sys.stdout.isatty() else "Parsing"
        with progress_display.bar(title, total_bytes(files), "bytes") as advance:
            pieces = read_pieces(
                paths, input_format=input_format, encoding=encoding, on_error=on_error, advance=advance
            )
            pieces = _warning_of_nothing_to_keep(pieces, request.keep)
            if n_best is None:
                results = pipeline.stream(pieces, request, workers)
            else:
                results = ordered_map(partial(_ranked, pipeline, request, n_best), pieces, workers)
            with open_output(output) as stream:
                for piece in results:
                    stream.write(writer.format(piece))
                stream.write(writer.finish())


def _ranked(pipeline: Pipeline, request: Request, n_best: int, piece: Document) -> Document:
    """Each sentence once for each of its parses, which are told apart in the MISC of their root words."""
    document, ranks, scores = pipeline.alternatives(piece, request, n_best)
    notes = Column.of(
        [*(f"ParseRank={r}|ParseScore={score:.4f}" for r, score in zip(ranks, scores, strict=True)), None]
    )
    rows = np.where(document.head == 0, np.repeat(np.arange(len(ranks)), np.diff(document.bounds)), len(ranks))
    document = replace(document, misc=with_attribute(document.misc, notes.take(rows)))
    if document.starts_paragraph is not None:
        document = replace(document, starts_paragraph=document.starts_paragraph & (np.array(ranks) == 1))
    if document.comments is not None:
        document = replace(document, comments=Column.of(map(_comments_at, ranks, document.comments.tolist())))
    return document


def _comments_at(rank: int, comments: str | None) -> str | None:
    """A later parse has an id of its own, and starts no document or paragraph."""
    if rank == 1 or comments is None:
        return comments
    comments = re.sub(r"(?m)^#[ \t]*new(doc|par)\b.*\n", "", comments)
    return re.sub(r"(?m)^#[ \t]*sent_id[ \t]*=.*\S", rf"\g<0>-rank{rank}", comments) or None


def _warning_of_nothing_to_keep(pieces: Iterator[Document], keep: tuple[str, ...]) -> Iterator[Document]:
    for piece in pieces:
        # Features may rightly be missing from a whole piece.
        empty = [name for name in keep if piece.pending or (name != "feats" and getattr(piece, name).is_empty)]
        if empty and (piece.pending or piece.word_count):
            kind = "raw text" if piece.pending else "the input"
            warn(f"{piece.source}: {kind} has no {', '.join(empty)} to keep, so that stays empty")
            keep = ()
        yield piece
