"""`ehi-bands`: five soft energy images of the whole body, compared band by band."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from gaitdyn.arrays import Arrays, FloatArray, under_prefix, unit_length, with_prefix
from gaitdyn.ehi.strangers import Circumstances, StrangerModel
from gaitdyn.parallel import thread_map
from gaitdyn.recognizer import PerCameraRecognizer, spread_sample
from gaitdyn.shape import LEG_STATES, ShapeLearner, ShapeSpace, WalkPixels
from gaitdyn.shape.pixels import best_facing, energy_images, facings_of
from gaitdyn.silhouettes import Silhouettes

# Strangers' bands reach about this cosine, and so does a covered band of the right person. Only
# what lies above it counts, so a coat costs its own bands and no more.
CHANCE_COSINE, _SOFTNESS = 0.35, 0.1

# Enough people to measure how alike they are, and the share of their pairs that measures it.
_FEWEST_FOR_LIKENESS, PEOPLE_FOR_LIKENESS = 8, 256
_LEAST_SPREAD = 0.01
_WALKS_FOR_STEADINESS = 32
_TAIL_SHARE, _TAIL_DEVIATE = 0.05, 1.645


@dataclass(frozen=True, eq=False)
class BandTemplates:
    """One camera's shape space, and everyone's energy images in it.

    Attributes
    ----------
    templates : ndarray of shape (bands, people, 5 × axes)
    strangers : ndarray of shape (2, 2, people)
        From `StrangerModel.moments`.
    """

    space: ShapeSpace
    templates: FloatArray
    strangers: FloatArray

    @classmethod
    def of(cls, space: ShapeSpace, templates: FloatArray, given: Circumstances) -> Self:
        """The model of some people, from their `person_template`s stacked."""
        banded = np.ascontiguousarray(templates.transpose(1, 0, 2), np.float32)
        return cls(space, banded, StrangerModel().moments(given))

    def score(self, view: Silhouettes) -> FloatArray:
        """The bands' mean likeness to each person, from 0 to 1."""
        return best_facing(self.score_pixels, facings_of(view))

    def score_pixels(self, walk: WalkPixels) -> FloatArray:
        """`score`, for one way of facing."""
        return _likeness(self.templates @ by_band(self.space.template(walk))[..., None])[:, 0]

    def evidence(self, scores: FloatArray) -> FloatArray:
        """Scores as standard deviations above a stranger's."""
        return ((np.sqrt(scores) - self.strangers[:, 0]) / self.strangers[:, 1]).min(axis=0)

    def judge(self, view: Silhouettes) -> FloatArray:
        """`score` and `evidence`: (2, people)."""
        scores = self.score(view)
        return np.array([scores, self.evidence(scores)])

    def to_arrays(self) -> Arrays:
        """The model as bare arrays."""
        own = {"templates": self.templates, "strangers": self.strangers}
        return own | with_prefix("space", self.space.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The inverse of `to_arrays`."""
        space = ShapeSpace.from_arrays(under_prefix("space", arrays))
        return cls(space, arrays["templates"], arrays["strangers"])


@dataclass(frozen=True)
class EhiBands(PerCameraRecognizer):
    """The cosine between energy images in each whitened band of the shape space."""

    name: ClassVar[str] = "ehi-bands"

    shapes: ShapeLearner = field(default_factory=ShapeLearner)

    def fit_view(self, people: Sequence[Sequence[Silhouettes]]) -> BandTemplates:
        """Learn the shape space, and each person's template in it."""
        space = self.shapes.learn(people)
        each = thread_map(lambda own: person_template(space, list(map(WalkPixels.of, own))), people)
        templates = np.stack(list(each))
        return BandTemplates.of(space, templates, circumstances(space, templates, people))

    def load_view(self, arrays: Arrays) -> BandTemplates:
        """The model that `BandTemplates.to_arrays` described."""
        return BandTemplates.from_arrays(arrays)


def person_template(space: ShapeSpace, walks: Sequence[WalkPixels]) -> FloatArray:
    """The average of a person's walks, (bands, 5 × axes), in half precision."""
    average = np.mean([space.template(walk) for walk in walks], axis=0)
    return by_band(unit_length(average)).astype(np.float16)


def circumstances(
    space: ShapeSpace, templates: FloatArray, people: Sequence[Sequence[Silhouettes]]
) -> Circumstances:
    """What `StrangerModel` needs to know of a gallery, whose templates are stacked."""
    walks = np.array([len(own) for own in people], float)
    return Circumstances(len(people), walks, steadiness(space, people), mutual_likeness(templates))


def mutual_likeness(templates: FloatArray) -> tuple[float, float]:
    """The middle and the spread of people's root scores for one another; none for a few."""
    if len(templates) < _FEWEST_FOR_LIKENESS:
        return 0.0, _LEAST_SPREAD
    chosen = templates[spread_sample(range(len(templates)), PEOPLE_FOR_LIKENESS)]
    sample = chosen.astype(np.float32).transpose(1, 0, 2)
    pairs = np.sqrt(_likeness(sample @ sample.transpose(0, 2, 1)))[np.triu_indices(len(chosen), 1)]
    middle, spread = middle_and_spread(pairs)
    return middle, max(spread, _LEAST_SPREAD)


def middle_and_spread(pairs: FloatArray) -> tuple[float, float]:
    """The median of people's scores for one another, and the spread of their upper tail."""
    # A quantile below the top, so that one person enrolled under two names cannot set it.
    middle, tail = np.quantile(pairs, [0.5, 1 - _TAIL_SHARE], method="lower").tolist()
    return middle, (tail - middle) / _TAIL_DEVIATE


def steadiness(space: ShapeSpace, people: Sequence[Sequence[Silhouettes]]) -> float:
    """The usual cosine between the first and the second half of a walk."""
    views = spread_sample([view for own in people for view in own], _WALKS_FOR_STEADINESS)
    return float(np.median([_steadiness(space, WalkPixels.of(view)) for view in views]))


def _steadiness(space: ShapeSpace, walk: WalkPixels) -> float:
    halves = zip(np.array_split(walk.frames, 2), np.array_split(walk.phase, 2), strict=True)
    first, second = (
        by_band(space.project(energy_images(*half) - space.mean_images)) for half in halves
    )
    return float((first * second).sum(axis=1).mean())


def _likeness(cosines: FloatArray) -> FloatArray:
    """Cosines with the bands on the first axis to scores."""
    above = _SOFTNESS * np.log1p(np.exp((cosines - CHANCE_COSINE) / _SOFTNESS))
    return above.mean(axis=0) / (1 - CHANCE_COSINE)


def by_band(template: FloatArray) -> FloatArray:
    """(5, bands, axes) to one unit vector for each band."""
    return template.transpose(1, 0, 2).reshape(template.shape[1], -1) / LEG_STATES**0.5
