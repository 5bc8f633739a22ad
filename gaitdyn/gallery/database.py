"""The gallery's SQLite file: opening it safely, transactions and copies."""

import os
import re
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath

from gaitdyn.base.private_files import private_draft, withdraw_noted
from gaitdyn.errors import GalleryError, ReplacedGalleryError
from gaitdyn.gallery.schema import (
    APPLICATION_ID,
    FIRST_FORMAT,
    FORMAT_VERSION,
    has_its_formats_tables,
    migrate,
    pragma,
)

# SQLite cannot be interrupted while it waits for a lock, so it waits in short turns.
_WAIT_FOR_LOCK_S = 120.0
_TURN_S = 0.2

# Every command tries an unfinished erasure again, and must not stand long behind a reader for it.
_WAIT_FOR_LOG_S = 5.0

# A file that cannot be read is still being copied unless it has been left alone for this long.
_COPYING_S = 1.0

# 256 MB. Reading all of a larger file would hold up every enrolment for seconds.
_MOST_PAGES_CHECKED = 65_536

# secure_delete overwrites what is removed. The default rollback journal, unlike a write-ahead log,
# leaves no old pages in a second file. Deleting it is the commit, which EXTRA makes outlast a power
# cut; on macOS that takes fullfsync. Without spilling, only the commit has to wait for readers.
_SETTINGS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "trusted_schema = OFF",
    "synchronous = EXTRA",
    "cache_spill = OFF",
    "fullfsync = ON",
)


