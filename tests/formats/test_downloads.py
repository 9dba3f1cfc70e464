"""Downloads, from a server on loopback."""

import hashlib
import io
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import toy_language
from processes import free_port

import arcvec
from arcvec.errors import FileError, InputError, MissingFileError, SettingError
from arcvec.formats import downloads
from arcvec.formats.datasets import BENCHMARKS, BenchmarkSet, Source

PAIRS = b"rain\tsnow\t8\ncat\tdog\t7\nrain\tdog\t1\ncar\tbread\t0.5\nwine\tbeer\t9\n"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The served folder, which is the mirror."""
    (folder := tmp_path / "site" / "ud" / "2.16").mkdir(parents=True)
    with tarfile.open(folder / "ud_english-toy.tar.gz", "w:gz") as tar:
        names = ["en_toy-ud-train.conllu", "en_toy-ud-dev.conllu", "drafts/old-train.conllu", "../../out.conllu"]
        for name in names:
            member, content = tarfile.TarInfo(f"UD_English-Toy-r2.16/{name}"), toy_language.treebank(20).encode()
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("ARCVEC_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(downloads, "user_folder", lambda: tmp_path / "cache")
        yield tmp_path / "site"
        server.shutdown()


def add_benchmark(monkeypatch, url):
    source = Source("pairs.txt", url, hashlib.sha256(PAIRS).hexdigest())
    monkeypatch.setitem(BENCHMARKS, "toy", BenchmarkSet("this test", [source]))


def test_a_treebank_is_fetched_once_and_trains_by_name(site, tmp_path, monkeypatch, run):
    folder = arcvec.download("en_toy")
    assert sorted(path.name for path in folder.iterdir()) == ["en_toy-ud-dev.conllu", "en_toy-ud-train.conllu"]
    assert not list(tmp_path.rglob("out.conllu"))
    done = run("download", "UD_English-Toy", env={"ARCVEC_CACHE": str(tmp_path / "other")})
    assert done.stdout == f"{tmp_path}/other/data/ud/2.16/ud_english-toy\n"
    monkeypatch.setenv("ARCVEC_MIRROR", f"http://127.0.0.1:{free_port()}")
    assert arcvec.train("UD_English-Toy", epochs=1, hidden=32).metadata["data"]["files"] == ["en_toy-ud-train.conllu"]
    (tmp_path / "s.toml").write_text(
        'metrics = ["dev.LAS"]\nparser = {treebank = "en_toy", preset = "malt", gold_tags = true}'
    )
    assert (
        arcvec.compare(tmp_path / "s.toml", tmp_path / "out")["experiments"][0]["rows"][0]["metrics"]["dev.LAS"]["mean"]
        > 50
    )


def test_a_benchmark_is_checked_and_evaluated_by_name(site, tmp_path, monkeypatch):
    add_benchmark(monkeypatch, "unused")
    (file := site / "benchmarks" / "toy" / "pairs.txt").parent.mkdir(parents=True)
    file.write_bytes(PAIRS + b"x\ty\t1\n")
    with pytest.raises(InputError, match="checksum"):
        arcvec.download("toy")
    assert not list((tmp_path / "cache" / "data" / "benchmarks").iterdir())
    file.write_bytes(PAIRS)
    assert arcvec.evaluate("en-dm", "toy")[0]["value"] > 0.5


def test_a_publisher_s_archive_gives_its_member(site, monkeypatch):
    with zipfile.ZipFile(site / "release.zip", "w") as archive:
        archive.writestr("release/data/pairs.txt", PAIRS)
    add_benchmark(monkeypatch, f"{downloads.os.environ['ARCVEC_MIRROR']}/release.zip")
    monkeypatch.delenv("ARCVEC_MIRROR")
    assert (arcvec.download("toy") / "pairs.txt").read_bytes() == PAIRS


def test_each_failure_has_its_message(site):
    with pytest.raises(SettingError, match="nothing is called"):
        arcvec.download("../etc")
    with pytest.raises(MissingFileError, match="check the name"):
        arcvec.download("en_none")
    with pytest.raises(FileError, match=r"offline.*ARCVEC_MIRROR"):
        arcvec.download("en_toy", mirror=f"http://127.0.0.1:{free_port()}")
    archive = site / "ud" / "2.16" / "ud_english-toy.tar.gz"
    archive.write_bytes(archive.read_bytes()[:900])
    with pytest.raises(InputError, match="cut short"):
        arcvec.download("en_toy")
