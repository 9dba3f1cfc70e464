"""Commands that measure quality: `score` and `evaluate`."""

from typing import Annotated

import typer

import arcvec
from arcvec.cli.options import Encoding, Json, print_json
from arcvec.cli.queries import Unseen
from arcvec.cli.tables import print_table


def score(
    gold: Annotated[str, typer.Argument(help="The right trees.")],
    system: Annotated[str, typer.Argument(help="A parser's trees for the same text.")],
    encoding: Encoding = "utf-8",
    json: Json = False,
) -> None:
    """Score parses by the CoNLL 2018 metrics.

    Tokens and sentences may differ between the files, but not the text.

    \b
    Example:
      arcvec score test.conllu parsed.conllu
    """
    scores = arcvec.score(gold, system, encoding=encoding)
    if json:
        print_json(scores)
        return
    rows = [[name, *(f"{value:.2f}" for value in values.values())] for name, values in scores.items()]
    print_table([["Metric", "Precision", "Recall", "F1"], *rows], "<>>>")


def evaluate(
    vectors: Annotated[list[str], typer.Argument(help="Vector files or bundled names.")],
    benchmark: Annotated[
        list[str], typer.Option(metavar="PATH", help="A file or folder of word pairs or analogies. May be repeated.")
    ],
    shared_vocabulary: Annotated[
        bool, typer.Option("--shared-vocabulary", help="Score only the items that all the vectors cover.")
    ] = False,
    keep_case: Annotated[bool, typer.Option("--keep-case", help="Tell upper from lower case.")] = False,
    unseen: Unseen = False,
    max_words: Annotated[int | None, typer.Option(min=1, help="Use only this many most frequent words.")] = None,
    encoding: Encoding = "utf-8",
    json: Json = False,
) -> None:
    """Score word vectors on word pairs and analogies.

    Items with a missing word are left out, and counted.

    \b
    Example:
      arcvec evaluate dm.arcvec glove.txt --benchmark SimLex-999.txt
    """
    results = arcvec.evaluate(
        vectors,
        benchmark,
        shared_vocabulary=shared_vocabulary,
        keep_case=keep_case,
        unseen=unseen,
        max_words=max_words,
        encoding=encoding,
    )
    if json:
        print_json(results)
        return
    rows = [["Vectors", "Benchmark", "Metric", "Value", "Covered"]]
    for result in results:
        value = "-" if result["value"] is None else f"{result['value']:.3f}"
        covered = f"{result['covered']}/{result['total']}"
        rows.append([result["vectors"], result["benchmark"], result["metric"], value, covered])
    print_table(rows, "<<<>>")


COMMANDS = [score, evaluate]
