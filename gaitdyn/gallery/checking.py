"""Leaves each walk of a gallery out in turn, and reports what it would be taken for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gaitdyn.crossview import Background
from gaitdyn.errors import CameraError
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.store import Store
from gaitdyn.matching.decision import Comparison
from gaitdyn.matching.methods import find_method
from gaitdyn.matching.pipeline import DEFAULT_SHORTLIST, Pipeline
from gaitdyn.parallel import thread_map
from gaitdyn.progress import progress
from gaitdyn.silhouettes.quality import POOR, Quality
from gaitdyn.walk import Walk

# The gallery is fitted this often at most. Each time, a share of everyone's walks is left out.
_MOST_ROUNDS = 10

# A walk is wrong if another person ranks first with this much more evidence than its own, or if
# its own evidence is below the second although several other walks show that person.
_CLEAR_LEAD, _NOT_THEIRS, _ENOUGH_WALKS = 2.0, -4.0, 3

# Each one's walks usually score this share of their own score with the other.
_CONFUSED, _ONE_PERSON = 0.6, 0.75

_RIVALS = 3


@dataclass(frozen=True)
class WalkCheck:
    """One walk, identified by the gallery without it.

    Attributes
    ----------
    answer : str or None
        The name that it would get.
    wrong, poor : str or None
        Why it may be filed under the wrong name, and why it is a poor sample.
    belongs_to : str or None
        Whose a wrong walk seems to be.
    """

    id: int
    name: str
    source: str
    answer: str | None
    wrong: str | None
    belongs_to: str | None
    poor: str | None


@dataclass(frozen=True)
class PersonCheck:
    """How many of a person's walks would be named rightly, and whether they need more."""

    name: str
    walks: int
    named: int
    needs_more_walks: bool


@dataclass(frozen=True)
class PairCheck:
    """Two people who are easily confused. At a `similarity` of 1, no walk tells them apart."""

    names: tuple[str, str]
    similarity: float
    are_one: bool


@dataclass(frozen=True)
class Check:
    """What `Gallery.check` found."""

    people: list[PersonCheck]
    walks: list[WalkCheck]
    pairs: list[PairCheck]


class _Trial(NamedTuple):
    check: WalkCheck
    #: The best other people's scores, as shares of the owner's.
    rivals: dict[str, float]


def check(
    people: Mapping[str, Sequence[Walk]], background: Background | None, rate: float
) -> Check:
    """Check everyone's walks, which have ids."""
    trials: list[_Trial] = []
    for left_out in progress(_rounds(people), "checking"):
        trials += _trials(people, left_out, background, rate)
    own: dict[str, list[_Trial]] = defaultdict(list)
    for trial in sorted(trials, key=lambda each: each.check.id):
        own[trial.check.name].append(trial)
    pairs = _pairs(own)
    same = {pair.names[::way] for pair in pairs if pair.are_one for way in (1, -1)}
    walks = [
        # Between two names for one person, no walk is wrong.
        replace(t.check, wrong=None, belongs_to=None)
        if (name, t.check.belongs_to) in same
        else t.check
        for name in people
        for t in own[name]
    ]
    return Check([_person(name, [t.check for t in own[name]]) for name in people], walks, pairs)


def _rounds(people: Mapping[str, Sequence[Walk]]) -> list[list[tuple[str, Walk]]]:
    """The walks left out together. Dealt in turn, so that nobody loses more than their share."""
    walks = [(name, walk) for name, own in people.items() for walk in own]
    return [walks[start::_MOST_ROUNDS] for start in range(min(len(walks), _MOST_ROUNDS))]


def _trials(
    people: Mapping[str, Sequence[Walk]],
    left_out: Sequence[tuple[str, Walk]],
    background: Background | None,
    rate: float,
) -> Iterator[_Trial]:
    gone = {walk for _, walk in left_out}
    rest = {name: [walk for walk in own if walk not in gone] for name, own in people.items()}
    with closing(Database(None, create=True)) as database:
        store = Store(database)
        store.add({name: own for name, own in rest.items() if own})
        given = store, store.contents(), find_method(None), background, DEFAULT_SHORTLIST
        pipeline = Pipeline(*given) if store.cameras() else None

        def trial(item: tuple[str, Walk]) -> _Trial:
            (name, walk), found = item, None
            views = {c: v for c, v in walk.views.items() if c in given[1].cameras} or walk.views
            with suppress(CameraError):
                if pipeline:
                    own = [pipeline.places[name]] if rest[name] else []
                    found = pipeline.compare(Walk(views), own)
            return _judged(name, walk, found, len(rest[name]), rate)

        yield from thread_map(trial, left_out)


def _judged(name: str, walk: Walk, found: Comparison | None, others: int, rate: float) -> _Trial:
    best = max(map(Quality.of, walk.views.values()), key=lambda each: each.overall)
    poor = best.weakness if best.overall < POOR else None
    answer = wrong = belongs_to = None
    rivals = {}
    if found and not np.isnan(found.similarity).all():
        answer, first = found.identification(rate).name, found.names[found.best]
        own = found.names.index(name) if others else None
        # A view that nobody else's walk has gives no evidence, for or against.
        is_tried = own is not None and found.in_view[own]
        evidence = found.evidence[own] if is_tried else np.nan
        if first != name and (answer or found.evidence[found.best] > evidence + _CLEAR_LEAD):
            wrong, belongs_to = f"it looks like {first}'s", first
        elif first != name and others >= _ENOUGH_WALKS and -np.inf < evidence < _NOT_THEIRS:
            wrong = f"it is unlike {name}'s other walks"
        if own is not None and found.similarity[own] > 0:
            ranked = np.argsort(-found.similarity)[: _RIVALS + 1].tolist()
            shares = np.minimum(found.similarity / found.similarity[own], 1)
            rivals = {found.names[i]: float(shares[i]) for i in ranked if i != own}
        elif answer:
            rivals = {answer: 1.0}
    checked = WalkCheck(walk.id or 0, name, walk.source, answer, wrong, belongs_to, poor)
    return _Trial(checked, rivals)


def _pairs(trials: Mapping[str, Sequence[_Trial]]) -> list[PairCheck]:
    def usual(name: str, other: str) -> float:
        return float(np.nan_to_num(np.median([t.rivals.get(other, 0) for t in trials[name]])))

    met = {(min(a, b), max(a, b)) for a, own in trials.items() for t in own for b in t.rivals}
    means = {(a, b): (usual(a, b) + usual(b, a)) / 2 for a, b in met}
    found = [
        PairCheck(names, round(mean, 3), mean > _ONE_PERSON)
        for names, mean in means.items()
        if mean > _CONFUSED
    ]
    return sorted(found, key=lambda pair: (-pair.similarity, pair.names))


def _person(name: str, walks: Sequence[WalkCheck]) -> PersonCheck:
    named = sum(each.answer == name for each in walks)
    good = sum(not (each.wrong or each.poor) for each in walks)
    return PersonCheck(name, len(walks), named, good < _ENOUGH_WALKS or 2 * named < len(walks))
