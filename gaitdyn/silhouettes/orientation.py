"""Which way is up in a picture, judged by the bodies in it."""

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import ByteArray, FloatArray, IntArray, median
from gaitdyn.silhouettes.course import Course
from gaitdyn.silhouettes.profiles import row_profiles
from gaitdyn.silhouettes.sequence import evenly_spread

_SAMPLES = 32

# Rows of a normalized frame.
_HEAD = slice(0, 8)
_NECK = slice(7, 11)
_CHEST = slice(18, 26)
_UPPER_END = slice(0, 12)
_LOWER_END = slice(52, 64)

# The lower end of an upright body, however broken, is never this much more like a head.
_CLEARLY_A_HEAD = 2.1

# The space between two legs, in pixels of a normalized frame.
_LEAST_FORK_PX = 8

# Over this many frames, steps seen from the side change a box's proportions by over this share.
_LASTING = 12
_STRIDING = 0.2

# Seen head-on, a walker is this many times as long as wide, and grows or shrinks by this share.
_SLIM = 2.0
_CLEAR_GROWTH = 0.1

_NO_VOTE = -1


def is_upside_down(frames: ByteArray) -> bool:
    """Whether a walker's normalized frames clearly have the head at the bottom."""
    sample = np.ascontiguousarray(evenly_spread(frames, _SAMPLES))
    widths_px = np.sort(row_profiles(sample).width_px, axis=0)[len(sample) // 2]
    usual = _core.mean_frame(sample) / 255
    blurs_px = (usual * (1 - usual)).sum(axis=1)
    upper = _head_likeness(widths_px, blurs_px)
    lower = _head_likeness(widths_px[::-1], blurs_px[::-1])
    return lower > _CLEARLY_A_HEAD * upper


def turn_votes(course: Course) -> FloatArray:
    """For 0 to 3 quarter turns clockwise: the area of a track's bodies that then stand upright."""
    # What an edge has cut off, or has joined to a shadow, may fork at either end.
    whole = np.flatnonzero(~course.touches_edge())
    if not len(whole):
        return np.zeros(4)
    sample = course.at(evenly_spread(whole, _SAMPLES))
    widths = sample.right - sample.left
    aspect_change = np.ptp(np.percentile(np.log(widths / sample.height), [20, 80]))
    if len(widths) >= _LASTING and aspect_change < _STRIDING:
        quarters = _by_head(sample)
    else:
        quarters = _by_legs(sample)
    tells = quarters != _NO_VOTE
    votes = np.bincount(quarters[tells], sample.area[tells], minlength=4)
    return votes * len(whole) / len(sample.area)


def _by_head(course: Course) -> IntArray:
    """For a shape that keeps its proportions. If it nears or leaves, it is a walker head-on."""
    widths = course.right - course.left
    lengths = np.maximum(widths, course.height)
    first, last = (median(part) for part in np.array_split(lengths, 3)[::2])
    is_slim = median(lengths / np.minimum(widths, course.height)) > _SLIM
    if not is_slim or abs(np.log(last / first)) < _CLEAR_GROWTH:
        quarters = _NO_VOTE
    elif median(widths - course.height) < 0:
        quarters = 2 if is_upside_down(course.frames) else 0
    else:
        # The frame of a lying body does not reach the head, but the chest outweighs the legs.
        is_head_left = median(course.centre_x + 0.5 - (course.left + course.right) / 2) < 0
        quarters = 1 if is_head_left else 3
    return np.full(len(widths), quarters)


def _by_legs(course: Course) -> IntArray:
    """By the end that forks, which shows even in a single, ragged frame."""
    lies = course.right - course.left > course.height
    # Nobody walks along their own length. What seems to is a long shadow, or other clutter.
    across_px = np.ptp(course.centre_x)
    down_px = np.ptp(course.top + course.bottom) / 2
    if across_px > max(2 * down_px, median(course.height)):
        lies[:] = False
    is_clutter = ~lies & (down_px > 2 * across_px)

    frames = np.where(lies[:, None, None], np.rot90(course.frames, -1, (1, 2)), course.frames)
    profiles = row_profiles(frames)
    gaps_px = profiles.width_px - profiles.area_px
    upwards_px = gaps_px[:, _UPPER_END].sum(axis=1) - gaps_px[:, _LOWER_END].sum(axis=1)
    tells = (np.abs(upwards_px) > _LEAST_FORK_PX) & ~is_clutter
    return np.where(tells, lies + 2 * (upwards_px > 0), _NO_VOTE)


def _head_likeness(widths_px: FloatArray, blurs_px: FloatArray) -> float:
    """Of the first rows. A head keeps still, on a neck that is narrower than the chest."""
    chest_px = widths_px[_CHEST].mean() + 0.5
    neck_px = widths_px[_NECK].min() + 0.5
    blur_px = blurs_px[_HEAD].mean() + 0.5
    return float(chest_px / (neck_px * blur_px) ** (2 / 3))
