"""Valid trees. The official validator is the truth."""

import io
import pickle
from dataclasses import replace

import numpy as np
import pytest
from udtools import Validator
from udtools.incident import IncidentType

import arcvec
from arcvec.models.analyser import Analysis, NoAnalyser, Search
from arcvec.models.constraints import TreeConstraints
from arcvec.models.constraints.evidence import EvidenceRequest
from arcvec.models.constraints.faults import Trees, mend
from arcvec.models.constraints.last_resort import force_valid
from arcvec.models.constraints.patterns import RULES
from arcvec.models.constraints.repair import Words, repair
from arcvec.models.constraints.rulebook import Rulebook
from arcvec.models.ensemble.ensemble_analyser import EnsembleAnalyser, Member
from arcvec.models.features.given_tags import WordTags
from arcvec.models.features.parses import new_parses
from arcvec.models.features.tags import TagTypes, tags_of
from arcvec.models.pipeline import Pipeline
from arcvec.models.request import Request
from arcvec.text.strings import Column
from arcvec.text.trees import check_trees, root_counts

LABELS = """root dep nsubj nsubj:outer csubj obj obl obl:agent nmod appos conj flat fixed goeswith acl advmod nummod
det expl aux:pass cop case mark cc clf punct""".split()  # noqa: SIM905
TAGS = [
    *(
        (upos, None, None)
        for upos in ("NOUN", "PROPN", "PRON", "VERB", "AUX", "ADP", "ADV", "DET", "NUM", "X", "PUNCT")
    ),
    ("PART", None, "Polarity=Neg"),
    ("DET", None, "Poss=Yes"),
    ("ADJ", None, "ExtPos=ADP"),
    ("NOUN", None, "Typo=Yes"),
]
# Word salad, in which any parser breaks many rules
SALAD = """The of , is he she it saw ( ran ) not that and to because very two " 's dog London could will - out such as
him them gave up well / in which"""
VALIDATOR = Validator(lang="ud", level=3, output=None)


def errors_of(document):
    """List the kinds of error that the validator finds in each sentence."""
    found = []
    for sentence in document.to_conllu().split("\n\n")[:-1]:
        state = VALIDATOR.validate_file_handle(io.StringIO(sentence + "\n\n"))
        found.append({one.testid for one in state.error_tracker if one.get_type() is IncidentType.ERROR})
    return found


def treebank(*sentences):
    """Read sentences whose words are written "form/UPOS/head/label"."""
    lines = []
    for sentence in sentences:
        for number, word in enumerate(sentence.split(), 1):
            form, upos, head, label = word.split("/")
            lines.append(f"{number}\t{form}\t_\t{upos}\t_\t_\t{head}\t{label}\t_\t_\n")
        lines.append("\n")
    return arcvec.Document.from_text("".join(lines), input_format="conllu")


GOOD = "the/DET/2/det dog/NOUN/3/nsubj saw/VERB/0/root it/PRON/3/obj ./PUNCT/3/punct"
TWO_SUBJECTS = "he/PRON/3/nsubj she/PRON/3/nsubj ran/VERB/0/root"


@pytest.fixture(scope="module")
def every_rule():
    return replace(TreeConstraints.of([treebank(*[GOOD] * 20)]), rules=RULES)


