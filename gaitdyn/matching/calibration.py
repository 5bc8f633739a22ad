"""Uses a site's own impostors: a few as a cohort, and the others to set the threshold."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaitdyn.arrays import Arrays, BoolArray
from gaitdyn.errors import CameraError
from gaitdyn.matching.decision import Comparison, false_name_chance
from gaitdyn.matching.pipeline import Pipeline
from gaitdyn.parallel import thread_map
from gaitdyn.progress import progress
from gaitdyn.recognizer import spread_sample
from gaitdyn.walk import Walk

# The cohort fills a gallery up to this many people, and takes at most a third of the impostors.
_FULL_GALLERY, _COHORT_SHARE = 10, 1 / 3

# A member is among the walks if one has a chance below the first, and then so are all below the
# second. Below the third, a walk is kept out of the cohort, and is erased with that member.
_SURELY_MEMBER, _LIKELY_MEMBER, MAYBE_MEMBER = 1e-4, 0.02, 0.1

# The threshold follows the highest of the trials. With so many people, it is half trusted.
_TAIL_SHARE, _FEWEST_TRIALS, _PRIOR_PEOPLE = 0.3, 5, 4

_LINE = "line/"


class Impostor(NamedTuple):
    """A calibration walk, read when needed, and the number of its walker."""

    person: int
    read: Callable[[], Walk]


def suspects(pipeline: Pipeline, walks: Sequence[Callable[[], Walk]]) -> Arrays:
    """For each walk, the `names` of the likeliest members, and the `chances` of coming as close."""

    def best(read: Callable[[], Walk]) -> tuple[str, float]:
        if (found := _compared(pipeline, read())) is None:
            return "", -np.inf
        return found.names[int(found.evidence.argmax())], float(found.evidence.max())

    tried = list(progress(thread_map(best, walks), "looking for members", len(walks)))
    chances = false_name_chance(np.array([evidence for _, evidence in tried]))
    return {"names": np.array([name for name, _ in tried], str), "chances": chances}


def are_members(found: Arrays, leaving: str | None = None) -> BoolArray:
    """Which `suspects` show a member or, if one is `leaving`, may well show that one."""
    names, chances = found["names"], found["chances"]
    if leaving is not None:
        return (names == leaving) & (chances < MAYBE_MEMBER)
    return np.isin(names, names[chances < _SURELY_MEMBER]) & (chances < _LIKELY_MEMBER)


def roles(
    impostors: Sequence[Impostor], found: Arrays, members: int
) -> tuple[list[list[Walk]], list[Impostor]]:
    """The cohort, of those with the most walks, and the others. Members' walks are in neither.

    Someone who may be a member would be their own rival, and another view would be none.
    """
    people: dict[int, list[Impostor]] = defaultdict(list)
    unfit = set()
    for each, is_member, chance in zip(
        impostors, are_members(found), found["chances"], strict=False
    ):
        if not is_member:
            people[each.person].append(each)
        if not MAYBE_MEMBER <= chance < 1:
            unfit.add(each.person)
    count = max(0, min(_FULL_GALLERY - members, int(_COHORT_SHARE * len(people))))
    fit = (person for person in people if person not in unfit)
    chosen = sorted(fit, key=lambda person: -min(len(people[person]), 4))[:count]
    cohort = [[each.read() for each in spread_sample(people.pop(person), 8)] for person in chosen]
    return cohort, [each for own in people.values() for each in own]


def thresholds(pipeline: Pipeline, impostors: Sequence[Impostor]) -> Arrays:
    """For each kind of probe that the impostors show, how their evidence falls off.

    Each value holds the intercept and slope of a line from the logit of a rate to the evidence that
    that share of them passed, and the numbers of people and walks behind it.
    """

    def trials(impostor: Impostor) -> list[Comparison]:
        walk = impostor.read()
        alone = [Walk({camera: view}) for camera, view in walk.views.items() if len(walk.views) > 1]
        return [*filter(None, (_compared(pipeline, probe) for probe in [walk, *alone]))]

    kinds: dict[str, list[tuple[float, int]]] = defaultdict(list)
    tried = progress(thread_map(trials, impostors), "calibrating", len(impostors))
    for impostor, comparisons in zip(impostors, tried, strict=True):
        for found in comparisons:
            if np.isfinite(evidence := found.evidence[found.best]):
                kinds[_kind(found)].append((evidence, impostor.person))
    lines = {}
    for kind, own in kinds.items():
        if len(own) >= _FEWEST_TRIALS:
            values, people = zip(*sorted(own, reverse=True), strict=True)
            ranks = np.arange(1, max(_TAIL_SHARE * len(own), _FEWEST_TRIALS) + 1)
            logits = np.log((len(own) + 1 - ranks) / ranks)
            tail, count = np.array(values[: len(ranks)]), len(set(people))
            slope = max(np.polynomial.polynomial.polyfit(logits, tail, 1)[1], 0.1)
            # A few people seldom include a look-alike, so their tail falls off too fast.
            slope *= 1 + count**-0.5
            lines[kind] = np.array([tail.mean() - slope * logits.mean(), slope, count, len(own)])
    return lines


def calibrated(found: Comparison, lines: Arrays) -> Comparison:
    """With the evidence that `thresholds` measured. It is lowered in full, and raised warily."""
    if (line := lines.get(_kind(found))) is None:
        return found
    intercept, slope, people, _ = line
    trust = people**2 / (people**2 + _PRIOR_PEOPLE**2)
    blended = (found.evidence - trust * intercept) / (1 + trust * (slope - 1))
    return replace(found, evidence=np.minimum((found.evidence - intercept) / slope, blended))


def vouched_rate(lines: Arrays) -> float:
    """The lowest rate that the trials confirm with 95% confidence; 1 if they set no threshold."""
    trials = max((line[3] for name, line in lines.items() if name.startswith(_LINE)), default=0)
    return float(1 - 0.05 ** (1 / trials)) if trials else 1.0


def _compared(pipeline: Pipeline, walk: Walk) -> Comparison | None:
    """The gallery may have lost a camera since the walk was stored."""
    known = {c: view for c, view in walk.views.items() if c in pipeline.contents.cameras}
    with suppress(CameraError):
        return pipeline.compare(Walk(known) if known else walk)
    return None


def _kind(found: Comparison) -> str:
    """Its cameras, and whether it has an enrolled view, as a name that an archive can hold."""
    return _LINE + repr((sorted(found.cameras), bool(found.in_view.any()))).encode().hex()
