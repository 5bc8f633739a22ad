"""The calibration walks in a gallery's file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from gaitdyn.gallery.database import Database
from gaitdyn.gallery.schema import has_table, mark_changed
from gaitdyn.gallery.template_cache import drop_outdated
from gaitdyn.matching.calibration import Impostor
from gaitdyn.silhouettes import blobs
from gaitdyn.walk import Walk


@dataclass(frozen=True)
class Calibration:
    """What a gallery has of people who are not enrolled.

    Attributes
    ----------
    people : int
        How many the walks seem to show. On poor masks, one person may count as several.
    left_out : tuple of str
        From `Gallery.calibrate`: for each walk left out, the member whom it seems to show.
    vouched_rate : float
        From `Gallery.calibrate`: the lowest false-name rate that the walks behind the threshold
        can confirm. It is 1 if they were too few to set one.
    """

    walks: int
    people: int
    frames: int
    cameras: tuple[str, ...]
    left_out: tuple[str, ...] = ()
    vouched_rate: float | None = None


def read_impostors(database: Database) -> tuple[list[Impostor], Calibration]:
    """The walks, in the order given, and their sum."""
    with database.transaction() as sql:
        query = "SELECT walk, person, camera, frames, silhouettes FROM impostors ORDER BY 1, 3"
        rows = sql.execute(query).fetchall() if has_table(sql, "impostors") else []
    if any(list(map(type, row)) != [int, int, str, int, bytes] for row in rows):
        raise database.damaged("a value has the wrong type")

    def read(views: Sequence[tuple[int, int, str, int, bytes]]) -> Walk:
        try:
            return Walk({c: blobs.unpack_silhouettes(blob, n) for _, _, c, n, blob in views})
        except ValueError as error:
            raise database.damaged(error) from error

    walks = [list(views) for _, views in groupby(rows, key=lambda row: row[0])]
    frames = sum(max(row[3] for row in views) for views in walks)
    people, cameras = ({row[column] for row in rows} for column in (1, 2))
    summary = Calibration(len(walks), len(people), frames, tuple(sorted(cameras)))
    return [Impostor(views[0][1], partial(read, views)) for views in walks], summary


def write_impostors(
    database: Database, impostors: Sequence[Impostor], revision: int | None
) -> bool:
    """Replace the walks, and erase what was fitted on them. False if `revision` is past."""
    rows = [
        (number, int(person), camera, len(view), blobs.pack_silhouettes(view))
        for number, (person, read) in enumerate(impostors)
        for camera, view in read().views.items()
    ]
    with database.transaction(write=True) as sql:
        if revision not in (None, sql.execute("SELECT revision FROM state").fetchone()[0]):
            return False
        sql.execute("DELETE FROM impostors")
        sql.executemany("INSERT INTO impostors VALUES (?, ?, ?, ?, ?)", rows)
        drop_outdated(sql)
        mark_changed(sql)
    return True
