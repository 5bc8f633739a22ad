"""Normalizes same-view scores against each person's own spread, and against the other people.

Nothing here has a scale of its own: what blurs or shrinks a camera's masks changes a distance and
the spread that it is divided by alike. docs/strangers.md has the equations.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gaitdyn.arrays import Arrays, BoolArray, FloatArray, stacked, unit_length
from gaitdyn.ehi.bands import by_band, soft_excess
from gaitdyn.matching import decision
from gaitdyn.matching.scores import best_of_others
from gaitdyn.parallel import thread_map
from gaitdyn.shape import ShapeLearner, ShapeSpace, WalkPixels
from gaitdyn.shape.pixels import energy_images, facings_of
from gaitdyn.silhouettes import Silhouettes

# The halves of a longer walk would agree better than two walks ever do.
_LONGEST_FOR_NOISE = 150

_TINY = 1e-6


class Sample(NamedTuple):
    """One walk in a shape space: its `offsets` (5, bands, axes), and each band's squared error."""

    offsets: FloatArray
    noise: FloatArray
    frames: int

    @classmethod
    def of(cls, space: ShapeSpace, walk: WalkPixels) -> Self:
        """The error is judged by how the walk's two halves differ."""
        parts = (np.array_split(each[:_LONGEST_FOR_NOISE], 2) for each in (walk.frames, walk.phase))
        first, second = map(energy_images, *parts)
        noise = _squared(by_band(space.whitened((first - second) / 2)))
        return cls(space.offsets(walk), noise, len(walk.frames))


def person_spread(space: ShapeSpace, walks: Sequence[WalkPixels]) -> Arrays:
    """One person's mean, and how far from it a new walk of theirs should lie in each band."""
    offsets, noise, _ = map(np.array, zip(*(Sample.of(space, w) for w in walks), strict=True))
    mean, count = offsets.mean(axis=0), len(walks)
    between = np.mean([_squared(by_band(each - mean)) for each in offsets], axis=0)
    spread = noise.mean(axis=0) / count + between * (count + 1) / max(count - 1, 1)
    return {"mean": mean.clip(-6e4, 6e4), "spread": spread, "walks": np.array(count)}


def whitening_of(means: FloatArray) -> FloatArray:
    """(bands, axes, axes). It damps the directions in which many people differ alike."""
    rows = means.transpose(2, 0, 1, 3).reshape(means.shape[2], -1, means.shape[3]).astype(float)
    scatter, eye = rows.transpose(0, 2, 1) @ rows, np.eye(rows.shape[2])
    scatter /= np.trace(scatter, axis1=1, axis2=2)[:, None, None] / len(eye) + _TINY
    return np.linalg.inv(np.linalg.cholesky(scatter + eye)).transpose(0, 2, 1).astype(np.float32)


class Spreads:
    """Some people, as their `person_spread`s stacked, out of a gallery of so many `people`."""

    def __init__(self, whitening: FloatArray, own: Arrays, people: int) -> None:
        self._whitening, self._people = whitening, people
        self._spread, self._walks = own["spread"].T.copy(), own["walks"].copy()
        self._means, self._directions = self._banded(own["mean"].astype(np.float32))
        self._lengths = _squared(self._means)

    def normalized(self, probe: Sample, in_view: BoolArray) -> dict[str, FloatArray]:
        """The terms of `decision.WEIGHTS`. Someone enrolled in another view is no rival."""
        offsets, direction = (each.transpose(0, 2, 1) for each in self._banded(probe.offsets[None]))
        distances = self._lengths + _squared(offsets[..., 0])[:, None]
        distances -= 2 * (self._means @ offsets)[..., 0]
        ratios = np.log(
            np.maximum(distances, _TINY) / (self._spread + probe.noise[:, None] + _TINY)
        )
        alike = soft_excess((self._directions @ direction)[..., 0], *decision.CHANCE_COSINE)
        closeness = np.sqrt(decision.BAND_SHARES @ soft_excess(-ratios, *decision.FAR_RATIO))
        resemblance = np.sqrt(decision.BAND_SHARES @ alike)
        has_rival, ones = in_view.sum() > in_view, np.ones(len(in_view))
        return {
            "same_view": ones,
            "closeness": closeness,
            "agreement": -decision.BAND_SHARES @ (alike * ratios),
            "lead": has_rival * (resemblance - best_of_others(resemblance)),
            "rival_closeness": has_rival * best_of_others(closeness),
            "no_rival": 1.0 - has_rival,
            "lone_resemblance": resemblance * (self._people == 1),
            "few_people": ones / self._people,
            "few_walks": 1 / self._walks,
            "few_frames": ones / max(probe.frames, decision.FEWEST_FRAMES),
        }

    def _banded(self, offsets: FloatArray) -> tuple[FloatArray, FloatArray]:
        """(people, 5, bands, axes) to (bands, people, 5 × axes): as they are, and as directions."""
        rows = np.ascontiguousarray(offsets.transpose(2, 0, 1, 3))
        directions = unit_length(rows.reshape(len(rows), -1, rows.shape[3]) @ self._whitening)
        shape, scale = (*rows.shape[:2], -1), rows.shape[2] ** -0.5
        return scale * rows.reshape(shape), scale * directions.reshape(shape)


@dataclass(frozen=True, eq=False)
class SmallGallery:
    """A few people from one camera, fitted on the spot and without estimators."""

    space: ShapeSpace
    spreads: Spreads
    people: int

    @classmethod
    def of(
        cls, people: Sequence[Sequence[Silhouettes]], shapes: ShapeLearner | None = None
    ) -> Self:
        """From each person's walks."""
        space = (shapes or ShapeLearner()).learn(people)
        own = all_spreads(space, people)
        return cls(space, Spreads(whitening_of(own["mean"]), own, len(people)), len(people))

    def normalized(self, view: Silhouettes) -> dict[str, FloatArray]:
        """`Spreads.normalized`, for the way of facing that comes closest to anyone."""
        samples = (Sample.of(self.space, each) for each in facings_of(view))
        found = (self.spreads.normalized(each, np.ones(self.people, bool)) for each in samples)
        return max(found, key=lambda each: each["closeness"].max())


def all_spreads(space: ShapeSpace, people: Sequence[Sequence[Silhouettes]]) -> Arrays:
    """Everyone's `person_spread`, stacked."""
    each = thread_map(lambda own: person_spread(space, list(map(WalkPixels.of, own))), people)
    return stacked(list(each))


def _squared(vectors: FloatArray) -> FloatArray:
    return np.einsum("...i,...i", vectors, vectors)
