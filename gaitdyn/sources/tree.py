"""Finds the recordings in a folder: of clips, or laid out as person/walk[/camera]."""

import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gaitdyn.base.names import UNNAMED
from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.sources.folders import is_image, playlist_among, visible_entries
from gaitdyn.sources.passage_files import SUFFIX
from gaitdyn.sources.recording import ANNOTATIONS
from gaitdyn.sources.stacks import STACK_SUFFIXES, are_single_masks
from gaitdyn.sources.video import VIDEO_SUFFIXES

_LITTER = "thumbs.db", "desktop.ini"

# With fewer images than this, and as many again for each clip, a folder holds previews, not frames.
_LEAST_FRAMES = 4


def is_recording(file: Path) -> bool:
    """Whether a file is named like a whole recording."""
    return file.suffix.lower() in {SUFFIX, *STACK_SUFFIXES, *VIDEO_SUFFIXES}


def clips_in(folder: Path) -> list[Path]:
    """The recordings in a folder and those below it; the folder itself, if it holds frames."""
    inner = _recordings_in(folder) if folder.is_dir() else []
    deeper = ([each] if each.is_symlink() else clips_in(each) for each in inner)
    return [clip for own in deeper for clip in own] or [folder]


def recordings_by_person(root: Path) -> Iterator[tuple[str, dict[str, Path]]]:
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
    walks = [(person, walk) for person in people for walk in _recordings_in(person) or [person]]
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


def _cameras_in(walk: Path) -> dict[str, Path]:
    paths = _recordings_in(walk)
    named = {path.name if path.is_dir() else path.stem: path for path in paths}
    return named if len(named) == len(paths) else {}


def _recordings_in(path: Path) -> list[Path]:
    """None if it is a recording itself, or cannot be listed."""
    try:
        entries = visible_entries(path)
    except InputError:
        return []
    if playlist_among(entries) or are_single_masks(entries):
        return []
    clips = sum(is_recording(each) and not is_image(each) for each in entries)
    if sum(map(is_image, entries)) >= _LEAST_FRAMES * (1 + clips):
        return []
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
