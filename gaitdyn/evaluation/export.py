"""A report as a terminal table, as JSON and as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

import numpy as np

from gaitdyn.base.arrays import Arrays, with_prefix
from gaitdyn.base.names import camera_label
from gaitdyn.evaluation.metrics import Rate
from gaitdyn.evaluation.report import Mean, Report, Result
from gaitdyn.gallery import DEFAULT_FALSE_NAME_RATE

#: The false-accept rates at which the ROC is given.
ROC_POINTS = np.geomspace(1e-4, 1, 41)

#: The false-name rates at which the share named is given.
FALSE_NAME_RATES = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)

_LAST_RANK = 200
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_table(report: Report) -> str:
    """Aligned text: one row for each result and, with two methods, their paired tests.

    A protocol that goes across cameras adds a matrix for each method and set of probes.
    """
    header = ["cameras", "probes", "method", "rank-1 %", "95% interval", "rank-5 %", "95% interval"]
    rows = [[*header, "mAP %", "chance %", "EER %", "unscored", "ms/probe"]]
    for each in report.results:
        eer = "" if each.roc is None else f"{100 * each.roc.equal_error_rate:.1f}"
        rates = [text for rate in map(each.rank, (1, 5)) for text in (str(rate), _interval(rate))]
        rest = [f"{each.map_percent:.1f}", f"{each.chance():.1f}", eer, str(each.unscored)]
        rest.append(f"{1000 * each.probe_s:.1f}")
        rows.append([camera_label(each.cameras), each.probes, each.method, *rates, *rest])
    text = _aligned(rows, labels=3)

    rows = [["cameras", "probes", "method", "named %", "misnamed %", "strangers named %"]]
    for each in report.results:
        strangers = each.strangers_named()
        rates = [
            str(each.named()),
            str(each.misnamed()),
            str(strangers) if strangers.total else "-",
        ]
        rows.append([camera_label(each.cameras), each.probes, each.method, *rates])
    text += (
        f"\n\nAt a false-name rate of {DEFAULT_FALSE_NAME_RATE:.0%}:\n{_aligned(rows, labels=3)}"
    )

    if any(len(mean.results) > 1 for mean in report.means.values()):
        text += f"\n\nOver all views:\n{_means(report)}"

    if len(methods := report.distinct("method")) == 2:
        rows = [["cameras", "probes", *(f"only {method}" for method in methods), "p (McNemar)"]]
        for first, _, test in report.paired_tests():
            counts = map(str, (test.only_first, test.only_second))
            rows.append([camera_label(first.cameras), first.probes, *counts, f"{test.p_value:.2g}"])
        text += "\n\n" + _aligned(rows, labels=2)
    parts = [text] if report.results else []
    return "\n\n".join([*parts, *_across(report)] if report.across else parts)


def _means(report: Report) -> str:
    rows = [["rigs", "probes", "method", "rank-1 %", "rank-5 %", "mAP %", "named %"]]
    for (size, probes, method), mean in report.means.items():
        rigs = f"{len(mean.results)} of {size} camera{'s' if size > 1 else ''}"
        figures = mean.rank(1), mean.rank(5), f"{mean.map_percent:.1f}", mean.named()
        rows.append([rigs, probes, method, *map(str, figures)])
    return _aligned(rows, labels=3)


def _across(report: Report) -> Iterator[str]:
    rigs = list(map(camera_label, report.rigs))
    summary = [["probes", "method", "rank-1 %", "named %", "misnamed %", "strangers named %"]]
    for method, probes in report.crossings:
        cells = ["-" if np.isnan(c) else f"{c:.0f}" for c in report.matrix(method, probes).ravel()]
        rows = [
            [rig, *row] for rig, row in zip(rigs, np.reshape(cells, (len(rigs), -1)), strict=True)
        ]
        table = _aligned([["gallery \\ probe", *rigs], *rows], labels=1)
        yield f"Rank-1 % of {method}, {probes}:\n{table}"
        counts = Result.rank, Result.named, Result.misnamed, Result.strangers_named
        rates = [report.crossed(method, probes, count) for count in counts]
        summary.append([probes, method, *(str(rate) if rate.total else "-" for rate in rates)])
    yield f"Over all pairs of different cameras:\n{_aligned(summary, labels=2)}"


def to_json(report: Report) -> dict[str, object]:
    """Everything but the raw scores, as plain lists and dictionaries."""
    return {
        "protocol": asdict(report.protocol),
        "results": [_summary(each) | _curves(each) for each in report.results],
        "means": [_mean_summary(mean, size) for (size, _, _), mean in report.means.items()],
        "across": list(map(_summary, report.across)),
        "paired_tests": [
            {"cameras": a.cameras, "probes": a.probes, "first": a.method, "second": b.method}
            | asdict(test)
            for a, b, test in report.paired_tests()
        ],
        "unreadable": [key._asdict() | {"reason": why} for key, why in report.unreadable.items()],
    }


def to_csv(report: Report) -> str:
    """One row for each result."""
    rows = list(map(_summary, report.all_results))
    return _csv([list(rows[0]), *(list(row.values()) for row in rows)])


def probes_to_csv(report: Report) -> str:
    """One row for each probe of each result, with its best candidate and its person's rank."""
    rows = (
        [
            each.method,
            each.cameras,
            each.probes,
            *walk,
            best,
            None if np.isinf(rank) else int(rank),
            each.probe_cameras,
        ]
        for each in report.all_results
        for walk, best, rank in zip(each.walks, each.best, each.ranks, strict=True)
    )
    return _csv(
        [["method", "cameras", "probes", "person", "walk", "best", "rank", "probe_cameras"], *rows]
    )


