"""The command that makes word vectors. The methods' own flags are declared in `vectors/methods.py`."""

from typing import Annotated, Any

import typer

from arcvec.cli.flags import Encoding, IdField, OnError, Resume, Scheduler, Seed, TextField, Threads, with_flags
from arcvec.vectors.methods import EMBED_OPTIONS, METHODS, PRESETS

_FORMAT_HELP = "Any input format of parse, or pairs for word2vecf's files. auto goes by each file's name and content."


@with_flags(EMBED_OPTIONS)
def embed(
    method: Annotated[str, typer.Argument(help=f"One of {', '.join(METHODS)}.")],
    corpus: Annotated[list[str], typer.Argument(help="Text or CoNLL-U: files, folders, or - for standard input.")],
    output: Annotated[str, typer.Option("--output", "-o", help="The vectors: .arcvec, .vec, .bin or .txt.")],
    preset: Annotated[
        str | None, typer.Option(metavar="|".join(PRESETS), help="A paper's exact settings, or those of en-dm.")
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", "-m", help="The model that tokenises and parses raw text.")
    ] = None,
    init: Annotated[str | None, typer.Option(metavar="VECTORS", help="Continue these vectors on the new text.")] = None,
    resume: Resume = False,
    save_pairs: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write the word-context pairs for word2vecf.")
    ] = None,
    credit: Annotated[str | None, typer.Option(help="The data's source and licence, kept in the .arcvec file.")] = None,
    memory: Annotated[float, typer.Option(metavar="MB", help="Counting spills to disk past this.")] = 1000,
    seed: Seed = 0,
    threads: Threads = None,
    input_format: Annotated[str, typer.Option(metavar="FORMAT", help=_FORMAT_HELP)] = "auto",
    text_field: TextField = "text",
    id_field: IdField = "id",
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
    on_error: OnError = "stop",
    **settings: Any,
) -> None:
    """Make word vectors from a corpus.

    \b
    Examples:
      arcvec embed rsv corpus/ -o rsv.arcvec --dim 100
      arcvec embed dm parsed.conllu.gz -o dm.arcvec --dim 300 --negative 20
    """
    import arcvec
    from arcvec import progress

    vectors = arcvec.embed(
        method,
        corpus,
        output=output,
        preset=preset,
        model=model,
        init=init,
        resume=resume,
        save_pairs=save_pairs,
        credit=credit,
        memory=memory,
        seed=seed,
        threads=threads,
        scheduler=scheduler,
        input_format=input_format,
        text_field=text_field,
        id_field=id_field,
        encoding=encoding,
        on_error=on_error,
        **settings,
    )
    tokens = vectors.metadata["data"]["tokens"]
    progress.note(f"Wrote {len(vectors):,} words with {vectors.dim} dimensions, from {tokens:,} tokens, to {output}.")


COMMANDS = [embed]
