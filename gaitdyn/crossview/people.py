"""Enrolled people in the shared space: a template and a network for each view that they had."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaitdyn.arrays import AnyArray, FloatArray, IntArray, median, unit_length
from gaitdyn.crossview.background import Background
from gaitdyn.crossview.pieces import pieces_of
from gaitdyn.crossview.space import STATE_AXES, TEMPLATE_SHAPE, likeness, state_runs
from gaitdyn.dynamics import ByteBank, Identifier, Trajectory, clustered_centres
from gaitdyn.dynamics.byte_bank import rounded
from gaitdyn.silhouettes import Silhouettes

_CENTRES, _WIDTH, _POLE = 48, 0.6, 0.3
_IDENTIFIER = Identifier(gain=0.1, replays=5)

#: One person from one view. `familiar` is false for a view that the background never saw.
ASPECT = np.dtype(
    [
        ("view", "<i4"),
        ("familiar", "?"),
        ("frames", "<i4"),
        ("cadence_hz", "<f4"),
        ("template", "<f2", TEMPLATE_SHAPE),
        ("floats", "<f4", _CENTRES + 2),
        ("bytes", "i1", 2 * _CENTRES * STATE_AXES),
    ]
)

# The estimators' errors hardly show a cadence that is a few percent off, so it is compared too.
_CADENCE_SPREAD, _CADENCE_WEIGHT = 0.06, 0.2

# Within one view, whatever a camera does to every silhouette makes strangers alike, and the
# camera's own model gives them a second chance of a name.
_SAME_VIEW_DOUBT = 1.0

# More frames than this make a template little better.
_ENOUGH_FRAMES = 150


class Sighting(NamedTuple):
    """One piece of a walk, in the shared space."""

    view: int
    familiar: bool
    frames: int
    cadence_hz: float
    template: FloatArray
    runs: list[FloatArray]


def sightings_of(background: Background, views: Iterable[Silhouettes]) -> list[Sighting]:
    """Every piece of every camera's view."""
    pieces = [piece for view in views for piece in pieces_of(view)]
    return [
        Sighting(
            *background.views.of(piece.sketch),
            sum(map(len, piece.phases)),
            piece.cadence_hz,
            template,
            state_runs(piece, template, background.axes),
        )
        for piece, template in zip(pieces, background.space.templates(pieces), strict=True)
    ]


def aspects_of(sightings: Sequence[Sighting]) -> AnyArray:
    """One person's `ASPECT` for each view."""
    aspects = []
    for view, familiar in sorted({(each.view, each.familiar) for each in sightings}):
        own = [each for each in sightings if (each.view, each.familiar) == (view, familiar)]
        frames = [each.frames for each in own]
        template = unit_length(np.average([each.template for each in own], 0, frames))
        path = Trajectory.from_runs(run for each in own for run in each.runs)
        network = _IDENTIFIER.learn(path, clustered_centres(path.states, _CENTRES), _WIDTH)
        packed, floats = rounded(network, _CENTRES)
        cadence_hz = median([each.cadence_hz for each in own])
        aspects.append((view, familiar, sum(frames), cadence_hz, template, floats, packed))
    return np.array(aspects, ASPECT)


@dataclass(frozen=True, eq=False)
class SharedModel:
    """Some people, each as an array of `ASPECT`."""

    background: Background
    people: Sequence[AnyArray]

    def judge(self, sightings: Sequence[Sighting], dynamics_share: float) -> FloatArray:
        """Scores, and standard deviations above a stranger's: (2, people).

        Both are means over every piece and every enrolled view. Long pieces count more, and so
        do views that are easy to compare. Views that the background never saw give no evidence.
        """
        aspects, table = self._aspects, self.background.calibration
        views = np.array([each.view for each in sightings]), aspects["view"]
        frames = np.array([each.frames for each in sightings])[:, None]
        weights = (
            table.weight[np.ix_(*views)] * frames * np.minimum(aspects["frames"], _ENOUGH_FRAMES)
        )
        alike = likeness(np.stack([each.template for each in sightings]), self._templates)
        scores = table.levelled(alike, *views)
        if dynamics_share:
            explained = [self._bank.explained(Trajectory.from_runs(s.runs)) for s in sightings]
            paces = np.log([[each.cadence_hz] for each in sightings] / aspects["cadence_hz"])
            in_step = np.exp(-0.5 * np.square(paces / _CADENCE_SPREAD))
            scores += dynamics_share * (explained + _CADENCE_WEIGHT * in_step - scores)
        vouched = weights * np.outer([each.familiar for each in sightings], aspects["familiar"])
        evidence = table.evidence(alike, *views) - _SAME_VIEW_DOUBT * np.equal.outer(*views)
        parts = [weights * scores, vouched * evidence, weights, vouched]
        sums = np.add.reduceat(np.sum(parts, axis=1), self._starts, axis=1)
        return np.divide(sums[:2], sums[2:], np.full_like(sums[:2], -np.inf), where=sums[2:] > 0)

    def mutual_evidence(self) -> FloatArray:
        """The evidence that each person's first view gives for each of the others'."""
        views, templates = self._aspects["view"][self._starts], self._templates[self._starts]
        pairs = self.background.calibration.evidence(likeness(templates, templates), views, views)
        return pairs[np.triu_indices(len(views), 1)]

    @cached_property
    def _aspects(self) -> AnyArray:
        return np.concatenate(self.people)

    @cached_property
    def _starts(self) -> IntArray:
        return np.cumsum(np.array([0] + [len(own) for own in self.people[:-1]]))

    @cached_property
    def _templates(self) -> FloatArray:
        return self._aspects["template"].astype(np.float32)

    @cached_property
    def _bank(self) -> ByteBank:
        packed, floats = (np.ascontiguousarray(self._aspects[name]) for name in ("bytes", "floats"))
        return ByteBank(packed, floats, _WIDTH, _POLE)
