"""Keeps one basis and people's templates in the gallery's file.

Another process may refit or remove at any time. So every row is written only if what it was
learned from is still there, and read only under the tag of the basis that it belongs to.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from gaitdyn.base.arrays import IntArray
from gaitdyn.errors import GalleryError
from gaitdyn.gallery.database import Database
from gaitdyn.matching.population import MODEL_VERSION, Stage, Template, Views

# The tables' `camera` holds a key with these in it. No camera's name has a control character.
_CURRENT, _SHARED = f"{MODEL_VERSION}\n", "\tshared"

_IS_CURRENT = "EXISTS (SELECT 1 FROM bases WHERE camera = :key AND tag = :tag)"
_DIGESTS_PER_BATCH = 500
_COLUMNS = {"coarse": "template", "fine": "networks"}


class StoredTemplates:
    """The rows for one `key` and one camera or, if that is None, for all cameras together.

    Failing to write is no error: all of them can be learned again.
    """

    def __init__(
        self,
        database: Database,
        views: Callable[[int, str | None], Views],
        key: str,
        camera: str | None,
    ) -> None:
        self._database, self._views, self._camera = database, views, camera
        self._key = f"{_CURRENT}{hashlib.sha256(key.encode()).hexdigest()[:16]}\n"
        self._key += _SHARED if camera is None else camera

    def members(self) -> IntArray:
        """A row for everyone whom the camera saw: their id, rising, and their number of walks."""
        # In this order, and with `+` against the index by camera, the primary keys answer alone:
        # the rows of `views` lie far apart in a large file. One text is read faster than many rows.
        query = f"""
            SELECT coalesce(group_concat(person), '') FROM views CROSS JOIN walks ON walk = walks.id
            WHERE +camera {"IS NOT" if self._camera is None else "="} ?
              AND typeof(person) = 'integer'
        """
        with self._database.transaction() as sql:
            (owners,) = sql.execute(query, (self._camera,)).fetchone()
        return np.column_stack(np.unique(np.fromstring(owners, int, sep=","), return_counts=True))

    def views(self, person: int) -> Views:
        """What the camera has of the person with that id."""
        return self._views(person, self._camera)

    def basis(self) -> tuple[bytes, bytes] | None:
        """The kept basis's tag and arrays."""
        with self._database.transaction() as sql:
            query = "SELECT tag, arrays FROM bases WHERE camera = ?"
            return sql.execute(query, (self._key,)).fetchone()

    def keep_basis(self, tag: bytes, arrays: bytes, people: Sequence[int]) -> None:
        """Replace the basis and drop the old one's templates, unless someone in it may be gone."""
        with suppress(GalleryError), self._database.transaction(write=True) as sql:
            if sql.execute(f"SELECT {_IS_CURRENT}", self._of(tag)).fetchone()[0]:
                return
            drop_outdated(sql)
            sql.execute("DELETE FROM bases WHERE camera = ?", (self._key,))
            sql.execute("INSERT INTO bases VALUES (?, ?, ?)", (self._key, tag, arrays))
            rows = ((self._key, person) for person in people)
            sql.executemany("INSERT INTO basis_people VALUES (?, ?)", rows)

    def digests(self, tag: bytes, take: Callable[[list[tuple[int, int, bytes]]], None]) -> None:
        """Hand over the kept ones in batches, each after its person and their number of walks."""
        query = f"SELECT person, walks, digest FROM digests WHERE camera = :key AND {_IS_CURRENT}"
        with self._database.transaction() as sql:
            rows = sql.execute(query, self._of(tag))
            while batch := rows.fetchmany(_DIGESTS_PER_BATCH):
                take(batch)

    def read(self, tag: bytes, stage: Stage, people: Sequence[int]) -> dict[int, bytes]:
        """One stage of these people's templates, as far as they are kept."""
        query = f"""
            SELECT person, {_COLUMNS[stage]} FROM digests JOIN parts USING (id)
            WHERE person IN ({", ".join(map(str, people))}) AND camera = :key AND {_IS_CURRENT}
        """
        with self._database.transaction() as sql:
            return dict(sql.execute(query, self._of(tag)))

    def keep(self, tag: bytes, templates: Sequence[Template]) -> bool:
        """Store all the templates, or none."""
        with suppress(GalleryError), self._database.transaction(write=True) as sql:
            if not sql.execute(f"SELECT {_IS_CURRENT}", self._of(tag)).fetchone()[0]:
                return False
            for each in templates:
                own = each.person, self._key
                sql.execute("DELETE FROM digests WHERE person = ? AND camera = ?", own)
                insert = "INSERT INTO digests (person, camera, walks, digest) VALUES (?, ?, ?, ?)"
                row = sql.execute(insert, (*own, each.walks, each.digest)).lastrowid
                sql.execute("INSERT INTO parts VALUES (?, ?, ?)", (row, each.coarse, each.fine))
            return True
        return False

    def _of(self, tag: bytes) -> dict[str, object]:
        return {"key": self._key, "tag": tag}


def drop_outdated(sql: sqlite3.Connection) -> None:
    """Erase other versions' bases. Those up to 0.5 learned from calibration walks too."""
    sql.execute("DELETE FROM bases WHERE instr(camera, ?) != 1", (_CURRENT,))


def drop_shared(sql: sqlite3.Connection) -> None:
    """Erase the templates in a background's space. Version 0.2 kept them under a line feed."""
    sql.execute("DELETE FROM bases WHERE instr(camera, ?) OR camera = char(10)", (_SHARED,))
