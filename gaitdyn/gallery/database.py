"""The gallery's SQLite file: opening it safely, its schema, and transactions."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gaitdyn.errors import GalleryError

#: Stored as SQLite's user_version. docs/gallery.md describes each version.
FORMAT_VERSION = 4

_APPLICATION_ID = int.from_bytes(b"gait")
_WAIT_FOR_LOCK_S = 120.0

# 256 MB. Reading all of a larger file would hold up every enrolment for seconds.
_MOST_PAGES_CHECKED = 65_536

_OWN_SCHEMA = "SELECT sql FROM sqlite_master WHERE sql NOT NULL AND name != 'sqlite_sequence'"

# Files are checked against this very text, so any change to it is a new format.
_SCHEMA = (
    "CREATE TABLE state (revision INTEGER NOT NULL)",
    "INSERT INTO state VALUES (0)",
    "CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE)",
    """CREATE TABLE walks (
        id INTEGER PRIMARY KEY,
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        origin BLOB
    )""",
    "CREATE INDEX walks_by_person ON walks (person)",
    """CREATE TABLE views (
        walk INTEGER NOT NULL REFERENCES walks ON DELETE CASCADE,
        camera TEXT NOT NULL,
        frames INTEGER NOT NULL,
        offset_s REAL,
        fingerprint BLOB NOT NULL,
        sketch BLOB NOT NULL,
        silhouettes BLOB NOT NULL,
        PRIMARY KEY (walk, camera)
    )""",
    "CREATE INDEX views_by_camera ON views (camera, fingerprint)",
    """CREATE TABLE bases (
        camera TEXT PRIMARY KEY,
        tag BLOB NOT NULL,
        arrays BLOB NOT NULL
    )""",
    """CREATE TABLE basis_people (
        camera TEXT NOT NULL REFERENCES bases ON DELETE CASCADE,
        person INTEGER NOT NULL REFERENCES people
    )""",
    """CREATE TABLE digests (
        id INTEGER PRIMARY KEY,
        camera TEXT NOT NULL REFERENCES bases ON DELETE CASCADE,
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        walks INTEGER NOT NULL,
        digest BLOB NOT NULL,
        UNIQUE (person, camera)
    )""",
    """CREATE TABLE parts (
        id INTEGER PRIMARY KEY REFERENCES digests ON DELETE CASCADE,
        template BLOB NOT NULL,
        networks BLOB NOT NULL
    )""",
    "CREATE TABLE models (method TEXT PRIMARY KEY, arrays BLOB NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    "PRAGMA user_version = 1",
)

# Formats 2 to 4 each add one of these. A file moves on only when it needs the table.
_LATER_TABLES = {
    "background": "CREATE TABLE background (tag BLOB NOT NULL, arrays BLOB NOT NULL)",
    "impostors": """CREATE TABLE impostors (
        walk INTEGER NOT NULL,
        person INTEGER NOT NULL,
        camera TEXT NOT NULL,
        frames INTEGER NOT NULL,
        silhouettes BLOB NOT NULL
    )""",
    "segmenters": """CREATE TABLE segmenters (
        walk INTEGER PRIMARY KEY REFERENCES walks ON DELETE CASCADE,
        segmenter TEXT NOT NULL
    )""",
}


class Database:
    """One connection, which threads take turns to use. A `path` of None lives in memory."""

    def __init__(self, path: Path | None, create: bool) -> None:
        self.label = "the gallery" if path is None else str(path)
        self.is_file = path is not None
        self._lock = threading.RLock()
        self._found_sound = False
        with self._explained():
            address = ":memory:" if path is None else _address(path, create)
            self._connection = sqlite3.connect(
                address, _WAIT_FOR_LOCK_S, isolation_level=None, check_same_thread=False, uri=True
            )
            self._path = path and path.resolve()
            self._opened = self._path and self._path.stat()
            self.close = weakref.finalize(self, self._connection.close)
            # secure_delete overwrites what is removed. The default rollback journal, unlike a
            # write-ahead log, leaves no old pages in a second file.
            for setting in "foreign_keys = ON", "secure_delete = ON", "trusted_schema = OFF":
                self._connection.execute(f"PRAGMA {setting}")
        try:
            self._check_format(create)
        except GalleryError:
            self.close()
            raise

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on one state of the file."""
        with self._lock, self._explained():
            self._check_same_file()
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._connection:
                if write and not self._found_sound:
                    self._check_pages()
                yield self._connection

    def compact(self) -> None:
        """Rewrite the file, so that no stale copy of a row survives in a page's spare room."""
        # Deleted rows are already overwritten, so a full disk need not fail the removal.
        with self._lock, suppress(sqlite3.Error):
            self._connection.execute("VACUUM")

    def damaged(self, detail: object) -> GalleryError:
        """The error for contents that make no sense."""
        return GalleryError(f"{self.label} is damaged ({detail}). Restore it from a backup.")

    def _check_same_file(self) -> None:
        """An open file outlives its deletion, and would go on naming the people in it."""
        if (
            self._path
            and self._opened
            and not (self._path.exists() and os.path.samestat(self._path.stat(), self._opened))
        ):
            raise GalleryError(f"{self.label} was deleted or replaced while open. Open it again.")

    def _check_pages(self) -> None:
        """Writing to a damaged file would make it harder to rescue."""
        small = _pragma(self._connection, "page_count") <= _MOST_PAGES_CHECKED
        if small and self._connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise self.damaged("its pages are inconsistent")
        self._found_sound = True

    def _check_format(self, create: bool) -> None:
        with self.transaction() as sql:
            blank = _is_blank(sql)
        if blank and create:
            with self.transaction(write=True) as sql:
                # Another process may have got there first.
                for statement in _SCHEMA if _is_blank(sql) else ():
                    sql.execute(statement)
        with self.transaction() as sql:
            if _is_blank(sql):
                raise GalleryError(f"{self.label} is an empty file. Enrol someone first.")
            if _pragma(sql, "application_id") != _APPLICATION_ID:
                raise GalleryError(f"{self.label} is not a gaitdyn gallery.")
            version = _pragma(sql, "user_version")
            schema = {row[0] for row in sql.execute(_OWN_SCHEMA)}
        if version > FORMAT_VERSION:
            raise GalleryError(
                f"{self.label} has format {version}, and this gaitdyn reads up to "
                f"{FORMAT_VERSION}. Upgrade gaitdyn to open it."
            )
        # A trigger or a view would be someone else's code.
        expected = {each for each in _SCHEMA if each.startswith("CREATE")}
        if version < 1 or schema != expected | set([*_LATER_TABLES.values()][: version - 1]):
            raise self.damaged("its tables are not those of its format")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise GalleryError(f"{self.label}: {error.strerror}.") from error
        except (sqlite3.Error, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorname", "")
            if code == "SQLITE_NOTADB":
                raise GalleryError(f"{self.label} is not a gaitdyn gallery.") from error
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_ERROR")):
                raise self.damaged(error) from error
            raise GalleryError(f"{self.label}: {error}. Nothing was changed.") from error


def has_table(sql: sqlite3.Connection, table: str) -> bool:
    """Whether the file's format has one of the later tables."""
    return table in list(_LATER_TABLES)[: _pragma(sql, "user_version") - 1]


def migrate(sql: sqlite3.Connection, table: str) -> None:
    """Move to the first format that has a table, as part of the caller's transaction."""
    while not has_table(sql, table):
        version = _pragma(sql, "user_version")
        sql.execute(list(_LATER_TABLES.values())[version - 1])
        sql.execute(f"PRAGMA user_version = {version + 1}")


def mark_changed(sql: sqlite3.Connection) -> None:
    """Tell every reader, and drop the models that are fitted whole."""
    sql.execute("UPDATE state SET revision = revision + 1")
    sql.execute("DELETE FROM models")


def _address(path: Path, create: bool) -> str:
    if path.is_dir():
        raise GalleryError(f"{path} is a folder, not a gallery.")
    if create:
        # Made here, because SQLite would let others read it. Its journal inherits the mode.
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    elif not path.exists():
        raise GalleryError(f"{path}: no such gallery. Enrolling someone creates one.")
    # SQLite takes a file of one byte for an empty database, and would overwrite it.
    if path.stat().st_size == 1:
        raise GalleryError(f"{path} is not a gaitdyn gallery.")
    return f"{path.resolve().as_uri()}?mode=rw"


def _is_blank(sql: sqlite3.Connection) -> bool:
    tables = sql.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
    return not (tables or _pragma(sql, "application_id") or _pragma(sql, "user_version"))


def _pragma(sql: sqlite3.Connection, name: str) -> int:
    return int(sql.execute(f"PRAGMA {name}").fetchone()[0])
