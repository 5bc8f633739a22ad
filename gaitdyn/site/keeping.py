"""Keeps each passage that is answered, for `gaitdyn review`."""

import secrets
import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from gaitdyn.base.names import UNNAMED
from gaitdyn.base.paths import Source, as_path, named_errors
from gaitdyn.errors import InputError
from gaitdyn.gallery import Gallery, Identification, kept
from gaitdyn.gallery.kept import DAY_S, DEFAULT_DAYS
from gaitdyn.sources.passage_files import SUFFIX, Facts, write_passage
from gaitdyn.walk import Walk

_MOST_DAYS = 36_500
_SWEEP_EVERY_S = 600.0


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
        with named_errors(folder):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            kept.erase_expired(self.folder)
        gallery.note_kept_in(self.folder)
        self._closed = threading.Event()

    def keep(self, walk: Walk, found: Identification) -> Path:
        """Write one passage, and return its file."""
        now_s = time.time()
        passed_s = walk.time.timestamp() if walk.time else now_s
        gallery = self._gallery.path
        facts = Facts(
            time_s=passed_s,
            expires_s=now_s + self._days * DAY_S,
            cameras=" + ".join(filter(None, walk.cameras)) or walk.source,
            source=walk.source,
            start_s=max(walk.start_s, 0),
            name=found.name,
            reason=found.reason,
            false_name_chance=found.false_name_chance,
            gallery=str(gallery.resolve()) if gallery else "",
        )
        # As the gallery will take it, if it is ever enrolled.
        if self._gallery.cameras == [UNNAMED] and len(walk.views) == 1:
            (camera,) = walk.cameras
            snapshots = {UNNAMED: walk.snapshots.get(camera, b"")}
            walk = replace(walk, views={UNNAMED: walk.views[camera]}, snapshots=snapshots)
        stamp = f"{datetime.fromtimestamp(passed_s, UTC):%Y%m%dT%H%M%SZ}"
        path = self.folder / f"{stamp}-{secrets.token_hex(4)}{SUFFIX}"
        write_passage(path, facts, walk)
        return path

    def __enter__(self) -> Self:
        threading.Thread(target=self._sweep, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()

    def _sweep(self) -> None:
        while not self._closed.wait(min(_SWEEP_EVERY_S, max(self._days * DAY_S, 1))):
            with suppress(OSError):  # the next passage to be kept reports it
                kept.erase_expired(self.folder)
