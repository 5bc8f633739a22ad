"""Some passages, sorted by person, as a page shows them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from gaitdyn.matching.grouping import group_walks
from gaitdyn.review.visits import State, Visit
from gaitdyn.sources.passage_files import read_passage
from gaitdyn.walk import Walk

_GUESSES = 3

# A guess is likely if most passages would get the name at this false-name rate.
_LIKELY_RATE = 0.05


class Guess(NamedTuple):
    """A member whom a group may show."""

    name: str
    is_likely: bool


@dataclass(frozen=True, eq=False)
class Visitor:
    """The passages of a member or, without a name, of someone unknown. The earliest is first."""

    name: str | None
    visits: list[Visit]

    @cached_property
    def guesses(self) -> list[Guess]:
        """By their mean score over the passages."""
        totals: dict[str, float] = defaultdict(float)
        for visit in self.visits:
            # Whoever is not among a passage's candidates counts as its last.
            for candidate in visit.candidates:
                totals[candidate.name] += candidate.score - visit.candidates[-1].score
        rejected = {visit.facts.name for visit in self.visits if visit.state == State.REJECTED}
        ranked = sorted(totals.keys() - rejected, key=lambda name: (-totals[name], name))
        return [Guess(name, self._is_likely(name)) for name in ranked[:_GUESSES]]

    def best(self, count: int) -> list[Visit]:
        """So many of the best passages, in their order."""
        chosen = sorted(self.visits, key=lambda visit: -visit.quality)[:count]
        return sorted(chosen, key=lambda visit: visit.facts.time_s)

    def _is_likely(self, name: str) -> bool:
        votes = sum(
            visit.chance < _LIKELY_RATE and visit.candidates[0].name == name
            for visit in self.visits
            if visit.candidates
        )
        return 2 * votes > len(self.visits)


class Sheet:
    """Takes passages with the newest first, and the group of each one that is open."""

    def __init__(self, visits: Sequence[Visit], groups: Mapping[str, int]) -> None:
        self.visits = visits
        by_name: dict[str, list[Visit]] = defaultdict(list)
        by_group: dict[int, list[Visit]] = defaultdict(list)
        self.set_aside: list[Visit] = []
        for visit in reversed(visits):
            if visit.name:
                by_name[visit.name].append(visit)
            elif visit.is_open:
                by_group[groups[visit.id]].append(visit)
            else:
                self.set_aside.append(visit)
        self.members = [Visitor(name, own) for name, own in sorted(by_name.items())]
        # In the order of their coming, so that a new group moves none that is being looked at.
        self.unknown = [Visitor(None, own) for own in by_group.values()]

    @property
    def days(self) -> dict[date, list[Visit]]:
        """The latest first."""
        days = defaultdict(list)
        for visit in self.visits:
            days[visit.time.date()].append(visit)
        return days

    def portrait(self, name: str) -> Visit | None:
        """A member's best passage here that has a snapshot. A labelled one is surest."""
        own = (v for each in self.members if each.name == name for v in each.visits)
        pictured = (visit for visit in own if visit.has_snapshot)
        return max(pictured, key=lambda v: (v.state == State.ENROLLED, v.quality), default=None)


class _Walks(Sequence[Walk]):
    """Read when they are asked for, because a week's do not fit in memory."""

    def __init__(self, visits: Sequence[Visit]) -> None:
        self._visits = visits

    def __len__(self) -> int:
        return len(self._visits)

    def __getitem__(self, place: Any) -> Any:
        return read_passage(self._visits[place].path)


def groups_of(visits: Sequence[Visit]) -> dict[str, int]:
    """By id, a number that is equal for the open passages that seem to be one person's."""
    unknown = [visit for visit in visits if visit.is_open]
    return dict(zip((visit.id for visit in unknown), group_walks(_Walks(unknown)), strict=True))
