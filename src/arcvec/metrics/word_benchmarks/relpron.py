"""RELPRON: matching terms with properties, by the sums of Czarnowska, Emerson and Copestake's section 4.2.

In "fuel: material that supplies energy", the term is fuel, and its property has the head noun material, the verb supply
and the other noun energy. The head noun is the agent here; in "material that a car burns" it is the patient.
"""

from itertools import compress

import numpy as np

from arcvec.metrics.significance import mean_interval
from arcvec.metrics.word_benchmarks.benchmark_kinds import Relpron, Result
from arcvec.metrics.word_benchmarks.lookup import Lookup
from arcvec.metrics.word_benchmarks.rankings import average_precision, reciprocal_ranks
from arcvec.native.arrays import Array, Bools, Longs
from arcvec.vectors.context_names import context_name
from arcvec.vectors.ranking import unit
from arcvec.vectors.relations import Relations, Step
from arcvec.vectors.vectors import Vectors

# A generic property is among the top 15 of 7 or more terms.
_GENERIC_RANKS = 15
_GENERIC_TERMS = 7


def score_relpron(lookup: Lookup, benchmark: Relpron, covered: Bools) -> list[Result]:
    """Score the covered items. Vectors without a context side, or without subject and object, get no enhanced sum."""
    rows = lookup.rows(compress(benchmark.items, covered))
    terms, term_of_property = np.unique(rows[:, 0], return_inverse=True)
    properties = rows[:, 1:]
    is_agent = np.array(benchmark.is_agent)[covered]

    sums = {"simple": simple_sum(lookup.vectors, terms, properties)}
    enhanced = enhanced_sum(lookup.vectors, terms, properties, is_agent)
    if enhanced is not None:
        sums["enhanced"] = enhanced

    results = []
    for name, scores in sums.items():
        lookup.vectors._finite(scores, "the score of a property")
        by_term = np.array([average_precision(term_of_property == term, row) for term, row in enumerate(scores)])
        by_property = reciprocal_ranks(term_of_property, scores.T)
        results.append(Result(f"map_{name}", float(by_term.mean()), mean_interval(by_term)))
        results.append(Result(f"mrr_{name}", float(by_property.mean()), mean_interval(by_property)))
    results.append(Result("generic_properties", _count_generic(sums.get("enhanced", sums["simple"]))))
    return results


def simple_sum(vectors: Vectors, terms: Longs, properties: Longs) -> Array:
    """Score by cos(term, head + verb + noun), all input vectors: (terms, properties).

    `terms` holds rows of the vectors, and `properties`, (properties, 3), those of head noun, verb and other noun.
    """
    return _cosines(vectors.matrix[terms], vectors.matrix[properties].sum(axis=1))


def enhanced_sum(vectors: Vectors, terms: Longs, properties: Longs, is_agent: Bools) -> Array | None:
    """Score with the context side too: (terms, properties), or None if the vectors cannot."""
    relations = vectors._relations
    if relations is None:
        return None
    subject: str | None = "nsubj"
    direct_object: str | None = "obj"
    if relations.labels:  # Skip-gram has none, and needs none.
        subject, direct_object = relations.find("nsubj"), relations.find("obj")
    if subject is None or direct_object is None:
        return None
    scores = np.empty((len(terms), len(properties)), np.float32)
    scores[:, is_agent] = _enhanced(vectors, relations, terms, properties[is_agent], subject, direct_object)
    scores[:, ~is_agent] = _enhanced(vectors, relations, terms, properties[~is_agent], direct_object, subject)
    return scores


def _enhanced(
    vectors: Vectors, relations: Relations, terms: Longs, properties: Longs, head_label: str, noun_label: str
) -> Array:
    """Add two cosines: with the head noun as the target word, and with the verb as the target word.

    With E for an input vector, and C for a word's vector as the context of the target:

        cos(E(term), E(head) + C(verb) + C(noun)) + cos(C(term), C(head) + E(verb) + C(noun))
    """
    inputs = vectors.matrix
    head, verb, noun = properties.T
    head_to_verb = Step(head_label, inverse=True)
    verb_to_head = Step(head_label, inverse=False)
    verb_to_noun = Step(noun_label, inverse=False)

    def context(rows: Longs, step: Step) -> Array:
        return _as_context(vectors, relations, rows, step)

    noun_from_head = _as_distant_context(vectors, relations, noun, head_to_verb, verb_to_noun)
    around_head = inputs[head] + context(verb, head_to_verb) + noun_from_head
    around_verb = context(head, verb_to_head) + inputs[verb] + context(noun, verb_to_noun)
    return np.asarray(_cosines(inputs[terms], around_head) + _cosines(context(terms, verb_to_head), around_verb))


def _as_context(vectors: Vectors, relations: Relations, rows: Longs, step: Step) -> Array:
    """Give the vectors of words as contexts that are one step from the target."""
    model = relations.model
    if model.names is not None:  # LG has a row for each word under each label; one that it lacks is zero.
        names = [context_name(vectors.words[vectors._lemma_row(row)], *step) for row in rows]
        found = np.array([relations.context_rows.get(name, -1) for name in names], int)
        return np.where(found[:, None] >= 0, model.vectors[found], 0)
    outputs: Array = model.vectors[rows]
    if model.matrices is not None:  # DM
        return np.asarray(outputs @ relations.matrix(step, 1).T)
    return outputs  # Skip-gram


def _as_distant_context(vectors: Vectors, relations: Relations, rows: Longs, first: Step, second: Step) -> Array:
    """Give the vectors of words as contexts that are two steps from the target."""
    model = relations.model
    if model.names is not None:  # LG has no such contexts.
        return vectors.matrix[rows]
    if model.matrices is not None:  # DM
        return np.asarray(vectors.matrix[rows] @ relations.matrix(second, 2).T @ relations.matrix(first, 1).T)
    return model.vectors[rows]  # Skip-gram


def _count_generic(scores: Array) -> int:
    top_properties = np.argsort(-scores, axis=1, kind="stable")[:, :_GENERIC_RANKS]
    terms_per_property = np.bincount(top_properties.ravel())
    return int((terms_per_property >= _GENERIC_TERMS).sum())


def _cosines(first: Array, second: Array) -> Array:
    return np.asarray(unit(first) @ unit(second).T)
