"""Undoes what the camera does to a fixed scene: changes of exposure, shaking and slow drift."""

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray, FloatArray, median

# Exposure is measured at about this many pixels.
_EXPOSURE_SAMPLES = 600

# Pixels no brighter than this grey level say nothing about exposure.
_DARKEST = 12

# Motion is measured at the steepest pixel of each cell in a grid of about this many.
_CELLS = 900

# Motion is measured twice: on a widely blurred picture, and then on a sharper one.
_WIDE_BLUR = np.convolve(np.ones(3), np.ones(7)).astype("f4") / 21
_NARROW_BLUR = np.full(3, 1 / 3, "f4")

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
        self._light = self._sampled(scene) + np.float32(1)
        # Black bars stay black at any exposure.
        self._lit = self._light.max(axis=1) > min(_DARKEST, self._light.max() / 2)
        grey = cv2.cvtColor(scene, cv2.COLOR_BGR2GRAY)
        self._edges = [_Edges(grey, _WIDE_BLUR), _Edges(grey, _NARROW_BLUR)]

    @property
    def motion_px(self) -> float:
        """How far the latest frame lies from the scene, at the worst corner."""
        rows = (self.pose - _STILL).tolist()
        return max(abs(a * x + b * y + c) for a, b, c in rows for x, y in self._corners)

    def steadied(self, frame: ByteArray, covered: BoolArray | None = None) -> ByteArray:
        """The frame as the scene's camera would have taken it. `covered` pixels have no say."""
        ratios = self._light / (self._sampled(frame) + np.float32(1))
        telling = self._lit
        if covered is not None and (free := ~self._sampled(covered)[:, 0])[telling].mean() > 0.3:
            telling = telling & free
        gains = list(map(median, ratios[telling].T))
        exposed = with_clean_rim(cv2.transform(frame, np.diag(gains)))
        if self._edges[-1].are_spread:
            grey = cv2.cvtColor(exposed, cv2.COLOR_BGR2GRAY)
            rim = _core.BORDER
            bordered = cv2.copyMakeBorder(grey, rim, rim, rim, rim, cv2.BORDER_REFLECT_101)
            for edges in self._edges:
                self.pose = edges.fitted(bordered, self.pose, covered)
            if self.motion_px > 0.25 * frame.shape[1]:
                self.pose = _STILL
        if self.motion_px < _LEAST_MOTION_PX:
            return exposed
        return moved_back(exposed, self.pose)

    def _sampled(self, image: AnyArray) -> AnyArray:
        return image[:: self._stride, :: self._stride].reshape(-1, image[0, 0].size)


def with_clean_rim(frame: AnyArray) -> ByteArray:
    """Overwrite the outermost line. Many cameras spoil it, and moving would smear it inwards."""
    frame[0], frame[-1] = frame[1], frame[-2]
    frame[:, 0], frame[:, -1] = frame[:, 1], frame[:, -2]
    return frame


def moved_back(frame: ByteArray, pose: FloatArray) -> ByteArray:
    """A frame that was taken at `pose`, in the scene's position."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = frame.shape[1::-1]
    return np.asarray(cv2.warpAffine(frame, pose, size, None, flags, cv2.BORDER_REPLICATE))


class _Edges:
    """The steepest pixels of a grey picture, once it is blurred."""

    def __init__(self, picture: AnyArray, taps: FloatArray) -> None:
        grey = cv2.sepFilter2D(picture, cv2.CV_32F, taps, taps)
        across, down = (cv2.Sobel(grey, -1, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
        # Not cv2.magnitude, whose rounding under IPP depends on where the arrays lie in memory.
        squared = (across**2 + down**2)[4:-4, 4:-4]
        side = max(2, int((squared.size / _CELLS) ** 0.5))
        rows, columns = squared.shape[0] // side, squared.shape[1] // side
        grid = squared[: rows * side, : columns * side].reshape(rows, side, columns, side)
        y, x = np.divmod(grid.swapaxes(1, 2).reshape(rows, columns, -1).argmax(axis=2), side)
        y, x = side * np.arange(rows)[:, None] + y, side * np.arange(columns) + x
        self.are_spread = (squared[y, x] > _LEAST_SLOPE**2).any(axis=0).mean() > _LEAST_SPAN

        y, x = y.ravel() + 4, x.ravel() + 4
        self._taps = taps
        self._places = y * grey.shape[1] + x
        self._pixels = np.column_stack([x, y, grey[y, x], across[y, x], down[y, x]]).astype("f4")

    def fitted(self, bordered: AnyArray, pose: FloatArray, covered: BoolArray | None) -> FloatArray:
        """The pose near `pose` under which a grey frame looks most like the picture."""
        free = np.ones(len(self._places), bool) if covered is None else ~covered.take(self._places)
        return _core.fit_pose(self._pixels, self._taps, free.view(np.uint8), bordered, pose)
