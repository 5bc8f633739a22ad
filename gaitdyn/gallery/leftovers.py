"""Kept passages with a name that the gallery lacks, as after restoring an earlier backup."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gaitdyn.base.names import UNNAMED
from gaitdyn.errors import GalleryError, InputError
from gaitdyn.gallery import jobs, kept
from gaitdyn.gallery.folders import read_folders
from gaitdyn.gallery.identities import identities_of
from gaitdyn.gallery.store import Store
from gaitdyn.matching.population import in_use
from gaitdyn.sources.passage_files import Facts, read_facts, read_passage


def record_removal(store: Store, name: str) -> bool:
    """Record a job that knows the person by their passages. False if none has that name."""
    database = store.database
    if not (theirs := dict(_passages_named(store, name))):
        return False
    identities = {identity for facts in theirs.values() for identity in facts.identities}
    members = store.contents().names
    with database.transaction() as sql:
        holders = [each for each in members if not identities.isdisjoint(identities_of(sql, each))]
    if holders:
        raise GalleryError(
            f"{database.label} has nobody called {name!r}. The kept passages with that name show "
            f"its member {holders[0]!r}, so remove that name."
        )
    walks = []
    for path in in_use(list(theirs)):
        with suppress(InputError):
            walks.append(read_passage(path))
    # No gallery takes the unnamed camera beside named ones.
    walks = [walk for walk in walks if UNNAMED not in walk.views] or walks
    with database.transaction(write=True) as sql:
        jobs.record_removal_of_passages(sql, name, sorted(identities), walks)
    return True


def _passages_named(store: Store, name: str) -> Iterator[tuple[Path, Facts]]:
    with store.database.transaction() as sql:
        folders = read_folders(sql)
    for folder in folders:
        with suppress(OSError):
            for path in kept.passage_paths(folder):
                with suppress(InputError):
                    if (facts := read_facts(path)).name == name:
                        yield path, facts
