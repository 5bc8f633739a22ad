"""Dilation and erosion of masks of 0 and 1. OpenCV's take time in step with the brush's size."""

from functools import lru_cache

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import ByteArray, IntArray


@lru_cache(256)
def rectangle(down_px: int, across_px: int) -> IntArray:
    """A brush that reaches so far from its middle: how far each of its rows does."""
    return np.full(2 * down_px + 1, across_px, np.int64)


@lru_cache(256)
def oval(down_px: int, across_px: int) -> IntArray:
    """The oval within that `rectangle`."""
    pixels = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * across_px + 1, 2 * down_px + 1))
    return pixels.sum(axis=1, dtype=np.int64) // 2


def dilated(mask: ByteArray, brush: IntArray) -> ByteArray:
    """1 wherever the brush touches the mask."""
    return _core.spread(np.ascontiguousarray(mask), brush, False)


def eroded(mask: ByteArray, brush: IntArray) -> ByteArray:
    """1 wherever the brush, as far as it lies in the picture, lies within the mask."""
    return _core.spread(np.ascontiguousarray(mask), brush, True)
