"""One vector for a parsed phrase: the enhanced sum of Czarnowska, Emerson and Copestake (2019), on any tree.

For "material that supplies energy", seen from "material", DM gives

    E[material] + T(nsubj⁻¹) O[supplies] + T(nsubj⁻¹) T(obj⁻¹)ᵀ E[energy]
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from arcvec.errors import ArgumentTypeError, InputError, MissingWordError, SettingError
from arcvec.native.arrays import Floats
from arcvec.text.document import Document
from arcvec.text.trees import main_label
from arcvec.text.views import Sentence, Word
from arcvec.vectors.context_names import context_name
from arcvec.vectors.ranking import unit
from arcvec.vectors.relations import Relations, Step

if TYPE_CHECKING:
    from arcvec.vectors.vectors import Vectors

Graph = dict[int, list[tuple[int, Step]]]  # For each word's id, its neighbours and the steps to them


class _Visit(NamedTuple):
    """How a word is reached from the focus: by `step` from the word `previous`, after `depth` steps in all."""

    word: int
    previous: int
    step: Step
    depth: int


def enhanced_sum(
    vectors: "Vectors",
    relations: Relations | None,
    phrase: Document | Sentence | Word,
    *,
    focus: int | None,
    balanced: bool,
) -> Floats:
    """Add up the focus's input vector and every other word as a context of the focus, near or further."""
    words, top = _words_of(phrase)
    focus = top if focus is None else focus
    if focus not in words:
        raise SettingError(f"focus must be the id of a word of the phrase, not {focus!r}")

    terms: dict[int, list[Floats]] = defaultdict(list)  # For each word, what it and the words beyond it add
    # From the leaves in, so that each matrix is applied once.
    for visit in reversed(_breadth_first(_graph(words, relations, focus), focus)):
        own = _own_vector(vectors, relations, words[visit.word], visit)
        if own is not None:
            terms[visit.word].append(own)
        if visit.word == focus or not terms[visit.word]:
            continue
        rows = np.vstack(terms.pop(visit.word))
        if relations is not None and relations.model.matrices is not None and visit.step.label in relations.labels:
            rows = rows @ relations.matrix(visit.step, visit.depth).T
        # To be balanced, the terms stay apart until the end.
        terms[visit.previous].append(unit(rows) if balanced else rows.sum(axis=0))

    if not terms[focus]:
        raise MissingWordError("no word of the phrase has a vector")
    rows = np.vstack(terms[focus])
    if balanced:
        rows = unit(rows)
    return np.asarray(rows.sum(axis=0))


def _breadth_first(graph: Graph, focus: int) -> list[_Visit]:
    visits = [_Visit(focus, focus, Step("", inverse=False), depth=0)]
    seen = {focus}
    for visit in visits:  # The list grows meanwhile.
        for neighbour, step in graph[visit.word]:
            if neighbour not in seen:
                seen.add(neighbour)
                visits.append(_Visit(neighbour, visit.word, step, visit.depth + 1))
    return visits


def _own_vector(vectors: "Vectors", relations: Relations | None, word: Word, visit: _Visit) -> Floats | None:
    """Look up what a word adds before any matrix is applied: its input vector, or its vector as a context."""
    uses_lemmas = (vectors.metadata.get("settings") or {}).get("lemmas", False)
    (row,) = vectors.rows([word.lemma if uses_lemmas and word.lemma else word.form])
    if row < 0:
        return None
    as_input: Floats = vectors.matrix[row]
    if relations is None or visit.depth == 0:
        return as_input
    model = relations.model
    if model.names is not None:  # LG knows direct contexts only; other words stand as themselves.
        context_row = relations.context_rows.get(context_name(vectors.words[vectors._lemma_row(row)], *visit.step))
        if visit.depth > 1 or context_row is None:
            return as_input
        return np.asarray(model.vectors[context_row])
    if model.matrices is not None and visit.depth % 2 == 0:  # DM's chains end at O and at E in turn.
        return as_input
    return np.asarray(model.vectors[row])


def _words_of(phrase: Document | Sentence | Word) -> tuple[dict[int, Word], int]:
    """Return a phrase's words by id, and the id of the one at the top."""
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
    """List the arcs in both directions, with labels as the model knows them.

    Punctuation is left out. So is a relative pronoun, whose place its noun takes, as in the paper, and a preposition
    that the model has in a collapsed label.
    """
    heads = {word.head for word in words.values()}
    leaves: dict[int, list[Word]] = defaultdict(list)  # By head: the dependents that have none of their own
    children: dict[int, list[Word]] = defaultdict(list)
    for word in words.values():
        children[word.head or 0].append(word)
        if word.id not in heads:
            leaves[word.head or 0].append(word)

    left_out = set()
    arcs = []
    for word in words.values():
        if word.head is None or word.head not in words:
            continue
        head, dependent, label = word.head, word.id, word.deprel or "dep"
        pronoun = _relative_pronoun(children[word.id]) if label == "acl:relcl" else None
        if label == "punct" and word.id not in heads:
            left_out.add(word.id)
        elif pronoun is not None and pronoun.id not in heads:
            head, dependent, label = word.id, word.head, pronoun.deprel or "dep"
            left_out.add(pronoun.id)
        elif relations is not None:
            for leaf in leaves[word.id]:
                collapsed = f"{main_label(label)}:{leaf.form.lower()}"
                if leaf.deprel == "case" and collapsed in relations.labels:
                    label = collapsed
                    left_out.add(leaf.id)
                    break
        if relations is not None:
            label = relations.find(label) or relations.find(main_label(label)) or label
        arcs.append((head, dependent, label))
    left_out.discard(focus)

    graph: Graph = defaultdict(list)
    for head, dependent, label in arcs:
        if dependent not in left_out:
            graph[head].append((dependent, Step(label, inverse=False)))
            graph[dependent].append((head, Step(label, inverse=True)))
    return graph


def _relative_pronoun(dependents: Sequence[Word]) -> Word | None:
    for word in dependents:
        if "Rel" in (word.feats or {}).get("PronType", "") or word.xpos in ("WDT", "WP"):
            return word
    return None
