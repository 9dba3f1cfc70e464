"""UDPipe's own input and output formats, as its REST API offers them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from html import escape
from itertools import pairwise

import numpy as np

from arcvec.formats.conllu_writer import sentence_texts
from arcvec.text.document import Document
from arcvec.text.misc import with_attribute, without_attribute
from arcvec.text.strings import Column
from arcvec.text.surface import paragraph_starts, rebuild_text

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029]")
_MAX_INDENT = 200  # Or a long chain would print quadratically much.


def read_horizontal(text: str) -> Document:
    """A sentence a line and a blank line between paragraphs; a no-break space is a space inside a word."""
    lines = [re.findall(r"[^ \t]+", line) for line in _lines(text)]
    return _of_blocks([[word.replace("\xa0", " ").strip() or "_" for word in line] for line in lines])


def read_vertical(text: str) -> Document:
    """A word a line, up to a tab; a blank line between sentences, and two between paragraphs."""
    blocks: list[list[str]] = [[]]
    for line in _lines(text):
        if word := line.strip().partition("\t")[0].strip():
            blocks[-1].append(word)
        else:
            blocks.append([])
    return _of_blocks(blocks)


def _lines(text: str) -> list[str]:
    """As in running text, a control character is white space."""
    return re.split(r"\r\n|[\r\n]", _CONTROL.sub(" ", text))


def _of_blocks(blocks: list[list[str]]) -> Document:
    opens = [not before for before, block in pairwise([[], *blocks]) if block]
    return replace(Document.from_words(filter(None, blocks)), starts_paragraph=np.array(opens, np.bool_))


def with_token_ranges(document: Document) -> Document:
    """`TokenRange=start:end` in the MISC of each token."""
    tokens, spans = document.multiword, document.word_spans.tolist()
    entries = Column.of(f"TokenRange={start}:{end}" for start, end in spans)
    multiword = replace(tokens, misc=with_attribute(tokens.misc, entries.take(tokens.first)))
    own = entries.ids.copy()
    for first, last in zip(tokens.first.tolist(), tokens.last.tolist(), strict=True):
        own[first : last + 1] = -1
    return replace(document, misc=with_attribute(document.misc, Column(own, entries.strings)), multiword=multiword)


def with_normalized_spaces(document: Document) -> Document:
    misc, token_misc = document.misc, document.multiword.misc
    for key in ("SpacesAfter", "SpacesBefore", "SpacesInToken"):
        misc, token_misc = without_attribute(misc, key), without_attribute(token_misc, key)
    return replace(document, misc=misc, multiword=replace(document.multiword, misc=token_misc))


def _forms(document: Document) -> list[list[str]]:
    forms = [form or "_" for form in document.form.tolist()]
    return [forms[start:end] for start, end in pairwise(document.bounds.tolist())]


def _joined(document: Document, sentences: list[str], paragraphs: bool) -> str:
    opens = paragraph_starts(document).tolist()
    return "".join("\n" * (paragraphs and i > 0 and opens[i]) + sentence for i, sentence in enumerate(sentences))


def _horizontal(document: Document, options: set[str]) -> str:
    lines = [" ".join(form.replace(" ", "\xa0") for form in forms) + "\n" for forms in _forms(document)]
    return _joined(document, lines, "paragraphs" in options)


def _vertical(document: Document, options: set[str]) -> str:
    return _joined(document, ["\n".join([*forms, "\n"]) for forms in _forms(document)], "paragraphs" in options)


def _plaintext(document: Document, options: set[str]) -> str:
    if not document.word_count:
        return ""
    if "normalized_spaces" in options:
        return _joined(document, [f"{text}\n" for text in sentence_texts(document).tolist()], True)
    return rebuild_text(document, as_marked=True)[0]


def _matxin(document: Document, options: set[str]) -> str:
    names = {"form": document.form, "lem": document.lemma, "mi": document.feats, "si": document.deprel}
    columns = [[f'{name}="{_attribute(value)}"' for value in column.tolist()] for name, column in names.items()]
    words, heads = [*map(" ".join, zip(*columns, strict=True))], document.head.tolist()
    sentences = (
        f'\n<SENTENCE ord="{number}" alloc="0">\n{"".join(_nodes(words[start:end], heads[start:end]))}</SENTENCE>\n'
        for number, (start, end) in enumerate(pairwise(document.bounds.tolist()), 1)
    )
    return f"<corpus>{''.join(sentences)}</corpus>\n"


def _attribute(value: str | None) -> str:
    return _NOT_XML.sub("\ufffd", escape(value or "", quote=False).replace('"', "&quot;"))


def _nodes(words: list[str], heads: list[int]) -> Iterator[str]:
    children: dict[int, list[int]] = {}
    for word, head in enumerate(heads, 1):
        children.setdefault(head, []).append(word)
    waiting = [(word, 1) for word in reversed(children.get(0, []))]  # Word 0 stands for a closing tag.
    while waiting:
        word, depth = waiting.pop()
        indent = " " * min(depth, _MAX_INDENT)
        if not word:
            yield f"{indent}</NODE>\n"
            continue
        yield f'{indent}<NODE ord="{word}" alloc="0" {words[word - 1]}{">" if word in children else "/>"}\n'
        if word in children:
            waiting += [(0, depth), *((child, depth + 1) for child in reversed(children[word]))]


WRITERS: dict[str, Callable[[Document, set[str]], str]] = {
    "conllu": lambda document, options: document.to_conllu(),
    "horizontal": _horizontal,
    "vertical": _vertical,
    "plaintext": _plaintext,
    "matxin": _matxin,
}
