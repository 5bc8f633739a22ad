"""The commands of a running site: `watch`, `serve` and `review`."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from gaitdyn.base.progress import show_progress
from gaitdyn.base.urls import is_url
from gaitdyn.cli import options
from gaitdyn.cli.reading import Reading, reading_options, with_segmenter
from gaitdyn.cli.running import DEFAULT_PORT, Listening, Run, check_serve_extra
from gaitdyn.gallery import Gallery
from gaitdyn.recognizer import Recognizer
from gaitdyn.review import write_review
from gaitdyn.site.events import Webhook
from gaitdyn.site.file import Site, read_site
from gaitdyn.site.keeping import Keeper
from gaitdyn.site.watching import Watch


def _following_options(command: Callable[..., None]) -> Callable[..., None]:
    """Those that `_follow` takes. The help lists them from the last to the first."""
    command = options.json_option(command)
    command = options.keep_options(command)
    command = reading_options(command)
    command = options.top_option(command)
    command = options.false_name_option(command)
    return options.method_option(command)


@click.command(short_help="Name people as they pass a camera.")
@options.gallery_argument
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@_following_options
def watch(**given: Any) -> None:
    """Print a line as each passage ends, until Ctrl-C or SIGTERM.

    A SOURCE is a stream's URL, the number of a camera on this machine, or a file. Sources given
    as CAMERA=SOURCE are one rig. A .toml file lists a site's cameras and rigs.

    With --json, each line is one object: a passage, or something that has happened to a stream.
    """
    _follow(listening=None, **given)


@click.command(short_help="Watch, and label who passes in the browser.")
@options.gallery_argument
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="0 takes a free one.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Beyond this machine, nothing is encrypted.",
)
@click.option(
    "--allow-host",
    "host_names",
    metavar="NAME",
    multiple=True,
    help="A name that the page is reached by, beside localhost and any address.",
)
@_following_options
def serve(port: int, host: str, host_names: tuple[str, ...], **given: Any) -> None:
    """Do what watch does, and serve a page and an API for the passages that are kept.

    Open the address that it prints first. GALLERY is created if need be, so people can be
    enrolled by walking past. Without a SOURCE, the kept folder is served alone.

    The token is new at every start, unless the environment has one as GAITDYN_TOKEN.
    """
    check_serve_extra()
    _follow(listening=Listening(host, port, host_names), **given)


def _follow(
    *,
    gallery_path: Path,
    sources: tuple[str, ...],
    method: Recognizer,
    false_name_rate: float,
    top: int,
    reading: Reading,
    keep: Path | None,
    keep_days: float,
    as_json: bool,
    listening: Listening | None,
) -> None:
    with suppress(KeyboardInterrupt), show_progress(False), ExitStack() as held:
        run = held.enter_context(Run(top, as_json))
        site = _site(sources)
        rate = _setting("false_name_rate", false_name_rate, site.false_name_rate)
        folder = keep or site.keep
        if listening and folder is None:
            raise click.UsageError("give --keep FOLDER, for the passages that the page shows.")
        is_new = not gallery_path.exists()
        gallery = Gallery(gallery_path, false_name_rate=rate, create=bool(listening))
        held.enter_context(gallery)
        if folder is not None:
            days = _setting("keep_days", keep_days, site.keep_days)
            run.keeper = held.enter_context(Keeper(gallery, folder, days))
        if site.webhook:
            held.enter_context(Webhook(site.webhook, run.events))
        if len(gallery) or not listening:
            gallery.fit(method)

        passings = None
        if site.sources:
            reading = _for_site(with_segmenter(reading, gallery), site)
            reading["snapshots"] = run.keeper is not None
            passings = Watch(
                gallery, site.sources, method, reading, run.report_event, outlasts=bool(listening)
            )
            held.callback(passings.close)
        if listening:
            health = passings.health if passings else list
            held.enter_context(run.serving(gallery, method, health, listening))
        if is_new:
            click.echo(f"{gallery_path} is a new, empty gallery.", err=True)
        run.report_all(passings or (), passings.stop if passings else None)
        if listening:
            run.wait_for_signal()


def _setting(name: str, of_command: float, of_file: float | None) -> float:
    """The site's file counts, unless the command was told otherwise."""
    source = click.get_current_context().get_parameter_source(name)
    return of_file if of_file is not None and source == ParameterSource.DEFAULT else of_command


def _site(sources: Sequence[str]) -> Site:
    if any(each.lower().endswith(".toml") and not is_url(each) for each in sources):
        if len(sources) > 1:
            raise click.UsageError("a site's file lists all its cameras. Give no other source.")
        return read_site(sources[0])
    rigs = options.recordings(sources)
    return Site([{camera: _number_or_text(s) for camera, s in rig.items()} for rig in rigs], {})


def _for_site(reading: Reading, site: Site) -> Reading:
    """The command's options serve the cameras for which the file says nothing."""
    cameras = [camera for rig in site.sources for camera in rig]
    merged = dict(reading)
    for name, own in site.options.items():
        given = reading.get(name, {})
        merged[name] = (given if isinstance(given, dict) else dict.fromkeys(cameras, given)) | own
    return merged


def _number_or_text(source: str) -> int | str:
    is_number = source.isdecimal() and len(source) < 4 and not os.path.lexists(source)
    return int(source) if is_number else source


@click.command(short_help="Write a page of who passed.")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, dir_okay=False),
    help="A page elsewhere outlives the passages in it.  [default: FOLDER/review.html]",
)
@options.json_option
def review(folder: Path, output: Path | None, as_json: bool) -> None:
    """Write the passages that --keep left in FOLDER as one HTML file, to read.

    It has a timeline, each member's passages, and the unknown ones grouped by person. To label
    them, use gaitdyn serve.
    """
    page, sheet = write_review(folder, output)
    if as_json:
        people = [
            {"name": visitor.name, "passages": [str(visit.path) for visit in visitor.visits]}
            for visitor in sheet.members + sheet.unknown
        ]
        return options.print_json({"page": str(page), "people": people})
    counts = (
        options.counted(len(sheet.visits), "passage"),
        options.counted(len(sheet.members), "member"),
        options.counted(len(sheet.unknown), "unknown group"),
    )
    click.echo(f"Wrote {page}: {', '.join(counts)}")
