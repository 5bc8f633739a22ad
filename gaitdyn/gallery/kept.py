"""Folders of kept passages, which a gallery knows of so that it can erase people from them."""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gaitdyn.capture.passage_files import SUFFIX, Facts, read_facts, read_passage, write_passage
from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.schema import has_table, migrate

#: Where `gaitdyn review` writes its page. It holds pictures, so it goes when any passage does.
PAGE = "review.html"


def register(database: Database, folder: Path) -> None:
    """Remember a folder."""
    if folder not in folders(database):
        with database.transaction(write=True) as sql:
            migrate(sql, "kept_in")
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


def erase(folder: Path, is_meant: Callable[[Path, Facts], bool]) -> int:
    """Delete some passages, and count them."""
    meant = [path for path, facts in passages_in(folder) if is_meant(path, facts)]
    for path in [*meant, folder / PAGE] if meant else ():
        path.unlink(missing_ok=True)
    return len(meant)


def erase_expired(folder: Path) -> None:
    """Delete the passages whose time is up."""
    erase(folder, lambda _, facts: facts.expires_s <= time.time())


def rename(folder: Path, old: str, new: str) -> None:
    """So that they still go when their person is removed."""
    for path, facts in passages_in(folder):
        if facts.name == old:
            with suppress(FileNotFoundError):
                write_passage(path, replace(facts, name=new), read_passage(path))
