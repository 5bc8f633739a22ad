"""What changes between frames: where things move, and which frames repeat."""

import math
from collections import deque
from statistics import median_low

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray, median
from gaitdyn.base.limits import MIN_FPS

# Motion is measured against an earlier frame, in which a walker stood a little aside.
_LAG_S = 0.2

# How far an edge may shift when the camera trembles.
_JITTER_PX = 0.5

# A moving pixel changes by more than both of these.
_LEAST_CHANGE = 4  # grey levels
_ABOVE_NOISE = 4  # times the median pixel's change

# A repeated frame differs from its original by compression alone, so it stays within both of these.
_REPEAT_LEVELS = 16  # grey levels
_REPEAT_SHARE = 0.2  # of the last true change

# Dropping repeats lengthens the interval between frames. It may grow to the longer of these.
_UNEVEN = 1.6  # times the usual interval
_NO_GAP_S = 0.07

# The interval between frames at the lowest frame rate.
_SLOWEST_S = 1 / MIN_FPS


def softened_grey(picture: ByteArray) -> ByteArray:
    """A picture as the classes here take it."""
    return _core.box_blur(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))


class Motion:
    """Marks the pixels that differ from a moment ago. In the first frame, all do."""

    def __init__(self) -> None:
        self._earlier: deque[tuple[float, ByteArray]] = deque()

    def changed(self, grey: ByteArray, time_s: float) -> BoolArray:
        """Take the next frame."""
        self._earlier.append((time_s, grey))
        if len(self._earlier) == 1:
            return np.ones(grey.shape, bool)
        while len(self._earlier) > 2 and time_s - self._earlier[1][0] >= _LAG_S:
            self._earlier.popleft()
        change = exposed_change(grey, self._earlier[0][1])
        least = max(_LEAST_CHANGE, _ABOVE_NOISE * median(change[::8, ::8].ravel()))
        return _core.mostly_above(change, jitter_levels(grey, least)).view(bool)


class Repeats:
    """Notices the frames that a recorder copies to fill up its stated rate.

    A stall in a faster video is no such filling. Its frames stay, or it would count as a gap.
    """

    def __init__(self) -> None:
        self._last: ByteArray | None = None
        self._time_s = self._new_s = self._kept_s = -math.inf
        self._last_change = 0.0
        self._intervals_s = deque([_SLOWEST_S] * 3, maxlen=5)

    def is_repeat(self, grey: ByteArray, time_s: float) -> bool:
        """Take the next frame."""
        change = 0.0 if self._last is None else cv2.norm(grey, self._last, cv2.NORM_INF)
        next_s = 2 * time_s - self._time_s
        self._time_s = time_s
        if change > min(_REPEAT_LEVELS, _REPEAT_SHARE * self._last_change):
            self._intervals_s.append(min(time_s - self._new_s, _SLOWEST_S))
            self._new_s = time_s
            self._last_change = change
        elif next_s - self._kept_s < max(_UNEVEN * median_low(self._intervals_s), _NO_GAP_S):
            return True
        elif time_s - self._new_s > 2 * _SLOWEST_S:
            self._last_change = change
        self._last = grey
        self._kept_s = time_s
        return False


def exposed_change(grey: ByteArray, before: ByteArray) -> AnyArray:
    """How much each pixel differs, once both pictures are at one exposure."""
    (gain,) = _core.gains(grey[..., None], before[..., None], max(1, len(grey) // 24))
    return cv2.absdiff(grey, cv2.convertScaleAbs(before, alpha=gain))


def jitter_levels(grey: ByteArray, floor: float) -> ByteArray:
    """`floor`, and on top of it what a trembling camera does to an edge."""
    return _core.edge_levels(grey, _JITTER_PX / 2, floor)
