"""Finds the frames in which a body ends at a desk, a hedge or a wall, and not in feet."""

import numpy as np

from gaitdyn.base.arrays import BoolArray, FloatArray
from gaitdyn.silhouettes.course import Course
from gaitdyn.silhouettes.profiles import RowProfiles, row_profiles
from gaitdyn.silhouettes.sequence import SIZE

# The lowest rows of a normalized frame, and some of those.
_LOWEST = slice(54, SIZE)
_ANKLES = slice(1, 5)
_FEET = slice(1, 9)

# The `_bluntness` of whole legs is about 9, and under 16 even in a long coat.
_BLUNT = 20.0
_BLUNT_IF_SHORTENED = 15.0
_BLUNT_IF_OUTRUN = 13.5

# The times on each side of a frame over which it is taken.
_LASTING_S = 1.0
_BRIEF_S = 0.25

# Going behind something takes this share of the height away, in a few jumps of at least this share.
_SHORTENED = 0.08
_JUMP = 0.025

# A walker takes about 0.65 s to go as far as their feet spread, and never this little.
_LEAST_SPAN_S = 0.45


def has_hidden_legs(course: Course) -> BoolArray:
    """For each frame of one person's track. Less bluntness is enough where the path agrees."""
    lowest = row_profiles(course.frames[:, _LOWEST])
    bluntness = _bluntness(lowest)
    brief = course.running_median(bluntness, _BRIEF_S)
    if brief.max() <= _BLUNT_IF_OUTRUN:
        return np.zeros(len(brief), bool)
    lasting = course.running_median(bluntness, _LASTING_S)
    is_plain = lasting > _BLUNT
    if _outruns_legs(course, lowest):
        is_plain = lasting > _BLUNT_IF_OUTRUN
    return is_plain | ((brief > _BLUNT_IF_SHORTENED) & _is_shortened(course))


def _bluntness(lowest: RowProfiles) -> FloatArray:
    """How much each frame's lower end looks cut off.

    Whole legs narrow to the ankles, turn into feet, and touch the ground with one of them. Legs
    that are cut off stay thick and straight, and both reach the last row.
    """
    thickness_px = lowest.area_px[:, _ANKLES].mean(axis=1)
    edges_px = np.stack([lowest.left_px[:, _FEET], lowest.right_px[:, _FEET]])
    bend_px = np.abs(np.diff(edges_px, 2)).sum(axis=0).mean(axis=1)
    widths_px = lowest.width_px
    flatness = widths_px[:, -1] / (widths_px.max(axis=1) + 0.5)
    return np.asarray(thickness_px * (1 + flatness) / np.sqrt(bend_px + 0.2))


def _outruns_legs(course: Course, lowest: RowProfiles) -> bool:
    """Whether the body goes further than what is seen of its legs could carry it."""
    span = np.percentile(lowest.width_px.max(axis=1), 85) / SIZE
    return bool(span * np.ptp(course.times_s) < _LEAST_SPAN_S * np.ptp(course.travel()))


def _is_shortened(course: Course) -> BoolArray:
    """Where the lower end has jumped up, or is yet to jump down, while the head went on."""
    heights = np.maximum(course.height[1:], course.height[:-1])
    head_falls, end_falls = (
        np.diff(course.running_median(edge, _BRIEF_S)) / heights
        for edge in (course.top, course.bottom)
    )
    is_jump = np.abs(end_falls) > np.maximum(_JUMP, 2 * np.abs(head_falls))
    lengths = np.concatenate([[0], np.cumsum(end_falls * is_jump)])
    return np.asarray(lengths < lengths.max() - _SHORTENED)
