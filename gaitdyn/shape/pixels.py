"""The pixels that the shape space works on. csrc/pixels.c makes them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import ByteArray, FloatArray, IntArray
from gaitdyn.silhouettes import Silhouettes, plausible_facings, step_rhythm
from gaitdyn.silhouettes.sequence import pixel_sums, remembered

#: Leg states in one step.
LEG_STATES = _core.LEG_STATES

#: Columns of a compact frame: the middle 44, averaged in pairs.
COLUMNS = _core.COLUMNS

# A body whose head the mask has lost is scaled up to fill the frame. So a frame counts less the
# more its area exceeds the walk's usual one by this factor: a tenth more, and it counts a third.
_SWOLLEN, _SWOLLEN_SCALE, _LEAST_WEIGHT = 1.15, 0.1, 0.02

_TRUNK = slice(8, 40)


@dataclass(frozen=True, eq=False)
class WalkPixels:
    """A walk at the common rate. Its pixels, from 0 to 1, are made when they are asked for.

    The head and the shins are centred on themselves, so that a bag or a coat, which moves the
    body's centre of mass, cannot move them.

    Attributes
    ----------
    source : uint8 ndarray of shape (frames, 64, 64)
    runs : list of slice
        The stretches between gaps.
    phase : ndarray of shape (frames,)
    shares : ndarray of shape (5, frames)
        What each frame makes of each of the `energy_images`.
    trunk_px : float
        The trunk's mean width in those.
    """

    source: ByteArray
    runs: list[slice]
    phase: FloatArray
    shares: FloatArray
    trunk_px: float

    @classmethod
    def of(cls, silhouettes: Silhouettes) -> Self:
        """Resample, and share the frames out among the leg states."""
        walk = silhouettes.resampled()
        return cls(np.ascontiguousarray(walk.frames), *_measures(walk))

    @property
    def frames(self) -> FloatArray:
        """(frames, 64, 22): see `compact`."""
        return _core.compact_frames(self.source)

    @property
    def energy_images(self) -> FloatArray:
        """(5, 64, 64): a soft average of the frames around each leg state."""
        return _core.summed_frames(self.source, self.shares)

    @property
    def run_ends(self) -> IntArray:
        """The `runs`, as the core takes them."""
        return np.array([run.stop for run in self.runs], np.int64)


@remembered
def _measures(walk: Silhouettes) -> tuple[list[slice], FloatArray, FloatArray, float]:
    phase, areas = step_rhythm(walk).phase, pixel_sums(walk.frames) + 1
    excess = np.maximum(areas / sorted(areas.tolist())[2 * len(areas) // 5] - _SWOLLEN, 0)
    shares = _core.leg_state_shares(phase, np.exp(-excess / _SWOLLEN_SCALE) + _LEAST_WEIGHT)
    trunk = np.add.reduce(shares * pixel_sums(walk.frames, _TRUNK), axis=None) / LEG_STATES
    return walk.runs(), phase, shares, float(trunk) / 255 / (_TRUNK.stop - _TRUNK.start)


def facings_of(view: Silhouettes) -> list[WalkPixels]:
    """A probe's pixels, for each way that it may face."""
    return [WalkPixels.of(each) for each in plausible_facings(view)]


def nearest_leg_state(phase: FloatArray) -> IntArray:
    """The fifth of the step, 0 to 4, that each phase is closest to."""
    return np.round(phase * LEG_STATES).astype(int) % LEG_STATES


def energy_images(frames: FloatArray, phase: FloatArray) -> FloatArray:
    """Every frame counts towards every state, by its nearness in phase, so none is empty."""
    flat = _core.leg_state_shares(phase, np.ones(len(phase))) @ frames.reshape(len(frames), -1)
    return flat.reshape(LEG_STATES, *frames.shape[1:])


def compact(images: FloatArray) -> FloatArray:
    """(..., 64, 64) to (..., 64, 22)."""
    stack = np.ascontiguousarray(images, np.float32).reshape(-1, *images.shape[-2:])
    return _core.compact(stack).reshape(*images.shape[:-1], COLUMNS)
