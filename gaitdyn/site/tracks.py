"""Answers for walks that carry a caller's track ids, which are believed but checked."""

import threading
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress

import numpy as np

from gaitdyn.errors import CameraError, GaitWarning, GalleryError
from gaitdyn.gallery import Gallery
from gaitdyn.matching.decision import OTHER_PASSAGES
from gaitdyn.recognizer import Recognizer
from gaitdyn.silhouettes.jumps import likeliest_jump_s
from gaitdyn.silhouettes.passages import is_long_enough
from gaitdyn.site.answering import Passing, agrees, answer, passings
from gaitdyn.walk import Walk

# A track's latest passages are answered together, and forgotten when it has had none for a while.
_PASSAGES_TOGETHER = 8
_MEMORY_S = 120.0

# A passage takes its track's name if it would have got it alone at this many times the rate.
_RATE_FACTOR = 10


class Tracks:
    """Remembers each track's passages. It may be called from several threads."""

    def __init__(self, gallery: Gallery, method: Recognizer) -> None:
        self._gallery = gallery
        self._method = method
        self._earlier: dict[tuple[str, Hashable], list[Walk]] = {}
        self._lock = threading.Lock()

    def passings(self, walk: Walk) -> Iterator[Passing | GaitWarning]:
        """An answer for each person whom the walk shows."""
        for part in self._split(walk):
            for each in passings(self._gallery, part, self._method):
                yield self._with_its_track(each) if isinstance(each, Passing) else each

    def forget(self, cameras: Collection[str]) -> None:
        """Their ids may be used again."""
        with self._lock:
            self._earlier = {k: own for k, own in self._earlier.items() if k[0] not in cameras}

    def _split(self, walk: Walk) -> list[Walk]:
        """At each jump where someone is named whom one side does not show."""
        for camera in walk.tracks:
            view = walk.views[camera]
            if (jump_s := likeliest_jump_s(view)) is None:
                continue
            alone = Walk({camera: view})
            if len(sides := _cut(alone, jump_s)) < 2:
                continue
            found = [answer(self._gallery, each, self._method).found for each in (alone, *sides)]
            names = {each.name for each in found if each.name}
            if not all(agrees(side, name) for name in names for side in found[1:]):
                parts = _cut(walk, jump_s + walk.offsets_s.get(camera, 0))
                return [each for part in parts for each in self._split(part)]
        return [walk]

    def _with_its_track(self, alone: Passing) -> Passing:
        """A passage that does not fit the earlier ones starts its track afresh."""
        walk = alone.walk
        if not (walk.tracks and alone.found.ranking):
            return alone
        passing, walks = alone, [walk]
        if earlier := self._recall(walk):
            # The gallery may have lost their cameras since.
            with suppress(CameraError, GalleryError):
                found = self._gallery.identify_together([*earlier, walk], self._method)
                rate = _RATE_FACTOR * self._gallery.false_name_rate
                is_carried = found.name and not agrees(alone.found, found.name, rate)
                if not is_carried and found.reason != OTHER_PASSAGES:
                    passing, walks = Passing(walk, found), [*earlier, walk]
        with self._lock:
            self._earlier |= dict.fromkeys(walk.tracks.items(), walks[1 - _PASSAGES_TOGETHER :])
        return passing

    def _recall(self, walk: Walk) -> list[Walk]:
        """The earlier passages of its tracks. Its cameras' stale ones are dropped on the way."""
        with self._lock:
            for (camera, track), walks in list(self._earlier.items()):
                if camera in walk.views:
                    pause_s = walk.views[camera].times_s[0] - walks[-1].views[camera].times_s[-1]
                    if pause_s > _MEMORY_S:
                        del self._earlier[camera, track]
            return max((self._earlier.get(key, []) for key in walk.tracks.items()), key=len)


def _cut(walk: Walk, time_s: float) -> list[Walk]:
    """Before and from a time on the common clock, without the views that are then too short."""
    before, after = {}, {}
    for camera, view in walk.views.items():
        place = np.searchsorted(view.times_s + walk.offsets_s.get(camera, 0), time_s)
        before[camera] = view.cut(slice(place))
        after[camera] = view.cut(slice(place, None))
    sides = ({c: v for c, v in side.items() if is_long_enough(v)} for side in (before, after))
    return [walk.with_views(views) for views in sides if views]
