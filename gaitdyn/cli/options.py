"""Arguments and output that several commands share."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gaitdyn.base.names import UNNAMED
from gaitdyn.cli.methods import METHOD_HELP, MethodType
from gaitdyn.errors import InputError
from gaitdyn.gallery import DEFAULT_FALSE_NAME_RATE, DEFAULT_METHOD, Look
from gaitdyn.gallery.kept import DEFAULT_DAYS
from gaitdyn.matching.decision import share_of
from gaitdyn.walk import Walk

if TYPE_CHECKING:
    from matplotlib.figure import Figure

gallery_argument = click.argument(
    "gallery_path", metavar="GALLERY", type=click.Path(path_type=Path)
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
method_option = click.option(
    "--method",
    type=MethodType(),
    callback=lambda context, parameter, given: given[0][1],
    default=DEFAULT_METHOD,
    show_default=True,
    help=METHOD_HELP,
)
background_option = click.option(
    "--background", type=click.Path(path_type=Path), help="A file that gaitdyn train saved."
)
people_option = click.option(
    "--people", multiple=True, help="A name or a range such as 1-74. May be repeated."
)
cores_option = click.option("--jobs", type=click.IntRange(1), help="Cores to use.  [default: all]")
top_option = click.option(
    "--top", type=click.IntRange(1), default=3, show_default=True, help="Candidates shown."
)


def split_source(source: str) -> tuple[str, str]:
    """CAMERA=PATH or PATH, as (camera, path). A path that exists is never split."""
    camera, equals, path = source.partition("=")
    is_password = ":" in camera and "@" in source
    if not (equals and camera) or "/" in camera or is_password or os.path.lexists(source):
        return UNNAMED, source
    return camera, os.path.expanduser(path)  # noqa: PTH111  (shells leave ~ alone after =)


def recordings(sources: Sequence[str], several_rigs: bool = False) -> list[dict[str, str]]:
    """Named sources are one rig's cameras; unnamed ones are separate recordings.

    With `several_rigs`, a camera that comes again starts the next recording.
    """
    pairs = [split_source(source) for source in sources]
    cameras = [camera for camera, _ in pairs]
    if not any(cameras):
        return [{UNNAMED: path} for _, path in pairs]
    if not all(cameras):
        raise InputError("give every source as CAMERA=PATH, or none.")
    rigs: list[dict[str, str]] = [{}]
    for camera, path in pairs:
        if camera in rigs[-1]:
            rigs.append({})
        rigs[-1][camera] = path
    if len(rigs) > 1 and not several_rigs:
        raise InputError("a camera is named twice. Give one recording from each camera at a time.")
    return rigs


def print_json(value: object) -> None:
    """One document on one line."""
    click.echo(json.dumps(value, allow_nan=False))


def print_legend(figure: "Figure", picture: object) -> None:
    """Say what the numbers in a picture stand for, where its font lacks someone's letters."""
    from gaitdyn.plots.lettering import legend_of

    for number, text in legend_of(figure).items():
        click.echo(f"In {picture}, [{number}] is {text}", err=True)


def counted(count: int, noun: str) -> str:
    """'1 walk' or '2 walks'."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def report_unreadable(reasons: Sequence[str]) -> None:
    """Count a data set's recordings that show no walk."""
    if reasons:
        count = counted(len(reasons), "recording")
        click.echo(f"No walk in {count}. The first: {reasons[0]}", err=True)


def whereabouts(walk: Walk) -> dict[str, object]:
    """Where and when a walk was seen, for JSON."""
    times = {"start_s": round(walk.start_s, 3), "end_s": round(walk.end_s, 3)}
    return {"source": walk.source, **times, "frames": len(walk), "segmenter": walk.segmenter}


def described_looks(looks: Sequence[Look]) -> list[str]:
    """A line for each, numbered from 1."""
    lines = []
    for number, look in enumerate(looks, start=1):
        camera = f" ({look.camera})" if look.camera else ""
        walks = "walk" if len(look.walks) == 1 else "walks"
        score = "" if look.score is None else f"  score {look.score:.3f}"
        lines.append(f"Look {number}{camera}: {walks} {', '.join(map(str, look.walks))}{score}")
    return lines


class _Share(click.ParamType):  # type: ignore[type-arg]
    name = "share"

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            return share_of(value)
        except InputError as error:
            self.fail(str(error), param, ctx)


false_name_option = click.option(
    "--false-name-rate",
    type=_Share(),
    default=f"{DEFAULT_FALSE_NAME_RATE:.0%}",
    show_default=True,
    help="The share of strangers who may get a name, as 0.01 or 1%.",
)


def jobs_options(command: Callable[..., None]) -> Callable[..., None]:
    """Where the work is done."""
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
    return cores_option(scheduler(command))


def keep_options(command: Callable[..., None]) -> Callable[..., None]:
    """Whether passages are kept, and for how long."""
    keep = click.option(
        "--keep",
        metavar="FOLDER",
        type=click.Path(path_type=Path),
        help="Keep each passage there, with a snapshot, for gaitdyn serve and review.",
    )
    days = click.option(
        "--keep-days", default=DEFAULT_DAYS, show_default=True, help="When kept passages expire."
    )
    return keep(days(command))
