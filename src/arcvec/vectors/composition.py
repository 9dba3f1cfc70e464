"""One vector for a parsed phrase: the enhanced sum of Czarnowska, Emerson and Copestake (2019), on any tree."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from arcvec.errors import ArgumentTypeError, InputError, MissingWordError, SettingError
from arcvec.native.arrays import Floats
from arcvec.text.document import Document
from arcvec.text.views import Sentence, Word
from arcvec.vectors.context_model import context_name
from arcvec.vectors.ranking import unit
from arcvec.vectors.relations import Relations, Step

if TYPE_CHECKING:
    from arcvec.vectors.vectors import Vectors

Graph = dict[int, list[tuple[int, Step]]]  # For each word's id, its neighbours and the steps to them


def enhanced_sum(
    vectors: "Vectors",
    relations: Relations | None,
    phrase: Document | Sentence | Word,
    focus: int | None,
    balanced: bool,
) -> Floats:
    """The focus's input vector plus every other word as a context of the focus, near or further."""
    words, top = _words_of(phrase)
    focus = top if focus is None else focus
    if focus not in words:
        raise SettingError(f"focus must be the id of a word of the phrase, not {focus!r}")
    graph = _graph(words, relations, focus)
    visits = [(focus, focus, Step("", False), 0)]  # Each word with the word, step and depth by which it is reached
    seen = {focus}
    for here, _, _, depth in visits:
        visits += [(there, here, step, depth + 1) for there, step in graph[here] if there not in seen]
        seen.update(there for there, _ in graph[here])

    use_lemmas = (vectors.metadata.get("settings") or {}).get("lemmas", False)
    terms: dict[int, list[Floats]] = defaultdict(list)  # For each word, what it and the words beyond it add
    for here, previous, step, depth in reversed(visits):  # From the leaves in, so that each matrix is applied once.
        word = words[here]
        own = _own_vector(vectors, relations, (word.lemma if use_lemmas else None) or word.form, step, depth)
        if own is not None:
            terms[here].append(own)
        if depth and terms[here]:
            rows = np.vstack(terms.pop(here))
            if relations is not None and relations.model.matrices is not None and step.label in relations.labels:
                rows = rows @ relations.matrix(step, depth).T
            terms[previous].append(unit(rows) if balanced else rows.sum(axis=0))
    if not terms[focus]:
        raise MissingWordError("no word of the phrase has a vector")
    rows = np.vstack(terms[focus])
    return np.asarray((unit(rows) if balanced else rows).sum(axis=0))


def _own_vector(vectors: "Vectors", relations: Relations | None, word: str, step: Step, depth: int) -> Floats | None:
    (row,) = vectors.rows([word])
    if row < 0:
        return None
    table = vectors.matrix
    if relations is not None and depth:
        model = relations.model
        if model.names is not None:  # LG knows direct contexts only; other words stand as themselves.
            context = relations.context_rows.get(context_name(vectors.words[row], *step))
            if depth == 1 and context is not None:
                table, row = model.vectors, context
        elif model.matrices is None or depth % 2:
            table = model.vectors
    return np.asarray(table[row])


def _words_of(phrase: Document | Sentence | Word) -> tuple[dict[int, Word], int]:
    """The words by id, and the id of the one at the top."""
    if isinstance(phrase, Word):
        return {word.id: word for word in phrase.subtree}, phrase.id
    if isinstance(phrase, Document):
        if len(phrase.sentences) != 1:
            raise InputError(f"compose takes one parsed sentence, and this document has {len(phrase.sentences)}")
        phrase = phrase.sentences[0]
    if not isinstance(phrase, Sentence):
        raise ArgumentTypeError(f"compose takes a parsed Document, Sentence or Word, not {type(phrase).__name__}")
    roots = [word.id for word in phrase.words if word.head == 0]
    if len(roots) != 1 or any(word.head is None for word in phrase.words):
        raise InputError("compose needs a phrase that is parsed into one tree")
    return {word.id: word for word in phrase.words}, roots[0]


def _graph(words: dict[int, Word], relations: Relations | None, focus: int) -> Graph:
    """The arcs in both directions, without punctuation. As in the paper, a noun takes its relative pronoun's place."""
    children: dict[int, list[Word]] = defaultdict(list)
    for word in words.values():
        children[word.head or 0].append(word)
    graph: Graph = defaultdict(list)
    absorbed = set()
    arcs = []
    for word in words.values():
        if word.head is None or word.head not in words:
            continue
        head, dependent, label, below = word.head, word.id, word.deprel or "dep", children[word.id]
        if label == "punct" and not below:
            absorbed.add(word.id)
        elif label == "acl:relcl" and (pronoun := _relative_pronoun(below)) and not children[pronoun.id]:
            head, dependent, label = word.id, word.head, pronoun.deprel or "dep"
            absorbed.add(pronoun.id)
        elif relations is not None:
            for marker in (child for child in below if child.deprel == "case" and not children[child.id]):
                if (collapsed := f"{label.partition(':')[0]}:{marker.form.lower()}") in relations.labels:
                    label = collapsed
                    absorbed.add(marker.id)
                    break
        if relations is not None:
            label = relations.find(label) or relations.find(label.partition(":")[0]) or label
        arcs.append((head, dependent, label))
    absorbed.discard(focus)
    for head, dependent, label in arcs:
        if dependent not in absorbed:
            graph[head].append((dependent, Step(label, False)))
            graph[dependent].append((head, Step(label, True)))
    return graph


def _relative_pronoun(dependents: Sequence[Word]) -> Word | None:
    for word in dependents:
        if "Rel" in (word.feats or {}).get("PronType", "") or word.xpos in ("WDT", "WP"):
            return word
    return None
