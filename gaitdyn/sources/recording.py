"""Opens one camera's recording, of whatever kind, as timed images."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray
from gaitdyn.base.progress import progress
from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.silhouettes.masks import binary_mask, is_mask
from gaitdyn.sources.bursts import LEAST_INTERVAL_S
from gaitdyn.sources.folders import is_image, timed_frames, visible_entries
from gaitdyn.sources.images import DamagedImageError, read_image
from gaitdyn.sources.options import DEFAULT_FPS, Setup
from gaitdyn.sources.passage_files import NO_FRAMES, SUFFIX
from gaitdyn.sources.stacks import ONE_IMAGE, STACK_SUFFIXES, read_stack
from gaitdyn.sources.video import VIDEO_SUFFIXES, Frame, Video


class Recording:
    """A video, a folder of photographs or masks, or a stack of masks.

    Attributes
    ----------
    frames : iterable of Frame
        As stored. They can be gone through once.
    are_masks : bool
    setup : Setup
        What is still to be done to the frames.
    problems : list of GaitWarning
        What was lost, once the frames have been read.
    """

    frames: Iterable[Frame]

    def __init__(self, path: Path, setup: Setup) -> None:
        if not path.exists():
            raise InputError("no such file or folder.")
        if path.suffix == SUFFIX:
            raise InputError(NO_FRAMES)
        self.setup = setup
        self.problems: list[GaitWarning] = []
        fps = setup.fps or DEFAULT_FPS
        entries = visible_entries(path) if path.is_dir() else []
        path = _only_stack(entries) or path
        if path.is_dir():
            files = timed_frames(entries, fps)
            self.are_masks = not callable(setup.segmenter) and _are_masks(files)
            self.frames = progress(self._images(files), path.name, len(files))
        elif path.suffix.lower() in STACK_SUFFIXES:
            self.are_masks = True
            self.frames = (Frame(n / fps, mask) for n, mask in enumerate(read_stack(path)))
        elif is_image(path):
            raise InputError(ONE_IMAGE)
        else:
            video = Video(path, setup)
            thinning = math.ceil((setup.fps or video.fps) * LEAST_INTERVAL_S)
            self.are_masks = False
            self.frames = progress(video.frames(), path.name, video.length // thinning or None)
            self.setup = video.setup
            self.problems = video.problems

    def _images(self, files: Sequence[tuple[float, Path]]) -> Iterator[Frame]:
        """A few damaged ones leave a gap."""
        flags = cv2.IMREAD_UNCHANGED if self.are_masks else cv2.IMREAD_COLOR
        damaged = []
        for time_s, path in files:
            try:
                yield Frame(time_s, read_image(path, flags))
            except DamagedImageError:
                damaged.append(path)
                if len(damaged) > len(files) / 4:
                    raise
        if damaged:
            message = f"{damaged[0]} is damaged and was left out ({len(damaged)} in all)."
            self.problems.append(GaitWarning(message))


def pictures(path: Path, setup: Setup) -> Iterator[Frame]:
    """A recording's whole upright frames, in which a walk's boxes lie. Masks are white on black."""
    recording = Recording(path, replace(setup, region=None))
    image: AnyArray
    for time_s, image in recording.frames:
        if recording.are_masks:
            image = cv2.cvtColor(binary_mask(image) * np.uint8(255), cv2.COLOR_GRAY2BGR)
        yield Frame(time_s, recording.setup.framed(image))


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
