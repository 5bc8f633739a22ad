"""Learns a shape space from a gallery's own walks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import FloatArray
from gaitdyn.base.parallel import thread_map
from gaitdyn.base.progress import progress
from gaitdyn.errors import InputError
from gaitdyn.shape.pixels import COLUMNS, LEG_STATES, WalkPixels, compact
from gaitdyn.shape.space import BANDS, ShapeSpace
from gaitdyn.shape.wardrobe import dressed_copies
from gaitdyn.silhouettes import SIZE, Silhouettes
from gaitdyn.silhouettes.sequence import smoothed

_PEOPLE_PER_BATCH = 8

# A pixel that varies by less than this share of the shrinkage gets little weight: most are
# beside the body. Leaving them out makes the eigenproblem much smaller.
_UNCHANGING = 0.3

# Neighbouring frames say much the same.
_FRAME_STRIDE = 4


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
            each_means, walks, frames = zip(*parts, strict=True)
            means, rows = np.concatenate(each_means), np.concatenate(walks + frames)
            of_walks, of_frames = np.split(rows, [sum(map(len, walks))])
            of_walks *= (len(batch) / len(of_walks)) ** 0.5
            of_frames *= (self.frame_weight * len(batch) / len(of_frames)) ** 0.5
            total = means.reshape(len(batch), LEG_STATES, SIZE, COLUMNS).sum(axis=0, dtype=float)
            return _Moments(total, _scatter(means.astype(float)), _scatter(rows))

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
        between, within = (each.take(used, 0).take(used, 1) for each in (between, within))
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
        images = walk.energy_images
        plain, changes = compact(images), rng.uniform(-stride_change, stride_change, outfits)
        copies += [plain[None], compact(dressed_copies(images, changes.tolist(), rng))]
        given = walk.source, walk.run_ends, walk.phase
        frames.append(_core.frame_deviations(*given, plain, _FRAME_STRIDE))
    every = np.concatenate(copies)
    means = every.mean(axis=0)
    every -= means
    return means, every.reshape(-1, SIZE, COLUMNS), np.concatenate(frames)


def _scatter(images: FloatArray) -> FloatArray:
    flat = images.reshape(len(images), -1)
    out = np.empty((len(BANDS), BANDS[0].stop, BANDS[0].stop), flat.dtype)
    for band, own in zip(BANDS, out, strict=True):
        np.matmul(flat[:, band].T, flat[:, band], out=own)
    return out
