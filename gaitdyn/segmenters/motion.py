"""What changes between frames: where things move, which frames repeat, and where clips join."""

import math
from collections import deque
from statistics import median_low

import cv2
import numpy as np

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

# Cuts are looked for in thumbnails.
_THUMBNAIL_PIXELS = 5000
_CUT_LEVELS = 6  # grey levels by which a thumbnail's pixel must differ to count as changed
_CUT_SHARE = 0.12  # the least share of the pixels that change at a cut

# At a cut, the changed share also exceeds the largest in the recent frames, by either margin.
_RECENT_FRAMES = 12
_SUDDEN = 3.0  # a factor on that share
_CLEAR_RISE = 0.2  # added to that share

# How far a jolt of the camera can move the picture, as a share of its height.
_JOLT = 0.08

_AROUND = np.ones((3, 3), np.uint8)


def softened_grey(picture: ByteArray) -> ByteArray:
    """A picture as the classes here take it."""
    return np.asarray(cv2.blur(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), (3, 3)), np.uint8)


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
        change = _change(grey, self._earlier[0][1])
        least = max(_LEAST_CHANGE, _ABOVE_NOISE * median(change[::8, ::8].ravel()))
        return np.asarray(cv2.medianBlur(_beyond(change, grey, least).view(np.uint8), 3)).view(bool)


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


class Cuts:
    """Notices where one clip gives way to another. A moving camera changes every frame alike."""

    def __init__(self) -> None:
        self._last: ByteArray | None = None
        self._shares: deque[float] = deque(maxlen=_RECENT_FRAMES)

    def is_cut(self, grey: ByteArray) -> bool:
        """Take the next frame."""
        step = math.ceil(math.sqrt(grey.size / _THUMBNAIL_PIXELS))
        whole = grey[: len(grey) // step * step, : grey.shape[1] // step * step]
        small = cv2.resize(whole, None, None, 1 / step, 1 / step, cv2.INTER_AREA).astype(np.uint8)
        before = self._last
        self._last = small
        if before is None:
            return False
        recent = max(self._shares) if len(self._shares) > 3 else 1
        least = max(_CUT_SHARE, min(_SUDDEN * recent, recent + _CLEAR_RISE))
        self._shares.append(_changed_share(small, before))
        return self._shares[-1] > least and _changed_share(*_aligned(small, before)) > least


def _changed_share(grey: ByteArray, before: ByteArray) -> float:
    return float(_beyond(_change(grey, before), grey, _CUT_LEVELS).mean())


def _aligned(grey: ByteArray, before: ByteArray) -> tuple[ByteArray, ByteArray]:
    """The middle of one picture, and the part of the other that is most like it."""
    reach = math.ceil(_JOLT * min(grey.shape))
    middle = grey[reach:-reach, reach:-reach]
    x, y = cv2.minMaxLoc(cv2.matchTemplate(before, middle, cv2.TM_CCOEFF_NORMED))[3]
    return middle, before[y : y + middle.shape[0], x : x + middle.shape[1]]


def _change(grey: ByteArray, before: ByteArray) -> AnyArray:
    """At one exposure."""
    step = max(1, len(grey) // 24)
    now, then = (each[::step, ::step] + np.float32(1) for each in (grey, before))
    lit = now > now.max() / 16
    return cv2.absdiff(grey, cv2.convertScaleAbs(before, alpha=median((now / then)[lit])))


def _beyond(change: AnyArray, grey: ByteArray, levels: float) -> BoolArray:
    slope = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _AROUND)
    return change > cv2.convertScaleAbs(slope, alpha=_JITTER_PX / 2, beta=levels)
