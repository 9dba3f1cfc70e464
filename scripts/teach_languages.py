"""Train a compact model for each of several treebanks, all taught by one multilingual teacher.

Usage: teach_languages.py WORK_FOLDER TREEBANK_FOLDER=TEXT_FOLDER... [OPTIONS]

A text folder has `.txt` files, perhaps compressed, with a paragraph on each line. Each model is written to
WORK_FOLDER/TREEBANK.arcvec. Run the same command again to resume.
"""

import argparse
import math
import random
from pathlib import Path
from typing import Any, NamedTuple

from choose_silver_text import LONGEST_PARAGRAPH, word_runs, write

import arcvec
from arcvec.formats.catalogue import catalogue
from arcvec.formats.decoding import read_lines
from arcvec.formats.treebank import files_by_role, read_treebank

TEACHER = {"preset": "transformer", "learning_rate": 1.2e-4}  # For an encoder of the base size
STUDENT = {"preset": "accurate", "layers": 2}
TAUGHT_STUDENT = {"spellings": 28_000, "epochs": 10}  # With more spellings, a model passes 6.5 MB.
CHARACTERS_PER_WORD = 6
CHARACTERS_PER_WORD_WITHOUT_SPACES = 2
LEXICONS = Path(__file__).parent / "lexicons"
SHARD_WORDS = 25_000  # All that an interruption loses


class Language(NamedTuple):
    """A treebank, and plain text in its language."""

    treebank: Path
    text: Path

    @classmethod
    def named(cls, pair: str) -> "Language":
        """Read an argument, and check it before the hours of training start."""
        treebank, _, text = pair.partition("=")
        if not (Path(treebank).is_dir() and files_by_role(treebank)["train"]):
            raise argparse.ArgumentTypeError(f"{treebank} is not a folder with a treebank's train file")
        if not (text and any(Path(text).glob("*.txt*"))):
            raise argparse.ArgumentTypeError(f"{pair} should end in = and a folder of .txt files")
        return cls(Path(treebank), Path(text))


def trained(output: Path, treebank: Any, **options: Any) -> Path:
    """Train a model unless it is there, going on from its checkpoint if it has one."""
    if output.exists():
        print(f"{output} is kept; delete it to train it again.")
    else:
        was_interrupted = output.with_name(f"{output.name}.checkpoint").exists()
        arcvec.train(treebank, output=output, resume=was_interrupted, progress=True, **options)
    return output


def joint_teacher(languages: list[Language], work: Path, **options: Any) -> Path:
    """Fine-tune the encoder on all the treebanks, each repeated to weigh as the square root of its size."""
    files = [files_by_role(language.treebank) for language in languages]
    sizes = [read_treebank(by_role["train"]).word_count for by_role in files]
    repeats = [round(math.sqrt(max(sizes) / size)) for size in sizes]
    train = [file for by_role, count in zip(files, repeats, strict=True) for file in by_role["train"] * count]
    dev = [file for by_role in files for file in by_role["dev"]]
    return trained(work / "teacher.arcvec", train, dev=dev or None, **TEACHER, **options)


def choose_text(language: Language, words: int, output: Path) -> None:
    """Take paragraphs from each file in turn, but none that repeats another or overlaps the dev or test set."""
    by_role = files_by_role(language.treebank)
    held_out = {sentence.text for sentence in read_treebank([*by_role["dev"], *by_role["test"]]).sentences}
    forbidden = {run for text in held_out for run in word_runs(text)}
    turns = {}  # A paragraph's turn comes when its file has had its share of the text before it.
    for file in sorted(language.text.glob("*.txt*")):
        paragraphs = [line.strip() for _, line in read_lines(file) if 0 < len(line.split()) <= LONGEST_PARAGRAPH]
        random.Random(0).shuffle(paragraphs)
        taken = 0.0
        for paragraph in paragraphs:
            if taken < words and paragraph not in held_out and forbidden.isdisjoint(word_runs(paragraph)):
                taken += estimated_words(paragraph)
                turns[paragraph] = taken
    chosen, total = [], 0.0
    for paragraph in sorted(turns, key=turns.__getitem__):
        if total < words:
            chosen.append(paragraph)
            total += estimated_words(paragraph)
    write(output, chosen)


def estimated_words(paragraph: str) -> float:
    """Guess a paragraph's words from its length."""
    has_spaces = paragraph.count(" ") * 20 > len(paragraph)
    return len(paragraph) / (CHARACTERS_PER_WORD if has_spaces else CHARACTERS_PER_WORD_WITHOUT_SPACES)


def silver_trees(language: Language, joint: Path, work: Path, words: int, steps: int) -> Path:
    """Give the teacher this language's own tokeniser, lemmas, tags and labels, and have it parse the text."""
    folder = work / language.treebank.name
    folder.mkdir(exist_ok=True)
    options = TEACHER | {"encoder": str(joint), "steps": steps, "learning_rate": 6e-5}
    teacher = trained(folder / "teacher.arcvec", language.treebank, **options)
    choose_text(language, words, folder / "text.txt")
    arcvec.parse(folder / "text.txt", f"{folder / 'trees'}/", model=teacher, shard_words=SHARD_WORDS, progress=True)
    return folder / "trees"


def bundled_options(language: Language) -> dict[str, Any]:
    """Give a bundled model's credit, and its lexicon of irregular forms if it has one."""
    for entry in catalogue().values():
        if entry.treebank == language.treebank.name:
            return {"credit": entry.credit, "lemma_lexicon": list(LEXICONS.glob(f"{entry.language}.tsv"))}
    return {}


def main() -> None:
    """Train the teacher, and then each language's model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("languages", nargs="+", type=Language.named, metavar="TREEBANK=TEXT")
    parser.add_argument("--encoder", default="FacebookAI/xlm-roberta-base")
    parser.add_argument("--teacher-epochs", type=int, default=1)
    parser.add_argument("--own-steps", type=int, default=80, help="The teacher's further steps on each treebank alone.")
    parser.add_argument("--silver-words", type=int, default=300_000, help="Of each language; 0 does without a teacher.")
    arguments = parser.parse_args()
    languages, work, words = arguments.languages, arguments.work, arguments.silver_words
    work.mkdir(parents=True, exist_ok=True)

    joint = (
        joint_teacher(languages, work, encoder=arguments.encoder, epochs=arguments.teacher_epochs) if words else None
    )
    for language in languages:
        output, options = work / f"{language.treebank.name}.arcvec", dict(STUDENT)
        if joint and not output.exists():
            silver = silver_trees(language, joint, work, words, arguments.own_steps)
            options |= TAUGHT_STUDENT | bundled_options(language) | {"silver": silver}
        trained(output, language.treebank, **options)


if __name__ == "__main__":
    main()
