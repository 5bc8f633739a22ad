"""Keeps a crop on everyone in view, from one frame to the next."""

from dataclasses import dataclass, field, replace

import numpy as np

from gaitdyn.arrays import BoolArray, ByteArray, FloatArray
from gaitdyn.limits import check_people
from gaitdyn.parallel import thread_map
from gaitdyn.person.networks import pose_in
from gaitdyn.person.poses import Crop, Pose
from gaitdyn.person.searching import Search, box_in

# The presence that keeps someone followed, and the one that starts it.
_STILL_THERE, _FOUND = 0.3, 0.8

# A crop that is further than this from the one that the network asks for is taken again.
_FITS, _MOST_TRIES = 0.1, 3

# Someone lost is looked for where they should be for this long: in the open, and behind another.
_LOST_S, _HIDDEN_S = 0.5, 1.0

# Whatever keeps still for this long is let go, until it moves.
_PARKED_S = 10.0

_SPEED_MEMORY_S, _SIZE_MEMORY_S = 0.3, 0.2
_LEAST_SIDE_PX, _SLOW_S = 40, 0.06


@dataclass(eq=False)
class _Followed:
    pose: Pose
    crop: Crop
    seen_s: float
    speed: FloatArray = field(default_factory=lambda: np.zeros(2))
    patience_s: float = 0.0

    def expected(self, time_s: float) -> Crop:
        x, y = self.crop[:2] + self.speed * (time_s - self.seen_s)
        return Crop(x, y, self.crop.side)

    def update(self, pose: Pose, time_s: float) -> None:
        """Go with the pose as far as the network is sure of it."""
        expected, interval_s = self.expected(time_s), time_s - self.seen_s
        surprise = np.subtract(pose.next_crop, expected) * pose.presence**2
        self.speed = self.speed + surprise[:2] / (interval_s + _SPEED_MEMORY_S)
        surprise[2] *= interval_s / (interval_s + _SIZE_MEMORY_S)
        self.crop = Crop(*(expected + surprise).tolist())
        # A figment is soon gone, and is not waited for.
        self.patience_s = min(self.patience_s + 2 * interval_s, _LOST_S)
        self.pose, self.seen_s = pose, time_s


class Follower:
    """Finds the people in one camera's frames. Nothing runs where nothing moves."""

    def __init__(self) -> None:
        self._people: list[_Followed] = []
        self._search = Search()
        self._mirror, self._time_s = False, np.inf

    def poses(self, image: ByteArray, time_s: float, changed: BoolArray) -> list[Pose]:
        """Everyone seen in the next frame. `changed` marks its moving pixels, at any size."""
        zoom = changed.shape[1] / image.shape[1]
        moving = [each for each in self._people if changed[box_in(each.pose, zoom)].any()]
        resting = [
            each for each in self._people if each not in moving and time_s - each.seen_s < _PARKED_S
        ]
        poses = [each.pose for each in resting]

        # The network errs differently to left and right. Every other frame is shown to it
        # mirrored, which evens that out over a walk at no cost.
        mirror = self._mirror = not self._mirror
        # At a slow rate there are fewer frames to even it out over, and time to look both ways.
        both_ways, self._time_s = time_s - self._time_s > _SLOW_S, time_s

        def look(followed: _Followed) -> Pose | None:
            pose = _fitted(image, followed.expected(time_s), mirror)
            if pose and both_ways:
                logits = pose.logits + pose_in(image, pose.crop, not mirror).logits
                return replace(pose, logits=logits / 2)
            return pose

        found = thread_map(look, moving)
        # Two crops may come to hold one body. It belongs to the one that expected it.
        for each, pose in sorted(
            ((each, pose) for each, pose in zip(moving, found, strict=True) if pose),
            key=lambda pair: pair[0].expected(time_s).gap(pair[1].next_crop) - pair[1].presence,
        ):
            if any(map(pose.is_same_body, poses)):
                each.patience_s = _HIDDEN_S if each.patience_s >= _LOST_S else 0
            else:
                each.update(pose, time_s)
                poses.append(pose)
        self._people = resting + [e for e in moving if time_s - e.seen_s <= e.patience_s]

        def take(crop: Crop) -> bool:
            pose = _fitted(image, crop, mirror)
            if not pose or pose.presence < _FOUND or any(map(pose.is_same_body, poses)):
                return False
            poses.append(pose)
            check_people(len(poses))
            self._people.append(_Followed(pose, pose.next_crop, time_s))
            return True

        self._search.run(image, time_s, changed, poses, take)
        return poses


def _fitted(image: ByteArray, crop: Crop, mirror: bool) -> Pose | None:
    """The body near a crop, once the crop fits it."""
    best = None
    for _ in range(_MOST_TRIES):
        if not _LEAST_SIDE_PX < crop.side < 4 * max(image.shape):
            break
        pose = pose_in(image, crop, mirror)
        if pose.presence < max(_STILL_THERE, best.presence - 0.1 if best else 0):
            break
        best, crop = pose, pose.next_crop
        if pose.crop.gap(crop) < _FITS:
            break
    return best
