"""`gaitdyn fetch-model`."""

from pathlib import Path

import click

from gaitdyn import person
from gaitdyn.cli import options
from gaitdyn.person.files import INSTALL_EXTRA, has_runtime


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
        click.echo(f"To run it, install the extra too: {INSTALL_EXTRA}", err=True)
