"""Galleries dealt from CASIA-B or from synthetic walkers, and their probes."""

import warnings
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from faults import spoiled

from gaitdyn import GaitWarning, Walk
from gaitdyn.evaluation import Corpus
from gaitdyn.synthetic import Person, render_walk

CONDITIONS = {"nm": "normal", "bg": "bag", "cl": "coat"}
PROBES = ["nm-05", "nm-06", "bg-01", "bg-02", "cl-01", "cl-02"]


class Site(NamedTuple):
    """Where walks come from.

    Views joined by + are a rig. Those joined by / are one camera, which sees them in turn.
    """

    views: str = "090"
    fault: str = ""
    synthetic: bool = False


class Probe(NamedTuple):
    person: str
    condition: str
    walk: Walk | None


@dataclass(frozen=True)
class Case:
    """Galleries of `size` from `site`, of whom the first `odd_people` are from `odd` instead."""

    site: Site
    size: int
    walks: int = 4
    probed: Site | None = None
    odd: Site | None = None
    odd_people: int = 1
    odd_walks: int | None = None

    @property
    def cameras(self) -> set[str]:
        sites = (each for each in (self.site, self.probed, self.odd) if each and not each.synthetic)
        return {view for site in sites for view in site.views.replace("/", "+").split("+")}


class Dealer:
    """Deals one case. Every walk is spoiled once, and always in the same way."""

    def __init__(self, corpus: Corpus, case: Case, people: Sequence[str]) -> None:
        self.corpus, self.case, self.people = corpus, case, people
        self.walk = lru_cache(None)(self._walk)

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

    def probes(self, people: Sequence[str]) -> list[Probe]:
        site = self.case.probed or self.case.site
        return [Probe(p, CONDITIONS[w[:2]], self.walk(site, p, w)) for p in people for w in PROBES]

    def _enrolled(self, person: str, place: int) -> list[Walk]:
        case = self.case
        site, count = case.site, case.walks
        if case.odd and place < case.odd_people:
            site, count = case.odd, case.odd_walks or count
        return [*filter(None, (self.walk(site, person, f"nm-0{n + 1}") for n in range(count)))]

    def _walk(self, site: Site, person: str, name: str) -> Walk | None:
        rng, views = np.random.default_rng(zlib.crc32(f"{person}{name}".encode())), {}
        for camera, turns in zip("ab", site.views.split("+"), strict=False):
            angle = turns.split("/")[int(name[-1]) % len(turns.split("/"))]
            if site.synthetic:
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
