"""Opens one camera's recording, of whatever kind, as timed images."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray
from gaitdyn.base.progress import progress
from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.silhouettes.masks import binary_mask, is_mask
from gaitdyn.sources.bursts import LEAST_INTERVAL_S
from gaitdyn.sources.folders import (
    has_fragments,
    is_image,
    playlist_among,
    timed_frames,
    visible_entries,
)
from gaitdyn.sources.images import DamagedImageError, read_image
from gaitdyn.sources.options import DEFAULT_FPS, Setup
from gaitdyn.sources.passage_files import NO_FRAMES, SUFFIX
from gaitdyn.sources.runs import Clip, Run, is_video, runs_of
from gaitdyn.sources.stacks import ONE_IMAGE, STACK_SUFFIXES, are_single_masks, read_stack
from gaitdyn.sources.video import VIDEO_SUFFIXES, Frame, Video

#: What detectors write, by suffix.
ANNOTATIONS = {".txt": "text, such as YOLO's boxes or polygons", ".json": "JSON, such as COCO's"}

# With fewer images than this, and as many again for each clip, a folder holds previews, not frames.
_LEAST_FRAMES = 4


class Recording:
    """A video or a run of them, a folder of photographs or masks, or a stack of masks.

    Parameters
    ----------
    start_s : float
        Added to the times of videos.

    Attributes
    ----------
    frames : iterable of Frame
        As stored. They can be gone through once.
    are_masks : bool
    setup : Setup
        What is still to be done to the frames.
    end_s : float
        When the frame would be due that follows those that have been read, of videos.
    unread : str
        As in a `Video`.
    problems : list of GaitWarning
        What was lost, once the frames have been read.
    """

    frames: Iterable[Frame]

    def __init__(self, clip: Clip, setup: Setup, start_s: float = 0.0) -> None:
        path = Path(clip)
        if not path.exists():
            raise InputError("no such file or folder.")
        if path.suffix == SUFFIX:
            raise InputError(NO_FRAMES)
        self.setup = setup
        self.end_s = start_s
        self.unread = ""
        self.problems: list[GaitWarning] = []
        fps = setup.fps or DEFAULT_FPS
        entries = visible_entries(path) if path.is_dir() else []
        path = playlist_among(entries) or _only_stack(entries) or path
        if path.suffix.lower() == ".mpd":
            raise InputError(f"DASH cannot be read. Join its parts: ffmpeg -i {path} -c copy a.mp4")
        if path.is_dir() and has_fragments(entries):
            raise InputError(
                "it holds parts of HLS or DASH, but not their playlist. Add that, or join the "
                "parts into one .mp4 file: the one named init first, then the others in order."
            )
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
            self.are_masks = False
            self.setup = video.setup
            self.unread = video.unread
            run = clip if isinstance(clip, Run) else Run((path,), (0,))
            self.frames = self._videos(run, video, setup)

    def _videos(self, run: Run, first: Video, setup: Setup) -> Iterator[Frame]:
        """On one clock."""
        videos = chain([first], (Video(file, setup) for file in run.files[1:]))
        for file, overlap, video in zip(run.files, run.overlaps, videos, strict=True):
            fps = setup.fps or video.fps
            thinning = math.ceil(fps * LEAST_INTERVAL_S)
            frames = progress(video.frames(), file.name, video.length // thinning or None)
            start_s = self.end_s
            try:
                for number, (own_s, image) in enumerate(islice(frames, overlap, None)):
                    if number == 0 and video is not first:
                        start_s -= own_s
                    self.end_s = start_s + own_s + thinning / fps
                    yield Frame(round(start_s + own_s, 6), image)
            finally:
                self.problems += video.problems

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


def clips_of(source: Clip) -> Iterator[Clip]:
    """The runs in a folder of videos. Anything else is one clip."""
    entries = visible_entries(source) if isinstance(source, Path) and source.is_dir() else []
    videos = [] if is_one_recording(entries) else list(filter(is_video, entries))
    if videos:
        yield from runs_of(videos)
    else:
        yield source


def is_one_recording(entries: Sequence[Path]) -> bool:
    """Whether a folder holds frames or a playlist's parts, and not recordings with previews."""
    if playlist_among(entries) or has_fragments(entries) or are_single_masks(entries):
        return True
    clips = sum(is_recording(each) and not is_image(each) for each in entries)
    return sum(map(is_image, entries)) >= _LEAST_FRAMES * (1 + clips)


def is_recording(file: Path) -> bool:
    """Whether a file is named like a whole recording."""
    return file.suffix.lower() in {SUFFIX, *STACK_SUFFIXES, *VIDEO_SUFFIXES}


def pictures(source: Clip, setup: Setup) -> Iterator[Frame]:
    """A recording's whole upright frames, in which a walk's boxes lie. Masks are white on black.

    It goes as far as each clip can be read.
    """
    start_s = 0.0
    image: AnyArray
    for clip in clips_of(source):
        with suppress(InputError):
            recording = Recording(clip, replace(setup, region=None), start_s)
            for time_s, image in recording.frames:
                if recording.are_masks:
                    image = cv2.cvtColor(binary_mask(image) * np.uint8(255), cv2.COLOR_GRAY2BGR)
                start_s = recording.end_s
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
    inner = [each for each in entries if each.is_dir() or each.suffix.lower() in STACK_SUFFIXES]
    if len(inner) == 1 and inner[0].is_file():
        return inner[0]
    if inner:
        held = "folders" if inner[0].is_dir() else "stacks"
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
