"""The folders that a gallery has kept passages in, and whether they are still there."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gaitdyn.errors import GalleryError
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.schema import has_table


class Folder(NamedTuple):
    """Where passages are kept.

    Attributes
    ----------
    mount : Path or None
        Where its disk was mounted. None, like `days`, if it was last used before format 5.
    days : float or None
        The longest that a passage there was to be kept.
    """

    path: Path
    mount: Path | None
    days: float | None

    def exists(self) -> bool:
        """False if it was deleted. An `OSError` if the place where it stood is missing too."""
        try:
            self.path.lstat()
        except FileNotFoundError:
            if self.path.parent.is_dir():
                return False
            raise
        return True

    def has_lost_its_disk(self) -> bool:
        """A mount point without its disk is an empty folder, and would pass for a deletion."""
        return self.mount is not None and not os.path.ismount(self.mount)


def register(database: Database, path: Path, days: float) -> None:
    """Remember a folder. If nothing about it is new, the gallery is not written to."""
    with database.transaction() as sql:
        known = read_folders(sql).get(path)
    mount = next(filter(os.path.ismount, [path, *path.parents]), Path(path.anchor))
    if known and known.mount and known.has_lost_its_disk():
        mount = known.mount  # which still holds passages
    longest = max(days, known.days or 0) if known else days
    if known == Folder(path, mount, longest):
        return
    # A gallery that cannot be written may go on with a folder that it knows.
    tolerated = [GalleryError] if known else []
    with suppress(*tolerated), database.transaction(write=True) as sql:
        sql.execute("INSERT OR IGNORE INTO kept_in VALUES (?)", (os.fsencode(path),))
        details = os.fsencode(path), os.fsencode(mount), longest
        sql.execute("INSERT OR REPLACE INTO folder_details VALUES (?, ?, ?)", details)


def forget(database: Database, path: Path) -> None:
    """Drop a folder, from every unfinished job too."""
    with database.transaction(write=True) as sql:
        known = read_folders(sql)
        # A link may have taken its place.
        place = path.absolute() if path.absolute() in known else path.resolve()
        if place not in known:
            listed = ", ".join(map(str, known)) or "none"
            raise GalleryError(f"{database.label} knows no folder {place}; it knows {listed}.")
        sql.execute("DELETE FROM kept_in WHERE folder = ?", (os.fsencode(place),))


def read_folders(sql: sqlite3.Connection) -> dict[Path, Folder]:
    """Every one, by its path."""
    if not has_table(sql, "kept_in"):
        return {}
    unknown = "(SELECT NULL folder, NULL mount, NULL days)"
    query = f"""
        SELECT CAST(folder AS BLOB), CAST(mount AS BLOB), CAST(days AS REAL) FROM kept_in
        LEFT JOIN {"folder_details" if has_table(sql, "folder_details") else unknown} USING (folder)
        WHERE folder NOT NULL ORDER BY 1
    """
    found = [
        Folder(Path(os.fsdecode(path)), Path(os.fsdecode(mount)) if mount else None, days)
        for path, mount, days in sql.execute(query)
    ]
    return {folder.path: folder for folder in found}
