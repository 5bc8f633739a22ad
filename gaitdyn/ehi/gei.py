"""`gei`: the gait energy image with nearest neighbour, the field's baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gaitdyn.base.arrays import Arrays, FloatArray, IntArray
from gaitdyn.recognizer import PerCameraRecognizer
from gaitdyn.silhouettes import Silhouettes, plausible_facings


def gait_energy_image(view: Silhouettes) -> FloatArray:
    """The average frame, from 0 to 1."""
    return view.frames.mean(axis=0, dtype=np.float32) / 255


@dataclass(frozen=True, eq=False)
class EnergyImages:
    """One camera's flattened images, one for each walk, and where each person's begin."""

    images: FloatArray
    starts: IntArray

    def score(self, view: Silhouettes) -> FloatArray:
        """Minus the Euclidean distance to each person's nearest walk."""
        probes = np.array([gait_energy_image(each).ravel() for each in plausible_facings(view)])
        lengths = np.einsum("ij,ij->i", self.images, self.images)[:, None] + (probes**2).sum(axis=1)
        squared = np.maximum(lengths - 2 * self.images @ probes.T, 0).min(axis=1)
        return -np.sqrt(np.minimum.reduceat(squared, self.starts))

    def to_arrays(self) -> Arrays:
        """The model as bare arrays."""
        return dict(vars(self))


@dataclass(frozen=True)
class Gei(PerCameraRecognizer):
    """Nearest neighbour among the enrolled walks' average frames."""

    name: ClassVar[str] = "gei"

    def fit_view(self, people: Sequence[Sequence[Silhouettes]]) -> EnergyImages:
        """Average every walk."""
        images = np.array([gait_energy_image(view).ravel() for own in people for view in own])
        return EnergyImages(images, np.cumsum([0, *map(len, people[:-1])]))

    def load_view(self, arrays: Arrays) -> EnergyImages:
        """The model that `EnergyImages.to_arrays` described."""
        return EnergyImages(arrays["images"], arrays["starts"])
