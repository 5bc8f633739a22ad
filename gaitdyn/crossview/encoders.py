"""Two small networks that map energy images from any view into one space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gaitdyn.arrays import Arrays, FloatArray
from gaitdyn.crossview.layers import BandMaps, Convolution, Layer, Standardize, UnitLength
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


@dataclass(frozen=True, eq=False)
class Encoder:
    """From images (batch, leg states, 64, 48) to a unit vector for each band of the body."""

    arrange: Callable[[FloatArray], FloatArray]
    layers: Sequence[Layer]

    def __call__(self, images: FloatArray) -> FloatArray:
        """(batch, bands, axes)."""
        values = self.arrange(images)
        for layer in self.layers:
            values = layer.forward(values, learning=False)[0]
        return values

    def gradients(
        self, images: FloatArray, slope_of: Callable[[FloatArray], FloatArray]
    ) -> list[Arrays]:
        """Each layer's gradients, for a loss whose own gradient `slope_of` gives."""
        values, ways_back = self.arrange(images), []
        for layer in self.layers:
            values, backward = layer.forward(values, learning=True)
            ways_back.append(backward)
        slope, found = slope_of(values), []
        for backward in reversed(ways_back):
            slope, own = backward(slope)
            found.append(own)
        return found[::-1]

    def to_arrays(self) -> Arrays:
        """The weights as bare arrays."""
        return {
            f"{place}/{name}": array
            for place, layer in enumerate(self.layers)
            for name, array in layer.arrays.items()
        }

    def loaded(self, arrays: Arrays) -> Self:
        """This encoder, with the weights that `to_arrays` gave."""
        for name, own in self.to_arrays().items():
            own[...] = arrays[name].reshape(own.shape)
        return self


def step_encoder(rng: "np.random.Generator") -> Encoder:
    """Untrained. Convolutions over all five leg states at once, so that it sees the motion."""

    def filters(size: int, given: int, made: int) -> FloatArray:
        return rng.normal(0, (3 * size * size * given) ** -0.5, (size, size, given, made))

    layers = [
        Convolution(filters(6, LEG_STATES, 32), stride=2, is_first=True),
        Standardize(32, rectify=True),
        Convolution(filters(4, 32, 48), stride=2),
        Standardize(48, rectify=True),
        Convolution(filters(3, 48, 48), stride=1),
        Standardize(48, rectify=True),
        *_head(rng, STEP_BANDS, 48 * _WIDTH // 4),
    ]
    return Encoder(lambda images: images.transpose(0, 2, 3, 1), layers)


def pose_encoder(rng: "np.random.Generator") -> Encoder:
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
    return Encoder(bands, layers)


def _head(rng: "np.random.Generator", bands: int, given: int) -> list[Layer]:
    maps = BandMaps(rng.normal(0, given**-0.5, (bands, given, AXES)))
    return [maps, Standardize(bands, AXES, rectify=False), UnitLength()]
