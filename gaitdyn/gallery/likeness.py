"""Whether a walk plausibly shows someone who has been removed. It errs towards saying so."""

import math
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from enum import Enum, auto

from gaitdyn.errors import CameraError, GalleryError
from gaitdyn.gallery.leaving_out import LeavingOut
from gaitdyn.gallery.store import Store
from gaitdyn.matching.decision import DEFAULT_FALSE_NAME_RATE, evidence_for
from gaitdyn.matching.pipeline import Pipeline
from gaitdyn.recognizer import spread_sample
from gaitdyn.walk import Walk

# The person is fitted beside a sample of the members, which bounds the time in any gallery.
_MOST_RIVALS = 19
_WALKS_OF_A_RIVAL = 16

# Half of all strangers come this close to someone. It is enough, unless another would be named.
_LIKELY = evidence_for(0.5)
_NAMED = evidence_for(DEFAULT_FALSE_NAME_RATE)

# Evidence is for anyone at all, so beside more rivals the same share of strangers lies lower for
# the person. The bar falls with each rival, but only for walks in which none has this lead.
# Chosen on KTH and CASIA-B people 001-040.
_FALL_FOR_A_RIVAL = 1.0
_LOWEST_BAR = -6.0
_RIVALS_LEAD = 3.0

# Even beside a rival who would be named, a walk this close behind could be either's.
_CLEAR_LEAD = 1.5

# A walk that was given another's name needs this much, and more than that member has.
_DESPITE_A_NAME = evidence_for(0.1)

# No member's name holds a control character.
_REMOVED = "\n"


class Verdict(Enum):
    """`UNJUDGED` is for a walk that cannot be compared with theirs, as from another view."""

    THEIRS = auto()
    ANOTHERS = auto()
    UNJUDGED = auto()


class Likeness:
    """Fits in memory when it is first asked. Threads may share it.

    Parameters
    ----------
    walks : sequence of Walk
        The removed person's.
    store : Store
        The members who remain.
    held : ExitStack
        Releases what was fitted.
    """

    def __init__(self, walks: Sequence[Walk], store: Store, held: ExitStack) -> None:
        self._walks = walks
        self._store = store
        self._held = held
        self._cameras = sorted({camera for walk in walks for camera in walk.views})
        self._members = store.contents().names
        self._rivals = tuple(spread_sample(self._members, _MOST_RIVALS))
        self._fitted: dict[tuple[str, ...], Pipeline | None] = {}
        self._fitting = threading.Lock()

    def judge(self, walk: Walk, named: str | None = None) -> Verdict:
        """`named` is the name of another that the walk was given, if any."""
        each = self._evidence(walk, self._rivals)
        if named is not None:
            return self._despite(named, walk, each)
        verdicts = set(map(_verdict, each))
        if Verdict.THEIRS in verdicts:
            return Verdict.THEIRS
        return Verdict.ANOTHERS if Verdict.ANOTHERS in verdicts else Verdict.UNJUDGED

    def _despite(self, named: str, walk: Walk, each: Sequence[Mapping[str, float]]) -> Verdict:
        if any(map(_is_clearly_theirs, each)):
            is_unheard = named in self._members and named not in self._rivals
            if not is_unheard or any(map(_is_clearly_theirs, self._evidence(walk, (named,)))):
                return Verdict.THEIRS
        return Verdict.ANOTHERS

    def _evidence(self, walk: Walk, rivals: tuple[str, ...]) -> list[dict[str, float]]:
        """For each way of taking the walk's cameras for theirs, everyone's evidence."""
        if not (pipeline := self._pipeline(rivals)):
            return []
        known = {camera: view for camera, view in walk.views.items() if camera in self._cameras}
        # A camera that never saw them, or has another name now, is tried as each one that did.
        others = [view for camera, view in walk.views.items() if camera not in known]
        probes = [{camera: view} for view in others for camera in self._cameras]
        found = []
        for views in filter(None, [known, *probes]):
            with suppress(CameraError):
                compared = pipeline.compare(Walk(views))
                found.append(dict(zip(compared.names, compared.evidence.tolist(), strict=True)))
        return found

    def _pipeline(self, rivals: tuple[str, ...]) -> Pipeline | None:
        with self._fitting:
            if self._walks and rivals not in self._fitted:
                people = {name: self._walks_of(name) for name in rivals} | {_REMOVED: self._walks}
                background = None
                with suppress(GalleryError):
                    background = self._store.background()
                fitting = LeavingOut(people, background, impostors=()).fitted(without=set())
                self._fitted[rivals] = self._held.enter_context(fitting)
            return self._fitted.get(rivals)

    def _walks_of(self, rival: str) -> Sequence[Walk]:
        """From the person's cameras. Another member's damaged walk must not stop an erasure."""
        walks = []
        with suppress(GalleryError):
            for walk in self._store.walks(rival):
                if views := {c: view for c, view in walk.views.items() if c in self._cameras}:
                    walks.append(Walk(views))
        return spread_sample(walks, _WALKS_OF_A_RIVAL)


def _verdict(evidence: Mapping[str, float]) -> Verdict:
    own, rival = _own_and_rival(evidence)
    if rival >= _NAMED:
        return Verdict.THEIRS if own > rival - _CLEAR_LEAD else Verdict.ANOTHERS
    if own == -math.inf:
        return Verdict.UNJUDGED
    fallen = _LIKELY - _FALL_FOR_A_RIVAL * (len(evidence) - 1)
    bar = max(fallen, _LOWEST_BAR, rival - _RIVALS_LEAD)
    return Verdict.THEIRS if own > min(bar, _LIKELY) else Verdict.ANOTHERS


def _is_clearly_theirs(evidence: Mapping[str, float]) -> bool:
    own, rival = _own_and_rival(evidence)
    return own > max(rival, _DESPITE_A_NAME)


def _own_and_rival(evidence: Mapping[str, float]) -> tuple[float, float]:
    rivals = (each for name, each in evidence.items() if name != _REMOVED)
    return evidence.get(_REMOVED, -math.inf), max(rivals, default=-math.inf)
