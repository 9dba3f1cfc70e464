import gzip
import lzma
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from toy_corpus import arcs_of, topic_sentences, zipf_sentences
from toy_language import ADJECTIVES, NOUNS, VERBS, treebank
from toy_trees import blank

import arcvec
from arcvec import ArcvecError, ArcvecWarning, Document
from arcvec.corpus.corpus import Corpus
from arcvec.vectors import dm, epochs, workspace
from arcvec.vectors.learning import learn
from arcvec.vectors.methods import EMBED_OPTIONS, METHODS, PRESETS, settings_for
from arcvec.vectors.preparation import corpus_builder
from arcvec.vectors.preparation.ranked_corpus import RankedCorpus
from arcvec.workflows.embedding import embed_input
from arcvec.workflows.embedding.interleaving import interleave, map_interleaved

TREES = treebank(800)
ITERATIVE = ["sg", "cbow", "glove", "sgdep", "lg", "dm"]


def conllu(*rows):
    """A sentence from `form lemma head deprel deps` rows."""
    fields = [row.split() for row in rows]
    return "".join(f"{i}\t{f}\t{m}\t_\t_\t_\t{h}\t{r}\t{d}\t_\n" for i, (f, m, h, r, d) in enumerate(fields, 1)) + "\n"


SAILED = conllu(
    "Otters otter 2 nsubj 2:nsubj|6:nsubj",
    "sailed sail 0 root 0:root",
    "With with 4 case 4:case",
    "herons heron 2 obl 2:obl:with",
    "and and 6 cc 6.1:cc",
    "sang _ 2 conj 2:conj:and",
)


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@pytest.fixture
def trees(write):
    return write("trees.conllu", TREES)


@pytest.fixture
def pairs_of(tmp_path):
    def pairs_of(method, corpus, **options):
        arcvec.embed(method, corpus, save_pairs=tmp_path / "pairs", min_count=1, dim=2, sample=0, epochs=1, **options)
        return Counter((tmp_path / "pairs").read_text().splitlines())

    return pairs_of


def quick(method, **options):
    sampling = {"sample": 0} if method != "glove" else {}
    return {"dim": 12, "threads": 1, **({"epochs": 4, **sampling} if method in ITERATIVE else {}), **options}


def counts_of(corpus, **options):
    vectors = arcvec.embed("random", corpus, **{"min_count": 1, "dim": 2, **options})
    return dict(zip(vectors.words, vectors.counts.tolist(), strict=True))


def separation(vectors, *groups):
    """The mean cosine within the groups, less that between them, without the direction that all the words share."""
    centre = np.mean([vectors[word] for group in groups for word in group], axis=0)
    centred = arcvec.Vectors(vectors.words, vectors.matrix - centre)
    cosines = [[np.mean([centred.similarity(a, b) for a in x for b in y if a != b]) for x in groups] for y in groups]
    same = np.eye(len(groups), dtype=bool)
    return np.array(cosines)[same].mean() - np.array(cosines)[~same].mean()


