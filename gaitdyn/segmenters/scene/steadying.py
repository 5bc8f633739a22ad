"""Undoes what the camera does to a fixed scene: changes of exposure, shaking and slow drift."""

from operator import mul

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray, FloatArray
from gaitdyn.segmenters.motion import softened_grey

# Exposure is measured at about this many pixels.
_EXPOSURE_SAMPLES = 600

# Motion is measured at the steepest pixel of each cell in a grid of about this many.
_CELLS = 900

# Motion is measured twice: with a wide blur on top of the softening, and then without.
_WIDE_BLUR = np.full(7, 1 / 7, "f4")
_NO_BLUR = np.ones(1, "f4")

_LUMA = (0.114, 0.587, 0.299)  # the shares of blue, green and red in grey

# The least slope of an edge, in grey levels per pixel.
_LEAST_SLOPE = 0.8

# Edges that span less than this share of the width may all be the walker's own.
_LEAST_SPAN = 0.35

# Less motion than this is not worth the blur of moving the frame.
_LEAST_MOTION_PX = 0.12

_STILL = np.eye(2, 3)


class Steadier:
    """Brings frames to the brightness and position of one picture of the scene.

    Attributes
    ----------
    pose : ndarray of shape (2, 3)
        Maps the scene's pixels to the latest frame's: a shift, a slight roll and a slight zoom.
    """

    def __init__(self, scene: ByteArray, pose: FloatArray = _STILL) -> None:
        self.pose = pose
        height, width = scene.shape[:2]
        self._corners = (0, 0), (width, 0), (0, height), (width, height)
        self._stride = max(1, int((height * width / _EXPOSURE_SAMPLES) ** 0.5))
        self._scene = scene.copy()
        grey = softened_grey(scene)
        self._edges = [_Edges(grey, _WIDE_BLUR), _Edges(grey, _NO_BLUR)]

    @property
    def motion_px(self) -> float:
        """How far the latest frame lies from the scene, at the worst corner."""
        rows = (self.pose - _STILL).tolist()
        return max(abs(a * x + b * y + c) for a, b, c in rows for x, y in self._corners)

    def steadied(
        self, frame: ByteArray, grey: ByteArray, covered: BoolArray | None = None
    ) -> ByteArray:
        """The frame as the scene's camera would have taken it.

        `grey` is its `softened_grey`. `covered` pixels have no say.
        """
        avoided = None if covered is None else covered.view(np.uint8)
        gains = _core.gains(self._scene, frame, self._stride, avoided)
        if self._edges[-1].are_spread:
            gain = sum(map(mul, gains, _LUMA))
            rim = _core.BORDER
            bordered = cv2.copyMakeBorder(grey, rim, rim, rim, rim, cv2.BORDER_REFLECT_101)
            for edges in self._edges:
                self.pose = edges.fitted(bordered, gain, self.pose, covered)
            if self.motion_px > 0.25 * frame.shape[1]:
                self.pose = _STILL
        pose = _STILL if self.motion_px < _LEAST_MOTION_PX else self.pose
        return _core.move_back(frame, pose, gains)


class _Edges:
    """The steepest pixels of a grey picture, once it is blurred."""

    def __init__(self, picture: AnyArray, taps: FloatArray) -> None:
        grey = cv2.sepFilter2D(picture, cv2.CV_32F, taps, taps)
        height, width = (length - 2 * _core.MOST_REACH for length in grey.shape)
        side = max(2, int((height * width / _CELLS) ** 0.5))
        grid = _core.steepest(grey, side)
        is_edge = grid[..., 3] ** 2 + grid[..., 4] ** 2 > _LEAST_SLOPE**2
        self.are_spread = is_edge.any(axis=0).mean() > _LEAST_SPAN
        self._taps = taps
        self._pixels = grid.reshape(-1, 5)
        x, y = self._pixels[:, :2].T.astype(int)
        self._places = y * grey.shape[1] + x

    def fitted(
        self, bordered: AnyArray, gain: float, pose: FloatArray, covered: BoolArray | None
    ) -> FloatArray:
        """The pose near `pose` under which a grey frame looks most like the picture."""
        free = np.ones(len(self._places), bool) if covered is None else ~covered.take(self._places)
        return _core.fit_pose(self._pixels, self._taps, free.view(np.uint8), bordered, gain, pose)
