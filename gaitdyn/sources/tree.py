"""Finds the recordings in a folder: of clips, or laid out as person/walk[/camera]."""

import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gaitdyn.base.names import UNNAMED
from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.sources.folders import is_image, visible_entries
from gaitdyn.sources.recording import ANNOTATIONS, is_one_recording, is_recording
from gaitdyn.sources.runs import Clip, Run, with_runs

_LITTER = "thumbs.db", "desktop.ini"


def clips_in(folder: Path) -> list[Clip]:
    """The recordings in a folder and those below it; the folder itself, if it holds frames."""
    inner = _recordings_in(folder) if folder.is_dir() else []
    clips: list[Clip] = []
    for each in with_runs(inner):
        clips += [each] if isinstance(each, Run) or each.is_symlink() else clips_in(each)
    return clips or [folder]


def recordings_by_person(root: Path) -> Iterator[tuple[str, dict[str, Clip]]]:
    """Each walk's owner, and its sources by camera."""
    try:
        entries = visible_entries(root)
    except InputError as error:
        raise InputError(f"{root}: {error}") from error
    people = [entry for entry in entries if entry.is_dir()]
    if not people:
        raise InputError(f"{root}: expected a folder for each person, as in person/walk[/camera].")
    _warn_of([each for each in entries if not each.is_dir()], "lie in no person's folder")
    # A folder that makes no sense is given as a recording, whose reading then says why.
    walks = [
        (person, walk)
        for person in people
        for walk in with_runs(_recordings_in(person) or [person])
    ]
    rigs = [_cameras_in(walk) for _, walk in walks]
    uses = Counter(camera for rig in rigs for camera in rig)
    for (person, walk), rig in zip(walks, rigs, strict=True):
        # A name that no other walk has is a file's, such as VID_0017, and not a camera's.
        if len(walks) > 1 and rig and max(uses[camera] for camera in rig) == 1:
            if len(rig) == 1:
                rig = dict(zip([UNNAMED], rig.values(), strict=True))
            elif all(count == 1 for count in uses.values()) and sum(map(bool, rigs)) > 1:
                raise InputError(
                    f"{walk}: are {', '.join(rig)} cameras or walks? Give a camera the same name "
                    "in every walk's folder, or put separate walks in the person's own folder."
                )
        yield person.name, rig or {UNNAMED: walk}


def _cameras_in(walk: Clip) -> dict[str, Clip]:
    paths = _recordings_in(Path(walk))
    # Cameras film side by side. Files that continue each other are one camera's.
    if len(with_runs(paths)) < len(paths):
        return {}
    named: dict[str, Clip] = {path.name if path.is_dir() else path.stem: path for path in paths}
    return named if len(named) == len(paths) else {}


def _recordings_in(path: Path) -> list[Path]:
    """None if it is a recording itself, or cannot be listed."""
    try:
        entries = visible_entries(path)
    except InputError:
        return []
    if is_one_recording(entries):
        return []
    clips = any(is_recording(each) and not is_image(each) for each in entries)
    entries = [
        each for each in entries if not (clips and is_image(each) and not is_recording(each))
    ]
    if entries and all(each.suffix.lower() in ANNOTATIONS for each in entries):
        return []
    known = [each for each in entries if each.is_dir() or is_recording(each)]
    _warn_of([each for each in entries if each not in known], "are not named like recordings")
    return known


def _warn_of(files: list[Path], why: str) -> None:
    if files := [each for each in files if each.name.casefold() not in _LITTER]:
        listed = ", ".join(each.name for each in files[:5]) + (", ..." if len(files) > 5 else "")
        message = f"{files[0].parent}: left out files that {why}: {listed}"
        warnings.warn(message, GaitWarning, stacklevel=2)
