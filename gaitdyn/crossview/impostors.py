"""How impostors score between every two views, measured on people whom training did not see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gaitdyn.base.arrays import FloatArray, IntArray, unit_length
from gaitdyn.crossview.space import similarity

# A pair of views with fewer scores than this leans mostly on the figures of all pairs.
_PRIOR_SCORES = 30

# The spread is widened, and more so if it was measured on few people.
_MARGIN, _MARGIN_IF_FEW = 1.1, 2.0

_WALKS_IN_TEMPLATE = 4
_LEAST_GAP = 0.02


@dataclass(frozen=True, eq=False)
class ImpostorTable:
    """Tables of shape (views, views).

    Attributes
    ----------
    mean, spread : ndarray
        Of −log(1 − `similarity`) for an impostor. Unmeasured, the spread is infinite.
    weight : ndarray
        How much a pair of views counts beside others: the square of the right person's lead.
    """

    mean: FloatArray
    spread: FloatArray
    weight: FloatArray

    @property
    def is_measured(self) -> bool:
        """False for `unknown`."""
        return bool(np.isfinite(self.spread).all())

    def levelled(self, deviates: FloatArray) -> FloatArray:
        """Their similarities between average views, so that no enrolled view has an advantage."""
        return 1 - np.exp(-self.mean.mean() - self.spread.mean() * deviates)

    def deviates(self, similarities: FloatArray, first: IntArray, second: IntArray) -> FloatArray:
        """Standard deviations above an impostor's, for rows and columns from these views."""
        cells = first[:, None], second
        return (_stretched(similarities) - self.mean[cells]) / self.spread[cells]

    @classmethod
    def unknown(cls, views: int) -> Self:
        """One that never gives evidence."""
        ones = np.ones((views, views))
        return cls(0 * ones, np.inf * ones, ones)

    @classmethod
    def measure(
        cls, people: Sequence[tuple[FloatArray, IntArray]], views: int, shift: float
    ) -> Self:
        """From each person's templates and their views, for a space `shift` more `crowded`."""
        owners, columns, enrolled = zip(
            *(
                (person, view, unit_length(own[seen == view][:_WALKS_IN_TEMPLATE].mean(axis=0)))
                for person, (own, seen) in enumerate(people)
                for view in np.unique(seen)
            ),
            strict=True,
        )
        gallery = np.stack(enrolled)
        # The count, sum and sum of squares, for impostors and for the right person.
        sums = np.zeros((2, 3, views, views))
        for person, (own, seen) in enumerate(people):
            scores = _stretched(similarity(own, gallery))
            cells = np.equal(owners, person).astype(int), seen[:, None], np.array(columns)
            for power in range(3):
                np.add.at(sums[:, power], cells, scores**power)
        sums += sums.transpose(0, 1, 3, 2)
        pooled = sums.sum(axis=(2, 3), keepdims=True)
        sums += _PRIOR_SCORES * pooled / pooled[:, :1]
        (mean, square), (right, _) = sums[:, 1:] / sums[:, :1]
        spread = np.sqrt(np.maximum(square - mean**2, 1e-4))
        margin = _MARGIN + _MARGIN_IF_FEW / len(people)
        return cls(mean + shift, margin * spread, np.square(np.maximum(right - mean, _LEAST_GAP)))


def crowded(templates: FloatArray) -> float:
    """How close any two templates usually lie. It differs by chance from training to training."""
    return float(np.median(_stretched(similarity(templates, templates))))


def _stretched(similarities: FloatArray) -> FloatArray:
    """Cosines crowd together below 1. On this scale, impostors' upper tail is normal."""
    return -np.log(np.maximum(1 - similarities, 1e-3))
