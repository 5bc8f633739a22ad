"""Answers for a walk that was just seen, whose cameras may not all show one person."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple, TypeVar

from gaitdyn.cameras.alignment import cadence_ratio
from gaitdyn.errors import (
    CameraError,
    EmptyGalleryError,
    GaitWarning,
    GalleryError,
    ReplacedGalleryError,
    RigWarning,
)
from gaitdyn.gallery import Gallery, Identification
from gaitdyn.matching.decision import OTHER_CAMERAS
from gaitdyn.matching.methods import find_method
from gaitdyn.matching.same_person import clothes_change
from gaitdyn.recognizer import Recognizer
from gaitdyn.walk import Walk

Done = TypeVar("Done")
Method = str | Recognizer | None

_DIFFERENT_PEOPLE = "they show different people"

# A part of a walk agrees with a name that it would get at this false-name rate.
_AGREEING_RATE = 0.3

# Two cameras' cadences of one walk differ by less than this ratio.
_SAME_CADENCE = 1.04

# Between cameras, one person's trousers and top differ by less than this share of the brightness.
_OTHER_CLOTHES = 0.45


class Passing(NamedTuple):
    """A passage that has just ended, and whose it is."""

    walk: Walk
    found: Identification

    @property
    def name(self) -> str | None:
        """None for a stranger."""
        return self.found.name


def following_its_file(gallery: Gallery, work: Callable[[], Done]) -> Done:
    """What runs unattended goes on with a gallery that has been put in the place of its own."""
    try:
        return work()
    except ReplacedGalleryError:
        gallery.reopen()
        return work()


def answer(gallery: Gallery, walk: Walk, method: Method) -> Passing:
    """People go by even while the gallery cannot answer. They are unknown, with that reason."""
    try:
        return Passing(walk, following_its_file(gallery, lambda: gallery.identify(walk, method)))
    except EmptyGalleryError:
        reason = "nobody is enrolled yet"
    except (CameraError, GalleryError) as error:
        reason = str(error).rstrip(".")
    unknown = Identification(
        name=None,
        ranking=[],
        method=find_method(method).name,
        cameras=walk.cameras,
        false_name_chance=1.0,
        reason=reason,
    )
    return Passing(walk, unknown)


def passings(
    gallery: Gallery, walk: Walk, method: Method, presumed_one: bool = False
) -> list[Passing | GaitWarning]:
    """The answer for a walk or, if its cameras do not seem to show one person, one for each.

    Recordings that were given as one walk are `presumed_one`: only the gallery's answer parts them.
    """
    if presumed_one:
        together = Passing(walk, gallery.identify(walk, method))
    else:
        together = answer(gallery, walk, method)
    why = _DIFFERENT_PEOPLE if together.found.reason == OTHER_CAMERAS else None
    if len(walk.views) == 1 or (presumed_one and not why):
        return [together]
    apart = [answer(gallery, each, method) for each in _separated(walk)]
    why = why or _objection(walk, together.found, [each.found for each in apart])
    if not why:
        return [together]
    message = (
        f"cameras {' and '.join(walk.cameras)} are answered apart at {walk.start_s:.1f}-"
        f"{walk.end_s:.1f} s: {why}. If they watch different places, they are no rig."
    )
    return [RigWarning(message), *apart]


def agrees(found: Identification, name: str, rate: float = _AGREEING_RATE) -> bool:
    """Whether an answer has that name, or would have at a looser false-name rate."""
    is_first = bool(found.ranking) and found.ranking[0].name == name
    return is_first and (found.name == name or found.false_name_chance < rate)


def _separated(walk: Walk) -> list[Walk]:
    """Each camera's view as a walk of its own."""
    sources = walk.source.split(", ")
    if len(sources) != len(walk.views):
        sources = [walk.source] * len(walk.views)
    return [
        replace(walk.with_views({camera: view}), source=source)
        for (camera, view), source in zip(walk.views.items(), sources, strict=True)
    ]


def _objection(walk: Walk, together: Identification, apart: Sequence[Identification]) -> str | None:
    """Why cameras that nobody vouches for should not be joined, given all their answers."""
    names = {each.name for each in (together, *apart) if each.name}
    if len(names) > 1:
        return _DIFFERENT_PEOPLE
    are_known = [bool(each.ranking) for each in (together, *apart)]
    if any(are_known) and not all(are_known):
        return "the gallery does not know them all"
    if names:
        (name,) = names
        return None if all(agrees(each, name) for each in apart) else f"not all of them show {name}"
    pairs = list(combinations(walk.cameras, 2))
    if any(cadence_ratio(walk.views[a], walk.views[b]) > _SAME_CADENCE for a, b in pairs):
        return "the steps differ"
    # Many people share a cadence, so something more must speak for one stranger.
    if len(walk.colours) == len(walk.views):
        change = max(clothes_change(walk.colours[a], walk.colours[b]) for a, b in pairs)
        return None if change < _OTHER_CLOTHES else "the clothes differ"
    resembles_one = len({each.ranking[0].name for each in apart if each.ranking}) == 1
    return None if resembles_one or walk.offsets_s else "nothing says that they show one person"
