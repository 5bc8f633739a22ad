"""What a removal or a rename still has to do, recorded in the same commit as the change itself."""

import hashlib
import hmac
import json
import os
import secrets
import sqlite3
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from pathlib import Path

from gaitdyn.gallery.database import Database
from gaitdyn.gallery.folders import Folder, read_folders
from gaitdyn.gallery.identities import identities_of
from gaitdyn.gallery.schema import has_table
from gaitdyn.matching.population import in_use
from gaitdyn.silhouettes import blobs
from gaitdyn.sources.passage_files import Facts
from gaitdyn.walk import Walk


class Kind(StrEnum):
    """A removal ends as a `SCRUB`, which holds nothing of the person and rewrites the file."""

    REMOVE = "remove"
    SCRUB = "scrub"
    RENAME = "rename"
    RENAME_CAMERA = "rename-camera"


@dataclass(frozen=True)
class Job:
    """One that is unfinished.

    Attributes
    ----------
    name : str
        The person's or the camera's before the change. A `SCRUB` has only a salted hash of it.
    former_names : tuple of str
        From a removed person's unfinished renames, so passages may still carry them.
    folders : tuple of Folder
        Those that are left to do.
    in_calibration : bool
        Whether the calibration walks are left to do.
    """

    id: int
    kind: Kind
    name: str
    new_name: str
    former_names: tuple[str, ...]
    identities: tuple[str, ...]
    started_s: float
    folders: tuple[Folder, ...]
    in_calibration: bool

    @property
    def names(self) -> tuple[str, ...]:
        """All that passages may call its person."""
        return self.name, *self.former_names

    def removes(self, name: str) -> bool:
        """Whether it is that person's removal, at any stage."""
        if self.kind == Kind.SCRUB:
            return self.name == _hashed(name, salt=self.name.partition(":")[0])
        return self.kind == Kind.REMOVE and self.name == name

    def is_about(self, facts: Facts, namesakes: Collection[str]) -> bool:
        """Whether a passage carries its person, and not one of their `namesakes`."""
        if any(identity in self.identities for identity in facts.identities):
            return True
        return facts.name in self.names and not any(each in namesakes for each in facts.identities)

    def namesakes(self, database: Database) -> set[str]:
        """The identities of those who have one of its names now."""
        with database.transaction() as sql:
            return {identity for name in self.names for identity in identities_of(sql, name)}


def record_removal(sql: sqlite3.Connection, name: str) -> None:
    """While the person is still there. The job takes the walks that it will know them by."""
    identities = identities_of(sql, name)
    # Their unfinished renames need not be done any more, and hold their names.
    renames = [
        job for job in _read(sql) if job.kind == Kind.RENAME and {*job.identities} & {*identities}
    ]
    sql.executemany("DELETE FROM jobs WHERE id = ?", [(job.id,) for job in renames])
    former_names = [job.name for job in renames]
    number = _record(sql, Kind.REMOVE, name, "", identities, former_names)
    if _is_calibrated(sql) or read_folders(sql):
        query = "SELECT walks.id FROM walks JOIN people ON person = people.id WHERE name = ?"
        walks = sorted(walk for (walk,) in sql.execute(query, (name,)))
        copy = "SELECT ?, walk, camera, frames, silhouettes FROM views WHERE walk = ?"
        sql.executemany(f"INSERT INTO job_views {copy}", [(number, each) for each in in_use(walks)])


def record_removal_of_passages(
    sql: sqlite3.Connection, name: str, identities: Iterable[str], walks: Iterable[Walk]
) -> None:
    """For someone who is not enrolled, and is known only by some of their kept passages."""
    number = _record(sql, Kind.REMOVE, name, "", identities)
    rows = (
        (number, place, camera, len(view), blobs.pack_silhouettes(view))
        for place, walk in enumerate(walks)
        for camera, view in walk.views.items()
    )
    sql.executemany("INSERT INTO job_views VALUES (?, ?, ?, ?, ?)", rows)


def record_rename(sql: sqlite3.Connection, old: str, new: str) -> None:
    """While the person still has the old name, and their identity is stored."""
    if old != new and read_folders(sql):
        _record(sql, Kind.RENAME, old, new, identities_of(sql, old))


