"""Follows one camera from detections to passages."""

import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from gaitdyn.capture.segmenting import Detection
from gaitdyn.capture.trace import Trace
from gaitdyn.capture.video import BrokenVideoError
from gaitdyn.errors import GaitWarning, InputError, NoWalkError
from gaitdyn.silhouettes.finder import PassageFinder
from gaitdyn.silhouettes.passages import Passage

# A passage that was still going this near a break in the video is not whole.
_BEFORE_BREAK_S = 0.3


class Update(NamedTuple):
    """The passages that have just ended, and the time before which no further one begins."""

    passages: list[Passage]
    settled_s: float


def follow(
    detections: Iterable[Detection], source: str, trace: Trace | None = None
) -> Iterator[Update]:
    """An update for each frame, and one at the end.

    Raises
    ------
    NoWalkError
        At the end, if there was no passage.
    """
    finder, last, broken = None, None, None
    try:
        for last in detections:
            finder = finder or PassageFinder(
                last.picture is not None, trace.left_out if trace else None
            )
            if trace:
                trace.saw(last)
            passages = finder.add(last.bodies, last.time_s)
            yield Update(_in_source_pixels(passages, last.scale), finder.settled_s)
    except BrokenVideoError as error:
        broken = error
    if finder is None or last is None:
        raise NoWalkError("there are no frames.")

    earlier, passages = finder.passages, finder.finish()
    if broken:
        passages = [each for each in passages if each.end_s < last.time_s - _BEFORE_BREAK_S]
        if not earlier and not passages:
            raise InputError(f"{broken} No passage before that is whole. Copy it again.")
        message = f"{source}: {broken} The whole passages before that are used."
        warnings.warn(message, GaitWarning, stacklevel=2)
    if not finder.passages:
        hint = "" if trace else f" To see what it saw: gaitdyn inspect {source}"
        raise NoWalkError(finder.why_no_walk() + hint)
    yield Update(_in_source_pixels(passages, last.scale), math.inf)


def _in_source_pixels(passages: list[Passage], scale: float) -> list[Passage]:
    return [
        passage._replace(view=replace(passage.view, boxes_px=passage.view.boxes_px * scale))
        for passage in passages
    ]
