"""A verdict on where a camera stands."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from gaitdyn.silhouettes import quality, reasons
from gaitdyn.silhouettes.phase import step_rhythm
from gaitdyn.silhouettes.quality import Quality
from gaitdyn.silhouettes.sequence import Silhouettes

# In a normalized frame, the legs swing at most this far when seen from the front.
_HEAD_ON_PX = 1.5

# From the side, they swing at least this far.
_SIDE_ON_PX = 4.0

# Legs that are hidden in a smaller share of the frames are a slip of the segmenter's.
_OFTEN_HIDDEN = 0.15


class Sight(NamedTuple):
    """What one passage tells of its camera."""

    quality: Quality
    swing_px: float

    @classmethod
    def of(cls, view: Silhouettes) -> Self:
        """Measure a passage."""
        return cls(Quality.of(view), step_rhythm(view).swing_px)


def hidden_legs(counts: Mapping[str, int]) -> str | None:
    """What to say if the legs are often hidden, given the number of frames under each verdict."""
    hidden = counts.get(reasons.LEGS_HIDDEN, 0)
    walking = hidden + counts.get(reasons.KEPT, 0)
    if hidden <= _OFTEN_HIDDEN * walking:
        return None
    advice = reasons.WAYS_OUT[reasons.LEGS_HIDDEN]
    return f"{hidden} of {walking} frames of walking are left out. {advice}"


def verdict(sights: Sequence[Sight], obstacle: str | None = None) -> Iterator[str]:
    """A word on the placement, and then a line for each measure, with what to change.

    `obstacle` is what `hidden_legs` says.
    """
    usual = Quality(*np.median([each.quality for each in sights], axis=0).tolist())
    swing_px = float(np.median([each.swing_px for each in sights]))
    side = ("from the front or back", "on a slant", "from the side")[
        (swing_px > _HEAD_ON_PX) + (swing_px > _SIDE_ON_PX)
    ]
    measures = [
        (
            f"Size of the body: {usual.height_px:.0f} pixels tall",
            usual.height_px < quality.HEIGHT_PX[1],
            f"Move nearer, zoom in or use a larger stream, for {quality.HEIGHT_PX[1]:.0f} or more",
        ),
        (
            f"Angle: {side}",
            swing_px <= _HEAD_ON_PX,
            "That works, but coats and bags cost more names than from the side",
        ),
        (
            f"Frame rate: {usual.fps:.0f} a second",
            round(usual.fps) < quality.FPS[1],
            f"Set the camera to {quality.FPS[1]:.0f} or more",
        ),
        (
            f"Steps seen: {usual.steps:.1f} in a passage",
            usual.steps < quality.STEPS[1],
            f"Show a longer stretch of the path, for {quality.STEPS[1]:.0f} or more",
        ),
        (
            f"Outline: {'ragged' if usual.constancy < quality.CONSTANCY[1] - 0.1 else 'steady'}",
            usual.constancy < quality.CONSTANCY[1] - 0.1,
            "Add light, film a straight path, or use the person model",
        ),
    ]
    is_wanting = any(wants for _, wants, _ in measures)
    is_poor = obstacle or usual.overall < quality.POOR
    yield "poor" if is_poor else "usable" if is_wanting else "good"
    if obstacle:
        yield f"  Legs: {obstacle}"
    for fact, wants, advice in measures:
        yield f"  {fact}. {advice}." if wants else f"  {fact}."
