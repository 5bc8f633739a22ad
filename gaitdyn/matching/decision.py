"""Whether a walk is alike enough to get a name: pure functions, and all their constants.

**Evidence** is −logit of the FPIR, the share of impostors' walks that come as close to someone in
the gallery. It does not depend on the method that ranks, so one rate means the same for all.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gaitdyn.arrays import BoolArray, FloatArray
from gaitdyn.errors import CameraError, InputError
from gaitdyn.matching.answers import Candidate, Identification, Verification
from gaitdyn.matching.scores import Scores, best_first

#: The share of strangers' walks that get a name, unless the user says otherwise.
DEFAULT_FALSE_NAME_RATE = 0.01

#: Of each normalized score; docs/strangers.md defines them. benchmarks/fit_decision.py fits these.
WEIGHTS = {
    "same_view": -6.2,
    "closeness": 8.2,
    "agreement": 21.7,
    "early_agreement": -19.1,
    "lead": 16.0,
    "rival_closeness": -3.4,
    "view_lead": -27.0,
    "bulk": 0.4,
    "alone": -1.6,
    "lone_closeness": 4.7,
    "lone_resemblance": 11.9,
    "few_people": -3.0,
    "few_walks": 4.7,
    "few_frames": 28.2,
    "more_views": 4.3,
    "cross_view": 0.5,
    "deviates": 3.8,
    "usual_deviates": 0.7,
    "rival_deviates": -1.6,
    "novelty": -25.3,
    "decoys": -0.8,
    "ease": -1.6,
    "more_cross_views": 5.2,
}

#: From head to feet. Coats and bags cover the trunk, so it counts least.
BAND_SHARES = np.array([10, 5, 2, 1, 1, 1, 1, 1, 1, 1, 4, 4, 4, 4, 4], np.float32) / 44

#: A band counts by what it has above these, each given with its softness: a cosine that impostors
#: reach, and minus the logarithm of a distance that is far for one's own walk.
CHANCE_COSINE, FAR_RATIO = (0.25, 0.08), (-0.5, 0.25)

#: A larger lead is as likely to be owed to a camera as to a person.
MOST_LEAD = 0.3

#: A shorter probe is allowed no more noise than one of this length.
FEWEST_FRAMES = 15

#: Within one view, someone's shins often lie this much nearer to their own than to others'.
USUAL_VIEW_LEAD = 0.04

#: A coat or a bag adds up to this to the trunk's width.
BULK_RANGE_PX = -3.0, 3.0

#: Across views: values that are usual for people like the background's.
USUAL_NOVELTY, USUAL_DECOYS = -0.2, 5.0

# In the enrolled view, a background is a second chance of a name. It gets a fifth of the rate.
_SECOND_CHANCE = np.log(5)

# Two people are both named in the reason if impostors come as close to each this seldom.
_PLAUSIBLE = 0.2

# Two copies of one model differ in evidence by less than this.
_ROUNDING = 1e-3


def evidence(normalized: Mapping[str, FloatArray]) -> FloatArray:
    """The weighted sum of one matcher's normalized scores; −∞ where it cannot vouch."""
    total = sum((WEIGHTS[name] * values for name, values in normalized.items()), np.float64(0))
    return np.where(np.isnan(total) | (not normalized), -np.inf, total)


def either(same_view: Scores, cross_view: Scores) -> FloatArray:
    """The evidence of two matchers together."""
    own = np.where(same_view.in_view, evidence(same_view.normalized), -np.inf)
    return np.maximum(own, evidence(cross_view.normalized) - _SECOND_CHANCE * cross_view.in_view)


def false_name_chance(given: FloatArray | float) -> FloatArray:
    """The FPIR that some evidence stands for.

    Examples
    --------
    >>> false_name_chance(np.array([-np.inf, 0, 4.6])).round(2).tolist()
    [1.0, 0.5, 0.01]
    """
    return np.exp(-np.logaddexp(0, given))


def checked_rate(rate: float) -> float:
    """Refuse a false-name rate that is not a share."""
    if not isinstance(rate, int | float | np.floating) or not 0 < rate <= 1:
        raise InputError(
            f"the false-name rate must be above 0 and at most 1 (0.01 is 1%), not {rate!r}."
        )
    return float(rate)


@dataclass(frozen=True, eq=False)
class Comparison:
    """One walk's similarity to each of `names`, NaN where unseen, and the evidence for each.

    `obstacle` is the reason to give if nobody is alike enough, where one is known.
    """

    names: Sequence[str]
    similarity: FloatArray
    evidence: FloatArray
    in_view: BoolArray
    method: str
    cameras: tuple[str, ...]
    obstacle: str | None

    @property
    def best(self) -> int:
        """The place of the most similar person."""
        return int(np.nan_to_num(self.similarity, nan=-np.inf).argmax())

    def chance(self, person: int) -> float:
        """`false_name_chance`, or 1 if someone else has as much evidence, or there is no score."""
        is_clear = np.count_nonzero(self.evidence >= self.evidence[person] - _ROUNDING) == 1
        is_scored = not np.isnan(self.similarity[person])
        return float(false_name_chance(self.evidence[person])) if is_clear and is_scored else 1.0

    def identification(self, rate: float) -> Identification:
        """Name the best candidate, if few enough impostors would come as close."""
        scores = self.similarity.tolist()
        if not (order := best_first(self.similarity)):
            raise CameraError("nobody in the gallery can be compared with this walk.")
        ranking = [Candidate(self.names[i], scores[i]) for i in order]
        chance, reason = self.chance(order[0]), None
        if chance > rate:
            reason = self.obstacle or "nobody enrolled is alike enough"
            if (rival := self._rival(order[0], max(rate, _PLAUSIBLE))) is not None:
                reason = f"it could be {ranking[0].name} or {self.names[rival]}"
        name = None if reason else ranking[0].name
        return Identification(name, ranking, self.method, self.cameras, chance, reason)

    def verification(self, name: str, rate: float) -> Verification:
        """Accept a claim that few impostors would match, unless someone else fits as well."""
        claimed = self.names.index(name)
        score = float(self.similarity[claimed])
        if np.isnan(score):
            raise CameraError(f"{name} was never enrolled from this walk's cameras.")
        chance, reason = float(false_name_chance(self.evidence[claimed])), None
        if chance > rate:
            reason = self.obstacle or f"the walk is not alike enough to {name}'s"
        elif self._rival(claimed, chance) is not None:
            reason = "someone else in the gallery fits at least as well"
        return Verification(not reason, name, score, self.method, self.cameras, chance, reason)

    def _rival(self, person: int, rate: float) -> int | None:
        others = np.where(np.arange(len(self.names)) == person, -np.inf, self.evidence)
        strongest = int(others.argmax())
        passes = np.isfinite(others[strongest]) and false_name_chance(others[strongest]) <= rate
        return strongest if passes else None
