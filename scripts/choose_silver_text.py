"""Choose the English text that the teacher parses for the bundled models.

Usage: choose_silver_text.py UD_ENGLISH_EWT_FOLDER GENRES_FOLDER WIKIPEDIA_FILE OUTPUT_FOLDER

The text files have a paragraph on each line. The output is `text/NNN.txt`, each a mixture of all the genres, so that
the first few make a fair sample. The end of each genre goes to `unseen/` instead, to compare models on. Repeated
paragraphs are dropped, and so are those that share a run of words with the treebank's dev or test set.
"""

import lzma
import random
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from arcvec.formats.treebank import files_by_role, read_treebank

# Each genre's weight in the first files. Informal writing is the hardest to parse, and narrow genres teach least.
WEIGHTS = {
    "academic": 10, "biomedical": 4, "blog": 25, "chat": 40, "email": 5, "fiction": 30, "forum": 70, "government": 20,
    "health": 6, "howto": 25, "legal": 5, "meetings": 8, "news": 30, "parliament": 10, "reviews": 28, "speeches": 14,
    "technical": 10, "textbook": 12, "wikipedia": 40,
}  # fmt: skip
WIKIPEDIA_WORDS = 2_000_000
UNSEEN_WORDS = 3000
FILE_WORDS = 100_000
SHARED_RUN = 8  # Words
LONGEST_PARAGRAPH = 400  # Words


def word_runs(text: str) -> set[tuple[str, ...]]:
    """Give every run of SHARED_RUN words, whatever their case and punctuation."""
    words = re.findall(r"\w+", text.lower())
    return set(zip(*(words[start:] for start in range(SHARED_RUN)), strict=False))


def first_words(paragraphs: Iterable[str], words: int) -> Iterator[str]:
    """Take paragraphs until they have this many words."""
    for paragraph in paragraphs:
        yield paragraph
        words -= len(paragraph.split())
        if words <= 0:
            return


def usable_paragraphs(path: Path, forbidden: set[tuple[str, ...]]) -> list[str]:
    """Read a file's distinct paragraphs, but for those that have a forbidden run of words."""
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        distinct = dict.fromkeys(line.strip() for line in first_words(lines, WIKIPEDIA_WORDS))
    return [
        one for one in distinct if 0 < len(one.split()) <= LONGEST_PARAGRAPH and forbidden.isdisjoint(word_runs(one))
    ]


def write(path: Path, paragraphs: Iterable[str]) -> None:
    """Write paragraphs with blank lines between them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{paragraph}\n\n" for paragraph in paragraphs), encoding="utf-8")


def main(treebank: Path, genres: Path, wikipedia: Path, output: Path) -> None:
    """Write the mixed files and the unseen ones."""
    by_role = files_by_role(treebank)
    held_out = read_treebank([*by_role["dev"], *by_role["test"]])
    forbidden = {run for sentence in held_out.sentences for run in word_runs(sentence.text)}

    turns = []  # A paragraph's turn comes when its genre has had its share of the words before it.
    for genre, weight in WEIGHTS.items():
        paragraphs = usable_paragraphs(wikipedia if genre == "wikipedia" else genres / f"{genre}.txt.xz", forbidden)
        unseen = list(first_words(reversed(paragraphs), UNSEEN_WORDS))
        write(output / "unseen" / f"{genre}.txt", reversed(unseen))
        del paragraphs[-len(unseen) :]
        random.Random(0).shuffle(paragraphs)
        words = 0
        for paragraph in paragraphs:
            words += len(paragraph.split())
            turns.append((words / weight, paragraph))

    in_order = (paragraph for _, paragraph in sorted(turns))
    number = 0
    while paragraphs := list(first_words(in_order, FILE_WORDS)):
        write(output / "text" / f"{number:03}.txt", paragraphs)
        number += 1


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:5]))
