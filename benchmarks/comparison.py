"""All six methods on CASIA-B, and where each family of them wins.

    python benchmarks/comparison.py CASIA_B [--people 1-20] [--views 0 90 144] [--write]

It runs on whichever people and views are there. The figure goes to families.png.
"""

import resource
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import families
import numpy as np
from joblib.externals.loky import get_reusable_executor
from leg_states import networks_alone
from pages import DOCS, Table, command_line, hardware, publish, table
from subsets import Subset, add_subset_options

from gaitdyn import METHODS, evaluate, show_progress
from gaitdyn.base.parallel import core_count
from gaitdyn.dynamics import WidthDynamics
from gaitdyn.evaluation import Protocol, Rate, Report, paired_test
from gaitdyn.plots import draw_accuracy

RULES = Protocol.load("casia-b-views")


def headings(report: Report) -> list[str]:
    return [probes.capitalize() for probes in report.distinct("probes")]


def by_rig(report: Report, probes: str) -> Table:
    rows = [
        [rig, *(report.result(method, rig, probes).rank() for method in METHODS)]
        for rig in report.distinct("cameras")
    ]
    return table(["Cameras", *(f"`{method}`" for method in METHODS)], rows)


def summary(report: Report) -> Table:
    def rows() -> Iterator[list[object]]:
        for size in sorted({size for size, _, _ in report.means}):
            for method in METHODS:
                means = [report.mean(method, probes, size) for probes in report.distinct("probes")]
                precisions = " / ".join(f"{mean.map_percent:.1f}" for mean in means)
                probe_ms = 1000 * np.mean([each.probe_s for each in means[0].results])
                rates = [mean.rank() for mean in means]
                yield [f"`{method}`", size, *rates, precisions, f"{probe_ms:.1f}"]

    return table(["Method", "Cameras", *headings(report), "mAP", "ms per probe"], rows())


def head_to_head(report: Report) -> Table:
    """The probes that only the first method ranks first, and only the second."""

    def hits(method: str, probes: str, size: int) -> np.ndarray:
        return np.concatenate([r.ranks == 1 for r in report.mean(method, probes, size).results])

    rivals = [("shape-dynamics", "ehi-bands"), ("fused", "shape-dynamics"), ("fused", "ehi-bands")]
    rows = []
    for size in sorted({size for size, _, _ in report.means}):
        for first, second in rivals:
            tests = [
                paired_test(hits(first, probes, size), hits(second, probes, size))
                for probes in report.distinct("probes")
            ]
            cells = [f"{t.only_first} : {t.only_second} (p = {t.p_value:.1g})" for t in tests]
            rows.append([f"`{first}` : `{second}`", size, *cells])
    return table(["Methods", "Cameras", *headings(report)], rows)


def synthesis(report: Report, subset: Subset) -> Table:
    rules = replace(RULES.narrowed(subset.pairs), probes={"normal": RULES.probes["normal"]})
    shares = {"even": WidthDynamics(own_share=0.5), "none": WidthDynamics(own_share=1)}
    others, rows = evaluate(subset.corpus, rules, shares), []
    for pair in subset.pairs:
        results = [
            report.result("width-dynamics", rig, "normal") for rig in [*pair.split("+"), pair]
        ]
        results += [others.result(label, pair, "normal") for label in shares]
        rows.append([pair, *(each.rank() for each in results)])
    return table(["Pair", "First alone", "Second alone", "Both: s = 0.9", "s = 0.5", "s = 1"], rows)


def usual_rigs(subset: Subset) -> list[str]:
    return subset.nearest(90) + subset.pairs[:1]


def held_out(report: Report, subset: Subset) -> Table:
    """The people after the split, on whom no parameter was chosen."""
    rules, sets = subset.split("casia-b-74-50", usual_rigs(subset)), report.distinct("probes")
    split = evaluate(subset.corpus, rules)
    beside = f"{len(subset.tested)} people, with {len(subset.fitted)} others fitted beside them"
    rows = []
    for rig in usual_rigs(subset):
        late = []
        for probes in sets:
            result = report.result("fused", rig, probes)
            ranks = result.ranks[[person in subset.tested for person, _ in result.walks]]
            late.append(Rate(int((ranks == 1).sum()), len(ranks)))
        rows.append([f"{len(subset.people)} people, gallery alone", rig, *late])
        rows.append([beside, rig, *(split.result("fused", rig, each).rank() for each in sets)])
    return table(["Gallery", "Cameras", *headings(report)], rows)


def named(report: Report, subset: Subset) -> Table:
    rows = [
        [rig, *(report.result("fused", rig, each).named() for each in report.distinct("probes"))]
        for rig in usual_rigs(subset)
    ]
    return table(["Cameras", *headings(report)], rows)


def peak_memory_gb() -> float:
    """An upper bound: this process's peak, and the largest worker's for every core."""
    get_reusable_executor().shutdown()
    own, worker = (
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return (own + core_count() * worker) / (1e9 if sys.platform == "darwin" else 1e6)


def blocks(report: Report, subset: Subset) -> Iterator[tuple[str, Table | str]]:
    for probes in report.distinct("probes"):
        yield probes, by_rig(report, probes)
    yield "summary", summary(report)
    yield "head to head", head_to_head(report)
    yield "named", named(report, subset)
    yield "held out", held_out(report, subset)
    if subset.pairs:
        yield "synthesis", synthesis(report, subset)
    yield "networks alone", networks_alone(subset)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("casia_b", type=Path, help="in any layout that gaitdyn evaluate reads")
    add_subset_options(parser)
    args = parser.parse_args()

    with show_progress():
        subset = Subset.read(args.casia_b, args)
        corpus = subset.corpus
        report = evaluate(corpus, RULES, list(METHODS), cameras=subset.views + subset.pairs)
        panels = families.measure(subset, report)
    for name, block in blocks(report, subset):
        publish(name, block, args.write)
    publish("families", families.as_table(panels), args.write)
    families.draw(panels, (DOCS if args.write else Path()) / "families.png")
    if args.write:
        draw_accuracy(report, DOCS / "accuracy.png")
    run = (
        f"Hardware: {hardware()}. Of {len(list(corpus)):,} recordings, {len(corpus.unreadable)} "
        f"show no usable walk. All processes together stayed under {peak_memory_gb():.1f} GB."
    )
    publish("run", run, args.write)


if __name__ == "__main__":
    main()
