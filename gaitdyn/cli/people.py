"""`gaitdyn list` and `gaitdyn remove`."""

from dataclasses import asdict
from pathlib import Path

import click

from gaitdyn.cli import options
from gaitdyn.gallery import Gallery

_CALIBRATION = "(calibration)"


@click.command("list", short_help="Show who is enrolled.")
@options.gallery_argument
@options.json_option
def list_people(gallery_path: Path, as_json: bool) -> None:
    """Show who is in GALLERY, with their walks and cameras, and then any calibration walks."""
    with Gallery(gallery_path, create=False) as gallery:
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


@click.command(short_help="Erase a person from a gallery.")
@options.gallery_argument
@click.argument("name")
@options.json_option
def remove(gallery_path: Path, name: str, as_json: bool) -> None:
    """Erase NAME from GALLERY, with every model that learned from them."""
    with Gallery(gallery_path, create=False) as gallery:
        gallery.remove(name)
    if as_json:
        options.print_json({"removed": name})
    else:
        click.echo(f"Removed {name}")
