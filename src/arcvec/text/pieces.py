"""Documents in pieces: splitting them, selecting sentences, and joining them again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from arcvec.native.arrays import Array, offsets_of, ranges
from arcvec.text.cutting import text_pieces
from arcvec.text.document import WORD_COLUMNS, Document, EmptyNodes, MultiwordTokens
from arcvec.text.strings import Column

PIECE_WORDS = 12_000  # A piece of words ends with the sentence that reaches this many.


def split_document(doc: Document) -> Iterator[Document]:
    """The pieces that `read_pieces` would give for this document alone; always at least one."""
    if doc.pending:
        yield from text_pieces([doc.text], doc)
        return
    first = 0
    while True:
        last = min(int(np.searchsorted(doc.bounds, doc.bounds[first] + PIECE_WORDS)), doc.sentence_count)
        yield slice_sentences(doc, first, last)
        if last == doc.sentence_count:
            return
        first = last


def slice_sentences(doc: Document, first: int, last: int) -> Document:
    """Sentences `first:last` as a piece, with their share of the text."""
    if first == 0 and last == doc.sentence_count:
        return doc
    piece = replace(select_sentences(doc, np.arange(first, last)), continues=doc.continues or first > 0)
    if doc.raw_text is None or doc.spans is None or piece.spans is None:
        return piece
    start = int(piece.spans[0, 0]) if first else 0
    end = int(doc.spans[doc.bounds[last], 0]) if last < doc.sentence_count else None
    return replace(piece, raw_text=doc.raw_text[start:end], spans=piece.spans - start)


def select_sentences(doc: Document, indices: Array | Sequence[int]) -> Document:
    """These sentences, in this order. The text stays whole, so spans keep their meaning."""
    chosen = np.asarray(indices)
    chosen = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen.astype(np.int64)
    starts, ends = doc.bounds[chosen], doc.bounds[chosen + 1]
    bounds, rows = offsets_of(ends - starts), ranges(starts, ends - starts)
    changes: dict[str, Any] = {name: getattr(doc, name).take(rows) for name in WORD_COLUMNS}
    changes |= {name: values[rows] for name in _WORD_ARRAYS if (values := getattr(doc, name)) is not None}

    tokens, counts = _within(doc.multiword.first, starts, ends)
    shift = np.repeat(bounds[:-1] - starts, counts).astype(np.int32)
    old = doc.multiword
    columns = (column.take(tokens) for column in (old.form, old.middle, old.misc))
    multiword = MultiwordTokens(old.first[tokens] + shift, old.last[tokens] + shift, *columns)

    nodes, counts = _within(doc.empty_nodes.sentence, chosen, chosen + 1)
    sentence = np.repeat(np.arange(len(chosen), dtype=np.int32), counts)
    file_of = np.searchsorted([row for _, row in doc.files], starts, "right") - 1
    changed = np.flatnonzero(np.diff(file_of, prepend=-1))
    return replace(
        doc,
        **changes,
        bounds=bounds.astype(np.int32),
        files=tuple((doc.files[file_of[index]][0], int(bounds[index])) for index in changed),
        comments=None if doc.comments is None else doc.comments.take(chosen),
        starts_paragraph=None if doc.starts_paragraph is None else doc.starts_paragraph[chosen],
        multiword=multiword,
        empty_nodes=EmptyNodes(sentence, doc.empty_nodes.after[nodes], doc.empty_nodes.line.take(nodes)),
    )


_WORD_ARRAYS = ("head", "spans", "confidence", "line")


def _within(places: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """The indices of the sorted `places` that lie in each range, and how many each range has."""
    low = np.searchsorted(places, starts)
    counts = np.searchsorted(places, ends) - low
    return ranges(low, counts), counts


def concatenate(pieces: Iterable[Document]) -> Document:
    """One Document, with the first piece's id. An optional column is kept if every piece with words has it."""
    parts = list(pieces)
    if len(parts) <= 1:
        return parts[0] if parts else Document()
    texts = [part.raw_text for part in parts]
    raw_text = None if None in texts else "".join(text or "" for text in texts)
    text_starts = offsets_of(np.array([len(text or "") for text in texts]))[:-1]
    filled = [(part, start) for part, start in zip(parts, text_starts, strict=True) if part.word_count]
    if not filled:
        return replace(parts[0], raw_text=raw_text)
    head_part = parts[0]
    parts = [part for part, _ in filled]

    rows = offsets_of(np.array([part.word_count for part in parts])).tolist()
    sentences = offsets_of(np.array([part.sentence_count for part in parts])).tolist()
    changes: dict[str, Any] = {name: _joined(parts, name) for name in (*WORD_COLUMNS, *_WORD_ARRAYS)}
    if raw_text is None or changes["spans"] is None:
        changes["spans"] = None
    else:
        changes["spans"] += np.repeat([start for _, start in filled], np.diff(rows))[:, None]
    tokens, nodes = [part.multiword for part in parts], [part.empty_nodes for part in parts]
    sources = [
        (name or "the document", rows[index] + row)
        for index, part in enumerate(parts)
        for name, row in part.files or [(part.source, 0)]
    ]
    files = tuple(next(run) for _, run in groupby(sources, lambda source: source[0]))
    comments = [Column.missing(part.sentence_count) if part.comments is None else part.comments for part in parts]
    return replace(
        head_part,
        **changes,
        raw_text=raw_text,
        source=parts[0].source,
        files=files if len(files) > 1 else (),
        bounds=np.append(_shifted([part.bounds[:-1] for part in parts], rows), np.int32(rows[-1])),
        comments=None if all(part.comments is None for part in parts) else Column.concatenate(comments),
        starts_paragraph=_joined(parts, "starts_paragraph"),
        multiword=MultiwordTokens(
            _shifted([token.first for token in tokens], rows),
            _shifted([token.last for token in tokens], rows),
            *(_joined(tokens, name) for name in ("form", "middle", "misc")),
        ),
        empty_nodes=EmptyNodes(
            _shifted([node.sentence for node in nodes], sentences), _joined(nodes, "after"), _joined(nodes, "line")
        ),
    )


def _joined(parts: Sequence[object], name: str) -> Any:
    values = [getattr(part, name) for part in parts]
    if any(value is None for value in values):
        return None
    return Column.concatenate(values) if isinstance(values[0], Column) else np.concatenate(values)


def _shifted(arrays: Sequence[Array], shifts: Sequence[int]) -> Array:
    return np.concatenate([array + shift for array, shift in zip(arrays, shifts, strict=False)], dtype=np.int32)


def whole_documents(pieces: Iterable[Document]) -> Iterator[Document]:
    """Join each piece that `continues` to those before it."""
    parts: list[Document] = []
    for piece in pieces:
        if parts and not piece.continues:
            yield concatenate(parts)
            parts = []
        parts.append(piece)
    if parts:
        yield concatenate(parts)
