"""Plots of an evaluation: accuracy by view, CMC, ROC, naming, confusion, and across views."""

import math
import textwrap
from collections.abc import Callable, Sized
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gaitdyn.base.names import camera_label
from gaitdyn.base.paths import Source, as_path
from gaitdyn.errors import InputError
from gaitdyn.evaluation import Report, Result
from gaitdyn.evaluation.export import FALSE_NAME_RATES, ROC_POINTS
from gaitdyn.plots.canvas import picture, shortened

_MOST_RANKS = 20  # in a CMC curve
_MOST_LABELS = 25  # along an axis of a confusion matrix
_MOST_CONFUSED = 500  # people in a confusion matrix
_MOST_NUMBERED = 16  # with more rigs, the cells across views show no numbers
_PANEL_IN = 4.2
_MARKERS = "osD^vP"
_MOST_CURVES = 10

_Draw = Callable[[Axes, Result, dict[str, Any]], object]


def draw_report(report: Report, folder: Source, kind: str = "png") -> dict[str, Figure]:
    """Save each plot that the report has results for, and remove an earlier run's others."""
    plots = {
        "accuracy": (draw_accuracy, report.results),
        "cmc": (draw_cmc, report.results),
        "roc": (draw_roc, report.results),
        "naming": (draw_naming, report.results),
        "confusion": (draw_confusion, report.results),
        "across": (draw_across, report.across),
    }
    figures = {}
    as_path(folder).mkdir(parents=True, exist_ok=True)
    for name, (draw, results) in plots.items():
        path = as_path(folder) / f"{name}.{kind}"
        if results:
            figures[name] = draw(report, path)
        else:
            path.unlink(missing_ok=True)
    return figures


def draw_accuracy(report: Report, path: Source | None = None) -> Figure:
    """Rank-1 by rig, with its 95% interval."""
    sets, methods, rigs = map(_with_results(report).distinct, ("probes", "method", "cameras"))
    with picture(path, *_size(len(sets), _PANEL_IN)) as figure:
        lines: dict[str, Any] = {}
        for axes, label in zip(_panels(figure, len(sets)), sets, strict=True):
            for index, method in enumerate(methods):
                results = [r for r in report.results if (r.method, r.probes) == (method, label)]
                percent = np.array([each.rank().percent for each in results])
                spread = np.abs(np.array([each.rank().interval for each in results]).T - percent)
                places = [rigs.index(each.cameras) for each in results]
                line = axes.errorbar(
                    places, percent, spread, elinewidth=0.5, **_style(index, methods)
                )
                lines[method] = line
            labels = [shortened(camera_label(rig)) for rig in rigs]
            axes.set_xticks(range(len(rigs)), labels, rotation=90 if len(rigs) > 4 else 0)
            axes.set(xlabel="cameras", ylabel="rank-1 (%), with 95% interval", ylim=(0, 102))
            axes.set_title(label)
            axes.grid(alpha=0.25)
        _legend(figure, lines, len(sets))
    return figure


def draw_cmc(report: Report, path: Source | None = None) -> Figure:
    """The cumulative match characteristic of each method on each rig."""

    def draw(axes: Axes, result: Result, style: dict[str, Any]) -> object:
        curve = result.cmc[:_MOST_RANKS]
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="rank", ylabel="probes found (%)")
        return axes.plot(range(1, len(curve) + 1), 100 * curve, **style)[0]

    return _curves(report, path, draw)


def draw_roc(report: Report, path: Source | None = None) -> Figure:
    """The receiver operating characteristic of each method on each rig."""

    def draw(axes: Axes, result: Result, style: dict[str, Any]) -> object:
        curve = result.roc.at(ROC_POINTS) if result.roc else ROC_POINTS * np.nan
        axes.set(xscale="log", xlim=(0.01, 100), xlabel="false accepts (%)")
        axes.set(ylabel="true accepts (%)")
        axes.xaxis.set_major_formatter("{x:g}")
        return axes.plot(100 * ROC_POINTS, 100 * curve, markevery=5, **style)[0]

    return _curves(report, path, draw)


def draw_naming(report: Report, path: Source | None = None) -> Figure:
    """The share of members and, dashed, of strangers who get a name, against the rate set."""

    def draw(axes: Axes, result: Result, style: dict[str, Any]) -> object:
        rates = 100 * np.array(FALSE_NAME_RATES)
        members, strangers = (
            [count(rate).percent for rate in FALSE_NAME_RATES]
            for count in (result.named, result.strangers_named)
        )
        axes.set(xscale="log", xlabel="false-name rate set (%)", ylabel="members named (%)")
        axes.xaxis.set_major_formatter("{x:g}")
        if len(result.stranger_chances):
            axes.plot(rates, strangers, "--", color=style["color"])
            axes.set(ylabel="named (%): members; strangers dashed")
        return axes.plot(rates, members, **style)[0]

    return _curves(report, path, draw)


