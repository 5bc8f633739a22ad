"""The value that the recognizers and the gallery pass around."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Self, TypeVar

import numpy as np

from gaitdyn.base.arrays import AnyArray, FloatArray
from gaitdyn.base.limits import check_mask_count
from gaitdyn.base.names import UNNAMED, camera_label, clean_name
from gaitdyn.cameras import Outline, align, outline, synthesize
from gaitdyn.errors import CameraError, InputError, LostCameraWarning, NoWalkError
from gaitdyn.silhouettes import Silhouettes, normalize_masks
from gaitdyn.silhouettes.quality import Quality
from gaitdyn.silhouettes.summaries import fingerprint

Masks = AnyArray | Iterable[AnyArray]
Given = TypeVar("Given")
Found = TypeVar("Found")

#: The values of `Walk.segmenter`.
SCENE = "scene"
PERSON = "person"
CUSTOM = "custom"
MASKS = "masks"


@dataclass(frozen=True, eq=False, repr=False)
class Walk:
    """One person walking past one or more cameras.

    Attributes
    ----------
    views : mapping of str to Silhouettes
        By camera. An unnamed camera's name is the empty string.
    offsets_s : mapping of str to float
        What to add to each camera's times to reach a common clock, where that is known.
        Otherwise `offset_s` finds it from the steps.
    source : str
        Where the walk came from, for messages.
    origin : bytes, optional
        Identifies its files, so that bulk enrolment need not read them again.
    colours : mapping of str to ndarray
        The clothes' colours, by camera, if there were pictures. They only tell apart the people
        in one recording, and are never stored or used to name anyone.
    segmenter : str or None
        What cut the body out: "scene", "person", "custom" for your own function, or "masks" if it
        came cut out. None if that is not known.
    id, date : int and datetime, or None
        Of a walk from `Gallery.walks`: its number, which is never used again, and when it was
        enrolled. Walks from before format 4 have no date or source.
    snapshots : mapping of str to bytes
        A JPEG of the walker by camera, if the reading was asked for them. A gallery stores none.
    tracks : mapping of str to hashable
        By camera, the ids that its masks were given in `Monitor.push_mask`.
    time : datetime or None
        When it ended, if it was seen in a stream or pushed with Unix times.
    """

    views: Mapping[str, Silhouettes]
    offsets_s: Mapping[str, float] = field(default_factory=dict)
    source: str = ""
    origin: bytes | None = field(default=None, kw_only=True)
    colours: Mapping[str, FloatArray] = field(default_factory=dict)
    segmenter: str | None = field(default=None, kw_only=True)
    id: int | None = field(default=None, kw_only=True)
    date: datetime | None = field(default=None, kw_only=True)
    snapshots: Mapping[str, bytes] = field(default_factory=dict, kw_only=True)
    tracks: Mapping[str, Hashable] = field(default_factory=dict, kw_only=True)
    time: datetime | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        views = self.views.values() if isinstance(self.views, Mapping) else ()
        if not views or not all(isinstance(view, Silhouettes) for view in views):
            raise InputError("make a walk with read_walks or Walk.from_masks.")

    @classmethod
    def from_masks(
        cls, masks: Masks | Mapping[str, Masks], fps: float | Mapping[str, float] = 25.0
    ) -> Self:
        """A walk from masks (frames, height, width) of any size, or from such masks by camera.

        Cameras may differ in start, length, size and frame rate. One that shows no walk is left
        out with a `GaitWarning`, so long as another does.

        Examples
        --------
        >>> from gaitdyn.synthetic import Person, render_walk
        >>> len(Walk.from_masks(render_walk(Person.random(0), frames=50)))
        50
        """

        def normalized(camera: str, frames: Masks) -> Silhouettes:
            return Silhouettes.joined(normalize_masks(checked_stack(frames), rate_of(camera, fps)))

        return cls(each_camera(normalized, by_camera(masks)), segmenter=MASKS)

    @property
    def cameras(self) -> tuple[str, ...]:
        """The cameras' names."""
        return tuple(self.views)

    @property
    def track(self) -> Hashable | None:
        """The caller's id for the walker, in the first camera that has one."""
        return next((self.tracks[camera] for camera in self.views if camera in self.tracks), None)

    @property
    def start_s(self) -> float:
        """The time of the first usable frame, on the first camera's clock."""
        return float(self.views[self.cameras[0]].times_s[0])

    @property
    def end_s(self) -> float:
        """The time of the last usable frame, on the first camera's clock."""
        return float(self.views[self.cameras[0]].times_s[-1])

    @property
    def quality(self) -> float:
        """From 0 to 1, for its best camera: how long, large, smooth and steady the walk is."""
        return max(Quality.of(view).overall for view in self.views.values())

    def with_views(self, views: Mapping[str, Silhouettes]) -> Self:
        """A part of the walk: some of its cameras, or stretches of their views."""

        def theirs(by_camera: Mapping[str, Found]) -> dict[str, Found]:
            return {camera: each for camera, each in by_camera.items() if camera in views}

        earlier = timedelta(seconds=self.end_s - float(next(iter(views.values())).times_s[-1]))
        return replace(
            self,
            views=views,
            offsets_s=theirs(self.offsets_s) if len(views) > 1 else {},
            colours=theirs(self.colours),
            snapshots=theirs(self.snapshots),
            tracks=theirs(self.tracks),
            time=self.time and self.time - earlier,
        )

    def offset_s(self, first: str, second: str) -> float:
        """What to add to the second camera's times to get the first's."""
        if not {first, second} <= set(self.views):
            raise CameraError(f"choose two of {', '.join(map(camera_label, self.views))}.")
        if first in self.offsets_s and second in self.offsets_s:
            return self.offsets_s[second] - self.offsets_s[first]
        return align(self.views[first], self.views[second]).offset_s

    def outline(self, *cameras: str) -> Outline:
        """One camera's rows, or the silhouette synthesized from two.

        Without arguments, the first two cameras are used, or the only one.
        """
        cameras = cameras or self.cameras[:2]
        if len(cameras) > 2 or not set(cameras) <= set(self.views):
            raise CameraError(f"choose one or two of {', '.join(map(camera_label, self.views))}.")
        if len(cameras) == 1:
            return outline(self.views[cameras[0]])
        first, second = cameras
        return synthesize(self.views[first], self.views[second], self.offset_s(first, second))

    def __len__(self) -> int:
        """Usable frames, from the camera that has the most."""
        return max(map(len, self.views.values()))

    def __repr__(self) -> str:
        views = (f"{camera_label(name)}: {len(view)} frames" for name, view in self.views.items())
        return f"<Walk {', '.join(views)}>"


