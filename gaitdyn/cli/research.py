"""The commands that work on data sets: `train` and `evaluate`."""

import json
import warnings
from itertools import chain
from pathlib import Path

import click
import numpy as np

from gaitdyn import evaluation
from gaitdyn.base.jobs import cluster, run_jobs
from gaitdyn.base.parallel import limit_threads, thread_count
from gaitdyn.base.paths import as_path
from gaitdyn.cli import options
from gaitdyn.cli.methods import METHOD_HELP, MethodType
from gaitdyn.cli.reading import Reading, reading_options, with_segmenter
from gaitdyn.crossview import Background
from gaitdyn.crossview.background import check_target
from gaitdyn.crossview.training import FEWEST_FOR_NAMES, TrainingSet, check_recordings
from gaitdyn.errors import GaitWarning, InputError, warned
from gaitdyn.evaluation import Corpus, Protocol
from gaitdyn.evaluation.across import train_on
from gaitdyn.evaluation.protocol import matches
from gaitdyn.evaluation.sources import find_sources
from gaitdyn.gallery import DEFAULT_METHOD
from gaitdyn.gallery.enrolling import read_in_worker
from gaitdyn.recognizer import Recognizer
from gaitdyn.silhouettes.viewpoint import OTHER_VIEW, view_distances
from gaitdyn.sources.options import Options
from gaitdyn.sources.tree import recordings_by_person


@click.command(short_help="Learn to recognize people from other views.")
@click.argument("target", metavar="BACKGROUND", type=click.Path(path_type=Path))
@click.option(
    "--from",
    "root",
    type=click.Path(path_type=Path),
    help="A folder laid out as person/walk[/camera], as for enroll.",
)
@click.option(
    "--data",
    type=click.Path(path_type=Path),
    help="A data set's folder or archive, or a CSV manifest, as for evaluate.",
)
@options.people_option
@click.option(
    "--steps", type=click.IntRange(1), help="Batches to learn from.  [default: grows with the data]"
)
@reading_options
@options.cores_option
@options.json_option
def train(
    target: Path,
    root: Path | None,
    data: Path | None,
    people: tuple[str, ...],
    steps: int | None,
    reading: Reading,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Learn from people seen from several sides, and save BACKGROUND for enroll --background.

    They need not be in any gallery, and no angle has to be given. A recording that cannot be used
    is reported and left out.
    """
    if (root is None) == (data is None):
        raise click.UsageError("give either --from or --data.")
    if data and reading:
        raise click.UsageError("the options on how to read recordings go with --from.")
    check_target(target)
    with limit_threads(jobs or thread_count()):
        if root is not None:
            background = _from_folder(root, people or ("*",), steps, with_segmenter(reading))
        elif data is not None:
            background = _from_data_set(data, people or ("*",), steps)
    background.save(target)

    if not background.can_name:
        click.echo(
            f"With fewer than {FEWEST_FOR_NAMES} people, it ranks walks from other views "
            "but names none.",
            err=True,
        )
    typical = background.views.typical
    if max(view_distances(each, typical).max() for each in typical) <= OTHER_VIEW:
        click.echo("All its walks seem to be seen from one side, so it knows no other.", err=True)
    counts = {
        "people": background.people,
        "recordings": len(background.marks),
        "views": len(background.views),
    }
    if as_json:
        options.print_json({"background": str(target), **counts})
    else:
        click.echo(f"Saved {target}: {', '.join(f'{n} {what}' for what, n in counts.items())}")


def _from_folder(
    root: Path, people: tuple[str, ...], steps: int | None, reading: Reading
) -> Background:
    found = [
        each for each in recordings_by_person(as_path(root).absolute()) if matches(each[0], people)
    ]
    if not found:
        raise InputError(f"{root} has no folder for the people {', '.join(people)}.")
    check_recordings(sum(len(sources) for _, sources in found))
    setups = Options(reading).setups({camera for _, sources in found for camera in sources})
    work = ((person, sources, setups, ()) for person, sources in found)
    training_set = TrainingSet()
    for name, walks in run_jobs(read_in_worker, work, len(found), None, "reading"):
        if isinstance(walks, str):
            warnings.warn(walks, GaitWarning, stacklevel=1)
        else:
            training_set.add(name, list(warned(walks)))
    return training_set.train(steps)


def _from_data_set(data: Path, people: tuple[str, ...], steps: int | None) -> Background:
    rules = Protocol("train", (), {}, background=people)
    corpus = Corpus.read(find_sources(data)[0], rules.uses)
    options.report_unreadable(list(corpus.unreadable.values()))
    return train_on(corpus, rules, steps)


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
    from gaitdyn.plots.evaluation import draw_report

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(evaluation.to_json(report)), encoding="ascii")
    # The byte-order mark tells a spreadsheet that names are UTF-8.
    (folder / "results.csv").write_text(evaluation.to_csv(report), encoding="utf-8-sig")
    (folder / "probes.csv").write_text(evaluation.probes_to_csv(report), encoding="utf-8-sig")
    with (folder / "scores.npz").open("wb") as file:
        np.savez(file, **evaluation.to_score_arrays(report))  # type: ignore[arg-type]
    for name, figure in draw_report(report, folder, plots).items():
        options.print_legend(figure, f"{name}.{plots}")
