"""From files to walks."""

import math
import os
import warnings
from collections.abc import Iterator, Mapping
from numbers import Real
from pathlib import Path

from gaitdyn.capture.following import Update, follow
from gaitdyn.capture.recording import detections, named_errors
from gaitdyn.capture.rigs import Rig
from gaitdyn.capture.segmenting import Segmenter
from gaitdyn.capture.trace import Trace
from gaitdyn.capture.video import is_url, without_secrets
from gaitdyn.errors import InputError, LostCameraWarning, NoWalkError
from gaitdyn.limits import check_fps
from gaitdyn.names import camera_label
from gaitdyn.walk import Walk, by_camera, each_camera, rate_of

Source = str | os.PathLike[str]
Sources = Source | Mapping[str, Source]


def read_walks(
    sources: Sources,
    fps: float | Mapping[str, float] = 25.0,
    *,
    empty_scene: Sources | None = None,
    segmenter: Segmenter | None = None,
    offsets_s: Mapping[str, float] | None = None,
) -> list[Walk]:
    """One walk for each passage in a recording, or in one recording for each camera.

    Parameters
    ----------
    sources : path, or mapping of camera name to path
        A video, a folder of numbered photographs or masks, or a `.npy` stack of masks.
    fps : float, or mapping of camera name to float
        Frame numbers per second, for folders and stacks. A video has its own times.
    empty_scene : path, or mapping of camera name to path, optional
        A picture or a video of the scene with nobody in it.
    segmenter : callable, optional
        From a frame (height, width, 3), in blue, green and red, to a mask of the people in it.
        It replaces the scene model.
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
    walks = list(
        iter_walks(sources, fps, empty_scene=empty_scene, segmenter=segmenter, offsets_s=offsets_s)
    )
    one_clock = len({walk.cameras[0] for walk in walks}) == 1
    return sorted(walks, key=lambda walk: walk.start_s) if one_clock else walks


def iter_walks(
    sources: Sources,
    fps: float | Mapping[str, float] = 25.0,
    *,
    empty_scene: Sources | None = None,
    segmenter: Segmenter | None = None,
    offsets_s: Mapping[str, float] | None = None,
    traces: Mapping[str, Trace] | None = None,
) -> Iterator[Walk]:
    """`read_walks` one at a time, each as it ends, in memory that does not grow with the video."""
    paths = {camera: as_path(source) for camera, source in by_camera(sources).items()}
    scenes = empty_scenes(empty_scene, paths)
    check_segmenter(segmenter)
    rig = Rig({camera: str(path) for camera, path in paths.items()}, clocks(offsets_s, paths))

    rates = each_camera(lambda camera, _: _checked_rate(camera, fps), paths)

    def updates(camera: str, path: Path) -> Iterator[Update]:
        with named_errors(f"camera {camera}: {path}" if camera else path):
            seen = detections(path, rates[camera], scenes.get(camera), segmenter)
            yield from follow(seen, str(path), (traces or {}).get(camera))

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


def as_path(source: object) -> Path:
    """`source` as a path, or an error that says what was expected."""
    if not isinstance(source, str | os.PathLike) or not os.fspath(source) or "\0" in str(source):
        raise InputError(f"expected a path, not {without_secrets(repr(source)):.60}.")
    if is_url(str(source)):
        shown = without_secrets(str(source))
        raise InputError(f"{shown}: expected a file, not a stream. To follow one: gaitdyn watch")
    return Path(source)


def empty_scenes(given: Sources | None, cameras: Mapping[str, object]) -> dict[str, Path]:
    """Each camera's picture of the empty scene, where it has one."""
    if given is None:
        return {}
    if not isinstance(given, Mapping) and len(cameras) > 1:
        raise InputError("say which camera the empty scene is from, as in CAMERA=PATH.")
    named = given if isinstance(given, Mapping) else dict.fromkeys(cameras, given)
    scenes: dict[str, Source] = by_camera(named)
    _check_cameras("an empty scene", scenes, cameras)
    return {camera: as_path(source) for camera, source in scenes.items()}


def clocks(
    offsets_s: Mapping[str, float] | None, cameras: Mapping[str, object]
) -> dict[str, float] | None:
    """Known offsets, checked and completed with zeros."""
    if offsets_s is None:
        return None
    if not isinstance(offsets_s, Mapping) or not all(
        isinstance(value, Real) and math.isfinite(value) for value in offsets_s.values()
    ):
        raise InputError("offsets must be a number of seconds for each camera's name.")
    given: dict[str, float] = by_camera(offsets_s) if offsets_s else {}
    _check_cameras("an offset", given, cameras)
    return {camera: float(given.get(camera, 0)) for camera in cameras} if given else None


def check_segmenter(segmenter: object) -> None:
    """Refuse a segmenter that cannot be called."""
    if segmenter is not None and not callable(segmenter):
        raise InputError("the segmenter must be a function from a frame to a mask.")


def _checked_rate(camera: str, fps: float | Mapping[str, float]) -> float:
    check_fps(rate := rate_of(camera, fps))
    return rate


def _check_cameras(what: str, given: Mapping[str, object], cameras: Mapping[str, object]) -> None:
    if unknown := sorted(given.keys() - cameras.keys()):
        raise InputError(
            f"there is {what} for camera {camera_label(unknown[0])}, but the cameras are "
            f"{', '.join(map(camera_label, cameras))}."
        )
