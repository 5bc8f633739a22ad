"""Finds the frames in which a body ends at a desk, a hedge or a wall, and not in feet."""

import numpy as np

from gaitdyn.base.arrays import BoolArray, FloatArray
from gaitdyn.silhouettes.course import Course
from gaitdyn.silhouettes.profiles import RowProfiles, row_profiles
from gaitdyn.silhouettes.sequence import SIZE

# Rows of a normalized frame.
_HEAD = slice(2, 9)
_LOWEST = slice(54, SIZE)

# Some of the lowest rows.
_ANKLES = slice(1, 5)
_FEET = slice(1, 9)

# The `_bluntness` of whole legs is about 9, and under 16 even in a long coat.
_BLUNT = 20.0
_BLUNT_IF_SHORTENED = 15.0
_BLUNT_IF_OUTRUN = 13.5

# The times on each side of a frame over which it is taken.
_LASTING_S = 1.0
_BRIEF_S = 0.25

# Feet that stand together are blunt too, but in less than this share of a track.
_LEAST_SHARE = 0.3

# A ragged hedge leaves no blunt end. But what is left is scaled up, so that both the head and the
# lower end are wider than this. A skirt widens only the one, and a high camera only the other.
_WIDE_HEAD_PX = 10.2
_WIDE_END_PX = 15.5

# Going behind something takes at least this share of the height away at once. A step does less.
_JUMP = 0.12

# A walker takes about 0.65 s to go as far as their feet spread, and never this little.
_LEAST_SPAN_S = 0.45


def has_hidden_legs(course: Course) -> BoolArray:
    """For each frame of one person's track."""
    lowest = row_profiles(course.frames[:, _LOWEST])
    thickness_px = lowest.area_px[:, _ANKLES].mean(axis=1)
    bluntness = _bluntness(lowest, thickness_px)
    hidden = _is_cut_short(course, lowest, bluntness) | _is_scaled_up(course, thickness_px)
    hidden &= np.count_nonzero(hidden) > _LEAST_SHARE * len(hidden)
    # For part of the way, as behind a desk.
    if course.height.min() < (1 - _JUMP) * course.height.max():
        is_blunt = course.running_median(bluntness, _BRIEF_S) > _BLUNT_IF_SHORTENED
        hidden |= is_blunt & _is_shortened(course)
    return hidden


def _is_cut_short(course: Course, lowest: RowProfiles, bluntness: FloatArray) -> BoolArray:
    """Where the end is blunt. Less bluntness is enough if the path agrees."""
    lasting = course.running_median(bluntness, _LASTING_S)
    if lasting.max() > _BLUNT_IF_OUTRUN and _outruns_legs(course, lowest):
        return lasting > _BLUNT_IF_OUTRUN
    return lasting > _BLUNT


def _is_scaled_up(course: Course, thickness_px: FloatArray) -> BoolArray:
    """Where head and end are too wide for a whole body of the frame's height."""
    is_thick = course.running_median(thickness_px, _LASTING_S) > _WIDE_END_PX
    if not is_thick.any():
        return is_thick
    heads_px = row_profiles(course.frames[:, _HEAD]).area_px.mean(axis=1)
    return is_thick & (course.running_median(heads_px, _LASTING_S) > _WIDE_HEAD_PX)


def _bluntness(lowest: RowProfiles, thickness_px: FloatArray) -> FloatArray:
    """How much each frame's lower end looks cut off.

    Whole legs narrow to the ankles, turn into feet, and touch the ground with one of them. Legs
    that are cut off stay thick and straight, and both reach the last row.
    """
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
    return np.asarray(lengths < lengths.max() - _JUMP)
