"""Whether two walks are seen from different sides, judged without any training.

The average of the shins is a column when seen head-on, and a wide triangle from the side. It
changes far more with the view than with the person, and no coat or bag covers it.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.silhouettes.direction import FAINT_DRIFT, stance_drift
from gaitdyn.silhouettes.phase import step_rhythm
from gaitdyn.silhouettes.sequence import RATE_HZ, Silhouettes
from gaitdyn.silhouettes.summaries import SKETCH_COLUMNS, sketch

#: Two people's walks from one view lie further apart than this about once in fifty.
OTHER_VIEW = 0.13

_SHINS_START = 24 * SKETCH_COLUMNS

# A stride further than this from a segment's first starts a new segment. It exceeds `OTHER_VIEW`,
# because a stride is noisier than a walk, and a straight path changes its view a little too.
_TURNED = 0.16


def view_distances(first: ByteArray, others: ByteArray) -> FloatArray:
    """From one `sketch` to others: the shins' root-mean-square difference, 0 to 1.

    Of others that come in groups, as (groups, each, bytes), it is that to each group's nearest.
    """
    groups = np.ascontiguousarray(others if others.ndim == 3 else others.reshape(-1, 1, len(first)))
    return _core.nearest_distances(np.ascontiguousarray(first), groups, _SHINS_START) / 255


def is_same_view(first: ByteArray, others: ByteArray) -> bool:
    """Whether any of the other sketches could be of the first's view."""
    return bool((view_distances(first, others) <= OTHER_VIEW).any())


def varied_views(sketches: ByteArray, count: int) -> ByteArray:
    """Exactly `count` of the sketches, each as far as can be from those before it."""
    chosen = [0]
    nearest = view_distances(sketches[0], sketches)
    while len(chosen) < count:
        chosen.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, view_distances(sketches[chosen[-1]], sketches))
    return sketches[chosen]


def count_views(sketches: Sequence[ByteArray]) -> int:
    """How many of the sketches differ in view from all before them."""
    stack = np.array(sketches)
    return sum(
        not (place and is_same_view(each, stack[:place])) for place, each in enumerate(stack)
    )


def steady_segments(view: Silhouettes) -> list[Silhouettes]:
    """The walk in segments of whole strides, cut wherever its view has clearly changed."""
    walk = view.resampled()
    strides = int(len(walk) / RATE_HZ * step_rhythm(view).cadence_hz / 2)
    bounds = np.linspace(0, len(walk), max(strides, 1) + 1).round().astype(int).tolist()
    starts: list[int] = []
    opening = None
    for start, stop in pairwise(bounds):
        own = sketch(walk.cut(slice(start, stop)))
        if opening is None or view_distances(opening, own) > _TURNED:
            starts.append(start)
            opening = own
    segments = [walk.cut(slice(*ends)) for ends in pairwise([*starts, len(walk)])]
    if len(segments) == 1:
        return [view]
    return [each.mirrored() if stance_drift(each) < -FAINT_DRIFT else each for each in segments]
