"""Recognizes any heading from two cameras at right angles, with no background to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from gaitdyn.base.arrays import Arrays, FloatArray, covariance, shrunk_whitening, unit_length
from gaitdyn.base.parallel import thread_map
from gaitdyn.cameras import outline
from gaitdyn.crossview.filming import filmed
from gaitdyn.shape.pixels import LEG_STATES, energy_images
from gaitdyn.silhouettes import SIZE, Silhouettes, step_rhythm
from gaitdyn.walk import Walk

_VALUES = 2 * SIZE
_SYNTHETIC_PEOPLE = 8
_HEADINGS_DEG = (0, 30, 60)


def synthesized_states(walk: Walk) -> FloatArray:
    """The first two cameras' synthesized widths and fills in each leg state: (5, 128).

    Squares add, so each camera is averaged by its own phase, and they need no common clock.
    """
    return np.sqrt(sum(_squares(walk.views[camera]) for camera in sorted(walk.views)[:2]))


@dataclass(frozen=True, eq=False)
class HeadingModel:
    """Everyone's whitened states, as unit vectors; NaN for those whom no two cameras saw."""

    mean: FloatArray
    whitening: FloatArray
    templates: FloatArray

    def score(self, walk: Walk) -> FloatArray:
        """The cosine with each person."""
        if len(walk.views) < 2:
            return np.full(len(self.templates), np.nan)
        whitened = (synthesized_states(walk) - self.mean) @ self.whitening
        return self.templates @ unit_length(whitened.ravel())

    def to_arrays(self) -> Arrays:
        """The model as bare arrays."""
        return dict(vars(self))


@dataclass(frozen=True)
class AnyHeading:
    """The synthesized silhouette, whitened against what still changes with the heading.

    Bodies are not ellipses, and the gallery may show one heading only. So synthetic walkers,
    drawn when first needed, show what changes.

    Parameters
    ----------
    heading_weight, outfit_weight : float
        How much the synthetic headings and outfits count, beside the gallery's own walks.
    shrinkage : float
        Added to every value's variance, as a share of the mean variance.
    """

    name: ClassVar[str] = "any-heading"

    heading_weight: float = 1.0
    outfit_weight: float = 0.1
    shrinkage: float = 0.02

    def fit(self, people: Sequence[Sequence[Walk]]) -> HeadingModel:
        """Learn from the walks that two cameras saw."""
        pairs = ([walk for walk in own if len(walk.views) > 1] for own in people)
        states = list(thread_map(lambda own: np.array(list(map(synthesized_states, own))), pairs))
        seen = [own for own in states if len(own)]
        means = np.full((len(people), LEG_STATES, _VALUES), np.nan)
        if not seen:
            return HeadingModel(
                mean=means[0], whitening=np.eye(_VALUES), templates=means.reshape(len(people), -1)
            )
        means[[len(own) > 0 for own in states]] = [own.mean(axis=0) for own in seen]
        by_heading, by_outfit = _synthetic_changes()
        within = covariance(np.concatenate([own - own.mean(axis=0) for own in seen]))
        within += self.heading_weight * by_heading + self.outfit_weight * by_outfit
        whitening = shrunk_whitening(within, self.shrinkage, floor=1e-6)
        mean = np.nanmean(means, axis=0)
        templates = unit_length(((means - mean) @ whitening).reshape(len(people), -1))
        return HeadingModel(mean=mean, whitening=whitening, templates=templates)

    def load(self, arrays: Arrays) -> HeadingModel:
        """The model that `HeadingModel.to_arrays` described."""
        return HeadingModel(**arrays)


def _squares(view: Silhouettes) -> FloatArray:
    rows = outline(view)
    return energy_images(np.hstack([rows.width_px, rows.filled_px]) ** 2, step_rhythm(view).phase)


@cache
def _synthetic_changes() -> tuple[FloatArray, FloatArray]:
    """The covariance of one person's states over headings, and that of a bag or a coat."""

    def film(seed: int, heading_deg: int, bag: bool = False, coat: bool = False) -> FloatArray:
        views = {str(turn): filmed(seed, heading_deg + turn, bag, coat) for turn in (0, 90)}
        return synthesized_states(Walk(views))

    by_heading, by_outfit = [], []
    for seed in range(_SYNTHETIC_PEOPLE):
        plain = np.array([film(seed, heading) for heading in _HEADINGS_DEG])
        by_heading.append(plain - plain.mean(axis=0))
        turn = seed % len(plain)
        outfits = (
            film(seed, _HEADINGS_DEG[turn], bag=True),
            film(seed, _HEADINGS_DEG[turn], coat=True),
        )
        by_outfit.append(outfits - plain[turn])
    return covariance(np.array(by_heading)), covariance(np.array(by_outfit))
