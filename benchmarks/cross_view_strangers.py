"""Members and strangers named across views, with a background, at the default false-name rate."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pages import command_line, publish, table
from strangers import dealt

from gaitdyn import Background, show_progress
from gaitdyn.evaluation import Corpus, Protocol, Rate, Result, read_corpus

COUNTS = Result.named, Result.misnamed, Result.strangers_named


def rows_of(
    name: str, corpus: Corpus, rules: Protocol, background: Background, sizes: tuple[int, ...]
) -> Iterator[list[object]]:
    for size in sizes:
        reports = dealt(corpus, rules, size, background)
        for label, kind in ("another", "across"), ("the same", "results"):
            own = [result for report in reports for result in getattr(report, kind)]
            yield [name, label, size, *(Rate.pooled(map(count, own)) for count in COUNTS)]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("background", type=Path, help="trained on CASIA-B people 001-074")
    parser.add_argument("casia_b", type=Path)
    parser.add_argument("casia_a", type=Path)
    args = parser.parse_args()
    background = Background.load(args.background)
    casia_b = replace(
        Protocol.load("casia-b-cross-view"), background=(), probes={"normal": ("nm-05", "nm-06")}
    )
    cases = [
        ("CASIA-B", args.casia_b, casia_b.narrowed(["018", "090", "144"]), (1, 3, 10, 25)),
        ("CASIA-B, two cameras", args.casia_b, casia_b.narrowed(["0+90", "36+126"]), (3, 25)),
        ("CASIA-A", args.casia_a, replace(Protocol.load("casia-a"), across=True), (1, 3, 10)),
    ]
    rows = []
    with show_progress():
        for name, path, rules, sizes in cases:
            own = rows_of(name, read_corpus(path, rules)[0], rules, background, sizes)
            rows += sorted(own, key=lambda row: str(row[1]))
    header = ["Data", "View", "Gallery", "Members named", "Members misnamed", "Strangers named"]
    publish("strangers.md", "background", table(header, rows), args.write)


if __name__ == "__main__":
    main()
