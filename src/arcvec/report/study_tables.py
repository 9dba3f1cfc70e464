"""An experiment's results as tables of plain text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

Data = dict[str, Any]


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    alignment: str  # "<" or ">" for each column


def tables_of(experiment: Data) -> Iterator[Table]:
    rows = experiment["rows"]
    if experiment["metrics"] and rows:
        yield _metric_table(experiment)
    if near := [row for row in rows if "neighbours" in row]:
        cells = [
            [word, *(", ".join(row["neighbours"][word] or ["(no vector)"]) for row in near)]
            for word in near[0]["neighbours"]
        ]
        yield Table(["Word", *map(row_name, near)], cells, "<" * (1 + len(near)))
    for row in rows:
        if "dimensions" in row:
            cells = [[n, " ".join(ends["high"]), " ".join(ends["low"])] for n, ends in row["dimensions"].items()]
            yield Table([f"{row_name(row)} dimension".strip(), "Highest", "Lowest"], cells, "><<")


def row_name(row: Data, without: str | None = None) -> str:
    settings = (f"{axis_name(axis)} {setting(value)}" for axis, value in row["point"].items() if axis != without)
    return ", ".join(filter(None, [row["system"], *settings]))


def axis_name(axis: str) -> str:
    return axis if axis == "parser.dim" else axis.partition(".")[2]


def metric_name(metric: str) -> str:
    data, _, name = metric.rpartition(".")
    return f"{data} {'' if name == 'spearman' else name}".replace("_", " ").strip()


def setting(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else f"{value:g}" if isinstance(value, float) else str(value)


def _metric_table(experiment: Data) -> Table:
    rows = experiment["rows"]
    columns = [("System", [row["system"] for row in rows])] if any(row["system"] for row in rows) else []
    for axis in dict.fromkeys(axis for row in rows for axis in row["point"]):
        columns.append((axis_name(axis), [setting(row["point"].get(axis, "")) for row in rows]))
    labels = len(columns)
    for metric in experiment["metrics"]:
        results = [row["metrics"].get(metric, {}) for row in rows]
        coverage = {f"{result['covered']}/{result['total']}" for result in results if "covered" in result}
        title = metric_name(metric) + (f" ({min(coverage)})" if len(coverage) == 1 else "")
        columns.append((title, [_cell(metric, result, len(coverage) > 1) for result in results]))
        if any("p_value" in result for result in results):
            columns.append(("p", [f"{result['p_value']:.3f}" if "p_value" in result else "" for result in results]))
    cells = [list(row) for row in zip(*(values for _, values in columns), strict=True)]
    return Table([title for title, _ in columns], cells, "<" * labels + ">" * (len(columns) - labels))


def _cell(metric: str, result: Data, with_coverage: bool) -> str:
    """The mean over seeds, with their standard deviation."""
    if not result:
        return "-"
    is_count = all(isinstance(value, int) for value in result["values"])
    digits = 2 if metric.startswith(("dev.", "test.")) else 3
    if is_count or "." not in metric:
        digits = int(result["sd"] is not None or metric.endswith("_seconds"))
    spread = "" if result["sd"] is None else f" ± {result['sd']:.{digits}f}"
    coverage = f" ({result['covered']}/{result['total']})" if with_coverage else ""
    return f"{result['mean']:,.{digits}f}{spread}{coverage}"
