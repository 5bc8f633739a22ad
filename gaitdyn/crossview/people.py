"""Enrolled people in the shared space: a template and a network for each view that they had."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaitdyn.accounts import Account, BandAccount, Candidates
from gaitdyn.base.arrays import (
    AnyArray,
    BoolArray,
    ByteArray,
    FloatArray,
    IntArray,
    median,
    unit_length,
)
from gaitdyn.crossview.background import Background
from gaitdyn.crossview.contrast import reshaped
from gaitdyn.crossview.segments import pieces_of
from gaitdyn.crossview.space import (
    STATE_AXES,
    TEMPLATE_SHAPE,
    by_bands,
    legs_similarity,
    similarity,
    state_runs,
)
from gaitdyn.dynamics import ByteBank, Identifier, Trajectory, clustered_centres
from gaitdyn.dynamics.account import dynamics_account
from gaitdyn.dynamics.byte_bank import rounded
from gaitdyn.recognizer import spread_sample
from gaitdyn.silhouettes import SIZE, Silhouettes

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
_CADENCE_SPREAD, _CADENCE_WEIGHT = 0.06, 0.05

# The bends and the girth of each decoy.
_DECOYS = [((0, 1.2, 0, 0), 1.05), ((0, -1.2, 0, 0), 0.95), ((0, 0, 1.2, 0), 0.95)]
_DECOYS += [((0, 0, -1.2, 0), 1.05)]
_WALKS_WITH_DECOYS = 2

# More frames than this make a template little better.
_ENOUGH_FRAMES = 150


class Embedding(NamedTuple):
    """One segment of a walk, in the shared space."""

    view: int
    familiar: bool
    frames: int
    cadence_hz: float
    template: FloatArray
    path: Trajectory
    novelty: float
    sketch: ByteArray
    image: ByteArray


class SharedScores(NamedTuple):
    """For each person.

    Attributes
    ----------
    deviates, ease : ndarray
        Standard deviations above an impostor's score: this walk's, and the right person's usual.
        NaN for views that the background never saw, as are the next two.
    legs : ndarray
        How much more alike the legs are than the whole body.
    pace : ndarray
        1 for the same cadence, and near 0 if it differs by a sixth.
    in_view : bool ndarray
        Whether they were enrolled from any of the walk's views.
    """

    similarity: FloatArray
    deviates: FloatArray
    ease: FloatArray
    legs: FloatArray
    pace: FloatArray
    in_view: BoolArray


def sightings_of(background: Background, views: Iterable[Silhouettes]) -> list[Embedding]:
    """Every segment of every camera's view."""
    segments = [segment for view in views for segment in pieces_of(view)]
    return [
        Embedding(
            *background.views.of(segment.sketch),
            sum(map(len, segment.phases)),
            segment.cadence_hz,
            template,
            Trajectory.from_runs(state_runs(segment, template, background.axes)),
            novelty,
            segment.sketch,
            segment.images[0],
        )
        for segment, template, novelty in zip(
            segments, *background.space.encode(segments), strict=True
        )
    ]


def decoy_deviates(background: Background, views: Sequence[Silhouettes]) -> float:
    """How alike a person's walks are to copies with other proportions, in standard deviations.

    It is high where the encoders hardly tell such bodies apart, as with blurred masks.
    """
    found = []
    for view in spread_sample(views, _WALKS_WITH_DECOYS):
        own = pieces_of(view)[0]
        copies = (reshaped(own.images.astype(np.float32), np.array(b), g) for b, g in _DECOYS)
        decoys = [replace(own, images=each.round().astype(np.uint8)) for each in copies]
        templates = background.space.templates([own, *decoys])
        alike = similarity(templates[:1], templates[1:]).mean(keepdims=True)
        seen = background.views(own.sketch[None])
        found.append(background.impostors.deviates(alike, seen, seen))
    return float(np.mean(found))


def aspects_of(embeddings: Sequence[Embedding]) -> AnyArray:
    """One person's `VIEW_TEMPLATE` for each view."""
    view_templates = []
    for (view, familiar), own in _by_view(embeddings).items():
        frames = [each.frames for each in own]
        template = unit_length(np.average([each.template for each in own], 0, frames))
        path = _path(own)
        network = _IDENTIFIER.learn(path, clustered_centres(path.states, _CENTRES), _WIDTH)
        packed, floats = rounded(network, _CENTRES)
        cadence_hz = median([each.cadence_hz for each in own])
        view_templates.append((view, familiar, sum(frames), cadence_hz, template, floats, packed))
    return np.array(view_templates, VIEW_TEMPLATE)


