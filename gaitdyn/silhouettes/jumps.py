"""Where a track may have jumped from one person to another."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gaitdyn.base.arrays import AnyArray, ByteArray, FloatArray, median
from gaitdyn.silhouettes.passages import MIN_WALK_S
from gaitdyn.silhouettes.sequence import RATE_HZ, SIZE, Silhouettes

_SMALL = SIZE // 2

# Head and shoulders, in a small frame. They differ between people, and hardly within a stride.
_UPPER_ROWS = 12

# Within this time, one person takes every pose again.
_STRIDE_S = 1.1

# A jump stands out by this much from the walk's usual changes; see `likeliest_jump_s`.
_LEAST_JUMP = 2.0


def likeliest_jump_s(view: Silhouettes) -> float | None:
    """The time of the frame at which the figure changes most lastingly, if it does at all.

    There the whole figure changes suddenly, and no head and shoulders in the stride after it are
    like any in the stride before. Poor masks do that too, so this is only a candidate.
    """
    interval_s = median(np.diff(view.times_s))
    step = max(1, int(1 / (RATE_HZ * interval_s)))
    least = max(math.ceil(MIN_WALK_S / (step * interval_s) - 1e-3), 4)
    stride = math.ceil(_STRIDE_S / (step * interval_s))
    frames = np.array([_small(frame) for frame in view.frames[::step]], np.float32)
    cuts = np.arange(least, len(frames) - least + 1)
    if not len(cuts):
        return None

    upper = frames[:, :_UPPER_ROWS].reshape(len(frames), -1)
    squares = np.square(upper).sum(axis=1)
    apart = np.sqrt(np.maximum(squares[:, None] + squares - 2 * upper @ upper.T, 0))
    nearest = np.array([apart[max(c - stride, 0) : c, c : c + stride].min() for c in cuts])
    whole_changes = np.linalg.norm(np.diff(frames, axis=0), axis=(1, 2))
    strengths = nearest * _against_neighbours(whole_changes, least)
    best = int(strengths.argmax())

    upper_changes = apart.diagonal(1)
    in_usual_changes = strengths[best] / (median(upper_changes) + 1)
    suddenness = _against_neighbours(upper_changes, least)[best]
    # A slow camera's usual changes are larger, which shrinks both ratios.
    slowness = max(step * interval_s * RATE_HZ, 1)
    if in_usual_changes * suddenness * slowness**2 < _LEAST_JUMP:
        return None
    return float(view.times_s[step * cuts[best]])


def _small(frame: ByteArray) -> AnyArray:
    blurred = cv2.GaussianBlur(frame, (5, 5), 0)
    return np.asarray(cv2.resize(blurred, (_SMALL, _SMALL), interpolation=cv2.INTER_AREA))


def _against_neighbours(changes: FloatArray, reach: int) -> FloatArray:
    """Each change that has `reach` frames on both sides, over the median of the changes there."""
    windows = sliding_window_view(changes, 2 * reach - 1)
    return windows[:, reach - 1] / (np.median(windows, axis=1) + 1)
