"""`gaitdyn remove`, `move`, `rename` and `backup`."""

from pathlib import Path

import click

from gaitdyn.cli import options
from gaitdyn.gallery import Gallery
from gaitdyn.names import camera_label, clean_name


@click.command(short_help="Erase a person, or one walk, from a gallery.")
@options.gallery_argument
@click.argument("name", required=False)
@click.option("--walk", "walk_id", metavar="ID", type=int, help="Erase only this walk.")
@options.json_option
def remove(gallery_path: Path, name: str | None, walk_id: int | None, as_json: bool) -> None:
    """Erase NAME from GALLERY, with their kept passages and every model that learned from them."""
    with Gallery(gallery_path, create=False) as gallery:
        if walk_id is not None:
            if name is not None and walk_id not in [walk.id for walk in gallery.walks(name)]:
                raise click.UsageError(f"walk {walk_id} is not {name}'s.")
            gallery.remove_walk(walk_id)
            _say({"removed_walk": walk_id}, f"Removed walk {walk_id}", as_json)
        elif name is not None:
            gallery.remove(name)
            _say({"removed": name}, f"Removed {name}", as_json)
        else:
            raise click.UsageError("give NAME, or --walk ID.")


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
    with Gallery(gallery_path, create=False) as gallery:
        merges = not camera and clean_name(new, "person") in gallery and old != new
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
