"""Where in its step the walker is, from any view."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from gaitdyn.arrays import AnyArray, FloatArray
from gaitdyn.silhouettes.profiles import row_profiles
from gaitdyn.silhouettes.sequence import RATE_HZ, SIZE, Silhouettes, remembered

_SHINS, _FEET = slice(48, 58), slice(58, 64)

# Cadences tried, with a broad preference for the usual one.
_CADENCES_HZ = np.geomspace(0.7, 3.0, 150)
_PREFERENCE = np.exp(-0.5 * (np.log(_CADENCES_HZ / 1.8) / 0.4) ** 2)
_CLEAR_FOOT_PX = 1.3

# The foot lifts about this share of a step after the legs are widest.
_FOOT_LAG = 0.15

# Seen head-on, the span of the shins swings by less than the first, and tells nothing.
_SPAN_SWING_PX = (0.7, 1.7)

# A bob of 1% of the height counts as much as a span that swings by 2 pixels.
_BOB_WEIGHT_PX = 200.0

_TREND_SAMPLES = 8.0
_WINDOW_STEPS = 0.6
_COHERENT_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class Rhythm:
    """A walk's steps, on a clock of `RATE_HZ` from its first frame, gaps included.

    Attributes
    ----------
    cadence_hz : float
        Steps a second.
    legs : complex ndarray
        Turns once a step, and is real and positive when the legs are furthest apart.
    bob : ndarray
        The head's rise and fall, in body heights. Zero in frames cropped to the body.
    stride : complex ndarray
        Turns once in two steps, with the difference in span between them.
    seen : bool ndarray
        False in the gaps.
    """

    cadence_hz: float
    legs: AnyArray
    bob: FloatArray
    stride: AnyArray
    seen: AnyArray

    @property
    def phase(self) -> FloatArray:
        """Phase in [0, 1) of each frame at `RATE_HZ`; 0 where the legs are furthest apart."""
        return np.angle(self.legs[self.seen]) / (2 * np.pi) % 1

    @property
    def stride_phase(self) -> FloatArray:
        """`phase` over two steps, from the one that looks wider, as one does from a slant."""
        angles = np.unwrap(np.angle(self.legs)) / 2
        starts_narrow = np.vdot(np.exp(1j * angles), self.stride).real < 0
        return (angles[self.seen] / (2 * np.pi) + 0.5 * starts_narrow) % 1

    @property
    def swing_px(self) -> float:
        """How far the legs swing, on average."""
        return float(np.abs(self.legs[self.seen]).mean())

    @property
    def keeps_time(self) -> bool:
        """Whether the cadence holds throughout, as neither noise nor a circling walker's does."""
        ticks = np.flatnonzero(self.seen)
        in_time = self.legs[ticks] * np.exp(-2j * np.pi * self.cadence_hz / RATE_HZ * ticks)
        return bool(abs(in_time.mean()) > _COHERENT_SHARE * self.swing_px)


@remembered
def step_rhythm(silhouettes: Silhouettes) -> Rhythm:
    """Follow the steps by the span of the shins or, near head-on, by the lifting foot."""
    walk = silhouettes.resampled()
    ticks = walk.ticks()
    seen = np.zeros(ticks[-1] + 1, bool)
    seen[ticks] = True
    profiles = row_profiles(walk.frames[:, _SHINS.start :])
    heights = walk.boxes_px[:, 3] - walk.boxes_px[:, 1]
    span, foot, bob = _swings(
        seen,
        profiles.width_px[:, : _FEET.start - _SHINS.start].mean(axis=1),
        -profiles.area_px[:, _FEET.start - SIZE :].mean(axis=1),
        _off_a_parabola(walk.boxes_px[:, 1].astype(float), ticks) / heights,
    )

    cadence_hz = _cadence(span, foot, bob)
    by_span, by_foot = _oscillations(cadence_hz, span, foot)
    trust = np.interp(np.abs(by_span[seen]).mean(), _SPAN_SWING_PX, (0, 1))
    legs = trust * by_span + by_foot * np.exp(2j * np.pi * _FOOT_LAG)
    return Rhythm(cadence_hz, legs, bob, _oscillations(cadence_hz / 2, span)[0], seen)


def _cadence(span: FloatArray, foot: FloatArray, bob: FloatArray) -> float:
    size = max(1024, 4 * len(span))
    window = np.hanning(len(span) + 2)[1:-1] ** 0.5
    spectra = np.abs(np.fft.rfft(window * [span, foot, bob], size)) * 2 / window.sum()
    bins_hz = np.fft.rfftfreq(size, 1 / RATE_HZ)
    by_span, by_foot, by_bob = (np.interp(_CADENCES_HZ, bins_hz, each) for each in spectra)
    half_span, half_foot = (np.interp(_CADENCES_HZ / 2, bins_hz, each) for each in spectra[:2])
    # From a slant every other step looks narrow, so a swing at half the rate speaks for a
    # cadence too, unless the feet keep that slower time themselves.
    feet_are_slower = half_foot > np.maximum(_CLEAR_FOOT_PX, 1.7 * by_foot)
    strength = np.sqrt(by_span**2 + by_foot**2 + (_BOB_WEIGHT_PX * by_bob) ** 2)
    strength += 0.5 * np.where(feet_are_slower, -half_span, half_span)
    # The preference chooses between peaks, and must not move the one chosen.
    near = np.abs(np.log(_CADENCES_HZ / _CADENCES_HZ[(strength * _PREFERENCE).argmax()])) < 0.2
    return float(_CADENCES_HZ[near][strength[near].argmax()])


def _off_a_parabola(values: FloatArray, ticks: AnyArray) -> FloatArray:
    """What the nearest parabola leaves. Each power is made orthogonal to those before it."""
    line = ticks - ticks.sum() / len(ticks)
    bend = line**2 - line @ line / len(line)
    bend -= line * (bend @ line / (line @ line + 1e-9))
    rest = values - values.sum() / len(values)
    for power in line, bend:
        rest -= power * (rest @ power / (power @ power + 1e-9))
    return rest


def _swings(seen: AnyArray, *signals: FloatArray) -> FloatArray:
    """Each less its slow trend, on the full clock, with zeros in the gaps."""
    full = np.zeros((len(signals), len(seen)))
    full[:, seen] = signals
    weights = _blur(seen.astype(float), _TREND_SAMPLES) + ~seen
    return (full - np.array([_blur(each, _TREND_SAMPLES) for each in full]) / weights) * seen


def _oscillations(frequency_hz: float, *swings: FloatArray) -> list[AnyArray]:
    """The part of each swing near one frequency, as a turning complex number."""
    carrier = np.exp(2j * np.pi * frequency_hz / RATE_HZ * np.arange(len(swings[0])))
    sigma = _WINDOW_STEPS * RATE_HZ / frequency_hz
    return [2 * carrier * _blur(swing / carrier, sigma) for swing in swings]


def _blur(values: AnyArray, sigma_samples: float) -> AnyArray:
    # Zeros beyond the ends, so that the first and last frames weigh no more than others.
    taps = _taps(sigma_samples)
    return np.convolve(values, taps)[len(taps) // 2 :][: len(values)]


@cache  # only `_CADENCES_HZ` and their halves lead here
def _taps(sigma_samples: float) -> FloatArray:
    reach = int(3 * sigma_samples + 0.5)
    taps = np.exp(-0.5 * np.square(np.arange(-reach, reach + 1) / sigma_samples))
    return taps / taps.sum()
