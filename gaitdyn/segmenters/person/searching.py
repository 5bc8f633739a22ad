"""Looks for new people where something moves that nobody followed explains."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gaitdyn.base.arrays import BoolArray, ByteArray
from gaitdyn.segmenters.person.networks import detect
from gaitdyn.segmenters.person.poses import Crop, Pose

# Looks that find nobody are rationed, so that trees and traffic cost little. Beside a
# walker, each try of the landmarker counts as two more. A crowd earns looks for each of them.
_LOOKS_PER_S = 9.0
_MOST_LOOKS = 18.0

# The wait for another look at one place.
_SHORT_WAIT_S = 0.07  # while someone may still be coming into view
_LONG_WAIT_S = 1.0  # after more than `_TIRED_AFTER` looks there have found nobody
_TIRED_AFTER = 16

# How long a look that found nobody is remembered.
_MEMORY_S = 15.0

# Two looks within this `Crop.gap` are at one place.
_SAME_PLACE = 0.2

# Where someone was this long ago still shows as change.
_TRAIL_S = 0.25

# In the pixels of the map of changes.
_LEAST_HEIGHT_PX = 20  # of a moving patch that is worth a look
_JOINING = np.ones((11, 5), np.uint8)  # the brush that joins a patch's pieces

# A crop's side, in heights of the moving patch.
_TIGHT = 1.3  # for the landmarker
_LOOSE = 1.6  # for the detector


class _Place(NamedTuple):
    crop: Crop
    is_upright: bool = False
    is_tile: bool = False


class Search:
    """One camera's looks so far."""

    def __init__(self) -> None:
        # Too few for tiles, since in the first frame everything seems to move.
        self._looks = _MOST_LOOKS / 2 - 1
        self._time_s: float | None = None
        self._in_vain: list[tuple[float, Crop]] = []
        self._trails: list[tuple[float, tuple[slice, slice]]] = []

    def pass_over(self, box: tuple[slice, slice], until_s: float) -> None:
        """Take whatever changes in a `box_in` as explained."""
        self._trails.append((until_s, box))

    def run(
        self,
        image: ByteArray,
        time_s: float,
        changed: BoolArray,
        poses: Sequence[Pose],
        take: Callable[[Crop], bool],
    ) -> None:
        """Offer crops to `take`, which adds to `poses` and says so if one holds a new body."""
        if self._time_s is not None:
            earned = _LOOKS_PER_S * (time_s - self._time_s) * max(len(poses), 1)
            self._looks = min(self._looks + earned, _MOST_LOOKS)
        self._time_s = time_s
        self._in_vain = [look for look in self._in_vain if time_s - look[0] < _MEMORY_S]
        zoom = changed.shape[1] / image.shape[1]
        self._trails = [trail for trail in self._trails if time_s < trail[0]]
        for pose in poses:
            self.pass_over(box_in(pose, zoom), until_s=time_s + _TRAIL_S)
        while self._looks >= 1 and (place := self._next_place(time_s, changed, poses, zoom)):
            # The landmarker is quicker, and finds a body whose head is small or turned. The
            # detector finds one of which only a part moves. So they take turns.
            if place.is_upright and len(self._times_in_vain(place)) % 2 == 0:
                new = [place.crop._replace(side=place.crop.side * _TIGHT / _LOOSE)]
            else:
                seen = detect(image, place.crop, poses)
                new = [each for each in seen if not any(pose.fills(each) for pose in poses)]
            if sum(map(take, new)):
                # A door is not tiresome for all those who were looked for while half through it.
                self._in_vain = [each for each in self._in_vain if not each[1].overlaps(place.crop)]
            else:
                cost = 2 if place.is_tile else 1
                # While nobody is followed, the landmarker's time is free.
                if poses:
                    cost += 2 * len(new)
                self._looks -= cost
                self._in_vain.append((time_s, place.crop))

    def _next_place(
        self, time_s: float, changed: BoolArray, poses: Sequence[Pose], zoom: float
    ) -> _Place | None:
        """Of the places that are due, the one that has waited longest."""
        unexplained = changed.astype(np.uint8)
        for _, box in self._trails:
            unexplained[box] = 0
        for pose in poses:
            unexplained[box_in(pose, zoom)] = 0
        due = []
        for place in _places(unexplained, zoom):
            # Half of the ration is kept for someone who comes in.
            if place.is_tile and self._looks < _MOST_LOOKS / 2:
                break
            times_s = self._times_in_vain(place)
            if not times_s:
                return place
            is_tired = place.is_tile or len(times_s) > _TIRED_AFTER
            if time_s - times_s[-1] >= (_LONG_WAIT_S if is_tired else _SHORT_WAIT_S):
                due.append((times_s[-1], place))
        return min(due)[1] if due else None

    def _times_in_vain(self, place: _Place) -> list[float]:
        return [time_s for time_s, look in self._in_vain if place.crop.gap(look) < _SAME_PLACE]


def box_in(pose: Pose, zoom: float) -> tuple[slice, slice]:
    """The rows and columns around a body, in a picture of `zoom` times the frame's size."""
    margin = 0.12 * pose.height
    first, last = (np.maximum(zoom * edge, 0).astype(int) for edge in pose.box(margin))
    return slice(first[1], last[1] + 1), slice(first[0], last[0] + 1)


def _places(moving: ByteArray, zoom: float) -> Iterator[_Place]:
    """Each patch whole, tallest first, and then the parts of those that may hold several people."""
    if not moving.any():
        return
    outlines, _ = cv2.findContours(
        cv2.dilate(moving, _JOINING), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    boxes = [box for box in map(cv2.boundingRect, outlines) if box[3] >= _LEAST_HEIGHT_PX + 10]
    boxes.sort(key=lambda box: -box[3])
    for x, y, width, height in boxes:
        side = min(_LOOSE * max(width, height - 10), max(moving.shape))
        crop = Crop((x + width / 2) / zoom, (y + height / 2) / zoom, side / zoom)
        yield _Place(crop, is_upright=height > width)
    for x, y, width, height in boxes:
        side = min(_LOOSE * height, max(width, height) * 0.6)
        while side > min(moving.shape) / 3 and width > height / 2:
            for down in _spread(y, height, side):
                for across in _spread(x, width, side):
                    middle = (slice(int(c - side / 4), int(c + side / 4)) for c in (down, across))
                    if moving[*middle].any():
                        yield _Place(Crop(across / zoom, down / zoom, side / zoom), is_tile=True)
            side /= 2


def _spread(start: int, length: int, side: float) -> list[float]:
    """The middles of overlapping tiles along one side of a box."""
    reach = max(length - side, 0) / 2
    count = 1 + math.ceil(2 * reach / (0.6 * side))
    return (start + length / 2 + np.linspace(-reach, reach, count)).tolist()
