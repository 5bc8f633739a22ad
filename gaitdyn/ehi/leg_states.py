"""Leg gestures: five states, read from the contour between waist and sole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, ByteArray, FloatArray, IntArray
from gaitdyn.ehi.mlp import Mlp
from gaitdyn.recognizer import spread_sample
from gaitdyn.shape import LEG_STATES
from gaitdyn.shape.pixels import nearest_leg_state
from gaitdyn.silhouettes import SIZE, Silhouettes, step_rhythm

#: The rows from waist to sole, whose contour gives the leg state.
LOWER_BODY = slice(SIZE // 2, SIZE)

#: The rows that the energy halation images show: below most hands and bags.
LEGS = slice(38, SIZE)

# Freeman's code for a move of (down + 1, right + 1): 0 is east, counting anticlockwise.
_CODES = np.array([[3, 2, 1], [4, 8, 0], [5, 6, 7]])

_TRAINING_WALKS, _TRAINING_UPDATES = 100, 1000


def chain_code_histogram(mask: AnyArray) -> FloatArray:
    """How often the outer contours move in each of 8 directions, scaled to the most frequent.

    Examples
    --------
    >>> chain_code_histogram(np.ones((3, 5))).tolist()
    [1.0, 0.0, 0.5, 0.0, 1.0, 0.0, 0.5, 0.0]
    """
    contours, _ = cv2.findContours(
        (mask > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    counts = np.zeros(9)
    for contour in contours:
        points = np.asarray(contour, np.int64).reshape(-1, 2)
        right, down = (np.concatenate([points[1:], points[:1]]) - points + 1).T
        counts += np.bincount(_CODES[down, right], minlength=9)
    return counts[:8] / max(counts[:8].max(), 1)


def phase_labels(view: Silhouettes) -> IntArray:
    """Each resampled frame's fifth of the step. These labels are a model's, not a person's."""
    return nearest_leg_state(step_rhythm(view).phase)


@dataclass(frozen=True, eq=False)
class LegStateClassifier:
    """The 8-15-5 MLP from a chain-code histogram to a leg state."""

    network: Mlp

    @classmethod
    def train(cls, views: Sequence[Silhouettes]) -> Self:
        """Learn from a sample of one camera's walks, labelled by their step phase."""
        sample = [view.resampled() for view in spread_sample(views, _TRAINING_WALKS)]
        inputs = np.concatenate([_histograms(view.frames) for view in sample])
        labels = np.concatenate([phase_labels(view) for view in sample])
        mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 0.01
        network = Mlp.train((inputs - mean) / spread, labels, LEG_STATES, [15], _TRAINING_UPDATES)
        # Fold the standardization into the first layer, so that it takes the histogram itself.
        weights, biases = network.layers[0][:-1] / spread[:, None], network.layers[0][-1]
        return cls(Mlp([np.vstack([weights, biases - mean @ weights]), network.layers[1]]))

    def __call__(self, frames: ByteArray) -> IntArray:
        """The state, 0 to 4, of each normalized frame."""
        return self.network.log_probabilities(_histograms(frames)).argmax(axis=1)


def centred_legs(frames: ByteArray) -> ByteArray:
    """The `LEGS` of normalized frames, each centred on its own shins."""
    legs = frames[:, LEGS].astype(np.float32, order="C")
    return _core.centred_rows(legs, legs.shape[1] - 20).astype(np.uint8)


def halation_images(legs: AnyArray, states: IntArray) -> tuple[FloatArray, IntArray]:
    """The five energy halation images of `centred_legs`, and how many frames each sums.

    A sum is divided by its count, so that a walk's length does not matter. A state that the walk
    never reaches gets the average of all frames.
    """
    pixels = legs.reshape(len(legs), -1).astype(np.float32) / 255
    members = states == np.arange(LEG_STATES)[:, None]
    counts = members.sum(axis=1)
    members[counts == 0] = True
    images = (members / members.sum(axis=1, keepdims=True)).astype(np.float32) @ pixels
    return images.reshape(LEG_STATES, -1, SIZE), counts


def _histograms(frames: ByteArray) -> FloatArray:
    return np.array([chain_code_histogram(legs) for legs in frames[:, LOWER_BODY] > 127])
