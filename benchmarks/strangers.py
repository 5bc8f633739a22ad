"""Members and strangers named at the default false-name rate.

    python benchmarks/strangers.py DATA WORK BACKGROUND [--table NAME] [--write]
        [--people 1-20] [--views 0 90]

The people are dealt into galleries of one size. Each gallery is probed by its members, and by
everyone else as strangers. Run fit_decision.py with the same WORK first: CASIA-A and KTH are
decided by the weights that it fitted without them.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cases import CONDITIONS, Case, Dealer, Probe, Site, numbered, only_for
from left_out import CASIA_A, CASIA_B, KTH, SYNTHETIC, left_out
from pages import DOCS, Table, command_line, publish, table
from sources import read_source
from subsets import Subset, add_subset_options

from gaitdyn import Background, GaitWarning, Gallery, Walk, show_progress
from gaitdyn.base.jobs import run_jobs
from gaitdyn.evaluation import Corpus, Rate
from gaitdyn.plots.canvas import picture

SIDE = Site()
KINDS = list(CONDITIONS[CASIA_B])
RATES = 0.01, 0.05, 0.2
CURVE = 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2
DRAWN = "All 11 views"
HEADINGS = {"d1": "The same day", "d3": "Other clothes", "d4": "Indoors"}


class Row(NamedTuple):
    """Cases that are counted together.

    `calibrators` is how many people calibrate: of CASIA-B's 001-074, or of KTH's strangers, who
    are then not probed. `mixed_in` members walk among them, in other clothes.
    """

    label: str
    cases: Sequence[Case]
    background: bool = False
    calibrators: int = 0
    mixed_in: int = 0
    together: int = 1
    members: Sequence[str] | None = None
    galleries: int | None = None


class Split(NamedTuple):
    """Of CASIA-B's people. The synthetic walkers have the numbers of those who are tested."""

    fitted: list[str]
    tested: list[str]


def count(
    corpus: Corpus, split: Split, row: Row, case: Case, background: Background | None, work: Path
):
    """By (whose walk, condition, outcome)."""
    warnings.simplefilter("ignore", GaitWarning)
    source, counts = case.site.source, Counter()
    everyone = (
        split.tested if source in (CASIA_B, SYNTHETIC) else sorted({k.person for k in corpus})
    )
    dealer = Dealer(corpus, case, row.members or everyone)
    with left_out(source, work):
        for number, people in enumerate(dealer.galleries(row.galleries)):
            gallery = Gallery(background=background)
            gallery.enroll_all(people, check=False)
            strangers = sorted(set(everyone) - set(people))
            if row.calibrators:
                pool = strangers if source == KTH else split.fitted
                others = np.random.default_rng(number).permutation(pool)[: row.calibrators]
                strangers = sorted(set(strangers) - set(others))
                counts += calibrate(gallery, dealer, others, list(people)[: row.mixed_in])
            probes = dealer.probes([*dealer.probed_members(list(people)), *strangers])
            for person, kind, walks in in_groups(probes, row.together):
                counts.update(outcomes(gallery, person, kind, walks))
    return counts


def calibrate(gallery: Gallery, dealer: Dealer, others: Sequence[str], members: list[str]):
    """How many of the members' walks, and of the strangers', it leaves out."""
    theirs = [p.walk for p in dealer.probes(members) if p.walk and p.condition in ("coat", "d3")]
    strangers = [probe.walk for probe in dealer.probes(others) if probe.walk]
    names = gallery.calibrate([*strangers, *theirs]).left_out
    found = sum(name in members for name in names)
    return Counter(
        {
            "mixed in": len(theirs),
            "found": min(found, len(theirs)),
            "calibrating": len(strangers),
            "suspected": len(names) - min(found, len(theirs)),
        }
    )


def in_groups(probes: Sequence[Probe], size: int) -> Iterator[tuple[str, str, list[Walk]]]:
    """So many consecutive passages of one person and condition, less the unreadable ones."""
    for (person, kind), own in groupby(probes, key=lambda probe: probe[:2]):
        walks = [probe.walk for probe in own]
        for start in range(0, len(walks) - size + 1, size):
            yield person, kind, [walk for walk in walks[start : start + size] if walk]


def outcomes(gallery: Gallery, person: str, kind: str, walks: list[Walk]) -> Iterator[tuple]:
    whose = "member" if person in gallery else "stranger"
    if walks or whose == "member":
        yield whose, kind, "all"
    if walks:
        found = gallery.identify_together(walks)
        if found.name:
            yield whose, kind, "right" if found.name == person else "wrong"
        if whose == "stranger" or found.ranking[0].name == person:
            yield from ((whose, kind, r) for r in CURVE if found.false_name_chance <= r)


