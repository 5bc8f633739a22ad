"""`gaitdyn review`."""

from pathlib import Path

import click

from gaitdyn.cli import options
from gaitdyn.review import write_review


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
