"""Gathers changed pixels into patches, each of which may be a person."""

from collections.abc import Iterator

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray, IntArray
from gaitdyn.segmenters.scene.morphology import dilated, rectangle

# A patch of change that exceeds both of these is no person.
_SPRAWL_WIDTH = 0.6  # share of the frame's width
_SPRAWL_AREA = 0.2  # share of the frame's area

Box = tuple[slice, slice]


def _margin_px(image: ByteArray) -> int:
    """How far `grown` reaches up and down in a frame of this size."""
    return 2 * max(3, min(image.shape) // 60) + 1


def _brush(image: ByteArray) -> IntArray:
    return rectangle(_margin_px(image), _margin_px(image) // 2)


def grown(changed: ByteArray) -> AnyArray:
    """With a margin, which also joins the pieces of one body."""
    return dilated(changed, _brush(changed))


def grown_patches(changed: ByteArray, least_height_px: int) -> Iterator[tuple[Box, BoolArray]]:
    """The `patches` of what is `grown`, for the cost of only the part of the frame that has any."""
    x, y, width, height = cv2.boundingRect(changed)
    if not height:
        return
    margin = _margin_px(changed)
    left, top = max(x - margin, 0), max(y - margin, 0)
    part = dilated(changed[top : y + height + margin, left : x + width + margin], _brush(changed))
    for (rows, columns), patch in patches(part, least_height_px + margin):
        rows = slice(top + rows.start, top + rows.stop)
        columns = slice(left + columns.start, left + columns.stop)
        yield (rows, columns), patch


def patches(marked: ByteArray, least_height_px: int) -> Iterator[tuple[Box, BoolArray]]:
    """Each connected patch with its holes filled: its box, and its pixels in that."""
    outlines, _ = cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for points in outlines:
        x, y, width, height = cv2.boundingRect(points)
        if height >= least_height_px:
            patch = np.zeros((height, width), np.uint8)
            cv2.drawContours(patch, [points], 0, 1, cv2.FILLED, offset=(-x, -y))
            yield (slice(y, y + height), slice(x, x + width)), patch.view(bool)


def sprawls(region: BoolArray, frame: ByteArray) -> bool:
    """Whether a patch of this frame is too wide and large for a person."""
    is_wide = region.shape[1] > max(_SPRAWL_WIDTH * frame.shape[1], region.shape[0])
    return is_wide and bool(np.count_nonzero(region) > _SPRAWL_AREA * frame.size)
