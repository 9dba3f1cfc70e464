"""A document's sentences as the drawings need them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from arcvec.report.terminal import printable
from arcvec.text.document import Document
from arcvec.text.strings import Column

_DOUBTFUL = 0.7  # Confidence


class Node(NamedTuple):
    form: str
    tag: str
    label: str  # With its confidence, if there is one
    head: int  # An id; 0 for a root, -1 if there is no head to draw
    is_doubtful: bool = False


def sentence_nodes(document: Document) -> Iterator[list[Node]]:
    tags = _shown(document.xpos if document.upos.is_empty else document.upos)
    labels = _shown(document.deprel)
    doubts = [False] * len(labels)
    if document.confidence is not None:
        doubts = (document.confidence < _DOUBTFUL).tolist()
        labels = [f"{label} {value:.2f}" for label, value in zip(labels, document.confidence.tolist(), strict=True)]
    words = list(zip(_shown(document.form), tags, labels, document.head.tolist(), doubts, strict=True))
    for start, end in pairwise(document.bounds.tolist()):
        yield [
            Node(form, tag, label, head if head <= end - start and head != own else -1, doubt)
            for own, (form, tag, label, head, doubt) in enumerate(words[start:end], 1)
        ]


def _shown(column: Column) -> list[str]:
    column = column.compact()
    strings = [*map(printable, column.strings), ""]
    return [strings[i] for i in column.ids.tolist()]
