"""`gaitdyn verify`."""

from dataclasses import asdict
from pathlib import Path

import click

from gaitdyn.capture import read_walks
from gaitdyn.cli import options
from gaitdyn.cli.reading import Reading, reading_options, with_segmenter
from gaitdyn.gallery import Gallery
from gaitdyn.recognizer import Recognizer


@click.command(short_help="Check the claim that a recording shows one person.")
@options.gallery_argument
@click.argument("name")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.method_option
@options.false_name_option
@reading_options
@options.json_option
def verify(
    gallery_path: Path,
    name: str,
    sources: tuple[str, ...],
    method: Recognizer,
    false_name_rate: float,
    reading: Reading,
    as_json: bool,
) -> None:
    """Check that every passage in the sources is a walk of NAME.

    The exit status is 0 if all are accepted, 1 if any is rejected, and 2 on an error.
    """
    with Gallery(gallery_path, false_name_rate=false_name_rate, create=False) as gallery:
        reading = with_segmenter(reading, gallery)
        walks = [
            walk for each in options.recordings(sources) for walk in read_walks(each, **reading)
        ]
        answers = [(walk, gallery.verify(name, walk, method)) for walk in walks]
    if as_json:
        options.print_json([asdict(answer) | options.whereabouts(walk) for walk, answer in answers])
    for walk, answer in [] if as_json else answers:
        verdict = "accepted" if answer.accepted else f"rejected: {answer.reason}"
        click.echo(f"{verdict}  ({walk.source}, {walk.start_s:.1f}-{walk.end_s:.1f} s)")
    if not all(answer.accepted for _, answer in answers):
        raise click.exceptions.Exit(1)
