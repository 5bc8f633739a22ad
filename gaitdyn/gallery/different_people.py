"""Notices when the walks given for one name are clearly several people's."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import combinations, product

import numpy as np

from gaitdyn.matching.same_person import (
    SmallGallery,
    are_comparable,
    outline_change,
    shared_views,
)
from gaitdyn.parallel import serial_blas
from gaitdyn.recognizer import spread_sample
from gaitdyn.walk import PERSON, SCENE, Walk

# Below this evidence, both ways, nearly everyone is someone else, and one's own coat seldom is.
_OTHER_PERSON = 1.0

# In video, another room changes an outline nearly as much as another person does.
_OTHER_IN_VIDEO = -4.0

# Outlines this near, in every camera, are one person's, and need no model.
_ALIKE_LEVELS = 7.0

_MOST_RECORDINGS, _WALKS_EACH = 12, 4

Group = tuple[Walk, ...]


def different_people(walks: Sequence[Walk]) -> list[Group]:
    """The groups of walks that are clearly not one person's, largest first, or none.

    The passages of one source count as one person's, and so do walks that others link together.
    """
    recordings: dict[object, list[Walk]] = defaultdict(list)
    for walk in walks:
        recordings[walk.source or walk].append(walk)
    groups = [tuple(own) for own in spread_sample(list(recordings.values()), _MOST_RECORDINGS)]
    bar = _OTHER_IN_VIDEO if {SCENE, PERSON} & {w.segmenter for w in walks} else _OTHER_PERSON

    @cache
    def model(group: Group, camera: str) -> SmallGallery:
        own = [walk.views[camera] for walk in group if camera in walk.views]
        return SmallGallery([spread_sample(own, 2 * _WALKS_EACH)])

    @cache
    def evidence(known: Group, probes: Group) -> float:
        seen = {
            (camera, probe): None
            for one, other in _pairs(known, probes)
            for camera, view, probe in shared_views(one, other)
            if are_comparable(view, probe)
        }
        chosen = spread_sample(list(seen), _WALKS_EACH)
        return float(np.mean([model(known, camera).evidence(view) for camera, view in chosen]))

    def are_alike(one: Group, other: Group) -> bool:
        is_plain = change(one, other) < _ALIKE_LEVELS
        return is_plain or evidence(one, other) > bar or evidence(other, one) > bar

    change = cache(_outline_change)
    with serial_blas:
        while True:
            pairs = [pair for pair in combinations(groups, 2) if np.isfinite(change(*pair))]
            pairs.sort(key=lambda pair: change(*pair))
            if (linked := next((pair for pair in pairs if are_alike(*pair)), None)) is None:
                apart = [group for group in groups if any(group in pair for pair in pairs)]
                return sorted(apart, key=len, reverse=True)
            groups = [each for each in groups if each not in linked] + [linked[0] + linked[1]]


def _pairs(one: Group, other: Group) -> list[tuple[Walk, Walk]]:
    return list(product(one[:_MOST_RECORDINGS], other[:_MOST_RECORDINGS]))


def _outline_change(one: Group, other: Group) -> float:
    """Between their nearest walks, in the camera where those differ most; ∞ if none compare."""
    each = (
        [outline_change(a, b) for _, a, b in shared_views(*pair) if are_comparable(a, b)]
        for pair in _pairs(one, other)
    )
    return min(map(max, filter(None, each)), default=np.inf)
