"""Follows each body from frame to frame, and notes when two of them overlap."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter, mul

import numpy as np

from gaitdyn.base.arrays import FloatArray
from gaitdyn.silhouettes import reasons
from gaitdyn.silhouettes.bodies import Body
from gaitdyn.silhouettes.course import Course
from gaitdyn.silhouettes.sequence import DroppedFrame

#: With no whole body for this long, the passage is over.
PASSAGE_GAP_S = 3.0

# Someone seen for this long is more than a flicker, and is followed through overlaps.
_ESTABLISHED_S = 0.3

# Speed and size are taken over this much of the latest track.
_RECENT_S = 0.8

# How far from where they are expected someone may turn up, in body heights.
_REACH = 0.45
_REACH_PER_S = 0.6  # added for each second unseen

# A body under this share of another's height is a piece or a speck, and cannot hide it.
_COMPARABLE = 0.4

# Penalties on a pairing's distance, where there is a choice.
_NEWCOMER = 0.2  # for a track that is not yet established
_OTHER_CLOTHES = 0.6  # the most for a difference in colours

# Each frame moves a track's colours this share of the way to its own.
_COLOUR_RATE = 0.2

# In one light, a larger change of a whole body's colours means another person.
_NEW_CLOTHES = 0.5

# Two merged bodies cover more than this many times the area of either.
_TWO_BODIES = 1.1

# How long one body may hide the other so well that they cover less.
_ECLIPSE_S = 0.6


@dataclass(eq=False)
class Track:
    """One person's stay in view: the bodies not yet cut into passages, and the frames missed."""

    bodies: list[Body] = field(default_factory=list)
    times_s: list[float] = field(default_factory=list)
    missed: list[DroppedFrame] = field(default_factory=list)
    born_s: float = 0.0
    seen_s: float = 0.0
    established: bool = False
    #: The track that this one may have stepped out from behind.
    parent: "Track | None" = None
    _merged_s: float = -np.inf
    _colours: FloatArray | None = None
    _light: int = 0

    def add(self, body: Body, time_s: float) -> None:
        """Extend the track, and fit its motion anew."""
        self.bodies.append(body)
        self.times_s.append(time_s)
        self.seen_s = time_s
        if body.colours is not None and not body.fault:
            usual = self._colours
            if usual is None or body.light != self._light:
                usual = body.colours
            self._light = body.light
            self._colours = usual + _COLOUR_RATE * (body.colours - usual)
        # A frame has too few numbers for NumPy to pay.
        first = bisect_left(self.times_s, time_s - _RECENT_S, max(len(self.times_s) - 60, 0))
        recent, times_s = self.bodies[first:], self.times_s[first:]
        places = list(map(_across, recent))
        mean_s = sum(times_s) / len(times_s)
        centred_s = [each - mean_s for each in times_s]
        self._speed = sum(map(mul, centred_s, places)) / (
            sum(map(mul, centred_s, centred_s)) + 1e-3
        )
        self._place = sum(places) / len(places) + self._speed * (time_s - mean_s)
        self._fitted_s = time_s
        middle = len(recent) // 2
        self._top = sorted(each.top for each in recent)[middle]
        self.height = sorted(each.height for each in recent)[middle]
        self._area = max(each.area for each in recent)
        self._half_width = sorted(each.right - each.left for each in recent)[middle] / 2

    def distance(self, body: Body, time_s: float) -> float:
        """How unlike the expected body this one is; under 1 if it can be the same person."""
        unseen_s = time_s - self._fitted_s
        height = max(self.height, body.height)
        # Someone unseen may have walked on or stopped.
        aside = abs(_across(body) - self._expected(time_s))
        aside = min(aside, abs(_across(body) - self._place) + 0.3 * height)
        above = max(self._top - body.bottom, body.top - self._top - self.height, 0)
        unlike = abs(math.log(body.height / self.height)) + abs(body.top - self._top) / height
        # A mask may be a piece of its body, but what a person model vouches for is whole.
        is_whole = body.is_vouched and not body.fault and self._colours is not None
        away = (aside + 2 * above) / height + (0.6 if is_whole else 0.15) * min(unlike, 2)
        if is_whole and body.light == self._light and self._colour_change(body) > _NEW_CLOTHES:
            return np.inf
        return float(away / (_REACH + _REACH_PER_S * min(unseen_s, 1)))

    def doubt(self, body: Body) -> float:
        """What speaks against this pairing beside its `distance`, on the same scale."""
        clothes = min(2 * self._colour_change(body), _OTHER_CLOTHES)
        return clothes if self.established else _NEWCOMER + clothes

    def touches(self, body: Body, time_s: float) -> bool:
        """Whether this person, walking on, would be part of `body`."""
        place = self._expected(time_s) + body.scene[1] / 2
        shared = min(body.bottom, self._top + self.height) - max(body.top, self._top)
        return (
            body.left - self._half_width / 2 < place < body.right + self._half_width / 2
            and shared > 0.3 * self.height
            and body.height > 0.8 * self.height > 0.8 * _COMPARABLE * body.height
        )

    def hides_in(self, body: Body, owner: "Track", time_s: float) -> bool:
        """Whether this person, just lost, has merged with `owner` into `body`."""
        if time_s - self.seen_s > _ESTABLISHED_S or not self.touches(body, time_s):
            return False
        # A person model draws only one of the two, so its mask does not grow.
        is_eclipse = body.is_vouched and time_s - self.times_s[-1] < _ESTABLISHED_S
        if is_eclipse or body.area > _TWO_BODIES * max(self._area, owner._area):
            self._merged_s = time_s
        return time_s - self._merged_s <= _ECLIPSE_S

    def is_over(self, time_s: float) -> bool:
        """Whether the person has been gone too long to come back as the same track."""
        last = self.bodies[-1]
        leaving = last.left == 0 or last.right == last.scene[1]
        patience_s = PASSAGE_GAP_S if self.established and not leaving else _ESTABLISHED_S
        return time_s - self.seen_s > patience_s

    def forget_before(self, time_s: float) -> None:
        """Release what has been dealt with. The last body stays, to be followed from."""
        count = min(int(np.searchsorted(self.times_s, time_s)), len(self.bodies) - 1)
        del self.bodies[:count], self.times_s[:count]
        self.missed = [frame for frame in self.missed if frame.time_s >= time_s]

    def _colour_change(self, body: Body) -> float:
        if self._colours is None or body.colours is None:
            return np.inf
        return float(np.abs(self._colours - body.colours).mean())

    def _expected(self, time_s: float) -> float:
        return self._place + self._speed * (time_s - self._fitted_s)


