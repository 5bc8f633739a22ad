"""Enrols a whole folder of recordings, on many cores or machines, and picks up where it stopped."""

import hashlib
import os
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from gaitdyn.base.jobs import run_jobs
from gaitdyn.base.names import check_new_names
from gaitdyn.base.paths import Source, as_path
from gaitdyn.errors import InputError, warned
from gaitdyn.gallery.enrolling import read_in_worker
from gaitdyn.gallery.gallery import Gallery
from gaitdyn.matching.rig import for_enrolment
from gaitdyn.sources.options import Options
from gaitdyn.sources.runs import Clip, Run
from gaitdyn.sources.tree import recordings_by_person
from gaitdyn.walk import Walk

# An interruption loses at most this much reading, and that of one person.
_SAVE_EVERY_S = 2.0
_SAVE_EVERY_WALKS = 256


@dataclass
class BulkEnrolment:
    """What `enroll_folder` did.

    Attributes
    ----------
    frames : mapping of name to list of int
        The length of each walk that was added.
    skipped : int
        Recordings that an earlier run had enrolled.
    problems : list of str
        Why each of the others was left out.
    """

    frames: dict[str, list[int]] = field(default_factory=dict)
    skipped: int = 0
    problems: list[str] = field(default_factory=list)

    def count(self, added: Mapping[str, list[Walk]]) -> None:
        """Note walks that the gallery took."""
        for name, walks in added.items():
            self.frames.setdefault(name, []).extend(map(len, walks))


def enroll_folder(
    gallery: Gallery,
    root: Source,
    *,
    all_passages: bool = False,
    force: bool = False,
    jobs: int | None = None,
    **reading: Any,
) -> BulkEnrolment:
    """Enrol everyone in a folder laid out as person/walk[/camera].

    Walks are saved as they are read, and a recording that cannot be used is reported and passed
    over. A second call reads only what is new, has changed, or failed.

    Parameters
    ----------
    all_passages : bool
        Enrol every passage, even where a recording seems to show several people.
    force : bool
        Enrol a person although the gallery has `doubts` about their walks.
    **reading
        The options of `read_walks`. The segmenter is the gallery's, unless it is given.
    """
    if not isinstance(gallery, Gallery):
        raise InputError("expected a Gallery first, as in enroll_folder(Gallery(path), root).")
    return enroll_tree(gallery, lambda: gallery, root, all_passages, force, jobs, reading)


def enroll_tree(
    gallery: Gallery,
    for_saving: Callable[[], Gallery],
    root: Source,
    all_passages: bool,
    force: bool,
    jobs: int | None,
    reading: dict[str, Any],
) -> BulkEnrolment:
    """`enroll_folder`. With the first sound walk, `for_saving` takes the place of `gallery`."""
    outcome, known = BulkEnrolment(), gallery.origins()
    todo, origins = [], []
    found = list(recordings_by_person(as_path(root).absolute()))
    # Checked against all cameras at once, since a walk may lack one that an option names.
    everywhere = {camera for _, sources in found for camera in sources}
    setups = Options(reading, gallery.segmenter).setups(everywhere)
    for person, sources in found:
        if (origin := _origin(person, sources)) in known:
            outcome.skipped += 1
        else:
            todo.append((person, sources, setups, "all" if all_passages else ()))
            origins.append(origin)

    batch: dict[str, list[Walk]] = defaultdict(list)
    names, cameras, saved_s = set(gallery.names), set(gallery.cameras), time.monotonic()

    def save() -> None:
        nonlocal gallery
        doubts = {} if force or not batch else gallery.doubts(batch)
        outcome.problems += [f"{doubt} {way_out(name)}" for name, doubt in doubts.items()]
        if sound := {name: own for name, own in batch.items() if name not in doubts}:
            gallery = for_saving()
            outcome.count(gallery.enroll_all(sound, check=force))
        batch.clear()

    read = run_jobs(read_in_worker, todo, len(todo), jobs, "enrolling")
    following = [*(person for person, *_ in todo[1:]), None]
    for (name, walks), origin, job, after in zip(read, origins, todo, following, strict=False):
        try:
            if isinstance(walks, str):
                raise InputError(walks)
            check_new_names([name], names)
            names.add(name)
            own = [_fitted_to(cameras, replace(walk, origin=origin)) for walk in warned(walks)]
            batch[name] += own
        except InputError as error:
            outcome.problems.append(str(error))
        waiting = sum(map(len, batch.values()))
        # A person's walks are judged together, so a save waits for their last.
        is_due = after != job[0] and time.monotonic() - saved_s > _SAVE_EVERY_S
        if is_due or waiting >= _SAVE_EVERY_WALKS * (1 + (after == job[0])):
            save()
            saved_s = time.monotonic()
    save()
    return outcome


def way_out(name: str) -> str:
    """What follows a doubt, where it stops an enrolment."""
    return f"Nothing was enrolled for {name}. If it is right all the same, give --force."


def _fitted_to(cameras: set[str], walk: Walk) -> Walk:
    try:
        walk = for_enrolment(walk, cameras)
    except InputError as error:
        raise InputError(f"{walk.source}: {error}") from error
    cameras.update(walk.cameras)
    return walk


def _origin(person: str, sources: Mapping[str, Clip]) -> bytes:
    """Changes if a recording is moved or rewritten, and gives away no path."""
    digest = hashlib.sha256(os.fsencode(person))
    for clip in sources.values():
        files = clip.files if isinstance(clip, Run) else [clip, *sorted(clip.glob("*"))]
        for file in files:
            status = file.stat() if file.is_file() else None
            facts = status and (status.st_size, status.st_mtime_ns)
            digest.update(os.fsencode(f"\0{file}\0{facts}"))
    return digest.digest()
