"""`gaitdyn inspect`."""

import tempfile
from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np

from gaitdyn.base.paths import as_path
from gaitdyn.capture.reading import detections, in_order, iter_walks
from gaitdyn.capture.trace import Trace
from gaitdyn.cli import options
from gaitdyn.cli.reading import Reading, reading_options, with_segmenter
from gaitdyn.errors import InputError, NoWalkError
from gaitdyn.gallery.enrolling import described
from gaitdyn.silhouettes.placement import Placement, Sight
from gaitdyn.sources.images import read_image
from gaitdyn.sources.options import Options
from gaitdyn.sources.video import VIDEO_SUFFIXES
from gaitdyn.synthetic import write_video
from gaitdyn.walk import Walk


@click.command(short_help="Show what each stage makes of a recording.")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, dir_okay=False),
    default="gaitdyn-inspect.png",
    show_default=True,
    help="A picture or, if the name ends in .mp4 or .avi, a video.",
)
@click.option(
    "--passage", type=click.IntRange(1), default=1, show_default=True, help="Shown in detail."
)
@reading_options
@options.json_option
def inspect(
    sources: tuple[str, ...], output: Path, passage: int, reading: Reading, as_json: bool
) -> None:
    """Draw the stages of one recording: PATH, or CAMERA=PATH for each camera of a rig.

    The picture is drawn even if no walk is found, to show where it was lost. Otherwise the
    command ends with a verdict on the camera's placement.
    """
    from gaitdyn.plots.stages import draw_stages

    recording, *others = options.recordings(sources)
    if others:
        raise click.UsageError("give one recording, or name each camera as CAMERA=PATH.")
    paths = {camera: as_path(source) for camera, source in recording.items()}
    reading = with_segmenter(reading)
    own = Options(reading).setups(paths)
    inputs = [*paths.values(), *(each.empty_scene for each in own.values() if each.empty_scene)]
    if output.resolve() in [path.resolve() for path in inputs]:
        raise InputError(f"{output}: that would overwrite the recording. Choose another --output.")

    traces = {camera: Trace(own[camera].corner, own[camera].rotate) for camera in paths}
    sights: dict[str, list[Sight]] = defaultdict(list)
    walks, failure = [], None
    try:
        # In the order of read_walks, so that the numbers are those of enroll --passage.
        walks = in_order(_lightened(iter_walks(paths, **reading, traces=traces), passage, sights))
    except NoWalkError as error:
        failure = error
    for number, walk in enumerate(walks, start=1):
        cameras = f"; cameras: {', '.join(walk.cameras)}" if any(walk.cameras) else ""
        if not as_json:
            click.echo(f"{number}. {described(walk)}{cameras}")
        for camera, view in walk.views.items():
            traces[camera].passages[number] = view
    for camera, trace in traces.items() if walks else ():
        click.echo(f"{f'Camera {camera}, of' if camera else 'Of'} {trace.summary()}", err=True)
    names = ", ".join(path.name for path in paths.values()).encode(errors="replace").decode()
    if 0 < len(walks) < passage:
        raise InputError(f"{names}: it has {options.counted(len(walks), 'passage')}.")
    shown = walks[passage - 1] if walks else None
    title = f"{names}: passage {passage} of {len(walks)}" if shown else f"{names}: no walk found"

    if output.suffix.lower() in VIDEO_SUFFIXES:
        from gaitdyn.pictures.replay import replay

        with tempfile.TemporaryDirectory() as folder:
            figure = draw_stages(title, traces, shown, still := Path(folder, "stages.png"))
            stages = read_image(still, cv2.IMREAD_COLOR)
        again = {camera: detections(path, own[camera]) for camera, path in paths.items()}
        write_video(output, replay(again, _offsets_s(shown), traces, stages))
    else:
        figure = draw_stages(title, traces, shown, output)
    options.print_legend(figure, output)
    click.echo(f"Wrote {output}", err=True)
    placements = {
        camera: Placement.of(sights[camera], traces[camera].mounting) for camera in sights
    }
    if as_json:
        record = _as_record(walks, traces, placements)
        options.print_json(record | {"picture": str(output), "error": failure and str(failure)})
    else:
        _print_placements(placements)
    if failure:
        raise failure


def _print_placements(placements: Mapping[str, Placement]) -> None:
    for camera, placement in placements.items():
        where = f" of camera {camera}" if camera else ""
        click.echo(f"Placement{where}: {placement.verdict}")
        for line in placement.lines:
            click.echo(f"  {line}")


def _as_record(
    walks: Iterable[Walk], traces: Mapping[str, Trace], placements: Mapping[str, Placement]
) -> dict[str, object]:
    passages = [
        {"passage": number, "cameras": walk.cameras, **options.whereabouts(walk)}
        for number, walk in enumerate(walks, start=1)
    ]
    cameras = [
        {
            "camera": camera,
            "frames": trace.counts(),
            "placement": placements[camera]._asdict() if camera in placements else None,
        }
        for camera, trace in traces.items()
    ]
    return {"passages": passages, "cameras": cameras}


def _lightened(
    walks: Iterable[Walk], passage: int, sights: Mapping[str, list[Sight]]
) -> Iterator[Walk]:
    """Once measured, those that cannot be the one shown lose their pixels, to spare memory."""
    starts_s: list[float] = []
    for walk in walks:
        for camera, view in walk.views.items():
            sights[camera].append(Sight.of(view))
        insort(starts_s, walk.start_s)
        if len(starts_s) > passage and walk.start_s > starts_s[passage - 1]:
            blank = {
                camera: replace(view, frames=np.broadcast_to(np.uint8(0), view.frames.shape))
                for camera, view in walk.views.items()
            }
            walk = replace(walk, views=blank)
        yield walk


def _offsets_s(walk: Walk | None) -> Mapping[str, float]:
    if walk is None:
        return {}
    return {camera: walk.offset_s(walk.cameras[0], camera) for camera in walk.cameras[1:]}
