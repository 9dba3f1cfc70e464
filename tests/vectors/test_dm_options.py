"""What DM can do beyond its paper: weights for relations, nearby words, tied vectors and whitening."""

from collections import Counter

import numpy as np
import pytest
from toy_language import ADJECTIVES, NOUNS, treebank

import arcvec
from arcvec.formats.container import read_container
from arcvec.vectors.sampling.arc_mixture import nearby_arcs, weighted_arcs, weights_of

TREES = treebank(400)


def embed(**options):
    trees = arcvec.Document.from_text(TREES, input_format="conllu")
    return arcvec.embed("dm", trees, **{"lemmas": True, "dim": 12, "epochs": 3, "sample": 0, "threads": 1, **options})


def is_trained(vectors, label):
    model = vectors.contexts
    return not np.array_equal(model.matrices[model.labels.index(label), 0], np.eye(vectors.dim))


def test_arcs_occur_as_often_as_their_weights_say():
    labels = ["obj", "conj:and", "conj:but", "punct"]
    weights = weights_of(labels, {"conj": 2.5, "conj:but": 0, "punct": 0.1})
    arcs = np.array([[0, 1, 2 * label] for label in range(4)] * 5000, np.int32)
    counts = np.bincount(weighted_arcs(arcs, weights, np.random.default_rng(0))[:, 2] // 2)
    assert counts.tolist() == pytest.approx([5000, 12_500, 0, 500], rel=0.1)


def test_a_relation_without_weight_is_not_trained():
    vectors = embed(weights="amod=0, obj=2")
    assert is_trained(vectors, "obj") and not is_trained(vectors, "amod")


@pytest.mark.parametrize("weights", ["conj", "=3", "conj=-1", "conj=nan", "conj=11", "conj=3;obj", "conj=3 obj=2"])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="as in conj=3"):
        arcvec.embed("dm", "nowhere", weights=weights)


def test_a_weight_for_a_label_that_the_corpus_lacks_is_pointed_out():
    with pytest.warns(arcvec.ArcvecWarning, match="a weight but no arc for amdo, dobj$"):
        embed(weights="amdo=0,dobj=2,obj=2")


def test_nearby_words_are_kept_ones_within_five_places_in_one_sentence():
    is_kept, bounds = np.arange(30) % 3 != 1, np.array([0, 4, 30], np.int32)
    arcs = nearby_arcs(is_kept, bounds, 1000, 8, np.random.default_rng(0))
    sentences = [[row for row in rows if is_kept[row]] for rows in (range(4), range(4, 30))]
    expected = [(row, later, 8) for rows in sentences for i, row in enumerate(rows) for later in rows[i + 1 : i + 6]]
    assert Counter(map(tuple, arcs.tolist())) == pytest.approx(dict.fromkeys(expected, 200), rel=0.25)


def test_nearby_is_a_relation_of_its_own(tmp_path):
    assert is_trained(embed(nearby=1), "nearby") and "nearby" not in embed().contexts.labels
    (tmp_path / "pairs").write_text("otter amod_old\n")
    with pytest.raises(ValueError, match="nearby needs sentences"):
        arcvec.embed("dm", tmp_path / "pairs", input_format="pairs", nearby=1, min_count=1)


@pytest.mark.parametrize("batch", [1, 32])
def test_tied_vectors_learn_relations_and_are_stored_once(batch, tmp_path):
    embed(tied=True, batch=batch).save(tmp_path / "v.arcvec")
    assert "output" not in read_container(tmp_path / "v.arcvec").tensors
    vectors = arcvec.load_vectors(tmp_path / "v.arcvec")
    np.testing.assert_array_equal(vectors.part("output").matrix, vectors.matrix)
    assert {word for word, _ in vectors.fillers("otter", "amod", top=5)} == set(ADJECTIVES)
    assert {word for word, _ in vectors.similar("otter", top=5)} <= set(NOUNS)


def test_tied_vectors_learn_from_word2vecs_start_too():
    vectors = embed(tied=True, random_outputs=False, whiten=0.25)
    assert {word for word, _ in vectors.fillers("otter", "amod", top=5)} == set(ADJECTIVES)


@pytest.mark.parametrize("tied", [False, True])
def test_whitening_evens_out_the_components_and_leaves_the_fillers(tied, tmp_path):
    plain = embed(tied=tied, dim=4)
    embed(tied=tied, dim=4, whiten=0.25).save(tmp_path / "v.arcvec")
    whitened = arcvec.load_vectors(tmp_path / "v.arcvec")

    def spread(vectors):
        variances = np.linalg.eigvalsh((vectors.matrix.T * np.sqrt(vectors.counts)) @ vectors.matrix)
        return variances[-1] / variances[-2]

    assert spread(whitened) == pytest.approx(spread(plain) ** 0.5, rel=1e-3)
    for label, product in [("obj", False), ("obj/amod", False), ("obj/amod", True)]:
        expected = dict(plain.fillers("lift", label, top=99, product=product))
        assert dict(whitened.fillers("lift", label, top=99, product=product)) == pytest.approx(expected, abs=1e-3)

    continued = embed(init=whitened, dim=None, epochs=1, rate=1e-9)
    assert (continued.contexts.vectors is continued.matrix) == tied
    np.testing.assert_allclose(continued.contexts.matrices, whitened.contexts.matrices, atol=1e-4)
    assert dict(continued.similar("otter", top=99)) == pytest.approx(dict(whitened.similar("otter", top=99)), abs=1e-3)
