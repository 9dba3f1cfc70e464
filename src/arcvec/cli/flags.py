"""Options that mean the same in every command."""

import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer

from arcvec.options import Function, Option, with_keywords

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the random numbers.")]
Resume = Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint of an interrupted run.")]
Encoding = Annotated[str, typer.Option(help="Encoding of the input. A byte-order mark overrides it.")]
OnError = Annotated[str, typer.Option(metavar="stop|skip", help="What to do about a broken sentence or document.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Threads to use.", show_default="the available cores")]
InputFormat = Annotated[
    str,
    typer.Option(
        metavar="FORMAT", help="auto, text, lines, tokens, conllu, jsonl, json, csv, tsv, xlsx, docx or html."
    ),
]
TextField = Annotated[
    str, typer.Option(metavar="NAME", help="The column or JSON key of the text: its name, or number from 1.")
]
IdField = Annotated[
    str, typer.Option(metavar="NAME", help="The column or JSON key of the id: its name, or number from 1.")
]
Silver = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH", help="Trees that a model has made, to learn from as well. May be repeated."),
]
LemmaLexicon = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH", help="A table of forms and lemmas, or WordNet's folder. May be repeated."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS|local", help="Run on a Dask cluster; local starts one here.")
]


def with_flags(options: Mapping[str, Option]) -> Callable[[Function], Function]:
    """Give a command that takes `**options` a flag for each. A flag that is left out arrives as None."""
    return with_keywords({name: _flag(declared) for name, declared in options.items()})


def _flag(declared: Option) -> Any:
    metavar = "|".join(declared.choices) or None
    kind = declared.kind
    if kind is tuple:
        metavar, kind = ",".join(declared.choices) or "NAMES", str
    flag = typer.Option(help=declared.help, metavar=metavar, show_default=declared.default_help or False)
    return Annotated[kind | None, flag]


def print_json(result: Any) -> None:
    """Print a result as `--json` asks."""
    print(json.dumps(result, indent=2, ensure_ascii=False, allow_nan=False))
