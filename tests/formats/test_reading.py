import bz2
import gzip
import io
import lzma
import sys
import types

import pytest
from text_samples import RICH, conllu, words_of

from arcvec import ArcvecError, ArcvecWarning, read
from arcvec.formats.decoding import read_lines
from arcvec.formats.reading import read_pieces
from arcvec.formats.sources import total_bytes
from arcvec.formats.treebank import read_treebank, treebank_files


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "change",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: bz2.compress(text.encode()),
        lambda text: lzma.compress(text.encode("utf-16")),
        lambda text: text.encode("utf-32"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip("\n"),
        lambda text: "\n\n" + text.replace("\n\n", "\n\n \n\n"),
        lambda text: text.replace("\n", " \t\n"),
        lambda text: text.replace("å", "a\u030a"),
    ],
)
def test_files_as_people_save_them(tmp_path, change):
    docs = list(read(saved(tmp_path, "min fil ä", change(RICH))))
    assert [doc.id for doc in docs] == ["first", "second"]
    assert "".join(doc.to_conllu() for doc in docs) == RICH


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("one\ntwo på\n".encode("latin-1"), "f, line 2: not valid UTF-8.*--encoding"),
        (b"ok\n" * 200_000 + b"\xff", "line 200001"),
        ("some text".encode("utf-16-le"), "UTF-16"),
        (b"%PDF-1.7\n", "PDF"),
        (gzip.compress(b"text " * 99)[:-9], "cut short"),
        (lzma.compress(b"text " * 99)[:-9], "cut short"),
        (bz2.compress(b"text " * 99)[:-9], "cut short"),
        (gzip.compress(b"text " * 99)[:-8] + bytes(8), "damaged"),
    ],
    ids=range(8),
)
def test_what_is_not_text_gets_its_own_message(tmp_path, content, message):
    with pytest.raises(ArcvecError, match=message):
        list(read(saved(tmp_path, "f", content)))


def test_encodings_and_skipping(tmp_path):
    path = saved(tmp_path, "f", "one\r\ntwo på\r\nthree".encode("cp1252"))
    assert next(read(path, encoding="cp1252")).text == "one\r\ntwo på\r\nthree"
    assert list(read_lines(path, "cp1252")) == [(1, "one"), (2, "two på"), (3, "three")]
    with pytest.warns(ArcvecWarning, match="line 2"):
        assert words_of(next(read(path, input_format="tokens", on_error="skip"))) == [["one"], ["three"]]


@pytest.mark.parametrize("wrong", [{"encoding": "rot13"}, {"input_format": "xml"}, {"on_error": "go"}])
def test_a_wrong_call_fails_before_reading(tmp_path, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        read(saved(tmp_path, "f", "a"), **wrong)


def test_folders_standard_input_and_progress(tmp_path, monkeypatch):
    for name in ("b.txt", "a/z.txt.gz", "README.md", ".hidden/x", "a/.y"):
        saved(tmp_path, name, gzip.compress(b"# 1 Heading\n{not json}"))
    steps = []
    found = [(piece.id, piece.pending) for piece in read_pieces(tmp_path, advance=steps.append)]
    assert found == [("a/z.txt.gz", "text"), ("b.txt", "text")] and sum(steps) == total_bytes(tmp_path)
    monkeypatch.setattr(sys, "stdin", types.SimpleNamespace(buffer=io.BytesIO(b"Hi")))
    assert [(doc.id, doc.text) for doc in read("-")] == [(None, "Hi")]
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "absent")


def test_a_cycle_is_an_error_only_in_a_treebank(tmp_path):
    looped = conllu("1 ok _ _ _ _ 0 root\n\n# c\n1 a _ _ _ _ 2 x\n2 b _ _ _ _ 3 x\n3 c _ _ _ _ 2 x\n4 d _ _ _ _ 0 root")
    paths = saved(tmp_path, "good", RICH), saved(tmp_path, "loop", looped)
    assert next(read(paths[1])).word_count == 5
    with pytest.raises(ValueError, match=r"loop, line 5: .*cycle \(2 -> 3 -> 2\)"):
        read_treebank(paths)
    with pytest.warns(ArcvecWarning, match="cycle"):
        assert read_treebank(paths, on_error="skip").sentence_count == 4
    with pytest.raises(ValueError, match="not CoNLL-U"):
        read_treebank(saved(tmp_path, "prose", "Just words."))


@pytest.mark.parametrize(
    ("names", "train", "dev"),
    [
        ("xx-ud-train.conllu xx-ud-dev.conllu xx-ud-test.conllu stats.xml", "xx-ud-train.conllu", "xx-ud-dev.conllu"),
        ("train.conllu.xz dev.conllu.xz old-dev.conllu.xz old-test.conllu.xz", "train.conllu.xz", "dev.conllu.xz"),
        ("mine.conllu TEST.conllu test/a.conllu LICENSE.txt", "mine.conllu", ""),
    ],
)
def test_a_folder_gives_train_and_dev_but_never_test(tmp_path, names, train, dev):
    for name in names.split():
        saved(tmp_path, name, RICH)
    assert [" ".join(path.name for path in paths) for paths in treebank_files(tmp_path)] == [train, dev]


def test_a_web_folder_is_not_read_as_its_index_page():
    with pytest.raises(ArcvecError, match="URLs of its files"):
        read("http://127.0.0.1/corpus/")
