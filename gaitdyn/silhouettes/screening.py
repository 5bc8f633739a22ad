"""Decides which frames of one person's track show the whole body, walking."""

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray, FloatArray, median
from gaitdyn.silhouettes import plausibility, reasons
from gaitdyn.silhouettes.course import Course
from gaitdyn.silhouettes.hidden_legs import has_hidden_legs
from gaitdyn.silhouettes.sequence import SIZE, pixel_sums

# A frame is compared with those within this time of it.
_NEIGHBOURHOOD_S = 0.6

# How far a whole body may differ from those neighbours.
_HEIGHT_TOLERANCE = 0.09  # walking itself changes the height by 4%
_AREA_RANGE = (0.6, 1.7)  # walking itself changes the area by 25%

# The least share of a normalized frame that a thin profile covers, in masks (False) and in video
# (True). In video, anything thinner is a sliver of the scene.
_LEAST_COVER = {False: 0.04, True: 0.075}

# The greatest share of a normalized frame that someone in a wide coat covers.
_MOST_COVER = 0.48

# A body that is less tall than this ends bluntly, feet or not. Masks from video are coarser.
_SHOWS_FEET_PX = {False: 32, True: 72}

# Rows of a normalized frame.
_SHINS = slice(48, SIZE)
_FEET = slice(52, SIZE)

# The shins are compared between frames that lie this far apart.
_STEP_S = 0.24

# The shins change by this share of their area even if someone walks straight at the camera.
_LEAST_LEG_CHANGE = 0.04

# In video, light and noise change the shins as much. So someone who hardly travels needs the
# larger change of a treadmill.
_LEAST_SPEED = 0.05  # body heights a second
_LEG_CHANGE_ON_THE_SPOT = 0.2  # share of the shins' area

# A body this many times as wide as tall lies down, or the camera does.
_LYING = 1.5

# Feet that only graze the lower edge lift clear of it in at least this share of the frames.
_LIFTED_SHARE = 0.08

# Someone whose feet graze the edge stays at one distance: their height varies by under this share.
_STEADY_HEIGHT = 0.05


def screen(course: Course, from_video: bool) -> AnyArray:
    """For each frame, `KEPT` or the reason to leave it out."""
    verdicts = np.full(len(course.times_s), reasons.KEPT, dtype=object)
    cover = pixel_sums(course.frames) / (255 * SIZE**2)
    verdicts[(cover < _LEAST_COVER[from_video]) | (cover > _MOST_COVER)] = reasons.NOT_A_PERSON

    heights = course.height
    if is_cropped(course):
        heights = heights / course.scene_height
    elif not course.is_vouched[0]:
        for side, touches in _cutting_edges(course).items():
            verdicts[touches] = reasons.CUT_OFF[side]
    lies = course.right - course.left > _LYING * course.height
    verdicts[lies & (verdicts == reasons.KEPT)] = reasons.LYING
    verdicts = np.where(course.faults == reasons.KEPT, verdicts, course.faults)

    # A person model knows by its landmarks whether it sees the legs.
    whole = np.flatnonzero((verdicts == reasons.KEPT) & ~course.is_vouched)
    if len(whole) and median(course.height[whole]) >= _SHOWS_FEET_PX[from_video]:
        hidden = whole[has_hidden_legs(course.at(whole))]
        if len(hidden):
            verdicts[hidden] = _without_legs(course.at(hidden), from_video)

    whole = np.flatnonzero(verdicts == reasons.KEPT)
    if len(whole):
        verdicts[whole[_is_broken(course.at(whole), heights[whole], cover[whole])]] = reasons.BROKEN
    whole = np.flatnonzero(verdicts == reasons.KEPT)
    if len(whole):
        course = course.at(whole)
        change = _leg_change(course)
        stands = change < _LEAST_LEG_CHANGE
        if from_video:
            stands |= (_speed(course) < _LEAST_SPEED) & (change < _LEG_CHANGE_ON_THE_SPOT)
            # A frame without neighbours has passed no comparison.
            apart = np.diff(course.times_s, prepend=-np.inf, append=np.inf) > _NEIGHBOURHOOD_S
            verdicts[whole[apart[:-1] & apart[1:]]] = reasons.BROKEN
        verdicts[whole[stands & (verdicts[whole] == reasons.KEPT)]] = reasons.STANDING
    return verdicts


