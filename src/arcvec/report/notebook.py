"""Trees that draw themselves in a notebook."""

from arcvec.report.svg import diagrams, stack_diagrams
from arcvec.text.document import Document
from arcvec.text.pieces import select_sentences

_SHOWN = 20


def notebook_svg(document: Document, sentences: range) -> str | None:
    return stack_diagrams(diagrams(select_sentences(document, sentences[:_SHOWN]))) if sentences else None


def notebook_html(document: Document, sentences: range) -> str | None:
    """A wide tree scrolls, where an image would shrink past reading."""
    if not sentences:
        return None
    drawing = (notebook_svg(document, sentences) or "").replace("<svg ", '<svg style="max-width:none" ', 1)
    rest = f"<p>The first {_SHOWN} of {len(sentences):,} sentences.</p>" if len(sentences) > _SHOWN else ""
    return f'<div style="overflow-x:auto">{drawing}</div>{rest}'
