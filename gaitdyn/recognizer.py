"""What every method of recognition looks like from outside."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol, TypeVar

import numpy as np

from gaitdyn.accounts import Account, Candidates
from gaitdyn.base.arrays import Arrays, FloatArray, IntArray, under_prefix, with_prefix
from gaitdyn.base.parallel import serial_blas
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.walk import Walk

Item = TypeVar("Item")


class Model(Protocol):
    """A recognizer fitted on some people."""

    def score(self, walk: Walk) -> FloatArray:
        """One score for each person, in the order fitted; higher is more alike.

        NaN marks a person whom none of the walk's cameras has seen.
        """

    def to_arrays(self) -> Arrays:
        """Everything that `Recognizer.load` needs, as bare arrays."""


class Recognizer(Protocol):
    """A method and its parameters. It holds no results.

    A gallery files a fitted model under the recognizer's `repr`, so that must show every
    parameter, as a dataclass's does.
    """

    @property
    def name(self) -> str:
        """What reports call the method."""

    def fit(self, people: Sequence[Sequence[Walk]]) -> Model:
        """Learn from each person's walks."""

    def load(self, arrays: Arrays) -> Model:
        """The model that `Model.to_arrays` described."""


class ViewModel(Protocol):
    """A model of what one camera has seen."""

    def score(self, view: Silhouettes) -> FloatArray:
        """One score for each person fitted."""

    def to_arrays(self) -> Arrays:
        """The model as bare arrays."""


class PerCameraRecognizer(ABC):
    """A recognizer that models each camera apart, so that cameras need no common clock."""

    name: ClassVar[str]

    @abstractmethod
    def fit_view(self, people: Sequence[Sequence[Silhouettes]]) -> ViewModel:
        """Learn from one camera. Every person given has at least one walk."""

    @abstractmethod
    def load_view(self, arrays: Arrays) -> ViewModel:
        """The model that `ViewModel.to_arrays` described."""

    def fit(self, people: Sequence[Sequence[Walk]]) -> "CameraModels":
        """Learn from each person's walks, camera by camera."""
        cameras = {}
        for camera in cameras_of(people):
            views = [[walk.views[camera] for walk in own if camera in walk.views] for own in people]
            seen = np.flatnonzero([len(own) for own in views])
            with serial_blas:
                cameras[camera] = seen, self.fit_view([views[person] for person in seen])
        return CameraModels(len(people), cameras)

    def load(self, arrays: Arrays) -> Model:
        """The model that `Model.to_arrays` described."""
        cameras = {
            camera: (arrays[f"seen/{index}"], self.load_view(under_prefix(str(index), arrays)))
            for index, camera in enumerate(arrays["cameras"].tolist())
        }
        return CameraModels(int(arrays["people"]), cameras)


@dataclass(frozen=True, eq=False)
class CameraModels:
    """For each camera, the people whom it has seen and its model of them."""

    people: int
    cameras: Mapping[str, tuple[IntArray, ViewModel]]

    def score(self, walk: Walk) -> FloatArray:
        """The mean over the cameras."""
        scores = (
            (seen, model.score(walk.views[camera]))
            for camera, (seen, model) in self.cameras.items()
            if camera in walk.views
        )
        with serial_blas:
            return mean_scores(self.people, scores)

    def explain(self, walk: Walk, candidates: Candidates) -> list[Account]:
        """Every camera's accounts, if its model can give any."""
        return [
            account
            for camera, (seen, model) in self.cameras.items()
            if camera in walk.views and hasattr(model, "explain")
            if (own := candidates.among(seen))
            for account in model.explain(camera, walk.views[camera], own)
        ]

    def to_arrays(self) -> Arrays:
        """Every camera's model, as bare arrays."""
        arrays = {"people": np.array(self.people), "cameras": np.array(list(self.cameras))}
        for index, (seen, model) in enumerate(self.cameras.values()):
            arrays |= {f"seen/{index}": seen} | with_prefix(str(index), model.to_arrays())
        return arrays


def cameras_of(people: Iterable[Iterable[Walk]]) -> list[str]:
    """Every camera that saw any of the walks, sorted."""
    return sorted({camera for own in people for walk in own for camera in walk.views})


def mean_scores(people: int, parts: Iterable[tuple[IntArray, FloatArray]]) -> FloatArray:
    """Each person's mean over the (people, scores) parts that hold them; NaN if none does."""
    totals, counts = np.zeros((2, people))
    for seen, scores in parts:
        totals[seen] += scores
        counts[seen] += 1
    return totals / np.where(counts, counts, np.nan)


def spread_sample(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` items at even intervals."""
    places = np.linspace(0, len(items) - 1, min(count, len(items)))
    return [items[place] for place in places.round().astype(int)]
