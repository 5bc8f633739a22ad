"""The people on one shelf, whose parts are read from the file or learned where it lacks them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

import numpy as np

from gaitdyn.arrays import IntArray
from gaitdyn.errors import GalleryError
from gaitdyn.gallery.parts import Part
from gaitdyn.gallery.shelf import Shelf
from gaitdyn.gallery.store import Store
from gaitdyn.parallel import thread_map
from gaitdyn.progress import progress
from gaitdyn.silhouettes import Silhouettes

# This bounds the memory of fitting.
_PEOPLE_PER_BATCH = 128

Unpacked = TypeVar("Unpacked")


class GalleryChangedError(GalleryError):
    """Another process removed someone who was being read. Starting again will do."""


class Roster(ABC):
    """The people whom a camera has seen or, if it is None, everyone.

    Attributes
    ----------
    people, walks : ndarray
        Each one's id and number of recordings, in the order of `names`.
    digests : ndarray of shape (people, 512)
        Set by `_complete`.
    """

    def __init__(self, store: Store, camera: str | None) -> None:
        self._store, self._camera, self._shelf = store, camera, Shelf(store.database, camera)
        self._unsaved: dict[int, Part] = {}
        members = self._shelf.members()
        if not members:
            raise GalleryChangedError(f"{store.database.label} is damaged, or keeps changing.")
        people, self.names, walks = zip(*members, strict=True)
        self.people, self.walks = np.array(people), np.array(walks)

    @abstractmethod
    def _part(self, person: int) -> Part:
        """Learn one person."""

    def _complete(self, tag: bytes) -> None:
        """Give everyone a part in the basis with this tag."""
        self._tag = tag
        kept = self._shelf.digests(tag)
        members = list(zip(self.people.tolist(), self.walks.tolist(), strict=True))
        missing = [member for member in members if member not in kept]
        for start in progress(range(0, len(missing), _PEOPLE_PER_BATCH), "learning people"):
            batch = missing[start : start + _PEOPLE_PER_BATCH]
            learned = self._learn([person for person, _ in batch])
            kept |= {member: part.digest for member, part in zip(batch, learned, strict=True)}
        joined = b"".join(kept[member] for member in members)
        self.digests = np.frombuffer(joined, np.int8).reshape(len(members), -1)

    def _learn(self, people: Sequence[int]) -> list[Part]:
        learned = list(thread_map(self._part, people))
        if not self._shelf.keep(self._tag, learned):
            self._unsaved |= {part.person: part for part in learned}
        return learned

    def _read(self, column: Literal["template", "networks"], places: IntArray) -> list[bytes]:
        people = self.people[places].tolist()
        found = self._shelf.read(self._tag, column, people)
        found |= {p: getattr(self._unsaved[p], column) for p in people if p in self._unsaved}
        if lost := [person for person in people if person not in found]:
            found |= {part.person: getattr(part, column) for part in self._learn(lost)}
        return [found[person] for person in people]

    def _views(self, person: int) -> list[Silhouettes]:
        if views := self._store.views(person, self._camera):
            return views
        raise GalleryChangedError(f"{self._store.database.label} keeps changing. Try again.")

    def _checked(self, unpack: Callable[[Any], Unpacked], stored: Any) -> Unpacked:
        try:
            return unpack(stored)
        except (KeyError, TypeError, ValueError) as error:
            raise self._store.database.damaged(error) from error
