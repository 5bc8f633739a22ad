"""Two small networks that map energy images from any view into one space.

Each takes images (batch, leg states, 64, 48), and gives a unit vector for each band of the body.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gaitdyn.base.arrays import FloatArray
from gaitdyn.nn import BandMaps, Convolution, Layer, Network, Standardize, UnitLength
from gaitdyn.shape import LEG_STATES
from gaitdyn.silhouettes import SIZE

#: The columns of a frame that the encoders see.
COLUMNS = slice(8, 56)

#: Of each band's unit vector.
AXES = 64

#: Of `step_encoder` and of `pose_encoder`.
STEP_BANDS, POSE_BANDS = 16, 15

_WIDTH = COLUMNS.stop - COLUMNS.start
_BAND_ROWS, _BAND_STEP, _HIDDEN = 8, 4, 256
_FILTERS = 48, 96, 96


def step_encoder(rng: "np.random.Generator", counts: Sequence[int] = _FILTERS) -> Network:
    """Untrained. Convolutions over all five leg states at once, so that it sees the motion."""

    def filters(size: int, given: int, made: int) -> FloatArray:
        return rng.normal(0, (3 * size * size * given) ** -0.5, (size, size, given, made))

    first, second, third = counts
    layers = [
        Convolution(filters(6, LEG_STATES, first), stride=2, is_first=True),
        Standardize(first, rectify=True),
        Convolution(filters(4, first, second), stride=2),
        Standardize(second, rectify=True),
        Convolution(filters(3, second, third), stride=1),
        Standardize(third, rectify=True),
        *_head(rng, STEP_BANDS, third * _WIDTH // 4),
    ]
    return Network(lambda images: images.transpose(0, 2, 3, 1), layers)


def pose_encoder(rng: "np.random.Generator") -> Network:
    """Untrained. One leg state at a time, with a hidden layer for each band.

    It shares no weights between places, and so errs on other walks than `step_encoder` does.
    """

    def bands(images: FloatArray) -> FloatArray:
        pairs = (images[..., ::2] + images[..., 1::2]).reshape(-1, SIZE * _WIDTH // 2) / 2
        return sliding_window_view(pairs, pixels, axis=1)[:, :: _BAND_STEP * _WIDTH // 2].copy()

    pixels = _BAND_ROWS * _WIDTH // 2
    layers = [
        BandMaps(rng.normal(0, pixels**-0.5, (POSE_BANDS, pixels, _HIDDEN)), is_first=True),
        Standardize(POSE_BANDS, _HIDDEN, rectify=True),
        *_head(rng, POSE_BANDS, _HIDDEN),
    ]
    return Network(bands, layers)


def _head(rng: "np.random.Generator", bands: int, given: int) -> list[Layer]:
    maps = BandMaps(rng.normal(0, given**-0.5, (bands, given, AXES)))
    return [maps, Standardize(bands, AXES, rectify=False), UnitLength()]
