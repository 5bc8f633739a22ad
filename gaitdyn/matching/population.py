"""What matching needs from wherever the enrolled people are kept."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol, TypeVar

from gaitdyn.base.arrays import Arrays, IntArray
from gaitdyn.errors import GalleryError
from gaitdyn.recognizer import spread_sample
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.walk import Walk

#: Raise this when a built-in model's arrays change their meaning, so that kept ones are refitted.
MODEL_VERSION = 4

# A person's template rests on their latest walks, and as many again from before those.
_LATEST_WALKS = 48

Item = TypeVar("Item")


class GalleryChangedError(GalleryError):
    """Another process removed someone who was being read. Starting again will do."""


class Contents(NamedTuple):
    """A gallery at one moment. Every change raises the revision. `ids` follows `names`."""

    revision: int
    names: tuple[str, ...]
    cameras: tuple[str, ...]
    ids: tuple[int, ...]


class Template(NamedTuple):
    """What was learned from one person's `walks` walks, in the three stages that a search reads."""

    person: int
    walks: int
    digest: bytes
    coarse: bytes
    fine: bytes


class Views(NamedTuple):
    """Those of a person's views that are `in_use`, and how many they have in all."""

    in_use: list[Silhouettes]
    total: int


Stage = Literal["coarse", "fine"]


class TemplateCache(Protocol):
    """One basis, known by its tag, and the templates in it."""

    def members(self) -> IntArray: ...
    def views(self, person: int) -> Views: ...
    def basis(self) -> tuple[bytes, bytes] | None: ...
    def keep_basis(self, tag: bytes, arrays: bytes, people: Sequence[int]) -> None: ...
    def digests(self, tag: bytes, take: Callable[[list[tuple[int, int, bytes]]], None]) -> None: ...
    def read(self, tag: bytes, stage: Stage, people: Sequence[int]) -> dict[int, bytes]: ...
    def keep(self, tag: bytes, templates: Sequence[Template]) -> bool: ...


class Population(Protocol):
    """The enrolled people. `gaitdyn.gallery.store.Store` describes each method."""

    def everyone(self) -> tuple[Contents, list[list[Walk]]]: ...
    def cache(self, key: str, camera: str | None) -> TemplateCache: ...
    def model(self, key: str) -> tuple[Contents, Arrays | None]: ...
    def keep_model(self, key: str, arrays: Callable[[], Arrays], revision: int) -> None: ...
    def segmenters(self, person: int) -> set[str]: ...
    def damaged(self, detail: object) -> GalleryError: ...
    def changed(self) -> GalleryChangedError: ...


def in_use(walks: Sequence[Item]) -> list[Item]:
    """Of one person's walks, in order, those that are fitted. So a year of labels costs no more."""
    earlier, latest = walks[:-_LATEST_WALKS], walks[-_LATEST_WALKS:]
    return [*spread_sample(earlier, _LATEST_WALKS), *latest] if earlier else list(latest)
