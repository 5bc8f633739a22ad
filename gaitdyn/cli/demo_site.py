"""`gaitdyn demo --serve`: the page, with synthetic walkers in place of a camera."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import NamedTuple

import click
import cv2

from gaitdyn.cli.running import Listening, Run, check_serve_extra
from gaitdyn.gallery import Gallery
from gaitdyn.site.answering import Passing, answer
from gaitdyn.site.keeping import Keeper
from gaitdyn.synthetic import Camera, Person, Scene, render_walk
from gaitdyn.walk import Walk

_MEMBERS = "Ada", "Ben", "Chen", "Dara"
_CAMERA = "door"
_EVERY_S = 10.0
_MOST_PASSAGES = 500


class _Walker(NamedTuple):
    """The first few people are the members."""

    person: int
    is_wrapped_up: bool = False
    view_deg: float = 90


# Two members come in a coat and with a bag, one of them on a slant. Two strangers come too.
_WALKERS = [
    _Walker(3, is_wrapped_up=True, view_deg=80),
    _Walker(0),
    _Walker(5),
    _Walker(2),
    _Walker(1, is_wrapped_up=True),
    _Walker(6),
]


def serve_demo(as_json: bool) -> None:
    """Until Ctrl-C. Nothing stays behind."""
    check_serve_extra()
    with suppress(KeyboardInterrupt), ExitStack() as held:
        run = held.enter_context(Run(top=3, as_json=as_json))
        folder = Path(held.enter_context(tempfile.TemporaryDirectory()))
        gallery = held.enter_context(Gallery(folder / "demo.gait"))
        for person, name in enumerate(_MEMBERS):
            gallery.enroll_all(
                {name: [_film(_Walker(person), take) for take in (1, 2, 3)]}, check=False
            )
        run.keeper = keeper = Keeper(gallery, folder / "kept")
        walks = (_film(_WALKERS[n % len(_WALKERS)], take=4 + n) for n in count())

        # As if it had been running for a while, though not since yesterday.
        now = datetime.now().astimezone()
        earlier = 3 * len(_WALKERS)
        since = min(now - now.replace(hour=0, minute=0, second=0), timedelta(hours=5))
        for left, walk in zip(range(earlier, 0, -1), walks, strict=False):
            keeper.keep(*answer(gallery, replace(walk, time=now - since * left / earlier), None))

        held.enter_context(run.serving(gallery, None, list, Listening()))
        click.echo(f"Someone walks past every {_EVERY_S:.0f} s. Ctrl-C ends it.", err=True)
        run.report_all(_passings(gallery, walks), stop=None)
        run.wait_for_signal()


def _passings(gallery: Gallery, walks: Iterator[Walk]) -> Iterator[Passing]:
    for _ in range(_MOST_PASSAGES):
        time.sleep(_EVERY_S)
        yield answer(gallery, replace(next(walks), time=datetime.now(UTC)), None)


def _film(walker: _Walker, take: int) -> Walk:
    person = Person.random(walker.person)
    has_more = walker.is_wrapped_up
    masks = render_walk(person, walker.view_deg, take=take, bag=has_more, coat=has_more, noise=0.3)
    near = Camera(walker.view_deg, size=(240, 180), field_m=2.2)
    still = render_walk(person, near, take=take, frames=1, start_s=1.5, bag=has_more, coat=has_more)
    (picture,) = Scene(shadow=0.2).film([still], [walker.person + 5 * has_more])
    snapshots = {_CAMERA: cv2.imencode(".jpg", picture)[1].tobytes()}
    return replace(Walk.from_masks({_CAMERA: masks}), source="demo", snapshots=snapshots)
