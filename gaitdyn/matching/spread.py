"""Normalizes same-view scores against each person's own spread, and against the other people.

Nothing here has a scale of its own: what blurs or shrinks a camera's masks changes a distance and
the spread that it is divided by alike. docs/strangers.md has the equations.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gaitdyn.arrays import Arrays, ByteArray, FloatArray, stacked, unit_length
from gaitdyn.ehi.bands import by_band, soft_excess
from gaitdyn.matching import decision
from gaitdyn.matching.scores import Crowd, best_of_others
from gaitdyn.parallel import thread_map
from gaitdyn.shape import ShapeLearner, ShapeSpace, WalkPixels
from gaitdyn.shape.pixels import energy_images, facings_of
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.summaries import sketch
from gaitdyn.silhouettes.viewpoint import varied_views, view_distances

# The halves of a longer walk would agree better than two walks ever do.
_LONGEST_FOR_NOISE = 150

#: Of each person's walks, to tell the views that they were enrolled in.
SKETCHES_EACH = 8

_TRUNK, _TINY = slice(8, 40), 1e-6


class Sample(NamedTuple):
    """One walk in a shape space: its `offsets` (5, bands, axes), and each band's squared error."""

    offsets: FloatArray
    noise: FloatArray
    trunk_px: float
    frames: int

    @classmethod
    def of(cls, space: ShapeSpace, walk: WalkPixels) -> Self:
        """The error is judged by how the walk's two halves differ."""
        parts = (np.array_split(each[:_LONGEST_FOR_NOISE], 2) for each in (walk.frames, walk.phase))
        first, second = map(energy_images, *parts)
        noise = _squared(by_band(space.whitened((first - second) / 2)))
        trunk_px = float(walk.energy_images[:, _TRUNK].sum(axis=2).mean())
        return cls(space.offsets(walk), noise, trunk_px, len(walk.frames))


def person_spread(
    space: ShapeSpace, views: Sequence[Silhouettes], walks: Sequence[WalkPixels]
) -> Arrays:
    """One person's mean, and how far from it a new walk of theirs should lie in each band."""
    samples = (Sample.of(space, walk) for walk in walks)
    offsets, noise, trunk_px, _ = map(np.array, zip(*samples, strict=True))
    mean, count = offsets.mean(axis=0), len(walks)
    between = np.mean([_squared(by_band(each - mean)) for each in offsets], axis=0)
    return {
        "mean": mean.clip(-6e4, 6e4),
        "spread": noise.mean(axis=0) / count + between * (count + 1) / max(count - 1, 1),
        "noise": noise.mean(axis=0),
        "trunk_px": trunk_px.mean(),
        "walks": np.array(count),
        "sketches": varied_views(np.array(list(map(sketch, views))), SKETCHES_EACH),
    }


def whitening_of(means: FloatArray) -> FloatArray:
    """(bands, axes, axes). It damps the directions in which many people differ alike."""
    rows = means.transpose(2, 0, 1, 3).reshape(means.shape[2], -1, means.shape[3]).astype(float)
    scatter, eye = rows.transpose(0, 2, 1) @ rows, np.eye(rows.shape[2])
    scatter /= np.trace(scatter, axis1=1, axis2=2)[:, None, None] / len(eye) + _TINY
    return np.linalg.inv(np.linalg.cholesky(scatter + eye)).transpose(0, 2, 1).astype(np.float32)


class Spreads:
    """Some people, as their `person_spread`s stacked."""

    def __init__(self, whitening: FloatArray, own: Arrays, crowd: Crowd) -> None:
        self._whitening, self._crowd = whitening, crowd
        self._spread, self._noise = own["spread"].T, own["noise"].T
        self._trunks_px, self._walks, self._sketches = (
            own["trunk_px"],
            own["walks"],
            own["sketches"],
        )
        self._means, self._directions = self._banded(own["mean"].astype(np.float32))
        self._lengths = _squared(self._means)

    def view_distances(self, probe: ByteArray) -> FloatArray:
        """From a sketch to the nearest of each person's."""
        return view_distances(probe, self._sketches).min(axis=1)

    def normalized(self, probe: Sample, view_distances: FloatArray) -> dict[str, FloatArray]:
        """The same-view terms of `decision.WEIGHTS`."""
        offsets, direction = (each.transpose(0, 2, 1) for each in self._banded(probe.offsets[None]))
        distances = self._lengths + _squared(offsets[..., 0])[:, None]
        distances -= 2 * (self._means @ offsets)[..., 0]
        distances = np.maximum(distances, _TINY)
        ratios = np.log(distances / (self._spread + probe.noise[:, None] + _TINY))
        alike = soft_excess((self._directions @ direction)[..., 0], *decision.CHANCE_COSINE)
        closeness = np.sqrt(decision.BAND_SHARES @ soft_excess(-ratios, *decision.FAR_RATIO))
        resemblance = np.sqrt(decision.BAND_SHARES @ alike)
        agreement = -decision.BAND_SHARES @ (alike * ratios)
        ones, is_alone = np.ones(len(closeness)), self._crowd.size == 1
        lead = resemblance - best_of_others(resemblance)
        view_lead = self._crowd.mean_of_others(view_distances) - view_distances
        return {
            "same_view": ones,
            "closeness": closeness,
            "agreement": agreement,
            "early_agreement": agreement / self._walks,
            "lead": np.minimum(lead, decision.MOST_LEAD) * (not is_alone),
            "rival_closeness": best_of_others(closeness),
            "view_lead": np.maximum(view_lead - decision.USUAL_VIEW_LEAD, 0),
            "bulk": np.clip(probe.trunk_px - self._trunks_px, *decision.BULK_RANGE_PX),
            "alone": ones * is_alone,
            "lone_closeness": self._whole_closeness(distances) if is_alone else 0 * ones,
            "lone_resemblance": resemblance * is_alone,
            "few_people": ones / self._crowd.size,
            "few_walks": 1 / self._walks,
            "few_frames": ones / max(probe.frames, decision.FEWEST_FRAMES),
        }

    def _whole_closeness(self, distances: FloatArray) -> FloatArray:
        """With all bands alike, and with the member's own noise in place of the probe's."""
        nearness = np.log((self._spread + self._noise + _TINY) / distances)
        return soft_excess(nearness, *decision.FAR_RATIO).mean(axis=0)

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

    @classmethod
    def of(
        cls, people: Sequence[Sequence[Silhouettes]], shapes: ShapeLearner | None = None
    ) -> Self:
        """From each person's walks."""
        space = (shapes or ShapeLearner()).learn(people)
        own = all_spreads(space, people)
        return cls(
            space,
            Spreads(
                whitening_of(own["mean"]),
                own,
                Crowd(len(people), np.ones(len(people), bool), len(people)),
            ),
        )

    def normalized(self, view: Silhouettes) -> dict[str, FloatArray]:
        """`Spreads.normalized`, for the way of facing that comes closest to anyone."""
        distances = self.spreads.view_distances(sketch(view))
        samples = (Sample.of(self.space, each) for each in facings_of(view))
        found = (self.spreads.normalized(each, distances) for each in samples)
        return max(found, key=lambda each: each["closeness"].max())


def all_spreads(space: ShapeSpace, people: Sequence[Sequence[Silhouettes]]) -> Arrays:
    """Everyone's `person_spread`, stacked."""
    each = thread_map(lambda own: person_spread(space, own, [*map(WalkPixels.of, own)]), people)
    return stacked(list(each))


def _squared(vectors: FloatArray) -> FloatArray:
    return np.einsum("...i,...i", vectors, vectors)
