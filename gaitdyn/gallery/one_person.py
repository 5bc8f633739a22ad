"""Checks that the walks of one recording are one person's, before they are filed under a name."""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise

import numpy as np

from gaitdyn.base.parallel import serial_blas
from gaitdyn.cameras.pairing import overlap_s
from gaitdyn.matching.decision import false_name_chance
from gaitdyn.matching.same_person import SmallGallery, clothes_change, height_change, shared_views
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.walk import Walk

# Within one recording, one person's passages differ by less than these: in the colour of the top
# or the trousers, as a share of the scene's brightness; and in height on the same line.
_OTHER_CLOTHES, _OTHER_HEIGHT = 0.25, 0.07

_STRANGERS_PASSED, _MOST_MODELS = 0.02, 3

# The pieces of one long walk follow each other within this time, and this share of the height.
_NO_BREAK_S, _SAME_PLACE = 0.3, 0.25


def several_people(walks: Sequence[Walk]) -> str | None:
    """Why the walks seem to be those of more than one person, or None if they do not."""
    tracks = np.cumsum([0, *(not _continues(*pair) for pair in pairwise(walks))])
    for (number, one), (later, other) in combinations(enumerate(walks, start=1), 2):
        if tracks[number - 1] == tracks[later - 1]:
            continue
        for camera, first, second in shared_views(one, other):
            if overlap_s(first, second, 0) > 0:
                return f"passages {number} and {later} are in view together"
            if height_change(first, second) > _OTHER_HEIGHT:
                return f"the figures in passages {number} and {later} differ in height"
            if camera in one.colours and camera in other.colours:
                change = clothes_change(one.colours[camera], other.colours[camera])
                if change > _OTHER_CLOTHES:
                    return f"the clothes in passages {number} and {later} differ"
    # In video, light from one side changes an outline as much as another person would.
    for camera in dict.fromkeys(camera for walk in walks for camera in walk.views):
        masks = {
            n: w.views[camera]
            for n, w in enumerate(walks, start=1)
            if camera in w.views.keys() - w.colours and (n == 1 or tracks[n - 1] > tracks[n - 2])
        }
        if len(masks) > 1 and (odd := _odd_one(masks)):
            return f"the figures in passages {min(masks)} and {odd} differ in shape"
    return None


def _continues(one: Walk, other: Walk) -> bool:
    """Whether the second takes up just when and where the first left off."""
    for _, before, after in shared_views(one, other):
        last, first = before.boxes_px[-1], after.boxes_px[0]
        is_near = np.abs(first - last).max() < _SAME_PLACE * (last[3] - last[1])
        if is_near and 0 < after.times_s[0] - before.times_s[-1] < _NO_BREAK_S:
            return True
    return False


def _odd_one(views: Mapping[int, Silhouettes]) -> int | None:
    """The first passage that is no closer to the first few than a stranger may be."""
    first, *others = views
    with serial_blas:
        models = [SmallGallery([[views[first]]])]
        for number in others:
            best = max(model.evidence(views[number])[0] for model in models)
            if false_name_chance(best) > _STRANGERS_PASSED:
                return number
            if len(models) < _MOST_MODELS and number != others[-1]:
                models.append(SmallGallery([[views[number]]]))
    return None
