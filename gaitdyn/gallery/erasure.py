"""Erases a removed person from wherever else they may be, and keeps the account of it."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from gaitdyn.base.parallel import thread_map
from gaitdyn.base.progress import progress
from gaitdyn.errors import GalleryError, InputError
from gaitdyn.gallery import jobs, kept
from gaitdyn.gallery.impostors import read_impostors, write_impostors
from gaitdyn.gallery.jobs import Job
from gaitdyn.gallery.likeness import Likeness, Verdict
from gaitdyn.gallery.renaming import mentions
from gaitdyn.gallery.store import Store
from gaitdyn.sources.passage_files import (
    REJECTED_MARK,
    DamagedPassageError,
    Facts,
    LaterPassageError,
    read_facts,
    read_passage,
)
from gaitdyn.walk import Walk

# How often the calibration is searched again because another process changed the gallery.
_ATTEMPTS = 5


class Unreached(NamedTuple):
    """A folder, or the gallery's own file, where a job failed.

    `expires` is when the last of the passages from before the job is due to go, if that is known.
    """

    path: Path
    reason: str
    expires: datetime | None


@dataclass
class Erasure:
    """What one `Gallery.remove` did. An earlier attempt's work is not counted again.

    Attributes
    ----------
    named_passages, alike_passages, damaged_passages : int
        Erased for carrying the person, for plausibly showing them, and for being unreadable.
    pages, drafts : int
        Erased pages of `gaitdyn review`, and files that were being written or were left unfinished.
    unjudged_passages : dict of Path to datetime
        Left, since they could not be compared with the person's walks; and when each expires.
    unjudged_calibration_walks : int
        Left for the same reason. They never expire.
    deleted_folders : list of Path
        Folders of kept passages that are no longer there.
    """

    name: str
    walks: int = 0
    named_passages: int = 0
    alike_passages: int = 0
    damaged_passages: int = 0
    calibration_walks: int = 0
    pages: int = 0
    drafts: int = 0
    unjudged_passages: dict[Path, datetime] = field(default_factory=dict)
    unjudged_calibration_walks: int = 0
    deleted_folders: list[Path] = field(default_factory=list)
    unreached: list[Unreached] = field(default_factory=list)

    @property
    def is_finished(self) -> bool:
        """Whether nothing is left for a later attempt."""
        return not self.unreached


class Eraser:
    """The steps of one removal. Each may be cut short at any point, and done again.

    Parameters
    ----------
    report : Erasure
        The steps add to it.
    held : ExitStack
        Releases the models that know the person.
    """

    def __init__(self, store: Store, job: Job, report: Erasure, held: ExitStack) -> None:
        self._store = store
        self._job = job
        self._report = report
        self._held = held

    def erase_from_folder(self, folder: Path) -> None:
        """An `OSError` or an `InputError` if part of it could not be reached."""
        found = _Found()
        # This takes the drafts. From here on, every writer has seen that the person is gone.
        self._erase(folder, [], found)
        namesakes = self._job.namesakes(self._store.database)
        for path in kept.passage_paths(folder):
            with found.reading(path):
                facts = read_facts(path)
                if self._carries_them(facts, namesakes):
                    found.named.append(path)
                elif not any(identity in namesakes for identity in facts.identities):
                    # A name that a person has rejected says nothing of whom it shows.
                    found.others[path] = None if facts.mark == REJECTED_MARK else facts.name
        # These go at once, since judging the others may take minutes.
        self._report.named_passages += self._erase(folder, found.named, found)
        self._judge(found)
        self._report.damaged_passages += self._erase(folder, found.damaged, found)
        self._report.alike_passages += self._erase(folder, found.alike, found)
        for path in found.unjudged:
            with suppress(FileNotFoundError):
                expires = datetime.fromtimestamp(kept.expires_s(path), UTC)
                self._report.unjudged_passages[path] = expires
        if found.errors:
            raise found.errors[0]

    def erase_from_calibration(self) -> None:
        """They may have passed as a stranger before they were enrolled. Damaged walks go too."""
        database = self._store.database
        for _ in range(_ATTEMPTS):
            revision = self._store.revision()
            impostors = read_impostors(database)[0]
            judge = partial(_judge_stored, self._likeness)
            judged = thread_map(judge, [each.read for each in impostors])
            verdicts = list(progress(judged, "comparing", len(impostors)))
            pairs = zip(impostors, verdicts, strict=True)
            others = [impostor for impostor, verdict in pairs if verdict != Verdict.THEIRS]
            if len(others) == len(impostors) or write_impostors(database, others, revision):
                self._report.calibration_walks += len(impostors) - len(others)
                self._report.unjudged_calibration_walks = verdicts.count(Verdict.UNJUDGED)
                return
        raise self._store.changed()

    @cached_property
    def _likeness(self) -> Likeness:
        walks = jobs.walks_of(self._store.database, self._job)
        return Likeness(walks, self._store, self._held)

    def _carries_them(self, facts: Facts, namesakes: Collection[str]) -> bool:
        is_mentioned = any(mentions(facts.reason, name) for name in self._job.names)
        return is_mentioned or self._job.is_about(facts, namesakes)

    def _judge(self, found: "_Found") -> None:
        if not found.others:
            return
        likeness = self._likeness

        def judge(path: Path) -> None:
            with found.reading(path):
                verdict = likeness.judge(read_passage(path), named=found.others[path])
                if verdict == Verdict.THEIRS:
                    found.alike.append(path)
                elif verdict == Verdict.UNJUDGED:
                    found.unjudged.append(path)

        list(progress(thread_map(judge, found.others), "comparing", len(found.others)))
        found.unjudged.sort()

    def _erase(self, folder: Path, passages: list[Path], found: "_Found") -> int:
        """Returns how many of the passages are gone. A failure does not stop the later steps."""
        try:
            erased = kept.erase(folder, passages)
            self._report.pages += erased.pages
            self._report.drafts += erased.drafts
        except OSError as error:
            found.errors.append(error)
        return sum(not os.path.lexists(path) for path in passages)


@dataclass
class _Found:
    """A folder's passages, sorted. `others` are those to judge, with the names that they have."""

    named: list[Path] = field(default_factory=list)
    others: dict[Path, str | None] = field(default_factory=dict)
    alike: list[Path] = field(default_factory=list)
    damaged: list[Path] = field(default_factory=list)
    unjudged: list[Path] = field(default_factory=list)
    errors: list[Exception] = field(default_factory=list)

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Sort a passage that cannot be read, so that it does not hold up the others."""
        try:
            yield
        except DamagedPassageError:
            self.damaged.append(path)
        except LaterPassageError:
            self.unjudged.append(path)
        except InputError as error:
            if os.path.lexists(path):
                self.errors.append(error)


def _judge_stored(likeness: Likeness, read: Callable[[], Walk]) -> Verdict:
    try:
        walk = read()
    except GalleryError:
        return Verdict.THEIRS
    return likeness.judge(walk)
