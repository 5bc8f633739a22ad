"""`shape-dynamics`: deterministic learning on states of the learned shape space."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import ClassVar, Self

import numpy as np

from gaitdyn import _core
from gaitdyn.accounts import Account, Candidates, under_cameras
from gaitdyn.base.arrays import (
    Arrays,
    FloatArray,
    IntArray,
    aligned,
    stacked,
    under_prefix,
    with_prefix,
)
from gaitdyn.base.parallel import thread_map
from gaitdyn.base.progress import progress
from gaitdyn.dynamics.account import dynamics_account
from gaitdyn.dynamics.byte_bank import ByteBank, rounded
from gaitdyn.dynamics.identifier import Identifier
from gaitdyn.dynamics.kernels import padded
from gaitdyn.dynamics.network import RbfNetwork, clustered_centres
from gaitdyn.dynamics.trajectory import Trajectory
from gaitdyn.errors import InputError
from gaitdyn.recognizer import PerCameraRecognizer, spread_sample
from gaitdyn.shape import ShapeLearner, ShapeSpace, WalkPixels, WalkShape
from gaitdyn.shape.looks import balanced_sample
from gaitdyn.silhouettes import Silhouettes

#: The bands that each bank watches. A coat spoils the whole body's state, but hardly the legs'.
REGIONS = {"body": slice(0, 15), "legs": slice(8, 15)}

# A sample of the gallery is enough to find the state's axes.
_WALKS_FOR_AXES, _SAMPLES_FOR_AXES = 128, 200

# A network learns from this many of a person's walks at most, so that a rare look gets centres too.
_WALKS_LEARNED = 16


@dataclass(frozen=True, eq=False)
class StateMap:
    """From a walk to one trajectory for each of `REGIONS`.

    Attributes
    ----------
    reductions : list of ndarray of shape (bands × axes of a band, axes of the state)
    """

    space: ShapeSpace
    reductions: Sequence[FloatArray]

    @classmethod
    def learn(cls, space: ShapeSpace, walks: Sequence[Silhouettes], axes: Sequence[int]) -> Self:
        """Keep the principal axes of the walks' states."""

        def sample(walk: Silhouettes) -> FloatArray:
            return np.vstack(
                [run[:_SAMPLES_FOR_AXES:2] for run in space.states(WalkPixels.of(walk))]
            )

        def principal(region: tuple[slice, int]) -> FloatArray:
            joined = states[:, region[0]].reshape(len(states), -1)
            _, directions = np.linalg.eigh((joined.T @ joined).astype(float))
            return directions[:, : -region[1] - 1 : -1].astype(np.float32)

        states = np.concatenate(list(thread_map(sample, walks)))
        return cls(space, list(thread_map(principal, zip(REGIONS.values(), axes, strict=True))))

    def trajectories(self, walks: Sequence[WalkShape]) -> list[Trajectory]:
        """The walks, end to end, as each region sees them."""
        states = [walk.states.reshape(len(walk.states), -1) for walk in walks]
        joined = states[0] if len(states) == 1 else np.concatenate(states)
        lengths = [run.stop - run.start for walk in walks for run in walk.pixels.runs]
        if max(lengths) < 2:
            raise InputError("a trajectory needs at least two states in a row.")
        ends = np.array(list(accumulate(lengths)), np.int64)
        return [Trajectory(*_core.reduced_trajectory(joined, ends, *own)) for own in self._packed]

    @cached_property
    def _packed(self) -> list[tuple[int, FloatArray, int]]:
        """Each region's first axis, its reduction for states of unit length, and its axes."""
        axes, packed = self.space.axes.shape[2], []
        for bands, own in zip(REGIONS.values(), self.reductions, strict=True):
            matrix = aligned(padded(own * (axes / len(own)) ** 0.5, columns=True))
            packed.append((bands.start * axes, matrix, own.shape[1]))
        return packed

    def to_arrays(self) -> Arrays:
        """The map as bare arrays."""
        reductions = dict(zip(REGIONS, self.reductions, strict=True))
        return with_prefix("space", self.space.to_arrays()) | with_prefix("reduction", reductions)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The inverse of `to_arrays`."""
        space = ShapeSpace.from_arrays(under_prefix("space", arrays))
        return cls(space, [arrays[f"reduction/{region}"] for region in REGIONS])


@dataclass(frozen=True, eq=False)
class ShapeBanks:
    """One camera's map to states, and a bank of estimators for each of `REGIONS`."""

    states: StateMap
    banks: Sequence[ByteBank]
    identifier: Identifier

    def score(self, view: Silhouettes) -> FloatArray:
        """The share of the walk's motion that each person's networks explain."""
        return np.max(list(map(self.score_shape, self.states.space.facings_of(view))), axis=0)

    def score_shape(self, walk: WalkShape, among: IntArray | None = None) -> FloatArray:
        """`score`, for one way of facing, and for everyone or those at some places."""
        pairs = zip(self.banks, self.states.trajectories([walk]), strict=True)
        shares = np.array([bank.explained(path, among) for bank, path in pairs])
        # Doing worse than no network says only that the region is covered, not by how much.
        return np.maximum(shares, 0.1 * shares).sum(axis=0) / len(shares)

    def accounts(
        self, camera: str, facings: Sequence[WalkShape], candidates: Candidates
    ) -> list[Account]:
        """Of each region's bank, with the facing that each candidate is scored on."""
        paths = [self.states.trajectories([walk]) for walk in facings]
        known = list(map(self.states.space.shape_of, candidates.views(camera)))
        enrolled = self.states.trajectories(balanced_sample(known, _WALKS_LEARNED))
        return [
            dynamics_account(
                under_cameras([camera], f"dynamics of the {region}"),
                candidates.names,
                self.banks[number],
                [(place, own[number]) for place, own in zip(candidates.places, paths, strict=True)],
                self.identifier,
                enrolled[number],
            )
            for number, region in enumerate(REGIONS)
        ]

    def to_arrays(self) -> Arrays:
        """The model as bare arrays."""
        arrays = self.states.to_arrays()
        for region, bank in zip(REGIONS, self.banks, strict=True):
            arrays |= {f"{region}/bytes": bank.networks, f"{region}/floats": bank.floats}
        return arrays


