"""From shots to the bodies in each, by whichever segmenter."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from gaitdyn.base.arrays import ByteArray
from gaitdyn.base.paths import named_errors
from gaitdyn.errors import InputError
from gaitdyn.segmenters.detection import Detection, in_mask, of_bodies
from gaitdyn.segmenters.motion import Motion
from gaitdyn.segmenters.person import Follower, bodies_of
from gaitdyn.segmenters.scene.model import RunningGaussian
from gaitdyn.segmenters.scene.pictures import median_picture
from gaitdyn.segmenters.shots import BLACK, Shot, Shots
from gaitdyn.silhouettes.masks import binary_mask, is_mask
from gaitdyn.sources.folders import is_image
from gaitdyn.sources.images import read_image
from gaitdyn.sources.options import Segmenter, Setup
from gaitdyn.sources.video import Video
from gaitdyn.walk import CUSTOM, MASKS, PERSON, SCENE

# The scene is first estimated from some samples, which are spread over a clip's first seconds.
_SAMPLES = 25
_LOOK_AHEAD_S = 6.0


class Detector:
    """One camera's segmenter. It starts afresh with every clip."""

    def __init__(self, segmenter: Segmenter, empty_scene: ByteArray | None) -> None:
        self._segmenter = segmenter
        self._empty_scene = empty_scene
        self._clip = 0
        self._model: _ByScene | _ByPerson | None = None

    def push(self, shot: Shot) -> Iterator[Detection]:
        """What this shot shows, and any that were held back. The scene model holds its first."""
        if shot.clip != self._clip:
            yield from self.finish()
            self._clip = shot.clip
        elif self._model and self._model.is_lost:
            self._model = None
        if self._model:
            yield from self._model.push(shot)
        elif shot.mask is not None:
            yield in_mask(shot, shot.mask, CUSTOM)
        elif shot.picture.max() < BLACK:
            # Black frames at the start say nothing of the scene, nor of whether these are masks.
            name = PERSON if self._segmenter == PERSON else SCENE
            yield in_mask(shot, np.zeros_like(shot.grey), name)
        elif self._segmenter != PERSON:
            self._model = _ByScene(self._scene_for(shot))
            yield from self._model.push(shot)
        elif _is_black_and_white(shot.picture):
            yield _of_black_and_white(shot)
        else:
            self._model = _ByPerson()
            yield from self._model.push(shot)

    def finish(self) -> Iterator[Detection]:
        """What the shots show that are still held back."""
        model, self._model = self._model, None
        if isinstance(model, _ByScene):
            yield from model.catch_up()

    def _scene_for(self, shot: Shot) -> ByteArray | None:
        """The empty scene serves once. When the model starts again, the scene has changed."""
        if (scene := self._empty_scene) is None:
            return None
        height, width = shot.grey.shape
        is_other_shape = abs(math.log(scene.shape[0] * width / (scene.shape[1] * height))) > 0.03
        if is_other_shape and not _is_black_and_white(shot.picture):
            raise InputError("the empty scene has another shape. Take it with the same camera.")
        self._empty_scene = None
        return np.asarray(cv2.resize(scene, (width, height)))


class _ByPerson:
    is_lost = False

    def __init__(self) -> None:
        self._follower = Follower()
        self._motion = Motion()

    def push(self, shot: Shot) -> Iterator[Detection]:
        changed = self._motion.changed(shot.grey, shot.time_s)
        poses = self._follower.poses(shot.sharpest, shot.time_s, changed)
        bodies, mask = bodies_of(poses, (len(shot.sharpest), shot.width), shot.grey.shape)
        yield of_bodies(shot, bodies, mask, PERSON, scale=1.0)


class _ByScene:
    def __init__(self, empty_scene: ByteArray | None) -> None:
        self._empty_scene = empty_scene
        self._held: deque[Shot] = deque()
        self._has_started = False
        self._scene: RunningGaussian | None = None

    @property
    def is_lost(self) -> bool:
        return bool(self._scene and self._scene.is_lost)

    def push(self, shot: Shot) -> Iterator[Detection]:
        self._held.append(shot if self._has_started else shot._replace(image=None))
        if self._has_started or shot.time_s - self._held[0].time_s >= _LOOK_AHEAD_S:
            yield from self.catch_up()

    def catch_up(self) -> Iterator[Detection]:
        if not self._has_started:
            self._has_started = True
            self._scene = _scene_model(self._held, self._empty_scene)
        while self._held:
            shot = self._held.popleft()
            if self._scene:
                yield in_mask(shot, self._scene.mask(shot.picture, shot.grey, shot.time_s), SCENE)
            else:
                yield _of_black_and_white(shot)


def read_empty_scene(path: Path, setup: Setup) -> ByteArray:
    """The scene with nobody in it, from a picture or from the start of a video."""
    with named_errors(f"the empty scene {path}"):
        if not path.exists():
            raise InputError("no such file.")
        if is_image(path):
            return setup.framed(read_image(path, cv2.IMREAD_COLOR))
        video = Video(path, replace(setup, segmenter=SCENE))
        shots = Shots(video.setup)
        start = (shots.push(image, time_s) for time_s, image in islice(video.frames(), _SAMPLES))
        return median_picture(np.stack([shot.picture for shot in start if shot]))


def _scene_model(start: Sequence[Shot], empty_scene: ByteArray | None) -> RunningGaussian | None:
    """None if the frames are masks already."""
    chosen = np.unique(np.linspace(0, len(start) - 1, _SAMPLES).round().astype(int))
    samples = [start[index].picture for index in chosen]
    if all(map(_is_black_and_white, samples)):
        return None
    return RunningGaussian(samples, empty_scene)


def _is_black_and_white(picture: ByteArray) -> bool:
    extreme = (picture < BLACK) | (picture > 255 - BLACK)
    return bool(extreme.mean() > 0.9) and is_mask(picture[..., 1])


def _of_black_and_white(shot: Shot) -> Detection:
    return in_mask(shot, binary_mask((shot.picture[..., 1] > 127).view(np.uint8)), MASKS)