def to_score_arrays(report: Report) -> Arrays:
    """Every score matrix with its labels, for `numpy.savez`. N counts the rows of `to_csv` from 0.

    ``N/scores`` has a row for each of ``N/walks`` (person, walk), and a column for each of
    ``N/people``. ``results`` gives each N's method, cameras, set of probes and their cameras.
    """
    results = report.all_results
    arrays = {
        "results": np.array([(r.method, r.cameras, r.probes, r.probe_cameras) for r in results])
    }
    for number, each in enumerate(results):
        own = {
            "scores": each.scores,
            "walks": np.array(each.walks),
            "people": np.array(each.people),
        }
        arrays |= with_prefix(str(number), own)
    return arrays


def _summary(result: Result) -> dict[str, object]:
    row: dict[str, object] = {
        "method": result.method,
        "cameras": result.cameras,
        "probes": result.probes,
    }
    row |= {"people": len(result.people), "total": len(result.walks), "unscored": result.unscored}
    for rank in 1, 5:
        rate = result.rank(rank)
        low, high = rate.interval
        shares = {"percent": rate.percent, "low": low, "high": high, "chance": result.chance(rank)}
        row[f"rank{rank}_hits"] = rate.hits
        row |= {f"rank{rank}_{name}": round(value, 2) for name, value in shares.items()}
    row |= {"named_hits": result.named().hits, "misnamed_hits": result.misnamed().hits}
    row |= {f"strangers_{name}": n for name, n in asdict(result.strangers_named()).items()}
    row["eer_percent"] = result.roc and round(100 * result.roc.equal_error_rate, 2)
    return row | {
        "ms_per_probe": round(1000 * result.probe_s, 2),
        "probe_cameras": result.probe_cameras,
        "map_percent": round(result.map_percent, 2),
    }


def _mean_summary(mean: Mean, cameras_per_rig: int) -> dict[str, object]:
    return {
        "method": mean.method,
        "probes": mean.probes,
        "cameras_per_rig": cameras_per_rig,
        "rigs": len(mean.results),
        "total": mean.rank().total,
        "rank1_hits": mean.rank(1).hits,
        "rank5_hits": mean.rank(5).hits,
        "named_hits": mean.named().hits,
        "map_percent": round(mean.map_percent, 2),
    }


def _curves(result: Result) -> dict[str, object]:
    roc = result.roc and {
        "false_accept": ROC_POINTS.round(6).tolist(),
        "true_accept": result.roc.at(ROC_POINTS).round(4).tolist(),
    }
    naming = [
        {
            "false_name_rate": rate,
            "named": result.named(rate).hits,
            "misnamed": result.misnamed(rate).hits,
            "strangers_named": result.strangers_named(rate).hits,
        }
        for rate in FALSE_NAME_RATES
    ]
    return {"cmc": result.cmc[:_LAST_RANK].round(4).tolist(), "roc": roc, "naming": naming}


def _interval(rate: Rate) -> str:
    return "{:.1f}-{:.1f}".format(*rate.interval)


def _aligned(rows: Sequence[Sequence[str]], labels: int) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if place < labels else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )


def _csv(rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(
        map(_as_text, row) for row in rows
    )
    return out.getvalue()


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
