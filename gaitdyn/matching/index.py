"""One cache and one shortlist: people's templates in a basis, learned where the cache lacks them.

The basis is learned from a sample of the gallery. Each template is learned in it from that
person's walks alone, so a gallery can grow, and be read in part.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar, get_args

import numpy as np
from zlib_ng import zlib_ng

from gaitdyn import _core
from gaitdyn.accounts import Account, Candidates
from gaitdyn.base.arrays import (
    AnyArray,
    Arrays,
    FloatArray,
    IntArray,
    pack_arrays,
    unit_length,
    unpack_arrays,
)
from gaitdyn.base.parallel import thread_map
from gaitdyn.base.progress import progress
from gaitdyn.matching.population import Contents, Population, Stage, Template, Views
from gaitdyn.matching.scores import Crowd, Scores
from gaitdyn.recognizer import spread_sample
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.summaries import fingerprint

# The estimators run for this many of a shortlist; the coarse scores show the rest to be hopeless.
_CONTENDERS = 64

# The evidence needs rivals, so a shorter shortlist is joined by this many others.
_FEWEST_RIVALS = 12

# A basis of few people is learned anew at every change; another, once the walks have grown so much.
_FEW_PEOPLE, _GROWTH = 32, 1.25

# These bound the memory of fitting.
_PEOPLE_IN_BASIS, _WALKS_EACH, _PEOPLE_PER_BATCH = 256, 10, 128

People = Sequence[Sequence[Silhouettes]]
Blobs = Sequence[bytes | memoryview]


class Basis(Protocol):
    """The space in which a matcher compares. A probe is whatever that matcher prepares."""

    #: A band's cosine up to this is not counted in a digest's score.
    chance_cosine: float

    def template(self, views: Sequence[Silhouettes]) -> tuple[FloatArray, bytes, bytes]:
        """One person's vector (bands, axes) for the digest, and their coarse and fine bytes."""

    def digest_vectors(self, probe: Any) -> list[FloatArray]:
        """The same vector, for each way that a probe may face."""

    def coarse_scores(self, coarse: Blobs, probe: Any) -> FloatArray:
        """A cheap similarity to each of some people."""

    def scorer(self, coarse: Blobs, fine: Blobs, crowd: Crowd) -> Callable[[Any], Scores]:
        """Scores a probe against some people."""

    def explain(
        self, coarse: Blobs, fine: Blobs, probe: Any, candidates: Candidates
    ) -> list[Account]:
        """Why those people score as they do."""


OwnBasis = TypeVar("OwnBasis", bound=Basis)


