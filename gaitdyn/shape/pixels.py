"""The pixels that the shape space works on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gaitdyn import _core
from gaitdyn.arrays import FloatArray, IntArray
from gaitdyn.silhouettes import SIZE, Silhouettes, plausible_facings, step_rhythm
from gaitdyn.silhouettes.sequence import pixel_sums

#: Leg states in one step.
LEG_STATES = 5

#: Columns of a compact frame: the middle 44, averaged in pairs.
COLUMNS = 22

# The head and the shins are centred on themselves, so that a bag or a coat, which moves the
# body's centre of mass, cannot move them.
_HEAD, _SHINS = slice(0, 10), slice(44, SIZE)

# How sharply a frame belongs to its nearest leg state.
_CONCENTRATION = 2.1

# A body whose head the mask has lost is scaled up to fill the frame. So a frame counts less the
# more its area exceeds the walk's usual one by this factor: a tenth more, and it counts a third.
_SWOLLEN, _SWOLLEN_SCALE, _LEAST_WEIGHT = 1.15, 0.1, 0.02

_ACROSS = np.arange(SIZE, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class WalkPixels:
    """A walk at the common rate, in pixels from 0 to 1.

    Attributes
    ----------
    frames : ndarray of shape (frames, 64, 22)
        Compact: see `compact`.
    runs : list of slice
        The stretches between gaps.
    phase : ndarray of shape (frames,)
    energy_images : ndarray of shape (5, 64, 64)
        A soft average of the frames around each leg state.
    """

    frames: FloatArray
    runs: list[slice]
    phase: FloatArray
    energy_images: FloatArray

    @classmethod
    def of(cls, silhouettes: Silhouettes) -> Self:
        """Resample, centre head and shins, and average by leg state."""
        walk = silhouettes.resampled()
        phase = step_rhythm(walk).phase
        areas = pixel_sums(walk.frames) + 1
        excess = np.maximum(areas / np.sort(areas)[2 * len(areas) // 5] - _SWOLLEN, 0)
        weights = np.exp(-excess / _SWOLLEN_SCALE) + _LEAST_WEIGHT
        given = np.ascontiguousarray(walk.frames), _HEAD.stop, _SHINS.start, COLUMNS
        frames, images = _core.centred_pixels(*given, _state_shares(phase, weights).T.copy())
        return cls(frames, walk.runs(), phase, images)


def facings_of(view: Silhouettes) -> list[WalkPixels]:
    """A probe's pixels, for each way that it may face."""
    return [WalkPixels.of(each) for each in plausible_facings(view)]


def best_facing(
    score: Callable[[WalkPixels], FloatArray], facings: Sequence[WalkPixels]
) -> FloatArray:
    """Each person's highest score over the facings."""
    return np.max([score(each) for each in facings], axis=0)


def nearest_leg_state(phase: FloatArray) -> IntArray:
    """The fifth of the step, 0 to 4, that each phase is closest to."""
    return np.round(phase * LEG_STATES).astype(int) % LEG_STATES


def energy_images(frames: FloatArray, phase: FloatArray) -> FloatArray:
    """Every frame counts towards every state, by its nearness in phase, so none is empty."""
    flat = _state_shares(phase, 1.0) @ frames.reshape(len(frames), -1)
    return flat.reshape(LEG_STATES, *frames.shape[1:])


def _state_shares(phase: FloatArray, weights: FloatArray | float) -> FloatArray:
    states = np.arange(LEG_STATES)[:, None] / LEG_STATES
    shares = np.exp(_CONCENTRATION * np.cos(2 * np.pi * (phase - states)), dtype=np.float32)
    shares *= weights
    return shares / shares.sum(axis=1, keepdims=True)


def compact(images: FloatArray) -> FloatArray:
    """(count, 64, 64) to (count, 64, 22)."""
    return _core.compact(np.ascontiguousarray(images, np.float32), COLUMNS)


def recentred_trunk(images: FloatArray, moved_by_px: FloatArray) -> FloatArray:
    """Images with the rows between head and shins moved left, as a new centre of mass would."""
    trunk = slice(_HEAD.stop, _SHINS.start)
    out = images.copy()
    out[:, trunk] = stretched(images[:, trunk], moved_by_px[:, None])
    return out


def mass_offsets(images: FloatArray) -> FloatArray:
    """How far right of the middle each image's centre of mass lies."""
    columns = np.ones(images.shape[1], np.float32) @ images
    return columns @ (_ACROSS - (SIZE - 1) / 2) / (columns.sum(axis=1) + 1e-3)


def stretched(images: FloatArray, first_px: ArrayLike, step_px: ArrayLike = 1.0) -> FloatArray:
    """Images (count, rows, 64) with each row read from a first column on, in steps of its own."""
    lines = np.empty((2, *images.shape[:2]), np.float32)
    lines[0], lines[1] = first_px, step_px
    rows = np.ascontiguousarray(images, np.float32).reshape(-1, SIZE)
    return _core.stretched_rows(rows, lines[0].ravel(), lines[1].ravel()).reshape(images.shape)