@pytest.mark.parametrize("method", [method for method in METHODS if method != "random"])
def test_every_method_tells_word_classes_apart_and_repeats_itself(method, trees, tmp_path, monkeypatch):
    monkeypatch.setattr(corpus_builder, "BLOCK_WORDS", 500)
    options = quick(method, dim=5, **{"epochs": 25, "window": 1} if method == "glove" else {})
    least = 0.25 if method == "glove" else 0.7  # Random vectors give about 0.1.
    vectors = arcvec.embed(method, trees, output=tmp_path / "v.arcvec", **options)
    assert separation(vectors, NOUNS, [verb + "ed" for verb in VERBS], ADJECTIVES) > least
    np.testing.assert_array_equal(arcvec.embed(method, trees, **options).matrix, vectors.matrix)
    threaded = arcvec.embed(method, trees, **options | {"threads": 3, "seed": 1})
    assert separation(threaded, NOUNS, [verb + "ed" for verb in VERBS], ADJECTIVES) > least
    np.testing.assert_array_equal(arcvec.load_vectors(tmp_path / "v.arcvec")["OTTER"], vectors["otter"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["trees.conllu", "v.arcvec"]


@pytest.mark.parametrize("options", [{}, {"batch": 1}, {"two_arc_paths": True}])
def test_dm_learns_what_fills_each_relation(trees, options):
    vectors = arcvec.embed("dm", trees, **quick("dm", **options))
    assert {word for word, _ in vectors.fillers("otter", "amod", top=5)} == set(ADJECTIVES)
    assert {word.removesuffix("ed") for word, _ in vectors.fillers("otter", "obj", inverse=True, top=8)} <= set(VERBS)


def test_dm_starts_as_in_the_paper(trees):
    vectors = arcvec.embed("dm", trees, **quick("dm", rate=1e-12, preset="dm-paper"))
    assert 0.45 / 12 < np.abs(vectors.matrix).max() <= 0.5 / 12
    np.testing.assert_allclose(vectors.contexts.vectors, 0, atol=1e-8)
    np.testing.assert_allclose(vectors.contexts.matrices - np.eye(12), 0, atol=1e-8)


def test_rare_labels_fall_back_on_their_base(trees, monkeypatch):
    bases = {label.removesuffix("I") for _, label, _ in arcs_of(TREES)}
    monkeypatch.setattr(dm, "MAX_LABELS", len(bases) + 1)
    labels = arcvec.embed("dm", trees, **quick("dm", collapse=True)).contexts.labels
    assert set(labels) > bases - {"case"} and len(labels) == len(bases) + 1
    monkeypatch.setattr(dm, "MAX_LABELS", 2)
    with pytest.warns(ArcvecWarning, match="at most 2 labels; skipped"):
        arcvec.embed("dm", trees, **quick("dm"))


@pytest.mark.parametrize(("preset", "method"), [(preset, method) for preset in PRESETS for method in PRESETS[preset]])
@pytest.mark.filterwarnings("ignore:.*a weight but no arc")  # The toy language has few relations.
def test_presets_give_way_to_options(preset, method, trees):
    recorded = arcvec.embed(method, trees, preset=preset, dim=3).metadata["settings"]
    assert recorded | PRESETS[preset][method] | {"dim": 3} == recorded
    assert recorded["min_count"] == (15 if preset == "meaning" else 100)


def test_normalisation_and_vocabulary_limits():
    text = [["The", "the", "Café", "cafe\u0301", "12", "3.5", "B2", "the"]]
    assert counts_of(text) == {"the": 3, "<num>": 2, "café": 2, "b2": 1}
    assert list(counts_of(text, keep_case=True, merge_numbers=False)) == [
        "the",
        "12",
        "3.5",
        "B2",
        "Café",
        "The",
        "café",
    ]
    assert list(counts_of(text, min_count=2)) == list(counts_of(text, max_words=3)) == ["the", "<num>", "café"]


def test_every_kind_of_input_gives_the_same_vectors(write, tmp_path):
    sentences = zipf_sentences(300, 40)
    text = "".join(" ".join(sentence) + "\n" for sentence in sentences)
    expected = arcvec.embed("rsv", iter(sentences), dim=5).matrix
    (tmp_path / "parts").mkdir()
    for i in range(6):
        write(f"parts/{i}.txt.xz", lzma.compress("".join(text.splitlines(True)[i::6]).encode()))
    for corpus, options in [
        (write("crlf.txt.gz", gzip.compress(text.replace("\n", "\r\n\r\n").encode())), {"input_format": "tokens"}),
        (tmp_path / "parts", {"input_format": "lines", "threads": 3}),
        ([Document.from_words(sentences[:100]), [], *map(tuple, sentences[100:])], {}),
        (Document.from_text(text, input_format="lines"), {}),
    ]:
        np.testing.assert_array_equal(arcvec.embed("rsv", corpus, dim=5, **options).matrix, expected)


def test_the_order_of_pieces_does_not_depend_on_threads():
    def lanes():
        return [iter(range(100 * lane, 100 * lane + length)) for lane, length in enumerate([30, 0, 7, 50])]

    expected = list(interleave(lanes()))
    assert sorted(expected) == [item for lane in lanes() for item in lane]
    assert list(map_interleaved(lambda item: item, lanes(), 3)) == expected


def test_the_end_of_a_very_long_line_is_trained(write):
    path = write("line.txt", "a b c d " * 3000 + "yin yang " * 100)
    vectors = arcvec.embed("sg", path, input_format="tokens", dim=8, sample=0, epochs=2, threads=1)
    assert vectors.counts.tolist() == [3000] * 4 + [100] * 2
    assert vectors.similar("yin", top=1)[0][0] == "yang"


def test_tokens_are_split_at_any_white_space_and_lines_only_at_line_feeds(write, pairs_of):
    pairs = pairs_of("sg", write("t.txt", "a\u2028b,\x85c\nd\te"), input_format="tokens", window=1, sides="left")
    assert set(pairs) == {"b, a", "c b,", "e d"}


def test_pairs_go_to_a_descriptor_without_vocabularies_beside_it(write, tmp_path):
    trees, log = write("t.conllu", SAILED), write("log", "earlier\n")
    with log.open("a") as appending:
        (tmp_path / "link").symlink_to(f"/dev/fd/{appending.fileno()}")
        arcvec.embed("lg", trees, save_pairs=tmp_path / "link", **quick("lg", min_count=1))
    lines = log.read_text().splitlines()
    assert lines[0] == "earlier" and "sailed nsubj_otters" in lines
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "log", "t.conllu"]


def test_pair_files_hold_the_arcs_and_train_the_same_model(trees, pairs_of, tmp_path):
    assert pairs_of("sgdep", trees) == Counter(f"{word} {other}" for word, _, other in arcs_of(TREES))
    assert pairs_of("lg", trees) == Counter(f"{word} {label}_{other}" for word, label, other in arcs_of(TREES))
    contexts = Counter(f"{label}_{other}" for _, label, other in arcs_of(TREES))
    assert set((tmp_path / "pairs.cv").read_text().splitlines()) == {f"{c} {n}" for c, n in contexts.items()}
    words = Counter(word for word, _, _ in arcs_of(TREES))
    assert set((tmp_path / "pairs.wv").read_text().splitlines()) == {f"{w} {n}" for w, n in words.items()}
    lg = arcvec.embed("lg", tmp_path / "pairs", input_format="pairs", **quick("lg", min_count=1))
    assert dict(zip(lg.contexts.names, lg.contexts.counts, strict=True)) == contexts
    assert dict(zip(lg.words, lg.counts, strict=True)) == words
    matrices = arcvec.embed("dm", tmp_path / "pairs", input_format="pairs", **quick("dm"))
    assert {word for word, _ in matrices.fillers("otter", "amod", top=5)} == set(ADJECTIVES)


def test_pair_files_with_any_contexts_and_with_faults(write):
    path = write("p.txt", "otter swims\r\n\r\nheron _x \nbroken\nheron a_b_c")
    with pytest.raises(ValueError, match=r"p\.txt, line 4: .* 1 fields"):
        arcvec.embed("lg", path, input_format="pairs")
    with pytest.warns(ArcvecWarning, match="line 4"):
        vectors = arcvec.embed("lg", path, input_format="pairs", on_error="skip", **quick("lg", min_count=1))
    assert (vectors.words, vectors.contexts.names) == (["heron", "otter"], ["_x", "a_b_c", "swims"])


def test_collapsing_enhanced_arcs_and_lemmas(write, pairs_of):
    def downward(**options):
        return {pair for pair in pairs_of("lg", write("s.conllu", SAILED), **options) if "I_" not in pair}

    shared = {"sailed nsubj_otters", "sailed obl:with_herons"}
    assert downward(collapse=True) == shared | {"sang cc_and", "sailed conj_sang"}
    assert downward(enhanced=True) == shared | {"sang nsubj_otters", "herons case_with", "sailed conj:and_sang"}
    assert {"sail nsubj_otter", "sail conj_sang"} < downward(lemmas=True)


def test_enhanced_arcs_are_made_for_basic_trees_and_for_text(write, pairs_of):
    basic = write("basic.conllu", blank(SAILED, 8).replace("sang\t_\t_", "sang\t_\tVERB"))
    given = write("s.conllu", SAILED.replace("6.1:cc", "6:cc"))
    assert pairs_of("lg", basic, enhanced=True) == pairs_of("lg", given, enhanced=True)
    text = "The otter chased a heron and swam to the bank."
    graphs = write("graphs.conllu", arcvec.load("en")(text, enhanced=True).to_conllu())
    assert pairs_of("lg", write("raw.txt", text), enhanced=True) == pairs_of("lg", graphs, enhanced=True)
    assert pairs_of("lg", graphs, enhanced=True) != pairs_of("lg", graphs)


def test_text_without_trees_is_parsed_on_the_way(write, pairs_of):
    text = "The otter chased a heron. Clocks tick slowly."
    parsed = arcvec.load("en")(text)
    expected = Counter(f"{word} {label}_{other}" for word, label, other in arcs_of(parsed.to_conllu()))
    assert pairs_of("lg", write("raw.txt", text)) == expected
    words = [[word.form for word in sentence.words] for sentence in parsed.sentences]
    assert pairs_of("lg", words, model="en") == expected
    mixed = write("mixed.conllu", SAILED + Document.from_words(words).to_conllu())
    assert pairs_of("lg", mixed) == expected + pairs_of("lg", write("s.conllu", SAILED))
    assert {"chase", "clock"} < set(counts_of(Document.from_text(text), lemmas=True))
    assert "n't" in counts_of(Document.from_text("Otters don't fly."), model=arcvec.load("en"))


def test_sentences_never_run_on_into_the_next_document(pairs_of):
    documents = [Document.from_text(text) for text in ("old otter", "green heron")]
    assert set(pairs_of("sg", documents, sides="right")) == {"old otter", "green heron"}


def test_broken_trees_are_refused_or_skipped(write):
    cycle = write("c.conllu", SAILED + conllu("a a 2 dep _", "b b 1 dep _"))
    with pytest.raises(ValueError, match=r"c\.conllu, line 8: .*cycle"):
        arcvec.embed("dm", cycle)
    with pytest.warns(ArcvecWarning, match="cycle"):
        assert len(arcvec.embed("dm", cycle, on_error="skip", **quick("dm", min_count=1))) == 6
    assert len(counts_of(cycle)) == 8
    with pytest.raises(ValueError, match=r"d\.conllu, line 2: DEPS"):
        arcvec.embed("dm", write("d.conllu", conllu("a a 0 root 0:root", "b b 1 dep 7:dep")), enhanced=True)


@pytest.mark.parametrize("method", ITERATIVE)
def test_an_interrupted_run_resumes_to_the_same_vectors(method, write, tmp_path, monkeypatch):
    corpus = [write(f"{seed}.conllu", treebank(150, seed)) for seed in range(3)]
    monkeypatch.setattr(corpus_builder, "BLOCK_WORDS", 700)
    options = quick(method, output=tmp_path / "v.arcvec", epochs=3)
    expected = arcvec.embed(method, corpus, **options).matrix
    save, stages = workspace.Workspace.save, []

    def save_and_stop(self, stage, *state):
        save(self, stage, *state)
        stages.append(stage)
        if len(stages) in (1, 5):
            raise KeyboardInterrupt

    monkeypatch.setattr(workspace.Workspace, "checkpoint_due", lambda self, size: len(stages) < 5)
    monkeypatch.setattr(workspace.Workspace, "save", save_and_stop)
    for resume in (False, True):
        with pytest.raises(KeyboardInterrupt):
            arcvec.embed(method, corpus, resume=resume, **options)
    assert stages == ["corpus"] * 4 + ["training"]
    with pytest.raises(ArcvecError, match="cannot resume with another dim"):
        arcvec.embed(method, corpus, resume=True, **options | {"dim": 7})
    monkeypatch.setattr(embed_input, "read_pieces", None)  # The corpus is not read again.
    np.testing.assert_array_equal(arcvec.embed(method, corpus, resume=True, **options).matrix, expected)
    assert not (tmp_path / "v.arcvec.checkpoint").exists()


@pytest.fixture
def interrupted(monkeypatch):
    """Run `embed` with a checkpoint after every block, and stop it just before it writes the vectors."""

    def interrupt(*_):
        raise KeyboardInterrupt

    def interrupted(*arguments, **options):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(workspace.Workspace, "checkpoint_due", lambda self, size: True)
            patch.setattr(arcvec.Vectors, "save", interrupt)
            arcvec.embed(*arguments, **options)

    return interrupted


def test_a_checkpoint_is_checked_before_use(trees, tmp_path, interrupted):
    options = quick("sg", output=tmp_path / "v.arcvec")
    interrupted("sg", trees, **options)
    blocks = next(tmp_path.glob("*.checkpoint/*.blocks"))
    sound = blocks.read_bytes()
    for at, message in [(0, "damaged"), (20, "damaged"), (400, "points outside")]:  # Two in the header, then a word
        blocks.write_bytes(sound[:at] + b"\x7f" * 4 + sound[at + 4 :])
        with pytest.raises(ArcvecError, match=message):
            arcvec.embed("sg", trees, resume=True, **options)
    with pytest.warns(ArcvecWarning, match="replace the checkpoint"):
        interrupted("sg", topic_sentences(50), **options)
    for other in (topic_sentences(60), topic_sentences(50)[::-1]):
        with pytest.raises(ValueError, match="another corpus"):
            arcvec.embed("sg", other, resume=True, **options)


def test_a_checkpoint_knows_its_model_by_content(trees, tmp_path, interrupted):
    saved, path = Path(__file__).parents[1] / "data" / "format-1", tmp_path / "model.arcvec"
    options = quick("lg", output=tmp_path / "v.arcvec")
    expected = arcvec.embed("lg", trees, **options).matrix
    interrupted("lg", trees, model=shutil.copy(saved / "fast.arcvec", path), **options)
    shutil.copy(saved / "accurate.arcvec", path)
    for other in (path, arcvec.load(path), None):
        with pytest.raises(ArcvecError, match="cannot resume with another model;"):
            arcvec.embed("lg", trees, model=other, resume=True, **options)
    resumed = arcvec.embed("lg", trees, model=saved / "fast.arcvec", resume=True, **options)
    np.testing.assert_array_equal(resumed.matrix, expected)


def test_a_checkpoint_knows_the_vectors_that_it_continues_and_the_code(trees, tmp_path, interrupted, monkeypatch):
    first, second = (arcvec.embed("sg", trees, **quick("sg", seed=seed)) for seed in (1, 2))
    options = quick("sg", output=tmp_path / "v.arcvec")
    interrupted("sg", trees, init=first, **options)
    with pytest.raises(ArcvecError, match="cannot resume with another init;"):
        arcvec.embed("sg", trees, init=second, resume=True, **options)
    monkeypatch.setattr("arcvec.fingerprint.code_digest", lambda: "edited")
    with pytest.raises(ArcvecError, match="cannot resume with another version of arcvec;"):
        arcvec.embed("sg", trees, init=first, resume=True, **options)


def test_window_methods_read_the_corpus_that_training_reads(trees):
    settings = settings_for("rsv", None, {"dim": 5})
    with Corpus.of([Document.from_text(TREES, input_format="conllu")]) as corpus, workspace.Workspace() as work:
        vectors = learn(RankedCorpus(corpus, settings), settings, work)
    np.testing.assert_array_equal(vectors.matrix, arcvec.embed("rsv", trees, dim=5).matrix)


UNDERSCORES = conllu(
    "left _ 0 root _",
    "rain _ 1 obl:because_of _",
    "fear _ 1 obl:because _",
    "new_york _ 1 obl:to _",
    "of_course _ 1 advmod _",
)


@pytest.mark.parametrize("way", ["trees", "a file without stored labels", "pairs", "continued"])
def test_lg_keeps_underscores_in_labels_and_words(way, write, tmp_path):
    path, options = write("u.conllu", UNDERSCORES), quick("lg", min_count=1)
    vectors = arcvec.embed("lg", path, save_pairs=tmp_path / "pairs", **options)
    if way == "pairs":
        vectors = arcvec.embed("lg", tmp_path / "pairs", input_format="pairs", **options)
    elif way != "trees":
        vectors.contexts = replace(vectors.contexts, labels=(), name_labels=None)
    if way == "continued":
        vectors = arcvec.embed("lg", path, init=vectors, **options)
    vectors.save(tmp_path / "lg.arcvec")
    vectors = arcvec.load_vectors(tmp_path / "lg.arcvec")
    expected = {"advmod": "of_course", "obl:because": "fear", "obl:because_of": "rain", "obl:to": "new_york"}
    assert arcvec.inspect(tmp_path / "lg.arcvec")["labels"] == list(expected)
    for label, dependent in expected.items():
        assert [word for word, _ in vectors.fillers("left", label)] == [dependent]
        assert [word for word, _ in vectors.fillers(dependent, label, inverse=True)] == ["left"]


def test_lg_stores_labels_that_no_spelling_could_tell(write, tmp_path):
    path = write("u.conllu", conllu("left _ 0 root _", "I_think _ 1 PRED_I _"))
    arcvec.embed("lg", path, output=tmp_path / "lg.arcvec", **quick("lg", min_count=1, keep_case=True))
    vectors = arcvec.load_vectors(tmp_path / "lg.arcvec")
    assert [word for word, _ in vectors.fillers("left", "PRED_I")] == ["I_think"]


def test_every_declared_option_is_a_flag():
    from typer.main import get_command

    from arcvec.cli.main import app

    flags = {flag.name: flag for flag in get_command(app).commands["embed"].params}
    assert all(flags[name].help == declared.help for name, declared in EMBED_OPTIONS.items())
    assert {name for settings in METHODS.values() for name in vars(settings())} == set(EMBED_OPTIONS)


@pytest.mark.parametrize("method", ITERATIVE)
def test_continuing_keeps_old_words_and_adds_new_ones(method, trees, write, tmp_path):
    old = arcvec.embed(method, trees, output=tmp_path / "old.arcvec", **quick(method))
    more = write("more.conllu", treebank(300, 1, nouns=["otter", "comet", "violin"], subject="agent"))
    new = arcvec.embed(method, more, init=tmp_path / "old.arcvec", **quick(method, dim=None))
    assert new.words[: len(old)] == old.words and set(new.words[len(old) :]) == {"comet", "comets", "violin", "violins"}
    np.testing.assert_allclose(new["kettle"], old["kettle"], atol=1e-6)
    assert new.counts[0] > old.counts[0] and new.similarity("comet", "violin") > new.similarity("comet", "painted")
    if method == "dm":
        assert list(new.contexts.labels) == [*old.contexts.labels, "agent"]
        subject = old.contexts.labels.index("nsubj")
        np.testing.assert_array_equal(new.contexts.matrices[subject], old.contexts.matrices[subject])
    with pytest.raises(ArcvecError, match="dim=12"):
        arcvec.embed(method, more, init=old, dim=20)


@pytest.mark.parametrize("method", ITERATIVE)
def test_divergence_gives_advice_and_no_file(method, trees, tmp_path):
    with pytest.raises(ArcvecError, match=r"diverged .* --rate"):
        arcvec.embed(method, trees, output=tmp_path / "v.arcvec", **quick(method, rate=1e4, threads=2))
    assert list(tmp_path.iterdir()) == [trees]


def test_subsampling_keeps_words_at_word2vecs_rate(monkeypatch):
    from arcvec.vectors.sampling.noise import Noise

    draw, centres = Noise.draw, []
    monkeypatch.setattr(Noise, "draw", lambda self, words, *rest: [centres.extend(words), draw(self, words, *rest)][1])
    arcvec.embed("sg", [["a"] * 18_000 + ["b"] * 1990 + ["c"] * 10], sample=0.01, epochs=1, dim=2)
    ratio = 0.01 / np.array([0.9, 0.0995])
    assert np.bincount(centres) == pytest.approx([*(np.sqrt(ratio) + ratio) * [18_000, 1990], 10], rel=0.07)


@pytest.mark.parametrize(
    ("method", "corpus", "options", "error", "message"),
    [
        ("word2vec", [["a"]], {}, ValueError, "method must be one of"),
        ("sg", [["a"]], {"dim": 0}, ValueError, "dim must be between"),
        ("sg", [["a"]], {"dim": 2.5}, TypeError, "dim must be an integer"),
        ("sg", [["a"]], {"sample": float("nan")}, ValueError, "sample must be"),
        ("sg", [["a"]], {"windows": 3}, TypeError, "is it 'window'"),
        ("lg", [["a"]], {"preset": "rsv-paper"}, ValueError, "must be one of dm-paper"),
        ("sg", [["a"]], {"resume": True}, ValueError, "resume needs the output"),
        ("sg", [["a"]], {"output": "v.npy"}, ValueError, "must end in"),
        ("sg", [["a"]], {"init": arcvec.Vectors(["a"], [[1]])}, ValueError, "output vectors"),
        ("sg", [["a"], "b c"], {}, TypeError, "item 2 .* not a list of tokens"),
        ("sg", [["a", None]], {}, TypeError, "must be a string"),
        ("sg", [["a", ""]], {}, ValueError, "empty"),
        ("sg", [], {}, ValueError, "no tokens"),
        ("sg", [["a", "b"]], {}, ValueError, "no word occurs 5 times"),
        ("sg", [["a"]] * 5, {}, ValueError, "has a context"),
        ("glove", [["a"]] * 5, {}, ValueError, "has a context"),
        ("sg", "no such file", {}, FileNotFoundError, "no such file"),
    ],
)
def test_wrong_calls(method, corpus, options, error, message):
    with pytest.raises(error, match=message) as caught:
        arcvec.embed(method, corpus, **options)
    assert isinstance(caught.value, ArcvecError)


def test_an_option_of_another_method_is_reported():
    with pytest.warns(ArcvecWarning, match="rsv does not use collapse, epochs"):
        arcvec.embed("rsv", topic_sentences(50), dim=2, epochs=3, collapse=True)


def test_the_command(run, write, tmp_path):
    text = "The otter swam. The heron flew.\n" * 5
    done = run("embed", "rsv", "-", "-o", "-", "--dim", 2, "--keep-case", "--sides", "both", stdin=text)
    assert done.stdout.split("\n")[0] == "6 2" and "\nThe " in done.stdout
    done = run("embed", "sg", write("blank.txt", " \t\n\n"), "-o", "v.arcvec", status=1)
    assert "blank.txt: there are no tokens" in done.stderr
    assert "also an input" in run("embed", "sg", "blank.txt", "-o", "blank.txt", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["blank.txt"]


@pytest.mark.parametrize(("hold", "expected"), [(0, [6, 4.5, 3, 1.5]), (0.5, [6, 6, 4, 2])])
def test_the_rate_holds_and_then_falls_linearly(hold, expected):
    trainer = SimpleNamespace(block_sizes=[10, 10], epochs=2, rate=6, hold=hold)
    turns = list(epochs._schedule(trainer, seed=0))
    assert [turn.first_rate for turn in turns] == pytest.approx(expected)
    assert [turn.last_rate for turn in turns] == pytest.approx([*expected[1:], 0], abs=1e-3)
