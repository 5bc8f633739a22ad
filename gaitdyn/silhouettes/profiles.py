"""Row profiles: where each row of a silhouette starts and ends."""

from typing import NamedTuple

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import ByteArray, FloatArray


class RowProfiles(NamedTuple):
    """Outer edges and covered area of each row, in pixels, each of shape (frames, rows)."""

    left_px: FloatArray
    right_px: FloatArray
    area_px: FloatArray

    @property
    def width_px(self) -> FloatArray:
        """From edge to edge, with any space between the legs."""
        return self.right_px - self.left_px


def row_profiles(frames: ByteArray) -> RowProfiles:
    """Profiles of grey frames (frames, rows, columns). Grey edges count by their share.

    Examples
    --------
    >>> row_profiles(np.array([[[0, 255, 0, 255, 51, 0]]], np.uint8)).width_px.round(2)
    array([[3.2]], dtype=float32)
    """
    rows = np.ascontiguousarray(frames, np.uint8).reshape(-1, frames.shape[-1])
    left_px, right_px, area_px = _core.row_profiles(rows).reshape(3, *frames.shape[:-1])
    return RowProfiles(left_px=left_px, right_px=right_px, area_px=area_px)
