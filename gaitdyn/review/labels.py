"""What a person at the page decides about passages. Each decision comes with its undoing."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gaitdyn.base.names import check_new_names, clean_name
from gaitdyn.errors import EmptyGalleryError, InputError
from gaitdyn.gallery import Gallery
from gaitdyn.review.visits import State, Visit
from gaitdyn.site.keeping import Keeper
from gaitdyn.sources.passage_files import read_passage
from gaitdyn.walk import Walk

_WITH_NAME = State.ENROLLED, State.NAMED, State.REJECTED
_MARKS = State.ENROLLED, State.REJECTED, State.STRANGER, State.DISCARDED


class Label(NamedTuple):
    """A state for some passages. Rejected ones have the name that is not theirs."""

    ids: list[str]
    state: State
    name: str | None


class Outcome(NamedTuple):
    """What there is to add to "done", and the labels that put everything back."""

    note: str
    undo: list[Label]


class Labeller:
    """Changes the gallery and the kept passages together, one decision at a time."""

    def __init__(self, gallery: Gallery, keeper: Keeper) -> None:
        self._gallery = gallery
        self._keeper = keeper
        self.lock = threading.Lock()

    def label(self, visits: Sequence[Visit], state: State, name: object) -> Outcome:
        """Hold `lock` from reading the visits until this returns."""
        checked = clean_name(name, "person") if state in _WITH_NAME else None
        if state == State.ENROLLED and checked:
            check_new_names([checked], self._gallery.names)
        elif checked and checked not in self._gallery:
            raise InputError(f"the gallery has nobody called {checked!r}.")
        walks = {visit.id: self._walk(visit) for visit in visits}

        note = ""
        holders = self._gallery.holders([visit.fingerprint for visit in visits])
        enrolling = checked if state == State.ENROLLED else None
        # Not `move_walk`, which would give the passages of someone's last walk the new name too.
        if leaving := [own for own, holder in holders.items() if holder.name != enrolling]:
            self._gallery.withdraw(leaving)
        staying = holders.keys() - leaving
        new = [walks[visit.id] for visit in visits if visit.fingerprint not in staying]
        if enrolling and new:
            self._gallery.enroll_all({enrolling: new}, check=False)
        strangers = [visit.fingerprint for visit in visits if visit.state == State.STRANGER]
        if state == State.STRANGER:
            note = self._calibrate(list(walks.values()))
        elif strangers:
            self._gallery.withdraw_from_calibration(strangers)

        for visit in visits:
            self._keeper.amend(visit.path, name=checked, mark=state if state in _MARKS else "")
        return Outcome(note, _as_they_were(visits))

    def catch_up(self, visits: Sequence[Visit]) -> None:
        """Calibrate on the strangers among some passages, who were marked too early for that."""
        if strangers := [visit for visit in visits if visit.state == State.STRANGER]:
            self._calibrate(list(map(self._walk, strangers)))

    def _walk(self, visit: Visit) -> Walk:
        # It may have been kept before the gallery had its cameras.
        return self._keeper.as_enrolled(read_passage(visit.path))

    def _calibrate(self, walks: list[Walk]) -> str:
        try:
            left_out = self._gallery.calibrate(walks).left_out
        except EmptyGalleryError:
            return "There is nothing to calibrate until someone is enrolled."
        except InputError as error:
            return f"Not used to calibrate: {error}"
        if left_out:
            names = " or ".join(dict.fromkeys(left_out))
            return f"The calibration leaves out {len(left_out)} of its walks, as too like {names}."
        return ""


def _as_they_were(visits: Sequence[Visit]) -> list[Label]:
    ids: dict[tuple[State, str | None], list[str]] = defaultdict(list)
    for visit in visits:
        if visit.state in (State.ENROLLED, State.STRANGER, State.DISCARDED):
            ids[visit.state, visit.name].append(visit.id)
        elif (
            visit.facts.name and visit.state != State.UNKNOWN and visit.facts.mark != State.ENROLLED
        ):
            # What is stored, and not today's answer, which comes back by itself.
            ids[State(visit.facts.mark or State.NAMED), visit.facts.name].append(visit.id)
        else:
            ids[State.UNKNOWN, None].append(visit.id)
    return [Label(own, state, name) for (state, name), own in ids.items()]
