"""What a gallery holds: people, their walks, and the models fitted on them."""

import difflib
import hashlib
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, groupby
from typing import Any

import numpy as np

from gaitdyn.base.arrays import Arrays, ByteArray, pack_arrays, unpack_arrays
from gaitdyn.base.names import check_new_names
from gaitdyn.base.parallel import thread_map
from gaitdyn.crossview import Background
from gaitdyn.errors import GalleryError, InputError
from gaitdyn.gallery.corrections import owner_of
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.schema import has_table, mark_changed
from gaitdyn.gallery.template_cache import StoredTemplates, drop_shared
from gaitdyn.matching.population import (
    MODEL_VERSION,
    Contents,
    GalleryChangedError,
    Views,
    in_use,
)
from gaitdyn.matching.rig import for_enrolment
from gaitdyn.silhouettes import Silhouettes, blobs
from gaitdyn.silhouettes.summaries import SKETCH_BYTES, fingerprint, sketch
from gaitdyn.walk import PERSON, SCENE, Walk

_WALKS_SKETCHED = 10_000


@dataclass(frozen=True)
class Enrolment:
    """What a gallery has of one person."""

    name: str
    walks: int
    frames: int
    cameras: tuple[str, ...]


@dataclass(frozen=True)
class Repeat:
    """A walk given for `name` that `holder` already has, in whole or in part."""

    name: str
    walk: Walk
    holder: str
    stored: bool


