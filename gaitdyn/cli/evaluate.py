"""`gaitdyn evaluate`."""

import json
from itertools import chain
from pathlib import Path

import click
import numpy as np

from gaitdyn import evaluation
from gaitdyn.cli import options
from gaitdyn.cli.methods import METHOD_HELP, MethodType
from gaitdyn.gallery import DEFAULT_METHOD
from gaitdyn.jobs import cluster
from gaitdyn.recognizer import Recognizer


@click.command(
    short_help="Measure methods on a data set.",
    epilog=f"Built-in protocols: {', '.join(evaluation.built_in_protocols())}.",
)
@click.argument("data", type=click.Path(path_type=Path))
@click.option("--protocol", help="A built-in name or a TOML file.  [default: the data set's own]")
@click.option(
    "--method",
    "methods",
    type=MethodType(or_all=True),
    multiple=True,
    default=[DEFAULT_METHOD],
    show_default=True,
    help=f"{METHOD_HELP} Put LABEL= in front to name it, and repeat it for several, or give all. "
    "Two also get a paired test.",
)
@click.option("--cameras", multiple=True, help="A rig such as 90 or 0+90. May be repeated.")
@options.people_option
@options.background_option
@options.jobs_options
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the JSON, CSV files, score matrices and plots.",
)
@click.option(
    "--plots",
    type=click.Choice(["png", "svg", "pdf"], case_sensitive=False),
    default="png",
    show_default=True,
    help="The plots' format.",
)
@options.json_option
def evaluate(
    data: Path,
    protocol: str | None,
    methods: tuple[list[tuple[str, Recognizer]], ...],
    cameras: tuple[str, ...],
    people: tuple[str, ...],
    background: Path | None,
    jobs: int | None,
    scheduler: str | None,
    out: Path | None,
    plots: str,
    as_json: bool,
) -> None:
    """Measure methods on DATA: a data set's folder or archive, or a CSV manifest."""
    chosen: dict[str, Recognizer] = {}
    for label, method in chain(*methods):
        if repr(chosen.setdefault(label, method)) != repr(method):
            raise click.UsageError(f"two methods are called {label}. Put LABEL= in front of each.")
    with cluster(scheduler):
        report = evaluation.evaluate(
            data, protocol, chosen, cameras=cameras, people=people, background=background, jobs=jobs
        )
    if as_json:
        options.print_json(evaluation.to_json(report))
    else:
        click.echo(evaluation.to_table(report))
    options.report_unreadable(list(report.unreadable.values()))
    if out is not None:
        _save(report, out, plots)
        click.echo(f"Saved tables, scores and plots in {out}", err=True)


def _save(report: evaluation.Report, folder: Path, plots: str) -> None:
    from gaitdyn.pictures.evaluation import draw_report

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(evaluation.to_json(report)), encoding="ascii")
    # The byte-order mark tells a spreadsheet that names are UTF-8.
    (folder / "results.csv").write_text(evaluation.to_csv(report), encoding="utf-8-sig")
    (folder / "probes.csv").write_text(evaluation.probes_to_csv(report), encoding="utf-8-sig")
    with (folder / "scores.npz").open("wb") as file:
        np.savez(file, **evaluation.to_score_arrays(report))  # type: ignore[arg-type]
    for name, figure in draw_report(report, folder, plots).items():
        options.print_legend(figure, f"{name}.{plots}")
