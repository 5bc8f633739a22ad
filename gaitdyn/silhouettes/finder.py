"""From a run of masks to everyone's passages, each as soon as it is over."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from gaitdyn.arrays import AnyArray
from gaitdyn.errors import NoWalkError
from gaitdyn.limits import MAX_PEOPLE, check_fps, check_mask_count, check_people
from gaitdyn.silhouettes import reasons
from gaitdyn.silhouettes.bodies import Body, bodies_in_stack, find_bodies
from gaitdyn.silhouettes.ledger import Ledger
from gaitdyn.silhouettes.masks import label_mask, label_stack, shaped
from gaitdyn.silhouettes.passages import Passage, cut_passages
from gaitdyn.silhouettes.sequence import Silhouettes
from gaitdyn.silhouettes.tracking import PASSAGE_GAP_S, Track, Tracker, is_one_track

#: A longer walk on video comes in parts of up to this length, so that memory stays flat.
LONGEST_PASSAGE_S = 30.0

# This much is held back from each part, so that no scrap is left at the end.
_LEAST_REST_S = 6.0

_REVIEW_EVERY_S, _LEAD_IN_S, _CROWDED_FRAMES = 2.0, 3.0, 5

# How many pixels of a stack are binarized at once.
_BATCH_PIXELS = 2**21


class PassageFinder:
    """Tracks the bodies of one recording, and cuts their tracks into passages.

    Parameters
    ----------
    from_video : bool
        The masks come from a scene that may hold other things than people, and may never end.
    on_verdict : callable, optional
        Takes each frame's time and verdict, once that is settled.

    Attributes
    ----------
    passages : int
        How many there have been.
    """

    def __init__(
        self, from_video: bool = False, on_verdict: Callable[[float, str], None] | None = None
    ) -> None:
        self.passages = 0
        self._from_video, self._ledger = from_video, Ledger(on_verdict)
        self._tracker = Tracker()
        self._time_s = self._reviewed_s = 0.0
        self._crowded_frames = 0

    @property
    def settled_s(self) -> float:
        """No passage that is still to come begins before this time."""
        return min([self._time_s, *(track.times_s[0] for track in self._tracker.tracks)])

    def add(self, bodies: Sequence[Body], time_s: float) -> list[Passage]:
        """Take one frame's bodies, and return the passages that are now over."""
        self._check_crowd(bodies)
        self._ledger.open(time_s, bool(bodies))
        self._time_s = time_s
        found = [each for track in self._tracker.add(bodies, time_s) for each in self._cut(track)]
        if self._from_video and time_s - self._reviewed_s >= _REVIEW_EVERY_S:
            self._reviewed_s = time_s
            found += [each for track in self._tracker.tracks for each in self._cut(track, time_s)]
        self._ledger.close_before(self.settled_s)
        return found

    def finish(self) -> list[Passage]:
        """The passages of whoever is still in view."""
        tracks, self._tracker = self._tracker.tracks, Tracker()
        found = [passage for track in tracks for passage in self._cut(track)]
        self._ledger.close_before(np.inf)
        return found

    def take_all(self, frames: list[list[Body]], times_s: list[float]) -> list[Passage]:
        """`add` every frame of a recording, and `finish`."""
        if is_one_track(frames):
            for time_s in times_s:
                self._ledger.open(time_s, True)
            found = self._cut(Track([bodies[0] for bodies in frames], times_s))
        else:
            found = [p for frame in zip(frames, times_s, strict=True) for p in self.add(*frame)]
        return found + self.finish()

    def why_no_walk(self) -> str:
        """Names the stage that lost the walk, accounts for the frames, and gives a way out."""
        return self._ledger.why_no_walk(self._from_video)

    def _check_crowd(self, bodies: Sequence[Body]) -> None:
        """A flash or a jolt breaks a frame into many shapes, but only for a moment."""
        upright = sum(body.height > 1.5 * (body.right - body.left) for body in bodies)
        self._crowded_frames = (self._crowded_frames + 1) * (upright > MAX_PEOPLE)
        if self._crowded_frames > _CROWDED_FRAMES:
            check_people(upright)

    def _cut(self, track: Track, now_s: float | None = None) -> list[Passage]:
        """All of a track's passages or, if it is still going at `now_s`, those that are over."""
        if now_s is not None and now_s - track.times_s[0] < 2 * PASSAGE_GAP_S:
            return []
        passages, dropped = cut_passages(
            track.bodies, track.times_s, track.missed, self._from_video
        )
        areas = {time_s: b.area for time_s, b in zip(track.times_s, track.bodies, strict=True)}
        if now_s is not None:
            keep_from_s = now_s - PASSAGE_GAP_S
            if passages and passages[-1].end_s > keep_from_s:
                going = passages.pop()
                # With a little of what led up to it, which bears on the verdict.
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
        for time_s in (time_s for each in passages for time_s in each.view.times_s.tolist()):
            self._ledger.note(time_s, reasons.KEPT, np.inf)
        self.passages += len(passages)
        return passages


def normalize_masks(masks: Iterable[AnyArray], fps: float = 25.0) -> list[Silhouettes]:
    """The passages in consecutive masks, each (height, width), one person at a time.

    Of people in view together, the largest is taken.

    Raises
    ------
    NoWalkError
        If there is no passage. The message says what became of the frames.
    """
    if not (isinstance(masks, np.ndarray) and masks.ndim == 3 and len(masks)):
        return normalize_numbered(enumerate(masks), fps)
    check_fps(fps)
    check_mask_count(len(masks))
    count = max(1, _BATCH_PIXELS // shaped(masks[0]).size)
    batches = (label_stack(masks[start : start + count]) for start in range(0, len(masks), count))
    frames = [bodies for batch in batches for bodies in bodies_in_stack(batch)]
    return _largest_passages(frames, (np.arange(len(frames)) / fps).tolist())


def normalize_numbered(masks: Iterable[tuple[int, AnyArray]], fps: float) -> list[Silhouettes]:
    """`normalize_masks` for masks that come with increasing frame numbers."""
    check_fps(fps)
    frames: list[list[Body]] = []
    times_s = []
    for number, mask in masks:
        check_mask_count(len(frames) + 1)
        frames.append(find_bodies(label_mask(mask)))
        times_s.append(number / fps)
    return _largest_passages(frames, times_s)


def _largest_passages(frames: list[list[Body]], times_s: list[float]) -> list[Silhouettes]:
    finder = PassageFinder()
    everyone = finder.take_all(frames, times_s)
    if not everyone:
        raise NoWalkError(finder.why_no_walk())
    chosen: list[Passage] = []
    for passage in sorted(everyone, key=lambda each: -each.area_px):
        if all(passage.start_s > own.end_s or passage.end_s < own.start_s for own in chosen):
            chosen.append(passage)
    return [passage.view for passage in sorted(chosen, key=lambda each: each.start_s)]
