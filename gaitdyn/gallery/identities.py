"""What kept passages know a person by: unlike a name, it outlasts renames, mergers and restores.

An identity is a hash of the person's id, name and first recording. So every copy of a gallery
agrees on it, in any format and without a write. It is stored before any of the three changes.
"""

import hashlib
import sqlite3
from collections.abc import Iterable

from gaitdyn.gallery.schema import has_table

_HEX_DIGITS = 24

_STORED = """
    SELECT CAST(identity AS TEXT) FROM identities JOIN people ON person = id
    WHERE name = ? ORDER BY 1
"""
_FIRST_RECORDING = """
    SELECT people.id, hex(fingerprint)
    FROM people JOIN walks ON person = people.id JOIN views ON walk = walks.id
    WHERE name = ? ORDER BY walk, fingerprint LIMIT 1
"""


def identities_of(sql: sqlite3.Connection, name: str) -> tuple[str, ...]:
    """One, or several after a merger. None for a name that nobody has."""
    if has_table(sql, "identities") and (rows := sql.execute(_STORED, (name,)).fetchall()):
        return tuple(identity for (identity,) in rows)
    if not (first := sql.execute(_FIRST_RECORDING, (name,)).fetchone()):
        return ()
    person, fingerprint = first
    return (hashlib.sha256(f"{person} {fingerprint} {name}".encode()).hexdigest()[:_HEX_DIGITS],)


def pin(sql: sqlite3.Connection, name: str) -> None:
    """Store a person's identity, before their id, name or walks change."""
    sql.executemany(
        "INSERT OR IGNORE INTO identities SELECT id, ? FROM people WHERE name = ?",
        [(identity, name) for identity in identities_of(sql, name)],
    )


def hand_over(sql: sqlite3.Connection, old: int, new: int) -> None:
    """Give the stored identities of the person with one id to the person with another."""
    sql.execute("UPDATE OR IGNORE identities SET person = ? WHERE person = ?", (new, old))


def holder_of(sql: sqlite3.Connection, identities: Iterable[str]) -> str | None:
    """The present name of whoever has one of these stored identities."""
    query = "SELECT name FROM identities JOIN people ON person = id WHERE identity = ?"
    for identity in identities:
        if row := sql.execute(query, (identity,)).fetchone():
            return row[0]
    return None
