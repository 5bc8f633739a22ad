"""Members and strangers named at the default false-name rate, in galleries of several sizes.

The people are dealt into galleries of one size. Each gallery is probed by its members, and by
everyone else as strangers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pages import command_line, publish, table

from gaitdyn import Background, evaluate, show_progress
from gaitdyn.evaluation import Corpus, Protocol, Rate, Report, Result, read_corpus
from gaitdyn.jobs import run_jobs


def in_one_gallery(corpus: Corpus, rules: Protocol, background: Background | None) -> Report:
    return evaluate(corpus, rules, background=background, jobs=1)


def dealt(
    corpus: Corpus, rules: Protocol, size: int, background: Background | None = None
) -> list[Report]:
    """One report for each gallery."""
    people = sorted({key.person for key in corpus})
    groups = [people[start : start + size] for start in range(0, len(people) - size + 1, size)]
    roles = (
        replace(rules, people=tuple(own), strangers=tuple(set(people) - set(own))) for own in groups
    )
    work = ((corpus, each, background) for each in roles)
    return list(run_jobs(in_one_gallery, work, len(groups), None, f"galleries of {size}"))


def rows_of(
    name: str, corpus: Corpus, rules: Protocol, sizes: Sequence[int]
) -> Iterator[list[object]]:
    for size in sizes:
        results = [result for report in dealt(corpus, rules, size) for result in report.results]
        for cameras, probes in dict.fromkeys((each.cameras, each.probes) for each in results):
            own = [each for each in results if (each.cameras, each.probes) == (cameras, probes)]
            counts = Result.named, Result.misnamed, Result.strangers_named
            yield [
                f"{name} {cameras}".strip(),
                probes,
                size,
                *(Rate.pooled(map(count, own)) for count in counts),
            ]


def main() -> None:
    parser = command_line(__doc__)
    for option in "--casia-b", "--casia-a", "--kth":
        parser.add_argument(option, type=Path)
    args = parser.parse_args()
    sets = {
        "CASIA-B": (
            args.casia_b,
            {"cameras": ["090", "000+090"], "people": "075-124"},
            (1, 3, 10, 25),
        ),
        "CASIA-A": (args.casia_a, {}, (1, 3, 10)),
        "KTH": (args.kth, {}, (1, 3, 5)),
    }
    header = [
        "Cameras",
        "Probes",
        "Gallery",
        "Members named",
        "Members misnamed",
        "Strangers named",
    ]
    for name, (path, narrowing, sizes) in sets.items():
        if path is not None:
            with show_progress():
                corpus, rules = read_corpus(path, **narrowing)
                rows = list(rows_of(name, corpus, rules, sizes))
            order = list(dict.fromkeys(tuple(row[:2]) for row in rows))
            rows.sort(key=lambda row: order.index(tuple(row[:2])))
            publish("strangers.md", name, table(header, rows), args.write)


if __name__ == "__main__":
    main()
