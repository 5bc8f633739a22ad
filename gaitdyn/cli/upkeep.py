"""The commands that look after a gallery: `list`, `check`, and those that correct or copy it."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from gaitdyn.base.names import camera_label, clean_name, command_line
from gaitdyn.cli import erasures, options
from gaitdyn.errors import GaitWarning, GalleryError
from gaitdyn.gallery import Check, Gallery, Look, UnfinishedError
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


@click.command(short_help="Find wrong walks, and people who are confused.")
@options.gallery_argument
@options.false_name_option
@options.json_option
def check(gallery_path: Path, false_name_rate: float, as_json: bool) -> None:
    """Leave each walk of GALLERY out in turn, and see what it is taken for. Nothing is changed."""
    with Gallery(gallery_path, false_name_rate=false_name_rate, create=False) as gallery:
        found = gallery.check()
    if as_json:
        return options.print_json(asdict(found))
    named = sum(person.named for person in found.people)
    click.echo(
        f"Left out in turn, {named} of {options.counted(len(found.walks), 'walk')} would be named:"
    )
    width = max(len(person.name) for person in found.people)
    for person in found.people:
        more = "  needs more walks" * person.needs_more_walks
        click.echo(f"  {person.name:{width}}  {person.named} of {person.walks}{more}")
    findings = {heading: lines for heading, lines in _findings(found, str(gallery_path)) if lines}
    for heading, lines in findings.items():
        click.echo("\n".join(["", f"{heading}:", *(f"  {line}" for line in lines)]))
    if not findings:
        click.echo("\nNo walk looks wrong or poor, and nobody is easily confused.")


def _findings(found: Check, gallery: str) -> list[tuple[str, list[str]]]:
    wrong, poor, one, confused = [], [], [], []
    for walk in found.walks:
        which = f"Walk {walk.id} of {walk.name}" + f" ({walk.source})" * bool(walk.source)
        if walk.belongs_to:
            mend = command_line("move", gallery, str(walk.id), walk.belongs_to)
        else:
            mend = command_line(f"remove --walk {walk.id}", gallery)
        if walk.wrong:
            wrong += [f"{which}: {walk.wrong}.", f"    {mend}"]
        elif walk.poor:
            poor.append(f"{which}: {walk.poor}.")
    for pair in found.pairs:
        if pair.are_one:
            merge = command_line("rename", gallery, *pair.names[::-1])
            one += [f"{' and '.join(pair.names)}. To merge them:", f"    {merge}"]
        else:
            confused.append(f"{' and '.join(pair.names)}: enrol more walks of both.")
    return [
        ("Walks that look wrong", wrong),
        ("Poor walks", poor),
        ("Two names that seem to be one person", one),
        ("People who are easily confused", confused),
    ]


@click.command(short_help="Erase a person, or one walk, from a gallery.")
@options.gallery_argument
@click.argument("name", required=False)
@click.option("--walk", "walk_id", metavar="ID", type=int, help="Erase only this walk.")
@click.option(
    "--forget-folder",
    "lost_folder",
    metavar="FOLDER",
    type=click.Path(path_type=Path),
    help="Stop looking for a folder of kept passages that is gone for good.",
)
@options.json_option
def remove(
    gallery_path: Path,
    name: str | None,
    walk_id: int | None,
    lost_folder: Path | None,
    as_json: bool,
) -> None:
    """Erase NAME from GALLERY, with every model and kept passage that may show them.

    If it is interrupted or fails, run it again. Any other command on GALLERY also finishes it.
    """
    if name is None and walk_id is None and lost_folder is None:
        raise click.UsageError("give NAME, or --walk ID.")
    record: dict[str, object] = {}
    lines = []
    with Gallery(gallery_path, create=False, finish_jobs=False) as gallery:
        if walk_id is not None and name and walk_id not in [w.id for w in gallery.walks(name)]:
            raise click.UsageError(f"walk {walk_id} is not {name}'s.")
        if lost_folder is not None:
            gallery.forget_folder(lost_folder)
            record["forgotten"] = str(lost_folder)
            lines.append(f"Forgot {lost_folder}")
        erasure = failure = None
        try:
            if walk_id is not None:
                record["removed_walk"] = walk_id
                lines.append(f"Removed walk {walk_id}")
                gallery.finish_jobs()
                erasure = gallery.remove_walk(walk_id)
            elif name is not None:
                record["removed"] = name
                erasure = gallery.remove(name)
            else:
                gallery.finish_jobs()
        except UnfinishedError as error:
            erasure, failure = error.erasure, error
    if erasure:
        record |= erasures.as_record(erasure)
        lines += erasures.as_lines(erasure, str(gallery_path))
    _say(record, "\n".join(lines), as_json)
    if failure:
        raise failure


@click.command(short_help="File a walk under another name.")
@options.gallery_argument
@click.argument("walk_id", metavar="ID", type=int)
@click.argument("name")
@options.json_option
def move(gallery_path: Path, walk_id: int, name: str, as_json: bool) -> None:
    """Give the walk ID to NAME, who may be new. gaitdyn list GALLERY NAME shows the ids."""
    with Gallery(gallery_path, create=False) as gallery:
        gallery.move_walk(walk_id, name)
    _say({"moved": walk_id, "to": name}, f"Moved walk {walk_id} to {name}", as_json)


@click.command(short_help="Rename a person or a camera, or merge two people.")
@options.gallery_argument
@click.argument("old")
@click.argument("new")
@click.option("--camera", is_flag=True, help='OLD and NEW are cameras. The unnamed one is "".')
@options.json_option
def rename(gallery_path: Path, old: str, new: str, camera: bool, as_json: bool) -> None:
    """Call OLD by the name NEW. If someone has that name, the two become one person."""
    with Gallery(gallery_path, create=False, finish_jobs=False) as gallery:
        are_both_enrolled = not camera and old in gallery and new in gallery
        merges = are_both_enrolled and clean_name(old, "person") != clean_name(new, "person")
        (gallery.rename_camera if camera else gallery.rename)(old, new)
    text = f"Merged {old} into {new}" if merges else f"Renamed {camera_label(old)} to {new}"
    _say({"renamed": old, "to": new, "merged": merges}, text, as_json)


@click.command(short_help="Copy a gallery, even while it is in use.")
@options.gallery_argument
@click.argument("target", type=click.Path(path_type=Path))
@click.option("--force", is_flag=True, help="Replace TARGET if it exists.")
@options.json_option
def backup(gallery_path: Path, target: Path, force: bool, as_json: bool) -> None:
    """Write GALLERY, as it is at one moment, to TARGET. The copy is a gallery itself."""
    with Gallery(gallery_path, create=False) as gallery:
        gallery.backup(target, overwrite=force)
    _say({"backup": str(target)}, f"Backed up to {target}", as_json)


def _say(record: dict[str, object], text: str, as_json: bool) -> None:
    if as_json:
        options.print_json(record)
    else:
        click.echo(text)
