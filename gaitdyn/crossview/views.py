"""Finds the views in a background, and tells which of them a walk is seen from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gaitdyn.base.arrays import ByteArray, FloatArray, IntArray
from gaitdyn.silhouettes.summaries import SKETCH_BYTES, SKETCH_COLUMNS
from gaitdyn.silhouettes.viewpoint import is_same_view

_MOST_VIEWS, _LEAST_SEGMENTS_PER_VIEW = 12, 8
_LEGS = slice(22 * SKETCH_COLUMNS, None)
_ROUNDS, _SHRINKAGE = 5, 0.05


@dataclass(frozen=True, eq=False)
class ViewFinder:
    """A linear discriminant between views, on sketches. It is told no angle and no camera.

    Attributes
    ----------
    weights : ndarray of shape (sketch's bytes + 1, views)
    typical : uint8 ndarray of shape (views, sketch's bytes)
        Each view's average sketch.
    """

    weights: FloatArray
    typical: ByteArray

    def __call__(self, sketches: ByteArray) -> IntArray:
        """The view of each of `sketches` (count, bytes)."""
        return (sketches @ self.weights[:-1] + self.weights[-1]).argmax(axis=-1)

    def of(self, sketch: ByteArray) -> tuple[int, bool]:
        """One sketch's view, and whether training saw anything like it."""
        return int(self(sketch)), is_same_view(sketch, self.typical)

    def __len__(self) -> int:
        return len(self.typical)

    @classmethod
    def learn(cls, people: Sequence[ByteArray]) -> Self:
        """Cluster how each person's legs vary from walk to walk, and then sharpen the clusters."""
        from sklearn.cluster import KMeans

        sketches = np.concatenate(people)
        changes = np.concatenate([own - own.mean(axis=0) for own in people])[:, _LEGS]
        count = min(_MOST_VIEWS, len(np.unique(changes, axis=0)) // _LEAST_SEGMENTS_PER_VIEW)
        views = KMeans(max(count, 1), n_init=5, random_state=0).fit_predict(changes)
        for _ in range(_ROUNDS):
            finder = cls._between(sketches, np.unique(views, return_inverse=True)[1])
            views = finder(sketches)
        return finder

    @classmethod
    def _between(cls, sketches: ByteArray, views: IntArray) -> Self:
        means = np.stack([sketches[views == view].mean(axis=0) for view in np.unique(views)])
        rest = sketches - means[views]
        within = rest.T @ rest / len(rest)
        within += (_SHRINKAGE * within.trace() / SKETCH_BYTES + 1) * np.eye(SKETCH_BYTES)
        weights = np.linalg.solve(within, means.T)
        biases = -0.5 * (means.T * weights).sum(axis=0)
        return cls(np.vstack([weights, biases]), means.round().astype(np.uint8))
