"""The `transformer` preset, with a small real encoder from the hub and with tiny random ones."""

import json
import pickle
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import toy_language

torch = pytest.importorskip("torch", reason="PyTorch has no wheels for some systems")

import transformers  # noqa: E402

import arcvec  # noqa: E402
from arcvec.errors import InputError, SettingError  # noqa: E402
from arcvec.formats.container import locate, read_container, write_container  # noqa: E402
from arcvec.models.transformer import (  # noqa: E402
    fine_tuning,
    hardware,
    hub_encoder,
    integer_layers,
    packed_attention,
    teacher_network,
)
from arcvec.text.strings import Column  # noqa: E402
from arcvec.text.trees import root_counts, tree_faults  # noqa: E402

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
COLUMNS = "form", "lemma", "upos", "xpos", "feats", "head", "deprel"


def document(conllu):
    return arcvec.Document.from_text(conllu, input_format="conllu")


def agreement(gold, parsed):
    rows = [
        [[getattr(word, name) for name in COLUMNS] for sentence in doc.sentences for word in sentence.words]
        for doc in (gold, parsed)
    ]
    return np.mean([a == b for a, b in zip(*rows, strict=True)])


def tiny_encoder(folder, model_type="roberta", width=16):
    """Save an encoder with random weights, which takes inputs of only 20 subwords."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_ENCODER)
    sizes = {"hidden_size": width, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 2 * width}
    special = {"pad_token_id": 0, "bos_token_id": 101, "eos_token_id": 102, "vocab_size": len(tokenizer)}
    config = transformers.AutoConfig.for_model(
        model_type, max_position_embeddings=24, initializer_range=4.8 / width, **special, **sizes
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def saved(toy_train, toy_dev, tmp_path_factory):
    path = tmp_path_factory.mktemp("teacher") / "toy.arcvec"
    options = {"preset": "transformer", "encoder": SMALL_ENCODER, "learning_rate": 3e-4, "steps": 40, "threads": 1}
    arcvec.train(toy_train, dev=toy_dev, output=path, **options)
    return path


@pytest.fixture(scope="module")
def teacher(saved):
    return arcvec.load(saved)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    encoder = tiny_encoder(tmp_path_factory.mktemp("tiny"))
    return {"preset": "transformer", "encoder": encoder, "dev": document(toy_language.treebank(5, seed=1))}


def test_every_stage_is_learnt_and_the_encoder_is_credited(teacher, saved):
    gold = document(toy_language.treebank(40, seed=2))
    assert agreement(gold, teacher(" ".join(sentence.text for sentence in gold.sentences))) > 0.95
    credit = arcvec.inspect(saved)["encoder_credit"]
    assert (credit["name"], credit["license"]) == (SMALL_ENCODER, "apache-2.0")


def test_its_own_scores_mend_its_invalid_trees(teacher, toy_dev):
    def has_two_subjects(sentence):
        heads = [word.head for word in sentence.words if word.deprel == "nsubj"]
        return len(set(heads)) < len(heads)

    random = np.random.default_rng(0)
    shuffled = [random.permutation([word.form for word in one.words]).tolist() for one in toy_dev.sentences]
    free = arcvec.Pipeline(replace(teacher.stages, constraints=None), {})
    assert any(map(has_two_subjects, free(arcvec.Document.from_words(shuffled)).sentences))
    together = teacher(arcvec.Document.from_words(shuffled))
    assert not any(map(has_two_subjects, together.sentences))
    alone = [teacher(arcvec.Document.from_words([words])) for words in shuffled]
    assert together.deprel.tolist() == [label for one in alone for label in one.deprel.tolist()]


def test_the_file_is_all_that_a_copy_needs(saved, teacher, toy_dev, tmp_path, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("the network was used"))
    teacher.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()
    assert saved.stat().st_size < 2.2 * 23e6  # Two bytes for each of the encoder's weights
    expected = teacher(toy_dev, confidence=True).to_conllu()
    for copy in (arcvec.load(tmp_path / "again"), pickle.loads(pickle.dumps(teacher))):
        assert copy(toy_dev, confidence=True).to_conllu() == expected


def test_a_result_depends_on_neither_batch_nor_threads(teacher, toy_dev):
    texts = [sentence.text for sentence in toy_dev.sentences][:12]
    before = torch.get_num_threads()
    alone = [teacher(text).to_conllu() for text in texts]
    assert [doc.to_conllu() for doc in teacher.pipe(texts, threads=2)] == alone
    assert torch.get_num_threads() == before


def test_confidence_best_parses_and_kept_tags(teacher, toy_dev):
    parsed = teacher(toy_dev, confidence=True)
    assert parsed.confidence.mean() == pytest.approx((parsed.head == toy_dev.head).mean(), abs=0.03)

    text = "The otter watched the boat from the river."
    plain = teacher(text).sentences[0]
    (ranked,) = teacher.best_parses(text, 3)
    trees = [tuple(word.head for word in sentence.words) for sentence, _ in ranked]
    assert len(set(trees)) == 3
    assert trees[0] == tuple(word.head for word in plain.words)
    assert [score for _, score in ranked] == sorted((score for _, score in ranked), reverse=True)

    given = document("1\tThe\t_\t_\t_\t_\t_\t_\t_\t_\n2\totter\t_\tVERB\t_\t_\t_\t_\t_\t_\n\n")
    first, second = teacher(given, keep="upos").sentences[0].words
    assert (first.xpos, second.upos, second.xpos[0]) == ("DT", "VERB", "V")


def test_long_sentences_and_odd_words_get_one_tree(teacher):
    long = ["the", "unwatchable", "otter"] * 140
    odd = ["\u200b", "[SEP]", "x" * 5000, "🦦", "watched"]
    parsed = teacher(arcvec.Document.from_words([long, odd]))
    assert root_counts(parsed).tolist() == [1, 1]
    assert not tree_faults(parsed)


def test_the_teacher_finds_boundaries_and_encodes_no_sentence_twice(teacher, monkeypatch):
    trusting = replace(teacher.stages.analyser.teacher, boundary_weights=np.array([0, 0, 1], np.float32))
    analyser = replace(teacher.stages.analyser, teacher=trusting)
    words = "The otter watched the boat . The otter lifted the boat . The otter pulled the boat .".split()  # noqa: SIM905
    odds = np.full(len(words), -9, np.float32)
    odds[[0, 12]] = 20
    encode, encoded_words = teacher_network.TeacherNetwork.encode, []

    def counting(network, pack):
        encoded_words.append(len(pack.first))
        return encode(network, pack)

    monkeypatch.setattr(teacher_network.TeacherNetwork, "encode", counting)
    judged = analyser.judge_sentences(arcvec.Document.from_words([words[:12], words[12:]]), odds, teacher.stages.words)
    assert judged.bounds.tolist() == [0, 6, 12, 18]
    arcvec.Pipeline(replace(teacher.stages, analyser=analyser), {})(judged)
    assert encoded_words == [18, 12]


def test_going_on_keeps_what_was_learnt_and_adds_labels(teacher, toy_dev):
    renamed = document(toy_language.treebank(60, subject="agent").replace("\tADJ\t", "\tA\t"))
    model = arcvec.train(renamed, dev=toy_dev, init=teacher, steps=1, learning_rate=1e-9, threads=1)
    assert model.stages.analyser.labels == [*teacher.stages.analyser.labels, "agent"]
    assert agreement(teacher(toy_dev), model(toy_dev)) > 0.98
    with pytest.raises(SettingError, match="encoder cannot be given"):
        arcvec.train(renamed, init=teacher, encoder=SMALL_ENCODER)


def test_a_run_resumes_inside_an_epoch(tiny, tmp_path, monkeypatch):
    treebank = document(toy_language.treebank(40))
    arcvec.train(treebank, output=tmp_path / "whole", epochs=2, threads=1, **tiny)
    step, seen = fine_tuning.FineTuning._step, []

    def failing_once(tuning, *arguments):
        seen.append((tuning._position.steps, torch.get_num_threads()))
        if len(seen) == 3:
            raise KeyboardInterrupt
        step(tuning, *arguments)

    monkeypatch.setattr(fine_tuning, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(fine_tuning.FineTuning, "_step", failing_once)
    with pytest.raises(KeyboardInterrupt):
        arcvec.train(treebank, output=tmp_path / "broken", epochs=2, threads=1, **tiny)
    arcvec.train(treebank, output=tmp_path / "broken", epochs=2, threads=1, resume=True, **tiny)
    assert [steps for steps, _ in seen[:5]] == [0, 1, 2, 2, 3]
    assert (tmp_path / "broken").read_bytes() == (tmp_path / "whole").read_bytes()
    arcvec.train(treebank, steps=1, threads=3, **tiny)
    assert (seen[0][1], seen[-1][1]) == (1, 3)


@pytest.mark.parametrize("blanked", [(2, 3, 4, 5), (6, 7)])
def test_a_treebank_may_lack_tags_or_trees(tiny, blanked, tmp_path):
    rows = [line.split("\t") for line in toy_language.treebank(20).split("\n")]
    lines = ["\t".join("_" if place in blanked else field for place, field in enumerate(row)) for row in rows]
    treebank = document("\n".join(lines))
    arcvec.train(treebank, output=tmp_path / "m", steps=2, **{**tiny, "dev": treebank})
    word = arcvec.load(tmp_path / "m")("The otter watched.").sentences[0].words[0]
    assert (word.upos is None, word.deprel is None) == (3 in blanked, 7 in blanked)


@pytest.mark.parametrize("model_type", hub_encoder._PACKED_TYPES + hub_encoder._PADDED_TYPES)
def test_a_pack_is_encoded_as_the_library_encodes_each_sentence(model_type, tmp_path):
    folder = tiny_encoder(tmp_path, model_type, width=64)
    fetched, subwords, _ = hub_encoder.fetch_encoder(folder)
    rebuilt = hub_encoder.empty_encoder(json.loads(json.dumps(hub_encoder.config_of(fetched))))
    rebuilt.load_state_dict(fetched.state_dict())
    sentences = [["the", "unwatchable", "otter"], ["yes"], ["rain", "fell"], ["no"]]
    forms = Column.of(word for sentence in sentences for word in sentence)
    pack = subwords.pack(subwords.spell(forms), np.arange(7), np.array([0, 3, 4, 6, 7]))
    ours = hub_encoder.encode_subwords(rebuilt.eval(), pack, torch.device("cpu"))[pack.first]

    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_ENCODER)
    model, theirs = transformers.AutoModel.from_pretrained(folder), []
    for words in sentences:
        inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        firsts = [inputs.word_to_tokens(number).start for number in range(len(words))]
        theirs.append(model(inputs["input_ids"]).last_hidden_state[0, firsts])
    torch.testing.assert_close(ours, torch.cat(theirs), atol=1e-4, rtol=0)

    integer_layers.quantize_encoder(rebuilt, subwords)
    with torch.inference_mode():
        in_bytes = hub_encoder.encode_subwords(rebuilt, pack, torch.device("cpu"))[pack.first]
    assert 0 < (in_bytes - ours).norm() < 0.1 * ours.norm()


def test_the_attention_for_a_gpu_equals_that_for_a_cpu():
    lengths = np.array([3, 3, 4, 9])
    tensors = list(torch.randn(3, 19, 2, 8, generator=torch.Generator().manual_seed(0)))
    padded = packed_attention.padded_attention(lengths, torch.device("cpu"))(tensors, 0.3)
    torch.testing.assert_close(padded, packed_attention.attention_by_length(lengths)(tensors, 0.3))


def test_every_word_of_an_overlong_input_keeps_its_subwords_and_context(tiny):
    subwords = hub_encoder.fetch_encoder(tiny["encoder"]).subwords
    pack = subwords.pack(subwords.spell(Column.of(map(str, range(95)))), np.arange(95), np.array([0, 95]))
    assert pack.lengths.max() == subwords.longest + 2
    ids = [subwords.tokenizer.token_to_id(str(number)) for number in range(95)]
    for shift in (-5, 0, 5):
        assert pack.ids[pack.first[5:90] + shift].tolist() == ids[5 + shift : 90 + shift]


def test_an_integer_layer_is_close_to_the_float_one_and_keeps_rows_apart():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(64, 128).requires_grad_(False), torch.randn(1, 40, 64)
    inputs[0, :, 5] += 100
    in_bytes = integer_layers.IntegerLinear(layer, inputs[0, 20:])
    inputs[0, 0] *= 1000
    errors = (in_bytes(inputs) - layer(inputs))[0, 1:]
    assert errors.norm() < 0.04 * (layer(inputs) - layer(inputs[0, 1:].mean(dim=0)))[0, 1:].norm()
    assert torch.equal(in_bytes(inputs)[:, 1:3], in_bytes(inputs[:, 1:3]))


def test_an_integer_layer_has_the_gradients_of_the_float_one_on_any_number_of_threads():
    torch.manual_seed(0)
    layer, inputs, slopes = torch.nn.Linear(64, 128), torch.randn(37, 64, requires_grad=True), torch.randn(37, 128)
    in_bytes = integer_layers.IntegerLinear(layer, inputs.detach())

    def gradients(module, threads):
        with hardware.using_threads(threads):
            return torch.autograd.grad(module(inputs), [inputs, layer.weight, layer.bias], slopes)

    for exact, alone, shared in zip(gradients(layer, 1), gradients(in_bytes, 1), gradients(in_bytes, 3), strict=True):
        assert (alone - exact).norm() < 0.04 * exact.norm()
        assert torch.equal(alone, shared)


def test_wrong_options_are_named(tiny, tmp_path):
    treebank = document(toy_language.treebank(20))
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    for options, message in [
        ({"encoder": None}, "needs an encoder"),
        ({"encoder": str(tmp_path / "absent")}, "absent: cannot load this encoder"),
        ({"encoder": str(tmp_path)}, "architecture.*gpt2"),
        ({"device": "abacus"}, "'abacus' is not available"),
        ({"device": "cuda:99"}, "'cuda:99' is not available"),
        ({"gold_tags": True}, "reads no tags"),
    ]:
        with pytest.raises((InputError, SettingError), match=message):
            arcvec.train(treebank, **{**tiny, **options})


@pytest.mark.parametrize(
    ("name", "content"), [("config", b'{"model_type": "gpt2"}'), ("tokenizer", b"{}"), ("weights.root", b"")]
)
def test_a_damaged_file_is_refused(saved, name, content, tmp_path):
    container = read_container(saved)
    tensors = container.tensors | {f"transformer.{name}": np.frombuffer(content, np.uint8)}
    write_container(tmp_path / "m", "model", container.metadata, tensors)
    with pytest.raises(InputError, match="damaged"):
        arcvec.load(tmp_path / "m")


def test_without_the_extra_all_else_works_and_the_error_names_it(saved):
    program = (
        "import sys; sys.modules['torch'] = sys.modules['transformers'] = None\n"
        "import arcvec, arcvec.cli.main, arcvec.workflows.train\n"
        "arcvec.load(sys.argv[1])"
    )
    done = subprocess.run([sys.executable, "-c", program, saved], capture_output=True, text=True)
    assert done.stderr.endswith("pip install 'arcvec[transformer]'\n")


def test_a_trained_teacher_serves_as_the_encoder_of_one_with_fewer_labels(saved, teacher):
    def without_adverbs(conllu):
        return "\n\n".join(sentence for sentence in conllu.split("\n\n") if "\tadvmod\t" not in sentence)

    narrow = document(without_adverbs(toy_language.treebank(60, seed=5)))
    options = {"preset": "transformer", "dev": narrow, "steps": 1, "learning_rate": 1e-9, "threads": 1}
    special = arcvec.train(narrow, encoder=str(saved), **options)
    assert "advmod" in teacher.stages.analyser.labels and "advmod" not in special.stages.analyser.labels
    assert special.metadata["dev_scores"]["LAS"] > 95  # It has learnt nothing itself.
    assert special.stages.analyser.teacher.credit["name"] == SMALL_ENCODER
    with pytest.raises(InputError, match="only a model of the transformer preset"):
        arcvec.train(narrow, encoder=str(locate("en-fast")), **options)
