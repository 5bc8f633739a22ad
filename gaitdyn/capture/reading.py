"""From files to walks: a loop over each camera's frames."""

import math
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from gaitdyn.base.parallel import read_ahead
from gaitdyn.base.paths import Source, named_errors
from gaitdyn.capture.camera import Camera
from gaitdyn.capture.rig import Rig, Update
from gaitdyn.capture.trace import Trace
from gaitdyn.errors import GaitWarning, InputError, LostCameraWarning, NoWalkError, warned
from gaitdyn.segmenters.detection import Detection
from gaitdyn.segmenters.person import is_installed
from gaitdyn.sources.options import Options, ReadingOptions, Setup, Sources
from gaitdyn.sources.passage_files import SUFFIX, read_passage
from gaitdyn.sources.recording import Recording, clips_of
from gaitdyn.sources.runs import Clip, as_clip
from gaitdyn.sources.video import BrokenVideoError
from gaitdyn.walk import SCENE, Walk, by_camera

# Decoding goes on while a frame is looked at.
_FRAMES_AHEAD = 8

# A passage that was still going this near a break in the video is not whole.
_BEFORE_BREAK_S = 0.3

_PERSON_HINT = "The person model copes with more, such as a treadmill: use --segmenter person."


def read_walks(
    sources: Sources,
    fps: float | Mapping[str, float] | None = None,
    **options: Unpack[ReadingOptions],
) -> list[Walk]:
    """One walk for each passage in a recording, or in one recording for each camera.

    Every option takes one value for all cameras, or a mapping from camera name to value.

    Parameters
    ----------
    sources : path, or mapping of camera name to path
        A video, a folder of one camera's videos, a folder of photographs or masks, a stack of
        masks, or a kept passage.
    fps : float, optional
        Frames per second, in place of a video's own times. For folders and stacks it counts frame
        numbers, and is 25 by default.
    segmenter : "scene", "person" or callable
        What cuts the bodies out: the scene model (the default), the person model, or a function
        from a frame (height, width, 3), in blue, green and red, to a mask of the people in it.
    empty_scene : path, optional
        For the scene model: a picture or a video of the scene with nobody in it.
    pixel_aspect : float, optional
        A stored pixel's width over its height: 2 if the recorder keeps half the width.
    rotate : int, optional
        Degrees to turn the picture clockwise, in steps of 90.
    region : four ints, optional
        The left, top, width and height of the only part of the upright picture to look at.
    snapshots : bool
        Whether each walk gets a picture of its walker, for a `Keeper`.
    offsets_s : mapping of camera name to float, optional
        When each camera started, in seconds on any common clock; 0 for those not named.
        Without it, the passages and their steps align the cameras.

    Returns
    -------
    list of Walk
        In the order of their start. A passage that only some cameras saw has only their views.

    Raises
    ------
    GaitError
        If no camera can be read and shows a walk. One that is lost gives a `GaitWarning`.
    """
    return in_order(iter_walks(sources, fps, **options))


def in_order(found: Iterable[Walk]) -> list[Walk]:
    """Walks by their start, if one clock times them all, and otherwise as they came."""
    walks = list(found)
    one_clock = len({walk.cameras[0] for walk in walks}) == 1
    return sorted(walks, key=lambda walk: walk.start_s) if one_clock else walks


def iter_walks(
    sources: Sources,
    fps: float | Mapping[str, float] | None = None,
    *,
    traces: Mapping[str, Trace] | None = None,
    **options: Unpack[ReadingOptions],
) -> Iterator[Walk]:
    """`read_walks` one at a time, each as it ends, in memory that does not grow with the video."""
    named: dict[str, Source] = by_camera(sources)
    setups = Options({"fps": fps, **options}).setups(named)
    yield from warned(read_rig(named, setups, traces=traces))


