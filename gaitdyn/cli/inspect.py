"""`gaitdyn inspect`."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import click
import cv2

from gaitdyn.capture.images import read_image
from gaitdyn.capture.reading import as_path, empty_scenes, iter_walks
from gaitdyn.capture.recording import detections
from gaitdyn.capture.segmenting import Detection
from gaitdyn.capture.trace import Trace
from gaitdyn.capture.video import VIDEO_SUFFIXES
from gaitdyn.cli import options
from gaitdyn.errors import InputError, NoWalkError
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
@options.reading_options
def inspect(sources: tuple[str, ...], output: Path, passage: int, reading: options.Reading) -> None:
    """Draw the stages of one recording: PATH, or CAMERA=PATH for each camera of a rig.

    The picture is drawn even if no walk is found, to show where it was lost.
    """
    from gaitdyn.pictures.stages import draw_stages

    recording, *others = options.recordings(sources)
    if others:
        raise click.UsageError("give one recording, or name each camera as CAMERA=PATH.")
    paths = {camera: as_path(source) for camera, source in recording.items()}
    scenes = empty_scenes(reading["empty_scene"], paths)
    if output.resolve() in [path.resolve() for path in (*paths.values(), *scenes.values())]:
        raise InputError(f"{output}: that would overwrite the recording. Choose another --output.")

    traces = {camera: Trace() for camera in paths}
    kept: dict[str, list[list[float]]] = {camera: [] for camera in paths}
    shown, count, failure = None, 0, None
    try:
        for count, walk in enumerate(iter_walks(paths, **reading, traces=traces), start=1):
            cameras = f"; cameras: {', '.join(walk.cameras)}" if any(walk.cameras) else ""
            click.echo(
                f"{count}. {walk.start_s:.1f}-{walk.end_s:.1f} s, {len(walk)} frames{cameras}"
            )
            shown = walk if count == passage else shown
            for camera in paths:
                view = walk.views.get(camera)
                kept[camera].append(view.times_s.tolist() if view else [])
    except NoWalkError as error:
        failure = error
    names = ", ".join(path.name for path in paths.values()).encode(errors="replace").decode()
    if count and not shown:
        raise InputError(f"{names}: it has {options.counted(count, 'passage')}.")
    title = f"{names}: passage {passage} of {count}" if shown else f"{names}: no walk found"

    if output.suffix.lower() in VIDEO_SUFFIXES:
        from gaitdyn.pictures.replay import replay

        with tempfile.TemporaryDirectory() as folder:
            draw_stages(still := Path(folder, "stages.png"), title, traces, kept, shown)
            stages = read_image(still, cv2.IMREAD_COLOR)
        again = {
            camera: _read_again(path, reading["fps"], scenes.get(camera))
            for camera, path in paths.items()
        }
        write_video(output, replay(again, _offsets_s(shown), traces, kept, stages))
    else:
        draw_stages(output, title, traces, kept, shown)
    click.echo(f"Wrote {output}", err=True)
    if failure:
        raise failure


def _read_again(path: Path, fps: float, empty_scene: Path | None) -> Iterator[Detection]:
    with suppress(InputError):  # the first reading has reported it
        yield from detections(path, fps, empty_scene)


def _offsets_s(walk: Walk | None) -> Mapping[str, float]:
    if walk is None:
        return {}
    return {camera: walk.offset_s(walk.cameras[0], camera) for camera in walk.cameras[1:]}
