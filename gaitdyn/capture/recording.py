"""Opens one camera's recording, of whatever kind, as a run of detections."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from gaitdyn.arrays import AnyArray, ByteArray
from gaitdyn.capture.folders import is_image, numbered_frames, visible_entries
from gaitdyn.capture.images import DamagedImageError, read_frames, read_image, read_stack
from gaitdyn.capture.scene_model import median_picture
from gaitdyn.capture.segmenting import Detection, Segmenter, detect, shrink
from gaitdyn.capture.video import LEAST_INTERVAL_S, VIDEO_SUFFIXES, Frame, Video
from gaitdyn.errors import InputError
from gaitdyn.limits import MIN_FPS
from gaitdyn.parallel import read_ahead
from gaitdyn.progress import progress
from gaitdyn.silhouettes import binary_mask
from gaitdyn.silhouettes.bodies import find_bodies
from gaitdyn.silhouettes.masks import is_two_toned
from gaitdyn.walk import checked_stack

_EMPTY_SCENE_FRAMES = 25


def detections(
    path: Path, fps: float, empty_scene: Path | None = None, segmenter: Segmenter | None = None
) -> Iterator[Detection]:
    """What each frame shows, of a video, a folder of photographs or masks, or a `.npy` stack."""
    if not path.exists():
        raise InputError("no such file or folder.")
    if path.is_dir():
        files = _frame_files(path, fps)
        if segmenter is None and _are_masks(files):
            return _of_masks(progress(read_frames(files), path.name, len(files)), fps)
        frames = _photographs(progress(read_frames(files, cv2.IMREAD_COLOR), path.name), fps)
    elif path.suffix.lower() == ".npy":
        return _of_masks(enumerate(checked_stack(read_stack(path))), fps)
    elif is_image(path):
        raise InputError("one image cannot show a walk. Give the folder that holds the frames.")
    else:
        video = Video(path)
        thinning = np.ceil(video.fps * LEAST_INTERVAL_S)
        frames = progress(video.frames(), path.name, int(video.length / thinning) or None)
    shrunk = shrink(frames, segmenter)
    # A user's function stays on the user's thread.
    return detect(shrunk if segmenter else read_ahead(shrunk), read_empty_scene(empty_scene))


def read_empty_scene(path: Path | None) -> ByteArray | None:
    """The scene with nobody in it, from a picture or from the start of a video."""
    if path is None:
        return None
    with named_errors(f"the empty scene {path}"):
        if not path.exists():
            raise InputError("no such file.")
        if is_image(path):
            return read_image(path, cv2.IMREAD_COLOR)
        frames = islice(shrink(Video(path).frames()), _EMPTY_SCENE_FRAMES)
        return median_picture(np.stack([frame.picture for frame in frames]))


@contextmanager
def named_errors(source: object) -> Iterator[None]:
    """Start the message of any input error with the source's name."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}.") from error
    except InputError as error:
        raise type(error)(f"{source}: {error}") from error.__cause__


def _of_masks(masks: Iterable[tuple[int, AnyArray]], fps: float) -> Iterator[Detection]:
    for number, image in masks:
        mask = binary_mask(image)
        yield Detection(number / fps, find_bodies(mask), mask)


def _photographs(images: Iterable[tuple[int, AnyArray]], fps: float) -> Iterable[Frame]:
    given_s = -np.inf
    for number, image in images:
        if number / fps - given_s >= LEAST_INTERVAL_S:
            given_s = number / fps
            yield Frame(given_s, image)


def _frame_files(folder: Path, fps: float) -> list[tuple[int, Path]]:
    entries = visible_entries(folder)
    inner = [each for each in entries if each.is_dir() or each.suffix.lower() in VIDEO_SUFFIXES]
    if inner and not any(map(is_image, entries)):
        held = "folders" if inner[0].is_dir() else "videos"
        raise InputError(f"it holds {held}, not images. Give one of them, such as {inner[0]}.")
    files = numbered_frames(entries)
    numbers = np.array([number for number, _ in files], float)
    step = np.median(np.diff(numbers)) if len(numbers) > 1 else 1
    if fps / step < MIN_FPS:
        raise InputError(
            f"frame numbers rise by {step:g}, which at {fps:g} a second is too slow to show a "
            "walk. Set fps to the count of frame numbers in one second."
        )
    return files


def _are_masks(files: Sequence[tuple[int, Path]]) -> bool:
    votes = []
    for _, path in files[:: max(1, len(files) // 5)]:
        try:
            votes.append(is_two_toned(read_image(path)))
        except DamagedImageError:
            continue  # reading proper reports it
    return 2 * sum(votes) >= len(votes)
