"""Kept passages as they stand now: answered again, and with what has been done about each."""

import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gaitdyn.base.progress import progress
from gaitdyn.errors import GaitWarning, GalleryError, InputError
from gaitdyn.gallery import Candidate, Gallery
from gaitdyn.silhouettes.summaries import fingerprint
from gaitdyn.site.answering import Method, agrees, answer
from gaitdyn.sources.passage_files import REJECTED_MARK, SUFFIX, Facts, read_facts, read_passage

_CANDIDATES = 8


class State(StrEnum):
    """Of a passage. All but the first two are stored as its mark."""

    UNKNOWN = "unknown"
    NAMED = "named"
    ENROLLED = "enrolled"
    REJECTED = REJECTED_MARK
    STRANGER = "stranger"
    DISCARDED = "discarded"


@dataclass(frozen=True)
class Visit:
    """One kept passage.

    Attributes
    ----------
    name : str or None
        If it is named or enrolled.
    candidates : list of Candidate
        The best few, without one who was rejected for it.
    chance : float
        The false-name chance of the first of those.
    """

    path: Path
    facts: Facts
    quality: float
    has_snapshot: bool
    fingerprint: bytes
    state: State
    name: str | None
    candidates: list[Candidate]
    chance: float

    @property
    def id(self) -> str:
        """Its file's name, without the suffix."""
        return self.path.stem

    @property
    def time(self) -> datetime:
        """On this machine's clock."""
        return datetime.fromtimestamp(self.facts.time_s).astimezone()

    @property
    def is_open(self) -> bool:
        """Whether it waits for a label."""
        return self.state in (State.UNKNOWN, State.REJECTED)


class _Answered(NamedTuple):
    """What is worth remembering of a file, for as long as neither it nor the gallery changes."""

    stamp: object
    facts: Facts
    quality: float
    has_snapshot: bool
    fingerprint: bytes
    name: str | None
    is_upheld: bool
    ranking: list[Candidate]
    chance: float


class Visits:
    """A kept folder. Only the passages that are asked for are read.

    Parameters
    ----------
    gallery_for : callable
        From a passage's facts to the gallery that answers it again, or None to leave it as it was.
    """

    def __init__(
        self, folder: Path, gallery_for: Callable[[Facts], Gallery | None], method: Method = None
    ) -> None:
        self.folder = folder
        self._gallery_for = gallery_for
        self._method = method
        self._answered: dict[str, _Answered] = {}
        self._damaged: set[str] = set()

    def ids(self) -> list[str]:
        """The newest first, as the files' names tell."""
        names: list[str] = []
        with suppress(FileNotFoundError):
            names = os.listdir(self.folder)  # noqa: PTH208  (ten times as fast as paths)
        ids = {name.removesuffix(SUFFIX) for name in names if name.endswith(SUFFIX)}
        for gone in self._answered.keys() - ids:
            self._answered.pop(gone, None)
        return sorted(ids, reverse=True)

    def path(self, id: str) -> Path:
        """Where a passage is kept."""
        return self.folder / f"{id}{SUFFIX}"

    def read(self, ids: Sequence[str]) -> list[Visit]:
        """The newest first. One that is gone or damaged is left out."""
        revision_of = cache(_revision_of)
        by_gallery: dict[Gallery | None, dict[str, _Answered]] = defaultdict(dict)
        # Not on the pool: an answer may wait for a fit, which waits for the pool.
        for id in progress(ids, "reading"):
            if answered := self._answer(id, revision_of):
                by_gallery[self._gallery_for(answered.facts)][id] = answered
        visits = [each for pair in by_gallery.items() for each in self._visits(*pair)]
        return sorted(visits, key=lambda visit: (visit.facts.time_s, visit.id), reverse=True)

    def _answer(self, id: str, revision_of: Callable[[Gallery | None], object]) -> _Answered | None:
        path = self.path(id)
        try:
            status = path.stat()
            held = self._answered.get(id)
            file = status.st_ino, status.st_mtime_ns
            if held and held.stamp == (file, revision_of(self._gallery_for(held.facts))):
                return held
            facts = read_facts(path)
            walk = read_passage(path)
        except (OSError, InputError) as error:
            if path.exists() and id not in self._damaged:
                self._damaged.add(id)
                warnings.warn(str(error), GaitWarning, stacklevel=2)
            return None
        gallery = self._gallery_for(facts)
        revision = revision_of(gallery)
        found = None if gallery is None else answer(gallery, walk, self._method).found
        answered = self._answered[id] = _Answered(
            stamp=(file, revision),
            facts=facts,
            quality=held.quality if held else walk.quality,
            has_snapshot=bool(walk.snapshots),
            fingerprint=fingerprint(walk.views[walk.cameras[0]]),
            name=found.name if found else None,
            is_upheld=not (found and found.ranking) or agrees(found, facts.name or ""),
            ranking=found.ranking[:_CANDIDATES] if found else [],
            chance=found.false_name_chance if found else 1.0,
        )
        return answered

    def _visits(self, gallery: Gallery | None, own: dict[str, _Answered]) -> Iterable[Visit]:
        members, holders = None, {}
        if gallery is not None:
            members = set(gallery.names)
            holders = gallery.holders([each.fingerprint for each in own.values()])
        for id, answered in own.items():
            facts = answered.facts
            rejected = facts.name if facts.mark == State.REJECTED else None
            candidates = [each for each in answered.ranking if each.name != rejected]
            # Today's answer counts. The first one stands while the gallery still leans that way,
            # and a label only while its walk is enrolled.
            is_member = members is None or facts.name in members
            stands = answered.is_upheld and is_member and (members is None or not facts.mark)
            names = answered.name, facts.name if stands else None
            name = next((each for each in names if each not in (None, rejected)), None)
            state = State.NAMED if name else State.REJECTED if rejected else State.UNKNOWN
            if holder := holders.get(answered.fingerprint):
                state, name = State.ENROLLED, holder.name
            elif facts.mark in (State.STRANGER, State.DISCARDED):
                state, name = State(facts.mark), None
            yield Visit(
                path=self.path(id),
                facts=facts,
                quality=answered.quality,
                has_snapshot=answered.has_snapshot,
                fingerprint=answered.fingerprint,
                state=state,
                name=name,
                candidates=candidates,
                chance=answered.chance if candidates[:1] == answered.ranking[:1] else 1.0,
            )


def _revision_of(gallery: Gallery | None) -> object:
    return None if gallery is None else gallery.revision


def open_if_possible(path: str) -> Gallery | None:
    """A passage's gallery, fitted. It may have been moved, emptied or damaged since."""
    with suppress(GalleryError, InputError):
        gallery = Gallery(path, create=False, finish_jobs=False)
        gallery.fit()
        return gallery
    return None
