"""The synthesized silhouette: one outline from two cameras at right angles."""

from dataclasses import dataclass

import numpy as np

from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.silhouettes.phase import step_rhythm
from gaitdyn.silhouettes.profiles import row_profiles
from gaitdyn.silhouettes.sequence import RATE_HZ, SIZE, Silhouettes, remembered

# How sharply frames must agree in the stride's phase to show the same pose.
_CONCENTRATION = 24.0

# The other camera's pose is averaged at this many phases of the stride.
_PHASES = 64


@dataclass(frozen=True, eq=False)
class Outline:
    """A silhouette as its rows, at `RATE_HZ`.

    Attributes
    ----------
    width_px : ndarray of shape (frames, 64)
        From edge to edge.
    filled_px : ndarray of shape (frames, 64)
        Without the spaces between limbs; a frame's sum is its area.
    times_s : ndarray of shape (frames,)
    """

    width_px: FloatArray
    filled_px: FloatArray
    times_s: FloatArray

    def images(self) -> ByteArray:
        """Frames (frames, 64, 64) with each row's width centred."""
        from_middle = np.abs(np.arange(SIZE) - (SIZE - 1) / 2)
        cover = np.clip(self.width_px[..., None] / 2 - from_middle + 0.5, 0, 1)
        return (255 * cover).astype(np.uint8)


def synthesized_widths(first_px: FloatArray, second_px: FloatArray) -> FloatArray:
    """√(w₁² + w₂²): for an elliptical section, the same whichever way the walker heads.

    Examples
    --------
    >>> synthesized_widths(np.array([[5.0]]), np.array([[12.0]]))
    array([[13.]])
    """
    return np.hypot(first_px, second_px)


def outline(silhouettes: Silhouettes) -> Outline:
    """One camera's own rows."""
    walk = silhouettes.resampled()
    profiles = row_profiles(walk.frames)
    return Outline(width_px=profiles.width_px, filled_px=profiles.area_px, times_s=walk.times_s)


# Both cameras' frames are synthesized with the other's. No caller gets these arrays to change.
_kept_outline = remembered(outline)


def synthesize(first: Silhouettes, second: Silhouettes, offset_s: float) -> Outline:
    """The synthesized silhouette, at those times of `first` that both cameras saw.

    Parameters
    ----------
    offset_s : float
        Added to the second camera's times, it gives the first's.
    """
    one, other = outline(first), outline(second)
    times_s = other.times_s + offset_s
    place = np.interp(one.times_s, times_s, np.arange(len(times_s)))
    nearest = place.round().astype(int)
    shared = np.abs(times_s[nearest] - one.times_s) <= 0.501 / RATE_HZ
    before, after = np.floor(place[shared]).astype(int), np.ceil(place[shared]).astype(int)
    share = (place[shared] - before).astype(np.float32)[:, None]

    def fused(own: FloatArray, theirs: FloatArray) -> FloatArray:
        return synthesized_widths(own[shared], theirs[before] * (1 - share) + theirs[after] * share)

    return Outline(
        width_px=fused(one.width_px, other.width_px),
        filled_px=fused(one.filled_px, other.filled_px),
        times_s=one.times_s[shared],
    )


def synthesize_by_phase(own: Silhouettes, other: Silhouettes, own_share: float = 0.5) -> Outline:
    """The synthesized silhouette at every time of `own`. It needs no common clock.

    The other camera gives its average pose at the same phase of the stride.

    Parameters
    ----------
    own_share : float
        s, in the width √(2s w₁² + 2(1 − s) w₂²). One half gives `synthesized_widths`.
    """
    one, two = _kept_outline(own), _kept_outline(other)
    lags = np.arange(_PHASES)[:, None] / _PHASES - step_rhythm(other).stride_phase
    weights = np.exp(_CONCENTRATION * np.cos(2 * np.pi * lags), dtype=np.float32)
    weights /= weights.sum(axis=1, keepdims=True)
    nearest = np.round(step_rhythm(own).stride_phase * _PHASES).astype(int) % _PHASES

    def fused(ours: FloatArray, theirs: FloatArray) -> FloatArray:
        poses = (2 - 2 * own_share) ** 0.5 * weights @ theirs
        return synthesized_widths((2 * own_share) ** 0.5 * ours, poses[nearest])

    return Outline(
        width_px=fused(one.width_px, two.width_px),
        filled_px=fused(one.filled_px, two.filled_px),
        times_s=one.times_s,
    )
