"""Where in its step the walker is, from any view."""

from dataclasses import dataclass

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, FloatArray
from gaitdyn.silhouettes.sequence import RATE_HZ, Silhouettes, remembered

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
    """Follow the steps by the span of the shins or the lifting foot, as csrc/rhythm.c sets out."""
    walk = silhouettes.resampled()
    ticks = walk.ticks()
    seen = np.zeros(ticks[-1] + 1, bool)
    seen[ticks] = True
    frames = np.ascontiguousarray(walk.frames, np.uint8)
    boxes_px = np.ascontiguousarray(walk.boxes_px, float)
    cadence_hz, legs, bob, stride = _core.step_rhythm(frames, boxes_px, ticks, RATE_HZ)
    return Rhythm(cadence_hz=cadence_hz, legs=legs, bob=bob, stride=stride, seen=seen)