def draw_confusion(report: Report, path: Source | None = None) -> Figure:
    """For each method, whom the probes of each person were taken for."""
    methods = _with_results(report).distinct("method")
    people = sorted({person for each in report.results for person in each.people})[:_MOST_CONFUSED]
    places = {person: place for place, person in enumerate(people)}
    ticks = range(0, len(people), math.ceil(len(people) / _MOST_LABELS))
    with picture(path, *_size(len(methods), 5.2)) as figure:
        for axes, method in zip(_panels(figure, len(methods)), methods, strict=True):
            counts = np.zeros((len(people), len(people)))
            for each in (each for each in report.results if each.method == method):
                for (person, _), best in zip(each.walks, each.best, strict=True):
                    if person in places and best in places:
                        counts[places[person], places[best or ""]] += 1
            image = axes.imshow(counts, cmap="Blues", norm="asinh", interpolation="nearest")
            labels = [people[tick][:20] for tick in ticks]
            axes.set_xticks(ticks, labels, rotation=90, fontsize=7)
            axes.set_yticks(ticks, labels, fontsize=7)
            axes.set(title=method, xlabel="best candidate", ylabel="walker")
            steps = np.unique([0, *np.geomspace(1, max(counts.max(), 1), 4).round()])
            bar = figure.colorbar(image, shrink=0.6, label="probes", ticks=steps, format="{x:g}")
            bar.minorticks_off()
    return figure


def draw_across(report: Report, path: Source | None = None) -> Figure:
    """Rank-1 by the gallery's rig and the probes', for each method and set of probes."""
    rigs = list(map(camera_label, report.rigs))
    if not (cases := report.crossings):
        raise InputError("the report has nothing across views: its protocol needs across = true.")
    with picture(path, *_size(len(cases), _PANEL_IN)) as figure:
        for axes, (method, probes) in zip(_panels(figure, len(cases)), cases, strict=True):
            cells = report.matrix(method, probes)
            axes.imshow(cells, cmap="Blues", vmin=0, vmax=100)
            for row, column in np.argwhere(~np.isnan(cells) & (len(rigs) <= _MOST_NUMBERED)):
                percent = cells[row, column]
                colour = "white" if percent > 55 else "black"
                axes.text(
                    column, row, f"{percent:.0f}", ha="center", va="center", color=colour, size=7
                )
            axes.set_xticks(range(len(rigs)), rigs, rotation=90)
            axes.set_yticks(range(len(rigs)), rigs)
            mean = report.crossed(method, probes).percent
            axes.set_title(f"{method}, {probes}: rank-1 {mean:.1f}% off the diagonal")
            axes.set(xlabel="probes' cameras", ylabel="gallery's cameras")
    return figure


def _curves(report: Report, path: Source | None, draw: _Draw) -> Figure:
    """A panel for each set of probes. Where the curves are many, each method gets a row."""
    sets, methods, rigs = map(_with_results(report).distinct, ("probes", "method", "cameras"))
    apart = len(methods) * len(rigs) > _MOST_CURVES and len(rigs) > 1

    def panel(result: Result) -> str:
        return f"{result.method}, {result.probes}" if apart else result.probes

    def curve(result: Result) -> str:
        if len(rigs) == 1:
            return result.method
        rig = camera_label(result.cameras)
        return rig if apart else f"{result.method}, {rig}"

    results = sorted(report.results, key=lambda each: methods.index(each.method))
    titles, labels = (list(dict.fromkeys(map(of, results))) for of in (panel, curve))
    columns = len(sets) if 1 < len(sets) <= 4 else 3
    with picture(path, *_size(len(titles), _PANEL_IN, columns)) as figure:
        panels = _panels(figure, len(titles), columns)
        lines = {}
        for each in results:
            axes = panels[titles.index(panel(each))]
            style = _style(labels.index(curve(each)), labels)
            lines[curve(each)] = draw(axes, each, style)
            axes.set_title(panel(each))
            axes.set_ylim(0, 102)
            axes.grid(True, alpha=0.25)
        _legend(figure, lines, min(len(titles), columns))
    return figure


def _with_results(report: Report) -> Report:
    if not report.results:
        raise InputError("the report has no probes from a gallery's own cameras. Use draw_across.")
    return report


def _style(index: int, of: Sized) -> dict[str, Any]:
    colour = colormaps["tab10"](index) if len(of) <= 10 else colormaps["turbo"](index / len(of))
    return {"color": colour, "marker": _MARKERS[index % len(_MARKERS)], "markersize": 3.5}


def _legend(figure: Figure, lines: dict[str, Any], panels: int) -> None:
    columns = max(1, min(panels, 3) * 44 // (max(map(len, lines)) + 8))
    labels = [f" {textwrap.fill(label, 48 * min(panels, 3))}" for label in lines]
    figure.legend(lines.values(), labels, loc="outside upper center", ncols=columns, frameon=False)


def _size(panels: int, side_in: float, columns: int = 3) -> tuple[float, float]:
    rows = math.ceil(panels / columns)
    return side_in * min(panels, columns), 0.9 * side_in * rows + 0.3


def _panels(figure: Figure, count: int, columns: int = 3) -> list[Axes]:
    rows = math.ceil(count / columns)
    return [figure.add_subplot(rows, min(count, columns), place + 1) for place in range(count)]
