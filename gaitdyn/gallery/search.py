"""A store's pipelines: built when first needed, calibrated, and built again after any change."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import compress
from typing import NamedTuple, TypeVar

from gaitdyn.accounts import Candidates
from gaitdyn.arrays import Arrays, FloatArray
from gaitdyn.crossview import Background
from gaitdyn.errors import GalleryError, InputError
from gaitdyn.gallery.impostors import read_impostors, write_impostors
from gaitdyn.gallery.store import Store
from gaitdyn.limits import check_calibration_walks
from gaitdyn.matching import calibration
from gaitdyn.matching.answers import Explanation
from gaitdyn.matching.decision import Comparison
from gaitdyn.matching.grouping import group_walks
from gaitdyn.matching.methods import find_method
from gaitdyn.matching.pipeline import LONGEST_SHORTLIST, Pipeline
from gaitdyn.matching.population import GalleryChangedError
from gaitdyn.parallel import thread_map
from gaitdyn.recognizer import Recognizer
from gaitdyn.silhouettes.summaries import fingerprint
from gaitdyn.walk import Walk

# How often work starts again because another process changed the gallery under it.
_ATTEMPTS = 5

_EXPLAINED = 5

Done = TypeVar("Done")


class Fitted(NamedTuple):
    """A pipeline, and the thresholds that the calibration walks set for it."""

    pipeline: Pipeline
    thresholds: Arrays

    def compare(self, walk: Walk, wanted: Sequence[int] = ()) -> Comparison:
        """`Pipeline.compare`, calibrated."""
        return calibration.calibrated(self.pipeline.compare(walk, wanted), self.thresholds)

    def scores(self, walk: Walk) -> FloatArray:
        """Everyone's similarity, whatever the shortlist."""
        if len(self.pipeline.places) > LONGEST_SHORTLIST:
            raise InputError(
                f"scores compares with everyone, up to {LONGEST_SHORTLIST:,} people. "
                "Use identify_all, or embed."
            )
        return self.pipeline.compare(walk, range(len(self.pipeline.places))).similarity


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

    def each(
        self, work: Callable[[Fitted, Walk], Done], walks: Sequence[Walk], method: Recognizer
    ) -> list[Done]:
        """Work on every walk, on all cores, with the store as it is at one moment."""
        return self.retrying(lambda: list(thread_map(partial(work, self.fitted(method)), walks)))

    def compare(self, walk: Walk, method: Recognizer, claimed: str) -> Comparison:
        """A comparison that has the person claimed."""

        def work(fitted: Fitted, walk: Walk) -> Comparison:
            if claimed not in fitted.pipeline.places:
                raise self._store.not_enrolled(claimed)
            return fitted.compare(walk, [fitted.pipeline.places[claimed]])

        return self.each(work, [walk], method)[0]

    def explain(self, walk: Walk, method: Recognizer, rate: float) -> Explanation:
        """See `Gallery.explain`."""

        def work(fitted: Fitted, walk: Walk) -> Explanation:
            compared, pipeline = fitted.compare(walk), fitted.pipeline
            found = compared.identification(rate)
            names = [candidate.name for candidate in found.ranking[:_EXPLAINED]]
            walks = self._store.walks(names[0])
            if self._store.revision() != pipeline.contents.revision:
                raise self._store.changed()
            candidates = Candidates(names, [pipeline.places[name] for name in names], walks)
            in_view = bool(compared.in_view[compared.best])
            return Explanation(found, pipeline.explain(walk, candidates, in_view))

        return self.each(work, [walk], method)[0]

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
