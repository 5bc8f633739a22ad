"""Sets a probe against each person's nearest look, their own noise, and the other people.

Nothing here has a scale of its own: what blurs or shrinks a camera's masks changes a distance and
the noise that it is divided by alike. docs/methods.md has the equations.
"""

from collections.abc import Sequence

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, ByteArray, FloatArray, IntArray, aligned
from gaitdyn.matching import decision
from gaitdyn.matching.scores import best_of_others
from gaitdyn.shape import LEG_STATES, ShapeSpace, WalkShape
from gaitdyn.shape.looks import LookRows, Looks, with_whole
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.summaries import FILMING_MEASURES, SKETCH_BYTES, filming, sketch
from gaitdyn.silhouettes.viewpoint import varied_views, view_distances

# Of each look's walks, to tell the views that it was enrolled in.
_SKETCHES_EACH = 4

# A walk's noise is measured on so many frames at most, in csrc/shapes.c.
_LONGEST_FOR_NOISE = 150

# So many people are measured. The rest count as the worst of those.
_MEASURED = 12

_TINY = 1e-6


def look_layout(space: ShapeSpace) -> np.dtype:
    """The record of one group of a person's walks."""
    bands, _, axes = space.axes.shape
    return np.dtype(
        [
            ("mean", "<f2", (bands, LEG_STATES, axes)),
            ("noise", "<f4", (bands,)),
            ("frames", "<f4", ()),
            ("trunk_px", "<f4", ()),
            ("filming", "<f4", (FILMING_MEASURES,)),
            ("walks", "<i4", ()),
            ("sketches", "u1", (_SKETCHES_EACH, SKETCH_BYTES)),
        ]
    )


def look_records(
    layout: np.dtype, views: Sequence[Silhouettes], walks: Sequence[WalkShape], looks: Looks
) -> AnyArray:
    """One for each of a person's `with_whole` groups."""
    offsets = np.array([walk.offsets for walk in walks])
    noise = np.array([walk.noise for walk in walks])
    sizes = np.array([(_frames_behind_noise(walk), walk.pixels.trunk_px) for walk in walks])
    filmings = np.array(list(map(filming, views)))
    sketches = np.array(list(map(sketch, views)))
    records = [
        (
            offsets[own].mean(axis=0).clip(-6e4, 6e4),
            noise[own].mean(axis=0),
            *sizes[own].mean(axis=0),
            filmings[own].mean(axis=0),
            len(own),
            varied_views(sketches[own], _SKETCHES_EACH),
        )
        for own in with_whole(looks)
    ]
    return np.array(records, layout)


def whitening_of(people: Sequence[FloatArray]) -> FloatArray:
    """(bands, axes, axes), which damps what many walks differ in alike, such as a room.

    Each person's offsets have the shape (walks, bands, 5, axes), and every person counts alike.
    """
    walks = np.concatenate([own / len(own) ** 0.5 for own in people]).transpose(1, 0, 2, 3)
    rows = walks.reshape(len(walks), -1, walks.shape[3])
    scatter, eye = (rows.transpose(0, 2, 1) @ rows).astype(float), np.eye(rows.shape[2])
    scatter /= np.trace(scatter, axis1=1, axis2=2)[:, None, None] / len(eye) + _TINY
    return np.linalg.inv(np.linalg.cholesky(scatter + eye)).transpose(0, 2, 1).astype(np.float32)


