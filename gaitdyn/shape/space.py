"""The shape space: each band of the body, whitened against how one person varies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import Arrays, FloatArray, IntArray, aligned, unit_length
from gaitdyn.shape.pixels import COLUMNS, WalkPixels, compact, facings_of
from gaitdyn.silhouettes import SIZE, Silhouettes

_BAND_ROWS, _BAND_STEP = 8, 4

#: Overlapping bands from head to feet, as slices of a flattened compact frame.
BANDS = [
    slice(top * COLUMNS, (top + _BAND_ROWS) * COLUMNS)
    for top in range(0, SIZE - _BAND_ROWS + 1, _BAND_STEP)
]

#: The row in the middle of each band.
BAND_MIDDLES = np.arange(len(BANDS)) * _BAND_STEP + (_BAND_ROWS - 1) / 2


class WalkShape(NamedTuple):
    """One walk in a shape space. csrc/shapes.c makes it.

    Attributes
    ----------
    states : ndarray of shape (frames, bands, axes)
        Smoothed within each of the walk's runs, and of length one in each band.
    offsets : ndarray of shape (bands, 5, axes)
        The energy images against the average person's.
    template : ndarray of shape (bands, 5, axes)
        The offsets at length one.
    noise : ndarray of shape (bands,)
        The offsets' squared error, judged by how the walk's two halves differ.
    """

    pixels: WalkPixels
    states: FloatArray
    offsets: FloatArray
    template: FloatArray
    noise: FloatArray


@dataclass(frozen=True, eq=False)
class ShapeSpace:
    """Maps each band of a frame to a vector.

    Attributes
    ----------
    mean_images : ndarray of shape (5, 64, 22)
        The average person in each leg state.
    axes : ndarray of shape (15, 176, axes)
    """

    mean_images: FloatArray
    axes: FloatArray

    def shape_of(self, walk: Silhouettes | WalkPixels) -> WalkShape:
        """Everything that the methods compare, at once."""
        own = walk if isinstance(walk, WalkPixels) else WalkPixels.of(walk)
        given = own.source, own.run_ends, own.phase, own.shares
        return WalkShape(own, *self._packed.shape_of(*given))

    def facings_of(self, probe: Silhouettes) -> list[WalkShape]:
        """For each way that it may face."""
        return list(map(self.shape_of, facings_of(probe)))

    def states(self, walk: WalkPixels) -> list[FloatArray]:
        """The walk's runs, each of shape (frames, bands, axes)."""
        return np.split(self.shape_of(walk).states, walk.run_ends[:-1])

    def template(self, walk: WalkPixels) -> FloatArray:
        """The walk's energy images against the average person's: (5, bands, axes)."""
        return unit_length(self.offsets(walk))

    def offsets(self, walk: WalkPixels) -> FloatArray:
        """`template`, before each band is scaled to length one."""
        return self.shape_of(walk).offsets.transpose(1, 0, 2)

    def offsets_of(self, walks: Sequence[Silhouettes]) -> FloatArray:
        """Several walks' `WalkShape.offsets`, without the work on their single frames."""
        images = compact(np.array([WalkPixels.of(walk).energy_images for walk in walks]))
        offsets = self.whitened(np.concatenate(images - self.mean_images))
        return offsets.reshape(len(walks), -1, *offsets.shape[1:]).transpose(0, 2, 1, 3)

    def whitened(self, images: FloatArray) -> FloatArray:
        """Differences of compact frames (count, 64, 22) to (count, bands, axes)."""
        flat = np.asarray(images, np.float32).reshape(len(images), -1)
        each = (flat[:, band] @ own for band, own in zip(BANDS, self.axes, strict=True))
        return np.stack(list(each), axis=1, dtype=np.float32)

    @cached_property
    def _packed(self) -> _core.Space:
        """Without the pixels beside the body, which have no weight."""
        bands, pixels = np.nonzero(self.axes.any(axis=2))
        ends: IntArray = np.bincount(bands, minlength=len(BANDS)).cumsum()
        rows = np.pad(self.axes[bands, pixels], ((0, 0), (0, -self.axes.shape[2] % _core.PAD)))
        places = bands * BANDS[1].start + pixels
        means = self.whitened(self.mean_images).transpose(1, 0, 2).copy()
        return _core.Space(ends, places, aligned(rows), means)

    def to_arrays(self) -> Arrays:
        """The space as bare arrays."""
        return {"mean_images": self.mean_images, "axes": self.axes}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The inverse of `to_arrays`."""
        return cls(arrays["mean_images"], arrays["axes"])
