import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_samples import awkward_text, check_faithful, words_of

from arcvec import ArcvecError, Document
from arcvec.text.batching import tokenize_together
from arcvec.text.layout import MAX_SENTENCE
from arcvec.text.rules import RuleTokenizer, tokenize_words

LEXICON = {
    "big cat": ("big cat",),
    "dal": ("da", "il"),
    "C++": ("C++",),
    "mail": ("mail",),
    "a.": ("a.",),
    "中": ("中",),
}


def tokenized(text, input_format="text", lexicon=None):
    return RuleTokenizer()(Document.from_text(text, input_format=input_format), lexicon=lexicon)


def shown(doc):
    return " / ".join(map(" ".join, words_of(doc)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't, she's sure. We cannot go", "I ca n't , she 's sure . / We can not go"),
        ("“Don’t!” he said… Why?! No.", "“ Do n’t ! ” he said … / Why ?! / No ."),
        (
            "Dr. J. Smith paid $1,000.50 (10%) at 3:30 p.m. on Jan. 5.",
            "Dr. J. Smith paid $ 1,000.50 ( 10 % ) at 3:30 p.m. on Jan. 5 .",
        ),
        ("In the U.S. The end, e.g. This.", "In the U.S. / The end , e.g. This ."),
        ("A well-known e-mail -- O'Neil's AT&T", "A well - known e-mail -- O'Neil 's AT&T"),
        (
            "See (http://a.org/b_(c)?d=1&e), www.x.se. Or a.b+c@d.co.uk!",
            "See ( http://a.org/b_(c)?d=1&e ) , www.x.se . / Or a.b+c@d.co.uk !",
        ),
        ("hi👨‍👩‍👧👍🏽🇸🇪🇫🇮 :) @ann #tag می‌خواهم", "hi 👨‍👩‍👧 👍🏽 🇸🇪 🇫🇮 :) @ann #tag می‌خواهم"),
        ('He left. "Stay," I said. "Go." She went.', 'He left . / " Stay , " I said . / " Go . " / She went .'),
        ("你好。再见", "你 好 。 / 再 见"),
        ("no stop\n \r\nnext one", "no stop / next one"),
        ("The barn\tleaned  to\nthe   east\t\n", "The barn leaned to the east"),
    ],
)
def test_conventions(text, expected):
    assert shown(tokenized(text)) == expected


@given(awkward_text, st.sampled_from(["text", "lines", "tokens"]), st.sampled_from([None, LEXICON]))
def test_any_text_is_spelled_exactly(text, input_format, lexicon):
    check_faithful(tokenized(text, input_format, lexicon), text)


@given(st.lists(awkward_text, max_size=4), st.sampled_from(["text", "lines"]))
def test_documents_get_the_same_result_together_as_alone(texts, input_format):
    pieces = [Document.from_text(text, input_format=input_format, id="d") for text in texts]
    for together, piece in zip(tokenize_together(RuleTokenizer(), pieces), pieces, strict=True):
        alone = RuleTokenizer()(piece)
        assert together.to_conllu() == alone.to_conllu() and together.spans.tolist() == alone.spans.tolist()


def test_offsets_count_the_original_code_points():
    doc = tokenized("På ön.\nPa\u030a o\u0308n.\n", "lines")
    assert words_of(doc) == [["På", "ön", "."]] * 2
    assert [(word.start, word.end) for word in doc.sentences[1]] == [(7, 10), (11, 14), (14, 15)]


def test_only_a_line_feed_ends_a_line():
    assert shown(tokenized("a\u2028b\x85c\nd\u2029e. F\n", "lines")) == "a b c / d e . F"
    assert shown(tokenized("don't, stop.\n\nhttp://a.b/ x", "tokens")) == "don't, stop. / http://a.b/ x"


PARAGRAPH = " ".join(["The old ferry took Anna and Bo across the lake every day."] * 6)


