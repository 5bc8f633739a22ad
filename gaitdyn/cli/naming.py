"""The commands that answer for recordings: `identify`, `verify` and `explain`."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NamedTuple

import click

from gaitdyn.base.limits import check_passages_together
from gaitdyn.base.names import UNKNOWN
from gaitdyn.base.paths import Source, as_path
from gaitdyn.capture import iter_walks, read_walks
from gaitdyn.capture.reading import in_order
from gaitdyn.cli import options
from gaitdyn.cli.reading import Reading, reading_options, with_segmenter
from gaitdyn.errors import GaitWarning, InputError, NoWalkError, warned
from gaitdyn.gallery import Gallery, Identification
from gaitdyn.pictures.annotation import Label, annotated
from gaitdyn.pictures.fonts import Lettering
from gaitdyn.recognizer import Recognizer
from gaitdyn.silhouettes import RATE_HZ
from gaitdyn.site.answering import passings
from gaitdyn.site.keeping import Keeper
from gaitdyn.sources.options import Options
from gaitdyn.sources.recording import pictures
from gaitdyn.sources.runs import Run, as_clip
from gaitdyn.sources.tree import clips_in
from gaitdyn.synthetic import write_video
from gaitdyn.walk import Walk


@click.command(short_help="Name the walker in a recording.")
@options.gallery_argument
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.method_option
@options.false_name_option
@options.top_option
@click.option(
    "--together",
    is_flag=True,
    help="All the passages show one person: give one answer, which is more often a name.",
)
@reading_options
@options.keep_options
@click.option(
    "--annotate",
    metavar="VIDEO",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write the recording there, with a box and a name on each walker.",
)
@options.json_option
def identify(
    gallery_path: Path,
    sources: tuple[str, ...],
    method: Recognizer,
    false_name_rate: float,
    top: int,
    together: bool,
    reading: Reading,
    keep: Path | None,
    keep_days: float,
    annotate: Path | None,
    as_json: bool,
) -> None:
    """Name the walker of each passage. A SOURCE is PATH, CAMERA=PATH, or a folder of clips.

    Of several recordings, one that cannot be read is reported, and the others are answered.
    """
    given = options.recordings(sources, several_rigs=together)
    recordings = [clip for each in given for clip in _clips(each)]
    if annotate:
        _check_annotation(annotate, recordings, gallery_path)
    answers: list[_Answer] = []
    problems: list[InputError] = []
    with Gallery(gallery_path, false_name_rate=false_name_rate, create=False) as gallery:
        keeper = None if keep is None else Keeper(gallery, keep, keep_days)
        reading = with_segmenter(reading, gallery) | {"snapshots": bool(keeper)}
        walks: list[Walk] = []
        for recording in recordings:
            try:
                if together:
                    walks += in_order(iter_walks(recording, **reading))
                else:
                    answers += _answers(gallery, recording, reading, method, top, keeper)
            except InputError as error:
                problems.append(error)
            check_passages_together(len(walks))
        if walks:
            answers = [_together(gallery, walks, method, top, keeper)]
    if as_json and answers:
        options.print_json([answer.record for answer in answers])
    for line, record, _ in [] if as_json else answers:
        click.echo(line)
        width = max((len(candidate["name"]) for candidate in record["ranking"]), default=0)
        for rank, candidate in enumerate(record["ranking"], start=1):
            click.echo(f"  {rank}. {candidate['name']:{width}}  {candidate['score']:7.3f}")
    if annotate and answers:
        _annotate(annotate, recordings[0], reading, answers)
    # A recorder that waits for motion saves many a clip without a walk.
    in_folder = len(recordings) > len(sources)
    if problems and not (
        answers and in_folder and all(isinstance(e, NoWalkError) for e in problems)
    ):
        raise InputError("\n".join(dict.fromkeys(map(str, problems))))
    for problem in problems:
        warnings.warn(str(problem), GaitWarning, stacklevel=1)


class _Answer(NamedTuple):
    """Without the walk's pixels, so that memory does not grow with the video."""

    line: str
    record: dict[str, Any]
    labels: list[tuple[str, Label]]


def _clips(recording: Mapping[str, str]) -> list[Mapping[str, Source]]:
    (camera, source), *others = recording.items()
    clips = [] if others else clips_in(as_path(source))
    return [{camera: clip} for clip in clips] if clips else [recording]


def _answers(
    gallery: Gallery,
    recording: Mapping[str, Source],
    reading: Reading,
    method: Recognizer,
    top: int,
    keeper: Keeper | None,
) -> list[_Answer]:
    answers = [
        _answer(walk, found, top, keeper)
        for joined in iter_walks(recording, **reading)
        for walk, found in warned(passings(gallery, joined, method, presumed_one=True))
    ]
    if len(recording) == 1:
        answers.sort(key=lambda answer: answer.record["start_s"])
    return answers


def _answer(walk: Walk, found: Identification, top: int, keeper: Keeper | None) -> _Answer:
    kept = {"kept": str(keeper.keep(walk, found))} if keeper else {}
    labels = [(c, Label(found.name, view.times_s, view.boxes_px)) for c, view in walk.views.items()]
    return _Answer(headline(walk, found), as_record(walk, found, top) | kept, labels)


