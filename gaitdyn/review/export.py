"""Writes kept passages as one HTML file, which needs no server and runs no script."""

from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from gaitdyn.base.paths import Source, as_path, named_errors
from gaitdyn.errors import GalleryError, InputError
from gaitdyn.gallery import kept
from gaitdyn.gallery.finishing import finish_jobs_in
from gaitdyn.pictures.strips import data_uri
from gaitdyn.review import rendering
from gaitdyn.review.sheet import Sheet, groups_of
from gaitdyn.review.visits import Visit, Visits, open_if_possible
from gaitdyn.sources.passage_files import read_passage

# The passages of one person that have pictures: their best.
_MOST_SHOWN = 8


def write_review(folder: Source, output: Source | None = None) -> tuple[Path, Sheet]:
    """Write the page, by default into the folder, and return its path and whom it shows."""
    root = as_path(folder)
    if not root.is_dir():
        raise InputError(f"{root}: no such folder. Give the one that --keep named.")
    target = root / kept.PAGE if output is None else as_path(output)
    if target.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{target}: the page's name must end in .html.")
    with named_errors(root):
        finish_jobs_in(root)
    # A running `watch` erases what expires meanwhile, but only every ten minutes.
    with suppress(InputError):
        return target, _write(root, target)
    return target, kept.despite_erasures(lambda: _write(root, target))


def _write(root: Path, target: Path) -> Sheet:
    with named_errors(root):
        kept.erase_expired(root)
    opened = cache(open_if_possible)

    @cache
    def member_picture(gallery_path: str, name: str, cameras: str) -> str | None:
        if (gallery := opened(gallery_path)) is not None:
            with suppress(GalleryError):
                return data_uri(rendering.member_png(gallery, name, cameras), "png")
        return None

    with kept.writing_page(root, target) as draft:
        folder = Visits(root.resolve(), lambda facts: opened(facts.gallery))
        visits = folder.read(folder.ids())
        sheet = Sheet(visits, groups_of(visits))
        parts = rendering.template("passages.html").generate(
            sheet=sheet,
            most_shown=_MOST_SHOWN,
            stylesheet=rendering.stylesheet(),
            written=datetime.now(),
            snapshot=_snapshot,
            silhouettes=_silhouettes,
            member_picture=lambda name, visit: member_picture(
                visit.facts.gallery, name, visit.facts.cameras
            ),
        )
        with draft.open("w", encoding="utf-8", errors="backslashreplace") as page:
            page.writelines(parts)
    return sheet


def _snapshot(visit: Visit) -> str:
    return data_uri(rendering.snapshot_jpeg(visit.path) or b"", "jpeg")


def _silhouettes(visit: Visit) -> str:
    return data_uri(rendering.silhouettes_png(read_passage(visit.path)), "png")
