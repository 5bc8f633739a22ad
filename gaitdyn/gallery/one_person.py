"""Checks that the walks of one recording are one person's, before they are filed under a name."""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise

import numpy as np

from gaitdyn.cameras.pairing import overlap_s
from gaitdyn.matching.decision import evidence, false_name_chance
from gaitdyn.matching.spread import SmallGallery
from gaitdyn.parallel import serial_blas
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.walk import Walk

# Within one recording, one person's passages differ by less than these: in the colour of the top
# or the trousers, as a share of the scene's brightness; and in height on the same line.
_OTHER_CLOTHES, _OTHER_HEIGHT = 0.25, 0.07

_STRANGERS_PASSED, _MOST_MODELS = 0.02, 3

# Feet whose rows differ by less than this share of the height are as far from the camera.
_SAME_LINE = 0.03

# The pieces of one long walk follow each other within this time, and this share of the height.
_NO_BREAK_S, _SAME_PLACE = 0.3, 0.25


def several_people(walks: Sequence[Walk]) -> str | None:
    """Why the walks seem to be those of more than one person, or None if they do not."""
    tracks = np.cumsum([0, *(not _continues(*pair) for pair in pairwise(walks))])
    for (number, one), (later, other) in combinations(enumerate(walks, start=1), 2):
        is_one_track = tracks[number - 1] == tracks[later - 1]
        for camera in [] if is_one_track else [each for each in one.views if each in other.views]:
            views = one.views[camera], other.views[camera]
            if overlap_s(*views, 0) > 0:
                return f"passages {number} and {later} are in view together"
            if _height_difference(*views) > _OTHER_HEIGHT:
                return f"the figures in passages {number} and {later} differ in height"
            if camera in one.colours and camera in other.colours:
                change = np.abs(one.colours[camera] - other.colours[camera])
                if change.reshape(2, -1, 3).mean(axis=1).max() > _OTHER_CLOTHES:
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
    for camera in one.views.keys() & other.views.keys():
        before, after = one.views[camera], other.views[camera]
        last, first = before.boxes_px[-1], after.boxes_px[0]
        is_near = np.abs(first - last).max() < _SAME_PLACE * (last[3] - last[1])
        if is_near and 0 < after.times_s[0] - before.times_s[-1] < _NO_BREAK_S:
            return True
    return False


def _odd_one(views: Mapping[int, Silhouettes]) -> int | None:
    """The first passage that is no closer to the first few than a stranger may be."""
    first, *others = views
    with serial_blas:
        models = [SmallGallery.of([[views[first]]])]
        for number in others:
            best = max(evidence(model.normalized(views[number]))[0] for model in models)
            if false_name_chance(best) > _STRANGERS_PASSED:
                return number
            if len(models) < _MOST_MODELS and number != others[-1]:
                models.append(SmallGallery.of([[views[number]]]))
    return None


def _height_difference(one: Silhouettes, other: Silhouettes) -> float:
    """The log ratio of two heights; 0 unless both walk along one line across the view."""
    feet = np.concatenate([one.boxes_px[:, 3], other.boxes_px[:, 3]])
    first, second = (np.median(view.boxes_px[:, 3] - view.boxes_px[:, 1]) for view in (one, other))
    on_one_line = np.ptp(np.percentile(feet, [20, 80])) < _SAME_LINE * first
    return float(abs(np.log(first / second))) if on_one_line else 0.0
