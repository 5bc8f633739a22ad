"""Moves the threshold as far as a site's own impostors prove it wrong.

Members walk among them, often in other clothes. So nothing here rests on the highest trials.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from gaitdyn.base.arrays import Arrays, FloatArray
from gaitdyn.base.parallel import thread_map
from gaitdyn.base.progress import progress
from gaitdyn.matching import decision
from gaitdyn.matching.decision import Comparison, evidence_for, false_name_chance
from gaitdyn.walk import Walk

# A walk that comes this close is a member's, however close the others come.
_SURELY_MEMBER = 1e-4

# A member is suspected if chance would bring any of the people that close at this share of sites.
# Then so is every walk that comes near them with less than the second chance.
_FALSE_ALARMS, _LIKELY_MEMBER = 0.1, 0.05

# The shares of the trials, from the top, that a line is fitted to: while members may be among them,
# and after they are taken out.
_MIDDLE, _TAIL = (0.35, 0.65), (0.1, 0.5)
_FEWEST_TRIALS = 5

# The standard errors of a line's level and slope, if it rested on one person.
_LEVEL_ERROR, _SLOPE_ERROR = 2.5, 2.5

# So many people lower the bar by half of what they show.
_HALF_TRUSTED = 6

Evidence = TypeVar("Evidence", float, FloatArray)


class Impostor(NamedTuple):
    """A calibration walk, read when needed, and the number of its walker."""

    person: int
    read: Callable[[], Walk]


class Trial(NamedTuple):
    """How close an impostor's walk, or one camera's view of it, comes to anyone."""

    kind: str
    person: int
    evidence: float


class Suspect(NamedTuple):
    """The member whom a calibration walk comes closest to.

    `evidence` is the walk's own or, if higher, that of all its walker's walks together.
    """

    name: str
    evidence: float
    trials: list[Trial]


def suspects(
    compare: Callable[[Walk], list[Comparison]], impostors: Sequence[Impostor]
) -> list[Suspect]:
    """One for each impostor. `compare` tries a walk and then each of a rig's cameras, if it can."""
    tried = thread_map(lambda impostor: compare(impostor.read()), impostors)
    compared = list(progress(tried, "calibrating", len(impostors)))
    of_walker: dict[int, list[dict[str, float]]] = defaultdict(list)
    for impostor, own in zip(impostors, compared, strict=True):
        of_walker[impostor.person] += [
            dict(zip(each.names, each.evidence.tolist(), strict=True)) for each in own[:1]
        ]
    found = []
    for (person, _), own in zip(impostors, compared, strict=True):
        trials = [Trial(_kind(each), person, float(each.evidence.max())) for each in own]
        trials = [trial for trial in trials if np.isfinite(trial.evidence)]
        if not trials:
            found.append(Suspect("", -np.inf, []))
            continue
        name = own[0].names[int(own[0].evidence.argmax())]
        parts = np.array([[each.get(name, -np.inf)] for each in of_walker[person]])
        together = decision.pooled(parts, "more_walks", len(parts)).item()
        found.append(Suspect(name, max(trials[0].evidence, together), trials))
    return found


def are_members(found: Sequence[Suspect]) -> list[bool]:
    """Which walks stand out from the others so far that they seem to be members'."""
    sure = {each.name for each in found if false_name_chance(each.evidence) < _SURELY_MEMBER}
    rest = [each for each in found if each.name not in sure or not _is_likely(each.evidence)]
    lines = _lines(rest, _MIDDLE)
    people = len({trial.person for each in found for trial in each.trials})
    bar = evidence_for(min(_FALSE_ALARMS / max(people, 1), decision.DEFAULT_FALSE_NAME_RATE))
    # The line may only lower the evidence: in a calm crowd, a look-alike would stand out too.
    levelled = [
        min(each.evidence, _moved(each.evidence, lines.get(each.trials[0].kind)))
        if each.trials
        else -np.inf
        for each in found
    ]
    names = sure | {each.name for each, own in zip(found, levelled, strict=True) if own > bar}
    return [
        each.name in names and _is_likely(each.evidence if each.name in sure else own)
        for each, own in zip(found, levelled, strict=True)
    ]


def thresholds(found: Sequence[Suspect]) -> Arrays:
    """For each kind of probe that the impostors show, how their evidence falls off.

    Each value holds the intercept and slope of a line from the logit of a rate to the evidence that
    that share of them pass, and the number of walks behind it.
    """
    strangers = [each for each, own in zip(found, are_members(found), strict=True) if not own]
    return _lines(strangers, _TAIL)


def calibrated(found: Comparison, lines: Arrays) -> FloatArray:
    """The evidence, on the scale that `thresholds` measured."""
    return _moved(found.evidence, lines.get(_kind(found))) if lines else found.evidence


def vouched_rate(lines: Arrays) -> float:
    """The lowest rate that the trials confirm with 95% confidence; 1 if they set no threshold."""
    trials = max((line[2] for line in lines.values()), default=0)
    return float(1 - 0.05 ** (1 / trials)) if trials else 1.0


def _is_likely(evidence: float) -> bool:
    return evidence > evidence_for(_LIKELY_MEMBER)


def _lines(found: Sequence[Suspect], shares: tuple[float, float]) -> Arrays:
    kinds: dict[str, list[Trial]] = defaultdict(list)
    for trial in (trial for each in found for trial in each.trials):
        kinds[trial.kind].append(trial)
    return {kind: _line(own, shares) for kind, own in kinds.items() if len(own) >= _FEWEST_TRIALS}


def _line(trials: Sequence[Trial], shares: tuple[float, float]) -> FloatArray:
    """By default, the intercept is 0 and the slope 1."""
    rates = np.linspace(*shares, 20)
    logits = np.array(list(map(evidence_for, rates)))
    levels = np.quantile([trial.evidence for trial in trials], 1 - rates)
    people = len({trial.person for trial in trials})
    slope = 1 + _proven(np.polyfit(logits, levels, 1)[0] - 1, _SLOPE_ERROR, people)
    level = logits.mean() + _proven(levels.mean() - logits.mean(), _LEVEL_ERROR, people)
    return np.array([level - slope * logits.mean(), slope, len(trials)])


def _proven(change: float, error_of_one: float, people: int) -> float:
    """What exceeds the error. A few people seldom include a look-alike, so they lower it warily."""
    error = error_of_one / people**0.5
    beyond = change - float(np.clip(change, -error, error))
    return beyond if beyond > 0 else beyond * people**2 / (people**2 + _HALF_TRUSTED**2)


def _moved(evidence: Evidence, line: FloatArray | None) -> Evidence:
    return evidence if line is None else (evidence - line[0]) / line[1]


def _kind(found: Comparison) -> str:
    """Its cameras, and whether it has an enrolled view, as a name that an archive can hold."""
    return repr((sorted(found.cameras), bool(found.in_view.any()))).encode().hex()
