"""Fits gaitdyn.matching.decision.WEIGHTS, on CASIA-B people 001-074 and synthetic walkers.

Galleries of many sizes, views and mask faults are probed by members and impostors. A logistic
regression tells them apart. The impostors of any case and condition in which too many pass are
given more weight, and it is fitted again. So the rate holds in each, not just on average.
"""

import argparse
from pathlib import Path

import numpy as np
from cases import CONDITIONS, Case, Dealer, Site, numbered, only_for
from scipy.special import expit, logit

from gaitdyn import Background, show_progress
from gaitdyn.arrays import FloatArray
from gaitdyn.dynamics import ShapeDynamics
from gaitdyn.evaluation import Corpus, Protocol, read_corpus
from gaitdyn.evaluation.across import train_on
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.store import Store
from gaitdyn.jobs import run_jobs
from gaitdyn.matching.decision import WEIGHTS
from gaitdyn.matching.fused import Fused
from gaitdyn.matching.pipeline import LONGEST_SHORTLIST, Pipeline
from gaitdyn.matching.prepared import Prepared

TERMS = list(WEIGHTS)
RATE, RATES = 0.01, [0.001, 0.01, 0.05, 0.2]

#: The share of impostors that may pass: in any case, and in one with a member from another camera.
AIM, AIM_IF_ODD = 0.011, 0.02

#: Across views, a case is one pair of views and has few impostors. With this much allowed in the
#: worst of them, galleries of each size keep to the rate over all pairs.
AIM_ACROSS = 0.03

GALLERIES = {1: 24, 2: 14, 3: 14, 10: 7, 25: 5, 50: 3}
IMPOSTORS_EACH = 25
LIKE_VIDEO = "rough", "noisy", "short"
SIDE = Site()

# The evidence needs no estimators.
QUICK = Fused(ShapeDynamics(centres=1, axes=(2, 2)), dynamics_share=0)


def same_view_cases() -> list[Case]:
    cases = [Case(Site(view), n) for view in ("090", "000", "036") for n in GALLERIES]
    cases += [Case(Site(rig), n) for rig in ("000+090", "036+126") for n in (1, 3, 10, 25)]
    for n in 1, 3, 10:
        cases += [Case(SIDE, n, 1), Case(SIDE, n, 2), Case(Site("108"), n, 3)]
        cases += [Case(Site(view), n, 2) for view in ("144", "000/180", "036/144")]
        cases += [Case(Site("090", fault), n) for fault in ("blurred", "32 pixels")]
        cases += [Case(Site("090", fault), n, 2) for fault in ("noisy", "short", "rough")]
        cases += [Case(Site("036", "blurred"), n, 2), Case(Site("072/090", "rough"), n, 2)]
        cases += [Case(Site("000+090", "blurred"), n, 2)]
        cases += [Case(Site(view, synthetic=True), n, 2) for view in ("000", "090")]
        cases += [Case(SIDE, n, 2, Site("090", f)) for f in ("short", "other stride", "hat")]
    for n in 3, 10:
        others = [Site("090", fault) for fault in ("narrower", "swollen", "shadow", "blurred")]
        cases += [Case(SIDE, n, 4, odd, odd) for odd in [*others, Site("036"), Site("108")]]
        cases += [Case(SIDE, n, odd=Site("090", "short"), odd_walks=1)]
    cases += [Case(Site("090", "MPEG-4"), 1, walks) for walks in (2, 4)]
    cases += [Case(SIDE, 2, 4, odd, odd) for odd in (Site("090", "narrower"), Site("036"))]
    return [*cases, Case(SIDE, 10, 2, others[1], others[1], odd_people=3)]


def cross_view_cases() -> list[Case]:
    cases = []
    for n in 1, 3, 10, 25:
        pairs = "018 090", "090 144", "144 018", "036 054", "000 090", "000+090 036+126"
        cases += [Case(Site(a), n, 4, Site(b)) for a, b in map(str.split, pairs)]
    for n in 1, 3, 10:
        for fault, a, b in (
            ("blurred", "018", "090"),
            ("swollen", "144", "018"),
            ("narrower", "090", "144"),
        ):
            cases.append(Case(Site(a, fault), n, 2, Site(b, fault)))
        for a, b in ("000", "018"), ("090", "054"), ("000", "000"):
            cases.append(Case(Site(a, synthetic=True), n, 2, Site(b, synthetic=True)))
    for fault in "narrower", "blurred":
        cases += [Case(SIDE, n, 2, Site("144", fault), Site("090", fault)) for n in (3, 10)]
    return cases


def trials_of(corpus: Corpus, case: Case, background: Background | None) -> FloatArray:
    """Rows of: is it a member's, is the best candidate right, its condition, and each term."""
    people = numbered(45, 74) if background else numbered(1, 74)
    dealer, rng, rows = Dealer(corpus, case, people), np.random.default_rng(0), []
    prepared = Prepared()
    for gallery in dealer.galleries(max(GALLERIES[case.size], 14 * bool(case.odd))):
        store = Store(Database(None, create=True))
        store.add(gallery)
        pipeline = Pipeline(store, store.contents(), QUICK, background, LONGEST_SHORTLIST)
        others = rng.permutation([person for person in people if person not in gallery])
        members = list(gallery)[: case.odd_people if case.odd and case.probed else None]
        for person, condition, walk in dealer.probes([*members, *others[:IMPOSTORS_EACH]]):
            if walk is not None:
                _, own, across = pipeline.scores(walk, prepared=prepared)
                scores = across or own
                best = np.nanargmax(scores.similarity)
                terms = [scores.normalized[t][best] if t in scores.normalized else 0 for t in TERMS]
                is_right = pipeline.contents.names[best] == person
                kind = person in gallery, is_right, list(CONDITIONS.values()).index(condition)
                rows.append([*kind, *(terms if scores.normalized else [np.nan] * len(TERMS))])
    return np.array(rows)


