"""Layers, with their gradients. Channels are on the last axis."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import Arrays, FloatArray, IntArray

#: From the gradient of a layer's output to that of its input, and those of its weights.
Backward: TypeAlias = Callable[[FloatArray], tuple[FloatArray, Arrays]]

# How much of the running mean and variance outlives a batch.
_MEMORY = 0.95


class Layer(ABC):
    """A step of a network. Its `arrays` are all that it has learned."""

    def __init__(self, **arrays: FloatArray) -> None:
        self.arrays: Arrays = {name: each.astype(np.float32) for name, each in arrays.items()}

    @abstractmethod
    def forward(self, given: FloatArray, learning: bool) -> tuple[FloatArray, Backward]:
        """The output for a batch, and the way back."""


class Convolution(Layer):
    """Square filters on images (batch, rows, columns, channels), which shrink by `stride`.

    The filters' size is a multiple of `stride`, and their number one of 16.
    """

    def __init__(self, weights: FloatArray, stride: int, is_first: bool = False) -> None:
        super().__init__(weights=weights)
        self._stride, self._is_first = stride, is_first

    def forward(self, given: FloatArray, learning: bool) -> tuple[FloatArray, Backward]:
        weights = self.arrays["weights"]
        edge = (len(weights) - self._stride) // 2
        values, starts, offsets = _patches(given, edge, len(weights), self._stride)
        out = _core.patch_product(0, values, starts.ravel(), offsets, _rows(weights))

        def backward(gradient: FloatArray) -> tuple[FloatArray, Arrays]:
            by_weights = _core.patch_product(0, values, offsets, starts.ravel(), _rows(gradient))
            by_input = (
                given if self._is_first else self._spread(gradient)[:, edge:-edge, edge:-edge]
            )
            return by_input, {"weights": by_weights.reshape(weights.shape)}

        return out.reshape(*starts.shape, -1), backward

    def _spread(self, gradient: FloatArray) -> FloatArray:
        """The padded input's gradient: the flipped filters make each stride × stride block."""
        weights, stride = self.arrays["weights"], self._stride
        reach = len(weights) // stride
        blocks = weights.reshape(reach, stride, reach, stride, *weights.shape[2:])[::-1, :, ::-1]
        flipped = np.ascontiguousarray(blocks.transpose(0, 2, 5, 1, 3, 4))
        values, starts, offsets = _patches(gradient, reach - 1, reach, 1)
        out = _core.patch_product(
            0, values, starts.ravel(), offsets, flipped.reshape(len(offsets), -1)
        )
        count, rows, columns = starts.shape
        placed = out.reshape(count, rows, columns, stride, -1).transpose(0, 1, 3, 2, 4)
        return placed.reshape(count, rows * stride, columns * stride, -1)


class BandMaps(Layer):
    """A matrix of its own for each band: (batch, bands, ...) to (batch, bands, outputs)."""

    def __init__(self, weights: FloatArray, is_first: bool = False) -> None:
        super().__init__(weights=weights)
        self._is_first = is_first

    def forward(self, given: FloatArray, learning: bool) -> tuple[FloatArray, Backward]:
        weights = self.arrays["weights"]
        bands = given.reshape(*given.shape[:2], -1).transpose(1, 0, 2)

        def backward(gradient: FloatArray) -> tuple[FloatArray, Arrays]:
            by_band = gradient.transpose(1, 0, 2)
            by_input = bands if self._is_first else by_band @ weights.transpose(0, 2, 1)
            by_weights = bands.transpose(0, 2, 1) @ by_band
            return by_input.transpose(1, 0, 2).reshape(given.shape), {"weights": by_weights}

        return (bands @ weights).transpose(1, 0, 2), backward


class Standardize(Layer):
    """Batch normalization of the last axes, which have `shape`; then, if asked, max(0, ·)."""

    def __init__(self, *shape: int, rectify: bool) -> None:
        zeros = np.zeros(shape).ravel()
        super().__init__(gain=zeros + 1, shift=zeros, mean=zeros, variance=zeros + 1)
        self._rectify = rectify

    def forward(self, given: FloatArray, learning: bool) -> tuple[FloatArray, Backward]:
        own = self.arrays
        flat = given.reshape(-1, len(own["gain"]))
        # A product averages the rows much faster than `mean` does.
        average = np.full(len(flat), 1 / len(flat), np.float32)
        mean = average @ flat if learning else own["mean"]
        centred = flat - mean
        variance = own["variance"]
        if learning:
            variance = np.einsum("ij,ij->j", centred, centred) / len(flat)
            own["mean"] += (1 - _MEMORY) * (mean - own["mean"])
            own["variance"] += (1 - _MEMORY) * (variance - own["variance"])
        scale = 1 / np.sqrt(variance + 1e-5)
        out = centred * (scale * own["gain"])
        out += own["shift"]
        if self._rectify:
            np.maximum(out, 0, out=out)

        def backward(gradient: FloatArray) -> tuple[FloatArray, Arrays]:
            gradient = gradient.reshape(flat.shape) * (out > 0 if self._rectify else 1)
            by_shift, by_gain = average @ gradient, np.einsum("ij,ij->j", gradient, centred) * scale
            gradient -= by_shift
            gradient -= centred * (scale * by_gain / len(flat))
            gradient *= scale * own["gain"]
            return gradient.reshape(given.shape), {"gain": by_gain, "shift": by_shift * len(flat)}

        return out.reshape(given.shape), backward


class UnitLength(Layer):
    """Scales the last axis to length one."""

    def forward(self, given: FloatArray, learning: bool) -> tuple[FloatArray, Backward]:
        length = np.sqrt(np.square(given).sum(axis=-1, keepdims=True) + 1e-12)
        out = given / length

        def backward(gradient: FloatArray) -> tuple[FloatArray, Arrays]:
            return (gradient - out * (gradient * out).sum(axis=-1, keepdims=True)) / length, {}

        return out, backward


def _patches(
    images: FloatArray, edge: int, size: int, stride: int
) -> tuple[FloatArray, IntArray, IntArray]:
    """The padded images, flat; where each patch starts in them; and its values' offsets."""
    count, rows, columns, channels = images.shape
    padded = np.zeros((count, rows + 2 * edge, columns + 2 * edge, channels), np.float32)
    padded[:, edge:-edge, edge:-edge] = images
    pixels = channels * np.arange(padded.size // channels).reshape(padded.shape[:3])
    starts = pixels[:, : 1 - size : stride, : 1 - size : stride].copy()
    return padded.ravel(), starts, (pixels[0, :size, :size, None] + np.arange(channels)).ravel()


def _rows(images: FloatArray) -> FloatArray:
    return np.ascontiguousarray(images.reshape(-1, images.shape[-1]), np.float32)
