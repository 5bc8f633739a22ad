"""From timed frames to the bodies in each."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np

from gaitdyn.arrays import AnyArray, ByteArray, FloatArray
from gaitdyn.capture.scene_model import RunningGaussian
from gaitdyn.capture.video import BrokenVideoError, Frame
from gaitdyn.errors import InputError
from gaitdyn.silhouettes import Body, binary_mask
from gaitdyn.silhouettes.bodies import find_bodies
from gaitdyn.silhouettes.masks import is_two_toned

#: From a frame (height, width, 3), in blue, green and red, to a mask of the people in it.
Segmenter = Callable[[ByteArray], AnyArray]

# Larger frames are shrunk by a whole factor: 1080p becomes 480 x 270.
_WORKING_PIXELS = 140_000

# The scene is first estimated from this many frames, spread over this much of the start.
_SAMPLES, _LOOK_AHEAD_S = 25, 6.0

_BLACK = 16

# In pixels of the shrunk frame. Lenses and codecs smear the outermost ones.
_LEAST_HEIGHT_PX, _EDGE_PX = 24, 1.5

# Where colours are sampled, as shares of the body's box: four bands from shoulders to knees.
_COLOUR_ROWS, _COLOUR_COLUMNS = np.linspace(0.18, 0.74, 20).reshape(4, 5), np.arange(24) / 24


class Detection(NamedTuple):
    """What one frame shows.

    Attributes
    ----------
    time_s : float
    bodies : list of Body
        In the mask's pixels.
    mask : uint8 ndarray
    picture : uint8 ndarray or None
        The shrunk frame. Recordings of masks have none.
    scale : float
        Source pixels to one of the mask's.
    """

    time_s: float
    bodies: list[Body]
    mask: ByteArray
    picture: ByteArray | None = None
    scale: float = 1.0


class Shrunk(NamedTuple):
    """A frame at the working size, its width in the source, and its mask if that is known."""

    time_s: float
    picture: ByteArray
    source_width: int
    mask: ByteArray | None


def shrink(frames: Iterable[Frame], segmenter: Segmenter | None = None) -> Iterator[Shrunk]:
    """Frames at one working size. A user's segmenter sees them before they are shrunk."""
    size = None
    for time_s, image in frames:
        height, width = image.shape[:2]
        if min(height, width) < _LEAST_HEIGHT_PX:
            raise InputError(f"frames of {width} x {height} pixels are too small to show a walk.")
        factor = math.ceil(math.sqrt(height * width / _WORKING_PIXELS))
        size = size or (max(width // factor, 8), max(height // factor, 8))
        mask = None if segmenter is None else _users_mask(segmenter, image)
        yield Shrunk(time_s, _resized(image, size), width, mask)


def detect(frames: Iterable[Shrunk], empty_scene: ByteArray | None = None) -> Iterator[Detection]:
    """The bodies in each frame. The first come only once `_LOOK_AHEAD_S` have been read."""
    rest = iter(frames)
    start: deque[Shrunk] = deque()
    broken = None
    try:
        for frame in rest:
            # Black frames at the start say nothing of the scene, nor of whether these are masks.
            if not start and frame.mask is None and frame.picture.max() < _BLACK:
                yield _detection(frame, np.zeros(frame.picture.shape[:2], np.uint8))
                continue
            start.append(frame)
            if frame.mask is not None or frame.time_s - start[0].time_s >= _LOOK_AHEAD_S:
                break
    except BrokenVideoError as error:
        broken = error
    if start:
        mask_of = _masker(start, empty_scene)
        for frame in chain((start.popleft() for _ in range(len(start))), rest):
            yield _detection(frame, mask_of(frame) if frame.mask is None else frame.mask)
    if broken:
        raise broken


def _masker(start: Sequence[Shrunk], scene: ByteArray | None) -> Callable[[Shrunk], ByteArray]:
    chosen = np.unique(np.linspace(0, len(start) - 1, _SAMPLES).round().astype(int))
    samples = [start[index].picture for index in chosen]
    black_and_white = all(
        np.mean((each < _BLACK) | (each > 255 - _BLACK)) > 0.9 for each in samples
    )
    if start[0].mask is not None or (black_and_white and all(map(is_two_toned, samples))):
        return lambda frame: binary_mask((frame.picture[..., 1] > 127).view(np.uint8))
    height, width = samples[0].shape[:2]
    if scene is not None:
        if abs(math.log(scene.shape[0] * width / (scene.shape[1] * height))) > 0.03:
            raise InputError("the empty scene has another shape. Take it with the same camera.")
        scene = _resized(scene, (width, height))
    model = RunningGaussian(samples, scene)
    return lambda frame: model.mask(frame.picture, frame.time_s)


def _users_mask(segmenter: Segmenter, image: ByteArray) -> ByteArray:
    mask = segmenter(image)
    try:
        return binary_mask(mask)
    except InputError as error:
        raise InputError(f"the segmenter did not return a mask: {error}") from error


def _resized(image: ByteArray, size: tuple[int, int]) -> ByteArray:
    if image.shape[1::-1] == size:
        return image
    # This averages only four pixels for each, and is several times quicker than averaging all.
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_LINEAR))


def _detection(frame: Shrunk, mask: ByteArray) -> Detection:
    zoom = mask.shape[1] / frame.picture.shape[1]
    bodies = [
        replace(_at_edges(body, _EDGE_PX * zoom), colours=_colours(body, mask, frame.picture))
        for body in find_bodies(mask)
        if body.height >= _LEAST_HEIGHT_PX * zoom
    ]
    return Detection(frame.time_s, bodies, mask, frame.picture, frame.source_width / mask.shape[1])


def _at_edges(body: Body, margin_px: float) -> Body:
    width = body.scene[1]
    left = 0 if body.left <= margin_px else body.left
    return replace(body, left=left, right=width if body.right >= width - margin_px else body.right)


def _colours(body: Body, mask: ByteArray, picture: ByteArray) -> FloatArray:
    """The mean colour of each band of the body, against the brightness of the whole picture."""
    rows = body.top + body.height * _COLOUR_ROWS
    columns = body.left + (body.right - body.left) * _COLOUR_COLUMNS
    y, x = rows[..., None].astype(int), columns.astype(int)
    covered = mask[y, x][..., None]
    seen = picture[y * picture.shape[0] // mask.shape[0], x * picture.shape[1] // mask.shape[1]]
    means = (seen * covered).sum(axis=(1, 2)) / (covered.sum(axis=(1, 2)) + 1e-6)
    return means / (picture[::12, ::12].mean() + 1)