def regression(
    terms: FloatArray, signs: FloatArray, costs: FloatArray, start: FloatArray
) -> FloatArray:
    """Newton's method. Members who are far from passing count less: no threshold saves them."""
    weights = start.copy()
    for _ in range(8):
        margins = signs * (terms @ weights)
        wrong = expit(-margins)
        own = costs / (1 + (signs > 0) * np.square(np.logaddexp(0, -margins) / 2))
        curvature = (terms.T * (own * wrong * (1 - wrong))) @ terms + 1e-4 * np.eye(len(start))
        step = np.linalg.solve(curvature, terms.T @ (own * wrong * signs))
        weights += step * min(1, 3 / (np.abs(terms @ step).mean() + 1e-9))
    return weights


def fit(cases: list[Case], trials: list[FloatArray], constant: str) -> FloatArray:
    rows = np.concatenate(trials)
    groups = np.repeat(3 * np.arange(len(cases)), list(map(len, trials))) + rows[:, 2].astype(int)
    is_impostor, has_terms = rows[:, 0] == 0, ~np.isnan(rows[:, 3:]).any(axis=1)
    used, terms = has_terms & (is_impostor | (rows[:, 1] == 1)), np.nan_to_num(rows[:, 3:])
    impostors, members = (np.bincount(groups, own) + 1e-9 for own in (is_impostor, ~is_impostor))
    aims = np.repeat([AIM_IF_ODD if c.odd and c.probed else AIM for c in cases], 3)
    aims = aims if constant == "same_view" else np.full(len(aims), AIM_ACROSS)
    worth = np.repeat([0.3 if c.odd or c.site.synthetic else 1 for c in cases], 3)
    is_key = [c == Case(SIDE, c.size) or c.site.fault in LIKE_VIDEO for c in cases]
    worth *= np.repeat(np.where(is_key, 3, 1), 3)
    # A lone member has no rival to fall back on, so the rate and their usual walks come first.
    is_alone = np.repeat([c.size == 1 and constant == "same_view" for c in cases], 3)
    worth *= np.where(is_alone, np.tile([3, 0.5, 0.5], len(cases)), 1)
    most = np.where(is_alone, 400, 100)
    penalties, weights = np.full(len(aims), 10.0), np.zeros(len(TERMS))
    for _ in range(10):
        costs = np.where(is_impostor, (penalties / impostors)[groups], (worth / members)[groups])
        weights = regression(terms[used], 1.0 - 2 * is_impostor[used], costs[used], weights)
        hits = np.bincount(groups, is_impostor & has_terms & (terms @ weights > 0))
        passed = np.maximum(hits - 1, 0) / impostors  # one may be chance, in the smallest group
        penalties = np.clip(penalties * np.exp((np.minimum(passed / aims, 3) - 1) / 2), 2, most)

    # Zero is now the threshold for RATE. The scale makes ten times that rate come true as well,
    # in the quarter of the cases that come closest to their aim.
    closest = (
        is_impostor & has_terms & (hits / impostors >= np.quantile(hits / impostors, 0.75))[groups]
    )
    weights *= (logit(RATE) - logit(10 * RATE)) / np.quantile(
        terms[closest] @ weights, 1 - 10 * RATE
    )
    weights[TERMS.index(constant)] -= logit(RATE)
    return weights.round(1)


def report(cases: list[Case], trials: list[FloatArray], weights: FloatArray) -> None:
    print("Percent of members named, by condition; of impostors, at worst, for rates of", RATES)
    for case, rows in zip(cases, trials, strict=True):
        chances = np.nan_to_num(expit(-rows[:, 3:] @ weights), nan=1)
        kinds = [
            (rows[:, 2] == each) & (rows[:, 0] == is_member)
            for is_member in (1, 0)
            for each in range(3)
        ]
        named = [np.mean((rows[:, 1] * (chances <= RATE))[own]) for own in kinds[:3]]
        passed = [max(np.mean(chances[own] <= rate) for own in kinds[3:]) for rate in RATES]
        sites = (
            " ".join(filter(None, [s.views, s.fault, "synthetic" * s.synthetic])) if s else "-"
            for s in (case.site, case.probed, case.odd)
        )
        figures = "".join(f"{100 * share:6.1f}" for share in [*named, *passed])
        print(f"{figures}  {case.size} people, {case.walks} walks:", ", ".join(sites))
    print("WEIGHTS =", dict(zip(TERMS, weights.tolist(), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("casia_b", type=Path)
    parser.add_argument("background", type=Path, help="trained on people 001-044 if it is missing")
    parser.add_argument("--trials", type=Path, help="a .npz that keeps the scores between runs")
    args = parser.parse_args()
    same, across = same_view_cases(), cross_view_cases()
    if args.trials and args.trials.exists():
        trials = list(np.load(args.trials).values())
    else:
        with show_progress():
            corpus, _ = read_corpus(args.casia_b, people="001-074")
            if not args.background.exists():
                rules = Protocol("fit", (), {}, background=("001-044",))
                train_on(corpus, rules).save(args.background)
            backgrounds = [None] * len(same) + [Background.load(args.background)] * len(across)
            pairs = zip(same + across, backgrounds, strict=True)
            work = ((only_for(corpus, case), case, background) for case, background in pairs)
            trials = list(run_jobs(trials_of, work, len(backgrounds), None, "cases"))
        if args.trials:
            np.savez(args.trials, *trials)
    weights = fit(same, trials[: len(same)], "same_view")
    report(same + across, trials, weights + fit(across, trials[len(same) :], "cross_view"))


if __name__ == "__main__":
    main()
