"""Tells a walker's image in glass or a mirror from a second person.

Two people may keep step, but only a reflection repeats every change of the other's outline.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gaitdyn.base.arrays import ByteArray, FloatArray, median
from gaitdyn.silhouettes.course import Course
from gaitdyn.silhouettes.passages import MIN_WALK_S
from gaitdyn.silhouettes.sequence import evenly_spread

_LEAST_FRAMES = 4
_SAMPLES = 24

# The least `_likeness`. A faint image is cut out raggedly, so less is asked of it.
_CONTRASTS = (0.5, 0.9)  # the fainter one's, as a share of the other's
_LEAST_LIKENESSES = (0.6, 0.82)  # at those contrasts

# Correlations between the colours of two bodies, from head to foot.
_SAME_CLOTHES = 0.9
_OTHER_CLOTHES = 0.3

# Clothes whose colours spread less than this show no pattern to compare.
_PLAIN = 0.1

# What is further away, in shares of the other's height.
_FURTHER = 0.95  # it is less tall than this
_HIGHER_FEET = 0.02  # its feet are higher by more than this


class _Clothes(NamedTuple):
    """One body's colours against another's."""

    contrast: float = 1.0
    are_same: bool = False
    are_other: bool = False


def is_reflection(own: Course, passed: Iterable[Course], going: Iterable[Course]) -> bool:
    """Whether a passage only repeats one that has `passed`, or someone nearer who is `going`."""
    if any(_are_twins(*_together(own, other)) for other in passed):
        return True
    pairs = (_together(own, other) for other in going)
    return any(_are_twins(*pair) and _is_the_image(*pair) for pair in pairs)


def _together(one: Course, other: Course) -> tuple[Course, Course]:
    """Both, in some of the frames that show them both clear of the picture's sides."""
    is_clear = (other.left > 0) & (other.right < other.scene_width)
    times_s = np.intersect1d(one.times_s, other.times_s[is_clear], assume_unique=True)
    times_s = evenly_spread(times_s, _SAMPLES)
    return one.at(one.times_s.searchsorted(times_s)), other.at(other.times_s.searchsorted(times_s))


def _are_twins(one: Course, other: Course) -> bool:
    if len(one.times_s) < _LEAST_FRAMES or np.ptp(one.times_s) < MIN_WALK_S / 2:
        return False
    clothes = _clothes(one, other)
    if clothes.are_other:
        return False
    contrast = min(clothes.contrast, 1 / clothes.contrast) if clothes.are_same else 1.0
    least = np.interp(contrast, _CONTRASTS, _LEAST_LIKENESSES)
    changes, others = _changes(one.frames), _changes(other.frames)
    alike, mirrored = _likeness(changes, others), _likeness(changes, others[..., ::-1])
    if mirrored > alike:
        # A mirror across the path: nobody walks through their own image.
        sides = np.sign(one.centre_x - other.centre_x)
        return bool(mirrored > least and (sides == sides[0]).all())
    # A mirror along the path: the image keeps pace, but always from further away.
    return bool(alike > least) and (_is_further(one, other) or _is_further(other, one))


def _is_further(one: Course, other: Course) -> bool:
    """Smaller, and with the feet higher in the picture, which a child at someone's side has not."""
    is_smaller = median(one.height / other.height) < _FURTHER
    return is_smaller and median((other.bottom - one.bottom) / other.height) > _HIGHER_FEET


def _is_the_image(one: Course, other: Course) -> bool:
    """Of twins: the further one, or else the fainter, or else the one on the right."""
    if _is_further(one, other):
        return True
    if _is_further(other, one):
        return False
    if (contrast := _clothes(one, other).contrast) != 1:
        return contrast < 1
    return bool(one.centre_x[0] > other.centre_x[0])


def _changes(frames: ByteArray) -> FloatArray:
    return frames - frames.mean(axis=0, dtype=np.float32)


def _likeness(one: FloatArray, other: FloatArray) -> float:
    """The usual correlation between two bodies' `_changes` in the same frame."""
    shared, own, others = (
        np.einsum("fyx,fyx->f", *pair) for pair in ((one, other), (one, one), (other, other))
    )
    return median(shared / (np.sqrt(own) * np.sqrt(others) + 1))


def _clothes(one: Course, other: Course) -> _Clothes:
    if one.colours[0] is None or other.colours[0] is None:
        return _Clothes()
    own, others = (np.median(list(each.colours), axis=0).ravel() for each in (one, other))
    spreads = own.std() + 1e-3, others.std() + 1e-3
    correlation = np.mean((own - own.mean()) * (others - others.mean())) / np.prod(spreads)
    return _Clothes(
        contrast=float(spreads[0] / spreads[1]),
        are_same=bool(correlation > _SAME_CLOTHES),
        are_other=bool(correlation < _OTHER_CLOTHES and min(spreads) > _PLAIN),
    )
