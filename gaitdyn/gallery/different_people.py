"""Notices when the walks given for one name are clearly several people's."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import combinations, product

import numpy as np

from gaitdyn.base.parallel import serial_blas
from gaitdyn.matching.same_person import (
    SmallGallery,
    are_comparable,
    outline_change,
    shared_views,
)
from gaitdyn.recognizer import spread_sample
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.direction import FAINT_DRIFT, stance_drift
from gaitdyn.walk import PERSON, SCENE, Walk

# Below this evidence, both ways, most people are someone else, and one's own coat seldom is.
_OTHER_PERSON = 0.3

# Head-on, a coat changes all that there is to see. The second is for a single walk.
_HEAD_ON, _HEAD_ON_ONCE = -0.3, -3.0

# In video, another room changes an outline nearly as much as another person does.
_OTHER_IN_VIDEO = {PERSON: -2.5, SCENE: -5.0}

# Outlines this near, in every camera, are one person's, and need no model.
_ALIKE_LEVELS = 11.5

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
    bar = min([_OTHER_PERSON, *(_OTHER_IN_VIDEO.get(w.segmenter or "", np.inf) for w in walks)])

    @cache
    def model(group: Group, camera: str) -> SmallGallery:
        own = [walk.views[camera] for walk in group if camera in walk.views]
        return SmallGallery([spread_sample(own, 2 * _WALKS_EACH)])

    @cache
    def margin(known: Group, probes: Group) -> float:
        """The evidence above the bar, in the camera that has least."""
        walks = min(len(known), len(probes))
        margins = [
            np.mean([model(known, camera).evidence(v)[0] - _bar(v, walks, bar) for v in views])
            for camera, views in _views_to_try(known, probes).items()
        ]
        return float(min(margins, default=-np.inf))

    def are_alike(one: Group, other: Group) -> bool:
        is_plain = change(one, other) < _ALIKE_LEVELS
        return is_plain or margin(one, other) > 0 or margin(other, one) > 0

    change = cache(_outline_change)
    with serial_blas:
        while True:
            # Views that do not compare can link two groups, but never tell them apart.
            pairs = sorted(combinations(groups, 2), key=lambda pair: change(*pair))
            apart = {group for pair in pairs if np.isfinite(change(*pair)) for group in pair}
            near = (pair for pair in pairs if apart.intersection(pair))
            if (linked := next((pair for pair in near if are_alike(*pair)), None)) is None:
                return sorted(filter(apart.__contains__, groups), key=len, reverse=True)
            groups = [each for each in groups if each not in linked] + [linked[0] + linked[1]]


def _views_to_try(known: Group, probes: Group) -> dict[str, list[Silhouettes]]:
    """By camera, a few of the probes' views: of those that compare or, if none does, of all."""
    pairs = _pairs(known, probes)
    cameras: dict[str, dict[Silhouettes, None]] = defaultdict(dict)
    for pair in [pair for pair in pairs if are_comparable(*pair)] or pairs:
        for camera, _, view in shared_views(*pair):
            cameras[camera][view] = None
    return {camera: spread_sample(list(own), _WALKS_EACH) for camera, own in cameras.items()}


def _bar(view: Silhouettes, fewest_walks: int, usual: float) -> float:
    if abs(stance_drift(view)) >= FAINT_DRIFT:
        return usual
    return min(usual, _HEAD_ON_ONCE if fewest_walks == 1 else _HEAD_ON)


def _pairs(one: Group, other: Group) -> list[tuple[Walk, Walk]]:
    return list(product(one[:_MOST_RECORDINGS], other[:_MOST_RECORDINGS]))


def _outline_change(one: Group, other: Group) -> float:
    """Between their nearest walks, in the camera where those differ most; ∞ if none compare."""
    each = (
        max(outline_change(a, b) for _, a, b in shared_views(*pair))
        for pair in _pairs(one, other)
        if are_comparable(*pair)
    )
    return min(each, default=np.inf)
