"""Joins the passages of a rig's cameras into walks, as they come."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaitdyn.cameras.pairing import clock_offset_s, overlap_s, partner
from gaitdyn.errors import GaitWarning, RigWarning
from gaitdyn.silhouettes.passages import Passage, is_long_enough
from gaitdyn.walk import MASKS, Walk

# Unknown clocks are set from each camera's first passages: this many, or all that it has.
_CLOCK_PASSAGES = 12

# Cameras may cover stretches of a path that only meet.
_SLACK_S = 0.5

# Long enough to show a circling walker from every side, so that any two pieces can be compared.
_PIECE_S = 9.0


class Update(NamedTuple):
    """A camera's passages that have just ended, and the time before which no further one begins."""

    passages: list[Passage]
    settled_s: float


class Rig:
    """Takes each camera's updates, and gives out walks once no camera can add to them.

    Parameters
    ----------
    sources : mapping of str to str
        Each camera's source, as messages show it.
    offsets_s : mapping of str to float or None
        What to add to each camera's times to reach a common clock. If none is known, the clocks
        are found from the passages. Otherwise None counts as 0.
    exact : bool
        Whether the offsets are good to a frame. If not, they only pair up the passages, and the
        steps align each walk.

    Attributes
    ----------
    offsets_s : dict of str to float
        Empty until the clocks are known.
    """

    def __init__(
        self, sources: Mapping[str, str], offsets_s: Mapping[str, float | None], exact: bool = True
    ) -> None:
        self._sources = sources
        are_known = len(sources) == 1 or any(each is not None for each in offsets_s.values())
        self._exact = exact and are_known
        self.offsets_s = {c: each or 0.0 for c, each in offsets_s.items()} if are_known else {}
        self._waiting: dict[str, list[Passage]] = {camera: [] for camera in sources}
        self._settled_s = dict.fromkeys(sources, -math.inf)

    @property
    def waiting_since_s(self) -> float:
        """On the common clock: the end of the earliest passage that waits for another camera."""
        ends_s = (
            passage.end_s + self.offsets_s[camera]
            for camera, passages in self._waiting.items()
            for passage in passages
        )
        return min(ends_s, default=math.inf)

    def laggard(self) -> str | None:
        """The camera to read next, or None when all have ended."""
        going = [camera for camera, time_s in self._settled_s.items() if time_s < math.inf]
        if not self.offsets_s:
            return min(going, key=lambda camera: len(self._waiting[camera]), default=None)
        return min(going, key=self._settled, default=None)

    def add(self, camera: str, update: Update) -> list[Walk | GaitWarning]:
        """The walks that are complete with this update, in the order of their start."""
        self._waiting[camera] += update.passages
        self._settled_s[camera] = update.settled_s
        if not (self.offsets_s or self._set_clocks()):
            return []
        found: list[Walk | GaitWarning] = []
        while first := self._first_complete():
            joined, doubts = self._joined(*first)
            found += doubts
            found += self._walks(joined)
        return found

    def _settled(self, camera: str) -> float:
        return self._settled_s[camera] + self.offsets_s[camera]

    def _set_clocks(self) -> bool:
        if any(
            len(passages) < _CLOCK_PASSAGES and self._settled_s[camera] < math.inf
            for camera, passages in self._waiting.items()
        ):
            return False
        views = {camera: [each.view for each in own] for camera, own in self._waiting.items()}
        reference = max(views.values(), key=len)
        self.offsets_s = {
            camera: clock_offset_s(reference, own) if own and own is not reference else 0.0
            for camera, own in views.items()
        }
        return True

    def _first_complete(self) -> tuple[str, Passage] | None:
        """Take the earliest passage that no camera can still bring a partner for."""
        # One camera has nothing to wait for.
        settled_s = min(map(self._settled, self._sources)) if len(self._sources) > 1 else math.inf
        complete = [
            (passage.start_s + self.offsets_s[camera], camera, index)
            for camera, passages in self._waiting.items()
            for index, passage in enumerate(passages)
            if passage.end_s + self.offsets_s[camera] + _SLACK_S < settled_s
        ]
        if not complete:
            return None
        _, camera, index = min(complete)
        return camera, self._waiting[camera].pop(index)

    def _joined(self, first: str, passage: Passage) -> tuple[dict[str, Passage], list[RigWarning]]:
        found = {first: passage}
        doubts = []
        for camera, waiting in self._waiting.items():
            offset_s = self.offsets_s[camera] - self.offsets_s[first]
            near = [
                index
                for index, other in enumerate(waiting)
                if camera != first and overlap_s(passage.view, other.view, offset_s) > -_SLACK_S
            ]
            if not near:
                continue
            views = [waiting[index].view for index in near]
            choice = partner(passage.view, views, offset_s, self._exact)
            if choice is None:
                message = (
                    f"cameras {first} and {camera} do not seem to show one walk at "
                    f"{passage.start_s:.1f}-{passage.end_s:.1f} s of {self._sources[first]}: their "
                    "steps differ, or several people fit. Each camera's passage stands alone."
                )
                doubts.append(RigWarning(message))
            elif self._is_mutual(first, passage, waiting[near[choice]], camera):
                found[camera] = waiting.pop(near[choice])
        return found, doubts

    def _walks(self, found: Mapping[str, Passage]) -> Iterator[Walk]:
        """One walk or, of someone who keeps turning, pieces that all cameras share."""
        times_s = {c: own.view.times_s + self.offsets_s[c] for c, own in found.items()}
        start_s = min(each[0] for each in times_s.values())
        end_s = max(each[-1] for each in times_s.values())
        count = round((end_s - start_s) / _PIECE_S)
        if count < 2 or max(own.turns for own in found.values()) < 2:
            yield self._walk(found)
            return
        for bounds_s in pairwise(np.linspace(start_s, end_s + 1e-6, count + 1)):
            views = {
                camera: own.view.cut(slice(*np.searchsorted(times_s[camera], bounds_s)))
                for camera, own in found.items()
            }
            piece = {c: found[c]._replace(view=v) for c, v in views.items() if is_long_enough(v)}
            if piece:
                yield self._walk(piece)

    def _walk(self, found: Mapping[str, Passage]) -> Walk:
        cameras = [camera for camera in self._sources if camera in found]
        has_clocks = self._exact and len(cameras) > 1
        return Walk(
            views={camera: found[camera].view for camera in cameras},
            offsets_s={camera: self.offsets_s[camera] for camera in cameras} if has_clocks else {},
            source=", ".join(self._sources[camera] for camera in cameras),
            colours={c: own.colours for c, own in found.items() if own.colours is not None},
            snapshots={c: own.snapshot for c, own in found.items() if own.snapshot},
            tracks={c: own.track for c, own in found.items() if own.track is not None},
            segmenter=max((own.segmenter for own in found.values()), key=MASKS.__ne__),
        )

    def _is_mutual(self, first: str, passage: Passage, other: Passage, camera: str) -> bool:
        """Whether the partner, given the choice of this camera's people, would choose this one."""
        offset_s = self.offsets_s[first] - self.offsets_s[camera]
        rivals = [
            each.view
            for each in self._waiting[first]
            if overlap_s(other.view, each.view, offset_s) > 0
            and overlap_s(passage.view, each.view, 0) > 0
        ]
        return (
            not rivals or partner(other.view, [passage.view, *rivals], offset_s, self._exact) == 0
        )
