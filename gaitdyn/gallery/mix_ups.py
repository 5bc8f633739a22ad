"""Notices when a walk that is being enrolled clearly belongs to someone else."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from gaitdyn.base.arrays import ByteArray
from gaitdyn.base.parallel import serial_blas, thread_map
from gaitdyn.matching import decision
from gaitdyn.matching.same_person import SmallGallery
from gaitdyn.recognizer import spread_sample
from gaitdyn.silhouettes.summaries import sketch
from gaitdyn.walk import Walk

# Fitting the whole gallery for each enrolment would take quadratic time. So sketches pick out the
# few who are about as near to a walk as its owner is, and only those are fitted.
_SUSPECTS, _WALKS_EACH = 4, 4
_NEARNESS = 1.25
_FARTHEST_LEVELS = 10.0

_CLEAR_CHANCE = 0.003

#: For each camera, the owner and the sketch of every enrolled view.
Sketches = Mapping[str, tuple[Sequence[str], ByteArray]]


def mix_ups(
    new: Mapping[str, Sequence[Walk]], known: Sketches, walks_of: Callable[[str], list[Walk]]
) -> dict[str, str]:
    """Each person in `new` with a walk that matches another's, and a sentence that says so."""
    owners: dict[str, list[str]] = defaultdict(list)
    rows: dict[str, list[ByteArray]] = defaultdict(list)
    for camera, (names, stored) in known.items():
        owners[camera], rows[camera] = list(names), [stored]
    given: dict[tuple[str, str], dict[int, Walk]] = defaultdict(dict)
    for name, walks in new.items():
        for walk in walks:
            for camera, view in walk.views.items():
                given[name, camera][len(owners[camera])] = walk
                owners[camera].append(name)
                rows[camera].append(sketch(view)[None])
    cameras = {c: _Sketchbook(owners[c], np.concatenate(rows[c])) for c in {c for _, c in given}}

    def doubt(case: tuple[str, str, list[int], list[str]]) -> tuple[str, str | None]:
        name, camera, places, suspects = case
        everyone = ([*walks_of(who), *new.get(who, ())] for who in suspects)
        people = [[walk.views[camera] for walk in own if camera in walk.views] for own in everyone]
        if not all(people):  # removed meanwhile, by another process
            return name, None
        model = SmallGallery([spread_sample(own, _WALKS_EACH) for own in people])
        for walk in map(given[name, camera].__getitem__, places):
            evidence = model.evidence(walk.views[camera])
            chance = decision.false_name_chance(evidence.max())
            if chance * (cameras[camera].people - 1) / len(suspects) < _CLEAR_CHANCE:
                where, other = f"{walk.source}: " if walk.source else "", evidence.argmax()
                return name, f"{where}this walk of {name}'s clearly matches {suspects[other]}."
        return name, None

    with serial_blas:
        cases = [(name, c, *cameras[c].suspects(list(own))) for (name, c), own in given.items()]
    found = thread_map(doubt, (case for case in cases if case[2]))
    return {name: sentence for name, sentence in found if sentence}


class _Sketchbook:
    def __init__(self, owners: Sequence[str], sketches: ByteArray) -> None:
        self._names, self._owners = np.unique(np.array(owners, object), return_inverse=True)
        self._sketches = sketches.astype(np.float32)
        self._lengths = np.einsum("ij,ij->i", self._sketches, self._sketches)
        self.people = len(self._names)

    def suspects(self, places: list[int]) -> tuple[list[int], list[str]]:
        """Those of one person's views that lie suspiciously near to others, and who is nearest."""
        own = self._owners == self._owners[places[0]]
        doubtful, nearest = [], np.full(np.count_nonzero(~own), np.inf)
        for place in places:
            products = self._sketches @ self._sketches[place]
            squared = np.maximum(self._lengths + self._lengths[place] - 2 * products, 0)
            distances = np.sqrt(squared / self._sketches.shape[1])
            distances[place] = np.inf
            bound = min(_FARTHEST_LEVELS, _NEARNESS * distances[own].min())
            if distances[~own].min(initial=np.inf) <= bound:
                doubtful.append(place)
                nearest = np.minimum(nearest, distances[~own])
        if not doubtful:
            return [], []
        people = self._owners[~own][np.argsort(nearest, kind="stable")[:100]]
        return doubtful, self._names[list(dict.fromkeys(people))[:_SUSPECTS]].tolist()
