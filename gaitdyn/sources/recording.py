"""Opens one camera's recording, of whatever kind, as a run of detections."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, starmap
from pathlib import Path

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray, ByteArray
from gaitdyn.base.parallel import read_ahead
from gaitdyn.base.paths import named_errors
from gaitdyn.base.progress import progress
from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.segmenters.scene.model import median_picture
from gaitdyn.segmenters.segmenting import Detection, detect
from gaitdyn.segmenters.shots import shots
from gaitdyn.silhouettes.bodies import find_bodies
from gaitdyn.silhouettes.masks import binary_mask, is_mask, label_mask
from gaitdyn.sources.folders import is_image, timed_frames, visible_entries
from gaitdyn.sources.images import DamagedImageError, read_frames, read_image
from gaitdyn.sources.options import DEFAULT_FPS, Setup
from gaitdyn.sources.passage_files import NO_FRAMES, SUFFIX
from gaitdyn.sources.stacks import ONE_IMAGE, STACK_SUFFIXES, read_stack
from gaitdyn.sources.video import LEAST_INTERVAL_S, VIDEO_SUFFIXES, Frame, Video
from gaitdyn.walk import PERSON, SCENE

_EMPTY_SCENE_FRAMES = 25

# Decoding goes on while a scene model is fitted or a passage is named, as far as memory allows.
_SHOTS_AHEAD, _LARGE_SHOTS_AHEAD = 128, 8


def detections(
    path: Path, setup: Setup, on_repeat: Callable[[float], None] | None = None
) -> Iterator[Detection]:
    """What each frame shows, of a video, a folder of photographs or masks, or a stack of masks."""
    images, are_masks, left_to_do = _opened(path, setup)
    if are_masks:
        return _of_masks(images, setup)
    prepared = shots(starmap(Frame, images), left_to_do, on_repeat)
    # A user's function stays on the user's thread. The networks get their own, for each camera.
    if not callable(setup.segmenter):
        are_large = setup.segmenter == PERSON or setup.snapshots
        prepared = read_ahead(prepared, _LARGE_SHOTS_AHEAD if are_large else _SHOTS_AHEAD)
    found = detect(prepared, setup.segmenter, read_empty_scene(setup))
    return read_ahead(found, _LARGE_SHOTS_AHEAD) if setup.segmenter == PERSON else found


def pictures(path: Path, setup: Setup) -> Iterator[Frame]:
    """A recording's whole upright frames, in which a walk's boxes lie. Masks are white on black."""
    images, are_masks, left_to_do = _opened(path, replace(setup, region=None))
    for time_s, image in images:
        if are_masks:
            image = cv2.cvtColor(binary_mask(image) * np.uint8(255), cv2.COLOR_GRAY2BGR)
        yield Frame(time_s, left_to_do.framed(image))


def _opened(path: Path, setup: Setup) -> tuple[Iterable[tuple[float, AnyArray]], bool, Setup]:
    """The timed images, whether they are masks, and what is still to be done to them."""
    if not path.exists():
        raise InputError("no such file or folder.")
    if path.suffix == SUFFIX:
        raise InputError(NO_FRAMES)
    fps = setup.fps or DEFAULT_FPS
    if path.is_dir():
        entries = visible_entries(path)
        if stack := _only_stack(entries):
            return _opened(stack, setup)
        files = timed_frames(entries, fps)
        are_masks = not callable(setup.segmenter) and _are_masks(files)
        flags = cv2.IMREAD_UNCHANGED if are_masks else cv2.IMREAD_COLOR
        images = progress(read_frames(files, flags), path.name, len(files))
        return images if are_masks else _thinned(images), are_masks, setup
    if path.suffix.lower() in STACK_SUFFIXES:
        return ((n / fps, mask) for n, mask in enumerate(read_stack(path))), True, setup
    if is_image(path):
        raise InputError(ONE_IMAGE)
    video = Video(path, setup)
    thinning = np.ceil((setup.fps or video.fps) * LEAST_INTERVAL_S)
    frames = progress(video.frames(), path.name, int(video.length / thinning) or None)
    return frames, False, video.setup


def read_empty_scene(setup: Setup) -> ByteArray | None:
    """The scene with nobody in it, from a picture or from the start of a video."""
    if (path := setup.empty_scene) is None:
        return None
    if setup.segmenter == PERSON:
        message = f"{path} is not used: the person model needs no empty scene."
        warnings.warn(message, GaitWarning, stacklevel=2)
    with named_errors(f"the empty scene {path}"):
        if not path.exists():
            raise InputError("no such file.")
        if is_image(path):
            return setup.framed(read_image(path, cv2.IMREAD_COLOR))
        video = Video(path, replace(setup, segmenter=SCENE))
        start = shots(islice(video.frames(), _EMPTY_SCENE_FRAMES), video.setup)
        return median_picture(np.stack([shot.picture for shot in start]))


def _of_masks(masks: Iterable[tuple[float, AnyArray]], setup: Setup) -> Iterator[Detection]:
    for time_s, image in masks:
        mask = setup.framed(label_mask(image), is_mask=True)
        yield Detection(time_s, find_bodies(mask), mask)


def _thinned(images: Iterable[tuple[float, AnyArray]]) -> Iterable[Frame]:
    given_s = -np.inf
    for time_s, image in images:
        if time_s - given_s >= LEAST_INTERVAL_S:
            given_s = time_s
            yield Frame(time_s, image)


def _only_stack(entries: Sequence[Path]) -> Path | None:
    """OpenGait keeps each recording's pickle in a folder of its own."""
    if any(map(is_image, entries)):
        return None
    suffixes = STACK_SUFFIXES | VIDEO_SUFFIXES
    inner = [each for each in entries if each.is_dir() or each.suffix.lower() in suffixes]
    if len(inner) == 1 and inner[0].suffix.lower() in STACK_SUFFIXES and inner[0].is_file():
        return inner[0]
    if inner:
        is_video = inner[0].suffix.lower() in VIDEO_SUFFIXES
        held = "folders" if inner[0].is_dir() else "videos" if is_video else "stacks"
        raise InputError(f"it holds {held}, not images. Give one of them, such as {inner[0]}.")
    return None


def _are_masks(files: Sequence[tuple[float, Path]]) -> bool:
    votes = []
    for _, path in files[:: max(1, len(files) // 5)]:
        try:
            votes.append(is_mask(read_image(path)))
        except DamagedImageError:
            continue  # reading proper reports it
    return 2 * sum(votes) >= len(votes)
