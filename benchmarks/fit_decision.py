"""Fits gaitdyn.matching.decision.WEIGHTS, and tests each source with a fit that left it out.

    python benchmarks/fit_decision.py DATA WORK [--people 1-20] [--views 0 90] [--write]

The sources are CASIA-B people 001-074, CASIA-A, KTH, circles/ and synthetic walkers, with other
paces and spoiled masks: see trials.py. A logistic regression tells members from impostors. The
impostors of any case in which too many pass are given more weight, and it is fitted again.

WORK keeps the walks, a background of people 001-044, and the trials: delete trials-*.pickle after
a change to the terms or the subset.
It also gets the left-out weights, for the other benchmarks.
"""

import json
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cases import Case, only_for
from left_out import CASIA_A, CASIA_B, CIRCLES, KTH, LEFT_OUT, SYNTHETIC
from pages import command_line, publish, table
from scipy.special import expit
from sources import read_source
from subsets import Subset, add_subset_options
from trials import TERMS, Trials, cross_view_cases, fitted_people, same_view_cases, trials_of

from gaitdyn import Background, show_progress
from gaitdyn.base.arrays import BoolArray, FloatArray, IntArray
from gaitdyn.base.jobs import run_jobs
from gaitdyn.evaluation import Protocol, Rate
from gaitdyn.evaluation.across import train_on
from gaitdyn.matching.decision import DEFAULT_FALSE_NAME_RATE as RATE
from gaitdyn.matching.decision import evidence_for
from gaitdyn.matching.scores import mean_of_known

#: What each source counts for, whatever its number of cases. It follows its number of people.
WORTH = {CASIA_B: 1, KTH: 0.8, CASIA_A: 0.3, CIRCLES: 0.1, SYNTHETIC: 0.1}

#: A case in which a larger share of the impostors pass is given more weight.
AIM = 0.02

#: An impostor who passes costs this many members who do not, at first and at most.
PENALTIES = 12, 50

#: The share of the rate that each kind of evidence is held to, on average. A lone member has no
#: rivals to show how a camera's strangers score, so the rate varies more from camera to camera.
#: Across views, it varies as much from one background to the next.
SHARES_OF_RATE = {"same_view": 1, "alone": 0.4, "cross_view": 0.3}

#: The terms that measure what is hard about a gallery.
CHARGES = "oddity", "odd_closeness", "novelty", "decoys"

#: Across views, this share of CASIA-B's fitted people train the background.
TRAINED_SHARE = 0.6

ROUNDS, BOUND = 4, evidence_for(RATE)


Tried = tuple[list[Case], list[Trials]]


class Rows(NamedTuple):
    """Every probe's best candidate."""

    case: IntArray
    is_impostor: BoolArray
    is_right: BoolArray
    terms: FloatArray

    def evidence(self, weights: FloatArray) -> FloatArray:
        return np.nan_to_num(self.terms @ weights, nan=-99)

    def passed(self, weights: FloatArray) -> FloatArray:
        """The share of each case's impostors who do."""
        hits = self.is_impostor & (self.evidence(weights) > BOUND)
        return np.bincount(self.case, hits) / np.bincount(self.case, self.is_impostor)


def rows_of(trials: Sequence[Trials], together: int = 1) -> Rows:
    """With `together` above 1, for so many consecutive probes of one person and condition."""
    parts = []
    for case, own in enumerate(trials):
        firsts = np.arange(len(own.person) - together + 1)
        groups = firsts + np.arange(together)[:, None]
        for same in own.person, own.condition:
            groups = groups[:, (same[groups] == same[groups[0]]).all(axis=0)]
        best = np.nan_to_num(mean_of_known(own.similarity[groups]), nan=-9).argmax(axis=1)
        terms = mean_of_known(mean_of_known(own.terms[groups, :, best]).transpose(1, 0, 2))
        terms[:, TERMS.index("more_walks")] += 1 - 1 / together
        owner = own.owner[groups[0]]
        parts.append((np.full(len(best), case), owner < 0, best == owner, terms))
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


def shares_of(cases: Sequence[Case], left_out: str | None) -> FloatArray:
    sources = [case.site.source for case in cases]
    return np.array([WORTH[each] * (each != left_out) / sources.count(each) for each in sources])