def _by_view(embeddings: Sequence[Embedding]) -> dict[tuple[int, bool], list[Embedding]]:
    views = sorted({(each.view, each.familiar) for each in embeddings})
    return {v: [each for each in embeddings if (each.view, each.familiar) == v] for v in views}


def _path(embeddings: Sequence[Embedding]) -> Trajectory:
    return Trajectory.joined([each.path for each in embeddings])


@dataclass(frozen=True, eq=False)
class SharedModel:
    """Some people, each as an array of `VIEW_TEMPLATE`."""

    background: Background
    people: Sequence[AnyArray]

    def judge(self, embeddings: Sequence[Embedding], dynamics_share: float) -> SharedScores:
        """Means over every segment and every enrolled view.

        Long segments count more, and so do views that are easy to compare.
        """
        view_templates, table = self._view_templates, self.background.impostors
        views = np.array([each.view for each in embeddings]), view_templates["view"]
        weights = self._weights(embeddings)
        templates = np.array([each.template for each in embeddings])
        alike = similarity(templates, self._templates)
        deviates = table.deviates(alike, *views)
        paces = np.log([[each.cadence_hz] for each in embeddings] / view_templates["cadence_hz"])
        in_step = np.exp(-0.5 * np.square(paces / _CADENCE_SPREAD))
        scores = table.levelled(deviates) if table.is_measured else alike
        if dynamics_share:
            explained = [self._bank.explained(each.path) for each in embeddings]
            scores += dynamics_share * (explained - scores) + _CADENCE_WEIGHT * in_step
        vouched = weights * np.outer(
            [each.familiar for each in embeddings], view_templates["familiar"]
        )
        vouched *= table.is_measured
        ease = (np.sqrt(table.weight) / table.spread)[views[0]][:, views[1]]
        legs = legs_similarity(templates, self._templates) - alike
        (mean_score,) = self._means([scores], weights)
        means = self._means([deviates, ease, legs, in_step], vouched)
        return SharedScores(
            similarity=mean_score,
            deviates=means[0],
            ease=means[1],
            legs=means[2],
            pace=means[3],
            in_view=np.logical_or.reduceat(
                (views[0][:, None] == views[1]).any(axis=0), self._starts
            ),
        )

    def explain(
        self, embeddings: Sequence[Embedding], dynamics_share: float, candidates: Candidates
    ) -> list[Account]:
        """The bands' means; and the dynamics of the segment and enrolled views that count most."""
        weights, accounts = self._weights(embeddings), list[Account]()
        segment = int(weights[:, : len(self.people[0])].sum(axis=1).argmax())
        if dynamics_share < 1:
            shares = by_bands(np.stack([each.template for each in embeddings]), self._templates)
            sums = np.add.reduceat((shares * weights[..., None]).sum(axis=0), self._starts)
            means = sums.T / np.add.reduceat(weights.sum(axis=0), self._starts)
            rows = (np.arange(len(means)) + 0.5) * SIZE / len(means) - 0.5
            title, image = "Across views: energy images", embeddings[segment].image / 255
            accounts.append(BandAccount(title, candidates.names, means, rows, image))
        if dynamics_share:
            views = [int(own.argmax()) for own in np.split(weights[segment], self._starts[1:])]
            path = embeddings[segment].path
            seen = (view for walk in candidates.walks for view in walk.views.values())
            enrolled = list(_by_view(sightings_of(self.background, seen)).values())[views[0]]
            driven = [(place, path) for place in (self._starts + np.array(views)).tolist()]
            given = candidates.names, self._bank, driven, _IDENTIFIER, _path(enrolled)
            accounts.append(dynamics_account("Across views: dynamics", *given))
        return accounts

    def _means(self, values: Sequence[FloatArray], weights: FloatArray) -> FloatArray:
        """Each of (segments, view templates) to one value for each person; NaN without a weight."""
        sums = np.add.reduceat((weights * np.array(values)).sum(axis=1), self._starts, axis=1)
        totals = np.add.reduceat(weights.sum(axis=0), self._starts)
        return sums / np.where(totals > 0, totals, np.nan)

    def _weights(self, embeddings: Sequence[Embedding]) -> FloatArray:
        own = self._view_templates
        views = np.array([each.view for each in embeddings])
        ease = self.background.impostors.weight[views][:, own["view"]]
        frames = np.array([each.frames for each in embeddings])[:, None]
        return ease * frames * np.minimum(own["frames"], _ENOUGH_FRAMES)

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