def _together(
    gallery: Gallery, walks: Sequence[Walk], method: Recognizer, top: int, keeper: Keeper | None
) -> _Answer:
    """The first passage's record, with the whereabouts of them all.

    One that gives no evidence, as from an unknown view, is kept and drawn without the name.
    """
    found, alone = gallery.identify_together(walks, method), gallery.identify_all(walks, method)
    passages = [
        _answer(walk, found if own.false_name_chance < 1 else own, top, keeper)
        for walk, own in zip(walks, alone, strict=True)
    ]
    shared = {field.name for field in fields(found)} - {"name"}
    each = [{k: v for k, v in own.record.items() if k not in shared} for own in passages]
    notes = [f"{options.counted(len(walks), 'passage')} together", found.reason]
    if apart := sum(own["name"] != found.name for own in each):
        notes.append(f"{apart} could not be compared")
    return _Answer(
        line=f"{found.name or UNKNOWN}  ({'; '.join(filter(None, notes))})",
        record=as_record(walks[0], found, top) | {"passages": each},
        labels=[label for own in passages for label in own.labels],
    )


def _check_annotation(
    target: Path, recordings: Sequence[Mapping[str, Source]], gallery: Path
) -> None:
    if len(recordings) > 1:
        raise click.UsageError("--annotate needs a single recording.")
    if target.suffix.lower() not in (".avi", ".mkv", ".mov", ".mp4"):
        raise InputError(f"{target}: give the video a name that ends in .mp4.")
    inputs = [gallery]
    for source in recordings[0].values():
        inputs += source.files if isinstance(source, Run) else [Path(source)]
    if target.resolve() in [path.resolve() for path in inputs]:
        raise InputError(f"{target}: that would overwrite the recording. Choose another name.")


def _annotate(
    target: Path, recording: Mapping[str, Source], reading: Reading, answers: Sequence[_Answer]
) -> None:
    """Of a rig, the first camera."""
    camera, setup = next(iter(Options(reading).setups(recording).items()))
    labels = [label for answer in answers for own, label in answer.labels if own == camera]
    lettering = Lettering(label.name for label in labels)
    frames = pictures(as_clip(recording[camera]), setup)
    write_video(target, annotated(frames, labels, lettering, RATE_HZ), RATE_HZ)
    if lettering.legend:
        warnings.warn(f"{target}: {lettering.legend}", GaitWarning, stacklevel=1)
    click.echo(f"Wrote {target}", err=True)


def _cameras(walk: Walk, found: Identification) -> tuple[str, ...]:
    """A gallery's unnamed camera goes by the name that the source was given."""
    return found.cameras if any(found.cameras) else walk.cameras


def headline(walk: Walk, found: Identification) -> str:
    """The answer on one line, the name first."""
    cameras = f"; cameras: {', '.join(own)}" if any(own := _cameras(walk, found)) else ""
    name = found.name or UNKNOWN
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
        "cameras": _cameras(walk, found),
        **options.whereabouts(walk),
    }


@click.command(short_help="Check the claim that a recording shows one person.")
@options.gallery_argument
@click.argument("name")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.method_option
@options.false_name_option
@reading_options
@options.json_option
def verify(
    gallery_path: Path,
    name: str,
    sources: tuple[str, ...],
    method: Recognizer,
    false_name_rate: float,
    reading: Reading,
    as_json: bool,
) -> None:
    """Check that every passage in the sources is a walk of NAME.

    The exit status is 0 if all are accepted, 1 if any is rejected, and 2 on an error.
    """
    with Gallery(gallery_path, false_name_rate=false_name_rate, create=False) as gallery:
        reading = with_segmenter(reading, gallery)
        walks = [
            walk for each in options.recordings(sources) for walk in read_walks(each, **reading)
        ]
        answers = [(walk, gallery.verify(name, walk, method)) for walk in walks]
    if as_json:
        options.print_json([asdict(answer) | options.whereabouts(walk) for walk, answer in answers])
    for walk, answer in [] if as_json else answers:
        verdict = "accepted" if answer.accepted else f"rejected: {answer.reason}"
        click.echo(f"{verdict}  ({walk.source}, {walk.start_s:.1f}-{walk.end_s:.1f} s)")
    if not all(answer.accepted for _, answer in answers):
        raise click.exceptions.Exit(1)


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
@options.json_option
def explain(
    gallery_path: Path,
    sources: tuple[str, ...],
    output: Path,
    passage: int,
    method: Recognizer,
    false_name_rate: float,
    reading: Reading,
    as_json: bool,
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
    options.print_legend(draw_explanation(explanation, output), output)
    click.echo(f"Wrote {output}, for passage {passage} of {len(walks)}", err=True)
    walk, found = walks[passage - 1], explanation.identification
    if as_json:
        looks = [
            {"camera": look.camera, "walks": look.walks, "score": look.score}
            for look in explanation.looks
        ]
        drawn = {"passage": passage, "looks": looks, "picture": str(output)}
        return options.print_json(as_record(walk, found, top=len(found.ranking)) | drawn)
    click.echo(headline(walk, found))
    click.echo(f"Looks of {found.ranking[0].name}:")
    for line in options.described_looks(explanation.looks):
        click.echo(f"  {line}")
