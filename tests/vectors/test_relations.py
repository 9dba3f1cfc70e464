"""Fillers, chains and composition, against the formulas of the dependency-matrix paper written out."""

import numpy as np
import pytest
from small_trees import parsed

import arcvec
from arcvec.vectors.context_model import ContextModel

WORDS = ["material", "supplies", "energy", "clean", "that", ".", "with"]
A, V, P, M = range(4)  # Agent, verb, patient and the patient's modifier
LABELS = ["nsubj", "dobj", "amod", "obl:with"]
CONTEXTS = ["nsubjI_supplies", "nsubj_material", "dobj_energy", "dobj_material", "dobjI_supplies"]
_random = np.random.default_rng(0)
E, OUT, T = (_random.normal(size=shape).astype(np.float32) for shape in [(7, 5), (7, 5), (4, 2, 5, 5)])
(SUBJ, SUBJ_INV), (OBJ, OBJ_INV), (AMOD, _), (WITH, _) = T

DM = arcvec.Vectors(WORDS, E, contexts=ContextModel(OUT, labels=LABELS, matrices=T))
LG = arcvec.Vectors(WORDS, E, contexts=ContextModel(OUT[:5], names=CONTEXTS))
SG = arcvec.Vectors(WORDS, E, contexts=ContextModel(OUT))
PLAIN = arcvec.Vectors(WORDS, E)

CLAUSE = "material/2/nsubj supplies/0/root energy/2/obj ./2/punct"
AGENT = "material/0/root that/3/nsubj/PRON/PronType=Rel supplies/1/acl:relcl energy/3/obj"
PATIENT = "energy/0/root that/4/obj/PRON/PronType=Rel material/4/nsubj supplies/1/acl:relcl"


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("label", "inverse", "score"),
    [
        ("obj", False, lambda c: E[V] @ OBJ @ OUT[c]),
        ("dobj", True, lambda c: E[V] @ OBJ_INV @ OUT[c]),
        ("obj⁻¹", False, lambda c: E[V] @ OBJ_INV @ OUT[c]),
        ("nsubj^-1/obj", False, lambda c: E[V] @ SUBJ_INV @ OBJ_INV.T @ E[c]),
        (["nsubj^-1", "obj"], True, lambda c: E[V] @ OBJ_INV @ SUBJ_INV.T @ E[c]),
        ("nsubj^-1/obj/amod", False, lambda c: E[V] @ SUBJ_INV @ OBJ_INV.T @ AMOD @ OUT[c]),
    ],
)
def test_fillers_are_ranked_by_the_models_score(label, inverse, score):
    best = sorted(range(7), key=score, reverse=True)[:4]
    words, scores = zip(*DM.fillers("supplies", label, top=4, inverse=inverse, product=True), strict=True)
    assert list(words) == [WORDS[row] for row in best]
    close(scores, [score(row) for row in best])


def test_a_chain_goes_through_the_expected_middle_word():
    counts = np.arange(7, 0, -1)
    vectors = arcvec.Vectors(WORDS, E, counts=counts, contexts=DM.contexts)
    chances = np.array([np.exp(E[A] @ SUBJ_INV @ OUT[v]) * counts[v] ** 0.75 for v in range(7)])
    expected = [sum(chances[v] * (E[v] @ OBJ @ OUT[c]) for v in range(7)) / chances.sum() for c in range(7)]
    found = dict(vectors.fillers("material", "nsubj^-1/obj"))
    close([found[word] for word in WORDS], expected)
    assert vectors.fillers("material", "obj") == vectors.fillers("material", "obj", product=True)


def test_fillers_of_lg_are_its_contexts(tmp_path):
    LG.save(tmp_path / "lg.arcvec")
    lg = arcvec.load_vectors(tmp_path / "lg.arcvec")
    assert dict(lg.fillers("supplies", "obj")) == pytest.approx({"energy": E[V] @ OUT[2], "material": E[V] @ OUT[3]})
    assert dict(lg.fillers("energy", "obj", inverse=True)) == pytest.approx({"supplies": E[P] @ OUT[4]})


@pytest.mark.parametrize(
    ("vectors", "label", "message"),
    [
        (DM, "object", "amod, dobj, nsubj, obl:with"),
        (SG, "obj", "embed dm"),
        (LG, "obj/obj", "chains"),
        (DM, "", "label"),
    ],
)
def test_impossible_fillers(vectors, label, message):
    with pytest.raises(arcvec.ArcvecError, match=message):
        vectors.fillers("supplies", label)


def test_parts():
    close(DM.part("output").matrix, OUT)
    close(DM.part("joined")["energy"], [*E[P], *OUT[P]])
    assert LG.part("output").words == CONTEXTS
    for vectors, part in [(PLAIN, "output"), (LG, "joined"), (DM, "both")]:
        with pytest.raises(ValueError, match="output"):
            vectors.part(part)


@pytest.mark.parametrize(
    ("vectors", "noun_as_target", "noun_as_context"),
    [
        (DM, E[A] + SUBJ_INV @ OUT[V] + SUBJ_INV @ OBJ_INV.T @ E[P], SUBJ @ OUT[A] + E[V] + OBJ @ OUT[P]),
        (LG, E[A] + OUT[0] + E[P], OUT[1] + E[V] + OUT[2]),
        (SG, E[A] + OUT[V] + OUT[P], OUT[A] + E[V] + OUT[P]),
        (PLAIN, E[A] + E[V] + E[P], E[A] + E[V] + E[P]),
    ],
)
def test_both_sums_of_the_paper(vectors, noun_as_target, noun_as_context):
    close(vectors.compose(parsed(AGENT)), noun_as_target)
    close(vectors.compose(parsed(CLAUSE), focus=1), noun_as_target)
    close(vectors.compose(parsed(AGENT), focus=3), noun_as_context)
    close(vectors.compose(parsed(CLAUSE).sentences[0]), noun_as_context)


def test_other_trees():
    close(DM.compose(parsed(PATIENT)), E[P] + OBJ_INV @ OUT[V] + OBJ_INV @ SUBJ_INV.T @ E[A])
    deep = parsed("material/2/nsubj unknown/0/root clean/4/amod energy/2/obj")
    close(DM.compose(deep, focus=1), E[A] + SUBJ_INV @ OBJ_INV.T @ (E[P] + AMOD @ OUT[M]))
    close(DM.compose(deep.sentences[0].words[3]), E[P] + AMOD @ OUT[M])
    close(DM.compose(parsed("supplies/0/root with/3/case energy/1/obl")), E[V] + WITH @ OUT[P])
    close(DM.compose(parsed("supplies/0/root material/1/nsubj:outer energy/1/dep")), E[V] + SUBJ @ OUT[A] + OUT[P])


def test_a_balanced_sum_has_terms_of_length_one():
    terms = E[A], SUBJ_INV @ OUT[V], SUBJ_INV @ OBJ_INV.T @ E[P]
    close(DM.compose(parsed(AGENT), balanced=True), sum(term / np.linalg.norm(term) for term in terms))


def test_a_deep_tree_needs_no_recursion():
    chain = parsed(" ".join(f"energy/{head}/dep" for head in range(3000)))
    np.testing.assert_allclose(PLAIN.compose(chain), 3000 * E[P], rtol=1e-3)


def test_what_cannot_be_composed():
    unparsed = arcvec.Document.from_words([["clean", "energy"]])
    for phrase in ["clean energy", unparsed, parsed(CLAUSE, CLAUSE), parsed("unknown/0/root")]:
        with pytest.raises(arcvec.ArcvecError, match=r"parsed|no word"):
            DM.compose(phrase)
