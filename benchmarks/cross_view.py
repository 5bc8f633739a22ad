"""Recognition across views on CASIA-B, with a background and without.

python benchmarks/cross_view.py CASIA_B BACKGROUND [--people 1-20] [--views 0 90] [--write]
"""

import resource
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product
from pathlib import Path

import numpy as np
from pages import DOCS, Table, command_line, hardware, publish, table
from subsets import Subset, add_subset_options

from gaitdyn import (
    Background,
    Gallery,
    Walk,
    evaluate,
    limit_threads,
    show_progress,
)
from gaitdyn.base.parallel import serial_blas
from gaitdyn.crossview import AnyHeading, AnyView
from gaitdyn.evaluation import Protocol, Rate, Report, Result
from gaitdyn.evaluation.scoring import walks_by_person
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.store import Store
from gaitdyn.matching.fused import Fused
from gaitdyn.matching.pipeline import DEFAULT_SHORTLIST, Pipeline
from gaitdyn.matching.prepared import Prepared
from gaitdyn.plots import draw_across
from gaitdyn.silhouettes import Silhouettes

SETS = list(Protocol.load("casia-b-cross-view").probes)
HEADER = ["Normal", "Bag", "Coat"]

Blocks = Iterator[tuple[str, Table | str]]

#: As OpenGait's model zoo gives them. We did not run these.
PUBLISHED = {"GaitSet": (95.8, 90.0, 75.4), "GaitGL": (97.4, 94.5, 83.8)}


def crossed(report: Report, method: str = "fused", count=Result.rank) -> list[Rate]:
    return [report.crossed(method, probes, count) for probes in SETS]


def protocol(subset: Subset, rigs: Sequence[str] = ()) -> Protocol:
    """The standard one, for some rigs or for all single views."""
    return subset.split("casia-b-cross-view", rigs or subset.views)


def train_by_command(data: Path, people: Sequence[str], target: Path) -> str:
    """On all the views that are there. The peak is the largest of any child process so far."""
    start = time.perf_counter()
    command = ["-m", "gaitdyn", "train", target, "--data", data]
    command += ["--people", f"{people[0]}-{people[-1]}"]
    subprocess.run([sys.executable, *command], check=True)
    minutes = (time.perf_counter() - start) / 60
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return (
        f"Hardware: {hardware()}. Reading and training took {minutes:.1f} minutes. The largest "
        f"process had {peak / (1e9 if sys.platform == 'darwin' else 1e6):.1f} GB, and the file has "
        f"{target.stat().st_size / 1e6:.1f} MB."
    )


def headline(subset: Subset, background: Background, write: bool) -> Blocks:
    methods = ["fused", "ehi-bands", "shape-dynamics"]
    parts = evaluate(subset.corpus, protocol(subset), methods, background=background)
    results, across = (
        [r for r in own if r.method == "fused"] for own in (parts.results, parts.across)
    )
    report = replace(parts, results=results, across=across)
    if write:
        draw_across(report, DOCS / "across.png")
    rows: list[Sequence[object]] = [[f"`{method}`", *crossed(parts, method)] for method in methods]
    rows += [[f"{name}, on a GPU: published", *figures] for name, figures in PUBLISHED.items()]
    yield "across views", table(["Method", *HEADER], rows)

    cases = {
        "One camera, another view": lambda count: crossed(report, count=count),
        "One camera, the same view": lambda count: [
            Rate.pooled(count(each) for each in report.results if each.probes == s) for s in SETS
        ],
    }
    if len(subset.pairs) > 1:
        pairs = evaluate(subset.corpus, protocol(subset, subset.pairs), background=background)
        first = " + ".join(f"{int(view)}°" for view in subset.pairs[0].split("+"))
        cases["Two cameras, another right-angled pair"] = lambda count: crossed(pairs, count=count)
        cases[f"{first}, the same cameras"] = lambda count: [
            count(pairs.result("fused", subset.pairs[0], probes)) for probes in SETS
        ]
    counts = {"rank-1": Result.rank, "named": Result.named, "misnamed": Result.misnamed}
    rows = [
        [case, what, *of(count)] for case, of in cases.items() for what, count in counts.items()
    ]
    yield "with a background", table(["Probes", "Count", *HEADER], rows)


def no_background(subset: Subset) -> Blocks:
    rules = replace(protocol(subset, subset.nearest(*range(0, 181, 36))), background=())
    report = evaluate(subset.corpus, rules, ["fused", "ehi-bands"])
    rows = [
        ["`fused`", *crossed(report)],
        ["`ehi-bands`, from the gallery alone", *crossed(report, "ehi-bands")],
        ["Named", *crossed(report, count=Result.named)],
        ["Misnamed", *crossed(report, count=Result.misnamed)],
    ]
    yield "no background", table(["", *HEADER], rows)


