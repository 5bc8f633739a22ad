"""Keeps each passage that is answered, for `gaitdyn serve` and `review`."""

import math
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from gaitdyn.base.names import UNNAMED, clean_name
from gaitdyn.base.paths import Source, as_path, named_errors
from gaitdyn.base.private_files import private_draft
from gaitdyn.errors import InputError
from gaitdyn.gallery import METHODS, Gallery, Identification, kept
from gaitdyn.gallery.kept import DAY_S, DEFAULT_DAYS
from gaitdyn.gallery.renaming import mentions
from gaitdyn.site.answering import answer
from gaitdyn.sources.passage_files import SUFFIX, Facts, write_passage
from gaitdyn.walk import Walk

_MOST_DAYS = 36_500
_SWEEP_EVERY_S = 600.0


class _RemovedError(Exception):
    """The passage's person was removed after it was answered."""


class Keeper:
    """A folder that passages are kept in. Inside a ``with`` block, it erases them as they expire.

    Parameters
    ----------
    gallery : Gallery
        It remembers the folder, so that `Gallery.remove` reaches it.
    days : float
        How long each passage is kept.
    """

    def __init__(self, gallery: Gallery, folder: Source, days: float = DEFAULT_DAYS) -> None:
        if not 0 < days <= _MOST_DAYS:
            raise InputError(f"passages are kept for more than 0 and up to {_MOST_DAYS:,} days.")
        self._gallery, self._days, self.folder = gallery, days, as_path(folder).resolve()
        self._prepare()
        with named_errors(folder):
            kept.erase_expired(self.folder)
        self._closed = threading.Event()

    def keep(self, walk: Walk, found: Identification) -> Path:
        """Write one passage, and return its file.

        If its person has been removed since the answer, it is erased with them: there is no file.
        """
        passed_s = walk.time.timestamp() if walk.time else time.time()
        stamp = f"{datetime.fromtimestamp(passed_s, UTC):%Y%m%dT%H%M%S.%fZ}"
        path = self.folder / f"{stamp}-{secrets.token_hex(4)}{SUFFIX}"

        def write() -> None:
            # The folder may have been deleted, or the gallery restored from before it was known.
            self._prepare()
            with private_draft(path) as draft:
                current = self._still_true(walk, found)
                write_passage(draft, self._facts(walk, current, passed_s), self.as_enrolled(walk))

        with suppress(_RemovedError):
            kept.despite_erasures(write)
        return path

    def amend(self, path: Source, *, name: str | None, mark: str) -> None:
        """Give a kept passage a member's name, or none, and a mark.

        It is an `InputError` if the passage is gone, or if nobody has the name.
        """
        file = as_path(path)
        if file.resolve().parent != self.folder:
            raise InputError(f"{file} is not kept in {self.folder}.")
        if not isinstance(mark, str):
            raise InputError(f"a mark must be text, not {mark!r}.")
        new = None if name is None else clean_name(name, "person")

        def amended(facts: Facts) -> Facts:
            if new == facts.name:
                return replace(facts, mark=mark)
            identities = self._gallery.identities(new) if new else ()
            if new and not identities:
                raise InputError(f"the gallery has nobody called {new!r}. Enrol them first.")
            return replace(facts, name=new, mark=mark, identities=identities)

        kept.rewrite(file, amended)

    def as_enrolled(self, walk: Walk) -> Walk:
        """A walk as the gallery takes it now: under no name, if its one camera has none."""
        if self._gallery.cameras != [UNNAMED] or len(walk.views) > 1:
            return walk
        (camera,) = walk.cameras
        snapshots = {UNNAMED: walk.snapshots.get(camera, b"")}
        return replace(walk, views={UNNAMED: walk.views[camera]}, snapshots=snapshots)

    def __enter__(self) -> Self:
        threading.Thread(target=self._sweep, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()

    def _prepare(self) -> None:
        with named_errors(self.folder):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
        self._gallery.note_kept_in(self.folder, self._days)

    def _still_true(self, walk: Walk, found: Identification) -> Identification:
        """The answer, or a new one if someone in it has been renamed or removed since."""
        ranked = [candidate.name for candidate in found.ranking]
        closest = found.name or next(iter(ranked), None)
        mentioned = [name for name in ranked if mentions(found.reason, name)]
        if closest is None or all(map(self._gallery.identities, [closest, *mentioned])):
            return found
        again = answer(self._gallery, walk, found.method if found.method in METHODS else None).found
        # A rename leaves the scores as they were, and a merger still gives a name.
        scores = [each.ranking[0].score for each in (found, again) if each.ranking]
        is_renamed = bool(again.name) or (len(scores) == 2 and math.isclose(*scores))
        if not (is_renamed or self._gallery.identities(closest)):
            raise _RemovedError
        return again

    def _facts(self, walk: Walk, found: Identification, passed_s: float) -> Facts:
        gallery = self._gallery.path
        return Facts(
            time_s=passed_s,
            expires_s=time.time() + self._days * DAY_S,
            cameras=" + ".join(filter(None, walk.cameras)) or walk.source,
            source=walk.source,
            start_s=max(walk.start_s, 0),
            name=found.name,
            reason=found.reason,
            false_name_chance=found.false_name_chance,
            gallery=str(gallery.resolve()) if gallery else "",
            identities=self._gallery.identities(found.name) if found.name else (),
        )

    def _sweep(self) -> None:
        while not self._closed.wait(min(_SWEEP_EVERY_S, max(self._days * DAY_S, 1))):
            with suppress(OSError):  # the next passage to be kept reports it
                kept.erase_expired(self.folder)
            # A removal may have been killed, or have met a failure that is mended now.
            self._gallery.finish_jobs()
