"""What the vector-training benchmarks share: the tokens that gensim is given, and the word benchmarks."""

from pathlib import Path

import numpy as np

import arcvec
from arcvec.formats.reading import read_pieces
from arcvec.text.joining import Field, join_rows
from arcvec.text.rules import tokenize_words
from arcvec.text.strings import Column, Strings

WORD_PAIRS = {
    "SimLex": "simlex999/SimLex-999.txt",
    "RW": "rw/rw.txt",
    "SimVerb": "simverb3500/SimVerb-3500.txt",
    "WS-sim": "wordsim353/wordsim_similarity_goldstandard.txt",
    "WS-rel": "wordsim353/wordsim_relatedness_goldstandard.txt",
    "MEN": "men/MEN_dataset_natural_form_full",
}
ANALOGIES = "google-analogy/questions-words.txt"


def write_tokens(corpus: list[Path], path: Path) -> Path:
    """The corpus as arcvec splits it, in lower case, one sentence a line. A file that exists is kept."""
    if not path.exists():
        partial = path.with_suffix(".partial")
        with partial.open("w", encoding="utf-8") as file:
            for document in map(tokenize_words, read_pieces(corpus)):
                gaps = np.zeros(document.word_count, np.int32)
                gaps[document.bounds[1:] - 1] = 1
                rows = join_rows([Field(document.form), Field(Column(gaps, Strings.of(" \n")))])
                file.write(rows.data[: rows.offsets[-1]].tobytes().decode().lower())
        partial.rename(path)
    return path


def spearman(vectors: list[arcvec.Vectors], benchmarks: Path) -> np.ndarray:
    """(vectors, WORD_PAIRS) correlations, on the pairs that all the vectors cover."""
    paths = [benchmarks / name for name in WORD_PAIRS.values()]
    results = [arcvec.evaluate(vectors, path, shared_vocabulary=True) for path in paths]
    return np.array([[result["value"] for result in column] for column in results], float).T


def print_spearman(names: list[str], scores: np.ndarray) -> None:
    print("| |", " | ".join(WORD_PAIRS), "| Mean |")
    for name, row in zip(names, scores, strict=True):
        print(f"| {name} |", " | ".join(f"{value:.3f}" for value in [*row, row.mean()]), "|", flush=True)
