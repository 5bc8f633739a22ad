"""All six methods on CASIA-B: yields the tables and the plot of docs/results.md."""

import resource
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib.externals.loky import get_reusable_executor
from pages import DOCS, Table, command_line, hardware, publish, table
from studies import combiners, networks_alone

from gaitdyn import METHODS, evaluate, show_progress
from gaitdyn.base.parallel import core_count
from gaitdyn.dynamics import WidthDynamics
from gaitdyn.evaluation import Corpus, Protocol, Rate, Report, paired_test, read_corpus
from gaitdyn.plots import draw_accuracy

VIEWS = [f"{angle:03}" for angle in range(0, 181, 18)]
PAIRS = ["+".join(rig) for rig in Protocol.load("casia-b-pairs").cameras]
SETS = ["normal", "bag", "coat"]


def by_rig(report: Report, probes: str) -> Table:
    rows = [
        [rig, *(report.result(m, rig, probes).rank() for m in METHODS)] for rig in VIEWS + PAIRS
    ]
    return table(["Cameras", *(f"`{method}`" for method in METHODS)], rows)


def summary(report: Report) -> Table:
    def rows() -> Iterator[list[object]]:
        for label, rigs in ("one", VIEWS), ("two", PAIRS):
            for method in METHODS:
                cells = [[report.result(method, rig, probes) for rig in rigs] for probes in SETS]
                probe_ms = 1000 * np.mean([each.probe_s for each in cells[0]])
                rates = [Rate.pooled(each.rank() for each in cell) for cell in cells]
                yield [f"`{method}`", label, *rates, f"{probe_ms:.1f}"]

    return table(["Method", "Cameras", "Normal", "Bag", "Coat", "ms per probe"], rows())


def head_to_head(report: Report) -> Table:
    rivals = [("shape-dynamics", "ehi-bands"), ("fused", "shape-dynamics"), ("fused", "ehi-bands")]
    rows = []
    for pair in rivals:
        cells = []
        for probes in SETS:
            hits = ([report.result(m, view, probes).ranks == 1 for view in VIEWS] for m in pair)
            tests = list(map(paired_test, *hits))
            wins = sum(test.only_first for test in tests), sum(test.only_second for test in tests)
            clear = [test.only_first > test.only_second for test in tests if test.p_value < 0.05]
            cells.append(f"{wins[0]} : {wins[1]} (views {sum(clear)} : {len(clear) - sum(clear)})")
        rows.append(["`{}` : `{}`".format(*pair), *cells])
    return table(["Methods", "Normal", "Bag", "Coat"], rows)


def synthesis(report: Report, corpus: Corpus) -> Table:
    rules = Protocol.load("casia-b-pairs")
    rules = replace(rules, probes={"normal": rules.probes["normal"]})
    shares = {"even": WidthDynamics(own_share=0.5), "none": WidthDynamics(own_share=1)}
    others, rows = evaluate(corpus, rules, shares), []
    for pair in PAIRS:
        results = [
            report.result("width-dynamics", rig, "normal") for rig in [*pair.split("+"), pair]
        ]
        results += [others.result(label, pair, "normal") for label in shares]
        rows.append([pair, *(each.rank() for each in results)])
    return table(["Pair", "First alone", "Second alone", "Both: s = 0.9", "s = 0.5", "s = 1"], rows)


def held_out(report: Report, corpus: Corpus) -> Table:
    """People 075-124, on whom no parameter was chosen."""
    rigs = ["090", "000+090"]
    split = evaluate(corpus, "casia-b-74-50", cameras=rigs)
    rows = []
    for rig in rigs:
        late = []
        for probes in SETS:
            result = report.result("fused", rig, probes)
            ranks = result.ranks[[int(person) >= 75 for person, _ in result.walks]]
            late.append(Rate(int((ranks == 1).sum()), len(ranks)))
        rows.append(["124 people, gallery alone", rig, *late])
        rows.append(
            [
                "50 people, with 001-074 fitted beside them",
                rig,
                *(split.result("fused", rig, s).rank() for s in SETS),
            ]
        )
    return table(["Gallery", "Cameras", "Normal", "Bag", "Coat"], rows)


def named(report: Report) -> Table:
    rows = [
        [rig, *(report.result("fused", rig, probes).named() for probes in SETS)]
        for rig in ("090", "000+090")
    ]
    return table(["Cameras", "Normal", "Bag", "Coat"], rows)


def peak_memory_gb() -> float:
    """An upper bound: this process's peak, and the largest worker's for every core."""
    get_reusable_executor().shutdown()
    own, worker = (
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return (own + core_count() * worker) / (1e9 if sys.platform == "darwin" else 1e6)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("casia_b", type=Path, help="in any layout that gaitdyn evaluate reads")
    args = parser.parse_args()

    with show_progress():
        corpus, rules = read_corpus(args.casia_b, "casia-b-views")
        report = evaluate(corpus, rules, list(METHODS), cameras=VIEWS + PAIRS)
    for probes in SETS:
        publish(probes, by_rig(report, probes), args.write)
    blocks = {"summary": summary(report), "head to head": head_to_head(report)}
    blocks |= {"synthesis": synthesis(report, corpus), "held out": held_out(report, corpus)}
    blocks["named"] = named(report)
    blocks |= {"networks alone": networks_alone(corpus), "combiners": combiners(corpus)}
    blocks["run"] = (
        f"Hardware: {hardware()}. Of {len(list(corpus)):,} recordings, {len(corpus.unreadable)} "
        f"show no usable walk. All processes together stayed under {peak_memory_gb():.1f} GB."
    )
    for name, text in blocks.items():
        publish(name, text, args.write)
    if args.write:
        draw_accuracy(report, DOCS / "accuracy.png")


if __name__ == "__main__":
    main()
