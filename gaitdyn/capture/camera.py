"""The one chain from a camera's frames to its passages. The caller owns the loop."""

import math
from collections.abc import Hashable, Iterable
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from gaitdyn.base.arrays import AnyArray, ByteArray
from gaitdyn.capture.trace import Trace
from gaitdyn.errors import GaitWarning
from gaitdyn.segmenters.detection import Detection
from gaitdyn.segmenters.detector import Detector, read_empty_scene
from gaitdyn.segmenters.light import is_dark
from gaitdyn.segmenters.shots import Shots
from gaitdyn.silhouettes import DroppedFrame, find_bodies
from gaitdyn.silhouettes.finder import PassageFinder
from gaitdyn.silhouettes.masks import label_mask
from gaitdyn.silhouettes.mounting import Mounting
from gaitdyn.silhouettes.passages import Passage
from gaitdyn.sources.bursts import LEAST_INTERVAL_S
from gaitdyn.sources.options import Setup
from gaitdyn.walk import PERSON

# Times are kept to the microsecond, which is about what a float holds of a Unix time.
_DECIMALS = 6

_REPEAT = "like the one before"


class Camera:
    """Takes frames or masks with rising times, and returns the passages that have just ended.

    Inside, times count from the first frame, so the results are the same on any clock.

    Parameters
    ----------
    endless : bool
        Whether masks may go on for ever, as video always may.

    Attributes
    ----------
    problems : list of GaitWarning
        With the setup.
    """

    def __init__(self, setup: Setup, *, endless: bool = False, trace: Trace | None = None) -> None:
        self._setup = setup
        self._endless = endless
        self._trace = trace
        self.problems: list[GaitWarning] = []
        self._mounting = trace.mounting if trace else Mounting(setup.rotate)
        self._empty_scene = None
        if setup.empty_scene:
            self._empty_scene = read_empty_scene(setup.empty_scene, setup)
        if setup.empty_scene and setup.segmenter == PERSON:
            message = f"{setup.empty_scene} is not used: the person model needs no empty scene."
            self.problems.append(GaitWarning(message))
        self._start()

    def _start(self) -> None:
        self._shots = Shots(self._setup)
        self._detector = Detector(self._setup.segmenter, self._empty_scene)
        self._finders: dict[Hashable | None, PassageFinder] = {}
        self._dark_lead = 0
        self._origin_s = 0.0
        self._pushed_s = -math.inf
        self._last: Detection | None = None

    @property
    def time_s(self) -> float:
        """That of the last frame that was looked at."""
        return self._outer(self._last.time_s) if self._last else -math.inf

    @property
    def settled_s(self) -> float:
        """No passage that is still to come begins before this time."""
        return min([self.time_s, *(self._outer(each.settled_s) for each in self._finders.values())])

    @property
    def segmenter(self) -> str | None:
        """As in `Walk.segmenter`."""
        return self._last.segmenter if self._last else None

    def push(self, image: ByteArray, time_s: float) -> list[Passage]:
        """Take a frame as it is stored. It is not kept, so its buffer may be used again."""
        inner_s = self._inner(time_s)
        if inner_s - self._pushed_s < LEAST_INTERVAL_S - 2 * 10**-_DECIMALS:
            return []
        shot = self._shots.push(image, inner_s)
        self._pushed_s = inner_s
        if shot is None:
            self._judged(inner_s, _REPEAT)
            return []
        self._dark_lead += 1 if is_dark(shot.grey) else -1
        return self._followed(self._detector.push(shot))

    def push_mask(self, image: AnyArray, time_s: float, track: Hashable = None) -> list[Passage]:
        """Take a mask of everyone in view, or of the one person whom the caller calls `track`."""
        mask = self._setup.framed(label_mask(image), is_mask=True)
        bodies = find_bodies(mask)
        self._pushed_s = self._inner(time_s)
        seen = Detection(self._pushed_s, bodies if track is None else bodies[:1], mask)
        passages = self._expired(seen.time_s)
        return passages + self._followed([seen], track)

    def finish(self) -> list[Passage]:
        """The passages of whoever is still in view. No frame may follow."""
        passages = self._followed(self._detector.finish())
        return passages + self._ended()

    def restarted(self) -> Self:
        """The same camera before its first frame."""
        fresh = copy(self)
        fresh._start()
        return fresh

    def why_no_walk(self) -> str:
        """The stage that lost the walk, the frames by their verdict, and a way out."""
        if not self._finders:
            return "there are no frames."
        return self._finders[None].why_no_walk(is_dark=self._dark_lead > 0)

    def new_warnings(self, source: object) -> list[GaitWarning]:
        """What the tracks have shown to cost walks. Each cause is given once."""
        return [GaitWarning(f"{source}: {cause}") for cause in self._mounting.new_causes()]

    def _followed(self, detections: Iterable[Detection], track: Hashable = None) -> list[Passage]:
        passages = []
        for seen in detections:
            if self._trace:
                self._trace.saw(seen._replace(time_s=self._outer(seen.time_s)))
            # Whoever is in view after a cut is someone new.
            if self._last and seen.clip > self._last.clip:
                passages += self._ended()
            self._last = seen
            if track not in self._finders:
                from_video = seen.picture is not None
                self._finders[track] = PassageFinder(
                    from_video=from_video,
                    endless=from_video or self._endless,
                    on_verdict=self._judged,
                    mounting=self._mounting,
                )
            passages += self._placed(self._finders[track].add(seen.bodies, seen.time_s), track)
        return passages

    def _expired(self, inner_s: float) -> list[Passage]:
        """The passages of the tracks that have had no mask for a while."""
        passages = []
        if self._last and inner_s > self._last.time_s:
            for track, finder in list(self._finders.items()):
                passages += self._placed(finder.wait_until(inner_s), track)
                if finder.is_idle and track is not None:
                    del self._finders[track]
        return passages

    def _ended(self) -> list[Passage]:
        return [
            passage
            for track, finder in self._finders.items()
            for passage in self._placed(finder.finish(), track)
        ]

    def _placed(self, passages: list[Passage], track: Hashable) -> list[Passage]:
        """On the caller's clock, and with their boxes in the whole upright picture's pixels."""
        if not (passages and self._last):
            return []
        corner = np.tile(self._setup.corner, 2).astype(np.float32)
        placed = []
        for passage in passages:
            view = replace(
                passage.view,
                times_s=passage.view.times_s + self._origin_s,
                boxes_px=passage.view.boxes_px * self._last.scale + corner,
                dropped=tuple(DroppedFrame(self._outer(s), why) for s, why in passage.view.dropped),
            )
            placed.append(passage._replace(view=view, segmenter=self.segmenter, track=track))
        return placed

    def _judged(self, inner_s: float, verdict: str) -> None:
        if self._trace:
            self._trace.judged(self._outer(inner_s), verdict)

    def _inner(self, time_s: float) -> float:
        if self._pushed_s == -math.inf:
            self._origin_s = time_s
        return round(time_s - self._origin_s, _DECIMALS)

    def _outer(self, inner_s: float) -> float:
        return inner_s + self._origin_s
