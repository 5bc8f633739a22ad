"""`fused`: `shape-dynamics` and `ehi-bands`, in one shape space."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from gaitdyn.accounts import Account, Candidates
from gaitdyn.base.arrays import Arrays, FloatArray
from gaitdyn.crossview import AnyHeading, AnyView
from gaitdyn.dynamics.shapes import ShapeBanks, ShapeDynamics
from gaitdyn.ehi.bands import BandTemplates
from gaitdyn.errors import InputError
from gaitdyn.matching.scores import best_first
from gaitdyn.recognizer import PerCameraRecognizer, Recognizer
from gaitdyn.shape import WalkShape
from gaitdyn.silhouettes import Silhouettes

# Where no estimator explains anything, the energy images still rank.
_LEAST_EXPLAINED = 0.01

# They run for so many people, the best by energy images. The rest count as the worst of those.
_ESTIMATORS = 12


@dataclass(frozen=True, eq=False)
class FusedModel:
    """One camera's estimators and templates."""

    dynamics: ShapeBanks
    bands: BandTemplates
    dynamics_share: float

    def score(self, view: Silhouettes) -> FloatArray:
        """The weighted geometric mean of both parts."""
        return self.score_facings(self.bands.space.facings_of(view))[0]

    def score_facings(self, facings: Sequence[WalkShape]) -> tuple[FloatArray, WalkShape]:
        """`score`, and the facing that comes closest to anyone."""
        scores = np.array([self.score_shape(walk) for walk in facings])
        return scores.max(axis=0), facings[best_first(scores.max(axis=1, initial=0))[0]]

    def score_shape(self, walk: WalkShape) -> FloatArray:
        """`score`, for one way of facing."""
        share = self.dynamics_share
        if share in (0, 1):
            return (self.dynamics if share else self.bands).score_shape(walk)
        by_bands = self.bands.score_shape(walk)
        contenders = np.array(best_first(by_bands)[:_ESTIMATORS], int)
        found = self.dynamics.score_shape(walk, contenders)
        explained = np.full(len(by_bands), found.min())
        explained[contenders] = found
        return (np.maximum(explained, 0) + _LEAST_EXPLAINED) ** share * by_bands ** (1 - share)

    def explain(self, camera: str, view: Silhouettes, candidates: Candidates) -> list[Account]:
        """The accounts of those parts that count."""
        return self.accounts(camera, self.bands.space.facings_of(view), candidates)

    def accounts(
        self, camera: str, both: Sequence[WalkShape], candidates: Candidates
    ) -> list[Account]:
        """`explain`, from each way that the walk may face."""
        chosen = np.argmax([self.score_shape(walk)[candidates.places] for walk in both], axis=0)
        given = camera, [both[each] for each in chosen], candidates
        found: list[Account] = [self.bands.account(*given)] if self.dynamics_share < 1 else []
        return found + (self.dynamics.accounts(*given) if self.dynamics_share else [])

    def to_arrays(self) -> Arrays:
        """The model as bare arrays."""
        return self.dynamics.to_arrays() | self.bands.to_arrays()


@dataclass(frozen=True)
class Fused(PerCameraRecognizer):
    """The default method: the geometric mean of its two parts.

    Estimators explain a fifth of the motion from the side, and a twentieth head-on. In a product,
    their say does not depend on that.

    Parameters
    ----------
    dynamics_share : float
        The weight of `shape-dynamics`; `ehi-bands` has the rest.
    """

    name: ClassVar[str] = "fused"

    #: Added with these weights to the ranking of a walk from another view, without a background.
    for_other_views: ClassVar[list[tuple[Recognizer, float]]] = [
        (AnyView(), 0.3),
        (AnyHeading(), 0.2),
    ]

    dynamics: ShapeDynamics = field(default_factory=ShapeDynamics)
    dynamics_share: float = 0.7

    def __post_init__(self) -> None:
        if not 0 <= self.dynamics_share <= 1:
            raise InputError(f"dynamics_share must lie from 0 to 1, not {self.dynamics_share}.")

    @property
    def blend(self) -> tuple[ShapeDynamics, float]:
        """See `blend_of`."""
        return self.dynamics, self.dynamics_share

    def fit_view(self, people: Sequence[Sequence[Silhouettes]]) -> FusedModel:
        """Learn the shape space once, and both parts in it."""
        banks = self.dynamics.fit_view(people)
        return FusedModel(banks, BandTemplates.fit(banks.states.space, people), self.dynamics_share)

    def load_view(self, arrays: Arrays) -> FusedModel:
        """The model that `FusedModel.to_arrays` described."""
        banks = self.dynamics.load_view(arrays)
        return FusedModel(banks, BandTemplates.from_arrays(arrays), self.dynamics_share)
