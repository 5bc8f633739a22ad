"""Names people in frames that a program captures itself."""

import math
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Unpack

import numpy as np

from gaitdyn.base.arrays import AnyArray, ByteArray
from gaitdyn.base.limits import check_frame_size
from gaitdyn.base.names import UNNAMED, camera_label, clean_name
from gaitdyn.capture.camera import Camera
from gaitdyn.errors import GaitWarning, InputError, warned
from gaitdyn.gallery import Gallery
from gaitdyn.matching.methods import find_method
from gaitdyn.silhouettes.masks import MIN_SIDE
from gaitdyn.silhouettes.passages import Passage
from gaitdyn.site.answering import Method, Passing
from gaitdyn.site.live_rig import Found, LiveRig
from gaitdyn.site.order import FRAMES, MASKS, Order
from gaitdyn.site.tracks import Tracks
from gaitdyn.sources.options import Options, ReadingOptions
from gaitdyn.walk import Walk


class Monitor:
    """Takes each camera's frames or masks, and answers for the passages as they end.

    It starts no thread of its own, and may be called from several. An error refuses one frame,
    and changes nothing.

    Parameters
    ----------
    gallery : Gallery
        It may be empty, and may change meanwhile.
    rigs : mapping of str to sequence of str, optional
        Cameras that watch one path on one clock, under a name of your choice. Any other camera is
        followed apart.
    method : str or Recognizer, optional
    fps, **options
        Those of `read_walks`. The segmenter is the gallery's by default. With `fps`, a camera's
        frames are counted from its first, in place of their own times.

    Examples
    --------
    >>> from gaitdyn.synthetic import Person, render_walk
    >>> monitor = Monitor(Gallery())
    >>> for number, mask in enumerate(render_walk(Person.random(0), frames=50)):
    ...     ended = monitor.push_mask("door", number / 25, mask, track=7)
    >>> [(walk.track, len(walk), found.reason) for walk, found in monitor.finish()]
    [(7, 50, 'nobody is enrolled yet')]
    """

    def __init__(
        self,
        gallery: Gallery,
        rigs: Mapping[str, Sequence[str]] | None = None,
        method: Method = None,
        *,
        fps: float | Mapping[str, float] | None = None,
        **options: Unpack[ReadingOptions],
    ) -> None:
        if not isinstance(gallery, Gallery):
            raise InputError("expected a Gallery first, as in Monitor(Gallery(path)).")
        self._tracks = Tracks(gallery, find_method(method))
        self._options = Options({**options, "fps": fps}, gallery.segmenter)
        self._inputs: dict[str, _Input] = {}
        self._lock = threading.Lock()
        for cameras in _checked_rigs(rigs):
            self._add(cameras)

    def push(self, camera: str, time_s: float, frame: ByteArray) -> list[Passing]:
        """Take a frame, and return the passages that have just ended, as (walk, found).

        Parameters
        ----------
        time_s : float
            When it was taken, in seconds on any clock. A camera's times must not fall.
        frame : uint8 ndarray of shape (height, width, 3)
            In blue, green and red. It is not kept, so its buffer may be used again.
        """
        _check_frame(frame)
        return self._take(camera, time_s, FRAMES, None, lambda chain, s: chain.push(frame, s))

    def push_mask(
        self, camera: str, time_s: float, mask: AnyArray, track: Hashable = None
    ) -> list[Passing]:
        """`push` for a mask from your own segmenter. Give an empty one while nobody is in view.

        Parameters
        ----------
        mask : ndarray of shape (height, width)
            Of everyone in view or, with a `track`, of one person: whole, or cropped to the body.
        track : hashable, optional
            Your tracker's id for that person. Their passages are answered together.
        """
        try:
            hash(track)
        except TypeError as error:
            kind = type(track).__name__
            raise InputError(f"a track's id is a number or text, not a {kind}.") from error
        # The crop of someone who is just coming into view.
        is_sliver = (
            isinstance(mask, np.ndarray) and mask.ndim == 2 and 0 < min(mask.shape) < MIN_SIDE
        )
        if is_sliver and track is not None:
            mask = np.zeros((MIN_SIDE, MIN_SIDE), np.uint8)
        return self._take(
            camera, time_s, MASKS, track, lambda chain, s: chain.push_mask(mask, s, track)
        )

    def finish(self, camera: str | None = None) -> list[Passing]:
        """The passages that are still open, in one camera or in all. Those then start afresh."""
        with self._lock:
            names = list(self._inputs) if camera is None else [_camera_name(camera)]
            chosen = {name: self._inputs[name] for name in names if name in self._inputs}
            unused = sorted(self._options.cameras - self._inputs.keys()) if camera is None else []
        found: Found = [
            GaitWarning(f"there are options for camera {name}, which has been given nothing.")
            for name in unused
        ]
        for name, own in chosen.items():
            with own.lock:
                found += own.rig.finish(name)
                own.order = Order()
        passings = list(warned(self._answers(found)))
        self._tracks.forget(chosen)
        return passings

    def _take(
        self,
        camera: str,
        time_s: float,
        kind: str,
        track: Hashable,
        step: Callable[[Camera, float], list[Passage]],
    ) -> list[Passing]:
        camera = _camera_name(camera)
        if not (isinstance(time_s, Real) and math.isfinite(time_s)):
            raise InputError(f"a frame's time is a number of seconds, not {time_s!r:.40}.")
        with self._lock:
            if camera not in self._inputs:
                self._add([camera])
            own = self._inputs[camera]
        with own.lock:
            try:
                order = own.order.after(float(time_s), kind, track, own.fps)
                used_s = order.counted_s if own.fps else order.spread.time_s
                found = own.rig.push(camera, used_s, lambda chain: step(chain, used_s))
            except InputError as error:
                raise type(error)(f"camera {camera_label(camera)}: {error}") from error.__cause__
            if order.frames > own.order.frames and not own.fps:
                found += order.doubts(camera)
            own.order = order
        return list(warned(self._answers(found))) if found else []

    def _add(self, cameras: Sequence[str]) -> None:
        among = len(self._inputs) + len(cameras)
        setups = {camera: self._options.setup(camera, among) for camera in cameras}
        rig = LiveRig({camera: camera for camera in cameras}, setups, exact=True)
        self._inputs |= {camera: _Input(rig, setups[camera].fps) for camera in cameras}
        list(warned(rig.problems))

    def _answers(self, found: Found) -> Iterable[Passing | GaitWarning]:
        for each in found:
            yield from self._tracks.passings(each) if isinstance(each, Walk) else [each]


