"""The shape space: each band of the body, whitened against how one person varies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from gaitdyn import _core
from gaitdyn.arrays import Arrays, FloatArray, unit_length
from gaitdyn.errors import InputError
from gaitdyn.parallel import thread_map
from gaitdyn.progress import progress
from gaitdyn.shape.pixels import COLUMNS, LEG_STATES, WalkPixels, compact, nearest_leg_state
from gaitdyn.shape.strides import with_stride
from gaitdyn.shape.wardrobe import dressed
from gaitdyn.silhouettes import SIZE, Silhouettes
from gaitdyn.silhouettes.sequence import smoothed

_BAND_ROWS, _BAND_STEP = 8, 4

#: Overlapping bands from head to feet, as slices of a flattened compact frame.
BANDS = [
    slice(top * COLUMNS, (top + _BAND_ROWS) * COLUMNS)
    for top in range(0, SIZE - _BAND_ROWS + 1, _BAND_STEP)
]

#: The row in the middle of each band.
BAND_MIDDLES = np.arange(len(BANDS)) * _BAND_STEP + (_BAND_ROWS - 1) / 2

_SMOOTHING_SAMPLES = 1.3
_PEOPLE_PER_BATCH = 8

# A pixel that varies by less than this share of the shrinkage gets next to no weight: most are
# beside the body. Leaving them out makes the eigenproblem much smaller.
_UNCHANGING = 0.01

# Neighbouring frames say much the same.
_FRAME_STRIDE = 4


@dataclass(frozen=True, eq=False)
class ShapeSpace:
    """Maps each band of a frame to a unit vector.

    Attributes
    ----------
    mean_images : ndarray of shape (5, 64, 22)
        The average person in each leg state.
    axes : ndarray of shape (15, 176, axes)
    """

    mean_images: FloatArray
    axes: FloatArray

    def states(self, walk: WalkPixels) -> list[FloatArray]:
        """The walk's runs, each of shape (frames, bands, axes)."""
        offsets = self.whitened(walk.frames) - self._centre
        return [unit_length(smoothed(offsets[run], _SMOOTHING_SAMPLES)) for run in walk.runs]

    def template(self, walk: WalkPixels) -> FloatArray:
        """The walk's energy images against the average person's: (5, bands, axes)."""
        return unit_length(self.offsets(walk))

    def offsets(self, walk: WalkPixels) -> FloatArray:
        """`template`, before each band is scaled to length one."""
        return self.whitened(compact(walk.energy_images) - self.mean_images)

    @cached_property
    def _centre(self) -> FloatArray:
        return self.whitened(self.mean_images.mean(axis=0)[None])

    def whitened(self, images: FloatArray) -> FloatArray:
        """Differences of compact frames (count, 64, 22) to (count, bands, axes)."""
        flat = np.ascontiguousarray(images, np.float32).reshape(len(images), -1)
        products = _core.band_products(flat, BANDS[1].start, self._padded_axes)
        return products[..., : self.axes.shape[2]].transpose(1, 0, 2)

    @cached_property
    def _padded_axes(self) -> FloatArray:
        padding = (0, 0), (0, 0), (0, -self.axes.shape[2] % _core.PAD)
        return np.ascontiguousarray(np.pad(self.axes, padding), np.float32)

    def to_arrays(self) -> Arrays:
        """The space as bare arrays."""
        return {"mean_images": self.mean_images, "axes": self.axes}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The inverse of `to_arrays`."""
        return cls(arrays["mean_images"], arrays["axes"])


@dataclass(frozen=True)
class ShapeLearner:
    """Learns a `ShapeSpace` by linear discriminant analysis of each band.

    A class is one person in one leg state. What varies within it: walks, drawn coats, bags and
    strides, and single frames around their energy image.

    Parameters
    ----------
    axes : int
        Kept for each band.
    outfits, least_outfits : int
        Dressed copies of each walk, and the least in all, for a small gallery.
    frame_weight : float
        How much the spread of single frames counts, beside that of walks.
    shrinkage : float
        Added to every pixel's variance, as a share of the mean variance.
    stride_change : float
        Each dressed copy's steps are longer or shorter by up to this share.
    """

    axes: int = 32
    outfits: int = 4
    least_outfits: int = 200
    frame_weight: float = 0.3
    shrinkage: float = 0.02
    stride_change: float = 0.35

    def __post_init__(self) -> None:
        if not (1 <= self.axes <= BANDS[0].stop and 0 <= self.stride_change < 0.5):
            raise InputError(
                f"a shape space has 1 to {BANDS[0].stop} axes, and strides change by under 0.5."
            )
        if min(self.outfits, self.frame_weight, self.shrinkage) < 0:
            raise InputError(
                "a shape space's outfits, frame_weight and shrinkage cannot be negative."
            )

    def learn(self, people: Sequence[Sequence[Silhouettes]]) -> ShapeSpace:
        """Fit on each person's walks from one camera, a few people at a time."""
        outfits = self.outfits and max(self.outfits, self.least_outfits // sum(map(len, people)))

        def measure(start: int) -> _Moments:
            batch = range(start, min(start + _PEOPLE_PER_BATCH, len(people)))
            rng = np.random.default_rng(start)
            parts = (_samples(people[each], outfits, self.stride_change, rng) for each in batch)
            means, walks, frames = map(np.concatenate, zip(*parts, strict=True))
            shares = (
                (len(batch) / len(walks)) ** 0.5,
                (self.frame_weight * len(batch) / len(frames)) ** 0.5,
            )
            within = _scatter(np.concatenate([shares[0] * walks, shares[1] * frames]))
            total = means.reshape(len(batch), LEG_STATES, SIZE, COLUMNS).sum(axis=0, dtype=float)
            return _Moments(total, _scatter(means.astype(float)), within)

        starts = range(0, len(people), _PEOPLE_PER_BATCH)
        parts = iter(progress(thread_map(measure, starts), "learning shapes", len(starts)))
        sums = next(parts)
        for moments in parts:
            for total, part in zip(sums, moments, strict=True):
                total += part
        mean_images = sums.total / len(people)

        def of_band(number: int) -> FloatArray:
            mean = mean_images.mean(axis=0).ravel()[BANDS[number]]
            between = sums.squares[number] / (LEG_STATES * len(people)) - np.outer(mean, mean)
            return self._axes(between, sums.within[number].astype(float) / len(people))

        axes = list(thread_map(of_band, range(len(BANDS))))
        return ShapeSpace(_average_person(mean_images, len(people)), np.array(axes, np.float32))

    def _axes(self, between: FloatArray, within: FloatArray) -> FloatArray:
        floor = self.shrinkage * np.trace(within) / len(within) + 1e-7
        variances = np.diag(between + within)
        count = max(self.axes, int(np.count_nonzero(variances > _UNCHANGING * floor)))
        used = np.sort(np.argsort(-variances, kind="stable")[:count])
        between, within = between[used][:, used], within[used][:, used]
        whiten = np.linalg.inv(np.linalg.cholesky(within + floor * np.eye(count))).T
        # With few people the classes span fewer axes than we keep; those that follow should at
        # least be ones along which something moves.
        _, directions = np.linalg.eigh(whiten.T @ (between + 1e-3 * within) @ whiten)
        axes = np.zeros((len(variances), self.axes))
        axes[used] = whiten @ directions[:, : -self.axes - 1 : -1]
        return axes


class _Moments(NamedTuple):
    total: FloatArray
    squares: FloatArray
    within: FloatArray


def _average_person(mean_images: FloatArray, people: int) -> FloatArray:
    """The gallery's mean with one blurred member added, so that nobody coincides with it."""
    blurred = smoothed(mean_images.T, 1.0).T
    return ((people * mean_images + blurred) / (people + 1)).astype(np.float32)


def _samples(
    walks: Sequence[Silhouettes], outfits: int, stride_change: float, rng: "np.random.Generator"
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """One person's class means, and the walks' and frames' differences from theirs."""
    copies, frames = [], []
    for walk in map(WalkPixels.of, walks):
        images = compact(walk.energy_images)
        copies.append(images)
        for change in rng.uniform(-stride_change, stride_change, outfits).tolist():
            copies.append(compact(with_stride(dressed(walk.energy_images, rng), change)))
        states = nearest_leg_state(walk.phase)
        for run in walk.runs:
            steady = smoothed(walk.frames[run], _SMOOTHING_SAMPLES)[::_FRAME_STRIDE]
            frames.append(steady - images[states[run][::_FRAME_STRIDE]])
    means = np.mean(copies, axis=0)
    return means, np.concatenate(copies - means), np.concatenate(frames)


def _scatter(images: FloatArray) -> FloatArray:
    flat = images.reshape(len(images), -1)
    out = np.empty((len(BANDS), BANDS[0].stop, BANDS[0].stop), flat.dtype)
    for band, own in zip(BANDS, out, strict=True):
        np.matmul(flat[:, band].T, flat[:, band], out=own)
    return out
