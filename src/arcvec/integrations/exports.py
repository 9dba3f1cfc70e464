"""Documents as pandas tables, and vectors as gensim's."""

from typing import Any

import numpy as np

from arcvec.extras import require_extra
from arcvec.text.document import Document
from arcvec.vectors.vectors import Vectors


def to_pandas(document: Document) -> Any:
    """Make a DataFrame with a row for each word. A metadata key that is a column already gets the prefix `meta_`."""
    require_extra("pandas", "to_pandas")
    import pandas as pd

    from arcvec.formats.writer import require_words
    from arcvec.text.trees import word_ids

    require_words(document)
    sentence_of_word = np.repeat(np.arange(document.sentence_count), np.diff(document.bounds))
    columns: dict[str, Any] = {"sentence": sentence_of_word + 1, "id": word_ids(document)}
    for name in ("form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"):
        if name == "head":
            columns[name] = pd.arrays.IntegerArray(document.head.astype(np.int64), mask=document.head < 0)
        else:
            columns[name] = pd.array(getattr(document, name).tolist(), dtype="string")
    columns["start"], columns["end"] = document.word_spans.T
    if document.confidence is not None:
        columns["confidence"] = document.confidence

    sentences = document.sentences
    columns["document"] = pd.array([document.id] * document.word_count, dtype="string")
    columns["sent_id"] = pd.array([sentence.id for sentence in sentences], dtype="string")[sentence_of_word]
    columns["sentence_text"] = pd.array([sentence.text for sentence in sentences], dtype="string")[sentence_of_word]
    for key, value in document.meta.items():
        name = key
        while name in columns:
            name = f"meta_{name}"
        columns[name] = pd.Series([value] * document.word_count)
    return pd.DataFrame(columns)


def to_gensim(vectors: Vectors) -> Any:
    """Copy vectors, with their counts if they have any, into gensim's KeyedVectors."""
    require_extra("gensim", "to_gensim")
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(vectors.dim)
    lemmas = vectors._lemma_count
    if lemmas:
        keyed.add_vectors(vectors.words[:lemmas], np.array(vectors.matrix[:lemmas]))
    # An inflected form is one more key to its lemma's row, so that it is found but never listed as a neighbour.
    keyed.key_to_index.update(zip(vectors.words[lemmas:], vectors._lemma_rows.tolist(), strict=True))
    if vectors.counts is not None:
        keyed.expandos["count"] = vectors.counts[:lemmas].copy()
    return keyed
