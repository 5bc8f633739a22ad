"""The commands that add walks to a gallery: `enroll` and `calibrate`."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from functools import cache
from pathlib import Path

import click

from gaitdyn.base.jobs import cluster
from gaitdyn.base.limits import check_calibration_walks
from gaitdyn.base.names import clean_name
from gaitdyn.base.progress import progress
from gaitdyn.capture import iter_walks
from gaitdyn.cli import options
from gaitdyn.cli.reading import Reading, reading_options, with_segmenter
from gaitdyn.crossview import Background
from gaitdyn.errors import GaitWarning, InputError, NoWalkError, warned
from gaitdyn.gallery import Gallery
from gaitdyn.gallery.bulk import BulkEnrolment, enroll_tree, way_out
from gaitdyn.gallery.enrolling import Passages, read_for_enrolment
from gaitdyn.sources.options import Options
from gaitdyn.walk import Walk, by_camera


@click.command(short_help="Add a person's walks to a gallery.")
@options.gallery_argument
@click.argument("name", required=False)
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option(
    "--from",
    "root",
    type=click.Path(path_type=Path),
    help="Enrol everyone in a folder laid out as person/walk[/camera].",
)
@click.option(
    "--passage",
    "passages",
    metavar="N|all",
    multiple=True,
    help="Enrol only this passage, counted from 1, or all, whoever they seem to show.",
)
@click.option(
    "--force",
    is_flag=True,
    help="Enrol walks that seem to be other people's too. With NAME, it implies --passage all.",
)
@options.background_option
@reading_options
@options.jobs_options
@options.json_option
def enroll(
    gallery_path: Path,
    name: str | None,
    sources: tuple[str, ...],
    root: Path | None,
    passages: tuple[str, ...],
    force: bool,
    background: Path | None,
    reading: Reading,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Add walks of NAME to GALLERY, which is created if need be.

    A SOURCE is PATH or CAMERA=PATH. If any of them is unusable, nothing is enrolled. So too
    if a recording seems to show several people, until --passage says which is meant; and
    if the walks are clearly several people's or someone else's, without --force.

    With --from, an unusable recording is reported and the others are enrolled. Running it again
    continues where it stopped.

    --background lets the gallery recognize people from other views. The gallery keeps a copy, so
    give it once: with an enrolment, or alone.
    """
    trained = None if background is None else Background.load(background)
    if trained and root is None and name is None:
        _attach(trained, gallery_path)
        return _report(BulkEnrolment(), as_json)
    if (root is None) == (name is None) or (root is None and not sources):
        raise click.UsageError("give either NAME and SOURCE, or --from.")
    if passages != ("all",) and not all(each.isdecimal() and len(each) < 9 for each in passages):
        raise click.UsageError("--passage takes a number, or all.")
    takes_all = "all" in passages or (force and not passages and root is None)
    chosen: Passages = "all" if takes_all else [int(each) for each in passages]
    recordings = options.recordings(sources)
    if chosen and chosen != "all" and (root is not None or len(recordings) > 1):
        raise click.UsageError("--passage N needs a single recording.")

    with ExitStack() as opened:
        # A new file is made only once it is needed, so that a refusal leaves no empty gallery.
        for_saving = cache(lambda: opened.enter_context(Gallery(gallery_path)))
        is_there = gallery_path.exists() and gallery_path.stat().st_size
        gallery = for_saving() if is_there else opened.enter_context(Gallery())
        reading = with_segmenter(reading, gallery)
        if root is None:
            name = clean_name(name, "person")
            walks: list[Walk] = []
            for given in recordings:
                recording: dict[str, str] = by_camera(given)
                setups = Options(reading).setups(recording)
                walks += warned(read_for_enrolment(recording, setups, chosen))
            if not force and (doubts := gallery.doubts({name: walks})):
                raise InputError(f"{doubts[name]} {way_out(name)}")
            walks = for_saving().enroll_all({name: walks}, check=force)[name]
            outcome = BulkEnrolment({name: [len(walk) for walk in walks]})
        else:
            with cluster(scheduler):
                outcome = enroll_tree(gallery, for_saving, root, bool(chosen), force, jobs, reading)
    # Last, so that a failed enrolment replaces nothing.
    if trained and (outcome.frames or not outcome.problems or outcome.skipped):
        _attach(trained, gallery_path)
    _report(outcome, as_json)


def _attach(background: Background, gallery_path: Path) -> None:
    Gallery(gallery_path, background=background).close()
    click.echo(f"{gallery_path} has a background of {background.people} people.", err=True)


def _report(outcome: BulkEnrolment, as_json: bool) -> None:
    added = [(person, len(own), sum(own)) for person, own in outcome.frames.items()]
    if as_json:
        options.print_json(
            [{"name": who, "walks": n, "frames": frames} for who, n, frames in added]
        )
    for person, walks, frames in [] if as_json else added:
        click.echo(f"Enrolled {person}: {options.counted(walks, 'walk')}, {frames} frames")
    if outcome.skipped:
        click.echo(f"Already enrolled: {options.counted(outcome.skipped, 'recording')}", err=True)
    if outcome.problems:
        count = options.counted(len(outcome.problems), "recording")
        raise InputError("\n".join([*outcome.problems, f"{count} could not be enrolled."]))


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