def headings(subset: Subset) -> Blocks:
    labels = {
        "ehi-bands": "`ehi-bands`: each camera apart",
        "width-dynamics": "`width-dynamics`: the synthesized silhouette's four features",
        "any-heading": "`AnyHeading`: the whole synthesized silhouette",
        "any-view": "`AnyView`: rows whitened by synthetic walkers",
        "fused": "`fused`: the default, with both",
    }
    methods = ["ehi-bands", "width-dynamics", AnyHeading(), AnyView(), "fused"]
    if len(subset.pairs) < 2:
        return
    rules = replace(protocol(subset, subset.pairs), background=())
    report = evaluate(subset.corpus, rules, methods)
    rows = [[label, *crossed(report, method)] for method, label in labels.items()]
    yield "headings", table(["Method", *HEADER], rows)


def views_found(subset: Subset, background: Background) -> Blocks:
    """Each view that training found stands for the camera that it mostly held there."""
    corpus, rules = subset.corpus, protocol(subset)
    turn, (between,) = subset.nearest(0, 90), subset.nearest(54)

    def found(is_wanted) -> Counter:
        keys = (key for key in corpus.packed if is_wanted(key))
        seen = ((corpus.walk(*key[:2], [key.camera]).views[key.camera], key.camera) for key in keys)
        return Counter((background.view_of(view), camera) for view, camera in seen)

    trained = found(lambda key: rules.is_background(key.person) and key.walk == "nm-01")
    cameras = {view: camera for (view, camera), _ in reversed(trained.most_common())}
    tested = found(rules.is_probe)
    right = sum(
        n
        for (view, camera), n in tested.items()
        if view is not None and cameras.get(view) == camera
    )

    gallery, turning = Gallery(background=background), []
    people = walks_by_person(corpus, filter(rules.in_gallery, corpus), (between,))
    gallery.enroll_all(people)
    for person in people:
        for name in rules.probes["normal"]:
            walk = corpus.walk(person, name, turn)
            turning.append(walk and gallery.identify(joined(walk)).ranking[0].name == person)
    yield (
        "views found",
        (
            f"The estimated view is the camera's for {Rate(right, tested.total())} percent of the "
            f"probes.\nA walk that turns, made by joining its {int(turn[0])}° and {int(turn[-1])}° "
            f"recordings, ranks first in {Rate(sum(map(bool, turning)), len(turning))} percent "
            f"against a gallery at {int(between)}°."
        ),
    )


def shared_work(subset: Subset, background: Background) -> Table:
    """25 probes against the galleries of all views, each of 25 people, on one core."""
    few, rules = subset.corpus.only(lambda key: key.person in subset.tested[-25:]), protocol(subset)
    galleries = []
    for camera in sorted({key.camera for key in few}):
        store = Store(Database(None, create=True))
        people = walks_by_person(few, filter(rules.in_gallery, few), (camera,))
        store.add({p: [Walk({"": w.views[camera]}) for w in own] for p, own in people.items()})
        galleries.append(Pipeline(store, store.contents(), Fused(), background, DEFAULT_SHORTLIST))
    times_s = {"For every gallery": 0.0, "Once, as `evaluate` does": 0.0}
    with limit_threads(1), serial_blas:
        for gallery in galleries:  # the first probe also reads the templates
            gallery.compare(Walk({"": next(iter(people.values()))[0].views[camera]}))
        for (number, person), label in product(enumerate(people), times_s):
            if walk := few.walk(person, "nm-05", [subset.views[number % len(subset.views)]]):
                start, shared = time.perf_counter(), Prepared() if "Once" in label else None
                for gallery in galleries:
                    gallery.compare(walk, prepared=shared)
                times_s[label] += time.perf_counter() - start
    slowest = times_s["For every gallery"]
    rows = [[k, f"{1e3 * s / len(people):.0f}", f"{slowest / s:.1f}"] for k, s in times_s.items()]
    return table(["The probe is encoded", "ms per probe", "Ratio"], rows)


def joined(walk: Walk) -> Walk:
    frames = np.concatenate([view.frames for view in walk.views.values()])
    boxes_px = np.concatenate([view.boxes_px for view in walk.views.values()])
    return Walk({"": Silhouettes(frames, np.arange(len(frames)) / 25, boxes_px)})


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("casia_b", type=Path, help="in any layout that gaitdyn evaluate reads")
    parser.add_argument("background", type=Path, help="trained before the split, if it is missing")
    add_subset_options(parser)
    args = parser.parse_args()
    with show_progress():
        subset = Subset.read(args.casia_b, args)
        if len(subset.views) < 2:
            raise SystemExit("Recognition across views takes two or more.")
        if not args.background.exists():
            trained = train_by_command(args.casia_b, subset.fitted, args.background)
            publish("training", trained, args.write)
        background = Background.load(args.background)
        publish("across", shared_work(subset, background), args.write)
        for name, block in chain(
            headline(subset, background, args.write),
            views_found(subset, background),
            headings(subset),
            no_background(subset),
        ):
            publish(name, block, args.write)


if __name__ == "__main__":
    main()
