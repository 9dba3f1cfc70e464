"""URLs, against an S3-compatible server on loopback."""

import gzip
import json

import fsspec
import pytest
import toy_language
from corpora import write_corpus
from processes import free_port, listens, running, wait_for

import arcvec
from arcvec.errors import FileError, InputError, MissingFileError, SettingError


@pytest.fixture(scope="module")
def s3():
    port = free_port()
    with running("moto.server", "-H", "127.0.0.1", "-p", port), pytest.MonkeyPatch.context() as patch:
        wait_for(lambda: listens(port))
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            patch.setenv(name, "test")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        system = fsspec.filesystem("s3")
        system.mkdir("bucket")
        yield system


def test_a_corpus_is_parsed_from_and_to_a_bucket(s3, tmp_path, run):
    s3.put(str(write_corpus(tmp_path / "in", 300)), "bucket/in", recursive=True)
    expected = run("parse", "-m", "en-fast", "in").stdout.encode()
    run("parse", "-m", "en-fast", "s3://bucket/in", "-o", "s3://bucket/one.conllu.gz")
    assert gzip.decompress(s3.cat("bucket/one.conllu.gz")) == expected
    for reused in (0, 4):
        done = run("parse", "-m", "en-fast", "s3://bucket/in/", "-o", "s3://bucket/out/")
        assert f"4 shards, of which {reused} were there" in done.stderr
    shards = json.loads(s3.cat("bucket/out/manifest.json"))["shards"]
    assert b"".join(s3.cat(f"bucket/out/{shard['file']}") for shard in shards) == expected
    assert shards[0]["sources"] == ["s3://bucket/in/a.txt"]

    options = {"dim": 4, "epochs": 1, "threads": 1}
    arcvec.embed("dm", "s3://bucket/out", output="s3://bucket/dm.arcvec", **options)
    assert (
        arcvec.load_vectors("s3://bucket/dm.arcvec").words
        == arcvec.embed("dm", "s3://bucket/one.conllu.gz", **options).words
    )


def test_treebanks_and_models_may_be_urls(s3):
    s3.pipe({f"bucket/ud/x-{part}.conllu": toy_language.treebank(20).encode() for part in ("train", "dev")})
    arcvec.train("s3://bucket/ud", output="s3://bucket/m.arcvec", epochs=1, hidden=32)
    assert arcvec.load("s3://bucket/m.arcvec").metadata["data"]["files"] == ["x-train.conllu"]
    assert arcvec.inspect("s3://bucket/m.arcvec")["kind"] == "model"


def test_faults_name_the_url(s3):
    s3.pipe("bucket/bad.jsonl", b'{"text": "a"}\n{')
    with pytest.raises(InputError, match=r"s3://bucket/bad\.jsonl, line 2"):
        list(arcvec.read("s3://bucket/bad.jsonl"))
    with pytest.raises(MissingFileError, match="s3://bucket/none: no such"):
        arcvec.read("s3://bucket/none")
    with pytest.raises(FileError, match="s3://nowhere/"):
        arcvec.parse("s3://bucket/bad.jsonl", "s3://nowhere/out.conllu")
    with pytest.raises(SettingError, match="also an input"):
        arcvec.parse("s3://bucket/bad.jsonl", "s3://bucket/bad.jsonl")
    with pytest.raises(SettingError, match="nonsense://host/x: ") as caught:
        arcvec.read("nonsense://me:secret@host/x")
    assert "secret" not in str(caught.value)
