"""Normalizes same-view scores against each person's own spread, and against the other people.

Nothing here has a scale of its own: what blurs or shrinks a camera's masks changes a distance and
the spread that it is divided by alike. docs/strangers.md has the equations.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gaitdyn import _core
from gaitdyn.arrays import Arrays, ByteArray, FloatArray, aligned, stacked
from gaitdyn.matching import decision
from gaitdyn.matching.scores import Crowd, best_of_others
from gaitdyn.parallel import thread_map
from gaitdyn.shape import LEG_STATES, ShapeLearner, ShapeSpace, WalkShape
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.summaries import sketch
from gaitdyn.silhouettes.viewpoint import varied_views, view_distances

#: Of each person's walks, to tell the views that they were enrolled in.
SKETCHES_EACH = 8

_TINY = 1e-6


def person_spread(views: Sequence[Silhouettes], walks: Sequence[WalkShape]) -> Arrays:
    """One person's mean, and how far from it a new walk of theirs should lie in each band."""
    offsets, count = np.array([walk.offsets for walk in walks]), len(walks)
    mean, noise = offsets.sum(axis=0) / count, sum(walk.noise for walk in walks) / np.float32(count)
    between = np.square(offsets - mean).sum(axis=(0, 2, 3)) / (count * LEG_STATES)
    return {
        "mean": mean.clip(-6e4, 6e4).transpose(1, 0, 2),
        "spread": noise / count + between * (count + 1) / max(count - 1, 1),
        "noise": noise,
        "trunk_px": np.array(sum(walk.pixels.trunk_px for walk in walks) / count),
        "walks": np.array(count),
        "sketches": varied_views(np.array(list(map(sketch, views))), SKETCHES_EACH),
    }


def whitening_of(means: FloatArray) -> FloatArray:
    """(..., bands, axes) to (bands, axes, axes), which damps what many people differ in alike."""
    rows = means.reshape(-1, *means.shape[-2:]).transpose(1, 0, 2).astype(float)
    scatter, eye = rows.transpose(0, 2, 1) @ rows, np.eye(rows.shape[2])
    scatter /= np.trace(scatter, axis1=1, axis2=2)[:, None, None] / len(eye) + _TINY
    return np.linalg.inv(np.linalg.cholesky(scatter + eye)).transpose(0, 2, 1).astype(np.float32)


class Spreads:
    """Some people, as their `person_spread`s stacked."""

    def __init__(self, whitening: FloatArray, own: Arrays, crowd: Crowd) -> None:
        self._whitening, self._crowd = np.ascontiguousarray(whitening), crowd
        self._spread, self._noise = own["spread"].T.copy(), own["noise"]
        self._trunks_px, self._walks, self._sketches = (
            own["trunk_px"],
            own["walks"],
            own["sketches"],
        )
        self._means, self._directions = map(
            aligned, self._banded(own["mean"].transpose(2, 0, 1, 3))
        )

    def view_distances(self, probe: ByteArray) -> FloatArray:
        """From a sketch to the nearest of each person's."""
        return view_distances(probe, self._sketches)

    def normalized(self, probe: WalkShape, view_distances: FloatArray) -> dict[str, FloatArray]:
        """The same-view terms of `decision.WEIGHTS`."""
        terms = self._terms(probe, probe.noise, decision.BAND_SHARES)
        (closeness, resemblance), agreement = np.sqrt(terms[:2]), terms[2]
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
            "bulk": (probe.pixels.trunk_px - self._trunks_px).clip(*decision.BULK_RANGE_PX),
            "alone": ones * is_alone,
            "lone_closeness": self._whole_closeness(probe) if is_alone else 0 * ones,
            "lone_resemblance": resemblance * is_alone,
            "few_people": ones / self._crowd.size,
            "few_walks": 1 / self._walks,
            "few_frames": ones / max(len(probe.states), decision.FEWEST_FRAMES),
        }

    def _terms(self, probe: WalkShape, noise: FloatArray, shares: FloatArray) -> FloatArray:
        """Three weighted sums over the bands, for each person.

        A band's nearness is minus the logarithm of its squared distance over spread and noise. The
        sums are of its soft excess, of that of the cosine, and of nearness times the latter.
        """
        offsets, direction = (each[:, 0] for each in self._banded(probe.offsets[:, None]))
        given = self._means, self._directions, self._spread, offsets, direction, noise, shares
        return _core.spread_terms(0, *given, decision.CHANCE_COSINE, decision.FAR_RATIO, _TINY)

    def _whole_closeness(self, probe: WalkShape) -> FloatArray:
        """For one person: with all bands alike, and their own noise in place of the probe's."""
        noise = self._noise[0]
        return self._terms(probe, noise, np.full_like(noise, 1 / len(noise)))[0]

    def _banded(self, offsets: FloatArray) -> tuple[FloatArray, FloatArray]:
        """(bands, people, 5, axes) to (bands, people, 5 × axes): as they are, and as directions."""
        bands, people, states, axes = offsets.shape
        rows = np.ascontiguousarray(offsets, np.float32).reshape(bands, -1, axes)
        directions = _core.band_directions(rows, self._whitening, states**-0.5)
        return rows.reshape(bands, people, -1), directions.reshape(bands, people, -1)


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
        found = (self.spreads.normalized(each, distances) for each in self.space.facings_of(view))
        return max(found, key=lambda each: each["closeness"].max())


def all_spreads(space: ShapeSpace, people: Sequence[Sequence[Silhouettes]]) -> Arrays:
    """Everyone's `person_spread`, stacked."""
    each = thread_map(lambda own: person_spread(own, [*map(space.shape_of, own)]), people)
    return stacked(list(each))
