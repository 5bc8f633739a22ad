"""How to read recordings: the options as they are given, and as each camera's setup."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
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

_OFFSETS = "offsets must be a number of seconds for each camera's name."


class ReadingOptions(TypedDict, total=False):
    """The keywords of `read_walks`, which describes them."""

    empty_scene: Sources | None
    segmenter: Segmenter | Mapping[str, Segmenter] | None
    rotate: int | Mapping[str, int] | None
    pixel_aspect: float | Mapping[str, float] | None
    region: Sequence[int] | Mapping[str, Sequence[int]] | None
    offsets_s: Mapping[str, float] | None
    snapshots: bool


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


def _offset(seconds: Any) -> float:
    if not (isinstance(seconds, Real) and math.isfinite(seconds)):
        raise InputError(_OFFSETS)
    return float(seconds)


def _about(label: str, check: Callable[[Any], object], keyword: str = "") -> dict[str, object]:
    return {"label": label, "check": check, "keyword": keyword}


@dataclass(frozen=True)
class Setup:
    """One camera's options, checked. A site's file has these names too."""

    fps: float | None = field(default=None, metadata=_about("a frame rate", _rate))
    empty_scene: Path | None = field(default=None, metadata=_about("an empty scene", as_path))
    segmenter: Segmenter = field(default=SCENE, metadata=_about("a segmenter", _segmenter))
    rotate: int = field(default=0, metadata=_about("a rotation", _quarter_turns))
    pixel_aspect: float | None = field(default=None, metadata=_about("a pixel aspect", _aspect))
    region: tuple[int, int, int, int] | None = field(
        default=None, metadata=_about("a region", _region)
    )
    offset_s: float | None = field(
        default=None, metadata=_about("an offset", _offset, keyword="offsets_s")
    )
    snapshots: bool = field(default=False, metadata=_about("a wish for snapshots", bool))

    @property
    def corner(self) -> tuple[int, int]:
        """Where the part that is looked at starts, in the upright picture."""
        return self.region[:2] if self.region else (0, 0)

    def framed(self, image: AnyArray, is_mask: bool = False) -> AnyArray:
        """A stored picture with square pixels, upright, and cut to the region."""
        if self.pixel_aspect not in (None, 1):
            height = len(image)
            width = round(image.shape[1] * (self.pixel_aspect or 1))
            check_frame_size(height, width)
            if is_mask:
                image = image[:, ((np.arange(width) + 0.5) * image.shape[1] / width).astype(int)]
            else:
                image = cv2.resize(image, (max(width, 1), height))
        if self.rotate:
            image = np.rot90(image, -self.rotate // 90)
        if self.region:
            x, y, width, height = self.region
            if x + width > image.shape[1] or y + height > image.shape[0]:
                raise InputError(
                    f"the region {x},{y},{width},{height} (left, top, width, height) reaches past "
                    f"the upright picture, which is {image.shape[1]} x {image.shape[0]}."
                )
            image = image[y : y + height, x : x + width]
        return np.ascontiguousarray(image)


#: The keyword of `read_walks` for each field of a `Setup`.
KEYWORDS = {each.name: each.metadata["keyword"] or each.name for each in fields(Setup)}


class Options:
    """The keywords of `read_walks`, checked. Each has one value for all cameras, or some have one.

    Parameters
    ----------
    segmenter : str, optional
        For the cameras that the keywords give none.
    """

    def __init__(self, keywords: Mapping[str, Any], segmenter: str | None = None) -> None:
        if unknown := keywords.keys() - KEYWORDS.values():
            raise TypeError(f"there is no reading option {min(unknown)!r}")
        self._common: dict[str, Any] = {"segmenter": segmenter or SCENE}
        self._own: dict[str, dict[str, Any]] = defaultdict(dict)
        self._labels: dict[str, str] = {}
        for option in fields(Setup):
            given, check = keywords.get(KEYWORDS[option.name]), option.metadata["check"]
            if given is None or (isinstance(given, Mapping) and not given):
                continue
            if isinstance(given, Mapping):
                for camera, value in by_camera(given).items():
                    self._own[camera][option.name] = check(value)
                    self._labels.setdefault(camera, option.metadata["label"])
            elif option.name == "offset_s":
                raise InputError(_OFFSETS)
            else:
                self._common[option.name] = check(given)

    @property
    def cameras(self) -> set[str]:
        """Those that have an option of their own."""
        return set(self._own)

    def setup(self, camera: str, among: int) -> Setup:
        """For one of `among` cameras."""
        if among > 1 and "empty_scene" in self._common:
            raise InputError("say which camera the empty scene is from, as in CAMERA=PATH.")
        return Setup(**self._common | self._own.get(camera, {}))

    def setups(self, cameras: Collection[str]) -> dict[str, Setup]:
        """For all the cameras that there are. An option for any other is a slip."""
        if unknown := sorted(self.cameras - set(cameras)):
            raise InputError(
                f"there is {self._labels[unknown[0]]} for camera {camera_label(unknown[0])}, but "
                f"the cameras are {', '.join(map(camera_label, dict.fromkeys(cameras)))}."
            )
        return {camera: self.setup(camera, len(cameras)) for camera in cameras}
