"""`ehi-bands`: five soft energy images of the whole body, compared band by band."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from gaitdyn import _core
from gaitdyn.accounts import BandAccount, Candidates, under_cameras
from gaitdyn.base.arrays import Arrays, FloatArray, aligned, under_prefix, unit_length, with_prefix
from gaitdyn.base.parallel import thread_map
from gaitdyn.dynamics import ShapeDynamics
from gaitdyn.recognizer import PerCameraRecognizer
from gaitdyn.shape import LEG_STATES, ShapeLearner, ShapeSpace, WalkShape
from gaitdyn.shape.looks import LookRows, Looks, find_looks, with_whole
from gaitdyn.shape.space import BAND_MIDDLES
from gaitdyn.silhouettes import Silhouettes

# Impostors' bands reach about this cosine, and so does a covered band of the right person. Only
# what lies above it counts, so a coat costs its own bands and no more.
CHANCE_COSINE, _SOFTNESS = 0.35, 0.1

# From head to feet. A coat can make the trunk look like someone else's, so it counts least.
_SHARES = np.array([3, 2, 1.5, *[1] * 7, *[2] * 5], np.float32) / 23.5
_WEIGHTS = _SHARES / (1 - CHANCE_COSINE)


@dataclass(frozen=True, eq=False)
class BandTemplates:
    """One camera's shape space, and everyone's energy images in it.

    Attributes
    ----------
    templates : ndarray of shape (bands, rows, 5 × axes)
    rows : LookRows
    """

    space: ShapeSpace
    templates: FloatArray
    rows: LookRows

    @classmethod
    def of(cls, space: ShapeSpace, templates: FloatArray, rows: LookRows) -> Self:
        """The model of some people, from their `person_templates` end to end."""
        return cls(space, aligned(templates.transpose(1, 0, 2)), rows)

    @classmethod
    def fit(cls, space: ShapeSpace, people: Sequence[Sequence[Silhouettes]]) -> Self:
        """Learn each person's templates."""

        def learn(views: Sequence[Silhouettes]) -> FloatArray:
            walks = list(map(space.shape_of, views))
            return person_templates(walks, find_looks(walks))

        each = list(thread_map(learn, people))
        return cls.of(space, np.concatenate(each), LookRows(np.array(list(map(len, each)))))

    def score(self, view: Silhouettes) -> FloatArray:
        """The bands' weighted mean similarity to each person's nearest look, from 0 to 1."""
        return np.max(list(map(self.score_shape, self.space.facings_of(view))), axis=0)

    def score_shape(self, walk: WalkShape) -> FloatArray:
        """`score`, for one way of facing."""
        scores = _WEIGHTS @ self._likeness(walk)
        return scores[self.rows.best(scores)]

    def by_bands(self, walk: WalkShape) -> FloatArray:
        """What each band adds to each person's score: (bands, people)."""
        shares = self._likeness(walk) * _WEIGHTS[:, None]
        return shares[:, self.rows.best(shares.sum(axis=0))]

    def _likeness(self, walk: WalkShape) -> FloatArray:
        probe = by_band(walk.template)
        return _core.band_likeness(0, self.templates, probe, CHANCE_COSINE, _SOFTNESS)

    def account(
        self, camera: str, facings: Sequence[WalkShape], candidates: Candidates
    ) -> BandAccount:
        """With the facing that each candidate is scored on."""
        shares = [self.by_bands(w)[:, p] for w, p in zip(facings, candidates.places, strict=True)]
        title = under_cameras([camera], "energy images")
        image = facings[0].pixels.energy_images.mean(axis=0)
        return BandAccount(title, candidates.names, np.column_stack(shares), BAND_MIDDLES, image)

    def to_arrays(self) -> Arrays:
        """The model as bare arrays."""
        own = {"templates": self.templates, "rows": self.rows.counts}
        return own | with_prefix("space", self.space.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The inverse of `to_arrays`."""
        space = ShapeSpace.from_arrays(under_prefix("space", arrays))
        return cls(space, aligned(arrays["templates"]), LookRows(arrays["rows"]))


@dataclass(frozen=True)
class EhiBands(PerCameraRecognizer):
    """The cosine between energy images in each whitened band of the shape space."""

    name: ClassVar[str] = "ehi-bands"

    shapes: ShapeLearner = field(default_factory=ShapeLearner)

    @property
    def blend(self) -> tuple[ShapeDynamics, float]:
        """See `gaitdyn.matching.methods.blend_of`."""
        return ShapeDynamics(shapes=self.shapes), 0.0

    def fit_view(self, people: Sequence[Sequence[Silhouettes]]) -> BandTemplates:
        """Learn the shape space, and each person's template in it."""
        return BandTemplates.fit(self.shapes.learn(people), people)

    def load_view(self, arrays: Arrays) -> BandTemplates:
        """The model that `BandTemplates.to_arrays` described."""
        return BandTemplates.from_arrays(arrays)


def embedding(facings: Sequence[WalkShape]) -> FloatArray:
    """A unit vector, whose products are the bands' weighted mean cosine.

    It faces the way that is more like the gallery's average person.
    """
    nearest = min(facings, key=lambda each: float(np.square(each.offsets).sum()))
    return (by_band(nearest.template) * np.sqrt(_SHARES)[:, None]).ravel()


def person_templates(walks: Sequence[WalkShape], looks: Looks) -> FloatArray:
    """The average of each `with_whole` group, (groups, bands, 5 × axes), in half precision."""
    templates = np.array([walk.template for walk in walks])
    averages = (unit_length(templates[own].mean(axis=0)) for own in with_whole(looks))
    return np.array(list(map(by_band, averages)), np.float16)


def by_band(template: FloatArray) -> FloatArray:
    """(bands, 5, axes) to one unit vector for each band."""
    return template.reshape(len(template), -1) / LEG_STATES**0.5
