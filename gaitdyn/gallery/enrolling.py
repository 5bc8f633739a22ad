"""Reads a recording for enrolment, which is stricter than for a probe."""

from collections.abc import Mapping, Sequence
from typing import Literal

from gaitdyn.base.names import clean_name
from gaitdyn.base.paths import Source
from gaitdyn.capture.reading import in_order, read_rig
from gaitdyn.errors import GaitWarning, InputError, LostCameraWarning, RigWarning
from gaitdyn.gallery.one_person import several_people
from gaitdyn.matching.same_person import way
from gaitdyn.sources.options import Setup
from gaitdyn.walk import Walk

#: Passages by number from 1, or all of them. If empty, all, provided they show one person.
Passages = Sequence[int] | Literal["all"]


def read_for_enrolment(
    sources: Mapping[str, Source], setups: Mapping[str, Setup], passages: Passages
) -> list[Walk | GaitWarning]:
    """The problems with a recording, and one person's walks."""
    walks, problems = [], []
    for each in read_rig(sources, setups):
        if isinstance(each, Walk):
            walks.append(each)
        # A probe can do without a camera, but a gap in the gallery would go unnoticed.
        elif isinstance(each, LostCameraWarning) or (isinstance(each, RigWarning) and not passages):
            raise InputError(str(each))
        else:
            problems.append(each)
    walks = in_order(walks)
    return [*problems, *(walks if passages == "all" else _meant(walks, sorted(set(passages))))]


def read_in_worker(
    person: str, sources: Mapping[str, Source], setups: Mapping[str, Setup], passages: Passages
) -> tuple[str, list[Walk | GaitWarning] | str]:
    """The name, and what `read_for_enrolment` returns or the message of its error."""
    try:
        person = clean_name(person, "person")
        return person, read_for_enrolment(sources, setups, passages)
    except InputError as error:
        return person, str(error)


def _meant(walks: list[Walk], numbers: Sequence[int]) -> list[Walk]:
    if numbers and numbers[0] >= 1 and numbers[-1] <= len(walks):
        return [walks[number - 1] for number in numbers]
    if numbers:
        problem = f"it has {len(walks)} {'passage' if len(walks) == 1 else 'passages'}"
    elif sign := several_people(walks):
        problem = f"it seems to show several people: {sign}"
    else:
        return walks
    listing = [f"  {number}. {described(walk)}" for number, walk in enumerate(walks, start=1)]
    way_out = (
        "Choose with --passage N, once for each, or --passage all. gaitdyn inspect shows them."
    )
    raise InputError("\n".join([f"{walks[0].source}: {problem}.", *listing, way_out]))


def described(walk: Walk) -> str:
    """When and where a passage is, so that a user can tell whom it shows."""
    view = walk.views[walk.cameras[0]]
    first, moved = view.boxes_px[0], way(view)[0]
    going = "along the view" if abs(moved) < 0.5 else f"to the {'right' if moved > 0 else 'left'}"
    start = f"from x = {(first[0] + first[2]) / 2:.0f}, y = {(first[1] + first[3]) / 2:.0f}"
    return f"{walk.start_s:.1f}-{walk.end_s:.1f} s, {len(walk)} frames, {going} {start}"