def read_rig(
    sources: Mapping[str, Source],
    setups: Mapping[str, Setup],
    *,
    traces: Mapping[str, Trace] | None = None,
    stop: threading.Event | None = None,
) -> Iterator[Walk | GaitWarning]:
    """`iter_walks`, with its problems among the walks. At `stop`, the files end at once."""
    paths = {camera: as_clip(source) for camera, source in sources.items()}
    if [Path(path).suffix for path in paths.values()] == [SUFFIX] and not traces:
        ((only, path),) = paths.items()
        yield read_passage(Path(path), only)
        return
    offsets_s = {camera: setups[camera].offset_s for camera in paths}
    rig = Rig({camera: str(path) for camera, path in paths.items()}, offsets_s)

    def updates(camera: str, path: Clip) -> Iterator[Update | GaitWarning]:
        with named_errors(f"camera {camera}: {path}" if camera else path):
            yield from _updates(path, setups[camera], (traces or {}).get(camera), stop)

    cameras = {camera: updates(camera, path) for camera, path in paths.items()}
    lost: list[InputError] = []
    while (camera := rig.laggard()) is not None:
        try:
            update = next(cameras[camera])
        except InputError as error:
            # A path that leads nowhere is a slip of the hand, not a camera that failed.
            if len(paths) == 1 or not os.path.lexists(paths[camera]):
                raise
            lost.append(error)
            update = Update([], math.inf)
        if isinstance(update, GaitWarning):
            yield update
        else:
            yield from rig.add(camera, update)
    if len(lost) == len(paths):
        kind = NoWalkError if all(isinstance(each, NoWalkError) for each in lost) else InputError
        raise kind("\n".join(map(str, lost)))
    yield from (LostCameraWarning(str(cause)) for cause in lost)


def detections(path: Path, setup: Setup) -> Iterator[Detection]:
    """What each frame shows, as far as the recording can be read."""
    tap = _Tap()
    with suppress(InputError):
        for _ in _updates(path, setup, tap, None):
            yield from tap.seen
            tap.seen.clear()
    yield from tap.seen


class _Tap(Trace):
    def __init__(self) -> None:
        super().__init__()
        self.seen: list[Detection] = []

    def saw(self, detection: Detection) -> None:
        self.seen.append(detection)


def _updates(
    source: Clip, setup: Setup, trace: Trace | None, stop: threading.Event | None
) -> Iterator[Update | GaitWarning]:
    """One for each frame, and one at the end. It is an error if no clip has a passage."""
    start_s = 0.0
    has_passage = False
    idle: list[InputError] = []
    unusable: list[InputError] = []
    for clip in clips_of(source):
        recording = None
        try:
            with nullcontext() if clip is source else named_errors(Path(clip).name):
                recording = Recording(clip, setup, start_s)
                yield from _of_clip(recording, clip, setup, trace, stop)
            has_passage = True
        except NoWalkError as error:
            # A recorder saves many a file without a walk.
            idle.append(error)
        except InputError as error:
            unusable.append(error)
        if stop and stop.is_set():
            yield Update([], math.inf)
            return
        start_s = recording.end_s if recording else start_s
    if not has_passage:
        raise (unusable or idle)[0]
    yield from (GaitWarning(f"{source}: {error}") for error in unusable)
    yield Update([], math.inf)


def _of_clip(
    recording: Recording,
    clip: Clip,
    setup: Setup,
    trace: Trace | None,
    stop: threading.Event | None,
) -> Iterator[Update | GaitWarning]:
    """With a camera of its own, so that nobody is followed from one clip into the next."""
    camera = Camera(recording.setup, trace=trace)
    yield from camera.problems
    push = camera.push_mask if recording.are_masks else camera.push
    frames = recording.frames
    if not recording.are_masks:
        frames = read_ahead(frames, _FRAMES_AHEAD)
    count = 0
    broken = None
    try:
        for time_s, image in frames:
            if stop and stop.is_set():
                yield Update(camera.finish(), camera.time_s)
                return
            passages = push(image, time_s)
            count += len(passages)
            yield Update(passages, camera.settled_s)
    except BrokenVideoError as error:
        broken = error
    yield from recording.problems

    passages = camera.finish()
    if broken:
        passages = [each for each in passages if each.end_s < camera.time_s - _BEFORE_BREAK_S]
        if not (count or passages):
            raise InputError(f"{broken} No passage before that is whole. Copy it again.")
        yield GaitWarning(f"{clip}: {broken} The whole passages before that are used.")
    if not (count or passages):
        why = _why_no_walk(camera, setup, None if trace else Path(clip))
        raise NoWalkError("\n".join(filter(None, [why, recording.unread])))
    if recording.unread:
        yield GaitWarning(f"{clip}: {recording.unread}")
    yield from camera.new_warnings(clip)
    yield Update(passages, camera.time_s)


def _why_no_walk(camera: Camera, setup: Setup, to_inspect: Path | None) -> str:
    hints = [camera.why_no_walk()]
    if camera.segmenter == SCENE:
        hints.append(_PERSON_HINT)
    if to_inspect and camera.segmenter:
        hints.append(f"To see what it saw: gaitdyn inspect {to_inspect}")
        if camera.segmenter == SCENE and is_installed():
            hints.append("--segmenter scene")
        if replace(setup, segmenter=SCENE, offset_s=None, snapshots=False) != Setup():
            hints.append("(with the same options)")
    return " ".join(hints)
