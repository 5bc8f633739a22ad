"""What a fitted model tells of one comparison. Every array of candidates follows `names`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaitdyn.base.arrays import BoolArray, FloatArray, IntArray
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.walk import Walk


class Candidates(NamedTuple):
    """The best people, their places in a model, and the first one's enrolled walks."""

    names: list[str]
    places: list[int]
    walks: Sequence[Walk]

    def among(self, seen: IntArray) -> "Candidates | None":
        """With their places among the sorted `seen`. None if the first is not one of those."""
        known = np.isin(self.places, seen)
        names = [name for name, is_seen in zip(self.names, known, strict=True) if is_seen]
        places = np.searchsorted(seen, self.places)[known].tolist()
        return Candidates(names, places, self.walks) if known[0] else None

    def views(self, camera: str) -> list[Silhouettes]:
        """The first one's walks, as one camera saw them."""
        return [walk.views[camera] for walk in self.walks if camera in walk.views]


@dataclass(frozen=True, eq=False)
class Account:
    """One part of a method, on one camera or pair."""

    title: str
    names: list[str]


@dataclass(frozen=True, eq=False)
class DynamicsAccount(Account):
    """One bank of estimators. The network is the first candidate's.

    Attributes
    ----------
    explained : ndarray of shape (names,)
        The share of a zero network's error that each estimator removes.
    mirrored : bool ndarray of shape (names,)
        Who fits the walk better facing the other way than the first does, and is scored so.
    errors, idle_errors : ndarray of shape (names, samples) and (samples,)
        The L1 synchronization error over time: each estimator's, and a zero network's.
    states, steps, learned_steps : ndarray of shape (samples, axes)
        The walk's trajectory, its true field, and the network's field along it.
    restarts : bool ndarray of shape (samples,)
    enrolled, centres : ndarray of shape (samples or units, axes)
        The states that the network learned from, and its centres.
    weights : ndarray of shape (replays × enrolled samples, a few)
        The largest weights, as they were learned.
    """

    explained: FloatArray
    mirrored: BoolArray
    errors: FloatArray
    idle_errors: FloatArray
    states: FloatArray
    steps: FloatArray
    learned_steps: FloatArray
    restarts: BoolArray
    enrolled: FloatArray
    centres: FloatArray
    weights: FloatArray


@dataclass(frozen=True, eq=False)
class BandAccount(Account):
    """Energy images, compared band by band.

    Attributes
    ----------
    shares : ndarray of shape (bands, names)
        What each band, from head to feet, adds to each score.
    rows : ndarray of shape (bands,)
        The middle of each band in `image`, the walk's average frame.
    """

    shares: FloatArray
    rows: FloatArray
    image: FloatArray


@dataclass(frozen=True, eq=False)
class GestureAccount(Account):
    """The leg-gesture path.

    Attributes
    ----------
    leg_states : ndarray of shape (frames,)
        From 0 to 4, at 25 frames a second.
    images : ndarray of shape (5, rows, columns)
        The energy halation images.
    votes : ndarray of shape (names, 5)
        Each MLP's score.
    centres, sigmas : ndarray of shape (5, memberships)
        Of the ANFIS's Gaussian memberships.
    outputs : ndarray of shape (names,)
        The ANFIS's scores.
    """

    leg_states: IntArray
    images: FloatArray
    votes: FloatArray
    centres: FloatArray
    sigmas: FloatArray
    outputs: FloatArray


def under_cameras(cameras: Sequence[str], title: str) -> str:
    """A title that names its cameras, if they have names."""
    return f"Camera {' + '.join(cameras)}: {title}" if any(cameras) else title.capitalize()
