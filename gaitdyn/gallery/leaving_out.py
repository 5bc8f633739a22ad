"""Compares some of a gallery's walks with a gallery that is fitted without them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from gaitdyn.base.parallel import thread_map
from gaitdyn.base.progress import progress
from gaitdyn.crossview import Background
from gaitdyn.errors import CameraError
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.store import Store
from gaitdyn.matching.calibration import Impostor
from gaitdyn.matching.decision import Comparison
from gaitdyn.matching.methods import find_method
from gaitdyn.matching.pipeline import DEFAULT_SHORTLIST, Pipeline
from gaitdyn.walk import Walk

# The gallery is fitted this often at most. Each time, a share of the samples is left out.
_MOST_ROUNDS = 10

#: A name, and some of the walks that are filed under it.
Sample = tuple[str, tuple[Walk, ...]]


@dataclass(frozen=True)
class LeavingOut:
    """Everything that a gallery decides by."""

    people: Mapping[str, Sequence[Walk]]
    background: Background | None
    impostors: Sequence[Impostor]

    def in_turn(self, samples: Sequence[Sample]) -> dict[Sample, Comparison | None]:
        """Dealt into rounds, so that nobody loses more than their share of them at once."""
        found: dict[Sample, Comparison | None] = {}
        for start in progress(range(min(len(samples), _MOST_ROUNDS)), "checking"):
            found |= self.at_once(samples[start::_MOST_ROUNDS])
        return found

    def at_once(self, samples: Sequence[Sample]) -> dict[Sample, Comparison | None]:
        """Each sample's walks together; None if they cannot be compared with anyone."""
        if not samples:
            return {}
        with self.fitted({walk for _, walks in samples for walk in walks}) as pipeline:
            compared = thread_map(partial(_compared, pipeline), samples)
            return dict(zip(samples, compared, strict=True))

    @contextmanager
    def fitted(self, without: set[Walk]) -> Iterator[Pipeline | None]:
        """None if no walk is left."""
        rest = {name: [w for w in own if w not in without] for name, own in self.people.items()}
        with closing(Database(None, create=True)) as database:
            store = Store(database)
            store.add({name: own for name, own in rest.items() if own})
            given = store, store.contents(), find_method(None), self.background, DEFAULT_SHORTLIST
            yield Pipeline(*given, impostors=self.impostors) if store.cameras() else None


def _compared(pipeline: Pipeline | None, sample: Sample) -> Comparison | None:
    if pipeline is None:
        return None
    name, walks = sample
    wanted = [pipeline.places[name]] if name in pipeline.places else []
    with suppress(CameraError):
        found = pipeline.compare_together(list(map(pipeline.known_views, walks)), wanted)
        return None if np.isnan(found.similarity).all() else found
    return None