def as_walks(given: Walk | Iterable[Walk]) -> list[Walk]:
    """One walk or several, checked, as a list."""
    walks = list(given) if isinstance(given, Iterable) else [given]
    if not walks or not all(isinstance(walk, Walk) for walk in walks):
        raise InputError("expected one or more walks, from read_walks or Walk.from_masks.")
    return walks


def distinct(walks: Iterable[Walk]) -> list[Walk]:
    """Each recording once."""
    return list({frozenset(map(fingerprint, w.views.values())): w for w in walks}.values())


def by_camera(given: Given | Mapping[str, Given]) -> dict[str, Given]:
    """One thing, or one per camera, as a dictionary with checked names."""
    if not isinstance(given, Mapping):
        return {UNNAMED: given}
    if list(given) == [UNNAMED]:
        return dict(given)
    named = {clean_name(camera, "camera"): value for camera, value in given.items()}
    if not named or len(named) < len(given):
        raise InputError("give at least one camera, and each one only once.")
    return named


def rate_of(camera: str, fps: float | Mapping[str, float]) -> float:
    """One camera's frame rate, from a common one or from one for each camera."""
    if not isinstance(fps, Mapping):
        return fps
    rates: dict[str, float] = by_camera(fps)
    if camera not in rates:
        raise InputError("fps gives no frame rate for it.")
    return rates[camera]


def each_camera(read: Callable[[str, Given], Found], given: dict[str, Given]) -> dict[str, Found]:
    """Read every camera. Errors name it, and one that shows no walk is left out if another does."""
    found, lost = {}, []
    for camera, value in given.items():
        prefix = f"camera {camera}: " if camera else ""
        try:
            found[camera] = read(camera, value)
        except NoWalkError as error:
            lost.append(f"{prefix}{error}")
        except InputError as error:
            raise type(error)(f"{prefix}{error}") from error.__cause__
    if not found:
        raise NoWalkError("\n".join(lost))
    for message in lost:
        warnings.warn(message, LostCameraWarning, stacklevel=3)
    return found


def checked_stack(masks: Masks) -> Iterable[AnyArray]:
    """Refuse what is plainly not a sequence of masks, before any of it is read."""
    if isinstance(masks, np.ndarray):
        if masks.ndim > 3 and len(masks) == 1:  # a batch of one recording
            masks = masks[0]
        if masks.ndim not in (3, 4):
            raise InputError(
                f"masks must have the shape (frames, height, width), not {masks.shape}."
            )
        check_mask_count(len(masks))
    elif isinstance(masks, str | bytes) or not isinstance(masks, Iterable):
        raise InputError(f"expected an array of masks, not {masks!r}; read_walks reads files.")
    return masks
