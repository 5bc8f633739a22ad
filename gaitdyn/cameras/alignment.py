"""Aligns two cameras in time, from the walk itself."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from gaitdyn.base.arrays import AnyArray, FloatArray
from gaitdyn.silhouettes.phase import Rhythm, step_rhythm
from gaitdyn.silhouettes.sequence import RATE_HZ, SIZE, Silhouettes, smoothed

# The correlation above which the heads are trusted.
_CLEAR_HEAD = 0.4

# The least bob that is more than rounding, in body heights.
_LEAST_BOB = 1e-3

# Head and shoulders make up this share of a silhouette's area.
_UPPER_SHARE = 0.2

# The bob is what lies between two Gaussian smoothings, which have these sigmas.
_NOISE_SAMPLES = 1.0
_PATH_SAMPLES = 5.0

# The stride only decides between neighbouring steps, not where their peak lies.
_STRIDE_WEIGHT = 0.25
_FULL_STRIDE_PX = 1.0

# A clear cadence needs enough steps, and either legs that swing or a head that bobs.
_CLEAR_STEPS = 3.0
_CLEAR_SWING_PX = 1.5
_CLEAR_BOB = 0.004  # a standard deviation, in body heights


class Alignment(NamedTuple):
    """How a second camera's clock relates to a first's.

    Attributes
    ----------
    offset_s : float
        Add it to the second camera's times to get the first's.
    agreement : float
        Up to 1, where both keep exactly the same time throughout.
    cadence_ratio : float
        The faster camera's steps per second over the slower's.
    """

    offset_s: float
    agreement: float
    cadence_ratio: float


def align(first: Silhouettes, second: Silhouettes) -> Alignment:
    """Match the steps that two cameras see, with as much overlap as they allow.

    Steps are nearly alike, so the offset is right up to a whole number of steps. The head rises
    and falls at the same moment from every side, so it is used where both cameras show it
    clearly. Otherwise the legs are.
    """
    one, other = step_rhythm(first), step_rhythm(second)
    overlap = _overlap(one, other)
    legs = _leg_correlation(one, other)
    heads = _correlation(_bob(first, one), _bob(second, other)).real
    steps = heads if heads.max() > _CLEAR_HEAD * overlap.max() else legs.real
    # Of two cameras at right angles, one sees a step wide when the other sees it narrow.
    strides = _correlation(_stride(one), _stride(other))
    chosen = int((steps - _STRIDE_WEIGHT * strides.real).argmax())
    best, place = _nearest_peak(steps / overlap, chosen)

    lag_s = (place - (len(other.seen) - 1)) / RATE_HZ
    cadences = one.cadence_hz, other.cadence_hz
    return Alignment(
        offset_s=float(first.times_s[0] - second.times_s[0] + lag_s),
        agreement=float(np.abs(legs[best]) / overlap[best]),
        cadence_ratio=max(cadences) / min(cadences),
    )


def cadence_ratio(first: Silhouettes, second: Silhouettes) -> float:
    """The faster camera's steps per second over the slower's, or 1 if either's are unclear."""
    one, other = step_rhythm(first), step_rhythm(second)
    if not (_is_clear(one) and _is_clear(other)):
        return 1.0
    ratio = max(one.cadence_hz, other.cadence_hz) / min(one.cadence_hz, other.cadence_hz)
    # From a slant, strides can pass for steps.
    return min(ratio, max(ratio / 2, 2 / ratio))


def agreement_at(first: Silhouettes, second: Silhouettes, offset_s: float) -> float:
    """From 1 where the legs keep the same time at this offset, to −1 where they alternate."""
    one, other = step_rhythm(first), step_rhythm(second)
    legs = _leg_correlation(one, other).real
    overlap = _overlap(one, other)
    place = (offset_s - first.times_s[0] + second.times_s[0]) * RATE_HZ + len(other.seen) - 1
    return float(np.interp(place, np.arange(len(legs)), legs / overlap))


def _is_clear(rhythm: Rhythm) -> bool:
    steps = np.count_nonzero(rhythm.seen) / RATE_HZ * rhythm.cadence_hz
    bobs = rhythm.bob[rhythm.seen].std() > _CLEAR_BOB
    return bool(
        rhythm.keeps_time and steps >= _CLEAR_STEPS and (rhythm.swing_px > _CLEAR_SWING_PX or bobs)
    )


def _nearest_peak(values: FloatArray, start: int) -> tuple[int, float]:
    """The highest sample within two of `start`, and the top of a parabola through it."""
    low = max(start - 2, 0)
    best = low + int(values[low : start + 3].argmax())
    if not 0 < best < len(values) - 1:
        return best, best
    before, top, after = values[best - 1 : best + 2]
    bend = min(before - 2 * top + after, -1e-9)
    return best, best + float(np.clip((before - after) / (2 * bend), -0.5, 0.5))


def _bob(silhouettes: Silhouettes, rhythm: Rhythm) -> FloatArray:
    """The rise and fall of head and shoulders, standardized, on the rhythm's clock.

    The top of the box hangs on one pixel, so this takes the middle of the topmost area instead.
    """
    bob = np.zeros(len(rhythm.seen))
    if np.abs(rhythm.bob).max() < _LEAST_BOB:
        return bob
    walk = silhouettes.resampled()
    ticks = walk.ticks()
    tops = walk.boxes_px[:, 1].astype(float)
    heights = walk.boxes_px[:, 3] - tops
    steady = np.exp(Polynomial.fit(ticks, np.log(heights), 2)(ticks))
    rows = walk.frames.sum(axis=2) * ((heights / steady) ** 2)[:, None]
    above = rows.cumsum(axis=1)
    weights = np.diff(np.minimum(above, _UPPER_SHARE * np.median(above[:, -1])), prepend=0)
    level = tops + heights * (weights @ (np.arange(SIZE) + 0.5)) / (SIZE * weights.sum(axis=1))
    bob[ticks] = (level - Polynomial.fit(ticks, level, 2)(ticks)) / steady
    # Whatever is slower than the steps is the path, and whatever is faster is noise.
    bob = smoothed(bob, _NOISE_SAMPLES) - smoothed(bob, _PATH_SAMPLES)
    return bob * rhythm.seen / max(bob[ticks].std(), _LEAST_BOB)


def _overlap(one: Rhythm, other: Rhythm) -> FloatArray:
    """For every lag, how many samples both cameras saw; at least one."""
    return np.maximum(_correlation(one.seen.astype(float), other.seen.astype(float)).real, 1)


def _leg_correlation(one: Rhythm, other: Rhythm) -> AnyArray:
    return _correlation(_direction(one.legs) * one.seen, _direction(other.legs) * other.seen)


def _stride(rhythm: Rhythm) -> AnyArray:
    return rhythm.stride / (np.abs(rhythm.stride) + _FULL_STRIDE_PX) * rhythm.seen


def _direction(beat: AnyArray) -> AnyArray:
    return beat / (np.abs(beat) + 1e-12)


def _correlation(first: AnyArray, second: AnyArray) -> AnyArray:
    """Σ first[t + lag] conj(second[t]) for every lag, from 1 − len(second) up."""
    size = len(first) + len(second) - 1
    return np.fft.ifft(np.fft.fft(first, size) * np.fft.fft(second[::-1].conj(), size))
