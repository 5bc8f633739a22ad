"""Whether a walk is alike enough to get a name: pure functions, and all their constants.

**Evidence** is −logit of the FPIR, the share of impostors' walks that come as close to someone in
the gallery. It does not depend on the method that ranks, so one rate means the same for all.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gaitdyn.base.arrays import BoolArray, FloatArray
from gaitdyn.errors import CameraError, InputError
from gaitdyn.matching.answers import Candidate, Identification, Verification
from gaitdyn.matching.scores import Scores, best_first, first_of, mean_of_known

#: The share of strangers' walks that get a name, unless the user says otherwise.
DEFAULT_FALSE_NAME_RATE = 0.01

#: Of each normalized score; docs/methods.md defines them. benchmarks/fit_decision.py fits these.
WEIGHTS = {
    "same_view": 17.1,
    "resemblance": 7.9,
    "agreement": 18.6,
    "rival_resemblance": -1.7,
    "rival_closeness": -4.9,
    "oddity": -13.5,
    "odd_closeness": 10.8,
    "walks": -1.4,
    "bulk": 0.5,
    "alone": 3.7,
    "lone_resemblance": 2.6,
    "lone_closeness": 13.8,
    "lone_walks": -1.4,
    "lone_length": -4.5,
    "cross_view": -1.6,
    "deviates": 3.8,
    "crowding": -3.2,
    "people": -0.8,
    "novelty": -14.6,
    "decoys": -1.4,
    "ease": -1.3,
    "legs": 4.8,
    "pace": 3.9,
    "more_cross_views": 3.3,
    "more_views": 1.5,
    "more_walks": 1.0,
}

#: From head to feet. Coats and bags cover the trunk, so it counts least.
BAND_SHARES = np.array([5, 3, 1.5, 1, 1, 1, 1, 1, 1, 1, 2.5, 2.5, 2.5, 2.5, 2.5], np.float32) / 29

#: A band counts by what it has above these, each given with its softness: a cosine that impostors
#: reach, and minus the logarithm of a distance that is far for one's own walk.
CHANCE_COSINE, FAR_RATIO = (0.15, 0.1), (-0.5, 0.25)

#: More walks than this make a member's mean little better.
ENOUGH_WALKS = 8

#: Between these lengths, a walk's halves overstate its noise more and more.
LONG_FRAMES = 100, 225

#: A rival who is less alike than this tells no more.
LEAST_RESEMBLANCE = 0.02

#: A probe may lie this much nearer to a member than to so many of the nearest others: in its view,
#: and in a measure of `filming`. People do, up to the first value; by the second, it is a camera.
NEAREST_FILMED = 10
VIEW_LEADS, FILMING_LEADS = (0.04, 0.09), (2.0, 5.0)

#: One's own trunk varies in width by the first. A coat or a bag adds up to the second to that.
USUAL_BULK_PX, MOST_BULK_PX = 1.0, 3.0

#: Across views: values that are usual for people like the background's.
USUAL_NOVELTY, USUAL_DECOYS = -0.2, 5.0

# In the enrolled view, a background is a second chance of a name. It gets a fifth of the rate.
_SECOND_CHANCE = np.log(5)

#: Why there is no name.
OTHER_CAMERAS = "the cameras seem to show different people"
OTHER_PASSAGES = "the passages seem to show different people"

#: The one reason that names people starts so, and goes on "A or B".
EITHER = "it could be "

# Two people are both named in the reason if impostors come as close to each this seldom.
_PLAUSIBLE = 0.2

# Two copies of one model differ in evidence by less than this.
_ROUNDING = 1e-3

# Of two people who would each be named, as after a wrong label, one must lead by this much.
_CLEAR_LEAD = 1.5


# A camera or a passage speaks for someone above the first evidence, and against them below the
# second. Where they still rank first, as from a slightly other view, that takes the third.
_SPEAKS_FOR, _SPEAKS_AGAINST, _AGAINST_THE_FIRST = 4.6, -1.0, -6.0


def evidence(normalized: Mapping[str, FloatArray]) -> FloatArray:
    """The weighted sum of one matcher's normalized scores; −∞ where it cannot vouch."""
    if not normalized:
        return np.array(-np.inf)
    total = np.dot([WEIGHTS[name] for name in normalized], list(normalized.values()))
    return np.where(np.isnan(total), -np.inf, total)


def pooled(parts: FloatArray, term: str, distinct: int) -> FloatArray:
    """The evidence of several cameras or passages, (parts, people), as one.

    A mean has less noise than its parts, so impostors' falls short by the weight of `term` times a
    share that grows with the number of parts, of which at most `distinct` tell anything new.
    """
    is_known = np.isfinite(parts)
    counts = np.maximum(is_known.sum(axis=0), 1)
    mean = np.where(is_known, parts, 0).sum(axis=0) / counts
    more = 1 - 1 / np.minimum(counts, distinct)
    return np.where(is_known.any(axis=0), mean + WEIGHTS[term] * more, -np.inf)


def either(same_view: FloatArray, in_view: BoolArray, cross_view: Scores) -> FloatArray:
    """The evidence of two matchers together."""
    across = evidence(cross_view.normalized) - _SECOND_CHANCE * cross_view.in_view
    return np.maximum(np.where(in_view, same_view, -np.inf), across)


