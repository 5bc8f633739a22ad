"""Which way a walker faces, from the legs alone."""

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import BoolArray, FloatArray, IntArray
from gaitdyn.silhouettes.sequence import RATE_HZ, Silhouettes, pixel_sums, remembered, smoothed

_SHINS = slice(48, 64)

#: Walks seen head-on stay below this drift, in either direction; those at 18° lie above it.
FAINT_DRIFT = 0.012

#: Above this drift, the direction is beyond doubt.
CLEAR_DRIFT = 0.03

# The drift is smoothed over this time before a turn is looked for.
_SMOOTHING_S = 0.3

# Someone has come round if the drift is clear for this long in each direction.
_CLEAR_FOR_S = 0.4


def stance_drift(silhouettes: Silhouettes) -> float:
    """Positive if the walker faces left, negative if right, and near zero if seen head-on.

    In centred frames the standing leg slides slowly backwards, and the other swings forwards too
    fast to overlap itself. So the shins match their next frame best when shifted towards the
    walker's back. This holds on a treadmill and in cropped frames, where nothing travels.
    """
    rightwards, masses = _overlaps(silhouettes)
    return float(rightwards.sum() / (masses.sum() + 1e-9))


def faces_right(silhouettes: Silhouettes) -> BoolArray:
    """For each frame. It is the same throughout, unless the legs clearly go both ways."""
    rightwards, masses = _overlaps(silhouettes)
    drift = smoothed(rightwards / (masses[1:] + 1), _SMOOTHING_S * RATE_HZ)
    clear = np.count_nonzero(drift > CLEAR_DRIFT), np.count_nonzero(drift < -CLEAR_DRIFT)
    if min(clear) < _CLEAR_FOR_S * RATE_HZ:
        return np.full(len(silhouettes), stance_drift(silhouettes) < -FAINT_DRIFT)
    # Head-on frames, which tell nothing, go with the nearest that do.
    tells = np.abs(drift) > FAINT_DRIFT
    times_s = silhouettes.resampled().times_s
    return np.interp(silhouettes.times_s, times_s[1:][tells], np.sign(drift[tells])) < 0


def plausible_facings(silhouettes: Silhouettes) -> list[Silhouettes]:
    """The walk as it is, and also mirrored if its legs leave the direction in doubt."""
    if stance_drift(silhouettes) > CLEAR_DRIFT:
        return [silhouettes]
    return [silhouettes, silhouettes.mirrored()]


@remembered
def _overlaps(silhouettes: Silhouettes) -> tuple[IntArray, FloatArray]:
    """From each frame to the next; and for each frame, what a drift of one would give."""
    frames = np.ascontiguousarray(silhouettes.resampled().frames)
    # The rows lie end to end: their ends are empty, so a shift never joins two of them.
    return _core.rightward_overlaps(frames, _SHINS.start), 2 * 255.0 * pixel_sums(frames, _SHINS)
