"""`gaitdyn evaluate`."""

import json
from pathlib import Path

import click

from gaitdyn import evaluation
from gaitdyn.cli import options
from gaitdyn.gallery import DEFAULT_METHOD, METHODS
from gaitdyn.jobs import cluster


@click.command(
    short_help="Measure methods on a data set.",
    epilog=f"Built-in protocols: {', '.join(evaluation.built_in_protocols())}.",
)
@click.argument("data", type=click.Path(path_type=Path))
@click.option("--protocol", help="A built-in name or a TOML file.  [default: the data set's own]")
@click.option(
    "--method",
    "methods",
    type=click.Choice([*METHODS, "all"], case_sensitive=False),
    multiple=True,
    default=[DEFAULT_METHOD],
    show_default=True,
    help="Repeat it for several. Two also get a paired test.",
)
@click.option("--cameras", multiple=True, help="A rig such as 90 or 0+90. May be repeated.")
@options.people_option
@options.background_option
@options.jobs_options
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the JSON, CSV files and plots.",
)
@options.json_option
def evaluate(
    data: Path,
    protocol: str | None,
    methods: tuple[str, ...],
    cameras: tuple[str, ...],
    people: tuple[str, ...],
    background: Path | None,
    jobs: int | None,
    scheduler: str | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Measure methods on DATA: a data set's folder or archive, or a CSV manifest."""
    chosen = list(METHODS) if "all" in methods else methods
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
        _save(report, out)
        click.echo(f"Saved tables and plots in {out}", err=True)


def _save(report: evaluation.Report, folder: Path) -> None:
    from gaitdyn.pictures.evaluation import draw_report

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(evaluation.to_json(report)), encoding="ascii")
    # The byte-order mark tells a spreadsheet that names are UTF-8.
    (folder / "results.csv").write_text(evaluation.to_csv(report), encoding="utf-8-sig")
    (folder / "probes.csv").write_text(evaluation.probes_to_csv(report), encoding="utf-8-sig")
    draw_report(report, folder)
