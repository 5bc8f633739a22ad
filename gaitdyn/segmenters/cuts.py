"""Notices where one clip gives way to another."""

import math
from collections import deque

import cv2
import numpy as np

from gaitdyn.base.arrays import ByteArray
from gaitdyn.segmenters.motion import beyond_jitter, exposed_change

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


class Cuts:
    """One camera's cuts. A moving camera changes every frame alike, and makes none."""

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
    return float(beyond_jitter(exposed_change(grey, before), grey, _CUT_LEVELS).mean())


def _aligned(grey: ByteArray, before: ByteArray) -> tuple[ByteArray, ByteArray]:
    """The middle of one picture, and the part of the other that is most like it."""
    reach = math.ceil(_JOLT * min(grey.shape))
    middle = grey[reach:-reach, reach:-reach]
    x, y = cv2.minMaxLoc(cv2.matchTemplate(before, middle, cv2.TM_CCOEFF_NORMED))[3]
    return middle, before[y : y + middle.shape[0], x : x + middle.shape[1]]
