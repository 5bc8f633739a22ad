"""Leaves each walk of a gallery out in turn, and reports what it would be taken for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gaitdyn.base.arrays import FloatArray
from gaitdyn.gallery.leaving_out import LeavingOut
from gaitdyn.gallery.wrong_walks import wrong_walks
from gaitdyn.matching.decision import Comparison
from gaitdyn.silhouettes.quality import POOR, Quality
from gaitdyn.walk import Walk

_ENOUGH_WALKS = 3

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


def check(gallery: LeavingOut, rate: float) -> Check:
    """Check everyone's walks, which have ids."""
    singles = [(name, (walk,)) for name, own in gallery.people.items() for walk in own]
    alone = gallery.in_turn(singles)
    answers: dict[Walk, str | None] = {}
    rivals: dict[str, list[dict[str, float]]] = defaultdict(list)
    for (name, (walk,)), found in alone.items():
        answers[walk] = found.identification(rate).name if found else None
        rivals[name].append(_rivals(name, found, answers[walk]) if found else {})
    pairs = _pairs(rivals)
    are_one = {frozenset(pair.names) for pair in pairs if pair.are_one}
    wrong = wrong_walks(gallery, alone)

    def checked(name: str, walk: Walk) -> WalkCheck:
        why = other = None
        # Between two names for one person, no walk is wrong.
        if walk in wrong and {name, wrong[walk]} not in are_one:
            other = wrong[walk]
            why = f"it looks like {other}'s" if other else f"it is unlike {name}'s other walks"
        best = max(map(Quality.of, walk.views.values()), key=lambda each: each.overall)
        return WalkCheck(
            id=walk.id or 0,
            name=name,
            source=walk.source,
            answer=answers[walk],
            wrong=why,
            belongs_to=other,
            poor=best.weakness if best.overall < POOR else None,
        )

    walks = {name: [checked(name, walk) for walk in own] for name, own in gallery.people.items()}
    every = [each for own in walks.values() for each in own]
    lent = {each.belongs_to for each in every}
    people = [_person(name, own, name in lent) for name, own in walks.items()]
    # Two people whose walks are mixed up need a correction, and not more walks.
    mixed_up = [{each.name, each.belongs_to} for each in every]
    return Check(people, every, [pair for pair in pairs if set(pair.names) not in mixed_up])


def _rivals(name: str, found: Comparison, answer: str | None) -> dict[str, float]:
    """The best other people's scores, as shares of the owner's."""
    own = found.names.index(name) if name in found.names else None
    if own is None or not found.similarity[own] > 0:
        return {answer: 1.0} if answer else {}
    ranked = np.argsort(-found.similarity)[: _RIVALS + 1].tolist()
    shares = np.minimum(found.similarity / found.similarity[own], 1)
    return {found.names[i]: float(shares[i]) for i in ranked if i != own}


def _pairs(rivals: Mapping[str, Sequence[Mapping[str, float]]]) -> list[PairCheck]:
    def shares(name: str, other: str) -> FloatArray:
        return np.nan_to_num([each.get(other, 0) for each in rivals[name]])

    found = []
    met = {(min(a, b), max(a, b)) for a, own in rivals.items() for each in own for b in each}
    for names in met:
        both = shares(*names), shares(*names[::-1])
        usual = float(np.mean(list(map(np.median, both))))
        # A few wrong walks are alike too. With one person, nearly all of both names' are.
        are_one = usual > _ONE_PERSON and all(np.quantile(own, 0.25) > _CONFUSED for own in both)
        if usual > _CONFUSED:
            found.append(PairCheck(names, round(usual, 3), are_one))
    return sorted(found, key=lambda pair: (-pair.similarity, pair.names))


def _person(name: str, walks: Sequence[WalkCheck], is_filed_elsewhere: bool) -> PersonCheck:
    """A walk of theirs under another name costs them theirs, and more walks would not help."""
    named = sum(each.answer == name for each in walks)
    good = sum(not (each.wrong or each.poor) for each in walks)
    is_seldom_named = 2 * named < len(walks) and not is_filed_elsewhere
    return PersonCheck(name, len(walks), named, good < _ENOUGH_WALKS or is_seldom_named)
