"""A small corpus in several formats, with the corners that sharding must get right."""

import json
import re

import toy_language


def text(sentences, seed):
    found = re.findall("# text = (.*)", toy_language.treebank(sentences, seed))
    return "".join(sentence + ("\n\n" if i % 7 == 6 else " ") for i, sentence in enumerate(found))


def write_corpus(folder, sentences=4000):
    (folder / "sub").mkdir(parents=True)
    (folder / "a.txt").write_text(text(sentences, 1))
    (folder / "b.txt").write_text("It ends without a space.")
    (folder / "c.txt").write_text("\n")
    lines = [{"id": f"doc{i % 40}", "text": text(3, i).strip()} for i in range(60)]
    (folder / "d.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    (folder / "sub" / "e.conllu").write_text(
        "".join(f"# newdoc id = n{i}\n{toy_language.treebank(9, i)}" for i in range(3))
    )
    return folder


def joined_shards(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    assert sorted(path.name for path in folder.glob("part-*")) == [shard["file"] for shard in manifest["shards"]]
    return b"".join((folder / shard["file"]).read_bytes() for shard in manifest["shards"])