def test_headings_end_at_the_line_and_wrapped_lines_do_not():
    unwrapped = tokenized(f"Early life\n{PARAGRAPH}\nLater years\nShe left.")
    assert [len(sentence) for sentence in unwrapped.sentences] == [2, *[13] * 6, 2, 3]
    assert unwrapped.to_conllu().count("# newpar") == 4
    for width in range(45, 100, 7):
        wrapped = tokenized(f"Early life\n{textwrap.fill(PARAGRAPH, width)}")
        assert [len(sentence) for sentence in wrapped.sentences] == [2, *[13] * 6]
    assert shown(tokenized("Buy:\n- milk\n- rye bread")) == "Buy : / - milk / - rye bread"


def test_counting_takes_a_line_for_a_sentence_unless_it_is_wrapped():
    assert shown(tokenize_words(Document.from_text("a b c\nd e. F g"))) == "a b c / d e . / F g"
    assert tokenize_words(Document.from_text(textwrap.fill(PARAGRAPH, 70))).sentence_count == 6
    assert tokenize_words(Document.from_text("a b " * 1000)).sentence_count == 1


def test_sentences_are_bounded_without_punctuation():
    lengths = [len(sentence) for sentence in tokenized("a b " * 1000).sentences]
    assert sum(lengths) == 2000 and max(lengths) <= MAX_SENTENCE and min(lengths) > 20


def test_a_lexicon_joins_and_splits_but_leaves_longer_tokens():
    doc = tokenized("A big\n cat's C++, dal e-mail big cats big\n\ncat", lexicon=LEXICON)
    assert words_of(doc) == [["A", "big cat", "'s", "C++", ",", "da", "il", "e-mail", "big", "cats", "big"], ["cat"]]
    assert "6-7\tdal\t" in doc.to_conllu() and r"SpacesInToken=big\n\scat" in doc.to_conllu()


def test_a_lone_surrogate_is_an_error():
    with pytest.raises(ArcvecError, match="surrogate"):
        tokenized("a \ud800")


@pytest.mark.parametrize("address", ["ọ̀la@example.com", "Ива́н@почта.рф", "nguyễn@example.vn", "adéọ̀lá.com/ilé"])
def test_an_address_keeps_its_accents(address):
    assert shown(tokenized(f"To {address} now")) == f"To {address} now"


def test_an_address_that_an_archive_has_shortened_is_one_token():
    assert shown(tokenized("Ask ann...@example.org now")) == "Ask ann...@example.org now"
    assert shown(tokenized("Well...ann@example.org knows")) == "Well ... ann@example.org knows"


@pytest.mark.parametrize("last_word", ["ile", "ilẹ̀", "हिंदी", "ที่นี่"])
def test_a_line_that_ends_in_a_combining_mark_runs_on_like_any_other(last_word):
    assert tokenized(f"{'word ' * 50}{last_word}\nand more").sentence_count == 1


def test_a_lexicon_entry_does_not_start_after_a_combining_mark():
    lexicon = {"la rue": ("la rue",)}
    assert words_of(tokenized("ọ̀la rue la rue", lexicon=lexicon)) == [["ọ̀la", "rue", "la rue"]]


@pytest.mark.parametrize(
    "markers", ["- - -", "• • •", "+ + +", "1) 2) 3)", "a. b. c.", "(i) (ii) (iii)", "(h) (i) (j)", "2.1 2.2 2.3"]
)
def test_each_item_of_a_list_is_a_sentence(markers):
    lines = ["Pack these", *(f"{marker} dry socks" for marker in markers.split()), "Then go"]
    assert [sentence.text for sentence in tokenized("\n".join(lines)).sentences] == lines


@pytest.mark.parametrize("start", ["- wet days -", "12) and", "A. Smith", "(a) rent", "2.5 tons"])
def test_a_wrapped_line_that_starts_like_an_item_runs_on(start):
    line = "the committee met in the old town hall to hear of"
    assert tokenized(f"{line}\n{start} {line}\n{line}\n{start} {line}").sentence_count == 1


@pytest.mark.parametrize("address", ["WWW.A.ORG/B", "Www.A.org/b", "HTTP://A.ORG/B", "AB.CO.UK/C", "MAILTO:A.B@C.ORG"])
def test_an_address_may_be_in_capitals_and_have_a_footnote(address):
    assert words_of(tokenized(f"SEE {address}.[2]"))[0][:3] == ["SEE", address, "."]
