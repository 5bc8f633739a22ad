"""Grouping, `check`, and the enrolments that are refused, on CASIA-B.

    python benchmarks/upkeep.py CASIA_B [--people 1-20] [--views 0 90] [--write]

Their constants were chosen on people 001-074, so the people after the split are shown.
"""

import resource
import warnings
from itertools import cycle, islice, pairwise
from pathlib import Path

import numpy as np
from pages import command_line, publish, table
from subsets import Subset, add_subset_options

import gaitdyn
from gaitdyn.base.parallel import thread_map
from gaitdyn.gallery.different_people import different_people

NORMAL = [f"nm-0{n}" for n in range(1, 7)]
OTHERS = ["bg-01", "bg-02", "cl-01", "cl-02"]


def walks_of(subset, view, names):
    corpus, people = subset.corpus, subset.tested
    return {p: [*filter(None, (corpus.walk(p, name, [view]) for name in names))] for p in people}


def pair_counts(owners, groups):
    """Pairs that are joined rightly, that are joined, and that are true."""

    def pairs(*labels):
        counts = np.unique(np.column_stack(labels), axis=0, return_counts=True)[1]
        return int(counts @ (counts - 1)) // 2

    return np.array([pairs(owners, groups), pairs(groups), pairs(owners)])


def grouping(subset):
    rows, sizes = [], sorted({min(size, len(subset.tested)) for size in (4, 20, 50)})
    for view in subset.nearest(0, 36, 90):
        people, cells = list(walks_of(subset, view, NORMAL).values()), []
        for size in sizes:
            counts = 0
            for start in range(0, len(people) - size + 1, size):
                own = [
                    (n, w) for n, walks in enumerate(people[start : start + size]) for w in walks
                ]
                counts += pair_counts([n for n, _ in own], gaitdyn.group_walks([w for _, w in own]))
            cells.append(f"{counts[0]}/{counts[1]} right, of {counts[2]}")
        rows.append([f"{int(view)}°", *cells])
    return table(["View", *(f"{size} people" for size in sizes)], rows)


def many(subset):
    """Each passage is another 50 frames or so of a real walk, made when it is asked for."""
    (side,) = subset.nearest(90)
    walks = [(p, w.views[side]) for p, own in walks_of(subset, side, NORMAL).items() for w in own]
    rng = np.random.default_rng(0)
    count = 200 * len(subset.tested)
    chosen = list(islice(cycle([walks[n] for n in rng.permutation(len(walks))]), count))

    def passage(view):
        start = rng.integers(max(len(view) - 50, 0) + 1)
        return gaitdyn.Walk({"": view.cut(slice(start, start + 50))})

    groups = gaitdyn.group_walks(passage(view) for _, view in chosen)
    right, joined, true = pair_counts([int(person) for person, _ in chosen], groups)
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return (
        f"{count:,} passages, cut from the same {len(walks)} walks, peak at {peak_gb:.1f} GB. "
        f"{right:,} of {joined:,} joined pairs are right, of {true:,} true ones."
    )


def checking(subset):
    rows, rng = [], np.random.default_rng(0)
    cases = ("Normal", NORMAL, 1), ("Normal, bags and coats", NORMAL + OTHERS, 1)
    for label, names, together in [*cases, ("The same, misfiled in pairs", NORMAL + OTHERS, 2)]:
        people = walks_of(subset, *subset.nearest(90), names)
        groups = [
            (person, own[start : start + together])
            for person, own in people.items()
            for start in range(0, len(own), together)
        ]
        moved = set(rng.choice(len(groups), round(0.05 * len(groups)), replace=False).tolist())
        filed = {person: [] for person in people}
        for n, (person, walks) in enumerate(groups):
            name = rng.choice([p for p in people if p != person]) if n in moved else person
            source = f"moved {n}" if n in moved else ""
            filed[name] += [gaitdyn.Walk(walk.views, source=source) for walk in walks]
        gallery = gaitdyn.Gallery()
        gallery.enroll_all({name: own for name, own in filed.items() if own}, check=False)
        found = gallery.check()
        wrong, rest = ([bool(w.wrong) for w in found.walks if bool(w.source) == k] for k in (1, 0))
        pairs = sum(pair.are_one for pair in found.pairs)
        rows.append([label, *(f"{sum(each)}/{len(each)}" for each in (wrong, rest)), pairs])
    return table(["Walks", "Wrong ones found", "Others doubted", "Pairs taken for one"], rows)


def refusals(subset):
    rows = []
    for view in subset.nearest(0, 90):
        normal = list(walks_of(subset, view, NORMAL).values())
        coats = list(walks_of(subset, view, OTHERS[2:]).values())
        everything = list(walks_of(subset, view, NORMAL + OTHERS).values())
        sets = [[one[:n] + other[:n] for one, other in pairwise(normal)] for n in (1, 2)]
        sets += [[a[:1] + b[:1] for a, b in zip(normal, coats, strict=True)], everything]
        found = ([*map(bool, thread_map(different_people, each))] for each in sets)
        rows.append([f"{int(view)}°", *(f"{sum(each)}/{len(each)}" for each in found)])
    header = ["Two people, a walk each", "Two walks each", "One person, once in a coat", "All ten"]
    return table(["View", *header], rows)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("casia_b", type=Path)
    add_subset_options(parser)
    parser.add_argument("--only", nargs="*", default=["many", "grouping", "checking", "refusals"])
    args = parser.parse_args()
    warnings.simplefilter("ignore", gaitdyn.GaitWarning)
    data = Subset.read(args.casia_b, args)
    for part in many, grouping, checking, refusals:
        if part.__name__ in args.only:
            publish(part.__name__, part(data), args.write)
