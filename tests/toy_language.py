"""A made-up treebank in a small English-like language, with inflection, a multi-word token and crossing arcs."""

import random

NOUNS = [
    "otter",
    "heron",
    "kettle",
    "boat",
    "clock",
    "miller",
    "garden",
    "lantern",
    "pebble",
    "river",
    "sailor",
    "meadow",
]
VERBS = ["watch", "paint", "follow", "lift", "greet", "visit", "clean", "pull"]
ADJECTIVES = ["old", "green", "quiet", "small", "bright"]


def treebank(sentences, seed=0, text=True, nouns=NOUNS, subject="nsubj"):
    rng = random.Random(seed)
    return "".join(_conllu(_sentence(rng, nouns, subject), f"s{seed}-{i}", text) for i in range(sentences))


def _word(form, lemma, upos, xpos, feats, head, deprel):
    return {"fields": [form, lemma, upos, xpos, feats], "head": head, "deprel": deprel}


def _noun_phrase(rng, nouns, head, deprel):
    lemma, plural = rng.choice(nouns), rng.random() < 0.4
    tags = ("NNS", "Number=Plur") if plural else ("NN", "Number=Sing")
    noun = _word(lemma + "s" * plural, lemma, "NOUN", *tags, head, deprel)
    adjectives = [
        _word(a, a, "ADJ", "JJ", "Degree=Pos", noun, "amod") for a in rng.sample(ADJECTIVES, rng.randrange(3))
    ]
    return [_word("the", "the", "DET", "DT", "Definite=Def", noun, "det"), *adjectives, noun]


def _with_preposition(rng, nouns, preposition, head, deprel):
    phrase = _noun_phrase(rng, nouns, head, deprel)
    return [_word(preposition, preposition, "ADP", "IN", "_", phrase[-1], "case"), *phrase]


def _sentence(rng, nouns, subject):
    lemma, negated = rng.choice(VERBS), rng.random() < 0.25
    tags = ("VB", "VerbForm=Inf") if negated else ("VBD", "Tense=Past|VerbForm=Fin")
    verb = _word(lemma + "ed" * (not negated), lemma, "VERB", *tags, None, "root")
    words = _noun_phrase(rng, nouns, verb, subject)
    agent = words[-1]
    if negated:
        words.append(_word("did", "do", "AUX", "VBD", "Tense=Past|VerbForm=Fin", verb, "aux"))
        words.append(_word("n't", "not", "PART", "RB", "Polarity=Neg", verb, "advmod"))
    words += [verb, *_noun_phrase(rng, nouns, verb, "obj")]
    # "of" belongs to the object, "near" to the verb, and "from" to the subject, across the verb.
    attachments = {"of": (words[-1], "nmod"), "near": (verb, "obl"), "from": (agent, "nmod")}
    if rng.random() < 0.7:
        preposition = rng.choice(list(attachments))
        words += _with_preposition(rng, nouns, preposition, *attachments[preposition])
    words[0]["fields"][0] = "The"
    return [*words, _word(".", ".", "PUNCT", ".", "_", verb, "punct")]


def _conllu(words, name, text):
    ids = {id(word): i for i, word in enumerate(words, 1)}
    spelt = " ".join(word["fields"][0] for word in words).replace(" n't", "n't").replace(" .", ".")
    lines = [f"# sent_id = {name}", f"# text = {spelt}"] if text else []
    for i, word in enumerate(words, 1):
        if word["deprel"] == "aux":
            lines.append(f"{i}-{i + 1}\tdidn't" + "\t_" * 8)
        misc = "SpaceAfter=No" if i == len(words) - 1 else "_"
        lines.append("\t".join([str(i), *word["fields"], str(ids.get(id(word["head"]), 0)), word["deprel"], "_", misc]))
    return "\n".join(lines) + "\n\n"
