"""Notices where one clip gives way to another."""

import math
from collections import deque

import cv2
import numpy as np

from gaitdyn.base.arrays import ByteArray
from gaitdyn.segmenters.light import differs_throughout, likeness, thumbnail
from gaitdyn.segmenters.motion import exposed_change, jitter_levels

# Cuts are looked for in thumbnails.
_CUT_LEVELS = 6  # grey levels by which a thumbnail's pixel must differ to count as changed
_CUT_SHARE = 0.12  # the least share of the pixels that change at a cut

# At a cut, the changed share also exceeds the largest in the recent frames, by either margin.
_RECENT_FRAMES = 12
_SUDDEN = 3.0  # a factor on that share
_CLEAR_RISE = 0.2  # added to that share

# How far a jolt of the camera can move the picture, as a share of its height.
_JOLT = 0.08

# Pictures with this `likeness`, or its opposite, show one place.
_SAME_PLACE = 0.4

# Another light changes this share of the picture. That is more than the scene model asks for, so
# that it surely follows whatever is no cut.
_RELIT_SHARE = 0.6


class Cuts:
    """One camera's cuts. A moving camera makes none, and nor does a change of light.

    Attributes
    ----------
    light : int
        Rises whenever the light changes by more than a gain.
    """

    def __init__(self) -> None:
        self.light = 0
        self._last: ByteArray | None = None
        self._shares: deque[float] = deque(maxlen=_RECENT_FRAMES)

    def is_cut(self, grey: ByteArray) -> bool:
        """Take the next frame."""
        small = thumbnail(grey)
        before = self._last
        self._last = small
        if before is None:
            return False
        recent = max(self._shares) if len(self._shares) > 3 else 1
        least = max(_CUT_SHARE, min(_SUDDEN * recent, recent + _CLEAR_RISE))
        share = _changed_share(small, before)
        if share > least and _is_relit(small, before):
            self.light += 1
            return False
        self._shares.append(share)
        return share > least and _changed_share(*_aligned(small, before)) > least


def _is_relit(grey: ByteArray, before: ByteArray) -> bool:
    is_everywhere = differs_throughout(grey, before, _RELIT_SHARE)
    return is_everywhere and abs(likeness(grey, before)) >= _SAME_PLACE


def _changed_share(grey: ByteArray, before: ByteArray) -> float:
    changed = exposed_change(grey, before) > jitter_levels(grey, _CUT_LEVELS)
    return np.count_nonzero(changed) / changed.size


def _aligned(grey: ByteArray, before: ByteArray) -> tuple[ByteArray, ByteArray]:
    """The middle of one picture, and the part of the other that is most like it."""
    reach = math.ceil(_JOLT * min(grey.shape))
    middle = grey[reach:-reach, reach:-reach]
    x, y = cv2.minMaxLoc(cv2.matchTemplate(before, middle, cv2.TM_CCOEFF_NORMED))[3]
    return middle.copy(), before[y : y + middle.shape[0], x : x + middle.shape[1]].copy()