class Database:
    """One connection, which threads take turns to use. A `path` of None lives in memory.

    Attributes
    ----------
    generation : int
        Rises when anyone else has written to the file. A copy over it may look like no change from
        within, even to SQLite.
    """

    def __init__(self, path: Path | None, create: bool) -> None:
        self.label = "the gallery" if path is None else str(path)
        self.is_file = path is not None
        self.generation = 0
        self._lock = threading.RLock()
        self._is_closed = self._found_sound = False
        self._seen: tuple[int, ...] = ()
        with self._explained():
            self._address = ":memory:" if path is None else _address(path, create)
            self.path = path and path.resolve()
            self._opened = self.path and self.path.stat()
        self._release: Callable[[], object] = lambda: None
        self._connect(create)

    def reopen(self) -> None:
        """Take whichever file has the path now."""
        with self._lock, self._explained():
            if self.path:
                self._opened = self.path.stat()
                self._seen = ()

    def close(self) -> None:
        """Release the file, once no thread is in a transaction."""
        with self._lock:
            self._is_closed = True
            self._release()

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on one state of the file. A write migrates an earlier format."""
        with self._lock:
            self._follow_file()
            with self._transaction(write) as sql:
                if write:
                    migrate(sql)
                yield sql

    def compact(self) -> None:
        """`scrub`, if it can be. Deleted rows are already overwritten, so a full disk may pass."""
        with suppress(GalleryError):
            self.scrub()

    def scrub(self) -> None:
        """Rewrite the file, so that no stale copy of a row survives in a page's spare room."""
        with self._lock:
            self._follow_file()
            try:
                self._patiently("VACUUM")
            except sqlite3.Error as error:
                raise GalleryError(f"{self.label} cannot be rewritten: {error}.") from error
            self.empty_log()

    def empty_log(self) -> None:
        """If another program has put the file in WAL mode, old pages stay in both until this."""
        deadline_s = time.monotonic() + _WAIT_FOR_LOG_S
        with self._lock, self._explained():
            while self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
                if time.monotonic() > deadline_s:
                    raise GalleryError(
                        f"{self.label} is in WAL mode, and another program is reading its old "
                        "pages. Close that program."
                    )

    def copy_to(self, target: Path) -> None:
        """Write one state of the file to another, which appears whole or not at all."""
        if self.path:
            with suppress(OSError):
                withdraw_noted(self.path, only_abandoned=True)
        with private_draft(target, noted_as=self.path) as draft, self.transaction() as sql:
            if sql.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise self.damaged("its pages are inconsistent")
            with closing(sqlite3.connect(draft)) as copy:
                sql.backup(copy)

    def _patiently(self, statement: str) -> None:
        deadline_s = time.monotonic() + _WAIT_FOR_LOCK_S
        while True:
            try:
                self._connection.execute(statement).fetchall()
                return
            except sqlite3.OperationalError as error:
                is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() > deadline_s:
                    raise

    def damaged(self, detail: object) -> GalleryError:
        """The error for contents that make no sense."""
        return GalleryError(f"{self.label} is damaged ({detail}). Restore it from a backup.")

    def _connect(self, create: bool) -> None:
        self._release()
        try:
            with self._explained():
                self._seen = self._stamp()
                self._connection = sqlite3.connect(
                    self._address,
                    timeout=_TURN_S,
                    isolation_level=None,
                    check_same_thread=False,
                    uri=True,
                )
                self._release = weakref.finalize(self, self._connection.close)
                for setting in _SETTINGS:
                    self._patiently(f"PRAGMA {setting}")
            self._check_format(create)
        except BaseException:
            self._seen = ()
            self._release()
            raise

    @contextmanager
    def _transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        with self._explained():
            self._patiently("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                self._patiently("PRAGMA schema_version")  # a reader takes its lock here
                if write and not self._found_sound:
                    self._check_pages()
                is_ours = write and self._stamp() == self._seen
                yield self._connection
                self._patiently("COMMIT")
                if is_ours:
                    self._seen = self._stamp()
            finally:
                self._connection.rollback()

    def _follow_file(self) -> None:
        """Connect again after another's write, and wait for a copy that is under way."""
        with self._explained():
            while not self._is_closed and (stamp := self._stamp()) != self._seen:
                self.generation += 1
                try:
                    return self._connect(create=False)
                except GalleryError:
                    time.sleep(_COPYING_S)
                    if self._stamp() == stamp:
                        raise

    def _stamp(self) -> tuple[int, ...]:
        """What any write to the file changes."""
        if not (self.path and self._opened):
            return ()
        # An open file outlives its deletion, and would go on naming the people in it.
        with suppress(FileNotFoundError):
            if os.path.samestat(now := self.path.stat(), self._opened):
                return now.st_size, now.st_mtime_ns, now.st_ctime_ns
        raise ReplacedGalleryError(
            f"{self.label} was deleted or replaced while open. Open it again."
        )

    def _check_pages(self) -> None:
        """Writing to a damaged file would make it harder to rescue."""
        small = pragma(self._connection, "page_count") <= _MOST_PAGES_CHECKED
        if small and self._connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise self.damaged("its pages are inconsistent")
        self._found_sound = True

    def _check_format(self, create: bool) -> None:
        with self._transaction() as sql:
            blank = _is_blank(sql)
        if blank and create:
            with self._transaction(write=True) as sql:
                # Another process may have got there first.
                if _is_blank(sql):
                    for statement in FIRST_FORMAT:
                        sql.execute(statement)
                    migrate(sql)
        with self._transaction() as sql:
            if _is_blank(sql):
                raise GalleryError(f"{self.label} is an empty file. Enrol someone first.")
            if pragma(sql, "application_id") != APPLICATION_ID:
                raise GalleryError(f"{self.label} is not a gaitdyn gallery.")
            version = pragma(sql, "user_version")
            is_sound = has_its_formats_tables(sql)
        if version > FORMAT_VERSION:
            raise GalleryError(
                f"{self.label} has format {version}, and this gaitdyn reads up to "
                f"{FORMAT_VERSION}. Upgrade gaitdyn to open it."
            )
        if not is_sound:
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
    return uri_of(path.resolve())


def uri_of(path: PurePath) -> str:
    r"""SQLite takes no host's name in a URI, so a network path keeps its slashes.

    Examples
    --------
    >>> from pathlib import PureWindowsPath
    >>> uri_of(PureWindowsPath(r"\\server\share\a b.gait"))
    'file:////server/share/a%20b.gait?mode=rw'
    """
    return re.sub("^file://(?=[^/])", "file:////", path.as_uri()) + "?mode=rw"


def _is_blank(sql: sqlite3.Connection) -> bool:
    tables = sql.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
    return not (tables or pragma(sql, "application_id") or pragma(sql, "user_version"))
