"""Commands that make and use models: `parse`, `train`, `models` and `warm-up`."""

from typing import Annotated, Any

import typer

import arcvec
from arcvec.cli.flags import (
    Encoding,
    IdField,
    InputFormat,
    Json,
    LemmaLexicon,
    OnError,
    Resume,
    Scheduler,
    Seed,
    Silver,
    TextField,
    Threads,
    print_json,
    with_flags,
)
from arcvec.cli.printing import print_table
from arcvec.formats.catalogue import catalogue
from arcvec.models.registry import DEFAULT_PRESET, presets, training_options

Count = int | None


def parse(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Files, folders or URLs; standard input if none.")
    ] = None,
    model: Annotated[
        str, typer.Option("--model", "-m", help="A model file, a bundled name such as de, or auto.")
    ] = "en",
    output: Annotated[
        str, typer.Option("--output", "-o", help="A file (.gz, .bz2 and .xz compress), or folder/ for shards.")
    ] = "-",
    input_format: InputFormat = "auto",
    output_format: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="conllu, jsonl, csv, tsv, xlsx, triples, sentences, tokens, tree or svg.",
            show_default="by extension, or conllu",
        ),
    ] = None,
    keep: Annotated[
        str, typer.Option(metavar="COLUMNS", help="Input columns to keep and use, of lemma,upos,xpos,feats.")
    ] = "",
    beam: Annotated[
        Count, typer.Option(help="Width of the beam; accurate models need none.", show_default="the model's")
    ] = None,
    confidence: Annotated[bool, typer.Option("--confidence", help="Give each arc's chance of being right.")] = False,
    enhanced: Annotated[bool, typer.Option("--enhanced", help="Also fill DEPS with the enhanced graph.")] = False,
    n_best: Annotated[Count, typer.Option(help="Write each sentence with up to this many parses.")] = None,
    lexicon: Annotated[str | None, typer.Option(metavar="FILE", help="Your own tokens, lemmas and tags.")] = None,
    text_field: TextField = "text",
    id_field: IdField = "id",
    shard_words: Annotated[int, typer.Option(help="About how many words go in a shard.")] = 300_000,
    compression: Annotated[str | None, typer.Option(metavar="gz|bz2|xz", help="Of the shards in a folder.")] = None,
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
    on_error: OnError = "stop",
    threads: Threads = None,
) -> None:
    """Tokenise, tag, lemmatise and parse text.

    \b
    Examples:
      echo "I like rain." | arcvec parse --output-format tree
      arcvec parse news/ -o news.conllu.gz
      arcvec parse reviews.csv -o words.xlsx
      arcvec parse reviews.csv --output-format triples -o facts.xlsx
      arcvec parse s3://crawl/ -o trees/ --scheduler tcp://host:8786
    """
    arcvec.parse(**{**locals(), "paths": paths or "-"})


@with_flags(training_options())
def train(
    treebank: Annotated[list[str], typer.Argument(metavar="TRAIN...", help="CoNLL-U files, folders or UD names.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="MODEL", help="The .arcvec file to write.")],
    dev: Annotated[str | None, typer.Option(help="Trees to tune on.", show_default="the folder's, or held out")] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"One of {', '.join(presets())}.", show_default=DEFAULT_PRESET)
    ] = None,
    vectors: Annotated[str | None, typer.Option(metavar="FILE", help="Pre-trained word vectors.")] = None,
    init: Annotated[str | None, typer.Option(metavar="MODEL", help="Go on from this model.")] = None,
    silver: Silver = None,
    lemma_lexicon: LemmaLexicon = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="The treebank's language.", show_default="by its file names")
    ] = None,
    tokenizer_rules: Annotated[
        str | None, typer.Option(metavar="FILE", help="Abbreviations, contractions and such, in TOML.")
    ] = None,
    gold_tags: Annotated[bool, typer.Option("--gold-tags", help="Teach the parser with the given tags.")] = False,
    credit: Annotated[str | None, typer.Option(help="The data's credit and licence, kept in the model.")] = None,
    seed: Seed = 0,
    resume: Resume = False,
    encoding: Encoding = "utf-8",
    on_error: OnError = "stop",
    threads: Threads = None,
    **options: Any,
) -> None:
    """Train a tokeniser, tagger, lemmatiser and parser.

    An option that is not given takes the preset's value.

    \b
    Examples:
      arcvec train UD_Swedish-Talbanken/ -o sv.arcvec
      arcvec train my-trees.conllu --init en -o mine.arcvec
      arcvec train sv_talbanken --preset accurate --silver teachers-trees/ -o sv.arcvec
    """
    arguments = dict(locals())
    arcvec.train(**arguments.pop("options"), **arguments)


def models(json: Json = False) -> None:
    """List the bundled models and vectors.

    \b
    Example:
      arcvec models
    """
    listed = [entry.described() for entry in catalogue().values()]
    if json:
        print_json(listed)
        return
    rows = [["Name", "Language", "MB", "Scores", "Licence"]]
    for entry in listed:
        scores = ", ".join(f"{name} {score}" for name, score in entry["scores"].items())
        mark = "" if entry["scores_are_comparable"] else " *"
        rows.append(
            [entry["name"], entry["language_name"], f"{entry['bytes'] / 1e6:.1f}", scores + mark, entry["licence"]]
        )
    print_table(rows, "<<><<")
    if not all(entry["scores_are_comparable"] for entry in listed):
        print("\n* Not comparable with published scores, which are for other splits of the treebank")


def warm_up(
    model: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", help="A model file or a bundled name; repeatable.", show_default="en, en-fast"),
    ] = None,
    portable: Annotated[
        bool, typer.Option("--portable", help="Also compile for every x86 processor with AVX2, for container images.")
    ] = False,
    threads: Threads = None,
) -> None:
    """Compile now, so that parsing with these models starts at once.

    \b
    Examples:
      arcvec warm-up
      arcvec warm-up -m en-fast -m sv.arcvec --portable
    """
    arcvec.warm_up(model, portable=portable, threads=threads)


COMMANDS = [parse, train, models, warm_up]
