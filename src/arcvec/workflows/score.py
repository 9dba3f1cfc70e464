"""Scoring parses against gold trees."""

import os
from dataclasses import replace

import numpy as np

from arcvec.errors import InputError, SettingError, warn
from arcvec.evaluation.conll import Scores, conll_scores
from arcvec.formats.treebank import Treebanks, read_treebank
from arcvec.text.document import Document
from arcvec.text.trees import has_heads, root_counts, sentence_error


def score(gold: Treebanks, system: Treebanks, *, encoding: str = "utf-8") -> Scores:
    """The CoNLL 2018 metrics in percent: `{"LAS": {"precision": ..., "recall": ..., "f1": ...}, ...}`.

    Each side is files or Documents. Their tokens and sentences may differ, but not their text.
    """
    if gold == "-" == system:
        raise SettingError("only one of GOLD and SYSTEM can be standard input")
    return conll_scores(_read(gold, "gold", encoding), _read(system, "system", encoding))


def _read(sources: Treebanks, role: str, encoding: str) -> Document:
    trees = read_treebank(sources, encoding=encoding)
    if not trees.word_count:
        name = trees.source or (sources if isinstance(sources, str | os.PathLike) else f"the {role} trees")
        raise InputError.at(name, None, "there are no sentences to score")
    trees = replace(trees, source=trees.source or f"the {role} document")
    oddities = {
        "several roots, scored as given": root_counts(trees) > 1,
        "words without a head, counted as wrongly attached": ~has_heads(trees),
    }
    for cause, found in oddities.items():
        if len(sentences := np.flatnonzero(found)):
            more = f" ({len(sentences):,} sentences in all)" if len(sentences) > 1 else ""
            warn(str(sentence_error(trees, int(sentences[0]), f"this sentence has {cause}{more}")))
    return trees
