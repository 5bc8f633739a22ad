"""Judges the light: whether it is dark, and whether a place is the same in another."""

import math

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray, ByteArray

_THUMBNAIL_PIXELS = 5000

# The mean grey level of a dark picture is below this.
_DARK_LEVEL = 50

# Black bars, and the scene of a mask, are no lighter than this.
_BAR_LEVEL = 2

# In another light, the median pixel changes by at least this many grey levels.
_LEAST_CHANGE = 4

# Sides of squares in a thumbnail: detail is what differs from the mean of the first, and it is
# compared within the second.
_DETAIL = (5, 5)
_WINDOW = (7, 7)

# Detail of more grey levels than this has no more say, or a walker or a caption would have it all.
_CLEAR_DETAIL = 3.0


def thumbnail(grey: ByteArray) -> ByteArray:
    """A grey picture as the functions here take it."""
    step = math.ceil(math.sqrt(grey.size / _THUMBNAIL_PIXELS))
    whole = grey[: len(grey) // step * step, : grey.shape[1] // step * step]
    return np.asarray(cv2.resize(whole, None, None, 1 / step, 1 / step, cv2.INTER_AREA))


def is_dark(grey: ByteArray) -> bool:
    """Whether too little light falls on the scene. Black bars around it have no say."""
    samples = grey[::8, ::8]
    return cv2.mean(samples, (samples > _BAR_LEVEL).view(np.uint8))[0] < _DARK_LEVEL


def differs_throughout(one: ByteArray, other: ByteArray, share: float = 0.5) -> bool:
    """Whether most of the picture has changed, as it does with the light and not with a walker."""
    return bool((cv2.absdiff(one, other) >= _LEAST_CHANGE).mean() > share)


def likeness(one: ByteArray, other: ByteArray) -> float:
    """How well their fine detail correlates, from -1 for a negative to 1.

    Each window is judged alone, so neither the tones nor an uneven light matter.
    """
    first, second = _detail(one), _detail(other)
    first_power, second_power = cv2.blur(first**2, _WINDOW), cv2.blur(second**2, _WINDOW)
    correlations = cv2.blur(first * second, _WINDOW) / np.sqrt(first_power * second_power + 1e-3)
    weights = np.minimum(np.maximum(first_power, second_power), _CLEAR_DETAIL**2)
    return float((weights * correlations).sum() / (weights.sum() + 1e-6))


def _detail(grey: ByteArray) -> AnyArray:
    levels = grey.astype(np.float32)
    return levels - cv2.blur(levels, _DETAIL)
