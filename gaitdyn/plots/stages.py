"""The picture of `gaitdyn inspect`: one recording, from its frames to its features."""

from collections.abc import Mapping

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.base.paths import Source
from gaitdyn.capture.trace import Trace
from gaitdyn.pictures.replay import marked
from gaitdyn.plots.canvas import draw_strip, legend_label, picture
from gaitdyn.plots.demo import draw_features
from gaitdyn.shape import WalkPixels
from gaitdyn.shape.pixels import LEG_STATES, nearest_leg_state
from gaitdyn.silhouettes import RATE_HZ, Silhouettes, step_rhythm
from gaitdyn.walk import Walk

_FRAMES = 6
_SILHOUETTES = 16
_COLUMNS = slice(8, 56)
_MOST_PORTRAITS = 16
_PORTRAIT_PX = (72, 120)  # width and height


def draw_stages(
    title: str, traces: Mapping[str, Trace], walk: Walk | None, path: Source | None = None
) -> Figure:
    """Each camera's stages, and then the walk's features and alignment, if there is a walk.

    `traces` are those that `iter_walks` filled, by camera.
    """
    views = walk.views if walk else {}
    heights = []
    for camera, trace in traces.items():
        legs_in = 2.4 if camera in views else 0
        portraits_in = 1.2 if trace.passages else 0
        heights.append(4.8 + legs_in + portraits_in)
    if views:
        heights.append(2.4)
    with picture(path, 11, sum(heights) + 0.4) as figure:
        figure.suptitle(title, fontsize=11, wrap=True)
        parts = figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights)[:, 0]
        for part, (camera, trace) in zip(parts, traces.items(), strict=False):
            _draw_camera(part, camera, trace, views.get(camera))
        if walk:
            panels = parts[-1].subplots(1, 2 if len(views) > 1 else 1, squeeze=False)[0]
            draw_features(panels[0], walk.outline())
            panels[0].margins(y=0.6)
            if len(views) > 1:
                _draw_alignment(panels[1], walk)
    return figure


def leg_states(pixels: WalkPixels) -> list[int]:
    """Each frame's leg state, from 1 where the legs are furthest apart."""
    return (nearest_leg_state(pixels.phase) + 1).tolist()


def _draw_camera(part: SubFigure, camera: str, trace: Trace, view: Silhouettes | None) -> None:
    rows = {"aa": 1.1, "bb": 1.1, "cc": 1.5}
    if trace.passages:
        rows["pp"] = 1.0
    if view:
        rows |= {"dd": 0.8, "ef": 1}
    panels = part.subplot_mosaic(";".join(rows), height_ratios=list(rows.values()))
    shots = trace.snapshots
    if view:
        shots = [shot for shot in shots if shot.time_s in view.times_s] or shots
    label = f"Camera {camera}: frames" if camera else "Frames"
    if shots:
        shots = [shots[i] for i in np.unique(np.linspace(0, len(shots) - 1, _FRAMES).astype(int))]
        times = ", ".join(f"{shot.time_s:.1f}" for shot in shots)
        frames = [_with_margin(marked(shot, trace)[..., ::-1]) for shot in shots]
        draw_strip(panels["a"], frames, f"{label} at {times} s")
        draw_strip(panels["b"], [_with_margin(shot.mask) for shot in shots], "Masks", "gray")
    else:
        panels["a"].set_title(f"{label}: none could be read")
        panels["a"].set_axis_off()
        panels["b"].set_axis_off()
    _draw_verdicts(panels["c"], trace)
    if trace.passages:
        _draw_portraits(panels["p"], trace)
    if view:
        _draw_legs(panels["d"], panels["e"], panels["f"], view)


def _with_margin(image: ByteArray) -> ByteArray:
    return np.pad(image, [(0, 0), (0, 3), (0, 0)][: image.ndim], constant_values=255)


