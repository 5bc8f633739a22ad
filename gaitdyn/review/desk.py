"""What the server's pages show of a site, kept at hand between requests."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from gaitdyn.errors import GaitError, InputError
from gaitdyn.gallery import Check, Gallery
from gaitdyn.review.labels import Labeller, Outcome
from gaitdyn.review.sheet import Sheet, groups_of
from gaitdyn.review.visits import State, Visit, Visits
from gaitdyn.silhouettes.placement import Placement, Sight
from gaitdyn.site.answering import Method
from gaitdyn.site.feeding import Health
from gaitdyn.site.keeping import Keeper
from gaitdyn.sources.passage_files import read_facts, read_passage

#: The most passages on one page.
PAGE = 100

# A camera's placement is judged by its latest passages, among the site's latest.
_SIGHTS = 12
_PASSAGES_SEARCHED = 500

_GONE = "no such passage. A kept passage goes when it expires."


class NoPassageError(InputError):
    """No kept passage has that id."""


class Page(NamedTuple):
    """One day's passages, or some of them. `older` is the id that the next page starts before."""

    sheet: Sheet
    older: str | None
    total: int


class Desk:
    """A gallery, its kept folder and its cameras. It may be used from several threads."""

    def __init__(
        self, gallery: Gallery, keeper: Keeper, method: Method, health: Callable[[], list[Health]]
    ) -> None:
        self.gallery = gallery
        self.health = health
        self.visits = Visits(keeper.folder, lambda facts: gallery, method)
        self._labeller = Labeller(gallery, keeper)
        self._groups: dict[str, int] = {}
        self._grouping = threading.Lock()
        self._checked: tuple[object, Check | str | None] = None, None
        self._checking = threading.Lock()

    def version(self) -> str:
        """Changes whenever a page would."""
        changed_ns = 0
        with suppress(OSError):
            changed_ns = self.visits.folder.stat().st_mtime_ns
        return f"{self.gallery.revision} {changed_ns} {self._checked[0]}"

    def path(self, id: str) -> Path:
        """Of a passage that is kept."""
        path = self.visits.path(id)
        with suppress(OSError):
            if path.stem == id and path.parent == self.visits.folder and path.is_file():
                return path
        raise NoPassageError(_GONE)

    def latest(self, count: int, before: str | None) -> tuple[list[Visit], str | None]:
        """So many passages from before an id, and the id to go on from if there are more."""
        ids = [id for id in self.visits.ids() if before is None or id < before]
        return self.visits.read(ids[:count]), ids[count - 1] if ids[count:] else None

    def page(self, before: str | None) -> Page:
        """The latest day that has passages from before an id."""
        # A passage may expire while its group is sought.
        with suppress(InputError):
            return self._page(before)
        return self._page(before)

    def label(self, ids: Sequence[str], state: State, name: object) -> Outcome:
        """See `Labeller.label`."""
        with self._labeller.lock:
            wanted = set(ids)
            visits = self.visits.read(sorted(wanted.intersection(self.visits.ids())))
            if not wanted or len(visits) < len(wanted):
                raise NoPassageError(_GONE)
            outcome = self._labeller.label(visits, state, name)
            if state != State.STRANGER and self.gallery.calibration is None:
                self._labeller.catch_up(self.latest(PAGE, None)[0])
            return outcome

    def check(self) -> Check | str | None:
        """The gallery's findings, or why there are none. None while they are being sought."""
        revision = self.gallery.revision
        if self._checked[0] == revision:
            return self._checked[1]
        if self._checking.acquire(blocking=False):
            threading.Thread(target=self._run_check, args=[revision], daemon=True).start()
        return None

    def placements(self) -> dict[str, Placement]:
        """By camera, what `gaitdyn inspect` would say of its latest passages."""
        sights: dict[str, list[Sight]] = defaultdict(list)
        for id in self.visits.ids()[:_PASSAGES_SEARCHED]:
            with suppress(InputError):
                path = self.visits.path(id)
                label = read_facts(path).cameras
                if any(len(sights.get(each, ())) < _SIGHTS for each in label.split(" + ")):
                    views = read_passage(path).views
                    for camera, view in views.items():
                        sights[camera if len(views) > 1 else label].append(Sight.of(view))
        return {camera: Placement.of(own) for camera, own in sorted(sights.items())}

    def _page(self, before: str | None) -> Page:
        latest, older = self.latest(PAGE, before)
        visits = list(takewhile(lambda each: each.time.date() == latest[0].time.date(), latest))
        if len(visits) < len(latest):
            older = min(visit.id for visit in visits)
        with self._grouping:
            # A label only takes passages away, and leaves the other groups as they are.
            if any(visit.is_open and visit.id not in self._groups for visit in visits):
                self._groups = groups_of(visits)
            return Page(Sheet(visits, self._groups), older, len(self.visits.ids()))

    def _run_check(self, revision: object) -> None:
        try:
            self._checked = revision, self.gallery.check()
        except GaitError as error:
            self._checked = revision, str(error)
        finally:
            self._checking.release()
