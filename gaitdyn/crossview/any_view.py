"""Ranks walks from another view where there is no background, by what synthetic walkers teach."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from gaitdyn.base.arrays import Arrays, FloatArray, covariance, shrunk_whitening, unit_length
from gaitdyn.base.parallel import thread_map
from gaitdyn.crossview.filming import filmed
from gaitdyn.shape import WalkPixels, dressed
from gaitdyn.silhouettes import SIZE, step_rhythm
from gaitdyn.walk import Walk

_SYNTHETIC_PEOPLE = 16
_VIEWS_DEG = range(0, 181, 30)
_RIGHT_ANGLE = 3  # in steps of `_VIEWS_DEG`
_ACROSS = np.arange(SIZE) - (SIZE - 1) / 2
_CADENCE_SPREAD = 0.04


@dataclass(frozen=True, eq=False)
class AnyViewModel:
    """Everyone's rows as unit vectors, in a whitening for one camera and in one for more."""

    mean: FloatArray
    whitenings: FloatArray
    templates: FloatArray
    cadences_hz: FloatArray
    cadence_weight: FloatArray

    def score(self, walk: Walk) -> FloatArray:
        """The cosine with each person, and a little for a like cadence."""
        rig = int(len(walk.views) > 1)
        cosines = self.templates[rig] @ unit_length(
            (_rows_of(walk) - self.mean) @ self.whitenings[rig]
        )
        paces = np.log(_cadence_hz([walk]) / self.cadences_hz) / _CADENCE_SPREAD
        return cosines + self.cadence_weight * np.exp(-0.5 * np.square(paces))

    def to_arrays(self) -> Arrays:
        """The model as bare arrays."""
        return dict(vars(self))


@dataclass(frozen=True)
class AnyView:
    """Each row's area, spread and middle, whitened against how they change with the view.

    Synthetic walkers, drawn in under a second when first needed, show what changes.

    Parameters
    ----------
    view_weight, outfit_weight : float
        How much their views and drawn outfits count, beside the gallery's own walks.
    shrinkage : float
        Added to every value's variance, as a share of the mean variance.
    """

    name: ClassVar[str] = "any-view"

    view_weight: float = 0.4
    outfit_weight: float = 0.03
    shrinkage: float = 0.03
    cadence_weight: float = 0.15

    def fit(self, people: Sequence[Sequence[Walk]]) -> AnyViewModel:
        """Learn from each person's walks, whichever cameras saw them."""
        rows = list(thread_map(lambda own: np.array(list(map(_rows_of, own))), people))
        means = np.array([own.mean(axis=0) for own in rows])
        by_view, by_outfit = _synthetic_changes()
        within = covariance(np.concatenate([own - own.mean(axis=0) for own in rows]))
        within = within + self.view_weight * by_view + self.outfit_weight * by_outfit
        whitenings = shrunk_whitening(within, self.shrinkage).copy()
        mean = means.mean(axis=0)
        return AnyViewModel(
            mean=mean,
            whitenings=whitenings,
            templates=unit_length((means - mean) @ whitenings),
            cadences_hz=np.array(list(map(_cadence_hz, people))),
            cadence_weight=np.array(self.cadence_weight),
        )

    def load(self, arrays: Arrays) -> AnyViewModel:
        """The model that `AnyViewModel.to_arrays` described."""
        return AnyViewModel(**arrays)


def _rows(images: FloatArray) -> FloatArray:
    """From a walk's energy images, 3 × 64 values."""
    area = images.sum(axis=2)
    middle, squares = (images @ _ACROSS**power / (area + 0.3) for power in (1, 2))
    spread = np.sqrt(np.maximum(squares - middle**2, 0) + 0.1)
    return np.hstack([np.log(area + 1.5), np.log(spread + 0.5), 0.1 * middle]).mean(axis=0)


def _rows_of(walk: Walk) -> FloatArray:
    return np.mean([_rows(WalkPixels.of(v).energy_images) for v in walk.views.values()], axis=0)


def _cadence_hz(walks: Sequence[Walk]) -> float:
    return float(np.median([step_rhythm(v).cadence_hz for w in walks for v in w.views.values()]))


@cache
def _synthetic_changes() -> tuple[FloatArray, FloatArray]:
    """One person's covariance over views, for one camera and for a pair; and that of an outfit."""
    rng = np.random.default_rng(0)
    plain, changed = [], []
    for person in range(_SYNTHETIC_PEOPLE):
        views = (filmed(person, view_deg, size=(90, 110), frames=18) for view_deg in _VIEWS_DEG)
        images = [WalkPixels.of(view).energy_images for view in views]
        plain.append([_rows(each) for each in images])
        changed.append([_rows(dressed(each, rng)) for each in images])
    single = np.array(plain)
    pairs = (single[:, :-_RIGHT_ANGLE] + single[:, _RIGHT_ANGLE:]) / 2
    by_view = [covariance(each - each.mean(axis=1, keepdims=True)) for each in (single, pairs)]
    return np.array(by_view), covariance(changed - single)