def _draw_verdicts(axes: Axes, trace: Trace) -> None:
    rows = trace.verdicts_s
    for row, times_s in enumerate(rows.values()):
        axes.plot(times_s, [row] * len(times_s), "|", color="C3" if row else "C2", markersize=6)
    ends_s = [-np.inf, -np.inf]
    for number, view in list(trace.passages.items())[:40]:
        # People in view together get their numbers one above the other.
        line = int(view.times_s[0] < ends_s[0])
        ends_s[line] = view.times_s[-1]
        axes.text(view.times_s.mean(), -0.45 - 0.8 * line, str(number), ha="center", fontsize=8)
    axes.set_yticks(
        range(len(rows)), [f"{name} ({len(own)})" for name, own in rows.items()], size=7
    )
    total = sum(map(len, rows.values()))
    axes.set(title=f"What became of the {total} frames", xlabel="time (s)")
    axes.set_ylim(len(rows) - 0.5, -2)


def _draw_portraits(axes: Axes, trace: Trace) -> None:
    seen = [(shot, trace.boxes_in(shot)) for shot in trace.snapshots]
    numbers = list(trace.passages)[:_MOST_PORTRAITS]
    portraits = []
    width, height = _PORTRAIT_PX
    for place, number in enumerate(numbers):
        portrait = np.full((height, width, 3), 200, np.uint8)
        if own := [(shot, boxes) for shot, boxes in seen if number in boxes]:
            shot, boxes = max(own[len(own) // 4 :], key=lambda each: _room(each[1], number))
            left, top, right, bottom = boxes[number]
            zoom = 0.85 * height / (bottom - top)
            shift = np.array(_PORTRAIT_PX) / 2 - zoom * np.array([left + right, top + bottom]) / 2
            to_portrait = np.column_stack([zoom * np.eye(2), shift])
            portrait[:] = cv2.warpAffine(shot.picture, to_portrait, _PORTRAIT_PX)[..., ::-1]
        portraits.append(_with_margin(portrait))
        label = {"facecolor": "white", "linewidth": 0, "pad": 1}
        axes.text(place * (width + 3) + 2, 2, str(number), va="top", bbox=label)
    first = f" (the first {len(numbers)})" if len(numbers) < len(trace.passages) else ""
    draw_strip(axes, portraits, f"Whom each passage shows{first}")


def _room(boxes: Mapping[int, FloatArray], number: int) -> float:
    """How far one box is from the nearest other, up to its own height."""
    own = boxes[number]
    gaps = [np.abs(own - box).max() for other, box in boxes.items() if other != number]
    return float(min([1, *np.divide(gaps, own[3] - own[1])]))


def _draw_legs(strip: Axes, course: Axes, energy: Axes, view: Silhouettes) -> None:
    steady = view.resampled()
    pixels = WalkPixels.of(view)
    states = leg_states(pixels)
    frames = steady.frames[: 2 * _SILHOUETTES : 2, :, _COLUMNS]
    draw_strip(strip, list(frames), "Normalized silhouettes and their leg states")
    for place, state in enumerate(states[: 2 * _SILHOUETTES : 2]):
        strip.text(place * frames.shape[2] + 4, 8, str(state), color="C0")
    course.plot(steady.times_s, states, ".")
    course.set(title="Leg state", xlabel="time (s)", yticks=range(1, LEG_STATES + 1))
    draw_strip(energy, list(pixels.energy_images), "Energy images of leg states 1 to 5")


def _draw_alignment(axes: Axes, walk: Walk) -> None:
    for camera, view in walk.views.items():
        offset_s = 0.0 if camera == walk.cameras[0] else walk.offset_s(walk.cameras[0], camera)
        rhythm = step_rhythm(view)
        times_s = view.times_s[0] + offset_s + np.arange(len(rhythm.seen)) / RATE_HZ
        swing = np.where(rhythm.seen, np.cos(np.angle(rhythm.legs)), np.nan)
        axes.plot(times_s, swing, label=f"{legend_label(camera)} {offset_s:+.2f} s")
    axes.set(title="Alignment: the steps on one clock", xlabel="time (s)", ylim=(-1.1, 1.9))
    axes.set_yticks([-1, 1], ["legs together", "legs apart"])
    axes.legend(ncols=3, frameon=False, loc="upper center")
