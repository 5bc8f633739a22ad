"""Plots of an evaluation: accuracy by view, CMC, ROC, naming, confusion, and across views."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gaitdyn.evaluation import Report, Result
from gaitdyn.evaluation.export import FALSE_NAME_RATES, ROC_POINTS
from gaitdyn.names import camera_label
from gaitdyn.pictures.canvas import picture

_MOST_RANKS, _MOST_LABELS, _MOST_CONFUSED, _MOST_NUMBERED = 20, 25, 500, 16
_PANEL_IN = 4.2
_MARKERS = "osD^vP"

_Draw = Callable[[Axes, Sequence[Result], dict[str, Any]], object]


def draw_report(report: Report, folder: Path) -> None:
    """Save each plot that the report has results for, and remove an earlier run's others."""
    plots = {
        "accuracy": (draw_accuracy, report.results),
        "cmc": (draw_cmc, report.results),
        "roc": (draw_roc, report.results),
        "naming": (draw_naming, report.results),
        "confusion": (draw_confusion, report.results),
        "across": (draw_across, report.across),
    }
    for name, (draw, results) in plots.items():
        if results:
            draw(report, folder / f"{name}.png")
        else:
            (folder / f"{name}.png").unlink(missing_ok=True)


def draw_accuracy(report: Report, path: Path) -> None:
    """Rank-1 by rig, with its 95% interval."""
    rigs = report.distinct("cameras")

    def draw(axes: Axes, results: Sequence[Result], style: dict[str, Any]) -> object:
        percent = np.array([each.rank().percent for each in results])
        spread = np.abs(np.array([each.rank().interval for each in results]).T - percent)
        axes.set_xticks(range(len(rigs)), map(camera_label, rigs), rotation=90 * (len(rigs) > 4))
        axes.set(xlabel="cameras", ylabel="rank-1 (%), with 95% interval", ylim=(0, 102))
        places = [rigs.index(each.cameras) for each in results]
        return axes.errorbar(places, percent, spread, elinewidth=0.5, markersize=4, **style)

    _by_probe_set(report, path, draw)


def draw_cmc(report: Report, path: Path) -> None:
    """The cumulative match characteristic, averaged over the rigs."""

    def draw(axes: Axes, results: Sequence[Result], style: dict[str, Any]) -> object:
        last = min(_MOST_RANKS, *(len(each.people) for each in results))
        curve = np.mean([each.cmc[:last] for each in results], axis=0)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="rank", ylabel="probes found (%), mean of rigs", ylim=(0, 102))
        return axes.plot(range(1, last + 1), 100 * curve, markersize=3, **style)[0]

    _by_probe_set(report, path, draw)


def draw_roc(report: Report, path: Path) -> None:
    """The receiver operating characteristic, averaged over the rigs."""

    def draw(axes: Axes, results: Sequence[Result], style: dict[str, Any]) -> object:
        curves = [each.roc.at(ROC_POINTS) for each in results if each.roc] or [ROC_POINTS * np.nan]
        axes.set(xscale="log", xlim=(0.01, 100), xlabel="false accepts (%)", ylim=(0, 102))
        axes.set(ylabel="true accepts (%), mean of rigs")
        axes.xaxis.set_major_formatter("{x:g}")
        return axes.plot(100 * ROC_POINTS, 100 * np.mean(curves, axis=0), color=style["color"])[0]

    _by_probe_set(report, path, draw)


def draw_naming(report: Report, path: Path) -> None:
    """The share of members and, dashed, of strangers who get a name, against the rate set."""

    def draw(axes: Axes, results: Sequence[Result], style: dict[str, Any]) -> object:
        rates = 100 * np.array(FALSE_NAME_RATES)
        members, strangers = (
            [np.mean([count(each, rate).percent for each in results]) for rate in FALSE_NAME_RATES]
            for count in (Result.named, Result.strangers_named)
        )
        axes.set(xscale="log", xlabel="false-name rate set (%)", ylim=(0, 102))
        axes.set(ylabel="members named (%), mean of rigs")
        axes.xaxis.set_major_formatter("{x:g}")
        if any(len(each.stranger_chances) for each in results):
            axes.plot(rates, strangers, "--", color=style["color"])
            axes.set(ylabel="named (%): members; strangers dashed")
        return axes.plot(rates, members, markersize=3, **style)[0]

    _by_probe_set(report, path, draw)


def draw_confusion(report: Report, path: Path) -> None:
    """For each method, whom the probes of each person were taken for."""
    methods = report.distinct("method")
    people = sorted({person for each in report.results for person in each.people})[:_MOST_CONFUSED]
    places = {person: place for place, person in enumerate(people)}
    ticks = range(0, len(people), -(-len(people) // _MOST_LABELS))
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


def draw_across(report: Report, path: Path) -> None:
    """Rank-1 by the gallery's rig and the probes', for each method and set of probes."""
    rigs = list(map(camera_label, report.rigs))
    cases = report.crossings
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


def _by_probe_set(report: Report, path: Path, draw: _Draw) -> None:
    sets, methods = report.distinct("probes"), report.distinct("method")
    with picture(path, *_size(len(sets), _PANEL_IN)) as figure:
        lines: dict[str, Any] = {}
        for axes, label in zip(_panels(figure, len(sets)), sets, strict=True):
            axes.set_title(label)
            axes.grid(alpha=0.25)
            for index, method in enumerate(methods):
                results = [r for r in report.results if (r.method, r.probes) == (method, label)]
                style = {"color": f"C{index}", "marker": _MARKERS[index % len(_MARKERS)]}
                lines[method] = draw(axes, results, style)
        columns = min(len(lines), 2 * len(sets))
        figure.legend(
            lines.values(), lines, loc="outside upper center", ncols=columns, frameon=False
        )


def _size(panels: int, side_in: float) -> tuple[float, float]:
    return side_in * min(panels, 3), 0.9 * side_in * -(-panels // 3) + 0.3


def _panels(figure: Figure, count: int) -> list[Axes]:
    return [figure.add_subplot(-(-count // 3), min(count, 3), place + 1) for place in range(count)]
