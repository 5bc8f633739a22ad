"""One camera's normalized view of a walk."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, wraps
from typing import NamedTuple, Self, TypeVar
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, ByteArray, FloatArray, IntArray

#: Side of a normalized frame, in pixels. The body fills its height.
SIZE = 64

#: The rate at which every method samples a walk.
RATE_HZ = 25.0

# A matrix product smooths a short run faster than a filter does.
_LONGEST_BY_MATRIX = 128

Measured = TypeVar("Measured")


class DroppedFrame(NamedTuple):
    """A frame that was left out, and why."""

    time_s: float
    reason: str


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """Frames scaled to one height, centred, and facing left.

    Attributes
    ----------
    frames : uint8 ndarray of shape (frames, 64, 64)
        How much of each pixel the body covers, from 0 to 255.
    times_s : ndarray of shape (frames,)
        Increasing, on the recording's own clock. Missing frames leave a gap.
    boxes_px : ndarray of shape (frames, 4)
        Left, top, right and bottom of the body in the source.
    dropped : tuple of DroppedFrame
    """

    frames: ByteArray
    times_s: FloatArray
    boxes_px: FloatArray
    dropped: tuple[DroppedFrame, ...] = ()

    def __len__(self) -> int:
        return len(self.frames)

    def cut(self, frames: slice) -> Self:
        """Some of the frames."""
        return type(self)(self.frames[frames], self.times_s[frames], self.boxes_px[frames])

    def mirrored(self) -> Self:
        """The same walk, facing the other way."""
        flipped = np.asarray(cv2.flip(self.frames.reshape(-1, SIZE), 1), np.uint8)
        return replace(self, frames=flipped.reshape(self.frames.shape))

    def runs(self) -> list[slice]:
        """The stretches between gaps."""
        return [slice(0, len(self))] if _is_steady(self) else unbroken_runs(self.times_s)

    def ticks(self) -> IntArray:
        """Each frame's time in samples at `RATE_HZ`, counted from the first."""
        return np.round((self.times_s - self.times_s[0]) * RATE_HZ).astype(np.int64)

    def resampled(self) -> "Silhouettes":
        """The walk at `RATE_HZ`, blending neighbouring frames. Doing it again changes nothing.

        Gaps stay gaps, unless they would leave no two samples in a row, and so no motion.
        """
        if _is_steady(self):
            return self
        clock = (self.times_s - self.times_s[0]) * RATE_HZ
        ticks = np.concatenate(
            [
                np.arange(np.ceil(clock[run][0] - 1e-3), np.floor(clock[run][-1] + 1e-3) + 1)
                for run in self.runs()
            ]
        )
        if not (np.diff(ticks) == 1).any():
            ticks = np.arange(max(ticks[-1], 1) + 1)
        if len(ticks) == len(clock) and np.abs(ticks - clock).max() < 1e-3:
            return self
        position = np.interp(ticks, clock, np.arange(len(self)))
        before = position.astype(np.int64)
        after = np.minimum(before + 1, len(self) - 1)
        share = (position - before).astype(np.float32)[:, None, None]
        blended = self.frames[before] * (1 - share) + self.frames[after] * share
        return _Resampled(
            frames=blended.round().astype(np.uint8),
            times_s=self.times_s[0] + ticks / RATE_HZ,
            boxes_px=np.column_stack([np.interp(ticks, clock, edge) for edge in self.boxes_px.T]),
            dropped=self.dropped,
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Consecutive parts of one recording as one sequence."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            frames=np.concatenate([part.frames for part in parts]),
            times_s=np.concatenate([part.times_s for part in parts]),
            boxes_px=np.concatenate([part.boxes_px for part in parts]),
            dropped=tuple(frame for part in parts for frame in part.dropped),
        )


class _Resampled(Silhouettes):
    """Its rate is known, so a missing sample is a gap, and never the sign of a slower camera."""

    def runs(self) -> list[slice]:
        return slices_between(np.flatnonzero(np.diff(self.ticks()) > 1) + 1, len(self))


def unbroken_runs(times_s: FloatArray) -> list[slice]:
    """Split at every interval too long to be the recording's own pace.

    Examples
    --------
    >>> unbroken_runs(np.array([0, 1, 2, 4, 5]) / 25)
    [slice(0, 3, None), slice(3, 5, None)]
    """
    intervals = times_s[1:] - times_s[:-1]
    cuts = np.flatnonzero(intervals > 1.75 / RATE_HZ)
    if len(cuts):
        # The pace of the intervals around it, because a phone's rate drops in dim light.
        around = sliding_window_view(np.pad(intervals, 4, mode="reflect"), 9)[cuts]
        pace = np.minimum(np.sort(around, axis=1)[:, 3], 0.2)
        before, after = (
            np.minimum(side.min(axis=1), 0.2) for side in (around[:, :4], around[:, 5:])
        )
        cuts = cuts[intervals[cuts] > 1.75 * np.max([pace, before, after], axis=0)]
    return slices_between(cuts + 1, len(times_s))


def slices_between(cuts: IntArray, length: int) -> list[slice]:
    """`range(length)` in pieces, with a new one starting at each cut."""
    starts = [0, *cuts.tolist()]
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], length], strict=True)]


def evenly_spread(values: AnyArray, most: int) -> AnyArray:
    """At most so many along the first axis, from the whole of it."""
    return values[:: max(1, math.ceil(len(values) / most))]


def pixel_sums(images: ByteArray, rows: slice = slice(None)) -> IntArray:
    """Of some rows of each image. Ten times as fast as NumPy, which widens every byte first."""
    first, end, _ = rows.indices(images.shape[1])
    return _core.pixel_sums(np.ascontiguousarray(images, np.uint8), first, end)


def smoothed(values: FloatArray, sigma_samples: float) -> FloatArray:
    """Gaussian smoothing along the first axis, with the ends held."""
    flat = np.asarray(values, np.float32).reshape(len(values), -1)
    if len(flat) <= _LONGEST_BY_MATRIX:
        return (_smoothing_matrix(len(flat), sigma_samples) @ flat).reshape(values.shape)
    return _blurred(flat, sigma_samples).reshape(values.shape)


@lru_cache(512)
def _smoothing_matrix(length: int, sigma_samples: float) -> FloatArray:
    return _blurred(np.eye(length, dtype=np.float32), sigma_samples)


def _blurred(flat: FloatArray, sigma_samples: float) -> FloatArray:
    size = 1, 2 * int(3 * sigma_samples + 0.5) + 1
    blurred = cv2.GaussianBlur(flat, size, 0, sigmaY=sigma_samples, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(blurred, np.float32)


def remembered(measure: Callable[[Silhouettes], Measured]) -> Callable[[Silhouettes], Measured]:
    """Compute a small measure once for as long as the silhouettes live."""
    known: WeakKeyDictionary[Silhouettes, Measured] = WeakKeyDictionary()

    @wraps(measure)
    def recalled(silhouettes: Silhouettes) -> Measured:
        if (found := known.get(silhouettes)) is None:
            found = known[silhouettes] = measure(silhouettes)
        return found

    return recalled


@remembered
def _is_steady(view: Silhouettes) -> bool:
    """Whether it is at `RATE_HZ` throughout, without a gap."""
    clock = (view.times_s - view.times_s[0]) * RATE_HZ
    return len(clock) > 1 and bool(np.abs(clock - np.arange(len(clock))).max() < 1e-3)