class Spreads:
    """Some people, as their `look_records` end to end."""

    def __init__(self, whitening: FloatArray, looks: AnyArray, rows: LookRows):
        self._whitening, self._rows = np.ascontiguousarray(whitening), rows
        self._sketches = np.ascontiguousarray(looks["sketches"])
        self._filmings = np.ascontiguousarray(looks["filming"].T)
        self._errors = np.ascontiguousarray(looks["noise"].T / looks["walks"], np.float32)
        self._noise_roots = np.ascontiguousarray(np.sqrt(looks["noise"].T * looks["frames"]))
        self._trunks_px = np.ascontiguousarray(looks["trunk_px"])
        means, directions = self._banded(looks["mean"].transpose(1, 0, 2, 3))
        self._means, self._directions = aligned(means), aligned(directions)
        walks = looks["walks"][rows.best(looks["walks"])]
        looks_each = np.maximum(rows.counts - 1, 1)
        self._log_walks = np.log(np.minimum(walks, decision.ENOUGH_WALKS) / np.sqrt(looks_each))
        self._ones = np.ones(len(walks))

    def view_distances(self, probe: ByteArray) -> FloatArray:
        """From a sketch to the nearest of each person's."""
        distances = view_distances(probe, self._sketches)
        return distances[self._rows.best(-distances)]

    def normalized(
        self, probe: WalkShape, filmed: FloatArray, view_distances: FloatArray, order: Sequence[int]
    ) -> dict[str, FloatArray]:
        """The same-view terms of `decision.WEIGHTS`, each person's by their nearest look.

        `order` has the people's places, from the most similar.
        """
        likeness = self._likeness(probe, self._rows.of(order[:_MEASURED]))
        nearest = self._rows.best(likeness[0] * likeness[1])
        closeness, resemblance, agreement = likeness[:, nearest]
        if len(nearest) == 1:
            length = np.clip(len(probe.states), *decision.LONG_FRAMES) / decision.LONG_FRAMES[0]
            return {
                "alone": self._ones,
                "lone_resemblance": np.log(resemblance + _TINY),
                "lone_closeness": closeness,
                "lone_walks": self._log_walks,
                "lone_length": self._ones * np.log(length),
            }
        oddity = self._oddity(np.abs(self._filmings[:, nearest] - filmed[:, None]), view_distances)
        wider_px = probe.pixels.trunk_px - self._trunks_px[nearest]
        return {
            "same_view": self._ones,
            "resemblance": np.log(resemblance + _TINY),
            "agreement": agreement,
            "rival_resemblance": np.log(best_of_others(resemblance) + decision.LEAST_RESEMBLANCE),
            "rival_closeness": best_of_others(closeness),
            "oddity": oddity,
            "odd_closeness": oddity * closeness,
            "walks": self._log_walks,
            "bulk": (wider_px - decision.USUAL_BULK_PX).clip(0, decision.MOST_BULK_PX),
        }

    def _likeness(self, probe: WalkShape, rows: IntArray) -> FloatArray:
        """(3, looks): the closeness, resemblance and agreement, measured at some rows.

        A band's nearness is the logarithm of the noise over its squared distance. The three sum,
        over the bands, its soft excess, that of the cosine, and nearness times the latter. The
        probe's noise is the geometric mean of its own and the look's at its length, so that ragged
        masks buy little.
        """
        offsets, direction = (each[:, 0] for each in self._banded(probe.offsets[:, None]))
        measured = _core.spread_terms(
            0,
            self._means,
            self._directions,
            self._errors,
            self._noise_roots,
            rows,
            offsets,
            direction,
            np.sqrt(probe.noise / _frames_behind_noise(probe)),
            decision.BAND_SHARES,
            decision.CHANCE_COSINE,
            decision.FAR_RATIO,
            _TINY,
        )
        measured[0] **= 0.5
        likeness = measured.min(axis=1, keepdims=True).repeat(len(self._trunks_px), axis=1)
        likeness[:, rows] = measured
        return likeness

    def _oddity(self, filming_gaps: FloatArray, view_distances: FloatArray) -> FloatArray:
        """From 0 to 1: how far the probe is filmed like each person, and unlike their rivals."""
        gaps = np.concatenate([view_distances[None], filming_gaps])
        nearest = np.sort(gaps, axis=1)[:, : decision.NEAREST_FILMED + 1]
        leads = (nearest.sum(axis=1, keepdims=True) - gaps) / (nearest.shape[1] - 1) - gaps
        by_view = np.interp(leads[0], decision.VIEW_LEADS, (0, 1))
        by_filming = np.interp(leads[1:].max(axis=0), decision.FILMING_LEADS, (0, 1))
        return np.minimum(by_view + by_filming, 1)

    def _banded(self, offsets: FloatArray) -> tuple[FloatArray, FloatArray]:
        """(bands, looks, 5, axes) to (bands, looks, 5 × axes): as they are, and as directions."""
        bands, looks, states, axes = offsets.shape
        rows = np.ascontiguousarray(offsets, np.float32).reshape(bands, -1, axes)
        directions = _core.band_directions(rows, self._whitening, states**-0.5)
        return rows.reshape(bands, looks, -1), directions.reshape(bands, looks, -1)


def _frames_behind_noise(walk: WalkShape) -> int:
    return min(len(walk.states), _LONGEST_FOR_NOISE)
