"""Trees for a terminal: one word a line, with left dependents above their head and right ones below."""

from collections.abc import Iterator

from arcvec.report.nodes import Node, sentence_nodes
from arcvec.report.terminal import text_width
from arcvec.text.document import Document

_MAX_INDENT = 90  # Deeper branches lose their left part, or a long chain would print quadratically much.
_MAX_PADDING = 60


def draw_trees(document: Document) -> str:
    return "".join(_draw(nodes) for nodes in sentence_nodes(document))


def _draw(nodes: list[Node]) -> str:
    rows = [(word, branch + nodes[word - 1].form) for word, branch in _branches(nodes)]
    widths = [text_width(drawing) for _, drawing in rows]
    column = min(max(widths, default=0), _MAX_PADDING)
    tag_width = max((len(node.tag) for node in nodes), default=0)
    lines = []
    for (word, drawing), width in zip(rows, widths, strict=True):
        node, padding = nodes[word - 1], " " * (column - width)
        lines.append(f"{word:>{len(str(len(nodes)))}}  {drawing}{padding}  {node.tag:<{tag_width}}  {node.label}")
    return "".join(f"{line.rstrip()}\n" for line in [*lines, ""])


def _branches(nodes: list[Node]) -> Iterator[tuple[int, str]]:
    """Each word's id with the lines to its left, from top to bottom."""
    children = _children(nodes)
    # An id, and the lines to the left of: its left dependents, itself, its right dependents. None once it is unfolded.
    waiting: list[tuple[int, str | None, str, str]] = [(root, "", "", "") for root in reversed(children[0])]
    while waiting:
        word, above, own, below = waiting.pop()
        if above is None:
            yield word, own
            continue
        if len(above) > _MAX_INDENT:
            above, below = (f"…{lines[1 - _MAX_INDENT :]}" for lines in (above, below))
        left = [child for child in children[word] if child < word]
        right = [child for child in children[word] if child > word]
        for child in reversed(right):
            fork, after = ("└─ ", "   ") if child == right[-1] else ("├─ ", "│  ")
            waiting.append((child, below + "│  ", below + fork, below + after))
        waiting.append((word, None, own, ""))
        for child in reversed(left):
            before, fork = ("   ", "┌─ ") if child == left[0] else ("│  ", "├─ ")
            waiting.append((child, above + before, above + fork, above + "│  "))


def _children(nodes: list[Node]) -> list[list[int]]:
    """The dependents of each id. Words that no root reaches, as on a cycle, stand alone under 0."""
    children: list[list[int]] = [[] for _ in range(len(nodes) + 1)]
    for word, node in enumerate(nodes, 1):
        children[max(node.head, 0)].append(word)
    reached = [0]
    for word in reached:
        reached += children[word]
    for word in set(range(len(children))).difference(reached):
        children[word] = []
        children[0].append(word)
    children[0].sort()
    return children
