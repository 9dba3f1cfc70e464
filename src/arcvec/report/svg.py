"""Arc diagrams as SVG, with no scripts, styles or outside assets, so that they can stand inside any page."""

import unicodedata
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from arcvec.report.nodes import Node, sentence_nodes
from arcvec.report.terminal import text_width
from arcvec.text.document import Document

# Sizes in pixels. The widths of characters are generous guesses, since the viewer chooses the font.
_FORM_SIZE, _FORM_CELL = 15, 10
_SMALL_SIZE, _SMALL_CELL = 11, 7
_MARGIN, _WORD_GAP, _LEVEL, _CORNER, _SIDE_STEP, _TEXT_HEIGHT = 12, 14, 22, 7, 6, 38
_INK, _FAINT = "#1a1a1a", "#666"
_ARCS = {False: ("#2f5f98", "none"), True: ("#b34700", "4 3")}  # Colour and dashes, by whether an arc is doubtful


class Diagram(NamedTuple):
    """One sentence's elements, drawn from the origin."""

    width: int
    height: int
    body: str


def draw_svg(document: Document) -> str:
    return stack_diagrams(diagrams(document))


def diagrams(document: Document) -> list[Diagram]:
    return [_diagram(nodes) for nodes in sentence_nodes(document) if nodes]


def stack_diagrams(drawn: Sequence[Diagram]) -> str:
    """A whole SVG file, with the sentences one below the other."""
    groups, y = [], _MARGIN
    for diagram in drawn:
        groups.append(f'<g transform="translate({_MARGIN} {y})">\n{diagram.body}</g>\n')
        y += diagram.height + _MARGIN
    width = max((diagram.width for diagram in drawn), default=0) + 2 * _MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y}" viewBox="0 0 {width} {y}" role="img" '
        f'font-family="sans-serif" font-size="{_SMALL_SIZE}" text-anchor="middle">\n'
        f'<title>Dependency trees</title>\n<rect width="{width}" height="{y}" fill="#fff"/>\n{"".join(groups)}</svg>\n'
    )


def _diagram(nodes: list[Node]) -> Diagram:
    (centres, width), is_mirrored = _centres(nodes), _reads_right_to_left(nodes)
    if is_mirrored:
        centres = [width - x for x in centres]
    levels = _levels(nodes)
    floor = max(levels) * _LEVEL + _SMALL_SIZE + 3
    paths: dict[bool, tuple[list[str], list[str]]] = {}
    labels, words = [], []
    for number, (node, x, level) in enumerate(zip(nodes, centres, levels, strict=True), 1):
        form = _text(x, floor + _FORM_SIZE + 2, node.form, f'font-size="{_FORM_SIZE}" fill="{_INK}"')
        tag = _text(x, floor + _TEXT_HEIGHT - 6, node.tag, f'fill="{_FAINT}"')
        words.append(f'<g data-word="{number}" pointer-events="bounding-box">{form}{tag}</g>')
        if node.head < 0:
            continue
        lines, tips = paths.setdefault(node.is_doubtful, ([], []))
        top, middle = floor - level * _LEVEL, x
        if node.head == 0:
            lines.append(f"M{x} {top}V{floor - 5}")
        else:
            sign = 1 if x > centres[node.head - 1] else -1
            start, turn = centres[node.head - 1] + sign * _SIDE_STEP, sign * _CORNER
            lines.append(
                f"M{start} {floor}V{top + _CORNER}q0 -{_CORNER} {turn} -{_CORNER}"
                f"H{x - turn}q{turn} 0 {turn} {_CORNER}V{floor - 5}"
            )
            middle = (start + x) // 2
        tips.append(f"M{x} {floor}l-3 -7h6z")
        labels.append(_text(middle, top - 3, node.label, f'fill="{_ARCS[node.is_doubtful][0]}"'))
    arcs = [
        f'<path d="{"".join(lines)}" fill="none" stroke="{colour}" stroke-dasharray="{dashes}"/>'
        f'<path d="{"".join(tips)}" fill="{colour}"/>\n'
        for is_doubtful, (lines, tips) in paths.items()
        for colour, dashes in [_ARCS[is_doubtful]]
    ]
    return Diagram(width, floor + _TEXT_HEIGHT, "".join(['<g data-rtl=""/>' * is_mirrored, *arcs, *labels, *words]))


def _text(x: int, y: int, text: str, attributes: str) -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(text)}</text>\n' if text else ""


def _centres(nodes: list[Node]) -> tuple[list[int], int]:
    """The middle of each word, far enough apart for the words and for each arc's label; and the whole width."""
    arcs_ending: list[list[tuple[int, int]]] = [[] for _ in nodes]
    for index, node in enumerate(nodes):
        if node.head > 0:
            first, last = sorted((index, node.head - 1))
            arcs_ending[last].append((first, text_width(node.label) * _SMALL_CELL + 2 * _SIDE_STEP + _CORNER))
    centres: list[int] = []
    edge = -_WORD_GAP
    for node, arcs in zip(nodes, arcs_ending, strict=True):
        small = max(text_width(node.tag) + 1, 0 if node.head else text_width(node.label))
        half = max(text_width(node.form) * _FORM_CELL, small * _SMALL_CELL, 2 * _SIDE_STEP) // 2
        centres.append(max([edge + _WORD_GAP + half, *(centres[first] + room for first, room in arcs)]))
        edge = centres[-1] + half
    return centres, edge


def _levels(nodes: list[Node]) -> list[int]:
    """The height of each word's arc: above every shorter arc that it encloses or crosses. Roots come from the top."""
    levels = [0] * len(nodes)
    skyline = np.zeros(len(nodes), np.int64)  # Over the gap after each word
    arcs = [(abs(node.head - 1 - index), index) for index, node in enumerate(nodes) if node.head > 0]
    for length, index in sorted(arcs):
        first = min(index, nodes[index].head - 1)
        gaps = skyline[first : first + length]
        gaps[:] = levels[index] = int(gaps.max()) + 1
    highest = max(levels) + 1
    return [highest if node.head == 0 else level for node, level in zip(nodes, levels, strict=True)]


def _reads_right_to_left(nodes: list[Node]) -> bool:
    directions = [unicodedata.bidirectional(node.form[0]) for node in nodes if node.form]
    return directions.count("R") + directions.count("AL") > directions.count("L")
