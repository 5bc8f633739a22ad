"""The measurements behind every "is this the same person?" that no fitted gallery can answer.

Those who ask have their own bars, since a recording, a name and a rig each allow other differences.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from gaitdyn.base.arrays import FloatArray
from gaitdyn.matching import decision
from gaitdyn.matching.spread import Spreads, look_layout, look_records, whitening_of
from gaitdyn.shape import ShapeLearner
from gaitdyn.shape.looks import LookRows, find_looks
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.sequence import remembered
from gaitdyn.silhouettes.summaries import filming, sketch
from gaitdyn.silhouettes.viewpoint import view_distances
from gaitdyn.walk import Walk

# Fewer drawn outfits than a gallery has, since many of these spaces are learned for one question.
_SHAPES = ShapeLearner(outfits=2, least_outfits=48)

# Feet whose rows differ by less than this share of the height are as far from the camera.
_SAME_LINE = 0.03

# The most that `view_distances` may be. It is strict, since a doubt needs certainty.
_SAME_VIEW = 0.11

# A way is clear if it crosses this share of the body's height, or the body grows by as much.
_CLEAR_WAY = 0.15


class SmallGallery:
    """A few people's walks from one camera, fitted on the spot and without estimators."""

    def __init__(self, people: Sequence[Sequence[Silhouettes]]) -> None:
        self._space = space = _SHAPES.learn(people)
        records, offsets = [], []
        for views in people:
            walks = list(map(space.shape_of, views))
            records.append(look_records(look_layout(space), views, walks, find_looks(walks)))
            offsets.append(np.array([walk.offsets for walk in walks]))
        self._spreads = Spreads(
            whitening_of(offsets),
            np.concatenate(records),
            LookRows(np.array(list(map(len, records)))),
        )

    def evidence(self, view: Silhouettes) -> FloatArray:
        """For each person, as a gallery gives it, with the way of facing that comes closest."""
        distances = self._spreads.view_distances(sketch(view))
        everyone = range(len(distances))
        each = (
            decision.evidence(self._spreads.normalized(facing, filming(view), distances, everyone))
            for facing in self._space.facings_of(view)
        )
        return max(each, key=np.max)


def shared_views(one: Walk, other: Walk) -> Iterator[tuple[str, Silhouettes, Silhouettes]]:
    """Each camera that saw both walks, and its two views."""
    for camera, view in one.views.items():
        if camera in other.views:
            yield camera, view, other.views[camera]


def are_comparable(one: Walk, other: Walk) -> bool:
    """Whether two walks show a camera the same side. Another side looks like another person."""
    return any(_show_one_side(first, second) for _, first, second in shared_views(one, other))


def outline_change(one: Silhouettes, other: Silhouettes) -> float:
    """Between their sketches: the root mean square, in grey levels. It needs no model."""
    return float(np.sqrt(np.mean(np.square(sketch(one).astype(float) - sketch(other)))))


def clothes_change(one: FloatArray, other: FloatArray) -> float:
    """Between two of `Walk.colours`: the top's or the trousers', by the scene's brightness."""
    return float(np.abs(one - other).reshape(2, -1).mean(axis=1).max())


def height_change(one: Silhouettes, other: Silhouettes) -> float:
    """The log ratio of two heights; 0 unless both walk along one line across the view."""
    feet = np.concatenate([one.boxes_px[:, 3], other.boxes_px[:, 3]])
    first, second = (np.median(view.boxes_px[:, 3] - view.boxes_px[:, 1]) for view in (one, other))
    on_one_line = np.ptp(np.percentile(feet, [20, 80])) < _SAME_LINE * first
    return float(abs(np.log(first / second))) if on_one_line else 0.0


@remembered
def way(view: Silhouettes) -> FloatArray:
    """To the right and towards the camera, from the first frame to the last, in body heights."""
    left, top, right, bottom = view.boxes_px[[0, -1]].T
    heights, middles = bottom - top, (left + right) / 2
    return np.array([middles[1] - middles[0], heights[1] - heights[0]]) / heights.mean()


def _show_one_side(one: Silhouettes, other: Silhouettes) -> bool:
    first, second = way(one), way(other)
    are_opposite = first @ second < -(_CLEAR_WAY**2)
    approach_alike = abs(first[1] - second[1]) < 2 * _CLEAR_WAY
    is_near = view_distances(sketch(one), sketch(other))[0] <= _SAME_VIEW
    return bool(is_near and approach_alike and not are_opposite)
