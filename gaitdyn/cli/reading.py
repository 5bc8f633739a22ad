"""The options that say how to read recordings, which reach a command as one value."""

import functools
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import click

from gaitdyn.base.names import UNNAMED
from gaitdyn.cli.options import split_source
from gaitdyn.errors import InputError
from gaitdyn.gallery import Gallery
from gaitdyn.segmenters import person
from gaitdyn.walk import PERSON, SCENE

#: Keywords for `read_walks`: those that the user gave.
Reading = dict[str, Any]


def _ratio(text: str) -> float:
    numerator, _, denominator = text.replace(":", "/").partition("/")
    return float(Fraction(float(numerator)) / Fraction(float(denominator or 1)))


def _box(text: str) -> list[int]:
    return [int(each) for each in text.split(",")]


# By keyword: the option, its value's name, how to read that, and the help.
_FOR_EACH_CAMERA: dict[str, tuple[str, str, Callable[[str], object], str]] = {
    "fps": (
        "--fps",
        "RATE",
        _ratio,
        "Frames per second, in place of a video's own. For masks and images, 25 by default.",
    ),
    "rotate": ("--rotate", "DEGREES", int, "Turn the picture clockwise by 90, 180 or 270."),
    "pixel_aspect": (
        "--pixel-aspect",
        "RATIO",
        _ratio,
        "A stored pixel's width over its height: 2 if the recorder keeps half the width.",
    ),
    "region": (
        "--region",
        "LEFT,TOP,WIDTH,HEIGHT",
        _box,
        "Look only at these pixels of the upright picture.",
    ),
    "empty_scene": (
        "--empty-scene",
        "PATH",
        str,
        "For the scene model: a picture or video of the scene with nobody in it.",
    ),
}


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options. The command takes them as `reading`."""

    @functools.wraps(command)
    def with_reading(segmenter: str | None, offsets: Sequence[str], **others: Any) -> None:
        reading = {name: _by_camera(name, others.pop(name)) for name in _FOR_EACH_CAMERA}
        reading |= {"segmenter": segmenter, "offsets_s": _offsets(offsets)}
        command(reading={k: v for k, v in reading.items() if v is not None}, **others)

    added = [
        click.option(
            "--segmenter",
            type=click.Choice([PERSON, SCENE], case_sensitive=False),
            help="What cuts bodies out of video.  [default: the gallery's; else person, where it "
            "is installed]",
        ),
        *(
            click.option(flag, name, metavar=f"[CAMERA=]{value}", multiple=True, help=text)
            for name, (flag, value, _, text) in _FOR_EACH_CAMERA.items()
        ),
        click.option(
            "--offset",
            "offsets",
            metavar="CAMERA=SECONDS",
            multiple=True,
            help="How much later this camera started, if known.",
        ),
    ]
    return functools.reduce(lambda inner, option: option(inner), reversed(added), with_reading)


def with_segmenter(reading: Reading, gallery: Gallery | None = None) -> Reading:
    """The user's choice, or else the gallery's, or else the best that can serve."""
    best = PERSON if "empty_scene" not in reading and person.is_installed() else SCENE
    return {"segmenter": (gallery is not None and gallery.segmenter) or best} | reading


def _by_camera(name: str, given: Sequence[str]) -> object:
    flag, value, parse, _ = _FOR_EACH_CAMERA[name]
    try:
        values = {camera: parse(text) for camera, text in map(split_source, given)}
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"give {flag} as {value}, or as CAMERA={value}.") from error
    if len(values) < len(given) or (UNNAMED in values and len(values) > 1):
        raise InputError(f"give {flag} once, or once for each camera as CAMERA={value}.")
    return values.get(UNNAMED, values or None)


def _offsets(given: Sequence[str]) -> dict[str, float] | None:
    try:
        pairs = (each.rsplit("=", 1) for each in given)
        return {camera: float(seconds) for camera, seconds in pairs} or None
    except ValueError as error:
        raise InputError("give an offset as CAMERA=SECONDS, such as front=1.5.") from error
