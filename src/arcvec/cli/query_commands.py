"""Commands that ask word vectors a question."""

from typing import Annotated

import typer

import arcvec
from arcvec.cli.flags import Encoding, Json, print_json
from arcvec.cli.printing import print_table

Source = Annotated[str, typer.Argument(help="A vector file, or a bundled name such as en-dm.")]
Top = Annotated[int, typer.Option(min=1, help="How many words to list.")]
Unseen = Annotated[bool, typer.Option("--unseen", help="Estimate a missing word's vector from its character n-grams.")]


def similar(
    vectors: Source, word: str, top: Top = 10, unseen: Unseen = False, encoding: Encoding = "utf-8", json: Json = False
) -> None:
    """List a word's nearest neighbours by cosine.

    \b
    Example:
      arcvec similar en-dm rain --top 5
    """
    ranking = arcvec.load_vectors(vectors, encoding=encoding).similar(word, top, unseen=unseen)
    _print_ranking(ranking, json=json)


def similarity(
    vectors: Source, first: str, second: str, unseen: Unseen = False, encoding: Encoding = "utf-8", json: Json = False
) -> None:
    """Print the cosine of two words.

    \b
    Example:
      arcvec similarity en-dm rain snow
    """
    cosine = arcvec.load_vectors(vectors, encoding=encoding).similarity(first, second, unseen=unseen)
    print(cosine if json else f"{cosine:.3f}")


def analogy(
    vectors: Source,
    a: str,
    b: str,
    c: str,
    top: Top = 10,
    unseen: Unseen = False,
    encoding: Encoding = "utf-8",
    json: Json = False,
) -> None:
    """A is to B as C is to what?

    \b
    Example:
      arcvec analogy en-dm boy father girl
    """
    ranking = arcvec.load_vectors(vectors, encoding=encoding).analogy(a, b, c, top, unseen=unseen)
    _print_ranking(ranking, json=json)


def fillers(
    vectors: Source,
    word: str,
    label: Annotated[str, typer.Argument(help="A dependency label, or a chain such as nsubj^-1/obj.")],
    inverse: Annotated[bool, typer.Option("--inverse", help="List the word's heads, not its dependents.")] = False,
    product: Annotated[bool, typer.Option("--product", help="Follow a chain by multiplying its matrices.")] = False,
    top: Top = 10,
    unseen: Unseen = False,
    json: Json = False,
) -> None:
    """List the words that best fill a relation.

    Needs vectors from `embed dm` or `embed lg`.

    \b
    Examples:
      arcvec fillers en-dm drink obj             # what one drinks
      arcvec fillers en-dm wine obj --inverse    # what one does to wine
    """
    ranking = arcvec.load_vectors(vectors).fillers(word, label, top, inverse=inverse, product=product, unseen=unseen)
    _print_ranking(ranking, json=json)


def _print_ranking(ranking: list[tuple[str, float]], *, json: bool) -> None:
    if json:
        print_json([{"word": word, "score": score} for word, score in ranking])
    else:
        print_table([[word, f"{score:.3f}"] for word, score in ranking], "<>")


COMMANDS = [similar, similarity, analogy, fillers]
