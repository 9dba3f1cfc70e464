"""A short way to write trees in tests."""

import arcvec


def conllu(*sentences):
    """Each sentence is words such as `rain/2/obj` or `that/3/nsubj/PRON/PronType=Rel`, between spaces."""
    lines = []
    for sentence in sentences:
        for number, word in enumerate(sentence.split(" "), 1):
            form, head, label, upos, feats = [*word.split("/"), "_", "_"][:5]
            lines.append("\t".join([str(number), form, "_", upos, "_", feats, head, label, "_", "_"]))
        lines.append("")
    return "\n".join([*lines, ""])


def parsed(*sentences):
    return arcvec.Document.from_text(conllu(*sentences), input_format="conllu")
