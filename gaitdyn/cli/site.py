"""The commands of a running site: `watch` and `review`."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import click

from gaitdyn.base.progress import show_progress
from gaitdyn.base.urls import is_url
from gaitdyn.cli import options
from gaitdyn.cli.naming import as_record, headline
from gaitdyn.cli.reading import Reading, reading_options, with_segmenter
from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.gallery import Gallery
from gaitdyn.recognizer import Recognizer
from gaitdyn.review import write_review
from gaitdyn.site import watching
from gaitdyn.site.feeding import Event
from gaitdyn.site.file import Site, read_site
from gaitdyn.site.keeping import Keeper

# The other events come with a warning.
_GOOD_NEWS = {"returned": "the stream has returned.", "caught_up": "every frame is used again."}


@click.command(short_help="Name people as they pass a camera.")
@options.gallery_argument
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.method_option
@options.false_name_option
@options.top_option
@reading_options
@options.keep_options
@options.json_option
def watch(
    gallery_path: Path,
    sources: tuple[str, ...],
    method: Recognizer,
    false_name_rate: float,
    top: int,
    reading: Reading,
    keep: Path | None,
    keep_days: float,
    as_json: bool,
) -> None:
    """Print a line as each passage ends, until Ctrl-C or SIGTERM.

    A SOURCE is a stream's URL, the number of a camera on this machine, or a file. Sources given
    as CAMERA=SOURCE are one rig. A .toml file lists a site's cameras and rigs.

    With --json, each line is one object: a passage, or something that has happened to a stream.
    """

    def print_event(kind: str, facts: dict[str, object], when: datetime | None = None) -> None:
        time = (when or datetime.now()).astimezone().isoformat(timespec="seconds")
        options.print_json({"event": kind, **facts, "time": time})

    def on_event(event: Event) -> None:
        if as_json:
            facts = event._asdict()
            print_event(facts.pop("kind"), facts)
        elif event.kind in _GOOD_NEWS:
            click.echo(f"{event.source}: {_GOOD_NEWS[event.kind]}", err=True)

    with suppress(KeyboardInterrupt), show_progress(False), ExitStack() as held:
        held.enter_context(_on_signals(_interrupt))
        site = _site(sources)
        gallery = held.enter_context(
            Gallery(gallery_path, false_name_rate=false_name_rate, create=False)
        )
        keeper = None if keep is None else held.enter_context(Keeper(gallery, keep, keep_days))
        reading = _for_site(with_segmenter(reading, gallery), site) | {"snapshots": bool(keeper)}
        passings = watching.watch(gallery, site.sources, method, on_event=on_event, **reading)
        held.callback(passings.close)
        gallery.fit(method)

        def stop() -> None:
            passings.stop()
            # A second signal does not wait for the last answers.
            held.enter_context(_on_signals(_interrupt))

        held.enter_context(_on_signals(stop))
        for walk, found in passings:
            try:
                kept = {"kept": str(keeper.keep(walk, found))} if keeper else {}
            except InputError as error:  # a full disk must not stop the answers
                warnings.warn(f"the passage is not kept: {error}", GaitWarning, stacklevel=1)
                kept = {}
            if as_json:
                print_event("passage", as_record(walk, found, top) | kept, walk.time)
            else:
                click.echo(headline(walk, found))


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


@contextmanager
def _on_signals(action: Callable[[], None]) -> Iterator[None]:
    """For Ctrl-C and SIGTERM. Only the main thread may handle them."""
    is_main = threading.current_thread() is threading.main_thread()
    endings = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {each: signal.signal(each, lambda number, frame: action()) for each in endings}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def _interrupt() -> None:
    raise KeyboardInterrupt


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
    """Write the passages that --keep left in FOLDER as one HTML file.

    It has a timeline, each member's passages, and the unknown ones grouped by person.
    """
    page, visitors = write_review(folder, output)
    if as_json:
        groups = [{"name": v.name, "passages": [str(e.path) for e in v.visits]} for v in visitors]
        return options.print_json({"page": str(page), "people": groups})
    members = sum(each.name is not None for each in visitors)
    counts = {"passage": sum(len(each.visits) for each in visitors), "member": members}
    counts["unknown group"] = len(visitors) - members
    click.echo(f"Wrote {page}: {', '.join(options.counted(n, what) for what, n in counts.items())}")
