"""`nlp.add_pipe("arcvec")`. spaCy imports this through an entry point whenever it starts, so it must stay light."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc
from spacy.util import minibatch

import arcvec
from arcvec.errors import require_choice

if TYPE_CHECKING:
    from arcvec import Document, Sentence, Word

_ASSIGNED = ["token.lemma", "token.pos", "token.tag", "token.morph", "token.head", "token.dep", "doc.sents"]
_INVISIBLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufeff]+")


@Language.factory("arcvec", default_config={"model": "en", "tokens": "arcvec"}, assigns=_ASSIGNED)  # type: ignore[untyped-decorator]
def make_component(nlp: Language, name: str, model: str, tokens: str) -> "Component":
    """With `tokens` "arcvec", the Doc is made anew with our tokens. With "spacy", its tokens and sentences stay."""
    require_choice("tokens", tokens, ("arcvec", "spacy"))
    return Component(arcvec.load(model), tokens == "spacy")


@dataclass(frozen=True)
class Component:
    model: "arcvec.Pipeline"
    keeps_tokens: bool

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            if not self.keeps_tokens:
                yield from map(_rebuilt, batch, self.model.pipe([doc.text for doc in batch], threads=1))
                continue
            sentences = [self._sentences(doc) for doc in batch]
            given = (
                arcvec.Document.from_words([[_visible(doc[i].text) for i in places] for places in own])
                for doc, own in zip(batch, sentences, strict=True)
            )
            for doc, own, parsed in zip(batch, sentences, self.model.pipe(given, threads=1), strict=True):
                yield _annotated(doc, zip(parsed.sentences, own, strict=True))

    def _sentences(self, doc: Doc) -> list[list[int]]:
        """The places of each sentence's tokens, without those of white space."""
        if doc.has_annotation("SENT_START", require_complete=True):
            starts = [sentence.start for sentence in doc.sents]
        else:
            from arcvec.text.pieces import concatenate, split_document

            ours = concatenate(map(self.model.tokenize, split_document(arcvec.Document.from_text(doc.text))))
            offsets = [token.idx for token in doc]
            starts = [bisect_left(offsets, sentence.words[0].start) for sentence in ours.sentences[1:]]
            starts = [i for i in starts if i < len(doc) and doc[i].is_sent_start is not False]
            starts += [token.i for token in doc if token.is_sent_start]
        edges = sorted({0, *starts, len(doc)})
        return [
            own for start, end in pairwise(edges) if (own := [i for i in range(start, end) if _visible(doc[i].text)])
        ]


def _visible(text: str) -> str:
    return _INVISIBLE.sub(" ", text).strip()


def _rebuilt(old: Doc, parsed: "Document") -> Doc:
    """A Doc must spell its text, so a multi-word token stays one token unless its words spell it."""
    text, at = parsed.text, 0
    texts: list[str] = []
    spaces: list[bool] = []

    def add_gap(end: int) -> None:
        has_space = bool(texts) and text.startswith(" ", at, end)
        spaces[-1:] = [has_space] * bool(texts)
        if gap := text[at + has_space : end]:
            texts.append(gap)
            spaces.append(False)

    sentences = []
    for sentence in parsed.sentences:
        places: list[int] = []
        for (start, end), group in groupby(sentence.words, lambda word: (word.start, word.end)):
            add_gap(start)
            forms = [word.form for word in group]
            is_spelt = "".join(forms) == text[start:end]
            places += [len(texts) + i * is_spelt for i in range(len(forms))]
            texts += forms if is_spelt else [text[start:end]]
            spaces += [False] * (len(texts) - len(spaces))
            at = end
        sentences.append((sentence, places))
    add_gap(len(text))
    doc = Doc(old.vocab, texts, spaces)
    doc.cats, doc._context = old.cats, old._context
    # Values of tokens and spans, which have offsets in their keys, would no longer fit.
    doc.user_data = {
        key: value for key, value in old.user_data.items() if not isinstance(key, tuple) or not any(key[2:])
    }
    return _annotated(doc, sentences)


def _annotated(doc: Doc, sentences: Iterable[tuple["Sentence", list[int]]]) -> Doc:
    """Each sentence comes with the token of each word. Of several words in one token, the highest speaks for it."""
    chosen: dict[int, tuple[Word, int]] = {}
    for sentence, places in sentences:
        for word, place in zip(sentence.words, places, strict=True):
            if place not in chosen or len(word.ancestors) < len(chosen[place][0].ancestors):
                chosen[place] = word, places[word.head - 1] if word.head else place
    rows: list[tuple[Any, ...]] = []
    worded = sorted(chosen)
    neighbour = worded[0] if worded else 0
    for token in doc:
        if token.i not in chosen:
            if token.is_sent_start and (following := bisect_left(worded, token.i)) < len(worded):
                neighbour = worded[following]  # White space that opens a given sentence stays in it.
            rows.append((token.text, "SPACE", "_SP", "", neighbour, "dep" if neighbour != token.i else "ROOT"))
            continue
        (word, head), neighbour = chosen[token.i], token.i
        feats, label = "|".join(map("=".join, word.feats.items())), "ROOT" if word.head == 0 else word.deprel or ""
        rows.append((word.lemma or "", word.upos if word.upos in IDS else "", word.xpos or "", feats, head, label))
    if not rows:
        return doc
    names = "lemmas", "pos", "tags", "morphs", "heads", "deps"
    columns = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    attributes = ["LEMMA", "POS", "TAG", "MORPH", "HEAD", "DEP"]
    return doc.from_array(attributes, Doc(doc.vocab, [token.text for token in doc], **columns).to_array(attributes))
