import json

import pytest
from hypothesis import given
from text_samples import RICH, awkward_text, conllu

from arcvec import ArcvecWarning, Document, read
from arcvec.formats.jsonl_writer import JsonlWriter
from arcvec.formats.reading import read_pieces
from arcvec.text.pieces import split_document
from arcvec.text.rules import RuleTokenizer


def written(pieces):
    writer = JsonlWriter()
    return (b"".join(map(writer.format, pieces)) + writer.finish()).decode()


def test_lines_of_text(tmp_path):
    (tmp_path / "f").write_text('{"id": 7, "text": "One."}\n\n{"text": "Two\\n\\ud83d\\ude00", "sentences": 3}')
    assert [(doc.id, doc.text) for doc in read(tmp_path / "f")] == [("7", "One."), ("f:3", "Two\n😀")]


@pytest.mark.parametrize(
    "line",
    [
        '{"text": "cut',
        '{"body": "a"}',
        "[1]",
        '{"text": "\\ud83d"}',
        '{"id": [], "text": ""}',
        "[" * 100_000,
        '{"sentences": [{"words": [{"lemma": "a"}]}]}',
        '{"sentences": [{"words": [{"form": "a\\tb"}]}]}',
        '{"sentences": [{"words": []}]}',
        '{"text": "a", "sentences": [{"words": [{"form": "a", "start": 0, "end": 5}]}]}',
    ],
    ids=range(10),
)
def test_a_broken_line_is_named_or_skipped(tmp_path, line):
    (tmp_path / "f").write_text(f'{{"text": "a"}}\n{line}\n{{"text": "b"}}\n')
    with pytest.raises(ValueError, match="f, line 2: "):
        list(read(tmp_path / "f"))
    with pytest.warns(ArcvecWarning, match="line 2"):
        assert [doc.text for doc in read(tmp_path / "f", on_error="skip")] == ["a", "b"]


def test_conllu_survives_the_trip(tmp_path):
    (tmp_path / "in").write_bytes(RICH.encode())
    (tmp_path / "out").write_bytes(written(read_pieces(tmp_path / "in")).encode())
    docs = list(read(tmp_path / "out"))
    assert [doc.id for doc in docs] == ["first", "second"] and "".join(doc.to_conllu() for doc in docs) == RICH


@given(awkward_text)
def test_tokenised_text_survives_the_trip(text):
    doc = RuleTokenizer()(Document.from_text(text, id="d"), lexicon={"dal": ("da", "il")})
    (line,) = written([doc]).splitlines()
    back = Document.from_text(line, input_format="jsonl")
    assert (back.id, back.text, back.to_conllu()) == ("d", text, doc.to_conllu())


@pytest.mark.parametrize("input_format", ["text", "conllu"])
def test_a_streamed_document_is_one_line_with_true_offsets(input_format):
    unit = "Så föll allt regn. " if input_format == "text" else conllu("1 Så\n2 föll\n3 allt\n4 regn\n5 .")
    pieces = [
        RuleTokenizer()(piece) for piece in split_document(Document.from_text(unit * 5000, input_format=input_format))
    ]
    record = json.loads(written(pieces))
    words = [word for sentence in record["sentences"] for word in sentence["words"]]
    assert len(pieces) > 1 and len(words) == 25_000 and "regn" in record["text"].replace(".", " ").split()
    assert all(record["text"][word["start"] : word["end"]] == word["form"] for word in words)
    assert ".Så" not in record["text"]


def test_an_id_field_that_no_line_has_gets_a_warning(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"url": "u", "text": "It rains."}')
    with pytest.warns(ArcvecWarning, match='no line has the id field "uri"'):
        assert [doc.id for doc in read(tmp_path / "a.jsonl", id_field="uri")] == ["a.jsonl:1"]
