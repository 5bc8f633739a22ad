"""Reads a recording for enrolment, which is stricter than for a probe."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from gaitdyn.base.names import clean_name
from gaitdyn.base.paths import Source
from gaitdyn.capture.reading import read_walks
from gaitdyn.errors import GaitWarning, InputError, LostCameraWarning, RigWarning
from gaitdyn.gallery.one_person import several_people
from gaitdyn.matching.same_person import way
from gaitdyn.walk import Walk

#: Passages by number from 1, or all of them. If empty, all, provided they show one person.
Passages = Sequence[int] | Literal["all"]


def read_for_enrolment(
    sources: Mapping[str, Source], passages: Passages, **reading: Any
) -> list[Walk]:
    """One person's walks. `reading` holds the options of `read_walks`."""
    try:
        with warnings.catch_warnings():
            # A probe can do without a camera, but a gap in the gallery would go unnoticed.
            warnings.simplefilter("error", LostCameraWarning)
            warnings.simplefilter("always" if passages else "error", RigWarning)
            walks = read_walks(sources, **reading)
    except (LostCameraWarning, RigWarning) as warning:
        raise InputError(str(warning)) from warning
    return walks if passages == "all" else _meant(walks, sorted(set(passages)))


def read_quietly(
    person: str, sources: Mapping[str, Source], passages: Passages, reading: Mapping[str, Any]
) -> tuple[str, list[Walk] | str, list[str]]:
    """The name, the walks or the problem, and any warnings, which a worker cannot show."""
    walks: list[Walk] | str
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", GaitWarning)
        try:
            person = clean_name(person, "person")
            walks = read_for_enrolment(sources, passages, **reading)
        except InputError as error:
            walks = str(error)
    return person, walks, [str(each.message) for each in caught]


def _meant(walks: list[Walk], numbers: Sequence[int]) -> list[Walk]:
    if numbers and numbers[0] >= 1 and numbers[-1] <= len(walks):
        return [walks[number - 1] for number in numbers]
    if numbers:
        problem = f"it has {len(walks)} passage{'s' * (len(walks) > 1)}"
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
