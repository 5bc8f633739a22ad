"""Compares a walk with a store's people: by each camera's own model, and across views."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gaitdyn.arrays import FloatArray
from gaitdyn.crossview import AnyHeading, AnyView, Background, sightings_of
from gaitdyn.crossview.training import FEWEST_FOR_NAMES
from gaitdyn.errors import InputError
from gaitdyn.gallery.comparison import Comparison
from gaitdyn.gallery.index import is_indexed
from gaitdyn.gallery.models import Models
from gaitdyn.gallery.parts import FUSED
from gaitdyn.gallery.rig import for_probing, under_known_cameras
from gaitdyn.gallery.roster import GalleryChangedError
from gaitdyn.gallery.store import Store
from gaitdyn.parallel import serial_blas
from gaitdyn.recognizer import Recognizer
from gaitdyn.walk import Walk

# How often a search starts again because another process removed someone under it.
_ATTEMPTS = 5

LONGEST_SHORTLIST = 20_000

# If anyone was enrolled from a probe's view, they are among so many of the best.
_VIEWS_CHECKED = 16

# The estimators' share of a score in the shared space, where the templates are the stronger.
_DYNAMICS_SHARES = {"fused": 0.15, "shape-dynamics": 1.0}

# Of a camera's own model, for those whom it saw from the probe's view.
_OWN_WEIGHT = 0.75

# What is added to the ranking of a walk from another view; the second takes two cameras.
_WITHOUT_BACKGROUND: list[tuple[Recognizer, float]] = [(AnyView(), 0.8), (AnyHeading(), 0.2)]

_UNSEEN_VIEW = "it is seen from another view than anyone was enrolled in"


class Search:
    """Answers from `Models`, and starts again if the store changes under it."""

    def __init__(self, store: Store, shortlist: int) -> None:
        self._store, self._shortlist = store, shortlist
        self.models = Models(store)

    def fit(self, recognizer: Recognizer, afresh: bool) -> None:
        """Fit what `compare` would have to."""
        with serial_blas:
            self.models.index(afresh)
            if background := self.models.background():
                self.models.shared(background)
            if not is_indexed(recognizer):
                self.models.fitted(recognizer)

    def compare(self, walk: Walk, recognizer: Recognizer, claimed: str | None = None) -> Comparison:
        """Scores and evidence. A `claimed` person is among them, on the shortlist or not."""
        if not isinstance(walk, Walk):
            kind = type(walk).__name__
            raise InputError(f"expected one Walk, not a {kind}. read_walks returns a list of them.")
        with serial_blas:
            for _ in range(_ATTEMPTS - 1):
                with suppress(GalleryChangedError):
                    return self._search(walk, recognizer, claimed)
                self.models.forget()
            return self._search(walk, recognizer, claimed)

    def _search(self, walk: Walk, recognizer: Recognizer, claimed: str | None) -> Comparison:
        if background := self.models.background():
            return self._across_views(background, walk, recognizer, claimed)
        index = self.models.index()
        if claimed is not None and claimed not in index.places:
            raise self._store.not_enrolled(claimed)
        walk = for_probing(walk, index.contents.cameras)
        compared = self._by_cameras(walk, recognizer, claimed)
        best = [compared.names[i] for i in np.argsort(-compared.scores)[:_VIEWS_CHECKED].tolist()]
        known = self.models.viewpoints().match(walk, best).any(axis=1)
        if known.all():
            return compared
        compared = replace(compared, obstacle=f"{_UNSEEN_VIEW}, and the gallery has no background")
        if not known.any():
            compared = replace(compared, evidence=np.full(len(compared.names), -np.inf))
        if recognizer != FUSED or claimed or not 1 < len(index.places) <= self._shortlist:
            return compared
        scores = compared.scores.copy()
        for method, weight in _WITHOUT_BACKGROUND[: len(walk.views)]:
            scores += weight * np.nan_to_num(self._scores(method, walk, compared.names))
        return replace(compared, scores=scores)

    def _by_cameras(
        self, walk: Walk, recognizer: Recognizer, claimed: str | None, wanted: Sequence[str] = ()
    ) -> Comparison:
        """By each camera's own model. The walk has only cameras that the gallery has."""
        index = self.models.index()
        besides = [index.places[name] for name in [claimed, *wanted] if name in index.places]
        names: Sequence[str] = index.contents.names
        if is_indexed(recognizer):
            chosen, (scores, evidence) = index.judge(walk, recognizer, self._shortlist, besides)
            names = [names[place] for place in chosen.tolist()]
        else:
            scores = self._scores(recognizer, walk, names)
            besides.append(int(np.argsort(-scores, kind="stable")[0]))
            chosen, judged = index.judge(walk, recognizer, self._shortlist, besides)
            evidence = np.full(len(names), -np.inf)
            evidence[chosen] = judged[1]
        judged, wary = np.array([scores, evidence]), self.models.background() is not None
        evidence = self.models.viewpoints().checked(walk, names, judged, claimed, wary)
        candidates = index.candidates(walk)
        return Comparison(names, scores, evidence, candidates, recognizer.name, walk.cameras)

    def _across_views(
        self, background: Background, walk: Walk, recognizer: Recognizer, claimed: str | None
    ) -> Comparison:
        """In the shared space. A camera's own model joins in for those whom it saw this way."""
        index = self.models.shared(background)
        if claimed is not None and claimed not in index.places:
            raise self._store.not_enrolled(claimed)
        sightings = sightings_of(background, walk.views.values())
        chosen = index.shortlist(sightings, self._shortlist)
        chosen = np.union1d(chosen, [] if claimed is None else [index.places[claimed]]).astype(int)
        names = [index.names[place] for place in chosen.tolist()]

        cameras, own = index.cameras, None
        if not is_indexed(recognizer):
            own = self._by_cameras(for_probing(walk, cameras), recognizer, claimed, names)
        viewpoints = self.models.viewpoints()
        familiar = under_known_cameras(walk, cameras) or viewpoints.placed(walk, cameras, names)
        if familiar and not own and viewpoints.match(familiar, names).any():
            own = self._by_cameras(familiar, recognizer, claimed, names)
        if own and is_indexed(recognizer):
            names = [name for name in own.names if name in index.places]
            chosen = np.array([index.places[name] for name in names])

        scores, evidence = index.judge(chosen, sightings, _DYNAMICS_SHARES.get(recognizer.name, 0))
        same = np.zeros(len(names), bool)
        if own and familiar:
            own_scores, own_evidence = own.of(names)
            same |= viewpoints.match(familiar, names).any(axis=0)
            same &= ~np.isnan(own_scores)
            evidence[same] = np.maximum(own_evidence, evidence)[same]
            if not is_indexed(recognizer):
                scores = own_scores
            elif same.any():
                scores[same] += _OWN_WEIGHT * (own_scores[same] - own_scores[same].mean())
        obstacle = None if same.any() else _obstacle(background, evidence)
        return Comparison(
            names, scores, evidence, len(index.names), recognizer.name, walk.cameras, obstacle
        )

    def _scores(self, recognizer: Recognizer, walk: Walk, names: Sequence[str]) -> FloatArray:
        contents, model = self.models.fitted(recognizer)
        own = dict(zip(contents.names, model.score(walk), strict=True))
        return np.array([own.get(name, np.nan) for name in names], float)


def _obstacle(background: Background, evidence: FloatArray) -> str | None:
    if not background.can_name:
        return f"{_UNSEEN_VIEW}, and the background has fewer than {FEWEST_FOR_NAMES} people"
    if np.isneginf(evidence).all():
        return f"{_UNSEEN_VIEW}, and the background never saw one of the two views"
    return None


def checked_shortlist(length: int) -> int:
    """Refuse a length that is no count, or is past the limit."""
    if not isinstance(length, int) or not 1 <= length <= LONGEST_SHORTLIST:
        raise InputError(f"the shortlist takes 1 to {LONGEST_SHORTLIST:,} people.")
    return length
