"""Opens one camera's recording, of whatever kind, as timed images."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray
from gaitdyn.base.progress import progress
from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.silhouettes.masks import binary_mask, is_mask
from gaitdyn.sources.bursts import LEAST_INTERVAL_S
from gaitdyn.sources.folders import is_image, playlist_among, timed_frames, visible_entries
from gaitdyn.sources.images import DamagedImageError, read_image
from gaitdyn.sources.options import DEFAULT_FPS, Setup
from gaitdyn.sources.passage_files import NO_FRAMES, SUFFIX
from gaitdyn.sources.stacks import ONE_IMAGE, STACK_SUFFIXES, are_single_masks, read_stack
from gaitdyn.sources.video import VIDEO_SUFFIXES, Frame, Video

#: What detectors write, by suffix.
ANNOTATIONS = {".txt": "text, such as YOLO's boxes or polygons", ".json": "JSON, such as COCO's"}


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
        path = playlist_among(entries) or _only_stack(entries) or path
        if path.suffix.lower() == ".mpd":
            raise InputError(f"DASH cannot be read. Join its parts: ffmpeg -i {path} -c copy a.mp4")
        _refuse_annotations(entries if path.is_dir() else [path])
        if path.is_dir():
            files = timed_frames(entries, fps)
            samples = _samples(files)
            self.are_masks = not callable(setup.segmenter) and _are_masks(samples)
            self.frames = progress(self._images(files, samples), path.name, len(files))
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

    def _images(
        self, files: Sequence[tuple[float, Path]], samples: Sequence[AnyArray]
    ) -> Iterator[Frame]:
        """A few damaged ones leave a gap."""
        flags = cv2.IMREAD_UNCHANGED if self.are_masks else cv2.IMREAD_COLOR
        levels = None
        # A thermal camera uses a sliver of its 16 bits, which 8 would round away.
        if not self.are_masks and any(each.dtype == np.uint16 for each in samples):
            flags |= cv2.IMREAD_ANYDEPTH
            colours = [np.atleast_3d(each)[..., :3] for each in samples]
            used = min(each.min() for each in colours), max(each.max() for each in colours)
            levels = np.interp(np.arange(2**16), used, (0, 255)).round().astype(np.uint8)
        damaged = []
        for time_s, path in files:
            try:
                image = read_image(path, flags)
                yield Frame(time_s, image if levels is None else levels[image])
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


def _refuse_annotations(files: Sequence[Path]) -> None:
    kinds = {ANNOTATIONS.get(each.suffix.lower()) for each in files}
    if kinds and None not in kinds:
        raise InputError(
            f"it is {min(map(str, kinds))}, and not a video or masks. Give the video itself, or "
            "draw each frame's outlines as a mask."
        )


def _only_stack(entries: Sequence[Path]) -> Path | None:
    """OpenGait keeps each recording's pickle in a folder of its own."""
    if any(map(is_image, entries)):
        return None
    if are_single_masks(entries):
        raise InputError(
            "it holds an array for each frame. Stack them into one file of the shape "
            "(frames, height, width), as numpy.save(path, numpy.stack(masks)) does."
        )
    suffixes = STACK_SUFFIXES | VIDEO_SUFFIXES
    inner = [each for each in entries if each.is_dir() or each.suffix.lower() in suffixes]
    if len(inner) == 1 and inner[0].suffix.lower() in STACK_SUFFIXES and inner[0].is_file():
        return inner[0]
    if inner:
        is_video = inner[0].suffix.lower() in VIDEO_SUFFIXES
        held = "folders" if inner[0].is_dir() else "videos" if is_video else "stacks"
        raise InputError(f"it holds {held}, not images. Give one of them, such as {inner[0]}.")
    return None


def _are_masks(samples: Sequence[AnyArray]) -> bool:
    return 2 * sum(map(is_mask, samples)) >= len(samples)


def _samples(files: Sequence[tuple[float, Path]]) -> list[AnyArray]:
    samples = []
    for _, path in files[:: max(1, len(files) // 5)]:
        with suppress(DamagedImageError):  # reading proper reports it
            samples.append(read_image(path))
    return samples