def is_cropped(course: Course) -> bool:
    """Whether the frames were already cropped to the body, so that touching an edge is normal.

    Someone too near the camera also fills the frame's height, but crosses the frame or meets
    the top edge with more than the crown of the head.
    """
    count = len(course.height)
    off_centre = np.abs(course.centre_x - course.scene_width / 2)
    return bool(
        np.count_nonzero(course.height >= 0.95 * course.scene_height) / count >= 0.6
        and np.count_nonzero(off_centre < 0.15 * course.scene_height) / count >= 0.8
        and median(pixel_sums(course.frames, slice(1))) / 255 < 0.14 * SIZE
    )


def _without_legs(course: Course, from_video: bool) -> str:
    """The verdict on shapes with a blunt end. Clutter must not be blamed on a desk."""
    is_tall = median(course.height / (course.right - course.left)) > 1
    is_main = course.is_largest.mean() > 0.5
    if not (is_tall and is_main and plausibility.is_upper_body(course.frames)):
        return reasons.BROKEN
    stands = from_video and median(_speed(course)) < _LEAST_SPEED
    return reasons.STANDING if stands else reasons.LEGS_HIDDEN


def _cutting_edges(course: Course) -> dict[str, BoolArray]:
    at_bottom = course.bottom == course.scene_height
    heights = course.height
    grazes = np.zeros(len(heights), bool)
    if at_bottom.mean() > 0.5:
        grazes = at_bottom & (np.abs(heights / median(heights[at_bottom]) - 1) < _STEADY_HEIGHT)
        lifts = list(map(_lifts_a_foot, course.frames[grazes]))
        grazes &= grazes.mean() > 0.5 and np.mean(lifts) >= _LIFTED_SHARE
    return {
        "left": course.left == 0,
        "right": course.right == course.scene_width,
        "top": course.top == 0,
        "bottom": at_bottom & ~grazes,
    }


def _lifts_a_foot(frame: ByteArray) -> bool:
    """Whether one leg ends above the lowest row. Legs that are cut off never do."""
    feet = (frame[_FEET] > 127).view(np.uint8)
    pieces = cv2.connectedComponentsWithStats(feet)[2][1:].tolist()
    return any(top == 0 and 3 <= rows < len(feet) - 1 for _, top, _, rows, _ in pieces)


def _speed(course: Course) -> FloatArray:
    """Across, down and towards the camera, in heights a second."""
    heights, times_s = course.height, course.times_s
    before, after = (np.clip(times_s + half_s, times_s[0], times_s[-1]) for half_s in (-0.5, 0.5))
    steady = (course.running_median(each, 0.25) for each in (course.centre_x, course.top, heights))
    ways = [np.interp(after, times_s, each) - np.interp(before, times_s, each) for each in steady]
    return np.linalg.norm(ways, axis=0) / heights / (after - before + 1e-9)


def _is_broken(course: Course, heights: FloatArray, cover: FloatArray) -> BoolArray:
    # Someone who approaches grows steadily, which would bias the median at both ends.
    growth = np.log(heights)
    times_s = course.times_s
    lag = max(1, len(heights) // 3)
    if len(heights) > lag:
        rates = (growth[lag:] - growth[:-lag]) / (times_s[lag:] - times_s[:-lag])
        growth -= median(rates) * (times_s - times_s[0])
    odd_height = np.abs(growth - course.running_median(growth, _NEIGHBOURHOOD_S))
    area = cover / course.running_median(cover, _NEIGHBOURHOOD_S)
    return (odd_height > _HEIGHT_TOLERANCE) | (area < _AREA_RANGE[0]) | (area > _AREA_RANGE[1])


def _leg_change(course: Course) -> FloatArray:
    frames, times_s = course.frames, course.times_s
    area = pixel_sums(frames, _SHINS) + 1.0
    later = np.minimum(np.searchsorted(times_s, times_s + _STEP_S - 1e-6), len(frames) - 1)
    earlier = np.maximum(np.searchsorted(times_s, times_s - _STEP_S + 1e-6) - 1, 0)
    # Slight changes of grey along the edge are noise, so only clear ones count.
    changes = (_core.clear_changes(frames, _SHINS.start, at) for at in (earlier, later))
    return course.running_median(255 * np.maximum(*changes) / area, _NEIGHBOURHOOD_S)
