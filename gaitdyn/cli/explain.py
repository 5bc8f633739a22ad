"""`gaitdyn explain`."""

from pathlib import Path

import click

from gaitdyn.capture import read_walks
from gaitdyn.cli import options
from gaitdyn.cli.identify import headline
from gaitdyn.cli.reading import Reading, reading_options, with_segmenter
from gaitdyn.errors import InputError
from gaitdyn.gallery import Gallery
from gaitdyn.recognizer import Recognizer


@click.command(short_help="Draw why a walk gets its answer.")
@options.gallery_argument
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, dir_okay=False),
    default="gaitdyn-explain.png",
    show_default=True,
    help="A picture: .png, .svg or .pdf.",
)
@click.option(
    "--passage", type=click.IntRange(1), default=1, show_default=True, help="The one to explain."
)
@options.method_option
@options.false_name_option
@reading_options
def explain(
    gallery_path: Path,
    sources: tuple[str, ...],
    output: Path,
    passage: int,
    method: Recognizer,
    false_name_rate: float,
    reading: Reading,
) -> None:
    """Draw what the gallery's models saw in one passage: PATH, or CAMERA=PATH for each camera."""
    from gaitdyn.plots import draw_explanation

    recordings = options.recordings(sources)
    inputs = [gallery_path, *(Path(path) for each in recordings for path in each.values())]
    if output.resolve() in [path.resolve() for path in inputs]:
        raise InputError(f"{output}: that would overwrite an input. Choose another --output.")
    with Gallery(gallery_path, false_name_rate=false_name_rate, create=False) as gallery:
        reading = with_segmenter(reading, gallery)
        walks = [walk for each in recordings for walk in read_walks(each, **reading)]
        if passage > len(walks):
            raise InputError(f"no passage {passage}: there are only {len(walks)}.")
        explanation = gallery.explain(walks[passage - 1], method)
    click.echo(headline(walks[passage - 1], explanation.identification))
    click.echo(f"Looks of {explanation.identification.ranking[0].name}:")
    for line in options.described_looks(explanation.looks):
        click.echo(f"  {line}")
    options.print_legend(draw_explanation(explanation, output), output)
    click.echo(f"Wrote {output}, for passage {passage} of {len(walks)}", err=True)
