"""Folders of kept passages, which a gallery knows of so that it can erase people from them."""

import os
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.schema import has_table
from gaitdyn.sources.passage_files import SUFFIX, Facts, read_facts, read_passage, write_passage
from gaitdyn.walk import Walk

Value = TypeVar("Value")

DEFAULT_DAYS, DAY_S = 7.0, 86_400

#: Where `gaitdyn review` writes its page. It holds pictures, so it goes when any passage does.
PAGE = "review.html"


def register(database: Database, folder: Path) -> None:
    """Remember a folder."""
    if folder not in folders(database):
        with database.transaction(write=True) as sql:
            sql.execute("INSERT OR IGNORE INTO kept_in VALUES (?)", (os.fsencode(folder),))


def folders(database: Database) -> list[Path]:
    """Every folder that passages were kept in."""
    with database.transaction() as sql:
        query = "SELECT CAST(folder AS BLOB) FROM kept_in WHERE folder NOT NULL"
        rows = sql.execute(query).fetchall() if has_table(sql, "kept_in") else []
    return [Path(os.fsdecode(folder)) for (folder,) in rows]


def passages_in(folder: Path) -> Iterator[tuple[Path, Facts]]:
    """In the order of their time. One that cannot be read gives a warning."""
    for path in sorted(folder.glob(f"*{SUFFIX}")):
        try:
            yield path, read_facts(path)
        except InputError as error:
            if path.exists():
                warnings.warn(str(error), GaitWarning, stacklevel=2)


def answered_by(gallery: Path | None, folder: Path) -> Iterator[tuple[Path, Facts]]:
    """The passages but those of another gallery that still exists, such as a backup's original."""
    own = str(gallery.resolve()) if gallery else ""
    for path, facts in passages_in(folder):
        if facts.gallery in (own, "") or not os.path.exists(facts.gallery):  # noqa: PTH110
            yield path, facts


def erase(folder: Path, passages: Sequence[Path]) -> None:
    """Delete some passages, and the page that may show them."""
    for path in [*passages, folder / PAGE] if passages else ():
        path.unlink(missing_ok=True)


def erase_expired(folder: Path) -> None:
    """Delete the passages whose time is up. Damaged ones and drafts go after the usual time."""
    now_s, expired = time.time(), []
    for path in [*folder.glob(f"*{SUFFIX}"), *folder.glob(f".draft-*/draft{SUFFIX}")]:
        with suppress(FileNotFoundError):
            expires_s = path.stat().st_mtime + DEFAULT_DAYS * DAY_S
            with suppress(InputError):
                expires_s = read_facts(path).expires_s
            expired += [path] * (expires_s <= now_s)
    erase(folder, expired)


def rename_person(gallery: Path | None, old: str, new: str, folder: Path) -> None:
    """So that their passages still go when they are removed."""
    for path, facts in answered_by(gallery, folder):
        if facts.name == old:
            write_passage(path, replace(facts, name=new), read_passage(path))


def rename_camera(gallery: Path | None, old: str, new: str, folder: Path) -> None:
    """So that enrolling a passage does not bring the old name back."""

    def renamed(by_camera: Mapping[str, Value]) -> dict[str, Value]:
        return {new if camera == old else camera: each for camera, each in by_camera.items()}

    for path, facts in answered_by(gallery, folder):
        walk = read_passage(path)
        if old in walk.views and new not in walk.views:
            changes = renamed(walk.views), renamed(walk.offsets_s)
            walk = Walk(*changes, segmenter=walk.segmenter, snapshots=renamed(walk.snapshots))
            write_passage(path, facts, walk)
