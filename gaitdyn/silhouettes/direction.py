"""Which way a walker faces, from the legs alone."""

import numpy as np

from gaitdyn.arrays import BoolArray
from gaitdyn.silhouettes.sequence import RATE_HZ, Silhouettes, remembered, smoothed

_SHINS = slice(48, 64)

#: Walks seen head-on stay below this drift, in either direction; those at 18° lie above it.
FAINT_DRIFT = 0.012

#: Above this, the direction is beyond doubt.
CLEAR_DRIFT = 0.03

# Someone has come round if the drift, smoothed over the first, is clear each way for the second.
_SMOOTHING_S, _CLEAR_FOR_S = 0.3, 0.4


@remembered
def stance_drift(silhouettes: Silhouettes) -> float:
    """Positive if the walker faces left, negative if right, and near zero if seen head-on.

    In centred frames the standing leg slides slowly backwards, and the other swings forwards too
    fast to overlap itself. So the shins match their next frame best when shifted towards the
    walker's back. This holds on a treadmill and in cropped frames, where nothing travels.
    """
    # The rows lie end to end: their ends are empty, so a shift never joins two of them.
    shins = silhouettes.resampled().frames[:, _SHINS].astype(np.float32)
    flat, frame = shins.ravel(), shins[0].size
    now, then = flat[:-frame], flat[frame:]
    rightwards = sum(now[:-shift] @ then[shift:] - now[shift:] @ then[:-shift] for shift in (1, 2))
    return float(rightwards / (2 * 255 * flat.sum() + 1e-9))


def faces_right(silhouettes: Silhouettes) -> BoolArray:
    """For each frame. It is the same throughout, unless the legs clearly go both ways."""
    steady = np.full(len(silhouettes), stance_drift(silhouettes) < -FAINT_DRIFT)
    walk = silhouettes.resampled()
    shins = walk.frames[:, _SHINS].reshape(len(walk), -1).astype(np.float32)
    now, then = shins[:-1], shins[1:]
    rightwards = sum(
        np.vecdot(now[:, :-shift], then[:, shift:]) - np.vecdot(now[:, shift:], then[:, :-shift])
        for shift in (1, 2)
    )
    drift = smoothed(rightwards / (2 * 255 * then.sum(axis=1) + 1), _SMOOTHING_S * RATE_HZ)
    if min(np.sum(drift > CLEAR_DRIFT), np.sum(drift < -CLEAR_DRIFT)) < _CLEAR_FOR_S * RATE_HZ:
        return steady
    # Head-on frames, which tell nothing, go with the nearest that do.
    tells = np.abs(drift) > FAINT_DRIFT
    return np.interp(silhouettes.times_s, walk.times_s[1:][tells], np.sign(drift[tells])) < 0


def plausible_facings(silhouettes: Silhouettes) -> list[Silhouettes]:
    """The walk as it is, and also mirrored if its legs leave the direction in doubt."""
    if stance_drift(silhouettes) > CLEAR_DRIFT:
        return [silhouettes]
    return [silhouettes, silhouettes.mirrored()]
