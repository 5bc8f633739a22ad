"""A store's pipelines: built when first needed, and built again after any change."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import TypeVar

from gaitdyn.accounts import Candidates
from gaitdyn.base.limits import check_calibration_walks
from gaitdyn.base.parallel import thread_map
from gaitdyn.crossview import Background
from gaitdyn.errors import EmptyGalleryError
from gaitdyn.gallery.impostors import read_impostors, write_impostors
from gaitdyn.gallery.store import Store
from gaitdyn.matching import calibration
from gaitdyn.matching.answers import Explanation, Look
from gaitdyn.matching.calibration import Impostor
from gaitdyn.matching.decision import Comparison
from gaitdyn.matching.grouping import group_walks
from gaitdyn.matching.methods import find_method
from gaitdyn.matching.pipeline import Pipeline
from gaitdyn.matching.population import GalleryChangedError
from gaitdyn.recognizer import Recognizer
from gaitdyn.walk import Walk, distinct

# How often work starts again because another process changed the gallery under it.
_ATTEMPTS = 5

_EXPLAINED = 5

Done = TypeVar("Done")

# The file's generation, and the revision in it.
_State = tuple[int, int]


class Search:
    """Each method answers for the store as it is now.

    Attributes
    ----------
    changing : RLock
        Held to change the store or to fit. Answers from a fitted pipeline do not need it.
    """

    def __init__(self, store: Store, shortlist: int) -> None:
        self._store = store
        self.shortlist = shortlist
        self.changing = threading.RLock()
        self._background: Background | None = None
        self._fitted: dict[str, tuple[_State, Pipeline]] = {}

    def background(self) -> Background | None:
        """The gallery's, if it has one."""
        self._background = self._store.background(self._background)
        return self._background

    def forget(self) -> None:
        """Drop from memory everything that was learned from anyone's walks."""
        self._fitted = {}

    def retrying(self, work: Callable[[], Done]) -> Done:
        """Start again if the store changes meanwhile."""
        with suppress(GalleryChangedError):
            return work()
        # Now only other processes can get in between.
        with self.changing:
            for _ in range(_ATTEMPTS - 2):
                self.forget()
                with suppress(GalleryChangedError):
                    return work()
            self.forget()
            return work()

    def each(
        self, work: Callable[[Pipeline, Walk], Done], walks: Sequence[Walk], method: Recognizer
    ) -> list[Done]:
        """Work on every walk, on all cores, with the store as it is at one moment."""
        return self.retrying(lambda: list(thread_map(partial(work, self.fitted(method)), walks)))

    def compare(self, walk: Walk, method: Recognizer, claimed: str) -> Comparison:
        """A comparison that has the person claimed."""

        def work(pipeline: Pipeline, walk: Walk) -> Comparison:
            if claimed not in pipeline.places:
                raise self._store.not_enrolled(claimed)
            return pipeline.compare(walk, [pipeline.places[claimed]])

        return self.each(work, [walk], method)[0]

    def explain(self, walk: Walk, method: Recognizer, rate: float) -> Explanation:
        """See `Gallery.explain`."""

        def work(pipeline: Pipeline, walk: Walk) -> Explanation:
            compared = pipeline.compare(walk)
            found = compared.identification(rate)
            names = [candidate.name for candidate in found.ranking[:_EXPLAINED]]
            walks = self._walks(pipeline, names[0])
            candidates = Candidates(names, [pipeline.places[name] for name in names], walks)
            accounts = pipeline.explain(walk, candidates, bool(compared.in_view[compared.best]))
            return Explanation(found, accounts, pipeline.looks(walks, walk))

        return self.each(work, [walk], method)[0]

    def looks(self, name: str) -> list[Look]:
        """See `Gallery.looks`."""
        if name not in (contents := self._store.contents()).names:
            raise self._store.not_enrolled(name)
        method = find_method(None)
        pipeline = self._held(method) or Pipeline(
            self._store, contents, method, None, self.shortlist
        )
        return pipeline.looks(self._walks(pipeline, name))

    def calibrate(self, new: list[Walk]) -> list[tuple[str, Walk]]:
        """Store old and new calibration walks, and return those left out, with whom they show."""
        check_calibration_walks(len(new))
        pipeline = self._pipeline(find_method(None))
        stored = [each.read() for each in read_impostors(self._store.database)[0]]
        walks = distinct([*stored, *map(pipeline.under_our_cameras, new)])
        check_calibration_walks(len(walks))
        people = zip(group_walks(walks), walks, strict=True)
        impostors = [Impostor(person, partial(copy, walk)) for person, walk in people]
        found = pipeline.suspects(impostors)
        are_members = calibration.are_members(found)
        self._keep_others(impostors, are_members, pipeline)
        rows = zip(found, walks, are_members, strict=True)
        return [(suspect.name, walk) for suspect, walk, is_member in rows if is_member]

    def fitted(self, method: Recognizer, afresh: bool = False) -> Pipeline:
        """With the thresholds that any calibration walks set."""
        if not afresh and (held := self._held(method)):
            return held
        with self.changing:
            # Another thread may have fitted it meanwhile.
            if not afresh and (held := self._held(method)):
                return held
            state = self.state()
            self._fitted = {k: own for k, own in self._fitted.items() if own[0] == state}
            if afresh:
                self.forget()
            pipeline = self._pipeline(method, afresh, calibrated=True)
            self._fitted[repr(method)] = state, pipeline
            return pipeline

    def _held(self, method: Recognizer) -> Pipeline | None:
        state, pipeline = self._fitted.get(repr(method), (None, None))
        return pipeline if state == self.state() else None

    def state(self) -> _State:
        """Changes with the store."""
        revision = self._store.revision()
        return self._store.database.generation, revision

    def _pipeline(
        self, method: Recognizer, afresh: bool = False, calibrated: bool = False
    ) -> Pipeline:
        if not (contents := self._store.contents()).cameras:
            raise EmptyGalleryError(f"{self._store.database.label} is empty. Enrol someone first.")
        background = self.background()
        impostors = read_impostors(self._store.database)[0] if calibrated else []
        return Pipeline(
            self._store,
            contents,
            method,
            background,
            self.shortlist,
            impostors=impostors,
            afresh=afresh,
        )

    def _walks(self, pipeline: Pipeline, name: str) -> list[Walk]:
        walks = self._store.walks(name)
        if self._store.revision() != pipeline.contents.revision:
            raise self._store.changed()
        return walks

    def _keep_others(
        self, impostors: Sequence[Impostor], left_out: Sequence[bool], pipeline: Pipeline
    ) -> None:
        kept = [each for each, is_out in zip(impostors, left_out, strict=True) if not is_out]
        if not write_impostors(self._store.database, kept, pipeline.contents.revision):
            raise self._store.changed()
