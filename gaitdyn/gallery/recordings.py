"""Finds recordings in a gallery by their pixels, and takes them out again."""

from collections.abc import Collection
from typing import NamedTuple

from gaitdyn.gallery import corrections
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.impostors import read_impostors, write_impostors
from gaitdyn.silhouettes.summaries import fingerprint


class Holder(NamedTuple):
    """The enrolled walk that has a recording, and whose it is."""

    walk_id: int
    name: str


def holders(database: Database, fingerprints: Collection[bytes]) -> dict[bytes, Holder]:
    """For each of the recordings that is enrolled."""
    # The cameras let the index answer.
    query = """
        SELECT walk, name FROM views JOIN walks ON walk = walks.id JOIN people ON person = people.id
        WHERE camera = ? AND fingerprint = ?
    """
    with database.transaction() as sql:
        cameras = [camera for (camera,) in sql.execute("SELECT DISTINCT camera FROM views")]
        return {
            own: Holder(*row)
            for own in fingerprints
            for camera in cameras
            for row in sql.execute(query, (camera, own))
        }


def withdraw(database: Database, fingerprints: Collection[bytes]) -> None:
    """Take them from their people. Kept passages stay."""
    for holder in set(holders(database, fingerprints).values()):
        corrections.remove_walk(database, holder.walk_id)


def withdraw_from_calibration(database: Database, fingerprints: Collection[bytes]) -> None:
    """Drop the calibration walks that have any of them."""
    impostors = read_impostors(database)[0]
    others = [
        each
        for each in impostors
        if not any(fingerprint(view) in fingerprints for view in each.read().views.values())
    ]
    if len(others) < len(impostors):
        write_impostors(database, others, None)
