"""Changes to who and what is enrolled. Each is one transaction, with any job that it leaves."""

import sqlite3
from numbers import Integral

from gaitdyn.base.names import check_new_camera, check_new_names
from gaitdyn.errors import CameraError, GalleryError, InputError
from gaitdyn.gallery import identities, jobs
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.schema import mark_changed


def remove_person(database: Database, name: str) -> int:
    """Erase a person and all that was fitted on them, and record the job that does the rest.

    Returns how many walks they had: 0 if there is no such person.
    """
    with database.transaction(write=True) as sql:
        if name not in _names(sql):
            return 0
        jobs.record_removal(sql, name)
        walks = sql.execute("DELETE FROM walks WHERE person = ?", (_id_of(sql, name),)).rowcount
        _start_afresh(sql, name)
    return walks


def remove_walk(database: Database, walk_id: int) -> None:
    """Erase a walk and all that was fitted on it. Its person goes with their last one.

    It leaves no job: kept passages and calibration walks stay as they are.
    """
    with database.transaction(write=True) as sql:
        name = owner_of(sql, walk_id, database.label)
        identities.pin(sql, name)
        sql.execute("DELETE FROM walks WHERE id = ?", (int(walk_id),))
        _start_afresh(sql, name)
    database.compact()


def move_walk(database: Database, walk_id: int, name: str) -> str:
    """File a walk under another name, which may be new. Returns whose it was."""
    with database.transaction(write=True) as sql:
        owner = owner_of(sql, walk_id, database.label)
        check_new_names([name], _names(sql))
        identities.pin(sql, owner)
        identities.pin(sql, name)
        sql.execute("INSERT OR IGNORE INTO people (name) VALUES (?)", (name,))
        sql.execute("UPDATE walks SET person = ? WHERE id = ?", (_id_of(sql, name), int(walk_id)))
        if not _has_walks(sql, _id_of(sql, owner)):
            jobs.record_rename(sql, owner, name)
            identities.hand_over(sql, _id_of(sql, owner), _id_of(sql, name))
        for each in dict.fromkeys([owner, name]):
            _start_afresh(sql, each)
    return owner


def rename_person(database: Database, old: str, new: str) -> bool:
    """Merges them into `new` if that is someone's name. False if there is no `old`."""
    with database.transaction(write=True) as sql:
        if old not in (names := _names(sql)):
            return False
        identities.pin(sql, old)
        identities.pin(sql, new)
        jobs.record_rename(sql, old, new)
        if new not in names:
            check_new_names([new], names - {old})
            sql.execute("UPDATE people SET name = ? WHERE name = ?", (new, old))
            mark_changed(sql)
        elif new != old:
            _hand_over(sql, _id_of(sql, old), _id_of(sql, new))
            _start_afresh(sql, old)
            _start_afresh(sql, new)
    return True


def rename_camera(database: Database, old: str, new: str) -> bool:
    """In the calibration's walks too. It joins the camera `new`, unless one walk has both.

    False if there is no `old`.
    """
    with database.transaction(write=True) as sql:
        cameras = [camera for (camera,) in sql.execute("SELECT DISTINCT camera FROM views")]
        if old not in cameras:
            return False
        if new not in cameras:
            check_new_camera(new)
        for table in "views", "impostors":
            both = f"SELECT 1 FROM {table} WHERE camera IN (?, ?) GROUP BY walk HAVING count(*) > 1"
            if sql.execute(both, (old, new)).fetchone():
                raise CameraError(f"{old} and {new} saw one walk together, so they are not one.")
            sql.execute(f"UPDATE {table} SET camera = ? WHERE camera = ?", (new, old))
        sql.execute("DELETE FROM bases")
        jobs.record_camera_rename(sql, old, new)
        mark_changed(sql)
    return True


def owner_of(sql: sqlite3.Connection, walk_id: int, label: str) -> str:
    """The name of a walk's person."""
    if not isinstance(walk_id, Integral) or isinstance(walk_id, bool):
        raise InputError(f"a walk's id is a whole number, not {walk_id!r}.")
    query = "SELECT name FROM people JOIN walks ON person = people.id WHERE walks.id = ?"
    if not 0 < walk_id < 2**63 or not (row := sql.execute(query, (int(walk_id),)).fetchone()):
        raise GalleryError(f"{label} has no walk {walk_id}. gaitdyn list GALLERY NAME shows them.")
    return row[0]


def _start_afresh(sql: sqlite3.Connection, name: str) -> None:
    """Drop what was fitted on a person whose walks have changed, and them too if none is left.

    They get a new id, so that a process that is still fitting the old walks can store nothing.
    """
    old = _id_of(sql, name)
    learned = "SELECT camera FROM basis_people WHERE person = ?"
    sql.execute(f"DELETE FROM bases WHERE camera IN ({learned})", (old,))
    if _has_walks(sql, old):
        # No name holds a control character.
        sql.execute("UPDATE people SET name = char(10) WHERE id = ?", (old,))
        sql.execute("INSERT INTO people (name) VALUES (?)", (name,))
        _hand_over(sql, old, _id_of(sql, name))
    sql.execute("DELETE FROM people WHERE id = ?", (old,))
    mark_changed(sql)


def _hand_over(sql: sqlite3.Connection, old: int, new: int) -> None:
    sql.execute("UPDATE walks SET person = ? WHERE person = ?", (new, old))
    identities.hand_over(sql, old, new)


def _has_walks(sql: sqlite3.Connection, person: int) -> bool:
    return bool(sql.execute("SELECT 1 FROM walks WHERE person = ?", (person,)).fetchone())


def _names(sql: sqlite3.Connection) -> set[str]:
    return {name for (name,) in sql.execute("SELECT name FROM people")}


def _id_of(sql: sqlite3.Connection, name: str) -> int:
    return sql.execute("SELECT id FROM people WHERE name = ?", (name,)).fetchone()[0]
