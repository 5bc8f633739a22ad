"""`width-dynamics`: deterministic learning on three widths and the area, as in the paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, permutations
from typing import ClassVar, NamedTuple

import numpy as np

from gaitdyn.accounts import Account, Candidates, under_cameras
from gaitdyn.base.arrays import (
    Arrays,
    BoolArray,
    FloatArray,
    IntArray,
    covariance,
    under_prefix,
    with_prefix,
)
from gaitdyn.base.parallel import thread_map
from gaitdyn.base.progress import progress
from gaitdyn.cameras import Outline, synthesize_by_phase
from gaitdyn.dynamics.account import dynamics_account
from gaitdyn.dynamics.bank import EstimatorBank
from gaitdyn.dynamics.identifier import Identifier
from gaitdyn.dynamics.lattice_bank import LatticeBank
from gaitdyn.dynamics.network import RbfNetwork, lattice_centres
from gaitdyn.dynamics.trajectory import Trajectory
from gaitdyn.errors import InputError
from gaitdyn.recognizer import Model, cameras_of, mean_scores
from gaitdyn.silhouettes.sequence import SIZE, smoothed, unbroken_runs
from gaitdyn.walk import Walk

#: What the columns of `width_features` hold.
FEATURE_NAMES = ("width, whole body", "width, band 3", "width, band 4", "area")

# A feature that hardly varies in the gallery must not be blown up to unit variance.
_LEAST_STEP_PX = 0.02

Rig = tuple[str, ...]


def width_features(outline: Outline) -> FloatArray:
    """Median row width of the whole, of the third and of the lowest quarter, and the area.

    Returns
    -------
    ndarray of shape (frames, 4)
        In pixels. The area is given per row, which puts it on the widths' scale.
    """
    bands = slice(0, SIZE), slice(SIZE // 2, 3 * SIZE // 4), slice(3 * SIZE // 4, SIZE)
    ordered = (np.sort(outline.width_px[:, band], axis=1) for band in bands)
    widths = [
        (each[:, each.shape[1] // 2 - 1] + each[:, each.shape[1] // 2]) / 2 for each in ordered
    ]
    return np.column_stack([*widths, outline.filled_px.mean(axis=1)])


@dataclass(frozen=True)
class WidthDynamics:
    """RBF networks on a lattice over the four features of the synthesized silhouette.

    Each camera gets a bank, and so does each pair of cameras that are neighbours by name. A
    person is scored by the pairs that saw both them and the probe, or else by single cameras.

    Parameters
    ----------
    width, spacing, reach : float
        η, the lattice's pitch, and how near a person's trajectory a centre must lie to be kept.
        The state is whitened so that one sample's step is about 1 along every axis.
    smoothing_samples : float
        The σ of a Gaussian over time.
    pole : float
        The estimators'.
    own_share : float
        Every frame of either camera is synthesized with the other's, and counts this much in it.
        At 0.5 the widths do not depend on the heading, but tell people apart less well.
    """

    name: ClassVar[str] = "width-dynamics"

    width: float = 1.6
    spacing: float = 1.8
    reach: float = 1.9
    smoothing_samples: float = 1.0
    pole: float = 0.0
    own_share: float = 0.9
    identifier: Identifier = field(
        default_factory=lambda: Identifier(gain=0.1, leak=1e-4, replays=5)
    )

    def __post_init__(self) -> None:
        if not (0 <= self.own_share <= 1 and 0 < self.spacing <= self.reach <= 3 * self.spacing):
            raise InputError(
                "width-dynamics needs an own_share from 0 to 1, and a reach of 1 to 3 spacings."
            )
        if not 0 <= self.smoothing_samples <= 100:
            raise InputError("smoothing_samples must lie from 0 to 100.")

    def fit(self, people: Sequence[Sequence[Walk]]) -> Model:
        """Learn one constant network for each person and each camera or pair."""
        cameras = cameras_of(people)
        rigs: list[Rig] = [*pairwise(cameras), *((camera,) for camera in cameras)]
        fitted = {rig: self._fit_rig(people, rig) for rig in rigs}
        return _WidthModel(self, len(people), {rig: bank for rig, bank in fitted.items() if bank})

    def load(self, arrays: Arrays) -> Model:
        """The model that `Model.to_arrays` described."""
        rigs = {}
        for index in range(int(arrays["rigs"])):
            own = under_prefix(str(index), arrays)
            bank = EstimatorBank.from_arrays(under_prefix("bank", own))
            rigs[tuple(own["cameras"].tolist())] = _RigBank(own["seen"], own["scale"], bank)
        return _WidthModel(self, int(arrays["people"]), rigs)

    def feature_runs(self, walk: Walk, rig: Rig) -> list[FloatArray]:
        """The smoothed features between gaps; none if the walk lacks one of the cameras."""
        if not set(rig) <= set(walk.views):
            return []
        views = [walk.views[camera] for camera in rig]
        if len(rig) == 1:
            outlines = [walk.outline(*rig)]
        else:
            outlines = [synthesize_by_phase(a, b, self.own_share) for a, b in permutations(views)]
        features = ((width_features(each), unbroken_runs(each.times_s)) for each in outlines)
        runs = (values[run] for values, own in features for run in own)
        return [smoothed(run, self.smoothing_samples) for run in runs if len(run) > 1]

    def _fit_rig(self, people: Sequence[Sequence[Walk]], rig: Rig) -> "_RigBank | None":
        runs = [[run for walk in own for run in self.feature_runs(walk, rig)] for own in people]
        seen = np.flatnonzero([len(own) for own in runs])
        if not len(seen):
            return None
        scale = whitening_of([run for own in runs for run in own])

        def learn(person: int) -> RbfNetwork:
            trajectory = scaled_trajectory(runs[person], scale)
            centres = lattice_centres(trajectory.states, self.spacing, self.reach)
            return self.identifier.learn(trajectory, centres, self.width)

        networks = progress(thread_map(learn, seen.tolist()), "learning", len(seen))
        return _RigBank(seen, scale, EstimatorBank.from_networks(list(networks), self.pole))


class _RigBank(NamedTuple):
    seen: IntArray
    scale: FloatArray
    bank: EstimatorBank


@dataclass(frozen=True, eq=False)
class _WidthModel:
    method: WidthDynamics
    people: int
    rigs: Mapping[Rig, _RigBank]
    lattices: dict[tuple[Rig, bytes], LatticeBank] = field(default_factory=dict)

    def score(self, walk: Walk) -> FloatArray:
        scores = np.full(self.people, np.nan)
        for cameras in 2, 1:
            missing = np.isnan(scores)
            scores[missing] = self._score(walk, cameras, missing)[missing]
        return scores

    def explain(self, walk: Walk, candidates: Candidates) -> list[Account]:
        return self._accounts(walk, candidates, 2) or self._accounts(walk, candidates, 1)

    def _accounts(self, walk: Walk, candidates: Candidates, cameras: int) -> list[Account]:
        found: list[Account] = []
        for rig, (seen, scale, bank) in self.rigs.items():
            own = candidates.among(seen) if len(rig) == cameras else None
            if own and (runs := self.method.feature_runs(walk, rig)):
                path = scaled_trajectory(runs, scale)
                taught = [run for each in own.walks for run in self.method.feature_runs(each, rig)]
                account = dynamics_account(
                    under_cameras(rig, "dynamics of the widths"),
                    own.names,
                    bank,
                    [(place, path) for place in own.places],
                    self.method.identifier,
                    scaled_trajectory(taught, scale),
                )
                found.append(account)
        return found

    def _score(self, walk: Walk, cameras: int, wanted: BoolArray) -> FloatArray:
        parts = []
        for rig, (seen, scale, _) in self.rigs.items():
            places = np.flatnonzero(wanted[seen] & (len(rig) == cameras))
            if len(places) and (runs := self.method.feature_runs(walk, rig)):
                explained = self._lattice(rig, places).explained(scaled_trajectory(runs, scale))
                parts.append((seen[places], explained))
        return mean_scores(self.people, parts)

    def _lattice(self, rig: Rig, places: IntArray) -> LatticeBank:
        """Who is wanted depends only on a probe's cameras, so few are ever made."""
        if (key := (rig, places.tobytes())) not in self.lattices:
            networks = list(map(self.rigs[rig].bank.network, places.tolist()))
            self.lattices[key] = LatticeBank(networks, self.method.spacing, self.method.pole)
        return self.lattices[key]

    def to_arrays(self) -> Arrays:
        arrays = {"people": np.array(self.people), "rigs": np.array(len(self.rigs))}
        for index, (rig, (seen, scale, bank)) in enumerate(self.rigs.items()):
            own = {"cameras": np.array(rig), "seen": seen, "scale": scale}
            arrays |= with_prefix(str(index), own | with_prefix("bank", bank.to_arrays()))
        return arrays


def whitening_of(runs: Sequence[FloatArray]) -> FloatArray:
    """The features' mean, above a matrix that gives their steps unit covariance."""
    everyone = Trajectory.from_runs(runs)
    spread = covariance(everyone.steps) + _LEAST_STEP_PX**2 * np.eye(len(FEATURE_NAMES))
    return np.vstack([everyone.states.mean(axis=0), np.linalg.inv(np.linalg.cholesky(spread)).T])


def scaled_trajectory(runs: Sequence[FloatArray], scale: FloatArray) -> Trajectory:
    """Through a `whitening_of`."""
    return Trajectory.from_runs((run - scale[0]) @ scale[1:] for run in runs)
