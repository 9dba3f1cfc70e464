"""The embed job: word vectors from a corpus, by any method."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arcvec import progress as reporting
from arcvec.errors import InputError, SettingError, require_choice, require_count, require_range, warn
from arcvec.formats.decoding import check_encoding
from arcvec.formats.devices import is_written_in_place
from arcvec.formats.locations import Location, PathLike, location, stamp
from arcvec.formats.output import check_output
from arcvec.formats.pair_files import VOCABULARY_SUFFIXES
from arcvec.formats.reading import INPUT_FORMATS
from arcvec.formats.skipping import ON_ERROR
from arcvec.formats.sources import STDIN, input_files, source_name
from arcvec.formats.spool import is_stream
from arcvec.native import first_run
from arcvec.native.threads import thread_count
from arcvec.text.document import Document
from arcvec.vectors.learning import export_pairs, learn
from arcvec.vectors.loading import as_vectors
from arcvec.vectors.methods import METHODS, Iterative, Settings, settings_for
from arcvec.vectors.preparation.corpus_builder import CorpusBuilder
from arcvec.vectors.preparation.ranked_corpus import RankedCorpus
from arcvec.vectors.saving import vector_format
from arcvec.vectors.vectors import Vectors
from arcvec.vectors.workspace import Workspace
from arcvec.workflows.cluster import Scheduler, cluster_workers
from arcvec.workflows.embedding.embed_input import add_files, add_texts
from arcvec.workflows.embedding.preparer import Preparer
from arcvec.workflows.embedding.token_lists import paths_or_texts

if TYPE_CHECKING:
    from arcvec.models.pipeline import Pipeline

# What new text must share with the vectors that it continues
_INHERITED = ("dim", "keep_case", "merge_numbers", "lemmas", "inflections", "collapse", "tied", "whiten")
_MAX_RECORDED_FILES = 20


def embed(
    method: str,
    corpus: PathLike | Document | Iterable[PathLike] | Iterable[Document | Sequence[str]],
    *,
    output: PathLike | None = None,
    preset: str | None = None,
    model: "Pipeline | PathLike | None" = None,
    init: Vectors | PathLike | None = None,
    resume: bool = False,
    save_pairs: PathLike | None = None,
    credit: str | None = None,
    memory: float = 1000,
    seed: int = 0,
    threads: int | None = None,
    scheduler: Scheduler = None,
    input_format: str = "auto",
    text_field: str = "text",
    id_field: str = "id",
    encoding: str = "utf-8",
    on_error: str = "stop",
    progress: bool = False,
    **settings: Any,
) -> Vectors:
    """Make word vectors by `method`: rsv, hpca, glove, sg, cbow, sgdep, lg, dm or random.

    `corpus` is a path, several paths, or any iterable of Documents or token lists; it is read once. `settings` are the
    method's own (`dim`, `window`, `negative`, `sample`, `epochs`, `min_count`, `keep_case`, `lemmas` and the other
    flags of `arcvec embed`), and override those of `preset`.

    `model` tokenises raw text, and parses it for the dependency methods. `init` continues earlier vectors on new
    text. With `output`, the vectors are also saved there, and checkpoints are kept beside it for `resume`. Counting
    spills to disk past `memory` megabytes. A `scheduler`'s workers tokenise, parse and count.
    """
    require_choice("method", method, METHODS)
    old = None if init is None else as_vectors(init)
    if old is not None:
        settings = _with_inherited(method, old, settings)
    chosen = settings_for(method, preset, settings)
    require_choice("input_format", input_format, [*INPUT_FORMATS, "pairs"])
    require_choice("on_error", on_error, ON_ERROR)
    require_range("memory", memory, 0.001)
    require_count("seed", seed, 0)
    check_encoding(encoding)
    threads = thread_count(threads)

    folder = _checkpoint_folder(output)
    if resume and folder is None:
        raise SettingError("resume needs the output file of the interrupted run, beside which its checkpoint lies")
    source = paths_or_texts(corpus)
    files = [file for file in input_files(source) if file.parent != folder] if isinstance(source, list) else []
    reads_pairs = input_format == "pairs"
    if reads_pairs and not (files and chosen.needs_arcs):
        raise SettingError("pair files are for lg, sgdep and dm, and for rsv and hpca with dependency contexts")
    other_inputs = [path for path in (model, init) if isinstance(path, str | os.PathLike)]
    _check_outputs(output, save_pairs, [*files, *other_inputs])

    preparer = Preparer(chosen, model, on_error, input_format)
    if model is not None:
        with first_run.limited_to(threads):
            preparer.pipeline()  # A bad model should fail before the long work.
    first_run.expect(f"embed-{method}")
    reading = {"encoding": encoding, "text_field": text_field, "id_field": id_field}
    identity = _training_identity(method, chosen, seed, old)
    can_reread = bool(files) and all(file != STDIN and file.is_file() for file in files)
    if can_reread and folder is not None:
        identity |= _reading_identity(files, preparer) | reading

    with (
        reporting.showing(progress),
        first_run.limited_to(threads),
        cluster_workers(scheduler, threads) as cluster,
        Workspace(
            folder,
            identity=identity,
            resume=resume,
            threads=threads,
            seed=int(seed),
            memory_bytes=memory * 1e6,
            cluster=cluster,
        ) as workspace,
    ):
        _warn_about_checkpoint(workspace, resume=resume)
        builder = CorpusBuilder(workspace, _name(source), resumable=can_reread)
        if not isinstance(source, list):
            add_texts(source, builder, preparer, workspace)
        elif not builder.is_finished:
            add_files(files, builder, preparer, workspace, **reading)
        ranked = RankedCorpus(
            builder.finish(), chosen, old.words[: old._lemma_count] if old else (), one_way=reads_pairs
        )
        if save_pairs is not None:
            export_pairs(ranked, chosen, workspace, save_pairs)
        vectors = learn(ranked, chosen, workspace, old, save_corpus=builder.save)
        vectors.metadata |= {"method": method, **_provenance(ranked, files, old, credit)}
        if output is not None:
            vectors.save(output)
    return vectors


def _with_inherited(method: str, old: Vectors, given: dict[str, Any]) -> dict[str, Any]:
    """Add to the given settings those that `old` fixes, after checking that `method` can continue it."""
    if not issubclass(METHODS[method], Iterative):
        raise SettingError(
            f"{method} cannot continue from earlier vectors; run it on the old and the new text together"
        )
    earlier, contexts = old.metadata.get("settings"), old.contexts
    if contexts is None or not isinstance(earlier, dict) or old.normalization is None:
        raise InputError("init needs vectors as embed made them, with their output vectors; only .arcvec keeps those")
    has_names, has_matrices = contexts.names is not None, contexts.matrices is not None
    if old.metadata.get("method") != method or has_names != (method == "lg") or has_matrices != (method == "dm"):
        raise SettingError(f"init holds {old.metadata.get('method')} vectors, which {method} cannot continue")
    earlier = {"inflections": False, "tied": False} | earlier  # Early files do not record these.
    fixed = {name: earlier[name] for name in _INHERITED if name in earlier} | {"dim": old.dim}
    for name, value in fixed.items():
        if given.get(name) not in (None, value):
            raise SettingError(f"init was made with {name}={value}, so {name} cannot be {given[name]} now")
    return given | fixed


def _checkpoint_folder(output: PathLike | None) -> Path | None:
    """Name the folder beside the output. A pipe, a device or a URL has none."""
    if output is None or output == "-":
        return None
    path = location(output)
    if isinstance(path, Path) and not is_written_in_place(path):
        return Path(f"{path}.checkpoint")
    return None


def _check_outputs(output: PathLike | None, save_pairs: PathLike | None, inputs: Sequence[PathLike]) -> None:
    """Refuse, before the long work, outputs that cannot be written or that would replace an input or each other."""
    pair_files = []
    if save_pairs is not None:
        suffixes = () if is_stream(save_pairs) else VOCABULARY_SUFFIXES
        pair_files = [f"{save_pairs}{suffix}" for suffix in ("", *suffixes)]
    if output is not None:
        vector_format(output)
        if any(Path(path).resolve() == Path(output).resolve() for path in pair_files):
            raise SettingError(f"{output}: the vectors and the pairs need different files")
        check_output(output, inputs)
    for path in pair_files:
        check_output(path, inputs)


def _training_identity(method: str, settings: Settings, seed: int, old: Vectors | None) -> dict[str, Any]:
    """List what any checkpoint depends on, apart from the text."""
    start = None if old is None else (old.words, old.matrix, old.contexts)
    return {"method": method, **asdict(settings), "seed": seed, "init": start}


def _reading_identity(files: Sequence[Location], preparer: Preparer) -> dict[str, Any]:
    """List what must be unchanged for a resumed run to skip the files that it has read."""
    return {
        "corpus": [(str(file.resolve()), stamp(file)) for file in files],
        "model": preparer.model_content(),
        "input_format": preparer.input_format,
        "on_error": preparer.on_error,
    }


def _warn_about_checkpoint(workspace: Workspace, *, resume: bool) -> None:
    folder = workspace.folder
    if resume and not workspace.has_checkpoint:
        warn(f"{folder}: there is no checkpoint to resume, so the run starts from the beginning")
    elif workspace.has_checkpoint and not resume:
        warn(f"{folder}: this run will replace the checkpoint of an interrupted one; --resume would continue that")


def _name(source: object) -> str:
    """Name the corpus for messages."""
    if not isinstance(source, list):
        return "the corpus"
    first = source_name(source[0])
    return first if len(source) == 1 else f"{first} and {len(source) - 1} more"


def _provenance(
    corpus: RankedCorpus, files: Sequence[Location], old: Vectors | None, credit: str | None
) -> dict[str, Any]:
    """Make the metadata that says what the vectors were learnt from, and whom to credit."""
    # Only the files' own names: shared vectors should not reveal their maker's folders.
    names = [os.fsencode(file.name).decode(errors="replace") for file in files[:_MAX_RECORDED_FILES]]
    data: dict[str, Any] = {"files": names, "file_count": len(files), "tokens": corpus.token_count}
    credits = [credit]
    if old is not None:
        data["continues"] = old.metadata.get("data")
        credits.insert(0, old.metadata.get("credit"))
    metadata: dict[str, Any] = {"data": data}
    if any(credits):
        metadata["credit"] = "; ".join(dict.fromkeys(str(text) for text in credits if text))
    return metadata
