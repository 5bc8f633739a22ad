"""A data set, read and normalized once, and held compressed for all methods to share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from gaitdyn.base.jobs import run_jobs
from gaitdyn.errors import InputError
from gaitdyn.evaluation.layouts import Key
from gaitdyn.evaluation.sources import Archive, Recording, Wanted
from gaitdyn.silhouettes import Silhouettes, blobs
from gaitdyn.silhouettes.summaries import fingerprint
from gaitdyn.walk import Walk

_RECORDINGS_PER_JOB = 16


class _Packed(NamedTuple):
    frames: int
    blob: bytes
    fingerprint: bytes


@dataclass
class Corpus:
    """Recordings by `Key`: those that show a walk, and why the others do not.

    Those that are `skipped` are in the data set, but were not asked for.
    """

    packed: dict[Key, _Packed] = field(default_factory=dict)
    unreadable: dict[Key, str] = field(default_factory=dict)
    skipped: set[Key] = field(default_factory=set)

    @classmethod
    def read(
        cls, sources: Sequence[Recording | Archive], wanted: Wanted, jobs: int | None = None
    ) -> Self:
        """Read the wanted recordings on `jobs` processes."""
        single = [s for s in sources if isinstance(s, Recording) and any(map(wanted, s.keys()))]
        batches: list[Sequence[Recording | Archive]] = [
            single[start : start + _RECORDINGS_PER_JOB]
            for start in range(0, len(single), _RECORDINGS_PER_JOB)
        ]
        batches += [[source] for source in sources if isinstance(source, Archive)]
        listed = (key for s in sources if isinstance(s, Recording) for key in s.keys())  # noqa: SIM118
        corpus = cls(skipped={key for key in listed if not wanted(key)})
        work = [(batch, wanted) for batch in batches]
        for part in run_jobs(_read_batch, work, len(work), jobs, "reading"):
            for key in part:
                corpus._check_new(key)
            corpus.packed |= part.packed
            corpus.unreadable |= part.unreadable
            corpus.skipped |= part.skipped
        return corpus

    def add(self, key: Key, view: Silhouettes | str) -> None:
        """Add a recording, or the reason that it shows no walk."""
        self._check_new(key)
        if isinstance(view, str):
            self.unreadable[key] = view
        else:
            self.packed[key] = _Packed(len(view), blobs.pack_silhouettes(view), fingerprint(view))

    def only(self, wanted: Callable[[Key], bool]) -> "Corpus":
        """Some of the recordings."""
        return Corpus(
            {key: packed for key, packed in self.packed.items() if wanted(key)},
            {key: reason for key, reason in self.unreadable.items() if wanted(key)},
        )

    def walk(self, person: str, walk: str, cameras: Iterable[str]) -> Walk | None:
        """A walk as those of the cameras that show it; None if none does."""
        found = {camera: self.packed.get(Key(person, walk, camera)) for camera in cameras}
        views = {
            c: blobs.unpack_silhouettes(own.blob, own.frames) for c, own in found.items() if own
        }
        return Walk(views) if views else None

    def __iter__(self) -> Iterator[Key]:
        return iter(sorted([*self.packed, *self.unreadable]))

    def _check_new(self, key: Key) -> None:
        if key in self.packed or key in self.unreadable:
            raise InputError(f"{'/'.join(key)} is there twice. Give one copy of the data set.")


def _read_batch(sources: Sequence[Recording | Archive], wanted: Wanted) -> Corpus:
    corpus = Corpus()

    def noted(key: Key) -> bool:
        if not wanted(key):
            corpus.skipped.add(key)
        return wanted(key)

    for source in sources:
        for key, view in source.read(noted):
            corpus.add(key, view)
    return corpus
