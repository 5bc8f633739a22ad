"""Carries a rename into a folder of kept passages."""

import os
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from gaitdyn.base.names import UNNAMED
from gaitdyn.base.private_files import drafts_in, holds, sync_folder, withdraw
from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.gallery import kept
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.identities import holder_of
from gaitdyn.gallery.jobs import Job, Kind
from gaitdyn.matching.decision import EITHER
from gaitdyn.sources.passage_files import (
    SUFFIX,
    DamagedPassageError,
    Facts,
    LaterPassageError,
    read_cameras,
    read_facts,
)


def mentions(reason: str | None, name: str) -> bool:
    """Whether the reason for giving no name has that one in it."""
    if not reason or not reason.startswith(EITHER):
        return False
    return reason.startswith(f"{EITHER}{name} or ") or reason.endswith(f" or {name}")


def rename_in(folder: Path, job: Job, database: Database) -> list[GaitWarning]:
    """Rewrite the passages that the gallery answered, and return those that nothing can read."""
    # A passage that is being written has the old name. Its writer starts again.
    for draft in drafts_in(folder):
        if holds(draft, SUFFIX):
            withdraw(draft)
    rename: Callable[[Path, Facts], None] = partial(_rename_camera, job)
    if job.kind == Kind.RENAME:
        rename = partial(_rename_person, job, database, job.namesakes(database))
    problems, errors = [], []
    for path in kept.passage_paths(folder):
        try:
            if _was_answered_by(database.path, facts := read_facts(path)):
                rename(path, facts)
        except (DamagedPassageError, LaterPassageError) as error:
            problems.append(GaitWarning(f"{error} It is left as it was."))
        except InputError as error:
            if path.exists():
                errors.append(error)
    sync_folder(folder)
    if errors:
        raise errors[0]
    return problems


def _was_answered_by(gallery: Path | None, facts: Facts) -> bool:
    """Or by one that is gone. A rename in a backup must not change its original's passages."""
    return facts.gallery == str(gallery) or not os.path.exists(facts.gallery)  # noqa: PTH110


def _rename_person(
    job: Job, database: Database, namesakes: Collection[str], path: Path, facts: Facts
) -> None:
    def renamed(facts: Facts) -> Facts:
        # Their name now, and not the job's: a later rename may have overtaken this one.
        with database.transaction() as sql:
            name = holder_of(sql, job.identities)
        if name and job.is_about(facts, namesakes):
            identities = tuple(sorted({*facts.identities, *job.identities}))
            return replace(facts, name=name, identities=identities)
        if name and facts.reason and mentions(facts.reason, job.name):
            return replace(facts, reason=_with_name(facts.reason, job.name, name))
        return facts

    may_change = job.is_about(facts, namesakes) or mentions(facts.reason, job.name)
    if may_change and renamed(facts) != facts:
        kept.rewrite(path, renamed)


def _with_name(reason: str, old: str, new: str) -> str:
    if reason.endswith(f" or {old}"):
        return reason.removesuffix(old) + new
    return EITHER + new + reason.removeprefix(EITHER + old)


def _rename_camera(job: Job, path: Path, facts: Facts) -> None:
    old, new = job.name, job.new_name

    def renamed(facts: Facts) -> Facts:
        # The unnamed camera is shown as its source.
        shown = facts.source if old == UNNAMED else old
        names = [facts.cameras] if facts.cameras == shown else facts.cameras.split(" + ")
        return replace(facts, cameras=" + ".join(new if each == shown else each for each in names))

    cameras = read_cameras(path)
    if old in cameras and new not in cameras:
        kept.rewrite(path, renamed, {old: new})
