"""The space that all views share, and walks as templates and trajectories in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import Arrays, FloatArray, under_prefix, unit_length, with_prefix
from gaitdyn.base.parallel import serial_blas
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

#: Of a pose: the step's unit vectors, and one leg state's.
POSE_VALUES = (STEP_BANDS + POSE_BANDS) * AXES

#: Of the dynamics' state. The last two are the step's phase, as a point on a circle.
STATE_AXES = 128

# The two encoders count alike. The trunk, which coats and bags change, counts less.
_BAND_WEIGHTS = np.repeat(np.array([1, 0.6, 1], np.float32), [3, 6, 7])
_BAND_SHARES = np.concatenate(
    [
        own / own.sum() / 2
        for own in (_BAND_WEIGHTS, np.tile(_BAND_WEIGHTS[:POSE_BANDS], LEG_STATES))
    ]
)

_LEGS = slice(9, STEP_BANDS)

# The circle keeps leg states apart for the RBF units, and its speed is the cadence.
_CIRCLE_RADIUS, _CONCENTRATION = 2.0, 4.0

_SEGMENTS_AT_ONCE, _MOST_FILTERS = 16, 256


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
        filters = [arrays[f"step/{layer}/gain"].size for layer in (1, 3, 5)]
        if any(count % _core.PAD or count > _MOST_FILTERS for count in filters):
            raise ValueError("the step encoder has the wrong form")
        return cls(
            step_encoder(rng, filters).loaded(under_prefix("step", arrays)),
            pose_encoder(rng).loaded(under_prefix("pose", arrays)),
        )


def similarity(first: FloatArray, second: FloatArray) -> FloatArray:
    """The bands' mean cosine between two stacks of templates: (first, second)."""
    weighted = first * _BAND_SHARES[:, None]
    return weighted.reshape(len(first), -1) @ second.reshape(len(second), -1).T


def legs_similarity(first: FloatArray, second: FloatArray) -> FloatArray:
    """`similarity` in the step's bands below the hips, which no coat or bag covers."""
    return np.tensordot(first[:, _LEGS], second[:, _LEGS], ([1, 2], [1, 2])) / len(first[0, _LEGS])


def as_vector(template: FloatArray) -> FloatArray:
    """A unit vector whose products are `similarity`."""
    return (template * np.sqrt(_BAND_SHARES)[:, None]).ravel()


def by_bands(first: FloatArray, second: FloatArray) -> FloatArray:
    """`similarity` as a sum over the step's bands: (first, second, bands)."""
    shares = np.einsum("fba,sba,b->fsb", first, second, _BAND_SHARES)
    poses = shares[..., STEP_BANDS:].reshape(len(first), len(second), LEG_STATES, POSE_BANDS)
    # A pose's band spans two of the step's.
    halves = np.pad(poses.sum(axis=2), [(0, 0), (0, 0), (1, 1)]) / 2
    return shares[..., :STEP_BANDS] + halves[..., 1:] + halves[..., :-1]


def state_axes(templates: FloatArray) -> FloatArray:
    """The principal axes of the poses in some templates, for `state_runs`."""
    weights = np.sqrt(np.concatenate([_BAND_WEIGHTS, _BAND_WEIGHTS[:POSE_BANDS]])).repeat(AXES)
    poses = _poses(templates) * weights
    from scipy.linalg import eigh

    top = POSE_VALUES + 2 - STATE_AXES, POSE_VALUES - 1
    with serial_blas:  # anew, now that SciPy's is loaded
        _, directions = eigh((poses.T @ poses).astype(float), subset_by_index=top)
    return (weights[:, None] * directions).astype(np.float32)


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
    steps = templates[:, :STEP_BANDS].reshape(len(templates), -1).repeat(LEG_STATES, axis=0)
    return np.hstack([steps, templates[:, STEP_BANDS:].reshape(len(steps), -1)])