@dataclass(frozen=True)
class ShapeDynamics(PerCameraRecognizer):
    """RBF networks centred on each person's own trajectories through the shape space.

    Parameters
    ----------
    centres : int
        For each person, camera and region.
    axes : tuple of int
        Of each region's state.
    width : float
        η. States have a length of at most one.
    pole : float
        The estimators'.
    """

    name: ClassVar[str] = "shape-dynamics"

    centres: int = 64
    axes: tuple[int, int] = (128, 96)
    width: float = 0.5
    pole: float = 0.3
    identifier: Identifier = field(default_factory=lambda: Identifier(gain=0.1, replays=5))
    shapes: ShapeLearner = field(default_factory=ShapeLearner)

    def __post_init__(self) -> None:
        if len(self.axes) != len(REGIONS) or min(self.centres, *self.axes) < 1 or self.width <= 0:
            raise InputError(
                "shape-dynamics needs centres, a width and two counts of axes above 0."
            )
        if not 0 <= self.pole < 1:
            raise InputError(f"an estimator's pole must lie in [0, 1), not {self.pole}.")

    @property
    def blend(self) -> tuple[Self, float]:
        """See `gaitdyn.matching.methods.blend_of`."""
        return self, 1.0

    def fit_view(self, people: Sequence[Sequence[Silhouettes]]) -> ShapeBanks:
        """Learn the shape space, and then each person's dynamics in it."""
        states = self.state_map(people)

        def learn(walks: Sequence[Silhouettes]) -> Arrays:
            return self.person(states, list(map(states.space.shape_of, walks)))

        learned = progress(thread_map(learn, people), "learning dynamics", len(people))
        return self.banks(states, stacked(list(learned)))

    def load_view(self, arrays: Arrays) -> ShapeBanks:
        """The model that `ShapeBanks.to_arrays` described."""
        return self.banks(StateMap.from_arrays(arrays), arrays)

    def state_map(self, people: Sequence[Sequence[Silhouettes]]) -> StateMap:
        """What all people's networks share."""
        sample = spread_sample([walk for own in people for walk in own], _WALKS_FOR_AXES)
        return StateMap.learn(self.shapes.learn(people), sample, self.axes)

    def networks(self, states: StateMap, walks: Sequence[WalkShape]) -> list[RbfNetwork]:
        """One person's constant network for each region."""
        return [
            self.identifier.learn(path, clustered_centres(path.states, self.centres), self.width)
            for path in states.trajectories(balanced_sample(walks, _WALKS_LEARNED))
        ]

    def person(self, states: StateMap, walks: Sequence[WalkShape]) -> Arrays:
        """One person's `networks` in 8 bits, in arrays of the same size for everyone."""
        arrays: Arrays = {}
        for region, network in zip(REGIONS, self.networks(states, walks), strict=True):
            arrays[f"{region}/bytes"], arrays[f"{region}/floats"] = rounded(network, self.centres)
        return arrays

    def banks(self, states: StateMap, people: Arrays) -> ShapeBanks:
        """The model of some people, from their `person` arrays stacked."""
        parts = ((people[f"{region}/bytes"], people[f"{region}/floats"]) for region in REGIONS)
        return ShapeBanks(
            states, [ByteBank(*each, self.width, self.pole) for each in parts], self.identifier
        )
