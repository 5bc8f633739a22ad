"""Where the dynamics win and where the energy images do: one figure, for comparison.py.

The last four panels spoil every probe of the view nearest to 90°. The gallery stays as it is.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from faults import MARGIN, noisy, with_other_stride
from pages import Table, table
from subsets import Subset

from gaitdyn import NoWalkError, Walk, evaluate
from gaitdyn.base.arrays import ByteArray
from gaitdyn.base.jobs import run_jobs
from gaitdyn.evaluation import Corpus, Protocol, Rate, Report
from gaitdyn.plots.canvas import picture
from gaitdyn.silhouettes import RATE_HZ

RULES = Protocol.load("casia-b-views")
METHODS = {"shape-dynamics": "Dynamics", "ehi-bands": "Energy images", "fused": "Both"}

# Masks, and their frame rate.
Spoiled = tuple[ByteArray, float]

#: By panel, each level's rank-1 for every method.
Panels = dict[str, dict[str, list[Rate]]]


def shortened(masks: ByteArray, frames: float) -> Spoiled:
    start = max(len(masks) - int(frames), 0) // 2
    return masks[start : start + int(frames)], RATE_HZ


def thinned(masks: ByteArray, fps: float) -> Spoiled:
    return masks[np.arange(0, len(masks), RATE_HZ / fps).astype(int)], fps


def ragged(masks: ByteArray, spread: float) -> Spoiled:
    return noisy(masks, np.random.default_rng(len(masks)), spread), RATE_HZ


def paced(masks: ByteArray, percent: float) -> Spoiled:
    return with_other_stride(masks, percent / 100), RATE_HZ * (1 + percent / 100)


SPOILING: dict[str, tuple[Callable[[ByteArray, float], Spoiled], Sequence[float]]] = {
    "Frames in the probe": (shortened, (18, 25, 35, 50)),
    "Frames a second": (thinned, (5, 8, 12.5, 25)),
    "Mask noise, grey levels": (ragged, (30, 60, 90, 120)),
    "Pace and stride, change in %": (paced, (-30, -15, 15, 30)),
}


def spoiled_results(corpus: Corpus, panel: str) -> dict[str, list[Rate]]:
    spoil, levels = SPOILING[panel]
    probes = list(filter(RULES.is_probe, corpus))
    spoiled = corpus.only(RULES.in_gallery)
    for key in probes:
        walk = corpus.walk(key.person, key.walk, [key.camera])
        for place, level in enumerate(levels):
            view = "it shows no walk"
            if walk:
                frames = walk.views[key.camera].resampled().frames
                masks, fps = spoil(np.pad(frames, ((0, 0), (MARGIN,) * 2, (MARGIN,) * 2)), level)
                try:
                    view = Walk.from_masks(masks > 127, fps).views[""]
                except NoWalkError as error:
                    view = str(error)
            spoiled.add(key._replace(walk=f"level{place}-{key.walk}"), view)
    sets = {f"{level:g}": (f"level{place}-*",) for place, level in enumerate(levels)}
    report = evaluate(spoiled, Protocol(panel, RULES.gallery, sets), list(METHODS), jobs=1)
    return {level: [report.mean(method, level).rank() for method in METHODS] for level in sets}


def measure(subset: Subset, report: Report) -> Panels:
    """`report` has the `METHODS` in every view."""

    def in_view(method: str, view: str) -> Rate:
        own = (each for each in report.results if (each.method, each.cameras) == (method, view))
        return Rate.pooled(each.rank() for each in own)

    panels = {
        "Condition": {
            probes: [report.mean(method, probes).rank() for method in METHODS]
            for probes in report.distinct("probes")
        },
        "View, degrees": {
            str(int(view)): [in_view(method, view) for method in METHODS] for view in subset.views
        },
    }
    side = subset.corpus.only(lambda key: key.camera in subset.nearest(90))
    work = [(side, panel) for panel in SPOILING]
    found = run_jobs(spoiled_results, work, len(work), None, "spoiling")
    return panels | dict(zip(SPOILING, found, strict=True))


def as_table(panels: Panels) -> Table:
    def rows() -> Iterator[list[object]]:
        for panel, levels in panels.items():
            yield from ([panel, level, *rates] for level, rates in levels.items())

    return table(["By", "At", *METHODS], rows())


def draw(panels: Panels, path: Path) -> None:
    with picture(path, 10, 5.6) as figure:
        for axes, (panel, levels) in zip(figure.subplots(2, 3).flat, panels.items(), strict=True):
            for place, (method, family) in enumerate(METHODS.items()):
                rates = [each[place] for each in levels.values()]
                percent = np.array([rate.percent for rate in rates])
                spread = np.abs(np.array([rate.interval for rate in rates]).T - percent)
                across = np.arange(len(levels)) + 0.08 * (place - 1)
                style = {"marker": "os^"[place], "markersize": 4, "elinewidth": 0.5}
                axes.errorbar(across, percent, spread, label=f"{family}: {method}", **style)
            axes.set_xticks(range(len(levels)), list(levels), fontsize=7.5)
            axes.set_xlabel(panel)
            axes.grid(alpha=0.25)
        figure.supylabel("Rank-1 (%), with 95% interval", fontsize=9)
        handles, labels = axes.get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside upper center", ncols=3, frameon=False)
