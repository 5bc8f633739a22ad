"""Writes kept passages as one HTML file, which needs no server and runs no script."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from gaitdyn.base.names import command_line
from gaitdyn.base.paths import Source, as_path, named_errors
from gaitdyn.errors import InputError
from gaitdyn.gallery import kept
from gaitdyn.gallery.finishing import finish_jobs_in
from gaitdyn.pictures.strips import as_png_uri, data_uri, strip
from gaitdyn.review.visits import Visit, Visitor, visitors_in
from gaitdyn.sources.passage_files import read_passage

# The passages of one person that have pictures, and that a command names: their best.
_MOST_SHOWN = 8


class Card(NamedTuple):
    """A passage with its pictures."""

    visit: Visit
    snapshot: str | None
    silhouettes: str


def write_review(folder: Source, output: Source | None = None) -> tuple[Path, list[Visitor]]:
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


def _write(root: Path, target: Path) -> list[Visitor]:
    with named_errors(root):
        kept.erase_expired(root)
    with kept.writing_page(root, target) as draft:
        return _render(root, draft)


def _render(root: Path, draft: Path) -> list[Visitor]:
    import jinja2

    visitors = visitors_in(root.resolve())
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    parts = template.generate(
        visitors=visitors,
        days=_days(visitors),
        cards=_cards,
        commands=_commands,
        written=datetime.now(),
    )
    with draft.open("w", encoding="utf-8", errors="backslashreplace") as page:
        page.writelines(parts)
    return visitors


def _days(visitors: Sequence[Visitor]) -> list[tuple[date, list[tuple[Visit, int]]]]:
    """The latest day first, each with its passages and the places of their visitors."""
    days = defaultdict(list)
    for place, visitor in enumerate(visitors):
        for visit in visitor.visits:
            days[visit.time.date()].append((visit, place))
    by_time = (
        (day, sorted(own, key=lambda each: each[0].facts.time_s)) for day, own in days.items()
    )
    return sorted(by_time, reverse=True)


def _best(visitor: Visitor) -> list[Visit]:
    best = sorted(visitor.visits, key=lambda each: (-each.quality, -each.facts.time_s))[
        :_MOST_SHOWN
    ]
    return sorted(best, key=lambda visit: visit.facts.time_s)


def _cards(visitor: Visitor) -> list[Card]:
    cards = []
    for visit in _best(visitor):
        walk = read_passage(visit.path)
        snapshot = next((data_uri(each, "jpeg") for each in walk.snapshots.values()), None)
        cards.append(Card(visit, snapshot, as_png_uri(strip(walk.views[walk.cameras[0]], 3))))
    return cards


def _commands(visitor: Visitor) -> dict[str, str]:
    """For the passages that are shown, so that nobody enrols what they have not seen."""
    gallery = visitor.visits[-1].facts.gallery or "GALLERY"
    paths = [str(visit.path) for visit in _best(visitor)]
    # A name of the group's own: a number would add next week's first visitor to this week's.
    name = visitor.now_named or f"visitor-{visitor.visits[0].path.stem[-8:]}"
    commands = {"enrol": command_line("enroll", gallery, name, *paths)}
    if not visitor.now_named:
        commands["calibrate"] = command_line("calibrate", gallery, *paths)
    return commands
