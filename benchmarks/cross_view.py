"""Recognition across views on CASIA-B: yields the tables and the plot of docs/results.md."""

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
from gaitdyn.evaluation import Corpus, Protocol, Rate, Report, Result, read_corpus
from gaitdyn.evaluation.scoring import walks_by_person
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.store import Store
from gaitdyn.matching.fused import Fused
from gaitdyn.matching.pipeline import DEFAULT_SHORTLIST, Pipeline
from gaitdyn.matching.prepared import Prepared
from gaitdyn.plots import draw_across
from gaitdyn.silhouettes import Silhouettes

VIEWS, PAIRS = map(Protocol.load, ["casia-b-cross-view", "casia-b-cross-pairs"])
SETS = list(VIEWS.probes)
HEADER = ["Normal", "Bag", "Coat"]

#: As OpenGait's model zoo gives them. We did not run these.
PUBLISHED = {"GaitSet": (95.8, 90.0, 75.4), "GaitGL": (97.4, 94.5, 83.8)}


def crossed(report: Report, method: str = "fused", count=Result.rank) -> list[Rate]:
    return [report.crossed(method, probes, count) for probes in SETS]


def train_by_command(data: Path, target: Path) -> str:
    """Before any other child process, because the peak is the largest of them all."""
    start = time.perf_counter()
    command = ["-m", "gaitdyn", "train", target, "--data", data, "--people", *VIEWS.background]
    subprocess.run([sys.executable, *command], check=True)
    minutes = (time.perf_counter() - start) / 60
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return (
        f"Hardware: {hardware()}. Reading and training took {minutes:.1f} minutes. The largest "
        f"process had {peak / (1e9 if sys.platform == 'darwin' else 1e6):.1f} GB, and the file has "
        f"{target.stat().st_size / 1e6:.1f} MB."
    )


def headline(corpus: Corpus, background: Background, write: bool) -> Iterator[tuple[str, str]]:
    methods = ["fused", "ehi-bands", "shape-dynamics"]
    parts = evaluate(corpus, VIEWS, methods, background=background)
    results, across = (
        [r for r in own if r.method == "fused"] for own in (parts.results, parts.across)
    )
    report = replace(parts, results=results, across=across)
    if write:
        draw_across(report, DOCS / "across.png")
    rows: list[Sequence[object]] = [[f"`{method}`", *crossed(parts, method)] for method in methods]
    rows += [[f"{name}, on a GPU: published", *figures] for name, figures in PUBLISHED.items()]
    yield "across views", table(["Method", *HEADER], rows)

    pairs = evaluate(corpus, PAIRS, background=background)
    cases = {
        "One camera, another view": lambda count: crossed(report, count=count),
        "One camera, the same view": lambda count: [
            Rate.pooled(count(each) for each in report.results if each.probes == s) for s in SETS
        ],
        "Two cameras, another right-angled pair": lambda count: crossed(pairs, count=count),
        "0° + 90°, the same cameras": lambda count: [
            count(pairs.result("fused", "0+90", probes)) for probes in SETS
        ],
    }
    counts = {"rank-1": Result.rank, "named": Result.named, "misnamed": Result.misnamed}
    rows = [
        [case, what, *of(count)] for case, of in cases.items() for what, count in counts.items()
    ]
    yield "with a background", table(["Probes", "Count", *HEADER], rows)


def no_background(corpus: Corpus) -> Iterator[tuple[str, str]]:
    rules = replace(VIEWS.narrowed(range(0, 181, 36)), background=())
    report = evaluate(corpus, rules, ["fused", "ehi-bands"])
    rows = [
        ["`fused`", *crossed(report)],
        ["`ehi-bands`, from the gallery alone", *crossed(report, "ehi-bands")],
        ["Named", *crossed(report, count=Result.named)],
        ["Misnamed", *crossed(report, count=Result.misnamed)],
    ]
    yield "no background", table(["", *HEADER], rows)


