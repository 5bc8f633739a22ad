"""The commands for a new install: `demo` and `fetch-model`."""

from pathlib import Path

import click
import cv2

from gaitdyn.base.arrays import ByteArray
from gaitdyn.base.progress import progress
from gaitdyn.cli import options
from gaitdyn.cli.demo_site import serve_demo
from gaitdyn.gallery import Gallery
from gaitdyn.segmenters import person
from gaitdyn.segmenters.person.files import INSTALL_EXTRA, RUNTIME_NEEDS, has_runtime
from gaitdyn.synthetic import Person, render_walk
from gaitdyn.walk import Walk

_NAMES = ("Ada", "Ben", "Chen", "Dara", "Emil")
_ENROLLED_TAKES = 3
_OUTFITS = ("as enrolled", "with a bag", "in a coat")


@click.command(short_help="Enrol and identify synthetic walkers, and draw the stages.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="gaitdyn-demo.png",
    show_default=True,
    help="The picture to save.",
)
@click.option(
    "--recordings",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also save the walks in this new folder, to try the other commands on.",
)
@click.option(
    "--serve", is_flag=True, help="Instead, try the page of gaitdyn serve on synthetic walkers."
)
@options.json_option
def demo(out: Path, recordings: Path | None, serve: bool, as_json: bool) -> None:
    """Enrol five synthetic people from two cameras, and name a new walk of each."""
    if serve:
        return serve_demo(as_json)
    from gaitdyn.plots.demo import draw_demo

    if recordings is not None:
        recordings.mkdir(parents=True)

    def record(name: str, take: int, outfit: str, folder: str) -> Walk:
        masks = _film(Person.random(_NAMES.index(name)), take, outfit)
        if recordings is not None:
            _save(masks, recordings / folder)
        return Walk.from_masks(masks)

    gallery = Gallery()
    for name in progress(_NAMES, "enrolling"):
        for take in range(1, _ENROLLED_TAKES + 1):
            gallery.enroll(name, record(name, take, _OUTFITS[0], f"known/{name}/walk{take}"))

    outfits = {name: _OUTFITS[index % len(_OUTFITS)] for index, name in enumerate(_NAMES)}
    probes = {name: record(name, 0, outfit, f"new/{name}") for name, outfit in outfits.items()}
    named = {name: gallery.identify(walk).name for name, walk in probes.items()}
    draw_demo(gallery, probes[_NAMES[0]], _NAMES[0], out)

    if as_json:
        options.print_json([{"walker": n, "outfit": outfits[n], "name": named[n]} for n in _NAMES])
    else:
        for name in _NAMES:
            click.echo(f"{name + ' ' + outfits[name]:18} is named {named[name] or 'unknown'}")
        click.echo(f"{sum(named[name] == name for name in _NAMES)} of {len(_NAMES)} right")
    click.echo(f"Saved {out}", err=True)


def _film(person: Person, take: int, outfit: str) -> dict[str, ByteArray]:
    """Two cameras at right angles, of which the second starts late."""
    bag, coat = outfit == _OUTFITS[1], outfit == _OUTFITS[2]
    return {
        camera: render_walk(person, view, take=take, start_s=start_s, bag=bag, coat=coat, noise=0.3)
        for camera, view, start_s in (("side", 90, 0.0), ("front", 0, 0.2))
    }


def _save(masks: dict[str, ByteArray], folder: Path) -> None:
    for camera, frames in masks.items():
        (folder / camera).mkdir(parents=True)
        for number, frame in enumerate(frames, start=1):
            (folder / camera / f"{number:03}.png").write_bytes(cv2.imencode(".png", frame)[1].data)


@click.command("fetch-model", short_help="Get the person model's files.")
@click.option(
    "--from",
    "source",
    metavar="FOLDER",
    type=click.Path(path_type=Path),
    help="Take them from a folder with the two files or their wheel, and download nothing.",
)
@options.json_option
def fetch_model(source: Path | None, as_json: bool) -> None:
    """Put the person model into your cache, for --segmenter person.

    It is Google's BlazePose, under the Apache License 2.0. pip downloads its makers' wheel
    (36 MB) from your package index. Two files are kept, once their hashes are checked.
    """
    folder = person.fetch_model(source)
    if as_json:
        options.print_json({"folder": str(folder)})
    else:
        click.echo(f"The person model is in {folder}")
    if not has_runtime():
        click.echo(f"To run it, install the extra too: {INSTALL_EXTRA}\n{RUNTIME_NEEDS}", err=True)
