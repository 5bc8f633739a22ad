"""The demo's picture: one two-camera walk, from silhouettes to each estimator's error."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gaitdyn.accounts import DynamicsAccount
from gaitdyn.base.paths import Source
from gaitdyn.cameras import Outline
from gaitdyn.dynamics.widths import FEATURE_NAMES, width_features
from gaitdyn.gallery import Gallery
from gaitdyn.plots.canvas import draw_strip, picture
from gaitdyn.plots.dynamics import draw_errors
from gaitdyn.silhouettes import RATE_HZ
from gaitdyn.walk import Walk

_MOMENTS = 16
_COLUMNS = slice(8, 56)


def draw_demo(gallery: Gallery, walk: Walk, walker: str, path: Source | None = None) -> Figure:
    """Both views, the synthesized silhouette, its features, and the estimators' errors."""
    first, second = walk.cameras
    outline = walk.outline(first, second)
    shown = np.arange(len(outline.times_s))[10::2][:_MOMENTS]
    offset_s = walk.offset_s(first, second)

    with picture(path, 10, 7.2) as figure:
        figure.suptitle(f"A new walk by {walker}, a synthetic person", fontsize=12)
        panels = figure.subplot_mosaic("aa;bb;cc;de", height_ratios=[1, 1, 1, 2.7])
        for panel, camera, shift_s in ("a", first, 0.0), ("b", second, offset_s):
            view = walk.views[camera]
            nearest = np.abs(view.times_s + shift_s - outline.times_s[shown, None]).argmin(axis=1)
            note = f", aligned by {shift_s:+.2f} s from the steps" if shift_s else ""
            draw_strip(
                panels[panel], list(view.frames[nearest, :, _COLUMNS]), f"Camera {camera}{note}"
            )
        images = list(outline.images()[shown, :, _COLUMNS])
        draw_strip(panels["c"], images, "Synthesized silhouette", "Blues")
        draw_features(panels["d"], outline)
        accounts = gallery.explain(walk).accounts
        account = next(each for each in accounts if isinstance(each, DynamicsAccount))
        draw_errors(panels["e"], account)
        panels["e"].set_title(f"Each estimator's error (camera {first})")
    return figure


def draw_features(axes: Axes, outline: Outline) -> None:
    """The four features of `width-dynamics` over time, broken at gaps."""
    gaps = np.flatnonzero(np.diff(outline.times_s) > 1.5 / RATE_HZ) + 1
    times_s = np.insert(outline.times_s, gaps, np.nan)
    axes.plot(
        times_s, np.insert(width_features(outline), gaps, np.nan, axis=0), label=FEATURE_NAMES
    )
    axes.set(title="Features over time", xlabel="time (s)", ylabel="pixels (area: per row)")
    axes.margins(y=0.3)
    axes.legend(ncols=2, frameon=False, loc="upper center")
