"""Whether passages that cameras saw at one time are one person's."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from gaitdyn.cameras.alignment import cadence_ratio
from gaitdyn.matching.answers import Identification
from gaitdyn.matching.same_person import clothes_change
from gaitdyn.walk import Walk

#: The objection when the answers themselves disagree.
DIFFERENT_PEOPLE = "they show different people"

# A camera agrees with a name if it ranks that person first, and so few strangers come as close.
_AGREES = 0.3

# One walk's cadences differ by less than the first. Its trousers' and top's colours both differ by
# less than the second, as shares of each scene's brightness.
_SAME_CADENCE, _OTHER_CLOTHES = 1.04, 0.45


def separated(walk: Walk) -> list[Walk]:
    """Each camera's view as a walk of its own."""
    sources = walk.source.split(", ")
    sources = sources if len(sources) == len(walk.views) else [walk.source] * len(walk.views)
    return [
        replace(walk, views={camera: view}, offsets_s={}, source=source)
        for (camera, view), source in zip(walk.views.items(), sources, strict=True)
    ]


def objection(walk: Walk, together: Identification, apart: Sequence[Identification]) -> str | None:
    """Why cameras that nobody vouches for should not be joined, given all their answers."""
    names = {each.name for each in (together, *apart) if each.name}
    if len(names) > 1:
        return DIFFERENT_PEOPLE
    if not all(each.ranking for each in (together, *apart)):
        return "the gallery does not know them all"
    if names:
        (name,) = names
        agree = (
            each.name or (each.ranking[0].name == name and each.false_name_chance < _AGREES)
            for each in apart
        )
        return None if all(agree) else f"not all of them show {name}"
    pairs = list(combinations(walk.cameras, 2))
    if any(cadence_ratio(walk.views[a], walk.views[b]) > _SAME_CADENCE for a, b in pairs):
        return "the steps differ"
    # Many people share a cadence, so something more must speak for one stranger.
    if len(walk.colours) == len(walk.views):
        change = max(clothes_change(walk.colours[a], walk.colours[b]) for a, b in pairs)
        return None if change < _OTHER_CLOTHES else "the clothes differ"
    resembles_one = len({each.ranking[0].name for each in apart}) == 1
    return None if resembles_one or walk.offsets_s else "nothing says that they show one person"
