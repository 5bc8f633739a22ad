"""From a run of masks to everyone's passages, each as soon as it is over."""

from collections.abc import Callable, Sequence

import numpy as np

from gaitdyn.base.limits import MAX_PEOPLE, check_people
from gaitdyn.silhouettes import reasons
from gaitdyn.silhouettes.bodies import Body
from gaitdyn.silhouettes.course import Course
from gaitdyn.silhouettes.ledger import Ledger
from gaitdyn.silhouettes.mounting import Mounting
from gaitdyn.silhouettes.passages import Passage, cut_passages
from gaitdyn.silhouettes.reflections import is_reflection
from gaitdyn.silhouettes.tilt import set_upright, tilt_of
from gaitdyn.silhouettes.tracking import PASSAGE_GAP_S, Track, Tracker

#: In an endless recording, a longer walk comes in parts, so that memory stays flat.
LONGEST_PASSAGE_S = 30.0

# This much is held back from each part, so that no scrap is left at the end.
_LEAST_REST_S = 6.0

# How often a track that goes on is searched for passages that are over.
_REVIEW_EVERY_S = 2.0

# What led up to a passage bears on its verdict.
_LEAD_IN_S = 3.0

# A flash or a jolt breaks a frame into many shapes, but for no more frames than this.
_CROWDED_FRAMES = 5


class PassageFinder:
    """Tracks the bodies of one recording, and cuts their tracks into passages.

    Parameters
    ----------
    from_video : bool
        The masks come from a scene that may hold other things than people.
    endless : bool
        Passages are given out even while their walker stays in view.
    on_verdict : callable, optional
        Takes each frame's time and verdict, once that is settled.
    mounting : Mounting, optional
        Takes what the tracks tell about their camera.
    """

    def __init__(
        self,
        *,
        from_video: bool = False,
        endless: bool = False,
        on_verdict: Callable[[float, str], None] | None = None,
        mounting: Mounting | None = None,
    ) -> None:
        self._from_video = from_video
        self._endless = endless
        self._on_verdict = on_verdict
        self._mounting = mounting or Mounting()
        self._ledger = Ledger(self._judged)
        # The latest passages, for as long as a reflection of theirs may follow.
        self._passed: list[Course] = []
        self._tracker = Tracker()
        self._time_s = self._reviewed_s = 0.0
        self._crowded_frames = 0

    @property
    def settled_s(self) -> float:
        """No passage that is still to come begins before this time."""
        return min([self._time_s, *(track.times_s[0] for track in self._tracker.tracks)])

    @property
    def is_idle(self) -> bool:
        """Whether nobody is being followed."""
        return not self._tracker.tracks

    def add(self, bodies: Sequence[Body], time_s: float) -> list[Passage]:
        """Take one frame's bodies, and return the passages that are now over."""
        self._check_crowd(bodies)
        self._ledger.open(time_s, bool(bodies))
        self._time_s = time_s
        found = self._cut_ended(self._tracker.add(bodies, time_s))
        if self._endless and time_s - self._reviewed_s >= _REVIEW_EVERY_S:
            self._reviewed_s = time_s
            for track in self._tracker.tracks:
                found += self._cut(track, self._tracker.tracks, time_s)
        settled_s = self.settled_s
        self._ledger.close_before(settled_s)
        self._passed = [each for each in self._passed if each.times_s[-1] > settled_s]
        return found

    def wait_until(self, time_s: float) -> list[Passage]:
        """Let time pass without a frame, and return the passages that are now over."""
        self._time_s = time_s
        return self._cut_ended(self._tracker.expire(time_s))

    def finish(self) -> list[Passage]:
        """The passages of whoever is still in view."""
        tracks, self._tracker = self._tracker.tracks, Tracker()
        found = self._cut_ended(tracks)
        self._ledger.close_before(np.inf)
        return found

    def why_no_walk(self, is_dark: bool = False) -> str:
        """Names the stage that lost the walk, accounts for the frames, and gives a way out."""
        return self._ledger.why_no_walk(self._from_video, is_dark, self._mounting)

    def _judged(self, time_s: float, verdict: str) -> None:
        self._mounting.judged(verdict)
        if self._on_verdict:
            self._on_verdict(time_s, verdict)

    def _check_crowd(self, bodies: Sequence[Body]) -> None:
        upright = sum(body.height > 1.5 * (body.right - body.left) for body in bodies)
        self._crowded_frames = self._crowded_frames + 1 if upright > MAX_PEOPLE else 0
        if self._crowded_frames > _CROWDED_FRAMES:
            check_people(upright)

    def _cut_ended(self, ended: list[Track]) -> list[Passage]:
        found = []
        for place, track in enumerate(ended):
            found += self._cut(track, ended[place:] + self._tracker.tracks)
        return found

    def _cut(self, track: Track, uncut: list[Track], now_s: float | None = None) -> list[Passage]:
        """All of a track's passages or, if it is still going at `now_s`, those that are over."""
        if now_s is not None and now_s - track.times_s[0] < 2 * PASSAGE_GAP_S:
            return []
        course = Course.of(track.bodies, track.times_s)
        tilt_deg = tilt_of(course)
        upright = set_upright(course, tilt_deg)
        passages, dropped = cut_passages(upright, track.missed, self._from_video)
        if passages:
            self._mounting.saw_passage(tilt_deg)
        else:
            self._mounting.saw_no_passage(course, tilt_deg)
        areas = {time_s: b.area for time_s, b in zip(track.times_s, track.bodies, strict=True)}
        if now_s is not None:
            keep_from_s = now_s - PASSAGE_GAP_S
            if passages and passages[-1].end_s > keep_from_s:
                going = passages.pop()
                keep_from_s = max(
                    [going.start_s - _LEAD_IN_S, *(each.end_s + 1e-6 for each in passages)]
                )
                if now_s - going.start_s >= LONGEST_PASSAGE_S:
                    end_s = going.start_s + LONGEST_PASSAGE_S - _LEAST_REST_S
                    part = going.view.cut(slice(np.searchsorted(going.view.times_s, end_s)))
                    passages.append(going._replace(view=part))
                    keep_from_s = part.times_s[-1] + 1e-6
            track.forget_before(keep_from_s)
            dropped = [frame for frame in dropped if frame.time_s < keep_from_s]
        for time_s, reason in dropped:
            if reason != reasons.BLANK:
                self._ledger.note(time_s, reason, areas.get(time_s, track.bodies[-1].area))
        others = [each for each in uncut if each is not track and each.established]
        return [each for each in passages if self._admit(each, course, others)]

    def _admit(self, passage: Passage, course: Course, others: list[Track]) -> bool:
        """Enter a passage of `course` in the ledger. False if it is only someone's reflection."""
        own = course.at(course.times_s.searchsorted(passage.view.times_s))
        going = (Course.of(each.bodies, each.times_s) for each in others)
        if is_reflection(own, self._passed, going):
            for time_s in own.times_s.tolist():
                self._ledger.note(time_s, reasons.REFLECTION, passage.area_px)
            return False
        for time_s in own.times_s.tolist():
            self._ledger.note(time_s, reasons.KEPT, np.inf)
        self._passed.append(own)
        return True
