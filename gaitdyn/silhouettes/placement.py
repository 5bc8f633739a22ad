"""A verdict on where a camera stands."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from gaitdyn.silhouettes import quality
from gaitdyn.silhouettes.mounting import Mounting
from gaitdyn.silhouettes.phase import step_rhythm
from gaitdyn.silhouettes.quality import Quality
from gaitdyn.silhouettes.sequence import Silhouettes

# In a normalized frame, the legs swing at most this far when seen from the front.
_HEAD_ON_PX = 1.5

# From the side, they swing at least this far.
_SIDE_ON_PX = 4.0


class Sight(NamedTuple):
    """What one passage tells of its camera."""

    quality: Quality
    swing_px: float

    @classmethod
    def of(cls, view: Silhouettes) -> Self:
        """Measure a passage."""
        return cls(Quality.of(view), step_rhythm(view).swing_px)


class Placement(NamedTuple):
    """A word on a camera's place, the measures behind it, and lines that say what to change."""

    verdict: str
    measures: dict[str, float]
    lines: list[str]

    @classmethod
    def of(cls, sights: Sequence[Sight], mounting: Mounting | None = None) -> Self:
        """Judge by the usual passage, and by what the camera's tracks showed, if that is known."""
        mounting = mounting or Mounting()
        usual = Quality(*np.median([each.quality for each in sights], axis=0).tolist())
        swing_px = float(np.median([each.swing_px for each in sights]))
        findings = _findings(usual, swing_px)
        if mounting.obstacle or usual.overall < quality.POOR:
            verdict = "poor"
        elif mounting.tilt or any(wants for _, wants, _ in findings):
            verdict = "usable"
        else:
            verdict = "good"
        lines = [cause for cause in (mounting.obstacle, mounting.tilt) if cause]
        lines += [f"{fact}. {advice}." if wants else f"{fact}." for fact, wants, advice in findings]
        measures = usual._asdict() | {"swing_px": swing_px, "tilt_deg": mounting.tilt_deg}
        return cls(verdict, {name: round(value, 2) for name, value in measures.items()}, lines)


def _findings(usual: Quality, swing_px: float) -> list[tuple[str, bool, str]]:
    """For each measure: the fact, whether it leaves something to be wanted, and what to change."""
    side = ("from the front or back", "on a slant", "from the side")[
        (swing_px > _HEAD_ON_PX) + (swing_px > _SIDE_ON_PX)
    ]
    return [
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
