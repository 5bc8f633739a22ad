"""What changes between frames: where things move, which frames repeat, and where clips join."""

import math
from collections import deque
from statistics import median_low

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray, median
from gaitdyn.base.limits import MIN_FPS

# Motion is measured against a frame from this long before, in which a walker stood a little aside.
_LAG_S = 0.2

# An edge may be off by this much when the camera trembles.
_JITTER_PX = 0.5

# A pixel moves if it changes by this many grey levels, and this many times as much as most do.
_LEAST_CHANGE, _ABOVE_NOISE = 4, 4

# A repeat differs from its original by compression alone: by less than these grey levels, and
# this share of the last true change.
_REPEAT_LEVELS, _REPEAT_SHARE = 16, 0.2

# Without repeats, an interval may grow to this many times the usual one, and always to the second.
_UNEVEN, _NO_GAP_S, _SLOWEST_S = 1.6, 0.07, 1 / MIN_FPS

# At a cut, this share of a thumbnail changes by these grey levels, far more than just before.
_CUT_SHARE, _CUT_LEVELS, _SUDDEN, _CLEAR_RISE = 0.12, 6, 3.0, 0.2
_THUMBNAIL_PIXELS, _RECENT_FRAMES = 5000, 12

# A jolt of the camera moves the picture by up to this share of its height.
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
        next_s, self._time_s = 2 * time_s - self._time_s, time_s
        if change > min(_REPEAT_LEVELS, _REPEAT_SHARE * self._last_change):
            self._intervals_s.append(min(time_s - self._new_s, _SLOWEST_S))
            self._new_s, self._last_change = time_s, change
        elif next_s - self._kept_s < max(_UNEVEN * median_low(self._intervals_s), _NO_GAP_S):
            return True
        elif time_s - self._new_s > 2 * _SLOWEST_S:
            self._last_change = change
        self._last, self._kept_s = grey, time_s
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
        before, self._last = self._last, small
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
