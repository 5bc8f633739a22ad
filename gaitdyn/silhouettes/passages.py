"""Cuts one person's track into passages, each in one direction and made to face left."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaitdyn.base.arrays import AnyArray, BoolArray, FloatArray, median
from gaitdyn.base.limits import MAX_WALK_FRAMES
from gaitdyn.errors import InputError
from gaitdyn.silhouettes import plausibility, reasons, screening
from gaitdyn.silhouettes.course import Course
from gaitdyn.silhouettes.direction import faces_right
from gaitdyn.silhouettes.orientation import is_upside_down
from gaitdyn.silhouettes.sequence import DroppedFrame, Silhouettes, slices_between
from gaitdyn.silhouettes.tracking import PASSAGE_GAP_S

#: The least usable walking in a passage: about one step.
MIN_WALK_S = 0.6

# This near to standing, a short stretch is only the step into or out of it.
_BESIDE_S = 2.0
_LEAST_BESIDE_STANDING_S = 1.5

# In body heights a second. A side view shows about 0.75.
_CLEAR_SPEED = 0.2

# In body heights: the way that a turn needs on each side.
_TURN_DISTANCE = 0.5

# Towards the camera, growing by a fifth counts as the same way as `_TURN_DISTANCE` across it.
_DEPTH_WEIGHT = 2.5

# Someone who comes nearer grows by at least this share from the first third to the last.
_CLEAR_GROWTH = 0.1

# A second body that is less tall than this cannot be told from clutter.
_LEAST_SECOND_PX = 48

# Someone who crosses the view is turning or stopping while below this share of their speed.
_TURNING_SPEED = 0.4
_SPEED_WINDOW_S = 0.25

# Turning is judged only side on: above this speed, in body heights a second, and below this
# growth. On a slant, perspective alone changes the speed as much.
_SIDE_ON_SPEED = 0.5
_SLANT_GROWTH = 0.2


class Passage(NamedTuple):
    """One person going by once.

    Attributes
    ----------
    view : Silhouettes
    area_px : float
        The body's usual area in the source.
    colours : ndarray of shape (bands, 3) or None
        The usual colours from head to foot, if there were pictures.
    turns : int
        How often the walker comes round to face the other way, where the camera follows them.
    snapshot : bytes or None
    segmenter : str or None
    track : hashable or None
        The caller's id.
    """

    view: Silhouettes
    area_px: float
    colours: FloatArray | None
    turns: int = 0
    snapshot: bytes | None = None
    segmenter: str | None = None
    track: Hashable | None = None

    @property
    def start_s(self) -> float:
        """The time of the first frame."""
        return float(self.view.times_s[0])

    @property
    def end_s(self) -> float:
        """The time of the last frame."""
        return float(self.view.times_s[-1])


def cut_passages(
    everything: Course, missed: Sequence[DroppedFrame] = (), from_video: bool = False
) -> tuple[list[Passage], list[DroppedFrame]]:
    """One person's passages, and every frame left out, with those already `missed`."""
    times_s = everything.times_s
    blank_s = np.array([time_s for time_s, reason in missed if reason == reasons.BLANK])
    verdicts = np.full(len(times_s), reasons.KEPT, object)
    parts = []
    for stay in _split_at_gaps(np.arange(len(times_s)), times_s):
        verdicts[stay] = screening.screen(everything.at(stay), from_video)
        for stretch in _split_at_gaps(stay[verdicts[stay] == reasons.KEPT], times_s):
            parts += [stretch[way] for way in _ways(everything.at(stretch))]

    passages = []
    for whole in parts:
        if len(whole) > MAX_WALK_FRAMES:
            raise InputError(
                f"a walk of {len(whole):,} frames is past the limit of {MAX_WALK_FRAMES:,}."
            )
        turning = _is_turning(everything.at(whole))
        verdicts[whole[turning]] = reasons.TURNING
        part = whole[~turning]
        course = everything.at(part)
        boxes = np.array([course.left, course.top, course.right, course.bottom], "f4").T.copy()
        view = Silhouettes(course.frames, course.times_s, boxes)
        away_s = np.maximum(view.times_s[0] - times_s, times_s - view.times_s[-1])
        within, around = verdicts[away_s <= 0], verdicts[away_s < _BESIDE_S]
        blanks = np.count_nonzero((blank_s > view.times_s[0]) & (blank_s < view.times_s[-1]))
        within = np.append(within, [reasons.BLANK] * blanks)
        if fault := _fault(view, course, within, around, from_video):
            verdicts[part] = fault
        elif is_upside_down(view.frames):
            verdicts[part] = reasons.UPSIDE_DOWN
        else:
            colours = [each for each in course.colours.tolist() if each is not None]
            usual = np.median(colours, axis=0) if colours else None
            snapshots = list(filter(None, course.snapshots.tolist()))
            snapshot = snapshots[len(snapshots) // 2] if snapshots else None
            facing_left, turns = _facing_left(view, course.travel())
            passage = Passage(
                view=facing_left,
                area_px=median(course.area),
                colours=usual,
                turns=turns,
                snapshot=snapshot,
            )
            passages.append(passage)

    lost = verdicts != reasons.KEPT
    dropped = sorted([*missed, *map(DroppedFrame, times_s[lost].tolist(), verdicts[lost])])
    return _with_nearest_dropped(passages, dropped), dropped


def _split_at_gaps(indices: AnyArray, times_s: FloatArray) -> list[AnyArray]:
    own_s = times_s[indices]
    cuts = (own_s[1:] - own_s[:-1] > PASSAGE_GAP_S).nonzero()[0] + 1
    return [indices[part] for part in slices_between(cuts, len(indices)) if len(indices)]


def _ways(course: Course) -> list[slice]:
    """Split where the walker turns back, across the view or else along it."""
    travel = course.travel()
    if travel.max() - travel.min() < 2 * _TURN_DISTANCE:
        growth = course.running_median(np.log(course.height), 0.5)
        along = _split_at_turns(_DEPTH_WEIGHT * (growth - growth[0]))
        if len(along) > 1 and not screening.is_cropped(course):
            return along
    return _split_at_turns(travel)


def _is_turning(course: Course) -> BoolArray:
    travel, times_s = course.travel(), course.times_s
    if abs(travel[-1]) <= _TURN_DISTANCE:
        return np.zeros(len(travel), bool)
    growth = np.ptp(np.percentile(np.log(course.height), [10, 90]))
    before, after = (
        np.clip(times_s + side * _SPEED_WINDOW_S, times_s[0], times_s[-1]) for side in (-1, 1)
    )
    way = np.interp(after, times_s, travel) - np.interp(before, times_s, travel)
    speed = np.abs(way) / (after - before + 1e-9)
    usual = np.sort(speed)[3 * len(speed) // 4]
    return (speed < _TURNING_SPEED * usual) & (usual > _SIDE_ON_SPEED and growth < _SLANT_GROWTH)


def _split_at_turns(travel: FloatArray) -> list[slice]:
    if np.abs(travel).max() <= _TURN_DISTANCE:
        return [slice(len(travel))]
    cuts, heading, furthest = [], 0.0, 0
    for index, place in enumerate(travel.tolist()):
        gained = (place - travel[furthest]) * heading
        if not heading and abs(place) > _TURN_DISTANCE:
            heading, furthest = np.sign(place), index
        elif gained > 0:
            furthest = index
        elif gained < -_TURN_DISTANCE:
            cuts.append(furthest + 1)
            heading, furthest = -heading, index
    return slices_between(np.array(cuts, int), len(travel))


def is_long_enough(passage: Silhouettes) -> bool:
    """Whether it has `MIN_WALK_S` of walking, not counting its gaps."""
    if len(passage) < 4:
        return False
    walked_s = _walked_s(passage)
    return walked_s >= MIN_WALK_S or (
        walked_s >= MIN_WALK_S / 2
        and walked_s + median(np.diff(passage.times_s)) >= MIN_WALK_S - 1e-6
    )


def _walked_s(passage: Silhouettes) -> float:
    return float(
        sum(passage.times_s[run.stop - 1] - passage.times_s[run.start] for run in passage.runs())
    )


def _fault(
    view: Silhouettes, course: Course, within: AnyArray, around: AnyArray, from_video: bool
) -> str:
    """Why a stretch of whole frames is no walk, given the verdicts within and beside it."""
    if not is_long_enough(view):
        return reasons.TOO_SHORT
    if plausibility.is_stacked(view):
        return reasons.STACKED
    # The main body of a mask is taken on trust. Clutter beside it flickers, but gets nowhere.
    is_main = 2 * course.is_largest.sum() > len(view)
    if is_main and not from_video:
        return reasons.KEPT
    stands = np.count_nonzero(around == reasons.STANDING) > len(view) / 5
    if stands and _walked_s(view) < _LEAST_BESIDE_STANDING_S:
        return reasons.TURNING
    # Among fragments, a few frames pass by chance.
    unfit = np.isin(within, [reasons.BROKEN, reasons.NOT_A_PERSON]).sum()
    if unfit > 0.7 * len(view):
        return reasons.BROKEN
    # Nor is a shape that comes and goes a walker, unless a person model says so.
    if unfit + np.sum(within == reasons.BLANK) > len(view) and not course.is_vouched[0]:
        return reasons.BROKEN
    if fault := plausibility.of_shape(view):
        return fault
    thirds = np.array_split(np.log(course.height), 3)
    before, during, after = map(np.median, thirds)
    nears = (during - before) * (after - during) > 0 and abs(after - before) > _CLEAR_GROWTH
    crosses = abs(course.travel()[-1]) > _TURN_DISTANCE
    # A reflection on the floor flickers under someone who stands, as if they took small steps.
    stays = not (nears or crosses or course.is_vouched[0])
    is_scrap = np.count_nonzero(around != reasons.KEPT) > len(view)
    if stays and (stands or is_scrap) and not plausibility.takes_strides(view):
        return reasons.STANDING
    is_doubtful = not (is_main or course.is_vouched[0])
    if is_doubtful and not ((nears or crosses) and during >= np.log(_LEAST_SECOND_PX)):
        return reasons.NOT_A_PERSON
    if fault := plausibility.of_steps(view, bool(nears)):
        return fault
    # Clutter also grows and flickers, but has neither strides nor shoulders.
    is_plain = course.is_vouched[0] or (is_main and crosses) or plausibility.takes_strides(view)
    return reasons.KEPT if is_plain or plausibility.has_shoulders(view) else reasons.NOT_A_PERSON


def _facing_left(passage: Silhouettes, travel: FloatArray) -> tuple[Silhouettes, int]:
    """The passage, and how often it changes sides."""
    speed = travel[-1] / (passage.times_s[-1] - passage.times_s[0])
    if abs(speed) > _CLEAR_SPEED and abs(travel[-1]) > _TURN_DISTANCE:
        return passage.mirrored() if speed > 0 else passage, 0
    rightwards = faces_right(passage)
    if not rightwards.any():
        return passage, 0
    frames = np.where(rightwards[:, None, None], passage.mirrored().frames, passage.frames)
    return replace(passage, frames=frames), int(np.count_nonzero(np.diff(rightwards)))


def _with_nearest_dropped(passages: list[Passage], dropped: list[DroppedFrame]) -> list[Passage]:
    if not dropped:
        return passages
    starts = [passage.start_s for passage in passages[1:]]
    ends = [passage.end_s for passage in passages[:-1]]
    cuts = np.searchsorted([frame.time_s for frame in dropped], np.add(starts, ends) / 2)
    shares = slices_between(cuts, len(dropped))
    return [
        passage._replace(view=replace(passage.view, dropped=tuple(dropped[share])))
        for passage, share in zip(passages, shares, strict=False)
    ]
