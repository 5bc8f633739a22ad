"""Notices when the walks given for one name are clearly several people's."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import combinations, product

import numpy as np

from gaitdyn.arrays import ByteArray, FloatArray
from gaitdyn.matching import decision
from gaitdyn.matching.spread import SmallGallery
from gaitdyn.parallel import serial_blas
from gaitdyn.recognizer import spread_sample
from gaitdyn.shape import ShapeLearner
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.summaries import sketch
from gaitdyn.silhouettes.viewpoint import view_distances
from gaitdyn.walk import Walk

# Below this evidence, nearly everyone is someone else. One's own walk in a coat seldom is.
# The second holds where both sides have several walks.
_OTHER_PERSON, _OTHER_OF_SEVERAL = -0.6, 0.4

# Going and coming show two sides of a body, and can look like two people. So the bar is lower by
# the first if they go opposite ways, or wear colours that differ by less than the second, as a
# share of the scene's brightness.
_FOR_TWO_SIDES, _SAME_CLOTHES = 2.0, 0.08

# A way is clear if it crosses this share of the body's height, or the body grows by as much.
_CLEAR_WAY = 0.15

# Sketches this near, in grey levels, are one person's, and need no model.
_ALIKE_LEVELS = 10.0

# Another view looks like another person. So walks are compared only from views this near: the
# second if some of them lie further apart than the third, as then those between are likely too.
_SAME_VIEW, _VERY_SAME_VIEW, _SEVERAL_VIEWS = 0.11, 0.05, 0.17

_MOST_RECORDINGS, _WALKS_EACH = 12, 4
_SHAPES = ShapeLearner(outfits=8, least_outfits=24, frame_weight=1.0, shrinkage=0.1)


def different_people(walks: Sequence[Walk]) -> tuple[Walk, Walk] | None:
    """Two walks that are clearly not one person's, if there are any.

    The passages of one source count as one person's, and so do walks that others link together.
    """
    recordings: dict[object, list[Walk]] = defaultdict(list)
    for walk in walks:
        recordings[walk.source or walk].append(walk)
    groups = [tuple(own) for own in spread_sample(list(recordings.values()), _MOST_RECORDINGS)]
    views = [_view_distance((one,), (other,)) for one, other in combinations(walks[:40], 2)]
    near = _VERY_SAME_VIEW if any(each > _SEVERAL_VIEWS for each in views) else _SAME_VIEW

    @cache
    def model(group: tuple[Walk, ...], camera: str) -> SmallGallery:
        own = [walk.views[camera] for walk in group if camera in walk.views]
        return SmallGallery.of([spread_sample(own, _WALKS_EACH)], _SHAPES)

    def evidence(known: tuple[Walk, ...], probes: tuple[Walk, ...]) -> float:
        cameras = {camera for walk in known for camera in walk.views}
        seen = [(c, view) for walk in probes for c, view in walk.views.items() if c in cameras]
        found = (model(known, c).normalized(view) for c, view in spread_sample(seen, _WALKS_EACH))
        return float(np.mean([decision.evidence(each)[0] for each in found]))

    with serial_blas:
        while True:
            pairs = sorted(combinations(groups, 2), key=lambda pair: _levels(*pair))
            pairs = [pair for pair in pairs if _view_distance(*pair) <= near]
            alike = (
                (one, other)
                for one, other in pairs
                if _levels(one, other) < _ALIKE_LEVELS
                or evidence(one, other) > _bar(one, other)
                or evidence(other, one) > _bar(one, other)
            )
            if (linked := next(alike, None)) is None:
                return (pairs[0][0][0], pairs[0][1][0]) if pairs else None
            groups = [each for each in groups if each not in linked] + [linked[0] + linked[1]]


def _bar(one: Sequence[Walk], other: Sequence[Walk]) -> float:
    bar = _OTHER_OF_SEVERAL if min(len(one), len(other)) > 1 else _OTHER_PERSON
    first, second = one[0].colours, other[0].colours
    changes = [np.abs(first[camera] - second[camera]).mean() for camera in first.keys() & second]
    are_opposite = all(
        _way(a.views[camera]) @ _way(b.views[camera]) < -(_CLEAR_WAY**2)
        for a, b in product(one[:_MOST_RECORDINGS], other[:_MOST_RECORDINGS])
        for camera in a.views.keys() & b.views.keys()
    )
    return bar - _FOR_TWO_SIDES * bool(are_opposite or min(changes, default=1) < _SAME_CLOTHES)


def _way(view: Silhouettes) -> FloatArray:
    """To the right and towards the camera, from the first frame to the last."""
    left, top, right, bottom = view.boxes_px[[0, -1]].T
    heights, middles = bottom - top, (left + right) / 2
    return np.array([middles[1] - middles[0], heights[1] - heights[0]]) / heights.mean()


def _sketch_pairs(one: Sequence[Walk], other: Sequence[Walk]) -> list[list[ByteArray]]:
    return [
        [sketch(first.views[camera]), sketch(second.views[camera])]
        for first in one[:_MOST_RECORDINGS]
        for second in other[:_MOST_RECORDINGS]
        for camera in first.views.keys() & second.views.keys()
    ]


def _levels(one: Sequence[Walk], other: Sequence[Walk]) -> float:
    gaps = (first.astype(float) - second for first, second in _sketch_pairs(one, other))
    return min((float(np.sqrt(np.mean(gap**2))) for gap in gaps), default=np.inf)


def _view_distance(one: Sequence[Walk], other: Sequence[Walk]) -> float:
    """NaN if they share no camera."""
    return min((view_distances(*pair).item() for pair in _sketch_pairs(one, other)), default=np.nan)
