"""Notices when a walk that is being enrolled clearly belongs to someone else."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from gaitdyn.arrays import ByteArray
from gaitdyn.matching import decision
from gaitdyn.matching.spread import SmallGallery
from gaitdyn.parallel import serial_blas
from gaitdyn.recognizer import spread_sample
from gaitdyn.shape import ShapeLearner
from gaitdyn.silhouettes.summaries import sketch
from gaitdyn.walk import Walk

# Fitting the whole gallery for each enrolment would take quadratic time. So sketches pick out the
# few who are about as near to the walk as its owner is, and only those are fitted.
_SUSPECTS, _WALKS_EACH = 4, 4
_NEARNESS = 1.25
_FARTHEST_LEVELS = 10.0

_CLEAR_CHANCE = 0.003
_QUICK_SHAPES = ShapeLearner(outfits=2, least_outfits=16)

#: For each camera, the owner and the sketch of every enrolled view.
Sketches = Mapping[str, tuple[Sequence[str], ByteArray]]


def mix_ups(
    new: Mapping[str, Sequence[Walk]], known: Sketches, walks_of: Callable[[str], list[Walk]]
) -> Iterator[tuple[str, str]]:
    """Each person in `new` with a walk that matches another's, and a sentence that says so."""
    owners: dict[str, list[str]] = defaultdict(list)
    rows: dict[str, list[ByteArray]] = defaultdict(list)
    for camera, (names, stored) in known.items():
        owners[camera], rows[camera] = list(names), [stored]
    views = []
    for name, walks in new.items():
        for walk in walks:
            for camera, view in walk.views.items():
                views.append((name, walk, camera, len(owners[camera])))
                owners[camera].append(name)
                rows[camera].append(sketch(view)[None])
    cameras = {c: _Sketchbook(owners[c], np.concatenate(rows[c])) for c in {v[2] for v in views}}

    told = set()
    for name, walk, camera, place in views:
        suspects = [] if name in told else cameras[camera].suspects(place)
        if not suspects:
            continue
        people = [
            [
                each.views[camera]
                for each in [*walks_of(who), *new.get(who, ())]
                if camera in each.views
            ]
            for who in suspects
        ]
        if not all(people):  # removed meanwhile, by another process
            continue
        with serial_blas:
            model = SmallGallery.of(
                [spread_sample(own, _WALKS_EACH) for own in people], _QUICK_SHAPES
            )
            evidence = decision.evidence(model.normalized(walk.views[camera]))
        chance = decision.false_name_chance(evidence.max())
        if chance * (cameras[camera].people - 1) / len(suspects) < _CLEAR_CHANCE:
            told.add(name)
            where = f"{walk.source}: " if walk.source else ""
            other = suspects[evidence.argmax()]
            yield name, f"{where}this walk of {name}'s clearly matches {other}."


class _Sketchbook:
    def __init__(self, owners: Sequence[str], sketches: ByteArray) -> None:
        self._names, self._owners = np.unique(np.array(owners, object), return_inverse=True)
        self._sketches = sketches.astype(np.float32)
        self._lengths = np.einsum("ij,ij->i", self._sketches, self._sketches)
        self.people = len(self._names)

    def suspects(self, place: int) -> list[str]:
        """The people nearest to one view, if any of them is suspiciously near."""
        squared = self._lengths + self._lengths[place] - 2 * self._sketches @ self._sketches[place]
        distances = np.sqrt(np.maximum(squared, 0) / self._sketches.shape[1])
        distances[place] = np.inf
        own = self._owners == self._owners[place]
        bound = min(_FARTHEST_LEVELS, _NEARNESS * distances[own].min())
        if distances[~own].min(initial=np.inf) > bound:
            return []
        nearest = self._owners[~own][np.argsort(distances[~own], kind="stable")[:100]]
        return self._names[list(dict.fromkeys(nearest))[:_SUSPECTS]].tolist()