class Tracker:
    """Assigns each frame's bodies to tracks."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []

    def add(self, bodies: Sequence[Body], time_s: float) -> list[Track]:
        """Take one frame, and return the tracks that have ended."""
        ended = self.expire(time_s)
        owners = self._nearest(bodies, time_s)
        unseen = [track for track in self.tracks if track not in owners.values()]
        for index, body in enumerate(bodies):
            owner = owners.get(index)
            hidden = [
                track
                for track in unseen
                if owner and track.established and track.hides_in(body, owner, time_s)
            ]
            if owner and owner.established and (hidden or body.fault == reasons.OVERLAPPING):
                for track in owner, *hidden:
                    track.missed.append(DroppedFrame(time_s, reasons.OVERLAPPING))
                    track.seen_s = time_s
                    unseen = [other for other in unseen if other is not track]
                if time_s - owner.times_s[-1] > PASSAGE_GAP_S:
                    ended += [owner, *hidden]
                    self.tracks = [track for track in self.tracks if track not in ended]
            elif owner:
                self._extend(owner, body, time_s)
            else:
                self._start(body, time_s)
        for track in unseen:
            track.missed.append(DroppedFrame(time_s, reasons.BLANK))
        return ended

    def expire(self, time_s: float) -> list[Track]:
        """Drop and return the tracks of those who have been gone too long."""
        ended = [track for track in self.tracks if track.is_over(time_s)]
        self.tracks = [track for track in self.tracks if track not in ended]
        return ended

    def _nearest(self, bodies: Sequence[Body], time_s: float) -> dict[int, Track]:
        """Pairs, best first. Where there is a choice, established tracks and like clothes win."""
        pairs = [
            (distance + track.doubt(body), index, track)
            for track in self.tracks
            for index, body in enumerate(bodies)
            if (distance := track.distance(body, time_s)) < 1
        ]
        owners: dict[int, Track] = {}
        for _, index, track in sorted(pairs, key=itemgetter(0)):
            if index not in owners and track not in owners.values():
                owners[index] = track
        return owners

    def _start(self, body: Body, time_s: float) -> None:
        beside = [
            track
            for track in self.tracks
            if track.established and abs(_across(track.bodies[-1]) - _across(body)) < track.height
        ]
        track = Track(born_s=time_s, parent=next(iter(beside), None))
        track.add(body, time_s)
        self.tracks.append(track)

    def _extend(self, track: Track, body: Body, time_s: float) -> None:
        track.add(body, time_s)
        if not track.established and len(track.bodies) > 3:
            track.established = time_s - track.born_s >= _ESTABLISHED_S and (
                len(track.bodies) > 4 * len(track.missed)
            )
            if track.established and track.parent:
                _unpick(track.parent, track)
                track.parent = None


def is_one_track(everyone: Course, times_s: FloatArray) -> bool:
    """Whether every frame has one body, so near the last that there is nothing to track."""
    if not 0 < len(times_s) == len(everyone.times_s) or (everyone.times_s != times_s).any():
        return False
    across = everyone.centre_x - everyone.scene_width / 2
    top = everyone.top
    moves = np.hypot(across[1:] - across[:-1], top[1:] - top[:-1])
    return bool((moves < _REACH / 2 * everyone.height[1:]).all())


def _unpick(parent: Track, child: Track) -> None:
    """Two who came into view as one: leave out the frames in which they were."""
    if child.height < 0.7 * parent.height:
        return
    end = first = int(np.searchsorted(parent.times_s, child.born_s))
    while first and child.touches(parent.bodies[first - 1], parent.times_s[first - 1]):
        first -= 1
    if end < len(parent.bodies):
        shared_s = parent.times_s[first:end]
        parent.missed += [DroppedFrame(time_s, reasons.OVERLAPPING) for time_s in shared_s]
        del parent.bodies[first:end], parent.times_s[first:end]


def _across(body: Body) -> float:
    # From the middle, because frames cropped to the body differ in width.
    return body.centre_x - body.scene[1] / 2
