"""Writing CoNLL-U, piece by piece."""

import hashlib
import re
import unicodedata

import numpy as np

from arcvec.errors import InputError
from arcvec.native.arrays import Array, Longs
from arcvec.text.document import Document
from arcvec.text.joining import Field, grouped, join_rows, scattered
from arcvec.text.misc import NO_SPACE, WHITE, with_attribute, without_attribute
from arcvec.text.strings import Column, Strings
from arcvec.text.surface import surface_of

_CONFIDENCES = Strings.of(f"Confidence={percent / 100:.2f}" for percent in range(101))
_BLANK_LINE = Strings.of(["\n"])
_FILTER_BYTES = 1 << 24
_OPEN_END = re.compile(NO_SPACE.encode() + rb"(?=[^\t]*\n(?:\d+\t.*\n)*\n\Z)")


class SentenceNumbers:
    """Numbers that make sentence ids unique within one output, in constant memory.

    Each document counts from 1, unless its id may have been used before: then it goes on from the output's total.
    """

    def __init__(self) -> None:
        self._total = 0
        self._last = 0
        self._seen = np.zeros(_FILTER_BYTES, np.uint8)  # A Bloom filter; untouched pages cost nothing.

    def take(self, piece: Document) -> Longs:
        if not piece.continues:
            digest = hashlib.blake2s(piece.sentence_prefix.encode(errors="replace")).digest()
            places, bits = np.frombuffer(digest, "<u4", 3) % _FILTER_BYTES, np.uint8(1 << digest[-1] % 8)
            self._last = self._total if (self._seen[places] & bits).all() else 0
            self._seen[places] |= bits
        self._total += piece.sentence_count
        self._last += piece.sentence_count
        return np.arange(self._last - piece.sentence_count + 1, self._last + 1)


class ConlluWriter:
    """Give `format` the pieces in order, write what it returns, and then what `finish` returns."""

    def __init__(self) -> None:
        self._numbers = SentenceNumbers()
        self._held = b""

    def format(self, piece: Document) -> bytes:
        require_words(piece)
        numbers = self._numbers.take(piece)
        if not piece.word_count:
            return b""
        held, self._held = self._held, b""
        if not piece.continues:
            # UD forbids SpaceAfter=No before a new document. This says the same, and is allowed.
            held = _OPEN_END.sub(b"SpacesAfter=", held)
        if piece.comments is not None:
            return held + _lines(piece, piece.comments).data.tobytes()
        lines = _lines(piece, _generated_comments(piece, numbers))
        last_token = piece.word_count - 1
        misc = piece.misc[last_token]
        if len(piece.multiword.last) and piece.multiword.last[-1] == last_token:
            last_token, misc = int(piece.multiword.first[-1]), piece.multiword.misc[-1]
        cut = lines.offsets[last_token if NO_SPACE in (misc or "") else -1]
        self._held = lines.data[cut:].tobytes()
        return held + lines.data[:cut].tobytes()

    def finish(self) -> bytes:
        held, self._held = self._held, b""
        return held


def require_words(piece: Document) -> None:
    if piece.pending and re.search(f"[^{WHITE}]", piece.text):
        raise InputError.at(piece.source or "the document", None, "this is raw text without words; parse it first")


def word_ids(piece: Document) -> Array:
    return np.arange(1, piece.word_count + 1) - np.repeat(piece.bounds[:-1], np.diff(piece.bounds))


def sentence_texts(piece: Document) -> Column:
    """What each `# text` must be."""
    surface = surface_of(piece)
    return grouped(join_rows([Field(surface.form), Field(surface.spaces())]), surface.bounds)


def _generated_comments(piece: Document, numbers: Longs) -> Column:
    name = re.sub(f"[{WHITE}]+", " ", piece.id or "").strip()
    newdoc = "" if piece.continues else f"# newdoc id = {name}\n" if name else "# newdoc\n"
    kinds = np.zeros(piece.sentence_count, np.int32)
    if piece.starts_paragraph is not None:
        kinds += piece.starts_paragraph
    kinds[0] += 2
    openings = [
        unicodedata.normalize("NFC", f"{document}{paragraph}# sent_id = {piece.sentence_prefix}")
        for document in ("", newdoc)
        for paragraph in ("", "# newpar\n")
    ]
    fields = (
        Field(Column(kinds, Strings.of(openings))),
        Field(numbers, "\n# text = "),
        Field(sentence_texts(piece), "\n"),
    )
    return Column(np.arange(piece.sentence_count, dtype=np.int32), join_rows(fields))


def _lines(piece: Document, comments: Column) -> Strings:
    """For each word, its line with all the other lines that lead up to it or, at the end of a sentence, follow it."""
    count, ids = piece.word_count, word_ids(piece)
    opening = Column.missing(count)
    opening.ids[piece.bounds[:-1]] = comments.ids
    fields = [Field(Column(opening.ids, comments.strings))]
    leading, following = _empty_nodes(piece)
    fields += leading
    if len((tokens := piece.multiword).first):
        lines = join_rows(
            [
                Field(ids[tokens.first], "-"),
                Field(ids[tokens.last], "\t"),
                Field(tokens.form, "\t", "_"),
                Field(tokens.middle, "\t", "\t".join("_" * 7)),
                Field(tokens.misc, "\n", "_"),
            ]
        )
        fields.append(Field(scattered(lines, tokens.first, count)))
    columns = ids, piece.form, piece.lemma, piece.upos, piece.xpos, piece.feats, piece.head, piece.deprel, piece.deps
    fields += [*(Field(column, "\t", "_") for column in columns), Field(_misc(piece), "\n", "_"), *following]
    closing = Column.missing(count)
    closing.ids[piece.bounds[1:] - 1] = 0
    return join_rows([*fields, Field(Column(closing.ids, _BLANK_LINE))])


def _empty_nodes(piece: Document) -> list[list[Field]]:
    """A field for the nodes that open a sentence and one for those after a word, where there are any."""
    nodes = piece.empty_nodes
    rows = piece.bounds[nodes.sentence] + np.maximum(nodes.after - 1, 0)
    fields: list[list[Field]] = [[], []]
    for found, chosen in zip(fields, (nodes.after == 0, nodes.after > 0), strict=True):
        if chosen.any():
            lines = join_rows([Field(nodes.line.take(chosen), "\n")])
            found.append(Field(grouped(lines, np.searchsorted(rows[chosen], np.arange(piece.word_count + 1)))))
    return fields


def _misc(piece: Document) -> Column:
    if piece.confidence is None:
        return piece.misc
    percents = np.rint(100 * np.nan_to_num(piece.confidence).clip(0, 1)).astype(np.int32)
    return with_attribute(without_attribute(piece.misc, "Confidence"), Column(percents, _CONFIDENCES))
