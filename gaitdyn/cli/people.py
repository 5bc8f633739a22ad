"""`gaitdyn list`."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from gaitdyn.cli import options
from gaitdyn.errors import GaitWarning, GalleryError
from gaitdyn.gallery import Gallery, Look
from gaitdyn.pictures.strips import as_png_uri, as_text, strip
from gaitdyn.walk import Walk

_CALIBRATION = "(calibration)"


@click.command("list", short_help="Show who is enrolled, or one person's walks.")
@options.gallery_argument
@click.argument("name", required=False)
@options.json_option
def list_people(gallery_path: Path, name: str | None, as_json: bool) -> None:
    """Show who is in GALLERY, with their walks and cameras, and then any calibration walks.

    With NAME, show each of that person's walks: its id, quality, date, source and silhouettes.
    Then show their looks: the groups of walks that are alike, as in one outfit or room.
    """
    with Gallery(gallery_path, create=False) as gallery:
        if name is not None:
            return _list_walks(gallery.walks(name), _looks(gallery, name), as_json)
        rows = [asdict(person) for person in gallery.enrolments()]
        if kept := gallery.calibration:
            counts = {"walks": kept.walks, "frames": kept.frames, "cameras": kept.cameras}
            rows.append({"name": None, **counts, "calibration": True})
    if as_json:
        options.print_json(rows)
        return
    if not rows:
        click.echo(f"{gallery_path} is empty.", err=True)
    width = max((len(row["name"] or _CALIBRATION) for row in rows), default=0)
    for row in rows:
        counted = f"{options.counted(row['walks'], 'walk'):9} {row['frames']:5} frames"
        line = f"{row['name'] or _CALIBRATION:{width}}  {counted}  {', '.join(row['cameras'])}"
        click.echo(line.rstrip())


def _looks(gallery: Gallery, name: str) -> list[Look]:
    """Someone else's damaged walk must not keep this person's from being listed."""
    try:
        return gallery.looks(name)
    except GalleryError as error:
        warnings.warn(f"the looks cannot be shown: {error}", GaitWarning, stacklevel=1)
        return []


def _list_walks(walks: Sequence[Walk], looks: Sequence[Look], as_json: bool) -> None:
    pictures = [strip(walk.views[walk.cameras[0]]) for walk in walks]
    rows = [
        {
            "id": walk.id,
            "source": walk.source or None,
            "date": walk.date and walk.date.astimezone().isoformat(timespec="seconds"),
            "quality": round(walk.quality, 2),
            "frames": len(walk),
            "cameras": walk.cameras,
            "segmenter": walk.segmenter,
            "looks": [n for n, look in enumerate(looks, start=1) if walk.id in look.walks],
            "picture": as_png_uri(picture),
        }
        for walk, picture in zip(walks, pictures, strict=True)
    ]
    if as_json:
        return options.print_json(rows)
    can_draw = "utf" in (sys.stdout.encoding or "").lower()
    for walk, picture in zip(walks, pictures, strict=True):
        facts = [f"Walk {walk.id}", f"quality {walk.quality:.2f}", f"{len(walk)} frames"]
        facts += [f"enrolled {walk.date.astimezone():%Y-%m-%d %H:%M}"] if walk.date else []
        facts += [", ".join(walk.cameras), walk.source and f"{walk.source}, {walk.start_s:.1f} s"]
        click.echo("  ".join(filter(None, facts)))
        for line in as_text(picture) if can_draw else ():
            click.echo(f"  {line}")
    click.echo("\n".join(["", *options.described_looks(looks)]))
