"""How to read recordings: the options as they are given, and as each camera's setup."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypedDict

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray, ByteArray
from gaitdyn.base.limits import check_fps, check_frame_size
from gaitdyn.base.names import camera_label
from gaitdyn.base.paths import Source, as_path
from gaitdyn.errors import InputError
from gaitdyn.walk import PERSON, SCENE, by_camera

Sources = Source | Mapping[str, Source]

#: A built-in one's name, or a function from a frame in blue, green and red to a mask of its people.
Segmenter = str | Callable[[ByteArray], AnyArray]

#: For masks and photographs, which have no times of their own.
DEFAULT_FPS = 25.0

_WIDEST_PIXEL = 4.0


class ReadingOptions(TypedDict, total=False):
    """The keywords of `read_walks`, which describes them."""

    empty_scene: Sources | None
    segmenter: Segmenter | Mapping[str, Segmenter] | None
    rotate: int | Mapping[str, int] | None
    pixel_aspect: float | Mapping[str, float] | None
    region: Sequence[int] | Mapping[str, Sequence[int]] | None
    offsets_s: Mapping[str, float] | None
    snapshots: bool


@dataclass(frozen=True)
class Setup:
    """One camera's options, checked."""

    fps: float | None = None
    empty_scene: Path | None = None
    segmenter: Segmenter = SCENE
    rotate: int = 0
    pixel_aspect: float | None = None
    region: tuple[int, int, int, int] | None = None
    snapshots: bool = False

    @property
    def corner(self) -> tuple[int, int]:
        """Where the part that is looked at starts, in the upright picture."""
        return self.region[:2] if self.region else (0, 0)

    def framed(self, image: AnyArray, is_mask: bool = False) -> AnyArray:
        """A stored picture with square pixels, upright, and cut to the region."""
        if self.pixel_aspect not in (None, 1):
            height, width = len(image), round(image.shape[1] * (self.pixel_aspect or 1))
            check_frame_size(height, width)
            if is_mask:
                image = image[:, ((np.arange(width) + 0.5) * image.shape[1] / width).astype(int)]
            else:
                image = cv2.resize(image, (max(width, 1), height))
        image = np.rot90(image, -self.rotate // 90) if self.rotate else image
        if self.region:
            x, y, width, height = self.region
            if x + width > image.shape[1] or y + height > image.shape[0]:
                raise InputError(
                    f"the region {x},{y},{width},{height} (left, top, width, height) reaches past "
                    f"the upright picture, which is {image.shape[1]} x {image.shape[0]}."
                )
            image = image[y : y + height, x : x + width]
        return np.ascontiguousarray(image)


def setups(cameras: Collection[str], options: Mapping[str, Any]) -> dict[str, Setup]:
    """Each camera's setup. An option has one value for all, or a mapping with one for some."""
    if unknown := options.keys() - {"offsets_s", *(each.name for each in fields(Setup))}:
        raise TypeError(f"there is no reading option {min(unknown)!r}")
    own: dict[str, dict[str, Any]] = {camera: {} for camera in cameras}
    for name, (what, checked) in _CHECKS.items():
        if (given := options.get(name)) is None:
            continue
        if isinstance(given, Mapping):
            _check_cameras(what, given := by_camera(given), cameras)
        elif name == "empty_scene" and len(cameras) > 1:
            raise InputError("say which camera the empty scene is from, as in CAMERA=PATH.")
        else:
            given = dict.fromkeys(cameras, given)
        for camera, value in given.items():
            own[camera][name] = checked(value)
    return {camera: Setup(**values) for camera, values in own.items()}


def only_for(cameras: Collection[str], options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, without what they say of other cameras."""
    return {
        name: ({c: each for c, each in given.items() if c in cameras} or None)
        if isinstance(given, Mapping)
        else given
        for name, given in options.items()
    }


def clocks(
    offsets_s: Mapping[str, float] | None, cameras: Collection[str]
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


def _check_cameras(what: str, given: Mapping[str, object], cameras: Collection[str]) -> None:
    if unknown := sorted(given.keys() - set(cameras)):
        raise InputError(
            f"there is {what} for camera {camera_label(unknown[0])}, but the cameras are "
            f"{', '.join(map(camera_label, cameras))}."
        )


def _rate(fps: float) -> float:
    check_fps(fps)
    return fps


def _segmenter(given: Segmenter) -> Segmenter:
    if not callable(given) and not (isinstance(given, str) and given in (SCENE, PERSON)):
        raise InputError(
            f"the segmenter must be {SCENE!r}, {PERSON!r}, or a function from a frame to a mask."
        )
    return given


def _quarter_turns(degrees: Any) -> int:
    if not isinstance(degrees, Real) or degrees % 90 != 0:
        raise InputError(f"rotate by 90, 180 or 270 degrees clockwise, not {degrees!r}.")
    return int(float(degrees)) % 360


def _aspect(ratio: Any) -> float:
    if not isinstance(ratio, Real) or not 1 / _WIDEST_PIXEL <= float(ratio) <= _WIDEST_PIXEL:
        raise InputError(
            f"the pixel aspect, a pixel's width over its height, must be {1 / _WIDEST_PIXEL:g} to "
            f"{_WIDEST_PIXEL:g}, not {ratio!r}."
        )
    return float(ratio)


def _region(box: Any) -> tuple[int, ...]:
    sides = list(box) if isinstance(box, Sequence | np.ndarray) else []
    if len(sides) != 4 or not all(isinstance(each, Integral) for each in sides):
        raise InputError("a region is four whole numbers of pixels: left, top, width and height.")
    if min(sides[:2]) < 0 or min(sides[2:]) < 1:
        raise InputError("a region must start inside the picture, and have a width and a height.")
    return tuple(map(int, sides))


_CHECKS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "fps": ("a frame rate", _rate),
    "empty_scene": ("an empty scene", as_path),
    "segmenter": ("a segmenter", _segmenter),
    "rotate": ("a rotation", _quarter_turns),
    "pixel_aspect": ("a pixel aspect", _aspect),
    "region": ("a region", _region),
    "snapshots": ("a wish for snapshots", bool),
}
