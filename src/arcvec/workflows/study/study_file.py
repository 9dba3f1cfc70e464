"""Reading a study's TOML file, and checking all of it that does not depend on the data."""

import re
import tomllib
from pathlib import Path
from typing import Any

from arcvec.errors import ArcvecError, InputError, require_choice
from arcvec.formats.decoding import read_chunks, unix_newlines
from arcvec.formats.locations import PathLike
from arcvec.formats.sources import source_name
from arcvec.metrics.word_benchmarks.word_scores import MISSING_RULES
from arcvec.workflows.study.design import BACKSLASH_ADVICE, Experiment, Row, Study, Table, check_keys
from arcvec.workflows.study.grid import rows_of

EXHIBITS = ("dimensions", "pca", "transforms")

# The type of each key's value
_STUDY_ONLY_KEYS = {"root": str, "data": dict, "experiment": list}
_TEXT_KEYS = {"title": str, "note": str}
_INHERITED_KEYS = {"seeds": list, "vectors": dict | bool, "parser": dict}
_EXPERIMENT_KEYS = {
    **_TEXT_KEYS,
    **_INHERITED_KEYS,
    "name": str,
    "systems": list,
    "metrics": list,
    "baseline": str,
    "shared_vocabulary": bool,
    "missing": str,
    "neighbours": list,
    "show": list,
    "plot": dict,
    "optional": bool,
}
_PLOT_KEYS = {"x": str, "y": str, "log": bool}

_TOML_PLACE = re.compile(r" \(at line (?P<line>\d+), column \d+\)$")
_TOML_BAD_ESCAPE = re.compile("hex value|Unescaped|Escaped character")


def read_study(path: PathLike, root: PathLike | None = None) -> Study:
    """Read a study file. `root` replaces the folder that its paths start from."""
    source = source_name(path)
    text = "".join(unix_newlines(read_chunks(path, "utf-8")))
    top = _parse_toml(text, source)
    _check_top_level(top, source)
    if root is None:
        root = Path(path).parent / Path(top.get("root", "")).expanduser()
    study = Study(
        source=source,
        text=text,
        title=top.get("title", Path(path).stem),
        note=top.get("note", ""),
        root=Path(root),
        data=top.get("data", {}),
        experiments=[],
    )
    for number, table in enumerate(_experiment_tables(top), 1):
        name = f"experiment-{number}"
        if isinstance(table, dict):
            name = str(table.get("name", name))
        with study.blaming(name):
            check_keys(table, _EXPERIMENT_KEYS, "an experiment")
            if any(other.name == name for other in study.experiments):
                raise InputError("two experiments have this name")
            study.experiments.append(_experiment(name, table, top))
    if not any(experiment.rows for experiment in study.experiments):
        raise InputError.at(source, None, "there is nothing to run: no experiment has metrics")
    return study


def _parse_toml(text: str, source: str) -> Table:
    """Parse TOML, and name the line of a mistake."""
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError.at(source, None, "its lists or tables are nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        place = _TOML_PLACE.search(str(error))  # Before Python 3.14, only the message has it.
        line = int(place["line"]) if place else None
        cause = _TOML_PLACE.sub("", str(error))
        raise InputError.at(source, line, BACKSLASH_ADVICE if _TOML_BAD_ESCAPE.search(cause) else cause) from None


def _check_top_level(top: Table, source: str) -> None:
    shared_keys = _TEXT_KEYS | _INHERITED_KEYS if "experiment" in top else _EXPERIMENT_KEYS
    try:
        check_keys(top, _STUDY_ONLY_KEYS | shared_keys, "the study")
        data = top.get("data", {})
        check_keys(data, {name: list if isinstance(paths, list) else str for name, paths in data.items()}, "[data]")
    except ArcvecError as error:
        raise InputError.at(source, None, str(error)) from None


def _experiment_tables(top: Table) -> list[Any]:
    """List the [[experiment]] tables. A file without any is itself one experiment."""
    if "experiment" in top:
        return list(top["experiment"])
    own = {key: value for key, value in top.items() if key not in _STUDY_ONLY_KEYS and key not in _TEXT_KEYS}
    return [{"name": "results", **own}]


def _experiment(name: str, table: Table, top: Table) -> Experiment:
    metrics = _strings(table, "metrics")
    neighbours = _strings(table, "neighbours")
    show = _strings(table, "show")
    for exhibit in show:
        require_choice("show", exhibit, EXHIBITS)
    seeds = _seeds((top | table).get("seeds", [0]))
    missing = table.get("missing", "skip")
    require_choice("missing", missing, MISSING_RULES)

    rows = _rows(table, top) if metrics or neighbours or show else []
    if "baseline" in table:
        require_choice("baseline", table["baseline"], list(dict.fromkeys(row.system for row in rows)))
    if "plot" in table:
        _check_plot(table["plot"], metrics, rows)
    return Experiment(
        name=name,
        title=table.get("title", name.capitalize()),
        note=table.get("note", ""),
        seeds=seeds,
        metrics=metrics,
        rows=rows,
        baseline=table.get("baseline"),
        neighbours=neighbours,
        show=show,
        plot=table.get("plot"),
        shared_vocabulary=table.get("shared_vocabulary", False),
        missing=missing,
        optional=table.get("optional", False),
    )


def _rows(table: Table, top: Table) -> list[Row]:
    systems = table.get("systems", [{}])  # Without any, the inherited settings are the one system.
    rows = [row for system in systems for row in rows_of(system, table, top)]
    if len({(row.system, repr(row.point)) for row in rows}) < len(rows):
        raise InputError("two systems have the same name, or a list of settings repeats a value")
    return rows


def _check_plot(plot: Table, metrics: list[str], rows: list[Row]) -> None:
    check_keys(plot, _PLOT_KEYS, "plot")
    axes = list(dict.fromkeys(axis for row in rows for axis in row.point))
    require_choice("the plot's y", plot.get("y"), metrics)
    require_choice("the plot's x", plot.get("x"), axes)


def _strings(table: Table, key: str) -> list[str]:
    """Read a list of strings, without repeats."""
    values = table.get(key, [])
    if not all(isinstance(value, str) for value in values):
        raise InputError(f"{key} must be a list of strings")
    return list(dict.fromkeys(values))


def _seeds(values: list[Any]) -> list[int]:
    if not values or not all(type(value) is int and value >= 0 for value in values):  # A bool is an int too.
        raise InputError("seeds must list whole numbers from 0 up")
    return list(dict.fromkeys(values))
