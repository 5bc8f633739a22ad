"""What the shared space needs of a stretch of walking that is seen from one side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.crossview.encoders import COLUMNS
from gaitdyn.shape import WalkPixels
from gaitdyn.silhouettes import Silhouettes, step_rhythm
from gaitdyn.silhouettes.summaries import sketch
from gaitdyn.silhouettes.viewpoint import steady_segments


@dataclass(frozen=True, eq=False)
class Segment:
    """About a twentieth of the frames' size, so that a whole data set fits in memory.

    Attributes
    ----------
    images : uint8 ndarray of shape (5, 64, 64)
        The energy images.
    phases : list of ndarray
        The step's phase in each frame, for each stretch between gaps.
    """

    images: ByteArray
    phases: list[FloatArray]
    cadence_hz: float
    sketch: ByteArray


def pieces_of(view: Silhouettes) -> list[Segment]:
    """One segment, unless the view changes along the walk."""
    segments = []
    for part in steady_segments(view):
        pixels = WalkPixels.of(part)
        images = np.round(255 * pixels.energy_images).astype(np.uint8)
        phases = [pixels.phase[run] for run in pixels.runs]
        segments.append(Segment(images, phases, step_rhythm(part).cadence_hz, sketch(part)))
    return segments


def encoder_input(segments: Sequence[Segment]) -> FloatArray:
    """(segments, 5, 64, 48), from 0 to 1."""
    return np.stack([each.images[..., COLUMNS] for each in segments]) / np.float32(255)
