import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import spacy
from peers import gensim_or_skip
from spacy.matcher import DependencyMatcher

import arcvec
from arcvec import extras
from arcvec.errors import InputError
from arcvec.integrations.spacy_docs import rebuild_doc

TEXT = " The well-known miller didn't drink  tea.\n\nShe sold <b>apples & pears</b>.\n"
SUBJECTS = [
    {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"POS": "VERB", "DEP": "ROOT"}},
    {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "subject", "RIGHT_ATTRS": {"DEP": "nsubj"}},
]


@pytest.fixture(scope="module")
def parsed():
    return arcvec.load("en")("The old miller didn't drink the tea. It <rains>.", confidence=True)


@pytest.mark.parametrize("tokens", ["arcvec", "spacy"])
def test_spacy_s_tools_work_on_our_parses(tokens, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("arcvec", config={"tokens": tokens})
    doc = nlp(TEXT)
    assert doc.text == TEXT and len(list(doc.sents)) == 2
    matcher = DependencyMatcher(nlp.vocab)
    matcher.add("subjects", [SUBJECTS])
    assert [[doc[i].lemma_ for i in found] for _, found in matcher(doc)] == [["drink", "miller"], ["sell", "she"]]
    assert "nsubj" in spacy.displacy.render(doc, jupyter=False)
    assert next(token for token in doc if token.text == "sold").morph.get("Tense") == ["Past"]
    if tokens == "spacy":
        assert [token.text for token in doc] == [token.text for token in nlp.make_doc(TEXT)]
    nlp.to_disk(tmp_path)
    again = list(spacy.load(tmp_path).pipe([("", 1), (" \n", 2), (TEXT, 3)], as_tuples=True))
    assert [(one.text, number) for one, number in again] == [("", 1), (" \n", 2), (TEXT, 3)]
    assert again[2][0].to_json() == doc.to_json()


def test_spacy_s_sentences_stay_and_the_entry_point_needs_no_import():
    script = """import spacy
nlp = spacy.blank("en"); nlp.add_pipe("sentencizer", config={"punct_chars": [";"]})
nlp.add_pipe("arcvec", config={"tokens": "spacy", "model": "en-fast"})
assert [s.text for s in nlp("It rains; it pours. So there").sents] == ["It rains;", "it pours. So there"]
assert [s.text for s in nlp("It rains;\\n\\nit pours").sents] == ["It rains;", "\\n\\nit pours"]
nlp.remove_pipe("sentencizer")
assert len(list(nlp("\\ufeffIt rains.").sents)) == 1"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_token_that_its_words_do_not_spell_stays_whole():
    rows = [
        "1 Va _ VERB _ _ 0 root",
        "2-3 au _ _ _ _ _ _",
        "2 à _ ADP _ _ 4 case",
        "3 le _ DET _ _ 4 det",
        "4 lit _ NOUN _ _ 1 obl",
    ]
    french = arcvec.Document.from_text(
        "".join(f"{row} _ _\n".replace(" ", "\t") for row in rows), input_format="conllu"
    )
    doc = rebuild_doc(spacy.blank("xx")(french.text), french)
    assert [(t.text, t.dep_, t.head.text) for t in doc] == [
        ("Va", "ROOT", "Va"),
        ("au", "case", "lit"),
        ("lit", "obl", "Va"),
    ]


def test_gensim_answers_as_we_do():
    gensim_or_skip()
    vectors = arcvec.load_vectors("en-dm")
    keyed = vectors.to_gensim()
    assert [word for word, _ in keyed.most_similar("rain", topn=5)] == [word for word, _ in vectors.similar("rain", 5)]
    assert np.array_equal(keyed["snow"], vectors["snow"]) and keyed.get_vecattr("the", "count") == vectors.counts[0]
    assert "rains" in keyed and keyed.most_similar("rains") == keyed.most_similar("rain")


def test_a_table_has_a_row_for_each_word(parsed):
    table, words = parsed.to_pandas(), [word for sentence in parsed.sentences for word in sentence.words]
    for name in ("id", "form", "lemma", "upos", "head", "deprel", "start", "end", "confidence"):
        assert table[name].tolist() == [getattr(word, name) for word in words]
    assert table.groupby("sentence").size().tolist() == [len(sentence) for sentence in parsed.sentences]
    assert arcvec.Document.from_words([["a"]]).to_pandas()[["head", "upos"]].isna().all(axis=None)


def test_trees_draw_themselves_in_a_notebook(parsed):
    def texts(markup):
        return [element.text for element in ElementTree.fromstring(markup).iter()]

    assert {"miller", "<", "rains"} <= {*texts(parsed._repr_html_())} == {*texts(parsed._repr_svg_())}
    assert "miller" not in texts(parsed.sentences[1]._repr_html_())
    assert "The first 20 of 30" in arcvec.Document.from_words([["a"]] * 30)._repr_html_()
    assert arcvec.Document.from_text("raw")._repr_html_() is None


def test_walking_a_tree(parsed):
    sentence = parsed.sentences[0]
    the, _, miller, *_, tea, _ = sentence.words
    assert sentence.root.form == "drink" and sentence.root.subtree == sentence.words
    assert [word.form for word in miller.subtree] == ["The", "old", "miller"]
    assert the.ancestors == [miller, sentence.root]
    assert the.path_to(tea) == [the, miller, sentence.root, tea] == tea.path_to(the)[::-1]
    assert tea.path_to(tea) == [tea]
    with pytest.raises(InputError, match="not in one tree"):
        tea.path_to(parsed.sentences[1].root)
    cycle = arcvec.Document.from_text(
        "1\ta\t_\t_\t_\t_\t2\tx\t_\t_\n2\tb\t_\t_\t_\t_\t1\tx\t_\t_\n", input_format="conllu"
    )
    a, b = cycle.sentences[0].words
    assert (a.ancestors, a.subtree) == ([b], [a, b])


def test_a_missing_extra_is_named(parsed, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"pip install 'arcvec\[pandas\]'"):
        parsed.to_pandas()
    with pytest.raises(arcvec.ArcvecError, match=r"arcvec\[server\]"):
        arcvec.serve()
