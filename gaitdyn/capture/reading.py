"""From files to walks."""

import math
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Unpack

from gaitdyn.base.paths import as_path, named_errors
from gaitdyn.capture.camera import Update, follow
from gaitdyn.capture.rig import Rig
from gaitdyn.capture.trace import Trace
from gaitdyn.errors import InputError, LostCameraWarning, NoWalkError
from gaitdyn.sources.options import ReadingOptions, Sources, clocks, setups
from gaitdyn.sources.passage_files import SUFFIX, read_passage
from gaitdyn.sources.recording import detections
from gaitdyn.walk import Walk, by_camera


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
        A video, a folder of photographs or masks, a stack of masks, or a kept passage.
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
    paths = {camera: as_path(source) for camera, source in by_camera(sources).items()}
    own = setups(paths, {"fps": fps, **options})
    if [path.suffix for path in paths.values()] == [SUFFIX] and not traces:
        ((only, path),) = paths.items()
        yield read_passage(path, only)
        return
    names = {camera: str(path) for camera, path in paths.items()}
    rig = Rig(names, clocks(options.get("offsets_s"), paths))

    def updates(camera: str, path: Path) -> Iterator[Update]:
        with named_errors(f"camera {camera}: {path}" if camera else path):
            trace = (traces or {}).get(camera)
            seen = detections(path, own[camera], trace.repeated if trace else None)
            yield from follow(seen, own[camera], str(path), trace)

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
        yield from rig.add(camera, update)
    if len(lost) == len(paths):
        kind = NoWalkError if all(isinstance(each, NoWalkError) for each in lost) else InputError
        raise kind("\n".join(map(str, lost)))
    for cause in lost:
        warnings.warn(str(cause), LostCameraWarning, stacklevel=3)
