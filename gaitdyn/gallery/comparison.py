"""From one walk's scores to an answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gaitdyn.arrays import FloatArray
from gaitdyn.errors import CameraError
from gaitdyn.gallery.decision import false_name_chance
from gaitdyn.gallery.results import Candidate, Identification, Verification


@dataclass(frozen=True, eq=False)
class Comparison:
    """A method's scores and the witness's evidence for each of `names`; NaN where unseen.

    `candidates` counts everyone who was searched, on a shortlist or not. `obstacle` is the reason
    to give if nobody is alike enough, where one is known.
    """

    names: Sequence[str]
    scores: FloatArray
    evidence: FloatArray
    candidates: int
    method: str
    cameras: tuple[str, ...]
    obstacle: str | None = None

    def of(self, names: Sequence[str]) -> FloatArray:
        """The scores and the evidence of some people: (2, names)."""
        known = dict(zip(self.names, zip(self.scores, self.evidence, strict=True), strict=True))
        return np.array([known.get(name, (np.nan, np.nan)) for name in names]).T

    def identification(self, rate: float) -> Identification:
        """Name the best candidate, if few enough strangers would come as close."""
        order = np.argsort(-self.scores, kind="stable")[: np.count_nonzero(~np.isnan(self.scores))]
        if not len(order):
            raise CameraError("nobody in the gallery can be compared with this walk.")
        ranking = [Candidate(self.names[i], float(self.scores[i])) for i in order.tolist()]
        chance = chance_of_best(self.scores, self.evidence, self.candidates)
        reason = None
        if chance > rate:
            rival = self._rival(order[0])
            reason = self.obstacle or "nobody enrolled is alike enough"
            if rival is not None and self._chance(rival, self.candidates) <= rate:
                reason = f"it could be {ranking[0].name} or {self.names[rival]}"
        name = None if reason else ranking[0].name
        return Identification(name, ranking, self.method, self.cameras, chance, reason)

    def verification(self, name: str, rate: float) -> Verification:
        """Accept a claim that few strangers would match, unless someone else fits better."""
        claimed = self.names.index(name)
        if np.isnan(self.scores[claimed]):
            raise CameraError(f"{name} was never enrolled from this walk's cameras.")
        chance, rival = self._chance(claimed, 1), self._rival(claimed)
        reason = None
        if chance > rate:
            reason = self.obstacle or f"the walk is not alike enough to {name}'s"
        elif rival is not None:
            reason = "someone else in the gallery fits at least as well"
        score = float(self.scores[claimed])
        return Verification(not reason, name, score, self.method, self.cameras, chance, reason)

    def _chance(self, person: int, candidates: int) -> float:
        return false_name_chance(self.evidence[person], candidates)

    def _rival(self, person: int) -> int | None:
        return _rival(self.scores, self.evidence, person)


def chance_of_best(scores: FloatArray, evidence: FloatArray, candidates: int) -> float:
    """`false_name_chance` of the best candidate; 1 if there is none, or they have a rival."""
    if (
        np.isnan(scores).all()
        or _rival(scores, evidence, best := int(np.nanargmax(scores))) is not None
    ):
        return 1.0
    return false_name_chance(evidence[best], candidates)


def _rival(scores: FloatArray, evidence: FloatArray, person: int) -> int | None:
    """Someone else who scores at least as high on both counts, or has far stronger evidence."""
    ahead = (scores >= scores[person]) & (evidence >= evidence[person])
    ahead |= evidence > evidence[person] + 1
    ahead[person] = False
    return int(np.where(ahead, evidence, -np.inf).argmax()) if ahead.any() else None