class Store:
    """Reads and writes a `Database`, one transaction to a call."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def revision(self) -> int:
        """Changes whenever anyone enrols or removes."""
        with self.database.transaction() as sql:
            return self._revision(sql)

    def cameras(self) -> tuple[str, ...]:
        """Every camera, sorted."""
        with self.database.transaction() as sql:
            return self._cameras(sql)

    def segmenter(self) -> str | None:
        """The built-in one behind more of the walks. Those from before format 4 had the scene's."""
        with self.database.transaction() as sql:
            query = f"SELECT coalesce(segmenter, ?), count(*) FROM {_details(sql)} GROUP BY 1"
            counts = dict(sql.execute(query, (SCENE,)))
        return max(filter(counts.get, (PERSON, SCENE)), key=counts.__getitem__, default=None)

    def origins(self) -> set[bytes]:
        """The `Walk.origin` of every walk that has one."""
        with self.database.transaction() as sql:
            return {row[0] for row in sql.execute("SELECT origin FROM walks WHERE origin NOT NULL")}

    def contents(self) -> Contents:
        """The names and cameras."""
        with self.database.transaction() as sql:
            return self._contents(sql)

    def enrolments(self) -> list[Enrolment]:
        """Everyone, by name."""
        walks: dict[str, dict[int, int]] = defaultdict(dict)
        cameras: dict[str, set[str]] = defaultdict(set)
        with self.database.transaction() as sql:
            for name, walk, camera, frames in sql.execute(_select_views("camera, frames")):
                if not (
                    isinstance(name, str) and isinstance(camera, str) and isinstance(frames, int)
                ):
                    raise self.damaged("a value has the wrong type")
                walks[name][walk] = max(frames, walks[name].get(walk, 0))
                cameras[name].add(camera)
        return [
            Enrolment(name, len(own), sum(own.values()), tuple(sorted(cameras[name])))
            for name, own in walks.items()
        ]

    def sketches(self) -> dict[str, tuple[list[str], ByteArray]]:
        """For each camera, the owner and the sketch of each view of the latest walks."""
        query = _select_views(
            "camera, sketch", f"walk > (SELECT max(id) FROM walks) - {_WALKS_SKETCHED}"
        )
        rows: dict[str, list[tuple[str, bytes]]] = defaultdict(list)
        with self.database.transaction() as sql:
            for name, _, camera, blob in sql.execute(query):
                if not isinstance(name, str):
                    raise self.damaged("a name is not text")
                rows[camera].append((name, blob))
        return {
            camera: ([name for name, _ in own], self._sketches([blob for _, blob in own]))
            for camera, own in rows.items()
        }

    def _sketches(self, stored: Sequence[bytes]) -> ByteArray:
        if not all(isinstance(each, bytes) and len(each) == SKETCH_BYTES for each in stored):
            raise self.damaged("a value has the wrong type")
        return np.frombuffer(b"".join(stored), np.uint8).reshape(-1, SKETCH_BYTES)

    def add(self, people: Mapping[str, Sequence[Walk]], vet_names: bool = False) -> list[Repeat]:
        """Store all the walks, or none. A walk that its person already has is passed over.

        A data set's names are its own, so only a gallery has them vetted.
        """
        repeats = []
        views = [view for own in people.values() for walk in own for view in walk.views.values()]
        stored = dict(zip(views, thread_map(_stored, views), strict=True))
        with self.database.transaction(write=True) as sql:
            changes, cameras = sql.total_changes, set(self._cameras(sql))
            check_new_names(people, self._contents(sql).names if vet_names else people)
            for name, walks in people.items():
                sql.execute("INSERT OR IGNORE INTO people (name) VALUES (?)", (name,))
                for given in walks:
                    walk = for_enrolment(given, cameras)
                    cameras |= set(walk.cameras)
                    holders = [_holders(sql, *view) for view in walk.views.items()]
                    is_new = not all(name in own for own in holders)
                    if anyone := set[str]().union(*holders):
                        repeats.append(Repeat(name, given, min(anyone) if is_new else name, is_new))
                    if is_new:
                        _insert_walk(sql, name, walk, stored)
            if sql.total_changes > changes:
                mark_changed(sql)
        return repeats

    def owner(self, walk_id: int) -> str:
        """Whose walk it is."""
        with self.database.transaction() as sql:
            return owner_of(sql, walk_id, self.database.label)

    def not_enrolled(self, name: str) -> GalleryError:
        """The error for a name that is not here."""
        alike = difflib.get_close_matches(name, self.contents().names, n=1)
        hint = f" Did you mean {alike[0]!r}?" if alike else ""
        return GalleryError(f"{self.database.label} has nobody called {name!r}.{hint}")

    def damaged(self, detail: object) -> GalleryError:
        """The error for contents that make no sense."""
        return self.database.damaged(detail)

    def changed(self) -> GalleryChangedError:
        """The error for a change that came between two reads."""
        return GalleryChangedError(f"{self.database.label} is damaged, or keeps changing.")

    def cache(self, key: str, camera: str | None) -> StoredTemplates:
        """Where one basis and its templates are kept."""
        return StoredTemplates(self.database, self.views, key, camera)

    def everyone(self) -> tuple[Contents, list[list[Walk]]]:
        """Everyone's walks, and the state that they were read from."""
        with self.database.transaction() as sql:
            contents, rows = self._contents(sql), _views(sql).fetchall()
        people = self._unpacked(rows)
        if tuple(people) != contents.names:
            raise self.damaged("people and walks do not match")
        return contents, list(people.values())

    def walks(self, name: str) -> list[Walk]:
        """One person's walks; none if they are not enrolled."""
        with self.database.transaction() as sql:
            rows = _views(sql, "name = ?", name).fetchall()
        return self._unpacked(rows).get(name, [])

    def views(self, person: int, camera: str | None) -> Views:
        """What one camera has of the person with that id; what all have, if it is None."""
        query = """
            SELECT views.rowid FROM walks JOIN views ON walk = walks.id
            WHERE person = ? AND camera = coalesce(?, camera) ORDER BY walk, camera
        """
        with self.database.transaction() as sql:
            every = [number for (number,) in sql.execute(query, (person, camera))]
            chosen = ", ".join(map(str, in_use(every)))
            rows = _views(sql, f"views.rowid IN ({chosen})").fetchall()
        walks = (walk for own in self._unpacked(rows).values() for walk in own)
        return Views([view for walk in walks for view in walk.views.values()], len(every))

    def segmenters(self, person: int) -> set[str]:
        """Those behind the walks of the person with that id, counted as by `segmenter`."""
        with self.database.transaction() as sql:
            query = f"""
                SELECT DISTINCT coalesce(segmenter, ?)
                FROM walks JOIN {_details(sql)} ON walk = walks.id WHERE person = ?
            """
            return {segmenter for (segmenter,) in sql.execute(query, (SCENE, person))}

    def fingerprints(self, name: str) -> list[bytes]:
        """Of each of a person's recordings."""
        with self.database.transaction() as sql:
            rows = sql.execute(_select_views("CAST(fingerprint AS BLOB)", "name = ?"), (name,))
            return [row[2] for row in rows]

    def background(self, held: Background | None = None) -> Background | None:
        """The gallery's, if it has one. If that is `held`, it is not read again."""
        with self.database.transaction() as sql:
            row = (
                has_table(sql, "background")
                and sql.execute("SELECT tag FROM background").fetchone()
            )
            if not row or (held and held.tag == row[0]):
                return held if row else None
            (packed,) = sql.execute("SELECT CAST(arrays AS BLOB) FROM background").fetchone()
        if hashlib.sha256(packed).digest() != row[0]:
            raise self.damaged("its background fails its checksum")
        try:
            return Background.unpack(packed)
        except InputError as error:
            raise GalleryError(f"{self.database.label}: {error}") from error

    def set_background(self, background: Background | None) -> None:
        """Replace the background. The one that it has already leaves the file untouched."""
        with suppress(GalleryError):
            if getattr(self.background(), "tag", None) == (background and background.tag):
                return
        with self.database.transaction(write=True) as sql:
            sql.execute("DELETE FROM background")
            drop_shared(sql)
            if background:
                sql.execute(
                    "INSERT INTO background VALUES (?, ?)", (background.tag, background.packed)
                )
            mark_changed(sql)
        if not background:
            self.database.compact()

    def _unpacked(self, rows: list[Any]) -> dict[str, list[Walk]]:
        people: dict[str, list[Walk]] = {}
        try:
            for details, group in groupby(rows, key=lambda row: row[:5]):
                name, number, segmenter, source, enrolled_s = details
                date = None if enrolled_s is None else datetime.fromtimestamp(enrolled_s, UTC)
                views = [row[5:] for row in group]
                frames = {camera: blobs.unpack_silhouettes(blob, n) for camera, n, _, blob in views}
                offsets = {camera: float(s) for camera, _, s, _ in views if s is not None}
                walk = Walk(
                    frames, offsets, str(source or ""), segmenter=segmenter, id=number, date=date
                )
                people.setdefault(name, []).append(walk)
        except (ValueError, TypeError, OverflowError, OSError) as error:
            raise self.damaged(error) from error
        return people

    def model(self, key: str) -> tuple[Contents, Arrays | None]:
        """A kept model, if there is one, and the state that it was fitted on."""
        with self.database.transaction() as sql:
            query, contents = "SELECT arrays FROM models WHERE method = ?", self._contents(sql)
            row = sql.execute(query, (f"{MODEL_VERSION}:{key}",)).fetchone()
        try:
            return contents, None if row is None else unpack_arrays(row[0])
        except ValueError as error:
            raise self.damaged(error) from error

    def keep_model(self, key: str, arrays: Callable[[], Arrays], revision: int) -> None:
        """Keep a model in the file, unless the gallery changed while it was being fitted."""
        if not self.database.is_file:
            return
        row = f"{MODEL_VERSION}:{key}", pack_arrays(arrays())
        # A read-only file or a full disk must not stop an answer: the model can be fitted again.
        with suppress(GalleryError, OverflowError), self.database.transaction(write=True) as sql:
            if self._revision(sql) == revision:
                sql.execute("INSERT OR REPLACE INTO models VALUES (?, ?)", row)

    def _revision(self, sql: sqlite3.Connection) -> int:
        row = sql.execute("SELECT revision FROM state").fetchone()
        if row is None:
            raise self.damaged("its revision is missing")
        return row[0]

    def _contents(self, sql: sqlite3.Connection) -> Contents:
        both = tuple(chain.from_iterable(sql.execute("SELECT name, id FROM people ORDER BY name")))
        return Contents(self._revision(sql), self._texts(both[::2]), self._cameras(sql), both[1::2])

    def _cameras(self, sql: sqlite3.Connection) -> tuple[str, ...]:
        rows = sql.execute("SELECT DISTINCT camera FROM views ORDER BY camera")
        return self._texts(tuple(chain.from_iterable(rows)))

    def _texts(self, texts: tuple[str, ...]) -> tuple[str, ...]:
        if set(map(type, texts)) - {str}:
            raise self.damaged("a name is not text")
        return texts


