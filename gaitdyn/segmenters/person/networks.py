"""Runs BlazePose's two networks under LiteRT."""

import os
import threading
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, ByteArray, FloatArray
from gaitdyn.segmenters.person.files import DETECTOR, LANDMARKER, read_network
from gaitdyn.segmenters.person.landmarker import SIDE_PX, WIDTH_PX, Landmarker, cut_down
from gaitdyn.segmenters.person.poses import Crop, Pose

_DETECTOR_PX = 224

# The detector's grids: cells along a side, and anchors in each cell.
_GRIDS = (28, 2), (14, 2), (7, 6)

# Fewer grey levels than this are not stretched further, or noise would be.
_LEAST_RANGE = 64

# Stretching leaves black clothes grey, and the network then takes them for the floor. So a dim
# crop's shadows are deepened again, by an exponent that follows the level of its highlights.
_HIGHLIGHTS = 90, 150
_EXPONENTS = 1.8, 1.0

# The detector's score that a detection must exceed.
_LEAST_SCORE = 0.4

# Two detections within this `Crop.gap` are of one body.
_SAME_BODY = 0.2


def detect(image: ByteArray, crop: Crop, known: Sequence[Pose]) -> list[Crop]:
    """Crops for the people within a crop, beside those `known`. The detector goes by heads."""
    shown = _without(known, image, crop, _DETECTOR_PX, _DETECTOR_PX)
    offsets, logits = _run(DETECTOR, cv2.cvtColor(shown, cv2.COLOR_BGR2RGB), 2 * _levels(shown) - 1)
    scores = _sigmoid(logits.ravel())
    found: list[Crop] = []
    for anchor in np.argsort(-scores)[: np.count_nonzero(scores > _LEAST_SCORE)]:
        circle = _anchors()[anchor] + offsets[0, anchor, 4:8].reshape(2, 2) / _DETECTOR_PX
        body = Crop.around(*crop.to_frame(circle))
        if body.side > 1 and all(body.gap(other) > _SAME_BODY for other in found):
            found.append(body)
    return found


def pose_in(image: ByteArray, crop: Crop, mirror: bool, known: Sequence[Pose]) -> Pose:
    """The landmarks and mask of the body in the middle of a crop, maybe as seen in a mirror."""
    shown = _without(known, image, crop, SIDE_PX, WIDTH_PX)
    facing = cv2.flip(shown, 1) if mirror else shown
    bordered = cv2.copyMakeBorder(facing, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    marks, presence, features = _run(LANDMARKER, bordered, _levels(shown))
    logits = _core.mask_logits(0, features[0], _landmarker().blocks, _landmarker().last)
    marks = marks.reshape(-1, 5)
    shares = marks[:, :2] / SIDE_PX
    if mirror:
        shares[:, 0] = 1 - shares[:, 0]
    return Pose(
        crop=crop,
        presence=presence.item(),
        points=crop.to_frame(shares),
        visibility=_sigmoid(marks[:, 3]),
        logits=np.asarray(cv2.flip(logits, 1), np.float32) if mirror else logits,
    )


@cache
def _landmarker() -> Landmarker:
    return cut_down(read_network(LANDMARKER))


class _Network:
    """On one thread: a second would save a quarter of the time, and spin for the rest."""

    def __init__(self, content: bytes) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._interpreter = Interpreter(model_content=content, num_threads=1)
        # LiteRT announces its delegate on standard error, and has no setting for that.
        with _starting, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            shown = os.dup(2)
            os.dup2(nowhere.fileno(), 2)
            try:
                self._interpreter.allocate_tensors()
            finally:
                os.dup2(shown, 2)
                os.close(shown)
        self._input = self._interpreter.tensor(self._interpreter.get_input_details()[0]["index"])
        self._outputs = [each["index"] for each in self._interpreter.get_output_details()]

    def run(self, image: AnyArray, levels: FloatArray) -> list[FloatArray]:
        """On an image of bytes, and what each byte stands for."""
        cv2.LUT(image, levels, self._input()[0])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


class _Interpreters(threading.local):
    """An interpreter holds its tensors, so each thread has its own."""

    def __init__(self) -> None:
        self.made: dict[str, _Network] = {}


_interpreters = _Interpreters()
_starting = threading.Lock()


def _run(name: str, image: AnyArray, levels: FloatArray) -> list[FloatArray]:
    if name not in _interpreters.made:
        # Read even where it is edited already, so that a missing file is always reported.
        content = read_network(name)
        if name == LANDMARKER:
            # Cameras that start together would each edit it, and hold each other up.
            with _starting:
                content = _landmarker().content
        _interpreters.made[name] = _Network(content)
    return _interpreters.made[name].run(image, levels)


@cache
def _anchors() -> FloatArray:
    """Each anchor's place, as shares of the side."""
    grids = ((np.indices((n, n))[::-1].reshape(2, -1).T + 0.5) / n for n, _ in _GRIDS)
    return np.vstack([grid.repeat(n, axis=0) for grid, (_, n) in zip(grids, _GRIDS, strict=True)])


def _without(
    known: Sequence[Pose], image: ByteArray, crop: Crop, size: int, width: int
) -> ByteArray:
    """A crop with some people painted over, or the network would turn to them again."""
    shown = crop.of(image, size, width)
    taken = np.zeros((size, width), np.uint8)
    for pose in known:
        if crop.overlaps(pose.crop):
            taken |= pose.mask_in(crop, size, width)
    if not taken.any():
        return shown
    taken = np.asarray(cv2.dilate(taken, np.ones((5, 5), np.uint8)), np.uint8)
    # The blurred surroundings, which have no outline of their own.
    free = np.float32(1) - taken[::4, ::4, None].repeat(3, axis=2)
    colours, weights = (cv2.GaussianBlur(x, (0, 0), 4) for x in (shown[::4, ::4] * free, free))
    paint = cv2.resize(cv2.convertScaleAbs(colours / (weights + 1e-6)), (width, size))
    return np.asarray(cv2.copyTo(paint, taken, shown), np.uint8)


def _levels(image: ByteArray) -> FloatArray:
    """Each byte's value from 0 to 1. A dim crop is stretched, or its legs would be lost."""
    sample = np.ascontiguousarray(image[::6, ::6]).reshape(-1, 3)
    counts = np.bincount(sample.ravel(), minlength=256)
    # Black lies beyond the frame.
    counts[0] -= 3 * np.count_nonzero(sample[:, 0] | sample[:, 1] | sample[:, 2] == 0)
    below = counts.cumsum()
    low, high = np.searchsorted(below, [0.005 * below[-1], 0.99 * below[-1]]).tolist()
    levels = (np.arange(256, dtype=np.float32) - low) / max(high - low, _LEAST_RANGE)
    return np.clip(levels, 0, 1) ** np.interp(high, _HIGHLIGHTS, _EXPONENTS).item()


def _sigmoid(logits: FloatArray) -> FloatArray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