def rate(counts: Counter, whose: str, outcome: object, kinds: Iterable[str]) -> Rate:
    return Rate.pooled(Rate(counts[whose, k, outcome], counts[whose, k, "all"]) for k in kinds)


def draw_rates(counts: Counter, path: Path) -> None:
    with picture(path, 9, 3.2) as figure:
        panels = figure.subplots(1, 2, sharex=True)
        for axes, whose in zip(panels, ("member", "stranger"), strict=True):
            for kind in KINDS:
                shares = [rate(counts, whose, each, [kind]).percent for each in CURVE]
                axes.semilogx(100 * np.array(CURVE), shares, marker="o", label=kind)
            axes.axvline(1, color="0.8", zorder=0)
            axes.set(title=f"{whose.capitalize()}s named, %", xlabel="False-name rate asked for, %")
            axes.set_xticks(100 * np.array(CURVE), [f"{100 * each:g}" for each in CURVE])
        panels[1].plot(*[100 * np.array(CURVE)] * 2, "k:", label="as many as asked for")
        panels[0].set_ylim(0, 102)
        panels[1].legend(frameon=False)


def possible(rows: Sequence[Row], subset: Subset) -> list[Row]:
    """With those of their cases for which there are views and people enough."""
    kept = []
    for row in rows:
        cases = [case for case in row.cases if case.is_possible(subset.views, subset.tested)]
        if cases and set(row.members or ()) <= set(subset.people):
            kept.append(row._replace(cases=cases))
    return kept


def measured(
    rows: Sequence[Row], subset: Subset, background: Background, args: argparse.Namespace
) -> Table:
    """One table. Its rows share their conditions, and calibrate all or none."""
    pairs = [(row, case) for row in rows for case in row.cases]
    others = {case.site.source for _, case in pairs} - {CASIA_B}
    corpora = {source: read_source(args.data, source, args.work) for source in others}
    corpora[CASIA_B] = subset.corpus
    split = Split(subset.fitted, subset.tested)
    jobs = (
        (
            only_for(corpora[case.site.source], case),
            split,
            row,
            case,
            background if row.background else None,
            args.work,
        )
        for row, case in pairs
    )
    done = iter(list(run_jobs(count, jobs, len(pairs), None, "galleries")))
    kinds, lines = list(CONDITIONS[rows[0].cases[0].site.source]), []
    calibrates = any(row.calibrators for row in rows)
    for row in rows:
        counts = sum((next(done) for _ in row.cases), Counter())
        if args.write and row.label == DRAWN:
            draw_rates(counts, DOCS / "strangers.png")
        if calibrates:
            rest = [rate(counts, "stranger", each, kinds) for each in RATES]
            rest += [f"{counts['found']}/{counts['mixed in']}"]
            rest += [f"{counts['suspected']}/{counts['calibrating']}"]
        else:
            each = [rate(counts, "stranger", "wrong", [kind]) for kind in kinds]
            rest = [rate(counts, "member", "wrong", kinds), Rate.pooled(each)]
            rest += [max(each, key=lambda own: own.percent)] if len(kinds) > 1 else []
        named = [rate(counts, "member", "right", [kind]) for kind in kinds]
        lines.append([row.label, row.cases[0].size, *named, *rest])
    header = ["", "Gallery", *(HEADINGS.get(kind, kind.capitalize()) for kind in kinds)]
    if calibrates:
        header += [f"Strangers named at {RATES[0]:.0%}", *(f"At {each:.0%}" for each in RATES[1:])]
        header += ["Members' walks left out", "Strangers' left out"]
    else:
        header += ["Misnamed", "Strangers named", "In their worst condition"]
    return table(header[: len(lines[0])], lines)


