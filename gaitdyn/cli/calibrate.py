"""`gaitdyn calibrate`."""

import warnings
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from gaitdyn.capture import iter_walks
from gaitdyn.cli import options
from gaitdyn.cli.reading import Reading, reading_options, with_segmenter
from gaitdyn.errors import GaitWarning, NoWalkError
from gaitdyn.gallery import Gallery
from gaitdyn.limits import check_calibration_walks
from gaitdyn.progress import progress
from gaitdyn.walk import Walk


@click.command(short_help="Set a gallery's threshold by walks of strangers.")
@options.gallery_argument
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option("--erase", is_flag=True, help="Erase the calibration and its walks.")
@reading_options
@options.json_option
def calibrate(
    gallery_path: Path,
    sources: tuple[str, ...],
    erase: bool,
    reading: Reading,
    as_json: bool,
) -> None:
    """Add walks of people who are not enrolled to GALLERY's calibration.

    A SOURCE is PATH or CAMERA=PATH, and may show any number of people. They need no names. Their
    silhouettes are stored until --erase.
    """
    if erase == bool(sources):
        raise click.UsageError("give either SOURCE or --erase.")
    with Gallery(gallery_path, create=False) as gallery:
        if erase:
            count = kept.walks if (kept := gallery.calibration) else 0
            gallery.erase_calibration()
            text = f"Erased {options.counted(count, 'calibration walk')}"
            return options.print_json({"erased": count}) if as_json else click.echo(text)
        walks = []
        for walk in _walks(sources, with_segmenter(reading, gallery)):
            walks.append(walk)
            check_calibration_walks(len(walks))
        if not walks:
            raise NoWalkError("no source shows a walk.")
        done = gallery.calibrate(walks)
    if as_json:
        options.print_json(asdict(done))
    elif done.vouched_rate == 1 and done.walks:
        stored = options.counted(done.walks, "walk")
        click.echo(
            f"Stored {stored}: too few that can be compared to vouch for any rate. Add more."
        )
    elif done.walks:
        click.echo(f"Calibrated on {options.counted(done.walks, 'walk')}")
        click.echo(f"They can vouch for a false-name rate of {done.vouched_rate:.1%} or more.")
    else:
        click.echo("Not calibrated: every walk shows a member.")


def _walks(sources: tuple[str, ...], reading: Reading) -> Iterator[Walk]:
    for recording in progress(options.recordings(sources), "reading"):
        try:
            yield from iter_walks(recording, **reading)
        except NoWalkError as error:
            warnings.warn(str(error), GaitWarning, stacklevel=1)
