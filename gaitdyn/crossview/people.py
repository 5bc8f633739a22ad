"""Enrolled people in the shared space: a template and a network for each view that they had."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaitdyn.arrays import AnyArray, FloatArray, IntArray, median, unit_length
from gaitdyn.crossview.background import Background
from gaitdyn.crossview.segments import pieces_of
from gaitdyn.crossview.space import STATE_AXES, TEMPLATE_SHAPE, similarity, state_runs
from gaitdyn.dynamics import ByteBank, Identifier, Trajectory, clustered_centres
from gaitdyn.dynamics.byte_bank import rounded
from gaitdyn.silhouettes import Silhouettes

_CENTRES, _WIDTH, _POLE = 48, 0.6, 0.3
_IDENTIFIER = Identifier(gain=0.1, replays=5)

#: One person from one view. `familiar` is false for a view that the background never saw.
VIEW_TEMPLATE = np.dtype(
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

# Within one view, whatever a camera does to every silhouette makes impostors alike, and the
# camera's own model gives them a second chance of a name.
_SAME_VIEW_DOUBT = 1.0

# More frames than this make a template little better.
_ENOUGH_FRAMES = 150


class Embedding(NamedTuple):
    """One segment of a walk, in the shared space."""

    view: int
    familiar: bool
    frames: int
    cadence_hz: float
    template: FloatArray
    runs: list[FloatArray]


def sightings_of(background: Background, views: Iterable[Silhouettes]) -> list[Embedding]:
    """Every segment of every camera's view."""
    segments = [segment for view in views for segment in pieces_of(view)]
    return [
        Embedding(
            *background.views.of(segment.sketch),
            sum(map(len, segment.phases)),
            segment.cadence_hz,
            template,
            state_runs(segment, template, background.axes),
        )
        for segment, template in zip(segments, background.space.templates(segments), strict=True)
    ]


def aspects_of(embeddings: Sequence[Embedding]) -> AnyArray:
    """One person's `VIEW_TEMPLATE` for each view."""
    view_templates = []
    for view, familiar in sorted({(each.view, each.familiar) for each in embeddings}):
        own = [each for each in embeddings if (each.view, each.familiar) == (view, familiar)]
        frames = [each.frames for each in own]
        template = unit_length(np.average([each.template for each in own], 0, frames))
        path = Trajectory.from_runs(run for each in own for run in each.runs)
        network = _IDENTIFIER.learn(path, clustered_centres(path.states, _CENTRES), _WIDTH)
        packed, floats = rounded(network, _CENTRES)
        cadence_hz = median([each.cadence_hz for each in own])
        view_templates.append((view, familiar, sum(frames), cadence_hz, template, floats, packed))
    return np.array(view_templates, VIEW_TEMPLATE)


@dataclass(frozen=True, eq=False)
class SharedModel:
    """Some people, each as an array of `VIEW_TEMPLATE`."""

    background: Background
    people: Sequence[AnyArray]

    def judge(self, embeddings: Sequence[Embedding], dynamics_share: float) -> FloatArray:
        """Scores, and standard deviations above an impostor's: (2, people).

        Both are means over every segment and every enrolled view. Long segments count more, and so
        do views that are easy to compare. Views that the background never saw give no evidence.
        """
        view_templates, table = self._view_templates, self.background.impostors
        views = np.array([each.view for each in embeddings]), view_templates["view"]
        frames = np.array([each.frames for each in embeddings])[:, None]
        weights = (
            table.weight[np.ix_(*views)]
            * frames
            * np.minimum(view_templates["frames"], _ENOUGH_FRAMES)
        )
        alike = similarity(np.stack([each.template for each in embeddings]), self._templates)
        scores = table.levelled(alike, *views)
        if dynamics_share:
            explained = [self._bank.explained(Trajectory.from_runs(s.runs)) for s in embeddings]
            paces = np.log(
                [[each.cadence_hz] for each in embeddings] / view_templates["cadence_hz"]
            )
            in_step = np.exp(-0.5 * np.square(paces / _CADENCE_SPREAD))
            scores += dynamics_share * (explained + _CADENCE_WEIGHT * in_step - scores)
        vouched = weights * np.outer(
            [each.familiar for each in embeddings], view_templates["familiar"]
        )
        evidence = table.evidence(alike, *views) - _SAME_VIEW_DOUBT * np.equal.outer(*views)
        parts = [weights * scores, vouched * evidence, weights, vouched]
        sums = np.add.reduceat(np.sum(parts, axis=1), self._starts, axis=1)
        return np.divide(sums[:2], sums[2:], np.full_like(sums[:2], -np.inf), where=sums[2:] > 0)

    def mutual_evidence(self) -> FloatArray:
        """The evidence that each person's first view gives for each of the others'."""
        views, templates = self._view_templates["view"][self._starts], self._templates[self._starts]
        pairs = self.background.impostors.evidence(similarity(templates, templates), views, views)
        return pairs[np.triu_indices(len(views), 1)]

    @cached_property
    def _view_templates(self) -> AnyArray:
        return np.concatenate(self.people)

    @cached_property
    def _starts(self) -> IntArray:
        return np.cumsum(np.array([0] + [len(own) for own in self.people[:-1]]))

    @cached_property
    def _templates(self) -> FloatArray:
        return self._view_templates["template"].astype(np.float32)

    @cached_property
    def _bank(self) -> ByteBank:
        packed, floats = (
            np.ascontiguousarray(self._view_templates[name]) for name in ("bytes", "floats")
        )
        return ByteBank(packed, floats, _WIDTH, _POLE)
