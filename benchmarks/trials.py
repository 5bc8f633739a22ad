"""The galleries that the decision is fitted on, and the terms that their probes get."""

from typing import NamedTuple

import numpy as np
from cases import CONDITIONS, Case, Dealer, Site, numbered
from left_out import CASIA_A, CIRCLES, KTH, SYNTHETIC

from gaitdyn import Background, Walk
from gaitdyn.base.arrays import FloatArray, IntArray
from gaitdyn.dynamics import ShapeDynamics
from gaitdyn.evaluation import Corpus
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.store import Store
from gaitdyn.matching.decision import WEIGHTS
from gaitdyn.matching.fused import Fused
from gaitdyn.matching.pipeline import LONGEST_SHORTLIST, Pipeline
from gaitdyn.matching.prepared import Prepared
from gaitdyn.matching.scores import mean_of_known
from gaitdyn.silhouettes.summaries import sketch
from gaitdyn.silhouettes.viewpoint import count_views

TERMS = list(WEIGHTS)
GALLERIES = {1: 14, 2: 12, 3: 12, 5: 16, 10: 7, 25: 3, 50: 2}
IMPOSTORS_EACH = 20
SIDE = Site()

# The evidence needs no estimators.
QUICK = Fused(ShapeDynamics(centres=1, axes=(2, 2)), dynamics_share=0)


class Trials(NamedTuple):
    """One row for each probe of a case. One person's probes of a gallery follow each other.

    `owner` is the person's place in the gallery, or -1. `terms` has the shape (probes, cameras,
    people, terms), and NaN where there is no evidence.
    """

    person: IntArray
    owner: IntArray
    condition: IntArray
    similarity: FloatArray
    terms: FloatArray


def casia_b_cases() -> list[Case]:
    cases = [Case(Site(view), n) for view in ("090", "000", "036") for n in (1, 2, 3, 10, 25, 50)]
    cases += [Case(Site(rig), n) for rig in ("000+090", "036+126") for n in (1, 3, 10, 25)]
    for n in 1, 3, 10:
        cases += [Case(SIDE, n, 1), Case(SIDE, n, 2), Case(Site("108"), n, 3)]
        cases += [Case(Site(view), n, 2) for view in ("144", "000/180", "036/144")]
        cases += [Case(Site("090", fault), n) for fault in ("blurred", "32 pixels")]
        cases += [Case(Site("090", fault), n, 2) for fault in ("noisy", "short", "rough")]
        cases += [Case(SIDE, n, 2, Site("090", f)) for f in ("short", "hat", "slow", "fast")]
        for pace in "slow", "fast":
            cases.append(Case(Site("090", "noisy"), n, 2, Site("090", f"{pace}+noisy")))
    for n in 2, 3, 10:
        others = [Site("090", fault) for fault in ("narrower", "swollen", "shadow", "blurred")]
        cases += [Case(SIDE, n, 4, odd, odd) for odd in [*others, Site("036"), Site("108")]]
    return cases + [Case(SIDE, n, odd=Site("090", "short"), odd_walks=1) for n in (3, 10)]


def kth_cases() -> list[Case]:
    def site(days: str, segmenter: str = "person", fault: str = "") -> Site:
        return Site(segmenter, fault, KTH, days)

    cases = []
    for n in 1, 2, 3, 5:
        cases += [Case(site(days), n) for days in ("1", "3", "4", "13", "14", "134")]
        cases += [Case(site("1", "scene"), n), Case(site("1"), n, probed=site("1", "scene"))]
    for n in 3, 5:
        cases += [Case(site("1"), n, odd=site(days)) for days in ("13", "14")]
        others = [site("1", fault=fault) for fault in ("narrower", "swollen", "blurred")]
        cases += [Case(site("1"), n, None, odd, odd) for odd in others]
    return cases


