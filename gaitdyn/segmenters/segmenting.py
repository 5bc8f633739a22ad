"""From shots to the bodies in each, by whichever segmenter."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple

import cv2
import numpy as np

from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.errors import InputError
from gaitdyn.segmenters.motion import Motion
from gaitdyn.segmenters.person import Follower, bodies_of
from gaitdyn.segmenters.person.poses import Crop
from gaitdyn.segmenters.scene.model import RunningGaussian
from gaitdyn.segmenters.shots import BLACK, LEAST_HEIGHT_PX, Shot, resized
from gaitdyn.silhouettes import SIZE, Body, binary_mask, find_bodies
from gaitdyn.silhouettes.masks import is_mask
from gaitdyn.sources.video import BrokenVideoError
from gaitdyn.walk import CUSTOM, MASKS, PERSON, SCENE

# The scene is first estimated from this many frames, spread over this much of the start.
_SAMPLES, _LOOK_AHEAD_S = 25, 6.0

# In pixels of the shrunk frame. Lenses and codecs smear the outermost ones.
_EDGE_PX = 1.5

_SNAPSHOT_PX = 240

# Where colours are sampled, in a normalized frame: four bands from shoulders to knees.
_COLOUR_ROWS = np.linspace(11, 47, 20).round().astype(int).reshape(4, 5, 1)
_COLOUR_COLUMNS = np.arange(20, 44)
_COLOUR_PLACES = (SIZE * _COLOUR_ROWS + _COLOUR_COLUMNS).reshape(4, 1, -1)


class Detection(NamedTuple):
    """What one frame shows.

    Attributes
    ----------
    bodies : list of Body
    mask : uint8 ndarray
        Of the whole frame, at any size, and 0 on the scene.
    segmenter : str
        As in `Walk.segmenter`.
    picture : uint8 ndarray or None
        The shrunk frame. Recordings of masks have none.
    scale : float
        Source pixels to one of the bodies'.
    clip : int
        Rises at every cut.
    """

    time_s: float
    bodies: list[Body]
    mask: ByteArray
    segmenter: str = MASKS
    picture: ByteArray | None = None
    scale: float = 1.0
    clip: int = 0


def detect(
    shots: Iterable[Shot], segmenter: object, empty_scene: ByteArray | None = None
) -> Iterator[Detection]:
    """The bodies in each frame. Every clip starts afresh."""
    for _, clip in groupby(shots, key=lambda shot: shot.clip):
        for first in clip:
            rest = chain([first], clip)  # noqa: B031
            if first.mask is not None:
                yield from (_of_mask(s, s.mask, CUSTOM) for s in rest if s.mask is not None)
            # Black frames at the start say nothing of the scene, nor of whether these are masks.
            elif first.picture.max() < BLACK:
                name = PERSON if segmenter == PERSON else SCENE
                yield _of_mask(first, np.zeros_like(first.grey), name)
            elif segmenter != PERSON:
                yield from _by_scene_model(rest, empty_scene)
                empty_scene = None  # the scene has changed since
            elif _is_black_and_white(first.picture):
                yield _of_black_and_white(first)
            else:
                yield from _by_person_model(rest)


def _by_person_model(shots: Iterable[Shot]) -> Iterator[Detection]:
    follower, motion = Follower(), Motion()
    for shot in shots:
        poses = follower.poses(shot.sharpest, shot.time_s, motion.changed(shot.grey, shot.time_s))
        bodies, mask = bodies_of(poses, (len(shot.sharpest), shot.width), shot.grey.shape)
        yield _detection(shot, bodies, mask, PERSON, 1.0)


def _by_scene_model(shots: Iterator[Shot], empty_scene: ByteArray | None) -> Iterator[Detection]:
    """Until the model is lost. The first come only once `_LOOK_AHEAD_S` have been read."""
    start: deque[Shot] = deque()
    broken = None
    try:
        for shot in shots:
            start.append(shot._replace(image=None))  # seconds of those would fill the memory
            if shot.time_s - start[0].time_s >= _LOOK_AHEAD_S:
                break
    except BrokenVideoError as error:
        broken = error
    model = _scene_model(start, empty_scene)
    for shot in chain((start.popleft() for _ in range(len(start))), shots):
        if model is None:
            yield _of_black_and_white(shot)
            continue
        yield _of_mask(shot, model.mask(shot.picture, shot.time_s), SCENE)
        if model.is_lost and not start:
            break
    if broken:
        raise broken


def _scene_model(start: Sequence[Shot], scene: ByteArray | None) -> RunningGaussian | None:
    """None if the frames are masks already."""
    chosen = np.unique(np.linspace(0, len(start) - 1, _SAMPLES).round().astype(int))
    samples = [start[index].picture for index in chosen]
    if all(map(_is_black_and_white, samples)):
        return None
    height, width = samples[0].shape[:2]
    if scene is not None:
        if abs(math.log(scene.shape[0] * width / (scene.shape[1] * height))) > 0.03:
            raise InputError("the empty scene has another shape. Take it with the same camera.")
        scene = resized(scene, (width, height))
    return RunningGaussian(samples, scene)


def _is_black_and_white(picture: ByteArray) -> bool:
    extreme = (picture < BLACK) | (picture > 255 - BLACK)
    return bool(extreme.mean() > 0.9) and is_mask(picture[..., 1])


def _of_black_and_white(shot: Shot) -> Detection:
    return _of_mask(shot, binary_mask((shot.picture[..., 1] > 127).view(np.uint8)), MASKS)


def _of_mask(shot: Shot, mask: ByteArray, segmenter: str) -> Detection:
    zoom = mask.shape[1] / shot.picture.shape[1]
    bodies = [
        body
        for body in find_bodies(mask)
        if max(body.height, body.right - body.left) >= LEAST_HEIGHT_PX * zoom
    ]
    for body in bodies:
        width, margin_px = body.scene[1], _EDGE_PX * zoom
        body.left = 0 if body.left <= margin_px else body.left
        body.right = width if body.right >= width - margin_px else body.right
    return _detection(shot, bodies, mask, segmenter, shot.width / mask.shape[1])


def _detection(
    shot: Shot, bodies: list[Body], mask: ByteArray, segmenter: str, scale: float
) -> Detection:
    for body in bodies:
        body.colours = _colours(body, shot.picture)
        if shot.takes_snapshots and not body.fault:
            body.snapshot = _snapshot(body, shot.sharpest)
    return Detection(shot.time_s, bodies, mask, segmenter, shot.picture, scale, shot.clip)


def _snapshot(body: Body, image: ByteArray) -> bytes:
    zoom, side = len(image) / body.scene[0], _SNAPSHOT_PX
    crop = Crop(zoom * body.centre_x, zoom * (body.top + body.bottom) / 2, 1.2 * zoom * body.height)
    upright = crop.of(image, side)[:, side // 8 : -side // 8]
    return cv2.imencode(".jpg", upright, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def _colours(body: Body, picture: ByteArray) -> FloatArray:
    """The mean colour of each band of the body, against the brightness of the whole picture."""
    (height, width), step = picture.shape[:2], body.height / len(body.frame)
    y = (body.top + step * (_COLOUR_ROWS + 0.5)) * height / body.scene[0]
    x = (body.centre_x + step * (_COLOUR_COLUMNS - 31.5)) * width / body.scene[1]
    places = y.astype(int).clip(0, height - 1) * width + x.astype(int).clip(0, width - 1)
    seen = picture.reshape(-1, 3).take(places.reshape(len(y), -1), axis=0)
    covered = (body.frame.take(_COLOUR_PLACES) > 200).astype(float)
    means = (covered @ seen)[:, 0] / (covered.sum(axis=2) + 1e-6)
    return means / (sum(cv2.mean(picture[::12, ::12])) / 3 + 1)