def casia_b_rows() -> dict[str, list[Row]]:
    views = [Site(f"{angle:03}") for angle in range(0, 181, 18)]
    lead = [Row("90°", [Case(SIDE, n)]) for n in (1, 10)]
    lead += [Row(DRAWN, [Case(view, 10) for view in views])]
    lead += [Row("0° + 90°", [Case(Site("000+090"), 10)])]
    usual = [Row("90°", [Case(SIDE, n)]) for n in (3, 25)]
    usual += [Row("0° + 90°", [Case(Site("000+090"), 25)])]
    usual += [
        Row(f"90°, {w} enrolled", [Case(SIDE, 10, n)])
        for n, w in ((2, "two walks"), (1, "one walk"))
    ]

    usual += [Row("90°, two passages together", [Case(SIDE, 10)], together=2)]
    usual += [
        Row(f"90°, {pace}, two walks enrolled", [Case(SIDE, n, 2, Site("090", pace))])
        for pace in ("slow", "fast")
        for n in (3, 10)
    ]

    hard = [
        Row(label, [Case(Site("090", fault), n)], galleries=20 if n == 1 else None)
        for fault, label in [
            ("blurred", "Masks blurred, σ = 2"),
            ("32 pixels", "Masks 32 pixels tall"),
            ("MPEG-4", "MPEG-4 video, 32 pixels tall"),
            ("eroded", "Masks eroded*"),
        ]
        for n in (1, 10)
    ]
    for fault, label in (
        ("narrower", "15% narrower"),
        ("wider", "15% wider*"),
        ("swollen", "dilated"),
    ):
        odd = Site("090", fault)
        label = f"One member and the strangers {label}"
        hard += [Row(label, [Case(SIDE, n, 4, odd, odd)], galleries=10) for n in (3, 10)]
    hard += [Row("People 004-006; 005 has 16 frames", [Case(SIDE, 3)], members=numbered(4, 6))]
    hard += [
        Row("One member and the strangers blurred", [Case(SIDE, n, 4, odd, odd)], galleries=10)
        for odd in [Site("090", "blurred")]
        for n in (3, 10)
    ]
    head_on = Site("000", source=SYNTHETIC)
    hard += [Row("Synthetic, head-on", [Case(head_on, n, 2)], galleries=10) for n in (1, 3)]

    far = list(permutations(map(Site, ["018", "090", "144"]), 2))
    rigs = list(permutations(map(Site, ["000+090", "036+126"]), 2))
    unlike = [(head_on, head_on), (head_on, head_on._replace(views="018"))]
    unlike += [(Site("090", source=SYNTHETIC), Site("054", source=SYNTHETIC))]
    across = [
        Row(label, [Case(a, n, walks, b) for a, b in pairs], True, galleries=min(5, 50 // n))
        for label, pairs, walks, sizes in [
            ("Another view", far, 4, (1, 3, 25)),
            ("Another right-angled pair", rigs, 4, (25,)),
            ("The same view, 90°", [(SIDE, SIDE)], 4, (1, 10)),
            ("Synthetic, unlike the background", unlike, 2, (1, 3)),
        ]
        for n in sizes
    ]
    calibrated = [
        Row(f"{6 * people} walks", [Case(SIDE, n)], calibrators=people, galleries=min(10, 50 // n))
        for people in (15, 50)
        for n in (1, 10)
    ]
    calibrated += [
        Row("90 walks, and two members' coats", [Case(SIDE, 10)], calibrators=15, mixed_in=2)
    ]
    return {
        "lead": lead,
        "CASIA-B": usual,
        "hard": hard,
        "background": across,
        "calibrated": calibrated,
    }


def casia_a_rows() -> list[Row]:
    sites = {way: Site(way, source=CASIA_A) for way in ("00", "45", "90")}
    rows = [Row(f"{int(way)}°", [Case(own, n)]) for way, own in sites.items() for n in (1, 3, 10)]
    pairs = list(permutations(sites.values(), 2))
    label = "Another direction, with the background"
    return rows + [Row(label, [Case(a, n, None, b) for a, b in pairs], True) for n in (1, 10)]


def kth_rows() -> dict[str, list[Row]]:
    def row(label: str, site: Site, size: int = 5, **options: object) -> Row:
        return Row(label, [Case(site, size)], galleries=20, **options)

    person, scene = (Site(segmenter, source=KTH) for segmenter in ("person", "scene"))
    rows = [row("Person model", person, n) for n in (1, 3, 5)]
    rows += [row("Scene model", scene, n) for n in (1, 3, 5)]
    rows += [row("Person model, with the background", person, background=True)]
    one_labelled = Case(person, 5, odd=person._replace(days="14"))
    rows += [Row("One member labelled indoors too", [one_labelled], galleries=20)]
    calibrated = [
        row("Not calibrated", person, 3),
        row("On four strangers", person, 3, calibrators=4),
        row("And two members in other clothes", person, 3, calibrators=4, mixed_in=2),
    ]
    return {"KTH": rows, "KTH calibrated": calibrated}


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("background", type=Path, help="trained on CASIA-B people 001-074")
    parser.add_argument("--table", action="append", help="only this one")
    add_subset_options(parser)
    args = parser.parse_args()
    background = Background.load(args.background)
    subset = Subset(read_source(args.data, CASIA_B, args.work)).narrowed(args)
    tables = kth_rows() | {"CASIA-A": casia_a_rows()} | casia_b_rows()
    with show_progress():
        for name in args.table or tables:
            if rows := possible(tables[name], subset):
                publish(name, measured(rows, subset, background, args), args.write)


if __name__ == "__main__":
    main()