def record_camera_rename(sql: sqlite3.Connection, old: str, new: str) -> None:
    """If any passages were kept."""
    if old != new and read_folders(sql):
        _record(sql, Kind.RENAME_CAMERA, old, new)


def unfinished(database: Database) -> list[Job]:
    """The oldest first."""
    with database.transaction() as sql:
        return _read(sql) if has_table(sql, "jobs") else []


def walks_of(database: Database, job: Job) -> list[Walk]:
    """The removed person's, but for any that are damaged."""
    query = "SELECT walk, camera, frames, silhouettes FROM job_views WHERE job = ?"
    with database.transaction() as sql:
        rows = sql.execute(f"{query} ORDER BY walk, camera", (job.id,)).fetchall()
    walks = []
    for _, views in groupby(rows, key=lambda row: row[0]):
        with suppress(ValueError, TypeError):
            walks.append(Walk({c: blobs.unpack_silhouettes(blob, n) for _, c, n, blob in views}))
    return walks


def finish_folder(database: Database, job: Job, folder: Folder) -> None:
    """Record that it need not be done again."""
    with database.transaction(write=True) as sql:
        done = job.id, os.fsencode(folder.path)
        sql.execute("DELETE FROM job_folders WHERE job = ? AND folder = ?", done)


def finish_calibration(database: Database, job: Job) -> None:
    """Record that it need not be done again."""
    with database.transaction(write=True) as sql:
        sql.execute("UPDATE jobs SET in_calibration = 0 WHERE id = ?", (job.id,))


def leave_to_scrub(database: Database, job: Job) -> None:
    """Drop all that a removal holds of its person, which must come before the file is rewritten."""
    with database.transaction(write=True) as sql:
        sql.execute("DELETE FROM job_views WHERE job = ?", (job.id,))
        sql.execute(
            "UPDATE jobs SET kind = ?, name = ?, former_names = '[]', identities = '[]' "
            "WHERE id = ?",
            (Kind.SCRUB.value, _hashed(job.name, salt=secrets.token_hex(16)), job.id),
        )


def finish(database: Database, job: Job) -> None:
    """Drop its record."""
    with database.transaction(write=True) as sql:
        sql.execute("DELETE FROM jobs WHERE id = ?", (job.id,))


def _record(
    sql: sqlite3.Connection,
    kind: Kind,
    name: str,
    new_name: str,
    identities: Iterable[str] = (),
    former_names: Iterable[str] = (),
) -> int | None:
    lists = json.dumps(list(former_names)), json.dumps(list(identities))
    in_calibration = kind == Kind.REMOVE and _is_calibrated(sql)
    row = kind.value, name, new_name, *lists, time.time(), in_calibration
    number = sql.execute("INSERT INTO jobs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
    sql.execute("INSERT INTO job_folders SELECT ?, folder FROM kept_in", (number,))
    return number


def _is_calibrated(sql: sqlite3.Connection) -> bool:
    return bool(sql.execute("SELECT 1 FROM impostors").fetchone())


def _read(sql: sqlite3.Connection) -> list[Job]:
    rows = sql.execute("SELECT * FROM jobs ORDER BY id").fetchall()
    folders = read_folders(sql) if rows else {}
    query = "SELECT CAST(folder AS BLOB) FROM job_folders WHERE job = ? ORDER BY 1"
    found = []
    for number, kind, name, new_name, former_names, identities, started_s, in_calibration in rows:
        paths = [Path(os.fsdecode(path)) for (path,) in sql.execute(query, (number,))]
        try:
            job = Job(
                id=number,
                kind=Kind(kind),
                name=str(name),
                new_name=str(new_name),
                former_names=tuple(map(str, json.loads(former_names))),
                identities=tuple(map(str, json.loads(identities))),
                started_s=float(started_s),
                folders=tuple(folders[path] for path in paths),
                in_calibration=bool(in_calibration),
            )
        except (ValueError, TypeError, KeyError) as error:
            damage = sqlite3.DatabaseError("a job's record makes no sense")
            damage.sqlite_errorname = "SQLITE_CORRUPT"
            raise damage from error
        found.append(job)
    return found


def _hashed(name: str, salt: str) -> str:
    return f"{salt}:{hmac.new(salt.encode(), name.encode(), hashlib.sha256).hexdigest()}"
