"""The space that all views share, and walks as templates and trajectories in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gaitdyn.arrays import Arrays, FloatArray, under_prefix, unit_length, with_prefix
from gaitdyn.crossview.encoders import (
    AXES,
    POSE_BANDS,
    STEP_BANDS,
    pose_encoder,
    step_encoder,
)
from gaitdyn.crossview.segments import Segment, encoder_input
from gaitdyn.nn import Network
from gaitdyn.shape import LEG_STATES

#: Of a template: the unit vectors of the step's bands, then those of each leg state's.
TEMPLATE_SHAPE = STEP_BANDS + LEG_STATES * POSE_BANDS, AXES

#: Of the dynamics' state. The last two are the step's phase, as a point on a circle.
STATE_AXES = 64

# The two encoders count alike. The trunk, which coats and bags change, counts less.
_BAND_WEIGHTS = np.repeat(np.array([1, 0.6, 1], np.float32), [3, 6, 7])
_BAND_SHARES = np.concatenate(
    [
        own / own.sum() / 2
        for own in (_BAND_WEIGHTS, np.tile(_BAND_WEIGHTS[:POSE_BANDS], LEG_STATES))
    ]
)

# The circle keeps leg states apart for the RBF units, and its speed is the cadence.
_CIRCLE_RADIUS, _CONCENTRATION = 2.0, 4.0

_SEGMENTS_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class SharedSpace:
    """Both encoders, trained."""

    step: Network
    pose: Network

    def templates(self, segments: Sequence[Segment]) -> FloatArray:
        """One for each segment."""
        return self.encode(segments)[0]

    def encode(self, segments: Sequence[Segment]) -> tuple[FloatArray, FloatArray]:
        """`templates`, and how unlike the training's walks each segment is.

        That novelty is the log mean square of the step encoder's output, standardized as it was
        in training.
        """
        out = np.empty((len(segments), *TEMPLATE_SHAPE), np.float32)
        novelty, usual = np.empty(len(segments)), self.step.layers[-2].arrays
        body = Network(self.step.arrange, self.step.layers[:-2])
        head = Network(np.asarray, self.step.layers[-2:])
        for start in range(0, len(segments), _SEGMENTS_AT_ONCE):
            part = slice(start, start + _SEGMENTS_AT_ONCE)
            pixels = encoder_input(segments[part])
            raw = body(pixels)
            out[part, :STEP_BANDS] = head(raw)
            out[part, STEP_BANDS:] = self.pose(pixels).reshape(len(pixels), -1, AXES)
            squares = np.square(raw.reshape(len(raw), -1) - usual["mean"])
            novelty[part] = np.log((squares / (usual["variance"] + 1e-5)).mean(axis=1) + 1e-9)
        return out, novelty

    def to_arrays(self) -> Arrays:
        """The weights as bare arrays."""
        return with_prefix("step", self.step.to_arrays()) | with_prefix(
            "pose", self.pose.to_arrays()
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The inverse of `to_arrays`."""
        rng = np.random.default_rng(0)
        return cls(
            step_encoder(rng).loaded(under_prefix("step", arrays)),
            pose_encoder(rng).loaded(under_prefix("pose", arrays)),
        )


def similarity(first: FloatArray, second: FloatArray) -> FloatArray:
    """The bands' mean cosine between two stacks of templates: (first, second)."""
    weighted = first * _BAND_SHARES[:, None]
    return weighted.reshape(len(first), -1) @ second.reshape(len(second), -1).T


def state_axes(templates: FloatArray) -> FloatArray:
    """The principal axes of the poses in some templates, for `state_runs`."""
    poses = _poses(templates)
    _, directions = np.linalg.eigh((poses.T @ poses).astype(float))
    return directions[:, 2 - STATE_AXES :].astype(np.float32)


def state_runs(segment: Segment, template: FloatArray, axes: FloatArray) -> list[FloatArray]:
    """Each frame's state: the pose at its phase, and the phase itself.

    A single frame is too noisy to cross views, so its pose is blended from the leg states'.
    """
    poses = unit_length(_poses(template[None]) @ axes)
    runs = []
    for phase in segment.phases:
        angles = 2 * np.pi * phase[:, None]
        lags = angles - 2 * np.pi * np.arange(LEG_STATES) / LEG_STATES
        blended = unit_length(np.exp(_CONCENTRATION * np.cos(lags)) @ poses)
        circle = _CIRCLE_RADIUS * np.hstack([np.cos(angles), np.sin(angles)])
        runs.append(np.hstack([blended, circle]))
    return runs


def _poses(templates: FloatArray) -> FloatArray:
    return templates[:, STEP_BANDS:].reshape(-1, POSE_BANDS * AXES)