def is_hard(case: Case, constant: str = "same_view") -> bool:
    """Across views, that is also every camera and fault that the background does not know."""
    is_foreign = case.site.source != CASIA_B or bool(case.site.fault)
    return bool(case.odd and case.probed) or (constant == "cross_view" and is_foreign)


def regression(
    terms: FloatArray, fixed: FloatArray, signs: FloatArray, costs: FloatArray, start: FloatArray
) -> FloatArray:
    """Newton's method, with `fixed` added to every sum.

    Members who are far from passing count less: no threshold saves them.
    """
    weights, ridge = start.copy(), 1e-6 * np.eye(len(start))
    for _ in range(8):
        margins = signs * (fixed + terms @ weights)
        wrong = expit(-margins)
        own = costs / (1 + (signs > 0) * np.square(np.logaddexp(0, -margins) / 2))
        curvature = (terms.T * (own * wrong * (1 - wrong))) @ terms + ridge
        step = np.linalg.solve(curvature, terms.T @ (own * wrong * signs) - ridge @ weights)
        weights += step * min(1, 3 / (np.abs(terms @ step).mean() + 1e-9))
    return weights


def level(rows: Rows, evidence: FloatArray, shares: FloatArray, rate: float) -> float:
    """The evidence that a share of the impostors pass, over cases that count by `shares`."""
    counts = np.bincount(rows.case, rows.is_impostor, len(shares))
    weights = (shares / np.maximum(counts, 1))[rows.case] * rows.is_impostor
    return float(np.quantile(evidence, 1 - rate, weights=weights, method="inverted_cdf"))


def on_scale(rows: Rows, usual: FloatArray, raw: FloatArray, constant: str) -> FloatArray:
    """So that the usual galleries keep the rate, and ten times the rate."""
    rate = RATE * SHARES_OF_RATE[constant]
    low, high = (level(rows, rows.evidence(raw), usual, each) for each in (10 * rate, rate))
    scale = (evidence_for(rate) - evidence_for(10 * rate)) / (high - low)
    return scale * raw + np.equal(TERMS, constant) * (BOUND - scale * high)


def fit(
    cases: Sequence[Case], trials: Sequence[Trials], constant: str, left_out: str | None
) -> FloatArray:
    """The weights of the terms that come with a constant.

    The usual galleries set them all. The hard ones may then change only the `CHARGES`, which are
    zero for most probes, so they do not raise everyone's bar.
    """
    rows, shares = rows_of(trials), shares_of(cases, left_out)
    rows.terms[rows.terms[:, TERMS.index(constant)] != 1] = np.nan
    hard = np.array([is_hard(case, constant) for case in cases])
    used = (rows.is_impostor | rows.is_right) & ~np.isnan(rows.terms).any(axis=1)
    terms, signs = rows.terms[used].astype(float), 1.0 - 2 * rows.is_impostor[used]
    impostors = np.bincount(rows.case, rows.is_impostor)
    members = np.bincount(rows.case) - impostors
    penalties, raw = np.full(len(cases), float(PENALTIES[0])), np.zeros(len(TERMS))
    stages = (np.ones(len(TERMS), bool), ~hard, ~hard), (np.isin(TERMS, CHARGES), True, hard)
    for is_free, counts, is_watched in stages:
        for _ in range(ROUNDS):
            own = np.where(
                rows.is_impostor, (penalties / impostors)[rows.case], 1 / members[rows.case]
            )
            costs, fixed = (own * (shares * counts)[rows.case])[used], terms @ (raw * ~is_free)
            raw[is_free] = regression(terms[:, is_free], fixed, signs, costs, raw[is_free])
            weights = on_scale(rows, shares * ~hard, raw, constant)
            excess = is_watched * (np.minimum(rows.passed(weights) / AIM, 3) - 1)
            penalties = np.clip(penalties * np.exp(excess / 2), *PENALTIES)
    return weights


def gain_together(
    cases: Sequence[Case], trials: Sequence[Trials], weights: FloatArray, left_out: str | None
) -> float:
    """The weight of `more_walks` at which pairs of passages keep the rate too."""
    pairs = rows_of(trials, together=2)
    usual = shares_of(cases, left_out) * [not is_hard(case) for case in cases]
    return 2 * (BOUND - level(pairs, pairs.evidence(weights), usual, RATE))


