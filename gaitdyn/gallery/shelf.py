"""Keeps one camera's basis and people's parts in the gallery's file.

Another process may refit or remove at any time. So every row is written only if what it was
learned from is still there, and read only under the tag of the basis that it belongs to.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from gaitdyn.errors import GalleryError
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.parts import DIGEST_BYTES, Part

# No camera's name can hold a control character.
_EVERY_CAMERA = "\n"

_IS_CURRENT = "EXISTS (SELECT 1 FROM bases WHERE camera = :camera AND tag = :tag)"


class Shelf:
    """Rows of one camera or, if it is None, of the background.

    Failing to write is no error: all of them can be learned again.
    """

    def __init__(self, database: Database, camera: str | None) -> None:
        self._database, self._camera = database, _EVERY_CAMERA if camera is None else camera

    def members(self) -> list[tuple[int, str, int]]:
        """The id, the name and the number of walks of everyone whom the camera saw, by name."""
        query = f"""
            SELECT people.id, name, count(*)
            FROM views JOIN walks ON walk = walks.id JOIN people ON person = people.id
            WHERE camera {"!=" if self._camera == _EVERY_CAMERA else "="} ?
            GROUP BY people.id ORDER BY name
        """
        with self._database.transaction() as sql:
            rows = sql.execute(query, (self._camera,)).fetchall()
        if not all(isinstance(name, str) for _, name, _ in rows):
            raise self._database.damaged("a name is not text")
        return rows

    def basis(self) -> tuple[bytes, bytes] | None:
        """The kept basis's tag and arrays."""
        with self._database.transaction() as sql:
            query = "SELECT tag, arrays FROM bases WHERE camera = ?"
            return sql.execute(query, (self._camera,)).fetchone()

    def keep_basis(self, tag: bytes, arrays: bytes, people: Sequence[int]) -> None:
        """Replace the basis and drop the old one's parts, unless one of `people` is gone."""
        with suppress(GalleryError), self._database.transaction(write=True) as sql:
            if sql.execute(f"SELECT {_IS_CURRENT}", self._of(tag)).fetchone()[0]:
                return
            sql.execute("DELETE FROM bases WHERE camera = ?", (self._camera,))
            sql.execute("INSERT INTO bases VALUES (?, ?, ?)", (self._camera, tag, arrays))
            rows = ((self._camera, person) for person in people)
            sql.executemany("INSERT INTO basis_people VALUES (?, ?)", rows)

    def digests(self, tag: bytes) -> dict[tuple[int, int], bytes]:
        """Kept digests, by person and by the number of walks behind them."""
        query = (
            f"SELECT person, walks, digest FROM digests WHERE camera = :camera AND {_IS_CURRENT}"
        )
        with self._database.transaction() as sql:
            found = {(person, n): digest for person, n, digest in sql.execute(query, self._of(tag))}
        if not all(
            isinstance(each, bytes) and len(each) == DIGEST_BYTES for each in found.values()
        ):
            raise self._database.damaged("a digest has the wrong size")
        return found

    def read(
        self, tag: bytes, column: Literal["template", "networks"], people: Sequence[int]
    ) -> dict[int, bytes]:
        """One half of these people's parts, as far as they are kept."""
        query = f"""
            SELECT person, {column} FROM digests JOIN parts USING (id)
            WHERE person IN ({", ".join(map(str, people))}) AND camera = :camera AND {_IS_CURRENT}
        """
        with self._database.transaction() as sql:
            return dict(sql.execute(query, self._of(tag)))

    def keep(self, tag: bytes, parts: Sequence[Part]) -> bool:
        """Store all the parts, or none."""
        with suppress(GalleryError), self._database.transaction(write=True) as sql:
            if not sql.execute(f"SELECT {_IS_CURRENT}", self._of(tag)).fetchone()[0]:
                return False
            for part in parts:
                own = part.person, self._camera
                sql.execute("DELETE FROM digests WHERE person = ? AND camera = ?", own)
                insert = "INSERT INTO digests (person, camera, walks, digest) VALUES (?, ?, ?, ?)"
                row = sql.execute(insert, (*own, part.walks, part.digest)).lastrowid
                sql.execute(
                    "INSERT INTO parts VALUES (?, ?, ?)", (row, part.template, part.networks)
                )
            return True
        return False

    def _of(self, tag: bytes) -> dict[str, object]:
        return {"camera": self._camera, "tag": tag}
