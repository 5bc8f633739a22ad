"""`gaitdyn watch`."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import click

from gaitdyn import watching
from gaitdyn.cli import options
from gaitdyn.cli.identify import as_record, headline
from gaitdyn.cli.reading import Reading, reading_options, with_segmenter
from gaitdyn.gallery import Gallery
from gaitdyn.progress import show_progress


@click.command(short_help="Name people as they pass a camera.")
@options.gallery_argument
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.method_option
@options.false_name_option
@options.top_option
@reading_options
@options.json_option
def watch(
    gallery_path: Path,
    sources: tuple[str, ...],
    method: str,
    false_name_rate: float,
    top: int,
    reading: Reading,
    as_json: bool,
) -> None:
    """Print a line as each passage ends, until Ctrl-C.

    A SOURCE is a stream's URL, the number of a camera on this machine, or a file. Sources given
    as CAMERA=SOURCE are one rig. With --json, each line is one object.
    """
    rigs = [
        {camera: _number_or_text(source) for camera, source in cameras.items()}
        for cameras in options.recordings(sources)
    ]
    with (
        suppress(KeyboardInterrupt),
        show_progress(False),
        Gallery(gallery_path, false_name_rate=false_name_rate, create=False) as gallery,
    ):
        for walk, found in watching.watch(
            gallery, rigs, method, **with_segmenter(reading, gallery)
        ):
            if as_json:
                now = datetime.now().astimezone().isoformat(timespec="seconds")
                options.print_json({**as_record(walk, found, top), "time": now})
            else:
                click.echo(headline(walk, found))


def _number_or_text(source: str) -> int | str:
    is_number = source.isdecimal() and len(source) < 4 and not os.path.lexists(source)
    return int(source) if is_number else source
