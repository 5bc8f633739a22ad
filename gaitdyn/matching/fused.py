"""`fused`: `shape-dynamics` and `ehi-bands`, in one shape space, summed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from gaitdyn.arrays import Arrays, FloatArray
from gaitdyn.crossview import AnyHeading, AnyView
from gaitdyn.dynamics.shapes import ShapeBanks, ShapeDynamics
from gaitdyn.ehi.bands import BandTemplates
from gaitdyn.recognizer import PerCameraRecognizer, Recognizer
from gaitdyn.shape import WalkPixels
from gaitdyn.shape.pixels import best_facing, facings_of
from gaitdyn.silhouettes import Silhouettes


@dataclass(frozen=True, eq=False)
class FusedModel:
    """One camera's estimators and templates."""

    dynamics: ShapeBanks
    bands: BandTemplates
    dynamics_share: float

    def score(self, view: Silhouettes) -> FloatArray:
        """The weighted sum of both parts."""
        return self.score_facings(facings_of(view))[0]

    def score_facings(self, facings: Sequence[WalkPixels]) -> tuple[FloatArray, WalkPixels]:
        """`score`, and the facing that it is for."""
        # The templates are cheap, so if they count at all they choose the estimators' facing.
        scored = [(self.bands.score_pixels(walk), walk) for walk in facings]
        by_bands, walk = max(scored, key=lambda pair: pair[0].max(initial=0))
        driving = facings if self.dynamics_share == 1 else [walk]
        by_dynamics = best_facing(self.dynamics.score_pixels, driving) if self.dynamics_share else 0
        return self.dynamics_share * by_dynamics + (1 - self.dynamics_share) * by_bands, walk

    def to_arrays(self) -> Arrays:
        """The model as bare arrays."""
        return self.dynamics.to_arrays() | self.bands.to_arrays()


@dataclass(frozen=True)
class Fused(PerCameraRecognizer):
    """The default method. Both parts score from 0 to 1 whatever the gallery, so they add as is.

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