def evidence_for(rate: float) -> float:
    """The inverse of `false_name_chance`."""
    return float(np.log((1 - rate) / rate))


def false_name_chance(given: FloatArray | float) -> FloatArray:
    """The FPIR that some evidence stands for.

    Examples
    --------
    >>> false_name_chance(np.array([-np.inf, 0, 4.6])).round(2).tolist()
    [1.0, 0.5, 0.01]
    """
    return np.exp(-np.logaddexp(0, given))


def share_of(written: object) -> float:
    """A rate as people write it.

    Examples
    --------
    >>> share_of("0.5%"), share_of(0.01)
    (0.005, 0.01)
    """
    text = str(written).strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError as error:
        raise InputError(f"{text!r} is not a number.") from error
    if text.endswith("%"):
        return number / 100
    if number >= 1:
        raise InputError(f"{text} could be a share or a percentage. Write {text}% or 100%.")
    return number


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

    `obstacle` is the reason to give if nobody is alike enough, where one is known. `conflict` is
    the reason to name nobody at all.
    """

    names: Sequence[str]
    similarity: FloatArray
    evidence: FloatArray
    in_view: BoolArray
    method: str
    cameras: tuple[str, ...]
    obstacle: str | None
    conflict: str | None = None

    @property
    def best(self) -> int:
        """The place of the most similar person."""
        return first_of(self.similarity)

    def chance(self, person: int) -> float:
        """`false_name_chance`, or 1 in a conflict, beside a rival, or if there is no score.

        A rival has as much evidence or, with enough for a name, nearly as much.
        """
        own = self.evidence[person]
        bar = min(own - _ROUNDING, max(own - _CLEAR_LEAD, _SPEAKS_FOR))
        is_clear = np.count_nonzero(self.evidence >= bar) == 1 and not self.conflict
        is_scored = not np.isnan(self.similarity[person])
        return float(false_name_chance(own)) if is_clear and is_scored else 1.0

    def only(self, names: Sequence[str]) -> "Comparison":
        """With some of its people, in that order."""
        places = {name: place for place, name in enumerate(self.names)}
        own = [places[name] for name in names]
        arrays = {key: getattr(self, key)[own] for key in ("similarity", "evidence", "in_view")}
        return replace(self, names=tuple(names), **arrays)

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
                reason = f"{EITHER}{ranking[0].name} or {self.names[rival]}"
            reason = self.conflict or reason
        name = None if reason else ranking[0].name
        return Identification(name, ranking, self.method, self.cameras, chance, reason)

    def verification(self, name: str, rate: float) -> Verification:
        """Accept a claim that few impostors would match, unless someone else fits as well."""
        claimed = self.names.index(name)
        score = float(self.similarity[claimed])
        if np.isnan(score):
            raise CameraError(f"{name} was never enrolled from this walk's cameras.")
        chance, reason = float(false_name_chance(self.evidence[claimed])), None
        if self.conflict:
            chance, reason = 1.0, self.conflict
        elif chance > rate:
            reason = self.obstacle or f"the walk is not alike enough to {name}'s"
        elif self.chance(claimed) > chance or self._rival(claimed, chance) is not None:
            reason = "someone else in the gallery fits at least as well"
        return Verification(not reason, name, score, self.method, self.cameras, chance, reason)

    def _rival(self, person: int, rate: float) -> int | None:
        others = np.where(np.arange(len(self.names)) == person, -np.inf, self.evidence)
        strongest = int(others.argmax())
        passes = np.isfinite(others[strongest]) and false_name_chance(others[strongest]) <= rate
        return strongest if passes else None


def disagree(parts: Sequence[Comparison]) -> bool:
    """Whether cameras or passages, compared with the same people, clearly show different ones.

    A part from no enrolled view often has little evidence for its own person, so it denies nobody.
    """
    named = sorted({int(p.evidence.argmax()) for p in parts if p.evidence.max() >= _SPEAKS_FOR})
    if len(named) != 1:
        return len(named) > 1
    for part in parts:
        theirs = part.evidence[named[0]]
        bar = _AGAINST_THE_FIRST if theirs == part.evidence.max() else _SPEAKS_AGAINST
        if part.in_view.any() and -np.inf < theirs < bar:
            return True
    return False


def together(passages: Sequence[Comparison]) -> Comparison:
    """Comparisons of different passages with the same people, as one.

    A passage that gives no evidence, as from an unknown view, counts only if none does.
    """
    telling = [each for each in passages if np.isfinite(each.evidence).any()] or passages
    parts = np.array([each.evidence for each in telling])
    conflicts = [each.conflict for each in passages if each.conflict]
    obstacles = [each.obstacle for each in telling if each.obstacle]
    return Comparison(
        names=telling[0].names,
        similarity=mean_of_known(np.array([each.similarity for each in telling])),
        evidence=pooled(parts, "more_walks", len(parts)),
        in_view=np.any([each.in_view for each in telling], axis=0),
        method=telling[0].method,
        cameras=tuple(dict.fromkeys(camera for each in telling for camera in each.cameras)),
        obstacle=next(iter(obstacles), None),
        conflict=OTHER_PASSAGES if disagree(telling) else next(iter(conflicts), None),
    )
