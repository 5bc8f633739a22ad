"""Follows one camera from detections to passages."""

import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaitdyn.capture.trace import Trace
from gaitdyn.errors import GaitWarning, InputError, NoWalkError
from gaitdyn.segmenters.person import is_installed
from gaitdyn.segmenters.segmenting import Detection
from gaitdyn.silhouettes.finder import PassageFinder
from gaitdyn.silhouettes.passages import Passage
from gaitdyn.sources.options import Setup
from gaitdyn.sources.video import BrokenVideoError
from gaitdyn.walk import SCENE

# A passage that was still going this near a break in the video is not whole.
_BEFORE_BREAK_S = 0.3

_PERSON_HINT = "In poor light, on a treadmill or with a moving camera, use --segmenter person."


class Update(NamedTuple):
    """The passages that have just ended, and the time before which no further one begins."""

    passages: list[Passage]
    settled_s: float


def follow(
    detections: Iterable[Detection], setup: Setup, source: str, trace: Trace | None = None
) -> Iterator[Update]:
    """An update for each frame, and one at the end.

    Raises
    ------
    NoWalkError
        At the end, if there was no passage.
    """
    finder, last, broken = None, None, None
    try:
        for seen in detections:
            from_video = seen.picture is not None
            finder = finder or PassageFinder(from_video, trace.judged if trace else None)
            if trace:
                trace.saw(seen)
            # Whoever is in view after a cut is someone new.
            over = _placed(finder.finish(), last, setup) if last and seen.clip > last.clip else []
            over += _placed(finder.add(seen.bodies, seen.time_s), last := seen, setup)
            yield Update(over, finder.settled_s)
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
        hints = [finder.why_no_walk(), *[_PERSON_HINT] * (last.segmenter == SCENE)]
        same = " --segmenter scene" * (last.segmenter == SCENE and is_installed())
        same += " (with the same options)" * (
            replace(setup, segmenter=SCENE, snapshots=False) != Setup()
        )
        hints += [] if trace else [f"To see what it saw: gaitdyn inspect {source}{same}"]
        raise NoWalkError(" ".join(hints))
    yield Update(_placed(passages, last, setup), math.inf)


def _placed(passages: list[Passage], seen: Detection, setup: Setup) -> list[Passage]:
    """With their boxes in the whole upright picture's pixels, and with their segmenter."""
    corner = np.tile(setup.corner, 2).astype(np.float32)
    return [
        each._replace(
            view=replace(each.view, boxes_px=each.view.boxes_px * seen.scale + corner),
            segmenter=seen.segmenter,
        )
        for each in passages
    ]
