import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_samples import RICH, words_of

from arcvec import ArcvecError, Document
from arcvec.text import cutting
from arcvec.text.cutting import text_pieces
from arcvec.text.pieces import concatenate, select_sentences, split_document
from arcvec.text.rules import RuleTokenizer
from arcvec.text.trees import root_counts, tree_faults


@pytest.fixture
def rich():
    return Document.from_text(RICH, input_format="conllu")


def test_views(rich):
    first, second, third = pickle.loads(pickle.dumps(rich)).sentences
    ute, sits, preposition, article = first.words[:4]
    assert (ute.id, ute.form, ute.upos, ute.xpos, ute.head, ute.deprel) == (1, "Ute", "PROPN", "NE", 2, "nsubj")
    assert ute.feats == {"Case": "Nom", "Number": "Sing"} and sits.feats == {} and sits.xpos is None
    assert ute.parent is sits and sits.parent is None and [word.id for word in sits.children] == [1, 5, 7, 11]
    assert rich.text == "Ute sitzt im Boot, Jan am Steg.\n\n# _ 12 500 på\n\nEnde"
    assert (preposition.start, preposition.end) == (article.start, article.end) == (10, 12)
    assert (second.id, second.text, third.text) == ("b", "# _ 12 500 på", "Ende")
    assert second.words[1].form == "_" and third.words[0].head is None and ute.confidence is None
    assert pickle.loads(pickle.dumps(ute)).parent.form == "sitzt"


def test_own_words_and_tags():
    doc = Document.from_words(
        [["I", "a\u030at"], ["Go"]],
        id="x y",
        upos=[["PRON", None], ["VERB"]],
        feats=[[{"b": "1", "A": "2"}, None], ["C=3"]],
    )
    assert words_of(doc) == [["I", "åt"], ["Go"]] and doc.text == "I åt Go" and doc.sentences[1].id == "x_y-2"
    assert "1\tI\t_\tPRON\t_\tA=2|b=1\t" in doc.to_conllu() and "# sent_id = x_y-2\n" in doc.to_conllu()
    assert Document.from_words([]).to_conllu() == ""


@pytest.mark.parametrize("sentences", ["a b", ["a", "b"], [[]], [["a\tb"]], [[""]], [[" a"]], [[1]], [[None]]])
def test_unfit_words_are_refused(sentences):
    with pytest.raises(ArcvecError):
        Document.from_words(sentences)


def test_tags_must_match_the_words():
    with pytest.raises(ValueError, match="upos"):
        Document.from_words([["a", "b"]], upos=[["X"]])


@given(st.lists(st.integers(0, 2), max_size=5), st.lists(st.integers(0, 2), max_size=5))
def test_selecting_and_joining_move_whole_sentences(first, second):
    doc, blocks = Document.from_text(RICH, input_format="conllu"), RICH.split("\n\n")
    joined = concatenate([select_sentences(doc, first), select_sentences(doc, second)])
    assert joined.to_conllu() == "".join(f"{blocks[index]}\n\n" for index in first + second)


@pytest.mark.parametrize(
    "unit", ["One line.\n", "The rain fell. Then it stopped. ", "x ", "中", "A b.\n\n", "e\u0301", "a" + " " * 90_000]
)
@pytest.mark.parametrize("pending", ["text", "lines"])
def test_cuts_do_not_depend_on_how_text_arrives(unit, pending, monkeypatch):
    monkeypatch.setattr(cutting, "MAX_LINE", 30_000)
    text = " " + unit * (400_000 // len(unit))
    whole = [piece.text for piece in split_document(Document(raw_text=text, pending=pending))]
    chunks = (text[at : at + 7001] for at in range(0, len(text), 7001))
    assert [piece.text for piece in text_pieces(chunks, Document(pending=pending))] == whole
    assert "".join(whole) == text and len(whole) > 2 and max(map(len, whole)) < 200_000
    assert not any(piece[0] in " \n\u0301" for piece in whole[1:])


@pytest.mark.parametrize("unit", ["The rain fell all night. ", "A wrapped\nline ends here.\n", "Short one.\n\n"])
def test_tokenising_in_pieces_changes_nothing(unit):
    doc = Document.from_text(unit * 8000, id="d")
    whole, joined = RuleTokenizer()(doc), concatenate(map(RuleTokenizer(), split_document(doc)))
    assert joined.to_conllu() == whole.to_conllu() and (joined.spans == whole.spans).all()
    parts = list(split_document(whole))
    assert len(parts) > 1 and [part.continues for part in parts[:2]] == [False, True]
    assert concatenate(parts).text == doc.text and (concatenate(parts).spans == whole.spans).all()


@given(st.lists(st.lists(st.integers(-1, 6), min_size=1, max_size=6), min_size=1, max_size=4))
def test_tree_faults_agree_with_walking_up(sentences):
    def is_faulty(heads):
        if max(heads) > len(heads):
            return True
        walkers = range(1, len(heads) + 1)
        for _ in heads:
            walkers = [heads[word - 1] for word in walkers if heads[word - 1] > 0]
        return bool(walkers)

    doc = Document.from_words([["w"] * len(heads) for heads in sentences])
    doc = replace(doc, head=np.concatenate(sentences, dtype=np.int32))
    assert list(tree_faults(doc)) == [index for index, heads in enumerate(sentences) if is_faulty(heads)]
    assert root_counts(doc).tolist() == [heads.count(0) for heads in sentences]
