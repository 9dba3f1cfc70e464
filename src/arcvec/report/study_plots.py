"""An experiment's results as plots."""

import io
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from arcvec.report.study_tables import Data, axis_name, metric_name, row_name, setting
from arcvec.report.terminal import printable

_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]  # Okabe and Ito's
_MARKERS = "osD^vPX*"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "arcvec",
    "text.parse_math": False,  # Names are the user's text.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "axes.axisbelow": True,
}
_PANELS_IN_ROW = 3


class Plot(NamedTuple):
    caption: str
    svg: bytes


def plots_of(experiment: Data) -> list[Plot]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # The browser draws the text.
        return [Plot(caption, _svg(figure)) for caption, figure in _figures(experiment)]


def _figures(experiment: Data) -> Iterator[tuple[str, Figure]]:
    rows = experiment["rows"]
    metrics = [metric for metric in experiment["metrics"] if sum(metric in row["metrics"] for row in rows) > 1]
    if (plot := experiment["plot"]) and plot["y"] in metrics:
        yield f"{metric_name(plot['y'])} by {axis_name(plot['x'])}", _sweep(rows, plot)
    elif scores := [metric for metric in metrics if "." in metric]:
        yield (
            "Dots: the seeds. Bar: their mean. Grey band: a benchmark's 95% interval.",
            _dots(rows, scores),
        )
    for metric in experiment["metrics"]:
        curves = [(row_name(row), row["metrics"].get(metric, {}).get("curve")) for row in rows]
        if lines := [(name, curve["recall"], curve["precision"]) for name, curve in curves if curve]:
            yield f"{metric_name(metric)}: the first seed's curves", _lines(lines, "recall", "precision")
    if lines := [(row_name(row), row["transform"]["x"], row["transform"]["y"]) for row in rows if "transform" in row]:
        yield "The transformations, scaled to run from 0 to 1", _lines(lines, "probability", "transformed")
    if clouds := [row for row in rows if "pca" in row]:
        yield "Words on the first two principal components", _panels(clouds, 3.2, _cloud)


def _sweep(rows: list[Data], plot: Data) -> Figure:
    """A line for each system; one without this axis is a level."""
    figure, axes = _one_panel(axis_name(plot["x"]), metric_name(plot["y"]))
    series: dict[str, list[Data]] = {}
    for row in rows:
        if plot["y"] in row["metrics"]:
            series.setdefault(row_name(row, plot["x"]), []).append(row)
    ticks = [row["point"][plot["x"]] for row in rows if plot["x"] in row["point"]]
    is_numeric = all(type(tick) in (int, float) for tick in ticks)
    place: Callable[[Any], Any] = float if is_numeric else lambda value: printable(setting(value))
    handles: list[Any] = []
    for i, points in enumerate(series.values()):
        results, colour = [row["metrics"][plot["y"]] for row in points], _COLOURS[i % len(_COLOURS)]
        means, spreads = [result["mean"] for result in results], [result["sd"] or 0 for result in results]
        if plot["x"] in points[0]["point"]:
            x = [place(row["point"][plot["x"]]) for row in points]
            handles.append(axes.errorbar(x, means, spreads, color=colour, marker=_MARKERS[i % len(_MARKERS)])[0])
        else:
            handles.append(axes.axhline(means[0], color=colour, linestyle="--"))
    if is_numeric:
        axes.set_xscale("log" if plot.get("log") and min(ticks) > 0 else "linear")
        axes.set_xticks(sorted(set(ticks)), [*map(setting, sorted(set(ticks)))])
        axes.minorticks_off()
    return _with_legend(figure, handles, list(series))


def _dots(rows: list[Data], metrics: list[str]) -> Figure:
    def draw(axes: Axes, metric: str) -> None:
        for y, row in enumerate(rows):
            if result := row["metrics"].get(metric):
                if "low" in result:
                    axes.hlines(y, result["low"], result["high"], "#d4d4d4", linewidth=7)
                axes.plot(result["values"], [y] * len(result["values"]), "o", color=_COLOURS[0], alpha=0.6, ms=4)
                axes.plot(result["mean"], y, "|", color="black", markersize=11)
        axes.set_yticks(range(len(rows)), [printable(row_name(row)) for row in rows])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.locator_params("x", nbins=4)
        axes.set_title(printable(metric_name(metric)))

    return _panels(metrics, 0.7 + 0.22 * len(rows), draw, share_rows=True)


def _cloud(axes: Axes, row: Data) -> None:
    x, y = zip(*row["pca"], strict=True)
    axes.scatter(x, y, s=4, color=_COLOURS[0], alpha=0.5, linewidths=0)
    axes.set_title(printable(row_name(row)))


def _panels(items: list[Any], height: float, draw: Callable[[Axes, Any], None], share_rows: bool = False) -> Figure:
    columns = 2 if len(items) == 4 else min(len(items), _PANELS_IN_ROW)
    lines = math.ceil(len(items) / columns)
    figure = Figure(figsize=(min(3 + 2.6 * columns, 9), height * lines), layout="constrained")
    panels = figure.subplots(lines, columns, squeeze=False, sharey=share_rows).ravel()
    for axes, item in zip(panels, items, strict=False):
        draw(axes, item)
    for axes in panels[len(items) :]:
        axes.set_visible(False)
    return figure


def _lines(lines: list[tuple[str, list[float], list[float]]], x_name: str, y_name: str) -> Figure:
    figure, axes = _one_panel(x_name, y_name)
    styles = ["-", "--", "-.", ":"]
    handles = [
        axes.plot(x, y, color=_COLOURS[i % len(_COLOURS)], linestyle=styles[i % len(styles)])[0]
        for i, (_, x, y) in enumerate(lines)
    ]
    return _with_legend(figure, handles, [name for name, _, _ in lines])


def _one_panel(x_name: str, y_name: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    return figure, figure.add_subplot(xlabel=printable(x_name), ylabel=printable(y_name))


def _with_legend(figure: Figure, handles: list[Any], names: list[str]) -> Figure:
    if any(names):
        figure.legend(handles, [*map(printable, names)], loc="outside right upper", frameon=False)
    return figure


def _svg(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return stream.getvalue()