def all_weights(
    same: Tried,
    across: Tried,
    left_out: str | None,
) -> FloatArray:
    """No other source has people enough for a background, so CASIA-B always counts across views."""
    crowds = only(same, lambda case: case.size > 1)
    weights = fit(*crowds, "same_view", left_out)
    weights[TERMS.index("more_walks")] = gain_together(*crowds, weights, left_out)
    lone = only(same, lambda case: case.size == 1 and "+" not in case.site.views)
    weights += fit(*lone, "alone", left_out)
    weights += fit(*across, "cross_view", None if left_out == CASIA_B else left_out)
    return weights.round(1)


def only(tried: Tried, is_wanted: Callable[[Case], bool]) -> Tried:
    pairs = [(case, own) for case, own in zip(*tried, strict=True) if is_wanted(case)]
    return [case for case, _ in pairs], [own for _, own in pairs]


def tested(
    cases: Sequence[Case], rows: Rows, weights: FloatArray, source: str
) -> list[list[object]]:
    """For each kind of gallery: members named, and impostors at three rates."""
    kinds = {
        "Two members or more": lambda case: case.size > 1 and not is_hard(case),
        "One member": lambda case: case.size == 1,
        "One from an odd camera": is_hard,
    }
    evidence, lines = rows.evidence(weights), []
    for label, is_of_kind in kinds.items():
        own = np.array([c.site.source == source and is_of_kind(c) for c in cases])[rows.case]
        members, impostors = own & ~rows.is_impostor, evidence[own & rows.is_impostor]
        if members.any():
            named = Rate(int((rows.is_right & (evidence > BOUND))[members].sum()), members.sum())
            passed = (int((impostors > evidence_for(rate)).sum()) for rate in (0.001, RATE, 0.1))
            lines.append([source, label, named, *(Rate(n, len(impostors)) for n in passed)])
    return lines


def kept_or_new_trials(data: Path, work: Path, subset: Subset, across: bool) -> Tried:
    name, background, fitted = "across" if across else "same", None, subset.fitted
    if (kept := work / f"trials-{name}.pickle").exists():
        return pickle.loads(kept.read_bytes())
    corpora = {source: read_source(data, source, work) for source in WORTH.keys() - {CASIA_B}}
    people = {source: fitted_people(corpus, source) for source, corpus in corpora.items()}
    corpora[CASIA_B] = subset.corpus
    trained = fitted[: round(TRAINED_SHARE * len(fitted)) if across else 0]
    people[CASIA_B] = fitted[len(trained) :]
    if across:
        if not (path := work / f"{trained[0]}-{trained[-1]}.bg").exists():
            train_on(subset.corpus, Protocol("fit", (), {}, background=tuple(trained))).save(path)
        background = Background.load(path)
    cases = cross_view_cases() if across else same_view_cases()
    cases = [case for case in cases if case.is_possible(subset.views, people[CASIA_B])]
    jobs = (
        (only_for(corpora[case.site.source], case), case, people[case.site.source], background)
        for case in cases
    )
    tried = cases, list(run_jobs(trials_of, jobs, len(cases), None, name))
    kept.write_bytes(pickle.dumps(tried))
    return tried


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    add_subset_options(parser)
    args = parser.parse_args()
    with show_progress():
        subset = Subset(read_source(args.data, CASIA_B, args.work)).narrowed(args)
        same = kept_or_new_trials(args.data, args.work, subset, across=False)
        across = kept_or_new_trials(args.data, args.work, subset, across=True)
    fits = {source: all_weights(same, across, source) for source in WORTH}
    named = {source: dict(zip(TERMS, own.tolist(), strict=True)) for source, own in fits.items()}
    (args.work / LEFT_OUT).write_text(json.dumps(named, indent=1))
    rows = rows_of(same[1])
    lines = [line for source, own in fits.items() for line in tested(same[0], rows, own, source)]
    header = [
        "Left out",
        "Galleries",
        "Members named",
        "Strangers named at 0.1%",
        "At 1%",
        "At 10%",
    ]
    publish("left out", table(header, lines), args.write)
    print("WEIGHTS =", dict(zip(TERMS, all_weights(same, across, None).tolist(), strict=True)))


if __name__ == "__main__":
    main()
