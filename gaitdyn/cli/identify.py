"""`gaitdyn identify`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from gaitdyn.capture import iter_walks
from gaitdyn.cli import options
from gaitdyn.cli.reading import Reading, reading_options, with_segmenter
from gaitdyn.gallery import Gallery, Identification
from gaitdyn.walk import Walk


@click.command(short_help="Name the walker in a recording.")
@options.gallery_argument
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.method_option
@options.false_name_option
@options.top_option
@reading_options
@options.json_option
def identify(
    gallery_path: Path,
    sources: tuple[str, ...],
    method: str,
    false_name_rate: float,
    top: int,
    reading: Reading,
    as_json: bool,
) -> None:
    """Name the walker of each passage. A SOURCE is PATH or CAMERA=PATH."""
    answers = []
    with Gallery(gallery_path, false_name_rate=false_name_rate, create=False) as gallery:
        reading = with_segmenter(reading, gallery)
        for recording in options.recordings(sources):
            own = []
            # Only the answers are kept, so that memory does not grow with the video.
            for walk in iter_walks(recording, **reading):
                found = gallery.identify(walk, method)
                own.append((headline(walk, found), as_record(walk, found, top)))
            if len(recording) == 1:
                own.sort(key=lambda answer: answer[1]["start_s"])
            answers += own
    if as_json:
        options.print_json([record for _, record in answers])
        return
    for line, record in answers:
        click.echo(line)
        width = max(len(candidate["name"]) for candidate in record["ranking"])
        for rank, candidate in enumerate(record["ranking"], start=1):
            click.echo(f"  {rank}. {candidate['name']:{width}}  {candidate['score']:7.3f}")


def headline(walk: Walk, found: Identification) -> str:
    """The answer on one line, the name first."""
    cameras = f"; cameras: {', '.join(found.cameras)}" if any(found.cameras) else ""
    name = found.name or "unknown"
    reason = f"; {found.reason}" if found.reason else ""
    return f"{name}  ({walk.source}, {walk.start_s:.1f}-{walk.end_s:.1f} s{cameras}{reason})"


def as_record(walk: Walk, found: Identification, top: int) -> dict[str, Any]:
    """The answer for JSON."""
    return {
        "name": found.name,
        "ranking": [asdict(candidate) for candidate in found.ranking[:top]],
        "reason": found.reason,
        "false_name_chance": found.false_name_chance,
        "method": found.method,
        "cameras": found.cameras,
        **options.whereabouts(walk),
    }
