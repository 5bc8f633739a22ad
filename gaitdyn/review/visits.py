"""A folder's kept passages, sorted by person."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from gaitdyn.base.progress import progress
from gaitdyn.errors import GaitError, GaitWarning, InputError
from gaitdyn.gallery import Gallery, kept
from gaitdyn.matching.grouping import group_walks
from gaitdyn.recognizer import spread_sample
from gaitdyn.sources.passage_files import Facts, read_passage
from gaitdyn.walk import Walk

_TRIED_AGAIN = 3


class Visit(NamedTuple):
    """One kept passage."""

    path: Path
    facts: Facts
    quality: float

    @property
    def time(self) -> datetime:
        """On this machine's clock."""
        return datetime.fromtimestamp(self.facts.time_s)


@dataclass
class Visitor:
    """A member or, with a `number`, one group of unknown passages.

    `now_named` is whom the gallery takes such a group for today.
    """

    name: str | None = None
    number: int = 0
    visits: list[Visit] = field(default_factory=list)
    now_named: str | None = None


class _Walks(Sequence[Walk]):
    """Read when they are asked for, because a week's do not fit in memory."""

    def __init__(self, visits: Sequence[Visit]) -> None:
        self._visits = visits

    def __len__(self) -> int:
        return len(self._visits)

    def __getitem__(self, place: Any) -> Any:
        return read_passage(self._visits[place].path)


def visitors_in(folder: Path) -> list[Visitor]:
    """Members by name, and then the unknown groups, the largest first."""
    visits = []
    for path, facts in progress(kept.passages_in(folder), "reading"):
        try:
            visits.append(Visit(path, facts, read_passage(path).quality))
        except InputError as error:
            warnings.warn(str(error), GaitWarning, stacklevel=2)
    visits.sort(key=lambda visit: visit.facts.time_s)
    members: dict[str, list[Visit]] = defaultdict(list)
    for visit in visits:
        members[visit.facts.name or ""].append(visit)
    unknown, groups = members.pop("", []), defaultdict(list)
    for visit, number in zip(unknown, group_walks(_Walks(unknown)), strict=True):
        groups[number].append(visit)
    ranked = enumerate(sorted(groups.values(), key=len, reverse=True), start=1)
    strangers = [Visitor(number=number, visits=own) for number, own in ranked]
    _try_again(strangers)
    return [Visitor(name, visits=own) for name, own in sorted(members.items())] + strangers


def _try_again(groups: Sequence[Visitor]) -> None:
    """Someone may have been enrolled since they went by."""
    for path in {group.visits[-1].facts.gallery for group in groups} - {""}:
        with suppress(GaitError), Gallery(path, create=False, finish_jobs=False) as gallery:
            for group in progress(groups, "asking the gallery"):
                names: Counter[str | None] = Counter()
                for visit in spread_sample(group.visits, _TRIED_AGAIN):
                    with suppress(InputError):
                        if visit.facts.gallery == path:
                            names[gallery.identify(read_passage(visit.path)).name] += 1
                group.now_named = names.most_common(1)[0][0] if names else group.now_named
