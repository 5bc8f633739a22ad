"""A store's pipelines: built when first needed, calibrated, and built again after any change."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import compress
from typing import NamedTuple, TypeVar

from gaitdyn.arrays import Arrays
from gaitdyn.crossview import Background
from gaitdyn.errors import GalleryError
from gaitdyn.gallery.impostors import read_impostors, write_impostors
from gaitdyn.gallery.store import Store
from gaitdyn.limits import check_calibration_walks
from gaitdyn.matching import calibration
from gaitdyn.matching.decision import Comparison
from gaitdyn.matching.grouping import group_walks
from gaitdyn.matching.methods import find_method
from gaitdyn.matching.pipeline import Pipeline
from gaitdyn.matching.population import GalleryChangedError
from gaitdyn.recognizer import Recognizer
from gaitdyn.silhouettes.summaries import fingerprint
from gaitdyn.walk import Walk

# How often work starts again because another process changed the gallery under it.
_ATTEMPTS = 5

Done = TypeVar("Done")


class Fitted(NamedTuple):
    """A pipeline, and the thresholds that the calibration walks set for it."""

    pipeline: Pipeline
    thresholds: Arrays


class Search:
    """Each method answers for the store as it is now."""

    def __init__(self, store: Store, shortlist: int) -> None:
        self._store, self._shortlist = store, shortlist
        self._background: Background | None = None
        self._fitted: dict[str, Fitted] = {}

    def background(self) -> Background | None:
        """The gallery's, if it has one."""
        self._background = self._store.background(self._background)
        return self._background

    def forget(self) -> None:
        """Drop from memory everything that was learned from anyone's walks."""
        self._fitted = {}

    def retrying(self, work: Callable[[], Done]) -> Done:
        """Start again if the store changes meanwhile."""
        for _ in range(_ATTEMPTS - 1):
            with suppress(GalleryChangedError):
                return work()
            self.forget()
        return work()

    def compare(self, walk: Walk, method: Recognizer, claimed: str | None = None) -> Comparison:
        """See `Pipeline.compare`."""

        def attempt() -> Comparison:
            pipeline, thresholds = self.fitted(method)
            if claimed is not None and claimed not in pipeline.places:
                raise self._store.not_enrolled(claimed)
            return calibration.calibrated(pipeline.compare(walk, claimed), thresholds)

        return self.retrying(attempt)

    def calibrate(self, new: list[Walk], leaving: str | None = None) -> list[str]:
        """Store old and new calibration walks, less those of members or of one, and say whose."""
        check_calibration_walks(len(new))
        pipeline = self._uncalibrated(find_method(None))
        given = [each.read() for each in read_impostors(self._store.database)[0]]
        given += map(pipeline.under_our_cameras, new)
        walks = list({frozenset(map(fingerprint, w.views.values())): w for w in given}.values())
        check_calibration_walks(len(walks))
        found = calibration.suspects(pipeline, [partial(copy, walk) for walk in walks])
        are_members = calibration.are_members(found, leaving)
        if new or are_members.any():
            kept = list(compress(walks, ~are_members))
            people, revision = group_walks(kept), pipeline.contents.revision
            if not write_impostors(self._store.database, kept, people, revision):
                raise self._store.changed()
        return found["names"][are_members].tolist()

    def fitted(self, method: Recognizer, afresh: bool = False) -> Fitted:
        """What `compare` uses."""
        held, revision = self._fitted.get(repr(method)), self._store.revision()
        if afresh or any(f.pipeline.contents.revision != revision for f in self._fitted.values()):
            self.forget()
        elif held:
            return held
        held = self._fitted[repr(method)] = self._fit(method, afresh)
        return held

    def _fit(self, method: Recognizer, afresh: bool) -> Fitted:
        pipeline = self._uncalibrated(method, afresh)
        if not (impostors := read_impostors(self._store.database)[0]):
            return Fitted(pipeline, {})
        key, contents = f"calibration of {method!r}", pipeline.contents
        now, kept = self._store.model(key)
        if now != contents:
            raise self._store.changed()
        kept = None if afresh else kept
        found = kept or calibration.suspects(pipeline, [each.read for each in impostors])
        cohort, others = calibration.roles(impostors, found, len(contents.names))
        if cohort:
            given = contents, method, self.background(), self._shortlist, cohort, afresh
            pipeline = Pipeline(self._store, *given)
        if not kept:
            found |= calibration.thresholds(pipeline, others)
            self._store.keep_model(key, lambda: found, contents.revision)
        return Fitted(pipeline, found)

    def _uncalibrated(self, method: Recognizer, afresh: bool = False) -> Pipeline:
        if not (contents := self._store.contents()).cameras:
            raise GalleryError(f"{self._store.database.label} is empty. Enrol someone first.")
        return Pipeline(
            self._store, contents, method, self.background(), self._shortlist, (), afresh
        )
