"""Tells who was enrolled from the side that a probe is seen from."""

from collections.abc import Sequence

import numpy as np

from gaitdyn.arrays import BoolArray, ByteArray
from gaitdyn.gallery.store import Store
from gaitdyn.silhouettes.summaries import sketch
from gaitdyn.silhouettes.viewpoint import OTHER_VIEW, view_distances
from gaitdyn.walk import Walk


class Viewpoints:
    """The enrolled walks' sketches, read as they are needed, for one revision of a gallery."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.revision = store.revision()
        self._known: dict[tuple[str, str], ByteArray] = {}

    def match(self, walk: Walk, names: Sequence[str]) -> BoolArray:
        """(cameras, names): whether that camera has a walk of theirs from the probe's view."""
        found = np.zeros((len(walk.views), len(names)), bool)
        for row, (camera, view) in zip(found, walk.views.items(), strict=True):
            own = [self._sketches(name, camera) for name in names]
            near = view_distances(sketch(view), np.concatenate(own)) <= OTHER_VIEW
            row[np.repeat(np.arange(len(names)), list(map(len, own)))[near]] = True
        return found

    def _sketches(self, name: str, camera: str) -> ByteArray:
        if (name, camera) not in self._known:
            self._known[name, camera] = self._store.sketches_of(name, camera)
        return self._known[name, camera]
