"""A store's pipelines: built when first needed, calibrated, and built again after any change."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import partial
from typing import NamedTuple, TypeVar

from gaitdyn.arrays import Arrays
from gaitdyn.crossview import Background
from gaitdyn.errors import GalleryError
from gaitdyn.gallery.impostors import read_impostors, write_impostors
from gaitdyn.gallery.store import Store
from gaitdyn.limits import check_calibration_walks
from gaitdyn.matching import calibration
from gaitdyn.matching.decision import Comparison
from gaitdyn.matching.methods import find_method
from gaitdyn.matching.pipeline import Pipeline
from gaitdyn.matching.population import GalleryChangedError
from gaitdyn.matching.rig import for_probing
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

    def calibrate(self, new: list[Walk], member: str | None = None) -> list[str]:
        """Store old and new calibration walks, less those of members or of one, and say whose."""
        check_calibration_walks(len(new))
        pipeline = self._uncalibrated(find_method(None))
        revision, _, cameras = pipeline.contents
        given = [each.read() for each in read_impostors(self._store.database)[0]]
        given += [for_probing(walk, cameras) for walk in new]
        walks = list({frozenset(map(fingerprint, w.views.values())): w for w in given}.values())
        check_calibration_walks(len(walks))
        names = calibration.members_among(
            pipeline, [partial(copy, walk) for walk in walks]
        ).tolist()
        names = [name if member in (None, name) else "" for name in names]
        kept = [walk for walk, name in zip(walks, names, strict=True) if not name]
        if (new or any(names)) and not write_impostors(
            self._store.database, kept, calibration.people_of(kept), revision
        ):
            raise self._store.changed()
        return [name for name in names if name]

    def _uncalibrated(self, method: Recognizer, afresh: bool = False) -> Pipeline:
        """The pipeline of the members alone."""
        if not self._store.cameras():
            raise GalleryError(f"{self._store.database.label} is empty. Enrol someone first.")
        return Pipeline(self._store, method, self.background(), self._shortlist, (), afresh)

    def fitted(self, method: Recognizer, afresh: bool = False) -> Fitted:
        """What `compare` uses."""
        held, revision = self._fitted.get(repr(method)), self._store.revision()
        if held and held.pipeline.contents.revision == revision and not afresh:
            return held
        if afresh or any(f.pipeline.contents.revision != revision for f in self._fitted.values()):
            self.forget()
        pipeline, lines = self._uncalibrated(method, afresh), {}
        if impostors := read_impostors(self._store.database)[0]:
            key, revision = f"calibration of {method!r}", pipeline.contents.revision
            contents, kept = self._store.model(key)
            kept = None if afresh or contents.revision != revision else kept
            members = (
                kept["members"]
                if kept
                else calibration.members_among(pipeline, [i.read for i in impostors])
            )
            others = [each for each, name in zip(impostors, members, strict=False) if not name]
            cohort, others = calibration.roles(others, len(pipeline.places))
            if cohort:
                background = self.background()
                pipeline = Pipeline(
                    self._store, method, background, self._shortlist, cohort, afresh
                )
            if self._store.revision() != revision:
                raise self._store.changed()
            lines = kept or calibration.thresholds(pipeline, others) | {"members": members}
            if not kept:
                self._store.keep_model(key, lambda: lines, revision)
        held = self._fitted[repr(method)] = Fitted(pipeline, lines)
        return held
