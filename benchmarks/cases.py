"""Galleries dealt from a source's people, and their probes."""

import warnings
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from faults import spoiled
from left_out import CASIA_A, CASIA_B, CIRCLES, KTH, SYNTHETIC

from gaitdyn import GaitWarning, Walk
from gaitdyn.evaluation import Corpus
from gaitdyn.synthetic import Person, render_walk

_OUTFITS = {"normal": "nm-0[56]", "bag": "bg-*", "coat": "cl-*"}
_CASIA_B_WALKS = [*(f"nm-0{n}" for n in range(1, 7)), "bg-01", "bg-02", "cl-01", "cl-02"]

#: For each source: the walks that are enrolled, and those of each condition that is probed.
ENROLLED = {CASIA_B: "nm-0[1-4]", SYNTHETIC: "nm-0[1-4]", CASIA_A: "[12]", CIRCLES: "t1-*"}
CONDITIONS = {
    CASIA_B: _OUTFITS,
    SYNTHETIC: _OUTFITS,
    CASIA_A: {"normal": "[34]"},
    CIRCLES: {"normal": "t2-*"},
    KTH: {"d1": "d1-*", "d3": "d3-*", "d4": "d4-*"},
}


class Site(NamedTuple):
    """Where walks come from.

    Views joined by + are a rig. Those joined by / are one camera, which sees them in turn.
    Of KTH, the first two passages of each of the `days` are enrolled: "13" is `d1` and `d3`.
    """

    views: str = "090"
    fault: str = ""
    source: str = CASIA_B
    days: str = "1"

    @property
    def enrolled(self) -> str:
        return f"d[{self.days}]-[12]" if self.source == KTH else ENROLLED[self.source]


class Probe(NamedTuple):
    person: str
    condition: str
    walk: Walk | None


@dataclass(frozen=True)
class Case:
    """Galleries of `size` from `site`, of whom the first `odd_people` are from `odd` instead.

    Each person has at most `walks` enrolled, if that is given.
    """

    site: Site
    size: int
    walks: int | None = None
    probed: Site | None = None
    odd: Site | None = None
    odd_people: int = 1
    odd_walks: int | None = None

    @property
    def sites(self) -> list[Site]:
        return [each for each in (self.site, self.probed, self.odd) if each]

    @property
    def cameras(self) -> set[str]:
        return {view for site in self.sites for view in site.views.replace("/", "+").split("+")}

    def is_possible(self, views: Sequence[str], people: Sequence[str]) -> bool:
        """With these of CASIA-B, and somebody left to play the stranger."""
        has_enough = self.cameras <= set(views) and self.size < len(people)
        return has_enough or self.site.source != CASIA_B


class Dealer:
    """Deals one case. Every walk is spoiled once, and always in the same way."""

    def __init__(self, corpus: Corpus, case: Case, people: Sequence[str]) -> None:
        self.corpus, self.case, self.people = corpus, case, people
        self.walk = lru_cache(None)(self._walk)
        self._keys = list(corpus)

    def galleries(self, count: int | None = None) -> Iterator[dict[str, list[Walk]]]:
        """In order, until everyone was in one; or `count` of them, shuffling after that."""
        case, order, rng = self.case, list(self.people), np.random.default_rng(self.case.size)
        each_deal = len(order) // case.size
        for number in range(count or each_deal):
            if number and not number % each_deal:
                rng.shuffle(order)
            chosen = order[number % each_deal * case.size :][: case.size]
            if gallery := {p: own for i, p in enumerate(chosen) if (own := self._enrolled(p, i))}:
                yield gallery

    def probed_members(self, gallery: Sequence[str]) -> list[str]:
        """Where the probes come from the odd camera, only its own members were enrolled there."""
        case = self.case
        return list(gallery)[: case.odd_people if case.odd and case.probed else None]

    def probes(self, people: Sequence[str]) -> list[Probe]:
        """Each person's walks that no site of the case enrols, condition by condition."""
        site = self.case.probed or self.case.site
        return [
            Probe(person, condition, self.walk(site, person, name))
            for person in people
            for condition, pattern in CONDITIONS[site.source].items()
            for name in self._names(person, pattern)
            if not any(fnmatch(name, each.enrolled) for each in self.case.sites)
        ]

    def _names(self, person: str, pattern: str) -> list[str]:
        names = _CASIA_B_WALKS
        if self.case.site.source not in (CASIA_B, SYNTHETIC):
            names = sorted({key.walk for key in self._keys if key.person == person})
        return [name for name in names if fnmatch(name, pattern)]

    def _enrolled(self, person: str, place: int) -> list[Walk]:
        case = self.case
        site, count = case.site, case.walks
        if case.odd and place < case.odd_people:
            site, count = case.odd, case.odd_walks or count
        names = self._names(person, site.enrolled)[:count]
        return [*filter(None, (self.walk(site, person, name) for name in names))]

    def _walk(self, site: Site, person: str, name: str) -> Walk | None:
        rng, views = np.random.default_rng(zlib.crc32(f"{person}{name}".encode())), {}
        for camera, turns in zip("ab", site.views.split("+"), strict=False):
            angle = turns.split("/")[int(name[-1]) % len(turns.split("/"))]
            if site.source == SYNTHETIC:
                outfit = {"bag": name[:2] == "bg", "coat": name[:2] == "cl"}
                masks = render_walk(
                    Person.random(int(person)), int(angle), take=int(name[-1]), **outfit
                )
                found = Walk.from_masks(masks)
            else:
                found = self.corpus.walk(person, name, [angle])
            with warnings.catch_warnings(action="ignore", category=GaitWarning):
                if found and (view := spoiled(*found.views.values(), site.fault, rng)):
                    views[camera] = view
        return Walk(views) if views else None


def numbered(first: int, last: int) -> list[str]:
    return [f"{person:03}" for person in range(first, last + 1)]


def only_for(corpus: Corpus, case: Case) -> Corpus:
    cameras = case.cameras
    return corpus.only(lambda key: key.camera in cameras)
