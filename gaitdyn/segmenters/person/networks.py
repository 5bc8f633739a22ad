"""Runs BlazePose's two networks under LiteRT."""

import os
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np

from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.base.parallel import thread_count
from gaitdyn.segmenters.person.files import DETECTOR, LANDMARKER, read_network
from gaitdyn.segmenters.person.poses import Crop, Pose

_DETECTOR_PX = 224
_LANDMARKER_PX = 256

# The detector's grids: cells along a side, and anchors in each cell.
_GRIDS = (28, 2), (14, 2), (7, 6)

# Fewer grey levels than this are not stretched further, or noise would be.
_LEAST_RANGE = 64

# More threads would mostly wait for each other. Their number does not change the results.
_MOST_THREADS = 2

# The detector's score that a detection must exceed.
_LEAST_SCORE = 0.4

# Two detections within this `Crop.gap` are of one body.
_SAME_BODY = 0.2


def detect(image: ByteArray, crop: Crop, known: Sequence[Pose]) -> list[Crop]:
    """Crops for the people within a crop, beside those `known`. The detector goes by heads."""
    pixels = _as_input(_without(known, image, crop, _DETECTOR_PX)) * 2 - 1
    offsets, logits = _run(DETECTOR, pixels)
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
    shown = _without(known, image, crop, _LANDMARKER_PX)
    columns = slice(None, None, -1 if mirror else 1)
    pixels = np.ascontiguousarray(_as_input(shown)[:, columns])
    marks, presence, logits, *_ = _run(LANDMARKER, pixels)
    shares = marks.reshape(-1, 5)[:, :2] / _LANDMARKER_PX
    if mirror:
        shares[:, 0] = 1 - shares[:, 0]
    return Pose(
        crop=crop,
        presence=presence.item(),
        points=crop.to_frame(shares),
        logits=logits[0, :, columns, 0],
    )


class _Interpreters(threading.local):
    """An interpreter holds its tensors, so each thread has its own."""

    def __init__(self) -> None:
        self.made: dict[tuple[str, int], Any] = {}


_interpreters = _Interpreters()
_starting = threading.Lock()


def _run(name: str, pixels: FloatArray) -> list[FloatArray]:
    key = name, min(thread_count(), _MOST_THREADS)
    if key not in _interpreters.made:
        _interpreters.made[key] = _interpreter(*key)
    network = _interpreters.made[key]
    network.set_tensor(network.get_input_details()[0]["index"], pixels[None])
    network.invoke()
    return [network.get_tensor(each["index"]) for each in network.get_output_details()]


def _interpreter(name: str, threads: int) -> Any:
    content = read_network(name)
    from ai_edge_litert.interpreter import Interpreter

    network = Interpreter(model_content=content, num_threads=threads)
    # LiteRT announces its delegate on the process's standard error, and has no setting for that.
    with _starting, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        shown = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            network.allocate_tensors()
        finally:
            os.dup2(shown, 2)
            os.close(shown)
    return network


@cache
def _anchors() -> FloatArray:
    """Each anchor's place, as shares of the side."""
    grids = ((np.indices((n, n))[::-1].reshape(2, -1).T + 0.5) / n for n, _ in _GRIDS)
    return np.vstack([grid.repeat(n, axis=0) for grid, (_, n) in zip(grids, _GRIDS, strict=True)])


def _without(known: Sequence[Pose], image: ByteArray, crop: Crop, size: int) -> ByteArray:
    """A crop with some people painted over, or the network would turn to them again."""
    shown = crop.of(image, size)
    taken = np.zeros((size, size), np.uint8)
    for pose in known:
        if crop.overlaps(pose.crop):
            taken |= pose.mask_in(crop, size)
    if not taken.any():
        return shown
    taken = np.asarray(cv2.dilate(taken, np.ones((5, 5), np.uint8)), np.uint8)
    # The blurred surroundings, which have no outline of their own.
    free = np.float32(1) - taken[::4, ::4, None].repeat(3, axis=2)
    colours, weights = (cv2.GaussianBlur(x, (0, 0), 4) for x in (shown[::4, ::4] * free, free))
    paint = cv2.resize(cv2.convertScaleAbs(colours / (weights + 1e-6)), (size, size))
    return np.where(taken[..., None], paint, shown).astype(np.uint8)


def _as_input(image: ByteArray) -> FloatArray:
    """Red, green and blue from 0 to 1. A dim crop is stretched, or its legs would be lost."""
    sample = image[::6, ::6]
    below = np.bincount(sample[sample.any(axis=2)].ravel(), minlength=256).cumsum()
    low, high = np.searchsorted(below, [0.005 * below[-1], 0.99 * below[-1]])
    levels = (np.arange(256) - low) / max(high - low, _LEAST_RANGE)
    return np.asarray(
        cv2.LUT(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), levels.clip(0, 1).astype("f4"))
    )


def _sigmoid(logits: FloatArray) -> FloatArray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