def headings(corpus: Corpus) -> Iterator[tuple[str, str]]:
    labels = {
        "ehi-bands": "`ehi-bands`: each camera apart",
        "width-dynamics": "`width-dynamics`: the synthesized silhouette's four features",
        "any-heading": "`AnyHeading`: the whole synthesized silhouette",
        "any-view": "`AnyView`: rows whitened by synthetic walkers",
        "fused": "`fused`: the default, with both",
    }
    methods = ["ehi-bands", "width-dynamics", AnyHeading(), AnyView(), "fused"]
    report = evaluate(corpus, replace(PAIRS, background=()), methods)
    rows = [[label, *crossed(report, method)] for method, label in labels.items()]
    yield "headings", table(["Method", *HEADER], rows)


def views_found(corpus: Corpus, background: Background) -> Iterator[tuple[str, str]]:
    """Each view that training found stands for the camera that it mostly held there."""

    def found(is_wanted) -> Counter:
        keys = (key for key in corpus.packed if is_wanted(key))
        seen = ((corpus.walk(*key[:2], [key.camera]).views[key.camera], key.camera) for key in keys)
        return Counter((background.view_of(view), camera) for view, camera in seen)

    trained = found(lambda key: VIEWS.is_background(key.person) and key.walk == "nm-01")
    cameras = {view: camera for (view, camera), _ in reversed(trained.most_common())}
    tested = found(VIEWS.is_probe)
    right = sum(
        n
        for (view, camera), n in tested.items()
        if view is not None and cameras.get(view) == camera
    )

    gallery, turning = Gallery(background=background), []
    people = walks_by_person(corpus, filter(VIEWS.in_gallery, corpus), ("054",))
    gallery.enroll_all(people)
    for person in people:
        for name in VIEWS.probes["normal"]:
            walk = corpus.walk(person, name, ["000", "090"])
            turning.append(walk and gallery.identify(joined(walk)).ranking[0].name == person)
    yield (
        "views found",
        (
            f"The estimated view is the camera's for {Rate(right, tested.total())} percent of the "
            "probes.\nA walk that turns, made by joining its 0° and 90° recordings, ranks first in "
            f"{Rate(sum(map(bool, turning)), len(turning))} percent against a gallery at 54°."
        ),
    )


def shared_work(corpus: Corpus, background: Background) -> Table:
    """25 probes against the galleries of all 11 views, each of 25 people, on one core."""
    few = corpus.only(lambda key: int(key.person) >= 100)
    galleries = []
    for camera in sorted({key.camera for key in few}):
        store = Store(Database(None, create=True))
        people = walks_by_person(few, filter(VIEWS.in_gallery, few), (camera,))
        store.add({p: [Walk({"": w.views[camera]}) for w in own] for p, own in people.items()})
        galleries.append(Pipeline(store, store.contents(), Fused(), background, DEFAULT_SHORTLIST))
    times_s = {"For every gallery": 0.0, "Once, as `evaluate` does": 0.0}
    with limit_threads(1), serial_blas:
        for gallery in galleries:  # the first probe also reads the templates
            gallery.compare(Walk({"": next(iter(people.values()))[0].views[camera]}))
        for (number, person), label in product(enumerate(people), times_s):
            if walk := few.walk(person, "nm-05", [f"{number % 11 * 18:03}"]):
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
    parser.add_argument("background", type=Path, help="trained on people 001-074 if it is missing")
    args = parser.parse_args()
    if not args.background.exists():
        publish("training", train_by_command(args.casia_b, args.background), args.write)
    background = Background.load(args.background)
    with show_progress():
        corpus = read_corpus(args.casia_b, VIEWS)[0]
        publish("across", shared_work(corpus, background), args.write)
        for name, text in chain(
            headline(corpus, background, args.write),
            views_found(corpus, background),
            headings(corpus),
            no_background(corpus),
        ):
            publish(name, text, args.write)


if __name__ == "__main__":
    main()