def _select_views(columns: str, condition: str = "1") -> str:
    return f"""
        SELECT name, walk, {columns}
        FROM people JOIN walks ON person = people.id JOIN views ON walk = walks.id
        WHERE {condition} ORDER BY name, walk, camera
    """


def _views(sql: sqlite3.Connection, condition: str = "1", *values: object) -> sqlite3.Cursor:
    query = f"""
        SELECT name, walk, segmenter, source, enrolled_s, camera, frames, offset_s, silhouettes
        FROM people JOIN walks ON person = people.id JOIN views ON views.walk = walks.id
        LEFT JOIN {_details(sql)} USING (walk)
        WHERE {condition} ORDER BY name, walk, camera
    """
    return sql.execute(query, values)


def _details(sql: sqlite3.Connection) -> str:
    """That table or, before format 4, what it would hold."""
    unknown = "(SELECT id walk, NULL segmenter, NULL source, NULL enrolled_s FROM walks)"
    return "details" if has_table(sql, "details") else unknown


def _holders(sql: sqlite3.Connection, camera: str, view: Silhouettes) -> set[str]:
    query = _select_views("camera", "camera = ? AND fingerprint = ?")
    return {row[0] for row in sql.execute(query, (camera, fingerprint(view)))}


def _stored(view: Silhouettes) -> tuple[bytes, ...]:
    return fingerprint(view), sketch(view).tobytes(), blobs.pack_silhouettes(view)


def _insert_walk(
    sql: sqlite3.Connection, name: str, walk: Walk, stored: Mapping[Silhouettes, tuple[bytes, ...]]
) -> None:
    highest = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'details'"
    row = sql.execute(
        f"INSERT INTO walks SELECT ({highest}) + 1, id, ? FROM people WHERE name = ?",
        (walk.origin, name),
    )
    source = walk.source.encode(errors="backslashreplace").decode()
    details = row.lastrowid, walk.segmenter, source, time.time()
    sql.execute("INSERT INTO details VALUES (?, ?, ?, ?)", details)
    for camera, view in walk.views.items():
        sql.execute(
            "INSERT INTO views VALUES (?, ?, ?, ?, ?, ?, ?)",
            (row.lastrowid, camera, len(view), walk.offsets_s.get(camera), *stored[view]),
        )
