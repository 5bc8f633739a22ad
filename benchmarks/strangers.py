"""Members and strangers named at the default false-name rate: the tables of docs/strangers.md.

The people are dealt into galleries of one size. Each gallery is probed by its members, and by
everyone else as strangers.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cases import CONDITIONS, Case, Dealer, Site, numbered, only_for
from pages import DOCS, command_line, publish, table

from gaitdyn import Background, GaitWarning, Gallery, evaluate, show_progress
from gaitdyn.evaluation import Corpus, Protocol, Rate, Result, read_corpus
from gaitdyn.jobs import run_jobs
from gaitdyn.pictures.canvas import picture

TESTED, SIDE = numbered(75, 124), Site()
KINDS = list(CONDITIONS.values())
RATES = 0.01, 0.05, 0.2
CURVE = 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2
DRAWN = "All 11 views"


class Row(NamedTuple):
    """Cases that are counted together. `calibrators` is how many of people 001-074 calibrate."""

    label: str
    cases: Sequence[Case]
    background: bool = False
    calibrators: int = 0
    members: Sequence[str] = TESTED
    galleries: int | None = None


def count(corpus: Corpus, row: Row, case: Case, background: Background | None) -> Counter:
    """By (whose walk, condition, outcome)."""
    warnings.simplefilter("ignore", GaitWarning)
    dealer, counts = Dealer(corpus, case, row.members), Counter()
    for number, people in enumerate(dealer.galleries(row.galleries)):
        gallery = Gallery(background=background)
        gallery.enroll_all(people)
        if row.calibrators:
            others = np.random.default_rng(number).permutation(numbered(1, 74))[: row.calibrators]
            gallery.calibrate(filter(None, (probe.walk for probe in dealer.probes(others))))
        # Where the probes come from the odd camera, only its own member was enrolled there.
        members = list(people)[: case.odd_people if case.odd and case.probed else None]
        for person, kind, walk in dealer.probes([*members, *sorted(set(TESTED) - set(people))]):
            found, whose = (
                walk and gallery.identify(walk),
                "member" if person in people else "stranger",
            )
            counts[whose, kind, "all"] += whose == "member" or bool(found)
            if found:
                counts[whose, kind, "right" if found.name == person else "wrong"] += bool(
                    found.name
                )
                if whose == "stranger" or found.ranking[0].name == person:
                    counts.update((whose, kind, r) for r in CURVE if found.false_name_chance <= r)
    return counts


def rate(counts: Counter, whose: str, outcome: object, kinds: Iterable[str] = KINDS) -> Rate:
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


def measured(
    corpus: Corpus, rows: Sequence[Row], background: Background, write: bool
) -> Iterator[list[object]]:
    pairs = [(row, case) for row in rows for case in row.cases]
    work = (
        (only_for(corpus, c), row, c, background if row.background else None) for row, c in pairs
    )
    done = iter(run_jobs(count, work, len(pairs), None, "galleries"))
    for row in rows:
        counts = sum((next(done) for _ in row.cases), Counter())
        if write and row.label == DRAWN:
            draw_rates(counts, DOCS / "strangers.png")
        named = [rate(counts, "member", "right", [kind]) for kind in KINDS]
        if row.calibrators:
            rest = [rate(counts, "stranger", each) for each in RATES]
        else:
            worst = max(
                (rate(counts, "stranger", "wrong", [k]) for k in KINDS), key=lambda r: r.percent
            )
            rest = [rate(counts, "member", "wrong"), rate(counts, "stranger", "wrong"), worst]
        yield [row.label, row.cases[0].size, *named, *rest]
    next(done, None)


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
        Row("Another stride, two walks enrolled", [Case(SIDE, 10, 2, Site("090", "other stride"))])
    ]
    head_on = Site("000", synthetic=True)
    hard += [Row("Synthetic, head-on", [Case(head_on, n, 2)], galleries=10) for n in (1, 3)]

    far = list(permutations(map(Site, ["018", "090", "144"]), 2))
    rigs = list(permutations(map(Site, ["000+090", "036+126"]), 2))
    unlike = [(head_on, head_on), (head_on, head_on._replace(views="018"))]
    unlike += [(Site("090", synthetic=True), Site("054", synthetic=True))]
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
        for n in (1, 3, 10)
    ]
    return {
        "lead": lead,
        "CASIA-B": usual,
        "hard": hard,
        "background": across,
        "calibrated": calibrated,
    }


def in_one_gallery(corpus: Corpus, rules: Protocol, background: Background | None) -> list[Result]:
    report = evaluate(corpus, rules, background=background, jobs=1)
    return list(report.across or report.results)


def by_protocol(
    path: Path, sizes: Sequence[int], background: Background | None = None
) -> Iterator[list[object]]:
    """With a background, from each of the other views."""
    corpus, rules = read_corpus(path)
    people = sorted({key.person for key in corpus})
    for size in sizes:
        groups = [people[start : start + size] for start in range(0, len(people) - size + 1, size)]
        roles = (replace(rules, people=(*own,), strangers=(*{*people} - {*own},)) for own in groups)
        work = ((corpus, replace(each, across=bool(background)), background) for each in roles)
        found: dict[str, list[Result]] = {}
        for results in run_jobs(in_one_gallery, work, len(groups), None, f"galleries of {size}"):
            for each in results:
                label = (
                    "another, with the background" if background else each.cameras or each.probes
                )
                found.setdefault(label, []).append(each)
        counts = Result.rank, Result.named, Result.misnamed, Result.strangers_named
        for label, own in found.items():
            yield [label, size, *(Rate.pooled(map(count, own)) for count in counts)]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("background", type=Path, help="trained on CASIA-B people 001-074")
    for option in "--casia-b", "--casia-a", "--kth":
        parser.add_argument(option, type=Path)
    parser.add_argument("--table", action="append", help="only this one of CASIA-B's")
    args = parser.parse_args()
    background = Background.load(args.background)
    counts = ["Gallery", "Rank-1", "Named", "Misnamed", "Strangers named"]
    with show_progress():
        if args.kth:
            rows = sorted(by_protocol(args.kth, (1, 3, 5)), key=lambda row: row[0])
            publish("strangers.md", "KTH", table(["Probes", *counts], rows), args.write)
        if args.casia_a:
            rows = sorted(by_protocol(args.casia_a, (1, 3, 10)), key=lambda row: row[0])
            rows += by_protocol(args.casia_a, (1, 10), background)
            publish("strangers.md", "CASIA-A", table(["Direction", *counts], rows), args.write)
        corpus = args.casia_b and read_corpus(args.casia_b)[0]
        for name, own in casia_b_rows().items() if corpus else ():
            if name in (args.table or [name]):
                header = ["", "Gallery", "Normal", "Bag", "Coat"]
                if name == "calibrated":
                    header += [f"Strangers named at {each:.0%}" for each in RATES]
                else:
                    header += ["Misnamed", "Strangers named", "In their worst condition"]
                text = table(header, measured(corpus, own, background, args.write))
                publish("strangers.md", name, text, args.write)


if __name__ == "__main__":
    main()
