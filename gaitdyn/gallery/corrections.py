"""Changes to who and what is enrolled. Each is one transaction."""

import sqlite3
from numbers import Integral

from gaitdyn.base.names import camera_label, check_new_names
from gaitdyn.errors import CameraError, GalleryError, InputError
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.schema import mark_changed


def remove_person(database: Database, name: str) -> bool:
    """Erase a person and all that was fitted on them. False if there is no such person."""
    with database.transaction(write=True) as sql:
        if name not in _names(sql):
            return False
        sql.execute("DELETE FROM walks WHERE person = ?", (_id_of(sql, name),))
        _start_afresh(sql, name)
    database.compact()
    return True


def remove_walk(database: Database, walk_id: int) -> None:
    """Erase a walk and all that was fitted on it. Its person goes with their last one."""
    with database.transaction(write=True) as sql:
        name = owner_of(sql, walk_id, database.label)
        sql.execute("DELETE FROM walks WHERE id = ?", (int(walk_id),))
        _start_afresh(sql, name)
    database.compact()


def move_walk(database: Database, walk_id: int, name: str) -> None:
    """File a walk under another name, which may be new."""
    with database.transaction(write=True) as sql:
        owner = owner_of(sql, walk_id, database.label)
        check_new_names([name], _names(sql))
        sql.execute("INSERT OR IGNORE INTO people (name) VALUES (?)", (name,))
        sql.execute("UPDATE walks SET person = ? WHERE id = ?", (_id_of(sql, name), int(walk_id)))
        for each in {owner, name}:
            _start_afresh(sql, each)


def rename_person(database: Database, old: str, new: str) -> bool:
    """Merges them into `new` if that is someone's name. False if there is no `old`."""
    with database.transaction(write=True) as sql:
        if old not in (names := _names(sql)):
            return False
        if new not in names:
            check_new_names([new], names - {old})
            sql.execute("UPDATE people SET name = ? WHERE name = ?", (new, old))
            mark_changed(sql)
        elif new != old:
            people = _id_of(sql, new), _id_of(sql, old)
            sql.execute("UPDATE walks SET person = ? WHERE person = ?", people)
            _start_afresh(sql, old)
            _start_afresh(sql, new)
    return True


def rename_camera(database: Database, old: str, new: str) -> None:
    """In the calibration's walks too. It joins the camera `new`, unless one walk has both."""
    with database.transaction(write=True) as sql:
        cameras = [camera for (camera,) in sql.execute("SELECT DISTINCT camera FROM views")]
        if old not in cameras:
            listed = ", ".join(map(camera_label, cameras)) or "none"
            raise CameraError(f"the gallery has no camera {camera_label(old)}; it has {listed}.")
        for table in "views", "impostors":
            both = f"SELECT 1 FROM {table} WHERE camera IN (?, ?) GROUP BY walk HAVING count(*) > 1"
            if sql.execute(both, (old, new)).fetchone():
                raise CameraError(f"{old} and {new} saw one walk together, so they are not one.")
            sql.execute(f"UPDATE {table} SET camera = ? WHERE camera = ?", (new, old))
        sql.execute("DELETE FROM bases")
        mark_changed(sql)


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
    if sql.execute("SELECT 1 FROM walks WHERE person = ?", (old,)).fetchone():
        # No name holds a control character.
        sql.execute("UPDATE people SET name = char(10) WHERE id = ?", (old,))
        new = sql.execute("INSERT INTO people (name) VALUES (?)", (name,)).lastrowid
        sql.execute("UPDATE walks SET person = ? WHERE person = ?", (new, old))
    sql.execute("DELETE FROM people WHERE id = ?", (old,))
    mark_changed(sql)


def _names(sql: sqlite3.Connection) -> set[str]:
    return {name for (name,) in sql.execute("SELECT name FROM people")}


def _id_of(sql: sqlite3.Connection, name: str) -> int:
    return sql.execute("SELECT id FROM people WHERE name = ?", (name,)).fetchone()[0]
