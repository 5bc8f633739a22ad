"""Keeps a crop on everyone in view, from one frame to the next."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from gaitdyn.base.arrays import BoolArray, ByteArray, FloatArray
from gaitdyn.base.limits import check_people
from gaitdyn.base.parallel import thread_map
from gaitdyn.segmenters.person.networks import pose_in
from gaitdyn.segmenters.person.poses import ANKLES, Crop, Pose
from gaitdyn.segmenters.person.searching import Search, box_in

# The least presence that the network must report.
_FOUND = 0.8  # to start following someone
_STILL_THERE = 0.3  # to keep following them

# The least visibility of the better ankle. It is about 0.98 in the open, and wavers below 0.65
# behind a hedge.
_SEEN = 0.7  # to start trusting the legs
_STILL_SEEN = 0.35  # to keep trusting them

# A crop is taken again if its `Crop.gap` to the one that the network asks for is this or more.
_FITS = 0.1
_MOST_TRIES = 3

# How long someone lost is looked for where they should be.
_LOST_S = 0.5  # in the open
_HIDDEN_S = 1.0  # behind another person

# Whatever keeps still for this long is let go, until it moves.
_PARKED_S = 10.0

_SPEED_MEMORY_S = 0.3
_SIZE_MEMORY_S = 0.2
_LEAST_SIDE_PX = 40

# As shares of a crop's side.
_FEET = 0.4  # how far below its middle the feet are
_HIDING = 0.3  # a body nearer than this hides the crop's own
_ASIDE = 0.0, 0.0, -0.25, 0.25  # where, in turn, someone hidden may come out
_AT_EDGE = 0.08  # with its middle this near the frame's side, a body is cut off
_LEAVING_PER_S = 0.25  # whoever crosses it this fast is not followed further

# How long the rest of their body may take to leave.
_LEAVING_S = 0.7


@dataclass(eq=False)
class _Followed:
    pose: Pose
    crop: Crop
    seen_s: float
    speed: FloatArray = field(default_factory=lambda: np.zeros(2))
    patience_s: float = 0.0
    misses: int = 0

    def expected(self, time_s: float) -> Crop:
        x, y = self.crop[:2] + self.speed * (time_s - self.seen_s)
        return Crop(x, y, self.crop.side)

    def is_leaving(self, time_s: float, width: int) -> bool:
        x, _, side = self.expected(time_s)
        across = self.speed[0]
        ahead = width - x if across > 0 else x
        is_sure = self.patience_s >= _LOST_S
        return is_sure and ahead < _AT_EDGE * side and abs(across) > _LEAVING_PER_S * side

    def update(self, pose: Pose, time_s: float) -> None:
        """Go with the pose as far as the network is sure of it."""
        expected = self.expected(time_s)
        interval_s = time_s - self.seen_s
        surprise = np.subtract(pose.next_crop, expected) * pose.presence**2
        self.speed = self.speed + surprise[:2] / (interval_s + _SPEED_MEMORY_S)
        surprise[2] *= interval_s / (interval_s + _SIZE_MEMORY_S)
        self.crop = Crop(*(expected + surprise).tolist())
        # A figment is soon gone, and is not waited for.
        self.patience_s = min(self.patience_s + 2 * interval_s, _LOST_S)
        self.misses = 0
        self.pose = pose
        self.seen_s = time_s


class Follower:
    """Finds the people in one camera's frames. Nothing runs where nothing moves."""

    def __init__(self) -> None:
        self._people: list[_Followed] = []
        self._search = Search()
        self._mirror = False

    def poses(self, image: ByteArray, time_s: float, changed: BoolArray) -> list[Pose]:
        """Everyone seen in the next frame. `changed` marks its moving pixels, at any size."""
        zoom = changed.shape[1] / image.shape[1]
        for each in [e for e in self._people if e.is_leaving(time_s, image.shape[1])]:
            self._people.remove(each)
            self._search.pass_over(box_in(each.pose, zoom), until_s=time_s + _LEAVING_S)
        moving = [e for e in self._people if e.misses or changed[box_in(e.pose, zoom)].any()]
        resting = [e for e in self._people if e not in moving and time_s - e.seen_s < _PARKED_S]
        self._mirror = not self._mirror
        frame = _Frame(image, time_s, mirror=self._mirror)
        frame.poses += [replace(each.pose, is_still=True) for each in resting]

        for row in _front_to_back(moving, time_s):
            found = list(thread_map(frame.follow, row))
            for each, pose in zip(row, found, strict=True):
                least = _STILL_THERE if each.patience_s >= _LOST_S else _FOUND
                if pose and pose.presence >= least and frame.add(pose):
                    each.update(pose, time_s)
                    continue
                each.misses += 1
                if each.patience_s >= _LOST_S and frame.hides(each.expected(time_s)):
                    each.patience_s = _HIDDEN_S
        self._people = resting + [
            each for each in moving if time_s - each.seen_s <= each.patience_s
        ]

        def take(crop: Crop) -> bool:
            pose = frame.look(crop)
            if not (pose and pose.presence >= _FOUND and frame.add(pose)):
                return False
            self._people.append(_Followed(pose=pose, crop=pose.next_crop, seen_s=time_s))
            return True

        self._search.run(image, time_s, changed, frame.poses, take)
        return frame.poses


@dataclass(eq=False)
class _Frame:
    """One frame, and the bodies found in it so far.

    The network errs differently to left and right. Every other frame is shown to it mirrored,
    which evens that out over a walk at no cost.
    """

    image: ByteArray
    time_s: float
    mirror: bool
    poses: list[Pose] = field(default_factory=list)

    def look(self, crop: Crop, had_legs: bool = False) -> Pose | None:
        """The body near a crop, once the crop fits it."""
        best = None
        for _ in range(_MOST_TRIES):
            if not _LEAST_SIDE_PX < crop.side < 4 * max(self.image.shape):
                break
            pose = pose_in(self.image, crop, self.mirror, self.poses)
            if pose.presence < max(_STILL_THERE, best.presence - 0.1 if best else 0):
                break
            best = pose
            crop = pose.next_crop
            if pose.crop.gap(crop) < _FITS:
                break
        if best is None:
            return None
        least = _STILL_SEEN if had_legs else _SEEN
        return replace(best, has_hidden_legs=best.visibility[ANKLES].max() < least)

    def follow(self, person: _Followed) -> Pose | None:
        crop = person.expected(self.time_s)
        if self.hides(crop):
            crop = crop._replace(x=crop.x + _ASIDE[person.misses % len(_ASIDE)] * crop.side)
        return self.look(crop, had_legs=not person.pose.has_hidden_legs)

    def add(self, pose: Pose) -> bool:
        """False if the frame has that body already."""
        if any(map(pose.is_same_body, self.poses)):
            return False
        self.poses.append(pose)
        check_people(len(self.poses))
        return True

    def hides(self, crop: Crop) -> bool:
        return any(crop.gap(pose.crop._replace(side=crop.side)) < _HIDING for pose in self.poses)


def _front_to_back(people: list[_Followed], time_s: float) -> Iterator[list[_Followed]]:
    """In rows, within which nobody stands near another. Lower feet are nearer the camera."""
    crops = {each: each.expected(time_s) for each in people}
    # Whoever was seen last comes first: a crop that lost its body would take theirs.
    waiting = sorted(people, key=lambda e: (-e.seen_s, -crops[e].y - _FEET * crops[e].side))
    while waiting:
        row = [
            each
            for place, each in enumerate(waiting)
            if not any(crops[each].overlaps(crops[other]) for other in waiting[:place])
        ]
        yield row
        waiting = [each for each in waiting if each not in row]
