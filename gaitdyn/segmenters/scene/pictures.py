"""Medians of pictures, and distances between them."""

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, ByteArray, FloatArray


def median_picture(frames: ByteArray) -> ByteArray:
    """Each pixel's median over frames (count, height, width, 3)."""
    return _ranked(frames, len(frames) // 2)


def _ranked(frames: ByteArray, rank: int) -> ByteArray:
    """Each pixel's value of the given rank. Found bit by bit, which is far quicker than sorting."""
    value = np.zeros(frames.shape[1:], np.uint8)
    for bit in 128, 64, 32, 16, 8, 4, 2, 1:
        below = (frames < value + bit).sum(axis=0, dtype=np.uint16)
        value += (below <= rank) * np.uint8(bit)
    return value


def colour_distance(frame: ByteArray, scene: ByteArray) -> ByteArray:
    """The largest difference among each pixel's colours, once both are softened."""
    return _core.colour_distance(softened(frame), softened(scene))


def softened(picture: AnyArray) -> ByteArray:
    """Without the finest noise."""
    return _core.soften(np.ascontiguousarray(picture))


def variance_of(frames: ByteArray, scene: ByteArray) -> FloatArray:
    """Of each pixel of frames (count, height, width, 3) about the scene."""
    distances = median_picture(np.stack([colour_distance(frame, scene) for frame in frames]))
    spread = 1.5 * cv2.blur(distances.astype(np.float32), (3, 3))
    # Where someone lingered, the spread is theirs and not the camera's.
    return np.square(np.minimum(spread, 2 * np.median(spread) + 1), dtype=np.float32)


def noise_of(distances: ByteArray) -> float:
    """The mean square of some pixels' distances, in which the few large ones have little say."""
    limit = 3 * float(np.median(distances)) + 2
    return float(np.square(np.minimum(distances, limit)).mean())
