"""From masks in memory to names, beside a peer; the command's start; the shortlist's cost.

    python benchmarks/whole_job.py CASIA_B [--people 1-20] [--views 90] [--avx2] [--write]

It takes the view nearest to 90°. ONNX Runtime, which runs the peer, cannot be held to AVX2.
"""

import compileall
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from instructions import parsed
from pages import Table, command_line, publish, table
from peer import Peer
from subsets import Subset, add_subset_options

import gaitdyn
from gaitdyn import GaitWarning, Gallery, Identification, NoWalkError, Walk, limit_threads
from gaitdyn.base.arrays import ByteArray
from gaitdyn.base.parallel import core_count
from gaitdyn.dynamics import EstimatorBank, ShapeDynamics
from gaitdyn.evaluation import Protocol, Rate
from gaitdyn.evaluation.scoring import walks_by_person
from gaitdyn.sources.pickles import read_pickled_array

RULES = Protocol.load("casia-b-views")

# The jobs take turns, and each one's best time counts.
ROUNDS = 3

Masks = dict[tuple[int, str], ByteArray]
Answers = dict[tuple[int, str], Identification]
Names = dict[tuple[int, str], int]


def readable(masks: Masks) -> dict[tuple[int, str], Walk]:
    walks = {}
    for key, frames in masks.items():
        with suppress(NoWalkError):
            walks[key] = Walk.from_masks(frames)
    return walks


def by_person(masks: Masks) -> dict[str, list[Walk]]:
    people: dict[str, list[Walk]] = {}
    for (person, _), walk in readable(masks).items():
        people.setdefault(str(person), []).append(walk)
    return people


def one_by_one(gallery: Gallery, probes: Masks) -> Answers:
    each = (pair for probe in probes.items() for pair in readable(dict([probe])).items())
    return {key: gallery.identify(walk) for key, walk in each}


def best_names(answers: Answers) -> Names:
    return {key: int(found.ranking[0].name) for key, found in answers.items()}


def by_single_calls(known: Masks, probes: Masks) -> Answers:
    gallery = Gallery()
    for name, walks in by_person(known).items():
        gallery.enroll(name, walks)
    return one_by_one(gallery, probes)


def in_bulk(known: Masks, probes: Masks) -> Answers:
    gallery = Gallery()
    gallery.enroll_all(by_person(known))
    walks = readable(probes)
    return dict(zip(walks, gallery.identify_all(walks.values()), strict=True))


def widths_table(subset: Subset) -> Table:
    """Both methods on two cameras, from a walk to its ranking, on one core."""
    corpus, rig = subset.corpus, tuple(subset.nearest(0, 90))
    people = walks_by_person(corpus, filter(RULES.in_gallery, corpus), rig)
    gallery, times_s = Gallery(), {"fused": 0.0, "width-dynamics": 0.0}
    gallery.enroll_all(people, check=False)
    for method in times_s:  # fits, and reads the models
        gallery.identify(next(iter(people.values()))[0], method)
    with limit_threads(1):
        for person, method in product(people, times_s):
            if walk := corpus.walk(person, "nm-05", rig):
                start = time.perf_counter()
                gallery.identify(walk, method)
                times_s[method] += time.perf_counter() - start
    rows = [
        [f"`{method}`", f"{1e3 * own / len(people):.1f}", f"{own / times_s['fused']:.1f}"]
        for method, own in times_s.items()
    ]
    return table(["", "ms per probe", "Ratio"], rows)


def rates(names: Names, probes: Masks) -> list[Rate]:
    sets = ([key for key in probes if key[1] in walks] for walks in RULES.probes.values())
    return [Rate(sum(names.get(key) == key[0] for key in keys), len(keys)) for keys in sets]


def peer_seconds(known: Masks, probes: Masks) -> float:
    """It is timed once, since it takes far longer than anything else does."""
    peer, start = Peer(core_count()), time.perf_counter()
    peer.nearest(list(known.values()), list(probes.values()))
    return time.perf_counter() - start


def job_table(known: Masks, probes: Masks) -> Table:
    jobs = {"One call for each walk": by_single_calls, "`enroll_all`, `identify_all`": in_bulk}
    seconds, found = dict.fromkeys(jobs, np.inf), {}
    for _, (label, job) in product(range(ROUNDS), jobs.items()):
        start = time.perf_counter()
        found[label] = job(known, probes)
        seconds[label] = min(seconds[label], time.perf_counter() - start)
    peer_s = peer_seconds(known, probes)
    rows = [["A GaitSet-shaped network, for time alone", f"{peer_s:.1f}", "1", "", "", "", ""]]
    for label, own_s in seconds.items():
        answers = found[label]
        named = Rate(sum(each.name == str(key[0]) for key, each in answers.items()), len(probes))
        first = rates(best_names(answers), probes)
        rows.append([label, f"{own_s:.1f}", f"{peer_s / own_s:.0f}", *first, named])
    return table(["", "Seconds", "Ratio", "Normal", "Bag", "Coat", "Named rightly"], rows)