@dataclass(eq=False)
class _Input:
    rig: LiveRig
    fps: float | None
    order: Order = field(default_factory=Order)
    lock: threading.Lock = field(default_factory=threading.Lock)


def _camera_name(camera: str) -> str:
    return UNNAMED if isinstance(camera, str) and not camera else clean_name(camera, "camera")


def _checked_rigs(rigs: Mapping[str, Sequence[str]] | None) -> list[list[str]]:
    if rigs is None:
        return []
    if not isinstance(rigs, Mapping) or any(
        isinstance(own, str) or not isinstance(own, Iterable) for own in rigs.values()
    ):
        raise InputError(
            'give each rig its cameras\' names, as in rigs={"hall": ["side", "front"]}.'
        )
    checked, taken = [], set()
    for rig, given in rigs.items():
        cameras = [clean_name(camera, "camera") for camera in given]
        if len(set(cameras)) < 2:
            raise InputError(f"the rig {rig} needs two cameras or more. One alone needs no rig.")
        for camera in cameras:
            if camera in taken:
                raise InputError(f"camera {camera} is listed twice. It can be in one rig only.")
            taken.add(camera)
        checked.append(cameras)
    return checked


def _check_frame(frame: object) -> None:
    if not isinstance(frame, np.ndarray):
        raise InputError(f"a frame is a NumPy array, not {type(frame).__name__}.")
    if frame.ndim != 3 or frame.shape[2] != 3 or not frame.size:
        raise InputError(
            f"a frame has the shape (height, width, 3), not {frame.shape}. Convert a grey one with "
            "cv2.cvtColor, and give a mask to push_mask."
        )
    if frame.dtype != np.uint8:
        raise InputError(f"a frame's values are uint8, from 0 to 255, not {frame.dtype}.")
    check_frame_size(*frame.shape[:2])
