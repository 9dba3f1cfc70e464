"""A document's surface: its tokens as they stand in the text, where a multi-word token is one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from arcvec.native.arrays import Array, Bools, Longs, offsets_of
from arcvec.text.document import Document
from arcvec.text.misc import attributes, map_values, space_after, unescape_spaces
from arcvec.text.strings import Column


@dataclass(frozen=True)
class Surface:
    """One row per token. Token t has the words `words[t]:words[t + 1]`, sentence s the tokens `bounds[s]:...`."""

    form: Column
    misc: Column
    words: Longs
    bounds: Longs

    def spaces(self) -> Column:
        """One space after each token that white space follows within its sentence."""
        spaces = map_values(self.misc, lambda misc: None if space_after(misc) else "")
        ids = (spaces.ids >= 0).astype(np.int32)
        ids[self.bounds[1:] - 1] = 1
        return Column(ids, Column.of([" ", ""]).strings)


def surface_of(doc: Document) -> Surface:
    multiword = doc.multiword
    if not len(multiword.first):
        return Surface(doc.form, doc.misc, np.arange(doc.word_count + 1), doc.bounds.astype(np.int64))
    inside = np.zeros(doc.word_count + 1, np.int8)
    inside[multiword.first + 1] += 1
    inside[multiword.last + 1] -= 1
    words = np.flatnonzero(np.cumsum(inside) == 0)
    rows = words[:-1].copy()
    rows[np.searchsorted(words, multiword.first)] = doc.word_count + np.arange(len(multiword.first))
    form, misc = (
        Column.concatenate(pair).take(rows) for pair in ((doc.form, multiword.form), (doc.misc, multiword.misc))
    )
    return Surface(form, misc, words, np.searchsorted(words, doc.bounds))


def comment_value(comments: str | None, key: str) -> str | None:
    """The value of the first `# key = value` line; empty for a bare `# key`, None if there is none."""
    found = re.search(rf"^#[ \t]*{key}[ \t]*(?:=(.*))?$", comments or "", re.MULTILINE)
    return None if found is None else (found[1] or "").strip()


def sentences_with(doc: Document, *keys: str) -> Bools:
    """Which sentences have a comment with one of these keys."""
    if doc.comments is None:
        return np.zeros(doc.sentence_count, np.bool_)
    pattern = re.compile(rf"^#[ \t]*(?:{'|'.join(keys)})(?:[ \t]+id)?[ \t]*(?:=|$)", re.MULTILINE)
    return map_values(doc.comments, lambda lines: "" if pattern.search(lines) else None).ids >= 0


def paragraph_starts(doc: Document) -> Bools:
    return sentences_with(doc, "newpar", "newdoc") if doc.starts_paragraph is None else doc.starts_paragraph


def rebuild_text(doc: Document, *, as_marked: bool = False) -> tuple[str, Longs]:
    """The text that the tokens and their MISC spell, and each word's span in it.

    Where MISC does not say, a blank line ends a paragraph and nothing follows the last token, unless `as_marked`.
    """
    surface = surface_of(doc)
    paragraph_ends = set((surface.bounds[:-1][paragraph_starts(doc)] - 1).tolist())
    last = len(surface.form) - 1
    parts: list[str] = []
    for token, (form, misc) in enumerate(zip(surface.form.tolist(), surface.misc.tolist(), strict=True)):
        found = attributes(misc)
        after = space_after(misc)
        if "SpacesAfter" not in found and not as_marked:
            after = "" if token == last else "\n\n" if token in paragraph_ends else after
        spelled = unescape_spaces(found["SpacesInToken"]) if "SpacesInToken" in found else form or ""
        parts += unescape_spaces(found.get("SpacesBefore", "")), spelled, after
    edges = offsets_of(np.fromiter(map(len, parts), np.int64, len(parts)))
    return "".join(parts), np.repeat(np.stack([edges[1::3], edges[2::3]], axis=1), np.diff(surface.words), axis=0)


def with_token_misc(doc: Document, rows: Sequence[int], keys: Sequence[str], entries: Sequence[str | None]) -> Document:
    """In the MISC of the token of each of these words, put an entry in place of those for `keys`; sorted."""

    def edited(misc: Column, places: Array, chosen: Array) -> Column:
        values = []
        for place, index in zip(places.tolist(), np.flatnonzero(chosen).tolist(), strict=True):
            kept = [entry for entry in (misc[place] or "").split("|") if entry.partition("=")[0] not in keys]
            values.append("|".join(sorted(filter(None, [*kept, entries[index]]))) or None)
        order = np.arange(len(misc))
        order[places] = len(misc) + np.arange(len(places))
        return Column.concatenate([misc, Column.of(values)]).take(order) if values else misc

    words, tokens = np.array(rows, np.int64), doc.multiword
    token = np.searchsorted(tokens.last, words)
    inside = np.append(tokens.first, doc.word_count)[token] <= words
    multiword = replace(tokens, misc=edited(tokens.misc, token[inside], inside))
    return replace(doc, misc=edited(doc.misc, words[~inside], ~inside), multiword=multiword)