def other_cases() -> list[Case]:
    cases = [
        Case(Site(way, source=CASIA_A), n) for way in ("00", "45", "90") for n in (1, 2, 3, 10)
    ]
    side = Site("00", source=CASIA_A)
    for odd in side._replace(fault="blurred"), side._replace(views="45"):
        cases += [Case(side, n, None, odd, odd) for n in (3, 10)]
    for rig in "camera-1", "camera-3", "camera-1+camera-3":
        cases += [Case(Site(rig, source=CIRCLES), n) for n in (1, 3, 5)]
    for view in "000", "090":
        cases += [Case(Site(view, source=SYNTHETIC), n, 2) for n in (1, 3, 10)]
    brief = Site("090", "40 frames", SYNTHETIC)
    cases += [Case(brief, n, walks) for n in (2, 3) for walks in (1, 2)]
    return [*cases, Case(Site("000", source=SYNTHETIC), 1, 1)]


def same_view_cases() -> list[Case]:
    return casia_b_cases() + kth_cases() + other_cases()


def cross_view_cases() -> list[Case]:
    pairs = "018 090", "090 144", "144 018", "036 054", "000 090", "072 108", "126 090", "162 180"
    pairs += "108 036", "000+090 036+126"
    cases = [Case(Site(a), n, 4, Site(b)) for n in (1, 3, 10, 20) for a, b in map(str.split, pairs)]
    spoilt = ("blurred", "018", "090"), ("swollen", "144", "018"), ("narrower", "090", "144")
    for n in 1, 3, 10:
        cases += [Case(Site(a, fault), n, 2, Site(b, fault)) for fault, a, b in spoilt]
        for a, b in ("000", "018"), ("090", "054"), ("000", "000"):
            cases.append(Case(Site(a, source=SYNTHETIC), n, 2, Site(b, source=SYNTHETIC)))
        for a, b in ("00", "45"), ("45", "90"), ("00", "00"):
            cases.append(Case(Site(a, source=CASIA_A), n, 2, Site(b, source=CASIA_A)))
        cases.append(Case(Site("person", source=KTH), min(n, 5)))
    for fault in "narrower", "blurred":
        cases += [Case(SIDE, n, 2, Site("144", fault), Site("090", fault)) for n in (3, 10)]
    return cases


def fitted_people(corpus: Corpus, source: str) -> list[str]:
    """Of any source but CASIA-B, which has its split."""
    return numbered(1, 30) if source == SYNTHETIC else sorted({key.person for key in corpus})


def trials_of(
    corpus: Corpus, case: Case, people: list[str], background: Background | None
) -> Trials:
    dealer, rng, rows = Dealer(corpus, case, people), np.random.default_rng(0), []
    prepared, conditions = Prepared(), list(CONDITIONS[case.site.source])
    for gallery in dealer.galleries(max(GALLERIES.get(case.size, 6), 12 * bool(case.odd))):
        store = Store(Database(None, create=True))
        store.add(gallery)
        pipeline = Pipeline(store, store.contents(), QUICK, background, LONGEST_SHORTLIST)
        others = rng.permutation([person for person in people if person not in gallery])
        probed = [*dealer.probed_members(list(gallery)), *others[:IMPOSTORS_EACH]]
        for person, condition, walk in dealer.probes(probed):
            if walk is not None:
                facts = people.index(person), pipeline.places.get(person, -1)
                scores = _scores(pipeline, walk, prepared, case)
                rows.append((*facts, conditions.index(condition), *scores))
    return Trials(*map(np.array, zip(*rows, strict=True)))


def _scores(
    pipeline: Pipeline, walk: Walk, prepared: Prepared, case: Case
) -> tuple[FloatArray, FloatArray]:
    places, own, across = pipeline.scores(walk, prepared=prepared)
    each = [across] if across else list(own.values())
    similarity = np.full(case.size, np.nan, np.float32)
    similarity[places] = mean_of_known(np.array([scores.similarity for scores in each]))
    cameras = 1 if across else case.site.views.count("+") + 1
    terms = np.full((cameras, case.size, len(TERMS)), np.nan, np.float32)
    for camera, scores in enumerate(each):
        if scores.normalized:
            terms[camera, places] = 0
            for name, values in scores.normalized.items():
                terms[camera, places, TERMS.index(name)] = values
    if not across:
        views = count_views([sketch(view) for view in walk.views.values()])
        vouching = max(sum(bool(scores.normalized) for scores in each), 1)
        terms[..., TERMS.index("more_views")] += 1 - 1 / min(views, vouching)
    return similarity, terms