def batch_table(gallery: Gallery, probes: Masks) -> Table:
    """What a batch gains from all the cores. A walk remembers its rhythm, so each is made anew."""
    rows = []
    for method in gallery.identify_all, gallery.scores:
        seconds = dict.fromkeys([1, core_count()], np.inf)
        for _, threads in product(range(ROUNDS), seconds):
            walks = list(readable(probes).values())
            with limit_threads(threads):
                start = time.perf_counter()
                method(walks)
                seconds[threads] = min(seconds[threads], time.perf_counter() - start)
        one_s, all_s = seconds[1], seconds[core_count()]
        rows.append(
            [f"`{method.__name__}`", f"{1e3 * one_s / len(walks):.1f}", f"{one_s / all_s:.2f}"]
        )
    return table(["", "ms per probe on one core", f"Times as fast on {core_count()}"], rows)


def start_table(path: Path, probe: ByteArray) -> Table:
    np.save(path.with_name("probe.npy"), probe)
    compileall.compile_dir(Path(gaitdyn.__file__).parent, quiet=1)  # as installing it does
    commands = {
        "`import numpy, cv2`": ["-c", "import numpy, cv2"],
        "`gaitdyn identify`": ["-m", "gaitdyn", "identify", path, path.with_name("probe.npy")],
    }
    best = dict.fromkeys(commands, np.inf)
    for label in [*commands] * 10:
        start = time.perf_counter()
        subprocess.run([sys.executable, *commands[label]], check=True, stdout=subprocess.DEVNULL)
        best[label] = min(best[label], time.perf_counter() - start)
    rows = [
        [label, f"{1e3 * own:.0f}", f"{own / min(best.values()):.2f}"]
        for label, own in best.items()
    ]
    return table(["", "ms", "Ratio"], rows)


class FloatBank(EstimatorBank):
    """Stands in for a `ByteBank` that scores everyone."""

    def explained(self, trajectory, among=None):
        return super().explained(trajectory)


def precision_table(gallery: Gallery, probes: Masks) -> Table:
    """`shape-dynamics` with the same networks in single precision and in 8 bits."""
    method = ShapeDynamics()
    people = [[walk.views[""] for walk in gallery.walks(name)] for name in gallery.names]
    rounded = method.fit_view(people)
    shapes = (list(map(rounded.states.space.shape_of, own)) for own in people)
    networks = (method.networks(rounded.states, own) for own in shapes)
    banks = [FloatBank.from_networks(own, method.pole) for own in zip(*networks, strict=True)]
    walks, names, rows = readable(probes), gallery.names, []
    for label, model in ("Single precision", replace(rounded, banks=banks)), ("8-bit", rounded):
        best = {
            key: int(names[model.score(walk.views[""]).argmax()]) for key, walk in walks.items()
        }
        rows.append([label, *rates(best, probes)])
    return table(["", "Normal", "Bag", "Coat"], rows)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("casia_b", type=Path, help="OpenGait's tree of pickles")
    add_subset_options(parser)
    args, held = parsed(parser)
    warnings.simplefilter("ignore", GaitWarning)
    subset, masks = Subset.read(args.casia_b, args), {}
    (side,) = subset.nearest(90)
    for path in sorted(args.casia_b.glob(f"*/*/{side}/{side}.pkl")):
        if (person := path.parts[-4]) in subset.people:
            frames = read_pickled_array(path.read_bytes())
            masks[int(person), path.parts[-3]] = (frames > 127).view("u1")
    known = {key: frames for key, frames in masks.items() if key[1] in RULES.gallery}
    probes = {key: frames for key, frames in masks.items() if key not in known}
    show = partial(publish, write=args.write)

    show(f"whole job{held}", job_table(known, probes))
    if not args.avx2:
        return
    show("widths", widths_table(subset))
    with tempfile.TemporaryDirectory() as scratch:
        gallery = Gallery(Path(scratch, "people.gait"))
        gallery.enroll_all(by_person(known))
        full = best_names(one_by_one(gallery, probes))
        show("batches", batch_table(gallery, probes))
        length = max(len(gallery) // 10, 1)
        short = best_names(one_by_one(Gallery(gallery.path, shortlist=length), probes))
        agreed = Rate(sum(short[key] == name for key, name in full.items()), len(full))
        show(
            "shortlist",
            table(
                ["Shortlist", "Same best name as the full search"],
                [[f"{length} of {len(gallery)}", agreed]],
            ),
        )
        show("start", start_table(gallery.path, max(probes.values(), key=len)))
        show("precision", precision_table(gallery, probes))


if __name__ == "__main__":
    main()
