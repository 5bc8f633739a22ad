"""Undoes what the camera does to a fixed scene: changes of exposure, shaking and slow drift."""

import cv2
import numpy as np

from gaitdyn.arrays import AnyArray, BoolArray, ByteArray, FloatArray

_EXPOSURE_SAMPLES, _DARKEST = 600, 12

# Motion is measured at the steepest pixel of each cell in a grid of about this many.
_CELLS = 900

# The most rounds of Gauss-Newton at each level of blur.
_ROUNDS = 3

# Edges that span less of the width than this may all be the walker's own.
_LEAST_SPAN, _LEAST_SLOPE = 0.35, 0.8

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
        self._corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
        self._stride = max(1, int((height * width / _EXPOSURE_SAMPLES) ** 0.5))
        self._light = self._sampled(scene) + np.float32(1)
        # Black bars stay black at any exposure.
        self._lit = self._light.max(axis=1) > min(_DARKEST, self._light.max() / 2)
        self._edges = [_Edges(grey) for grey in _coarse_to_fine(scene)]

    @property
    def motion_px(self) -> float:
        """How far the latest frame lies from the scene, at the worst corner."""
        return float(np.abs((self.pose - _STILL) @ self._corners).max())

    def steadied(self, frame: ByteArray, covered: BoolArray | None = None) -> ByteArray:
        """The frame as the scene's camera would have taken it. `covered` pixels have no say."""
        ratios = self._light / (self._sampled(frame) + np.float32(1))
        telling = self._lit
        if covered is not None and (free := ~self._sampled(covered)[:, 0])[telling].mean() > 0.3:
            telling = telling & free
        exposed: AnyArray = cv2.transform(frame, np.diag(np.median(ratios[telling], axis=0)))
        # Many cameras spoil the outermost line, which moving the frame would smear inwards.
        exposed[[0, -1]] = exposed[[1, -2]]
        exposed[:, [0, -1]] = exposed[:, [1, -2]]
        if self._edges[-1].are_spread:
            for edges, grey in zip(self._edges, _coarse_to_fine(exposed), strict=True):
                self.pose = edges.fitted(grey, self.pose, covered)
            if self.motion_px > 0.25 * frame.shape[1]:
                self.pose = _STILL
        if self.motion_px < _LEAST_MOTION_PX:
            return exposed
        flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, frame.shape[1::-1]
        return np.asarray(
            cv2.warpAffine(exposed, self.pose, size, None, flags, cv2.BORDER_REPLICATE)
        )

    def _sampled(self, image: AnyArray) -> AnyArray:
        return image[:: self._stride, :: self._stride].reshape(-1, image[0, 0].size)


class _Edges:
    """The steepest pixels of a grey picture, and how each changes as the camera moves."""

    def __init__(self, grey: FloatArray) -> None:
        height, width = grey.shape
        across, down = (cv2.Sobel(grey, -1, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
        # Not cv2.magnitude, whose rounding under IPP depends on where the arrays lie in memory.
        slope = np.sqrt(across**2 + down**2)[4:-4, 4:-4]
        side = max(2, int((slope.size / _CELLS) ** 0.5))
        rows, columns = slope.shape[0] // side, slope.shape[1] // side
        grid = slope[: rows * side, : columns * side].reshape(rows, side, columns, side)
        cells = grid.swapaxes(1, 2).reshape(rows, columns, -1)
        y, x = np.divmod(cells.argmax(axis=2), side)
        self._y = y = (4 + y + side * np.arange(rows)[:, None]).ravel()
        self._x = x = (4 + x + side * np.arange(columns)).ravel()
        self.are_spread = (cells.max(axis=2) > _LEAST_SLOPE).any(axis=0).mean() > _LEAST_SPAN

        self._middle, self._radius = np.array([width, height]) / 2, max(width, height) / 2
        u, v = (x - width / 2) / self._radius, (y - height / 2) / self._radius
        gx, gy = across[y, x], down[y, x]
        self._effects = np.array([gx, gy, gx * u + gy * v, gy * u - gx * v, np.ones(len(x))])
        self._slopes = np.hypot(gx, gy)
        self._places = np.array([x, y, np.ones(len(x))])
        self._values = grey[y, x]

    def fitted(self, grey: FloatArray, pose: FloatArray, covered: BoolArray | None) -> FloatArray:
        """The pose near `pose` under which `grey` looks most like the picture."""
        free = 1.0 if covered is None else ~covered[self._y, self._x]
        for _ in range(_ROUNDS):
            x, y = (pose @ self._places).astype(np.float32)[:, None]
            seen = cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
            errors = seen - self._values
            # What a move of a pixel or so cannot explain is someone passing.
            weights = free / (1 + (errors / (2 + self._slopes)) ** 2) ** 2 / (1 + self._slopes / 4)
            weighted = self._effects * weights
            # Damped, so that nothing slides along a scene whose edges all run one way.
            curvature = weighted @ self._effects.T + np.diag([20, 20, 40, 40, 1])
            right, down, zoom, roll, _ = -np.linalg.solve(curvature, weighted @ errors)
            turn = np.array([[zoom, -roll], [roll, zoom]]) / self._radius
            pose = pose + np.column_stack([turn, np.array([right, down]) - turn @ self._middle])
            if max(abs(right), abs(down), abs(zoom), abs(roll)) < 0.1:
                break
        return pose


def _coarse_to_fine(image: ByteArray) -> list[FloatArray]:
    fine = cv2.blur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32), (3, 3))
    return [np.asarray(cv2.blur(fine, (7, 7)), np.float32), np.asarray(fine, np.float32)]