class TemplateIndex(Generic[OwnBasis]):
    """The people whom a camera has seen or, if it is None, everyone.

    Parameters
    ----------
    contents : Contents
        Gives each person's place. Someone enrolled since waits for the next index.
    key : str
        Shows every parameter of the basis.
    cohort : sequence of each person's views
        Learned from and scored like the others, but never a candidate.
    learn, load : callable
        A basis's arrays from a sample of people, or None if it needs none; and the basis.
    """

    def __init__(
        self,
        population: Population,
        contents: Contents,
        key: str,
        camera: str | None,
        cohort: People,
        learn: Callable[[People], Arrays] | None,
        load: Callable[[Arrays], OwnBasis],
        afresh: bool,
    ) -> None:
        self._population, self._cache = population, population.cache(key, camera)
        seen, everyone = self._cache.members(), np.array(contents.ids, int)
        self.places = np.flatnonzero(np.isin(everyone, seen[:, 0]))
        if not len(self.places):
            raise population.changed()
        self._people = everyone[self.places]
        self._walks = seen[np.searchsorted(seen[:, 0], self._people), 1]
        self._unsaved: dict[int, Template] = {}
        self._at_hand: dict[int, Views] = {}
        self._tag, arrays = self._kept_or_new_basis(learn, cohort, afresh)
        with self._unpacking():
            self.basis = load(arrays)
        self._digests = self._all_digests()
        self._cohort = list(thread_map(self.basis.template, cohort))
        self._at_hand.clear()

    def shortlist(self, probe: Any, length: int) -> IntArray:
        """The places of everyone, or in a gallery of over `length`, of those who come closest."""
        if len(self.places) <= length:
            return self.places
        floor = round(self.basis.chance_cosine * 127**2)
        digests = map(_digest, self.basis.digest_vectors(probe))
        rough = np.max([_core.sketch_scores(0, self._digests, d, floor) for d in digests], axis=0)
        rows = _highest(rough, length)
        if length > _CONTENDERS:
            with self._unpacking():
                coarse = self.basis.coarse_scores(self._read("coarse", rows), probe)
            rows = rows[_highest(coarse, _CONTENDERS)]
        return self.places[rows]

    def score(self, probe: Any, places: IntArray) -> Scores:
        """For the people at some sorted places of the gallery."""
        if np.array_equal(places, self.places) and not self._cohort:
            return self._everyone(probe)  # the usual case, with nobody to pick out or leave out
        rows = np.searchsorted(self.places, places).clip(max=len(self.places) - 1)
        rows = rows[self.places[rows] == places]
        found = (self._everyone if len(rows) == len(self.places) else self._scorer(rows))(probe)
        columns = np.searchsorted(places, self.places[rows])

        def spread(values: AnyArray, missing: float) -> AnyArray:
            full = np.full(len(places), missing)
            full[columns] = values[: len(rows)]
            return full

        return Scores(
            spread(found.similarity, np.nan),
            {name: spread(values, np.nan) for name, values in found.normalized.items()},
            spread(found.in_view, False),
            found.unseen_view,
        )

    def explain(self, probe: Any, candidates: Candidates) -> list[Account]:
        """Nothing, if the first candidate is not in this index."""
        if not (own := candidates.among(self.places)):
            return []
        with self._unpacking():
            coarse, fine = (self._read(stage, np.array(own.places)) for stage in get_args(Stage))
        own = own._replace(places=list(range(len(fine))))
        return self.basis.explain(coarse, fine, probe, own)

    @cached_property
    def _everyone(self) -> Callable[[Any], Scores]:
        return self._scorer(np.arange(len(self.places)))

    def _scorer(self, rows: IntArray) -> Callable[[Any], Scores]:
        """For `rows`, and then for whoever else they are normalized against."""
        if len(rows) < _FEWEST_RIVALS:
            others = spread_sample(range(len(self.places)), _FEWEST_RIVALS)
            rows = np.concatenate([rows, np.setdiff1d(others, rows)])
        with self._unpacking():
            coarse = [*self._read("coarse", rows), *(each[1] for each in self._cohort)]
            fine = [*self._read("fine", rows), *(each[2] for each in self._cohort)]
            return self.basis.scorer(coarse, fine, Crowd(len(self.places), len(rows)))

    def _kept_or_new_basis(
        self, learn: Callable[[People], Arrays] | None, cohort: People, afresh: bool
    ) -> tuple[bytes, Arrays]:
        walks = int(self._walks.sum())
        mark = hashlib.sha256(b"".join(fingerprint(v) for own in cohort for v in own)).hexdigest()
        if not afresh and (kept := self._cache.basis()):
            with self._unpacking():
                arrays = unpack_arrays(kept[1])
                if walks <= arrays["most_walks"] and arrays["cohort"] == mark:
                    return kept[0], arrays
        arrays = {"cohort": np.array(mark), "most_walks": np.array(np.inf)}
        rows = spread_sample(range(len(self._people)), _PEOPLE_IN_BASIS) if learn else []
        chosen = self._people[rows].tolist()
        if learn:
            sample = list(thread_map(self._sample, chosen))
            others = [spread_sample(own, _WALKS_EACH) for own in cohort]
            arrays |= learn(sample + spread_sample(others, _PEOPLE_IN_BASIS))
            arrays["most_walks"] = np.array(walks * _GROWTH ** (len(self._walks) >= _FEW_PEOPLE))
        packed = pack_arrays(arrays)
        tag = hashlib.sha256(packed).digest()
        self._cache.keep_basis(tag, packed, chosen)
        # As another process would read them, so that rounding is the same for both.
        return tag, unpack_arrays(packed)

    def _sample(self, person: int) -> list[Silhouettes]:
        views = self._views(person)
        if views.total <= _WALKS_EACH:
            self._at_hand[person] = views
        return spread_sample(views.in_use, _WALKS_EACH)

    def _all_digests(self) -> IntArray:
        digests = np.empty((len(self._people), _core.SKETCH_BANDS * _core.SKETCH_AXES), np.int8)
        is_missing, by_id = np.ones(len(digests), bool), np.argsort(self._people)
        ids = self._people[by_id]

        def take(batch: Sequence[tuple[int, int, bytes]]) -> None:
            people, walks, blobs = zip(*batch, strict=True)
            with self._unpacking():
                rows = by_id[np.searchsorted(ids, people).clip(max=len(ids) - 1)]
                is_current = (self._people[rows] == people) & (self._walks[rows] == walks)
                joined = np.frombuffer(b"".join(blobs), np.int8).reshape(len(rows), -1)
                digests[rows[is_current]], is_missing[rows[is_current]] = joined[is_current], False

        self._cache.digests(self._tag, take)
        missing = np.flatnonzero(is_missing)
        for start in progress(range(0, len(missing), _PEOPLE_PER_BATCH), "learning people"):
            rows = missing[start : start + _PEOPLE_PER_BATCH]
            learned = self._learn(self._people[rows].tolist())
            digests[rows] = [np.frombuffer(each.digest, np.int8) for each in learned]
        return digests

    def _learn(self, people: Sequence[int]) -> list[Template]:
        def template(person: int) -> Template:
            views = self._at_hand.get(person) or self._views(person)
            vectors, *stages = self.basis.template(views.in_use)
            sealed = (data + _checksum(data) for data in stages)
            return Template(person, views.total, _digest(vectors).tobytes(), *sealed)

        learned = list(thread_map(template, people))
        if not self._cache.keep(self._tag, learned):
            self._unsaved |= {each.person: each for each in learned}
        return learned

    def _read(self, stage: Stage, rows: IntArray) -> Blobs:
        people = self._people[rows].tolist()
        found = self._cache.read(self._tag, stage, people)
        found |= {p: getattr(self._unsaved[p], stage) for p in people if p in self._unsaved}
        if lost := [person for person in people if person not in found]:
            found |= {each.person: getattr(each, stage) for each in self._learn(lost)}
        blobs = [memoryview(found[person]) for person in people]
        if any(_checksum(blob[:-4]) != blob[-4:] for blob in blobs):
            raise ValueError("a person's model fails its checksum")
        return [blob[:-4] for blob in blobs]

    def _views(self, person: int) -> Views:
        if (views := self._cache.views(person)).total:
            return views
        raise self._population.changed()

    @contextmanager
    def _unpacking(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, TypeError, ValueError) as error:
            raise self._population.damaged(error) from error


def _digest(vectors: FloatArray) -> IntArray:
    """Up to 16 bands' first 32 axes as unit vectors in bytes, as the core scans them."""
    full = np.zeros((_core.SKETCH_BANDS, _core.SKETCH_AXES), np.int8)
    corner = unit_length(vectors[: full.shape[0], : full.shape[1]])
    full[: len(corner), : corner.shape[1]] = np.round(127 * corner)
    return full.reshape(len(full), -1, 4).transpose(1, 0, 2).ravel()


def _highest(scores: AnyArray, count: int) -> IntArray:
    return np.sort(np.argpartition(-scores, count - 1)[:count])


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib_ng.crc32(data).to_bytes(4, "little")