def random_trees(count, longest, labels, tags, seed=0):
    """Make trees of any shape, whose words have any of these labels and tags."""
    random = np.random.default_rng(seed)
    lengths = random.integers(1 + longest // 2, longest + 1, count)
    heads = []
    for length in lengths:
        order, own = random.permutation(length), np.zeros(length, np.int32)
        own[order[1:]] = 1 + order[random.integers(0, np.arange(1, length))]
        heads.append(own)
    head = np.concatenate(heads)
    document = arcvec.Document.from_words([["w"] * length for length in lengths])
    chosen = [tags[i] for i in random.integers(len(tags), size=len(head))]
    names = [
        labels[i] if above else "root"
        for i, above in zip(random.integers(len(labels), size=len(head)), head, strict=True)
    ]
    # The validator asks for Typo only where it has seen a feature, so the root has one.
    chosen = [tag if above or tag[2] else (*tag[:2], "Case=Nom") for tag, above in zip(chosen, head, strict=True)]
    upos, xpos, feats = map(Column.of, zip(*chosen, strict=True))
    return replace(document, head=head, deprel=Column.of(names), upos=upos, xpos=xpos, feats=feats)


def label_numbers(document):
    return document.deprel.encode({label: number for number, label in enumerate(LABELS)})


def repaired(constraints, document):
    """Repair trees with nothing but the treebank's habits."""
    tags = WordTags([document.upos, document.xpos, document.feats], tags_of(document))
    parses = new_parses(1, document.word_count, 0)
    parses.heads[0], parses.labels[0] = document.head, label_numbers(document)
    no_words = np.zeros(document.word_count, np.bool_)
    request = EvidenceRequest(Rulebook(constraints, LABELS, TAGS))
    upos, xpos, feats = repair(request, Words(document.form, document.bounds, no_words, no_words), tags, parses).columns
    deprel = Column.of(LABELS).take(parses.labels[0])
    return replace(document, head=parses.heads[0], deprel=deprel, upos=upos, xpos=xpos, feats=feats)


def faulty_sentences(constraints, document):
    tags = tags_of(document)
    rulebook = Rulebook(constraints, LABELS, tags.tags)
    return rulebook.faulty_sentences(document.bounds, document.head, label_numbers(document), tags.of_word).tolist()


@pytest.mark.parametrize(
    ("count", "longest", "labels", "tags"),
    [
        (900, 3, LABELS[1:], TAGS),
        (200, 4, ["nsubj", "nsubj:outer", "obj", "obl", "cop"], [TAGS[2]]),
        (200, 3, ["det", "nmod", "advmod", "cop"], [TAGS[7], TAGS[11], TAGS[12]]),
        (200, 4, ["goeswith", "dep"], [TAGS[9], TAGS[9], TAGS[14]]),
    ],
)
def test_faults_are_the_validators(every_rule, count, longest, labels, tags):
    document = random_trees(count, longest, labels, tags)
    expected = [number for number, errors in enumerate(errors_of(document)) if errors]
    assert 0 < len(expected) < count
    assert faulty_sentences(every_rule, document) == expected


def test_crossing_punctuation_is_the_validators(every_rule):
    document = random_trees(400, 7, ["dep", "dep", "dep", "punct"], [TAGS[0]])
    kinds = {"punct-is-nonproj", "punct-causes-nonproj"}
    expected = [number for number, errors in enumerate(errors_of(document)) if errors & kinds]
    assert faulty_sentences(replace(every_rule, rules=("punct-projective",)), document) == expected


def test_any_tree_is_made_valid(every_rule):
    document = repaired(every_rule, random_trees(80, 16, LABELS[1:] + ["punct"] * 6, TAGS + [TAGS[10]] * 4))
    assert not any(errors_of(document))


def test_blind_rules_alone_make_any_tree_valid(every_rule):
    document = random_trees(80, 16, LABELS[1:] + ["punct"] * 6, TAGS + [TAGS[10]] * 4, seed=1)
    tags = tags_of(document)
    rulebook = Rulebook(every_rule, LABELS, tags.tags)
    trees = Trees.of(document.bounds, document.head, label_numbers(document), tags.of_word)
    force_valid(rulebook, rulebook.tags, trees, mend(trees, rulebook.label_masks, rulebook.tags.masks, np.arange(80)))
    heads, labels, _ = trees.words.T.copy()
    assert not any(errors_of(replace(document, head=heads, deprel=Column.of(LABELS).take(labels))))


def test_a_very_long_sentence_is_made_valid(every_rule):
    document = repaired(every_rule, random_trees(1, 30_000, LABELS[1:], TAGS))
    check_trees(document)
    assert root_counts(document).tolist() == [1]
    assert faulty_sentences(every_rule, document) == []


def test_only_rules_that_the_treebank_shows_and_obeys_apply():
    with_a_slip = TreeConstraints.of([treebank(*[GOOD] * 50), treebank(TWO_SUBJECTS)])
    assert {"one-subject", "det-tag", "det-children", "punct-projective"} <= set(with_a_slip.rules)
    assert not {"aux-tag", "conj-order", "case-children"} & set(with_a_slip.rules)
    assert "one-subject" not in TreeConstraints.of([treebank(*[GOOD] * 50, *[TWO_SUBJECTS] * 10)]).rules
    assert TreeConstraints.of([treebank(GOOD, GOOD)]) is None
    assert TreeConstraints.of([]) is None


@pytest.mark.parametrize("label", ["dobj", "OBJ"])
def test_other_schemes_get_no_constraints(label):
    other = treebank(*[GOOD.replace("/obj", f"/{label}")] * 50)
    assert TreeConstraints.of([other]) is None


def test_fine_tuning_keeps_the_rules_that_it_does_not_break(every_rule):
    assert TreeConstraints.of([], every_rule).rules == RULES
    tuned = TreeConstraints.of([treebank(GOOD, *[TWO_SUBJECTS] * 3)], every_rule)
    assert set(RULES) - set(tuned.rules) == {"one-subject"}
    assert tuned.habits is every_rule.habits
    with_own_labels = TreeConstraints.of([treebank(*[GOOD.replace("/punct", "/P")] * 20)], every_rule)
    assert set(RULES) - set(with_own_labels.rules) == {"punct-label"}


@pytest.fixture(scope="module")
def salad():
    random, words = np.random.default_rng(0), SALAD.split()
    return arcvec.Document.from_words([random.choice(words, random.integers(1, 16)).tolist() for _ in range(150)])


@pytest.fixture(scope="module", params=["en-fast", "en-accurate"])
def models(request, salad):
    """A model without constraints, and the same with every rule."""
    stages = replace(arcvec.load(request.param).stages, constraints=None)
    free = Pipeline(stages, {})
    constraints = replace(TreeConstraints.of([free(salad), treebank(*[GOOD] * 400)]), rules=RULES)
    return free, Pipeline(replace(stages, constraints=constraints), {})


def analyses(document):
    return [[(w.lemma, w.upos, w.xpos, w.feats, w.head, w.deprel) for w in s.words] for s in document.sentences]


def test_a_model_mends_its_invalid_trees_and_no_others(models, salad):
    free, bound = (model(salad) for model in models)
    errors = errors_of(free)
    assert sum(map(bool, errors)) > 10
    assert not any(errors_of(bound))
    assert [before != after for before, after in zip(analyses(free), analyses(bound), strict=True)] == [
        *map(bool, errors)
    ]


def test_a_tree_does_not_depend_on_its_batch_or_on_confidence(models, salad):
    free, bound = models
    together = bound(salad, confidence=True)
    alone = [bound(arcvec.Document.from_words([[word.form for word in s.words]])) for s in salad.sentences]
    assert analyses(together) == [analyses(one)[0] for one in alone]
    before = free(salad, confidence=True)
    moved = before.head != together.head
    changed = moved | (np.array(before.deprel.tolist()) != together.deprel.tolist())
    assert changed.sum() > 10
    assert together.confidence[changed].mean() < before.confidence[changed].mean()
    if moved.sum() > 10:  # en-fast mends nearly all of these trees by their tags and labels.
        assert together.confidence[moved].mean() < before.confidence[moved].mean()


def test_the_best_parses_are_valid_different_and_in_order(models, salad):
    _, bound = models
    [(document, ranks, _)] = bound.alternatives([salad], Request(), 3)
    assert not any(errors_of(document))
    assert max(ranks) == 3
    first = bound(salad, beam=6) if bound.stages.analyser.beam_width(Search()) else bound(salad)
    assert [tree for tree, rank in zip(analyses(document), ranks, strict=True) if rank == 1] == analyses(first)
    for parses in bound.best_parses(salad, 3):
        scores = [score for _, score in parses]
        assert scores == sorted(scores, reverse=True)
        assert len({tuple((word.head, word.deprel) for word in tree.words) for tree, _ in parses}) == len(parses)


def test_kept_tags_stay_and_the_tree_suits_them(models, salad):
    _, bound = models
    upos = np.random.default_rng(1).choice(["NOUN", "VERB", "PUNCT", "ADP", "AUX"], salad.word_count).tolist()
    parsed = bound(replace(salad, upos=Column.of(upos)), keep="upos")
    assert parsed.upos.tolist() == upos
    assert not any(errors_of(parsed))


def test_kept_tags_of_another_scheme_leave_the_tree_alone(models):
    free, bound = models
    words, upos = "The dog has seen two cats .", "DT NN VBZ VBN CD NNS ."
    tagged = arcvec.Document.from_words([words.split()], upos=[upos.split()])
    with pytest.warns(arcvec.ArcvecWarning):
        assert analyses(bound(tagged, keep="upos")) == analyses(free(tagged, keep="upos"))


def test_a_sentence_in_several_segments_is_valid(models):
    words = np.random.default_rng(2).choice(SALAD.split(), 450).tolist()
    assert errors_of(models[1](arcvec.Document.from_words([words]))) == [set()]


def test_constraints_are_saved_and_pickled(english, salad, tmp_path):
    constraints = TreeConstraints.of([treebank(*[GOOD] * 20)])
    model = Pipeline(replace(english.stages, constraints=constraints), english.metadata)
    model.save(tmp_path / "model.arcvec")
    for copy in (arcvec.load(tmp_path / "model.arcvec"), pickle.loads(pickle.dumps(model))):
        assert copy.stages.constraints.metadata() == constraints.metadata()
        assert analyses(copy(salad)) == analyses(model(salad))

    newer = replace(model.stages, constraints=replace(constraints, rules=("one-verb",)))
    Pipeline(newer, model.metadata).save(tmp_path / "newer.arcvec")
    with pytest.raises(arcvec.ArcvecError, match="one-verb"):
        arcvec.load(tmp_path / "newer.arcvec")


def test_inspect_lists_only_the_parsers_labels(english, every_rule, tmp_path):
    Pipeline(replace(english.stages, constraints=every_rule), english.metadata).save(tmp_path / "model.arcvec")
    facts = arcvec.inspect(tmp_path / "model.arcvec")
    assert facts["labels"] == list(english.stages.analyser.labels)
    assert facts["stages"][-3:] == ["parser", "constraints", "enhancer"]


def test_an_ensemble_is_valid(models, salad):
    _, bound = models
    ensemble = EnsembleAnalyser((Member(bound.stages.analyser),) * 2)
    assert not any(errors_of(Pipeline(replace(bound.stages, analyser=ensemble), {})(salad, confidence=True)))


class SplitWords(NoAnalyser):
    """Takes the second of two words for the rest of the first."""

    tags = (("NOUN", None, "Typo=Yes"), ("X", None, None))
    labels = ("root", "goeswith", "dep")

    def analyse(self, sentences, search):
        parses = new_parses(1, 2, 1)
        parses.heads[0] = parses.labels[0] = [0, 1]
        columns = [Column.of(values) for values in zip(*self.tags, strict=True)]
        return Analysis(WordTags(columns, TagTypes.of(columns)), parses)


def test_the_later_part_of_a_word_follows_a_space_and_has_no_lemma(english, every_rule):
    model = Pipeline(replace(english.stages, tokenizer=None, analyser=SplitWords(), constraints=every_rule), {})

    def second_word(model, text, **options):
        word = model(text, **options).sentences[0].words[1]
        return word.deprel, word.lemma

    assert second_word(model, "net work") == ("goeswith", None)
    assert second_word(model, "net+") == ("dep", "+")
    with_lemmas = arcvec.Document.from_words([["net", "work"]], lemma=[["net", "work"]])
    assert second_word(model, with_lemmas, keep="lemma") == ("goeswith", "work")
