"""From masks in memory to names, on CASIA-B at 90°; the command's start; the shortlist's cost."""

import runpy
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from pages import command_line, publish, table

from gaitdyn import GaitWarning, Gallery, NoWalkError, Walk
from gaitdyn.arrays import ByteArray
from gaitdyn.capture.pickles import read_pickled_array
from gaitdyn.dynamics import EstimatorBank, ShapeDynamics
from gaitdyn.evaluation import Protocol, Rate
from gaitdyn.shape import WalkPixels

RULES = Protocol.load("casia-b-views")

Masks = dict[tuple[int, str], ByteArray]
Names = dict[tuple[int, str], int]


def readable(masks: Masks) -> dict[tuple[int, str], Walk]:
    walks = {}
    for key, frames in masks.items():
        with suppress(NoWalkError):
            walks[key] = Walk.from_masks(frames)
    return walks


def enrolled(gallery: Gallery, masks: Masks) -> Gallery:
    people: dict[str, list[Walk]] = {}
    for (person, _), walk in readable(masks).items():
        people.setdefault(str(person), []).append(walk)
    for name, walks in people.items():
        gallery.enroll(name, walks)
    return gallery


def best_names(gallery: Gallery, probes: Masks) -> Names:
    return {
        key: int(gallery.identify(walk).ranking[0].name) for key, walk in readable(probes).items()
    }


def by_gaitdyn(known: Masks, probes: Masks) -> Names:
    return best_names(enrolled(Gallery(), known), probes)


def by_baseline(compare: Callable, known: Masks, probes: Masks) -> Names:
    people, errors = compare(
        *({k: m for k, m in own.items() if len(m) >= 15} for own in (known, probes))
    )
    return {key: people[own.sum(axis=0).argmin()] for key, own in errors.items()}


def rates(names: Names, probes: Masks) -> list[Rate]:
    sets = ([key for key in probes if key[1] in walks] for walks in RULES.probes.values())
    return [Rate(sum(names.get(key) == key[0] for key in keys), len(keys)) for keys in sets]


def job_table(known: Masks, probes: Masks, baseline: Path | None) -> str:
    jobs = {"gaitdyn": by_gaitdyn}
    if baseline:
        sys.path.insert(0, str(baseline.parent))
        jobs = {
            "NumPy prototype": partial(by_baseline, runpy.run_path(str(baseline))["compare"])
        } | jobs
    rows = []
    for label, job in jobs.items():
        start = time.perf_counter()
        names = job(known, probes)
        rows.append([label, time.perf_counter() - start, *rates(names, probes)])
    rows = [[label, f"{own:.1f}", f"{rows[0][1] / own:.1f}", *rest] for label, own, *rest in rows]
    return table(["", "Seconds", "Ratio", "Normal", "Bag", "Coat"], rows)


def start_table(path: Path, probe: ByteArray) -> str:
    np.save(path.with_name("probe.npy"), probe)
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


def precision_table(gallery: Gallery, probes: Masks) -> str:
    """`shape-dynamics` with the same networks in single precision and in 8 bits."""
    method = ShapeDynamics()
    people = [[walk.views[""] for walk in gallery.walks(name)] for name in gallery.names]
    rounded = method.fit_view(people)
    networks = (method.networks(rounded.states, list(map(WalkPixels.of, own))) for own in people)
    banks = [EstimatorBank.from_networks(own, method.pole) for own in zip(*networks, strict=True)]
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
    parser.add_argument("--baseline", type=Path, help="a script with compare(gallery, probes)")
    args = parser.parse_args()
    warnings.simplefilter("ignore", GaitWarning)
    masks = {
        (int(path.parts[-4]), path.parts[-3]): (read_pickled_array(path.read_bytes()) > 127).view(
            "u1"
        )
        for path in sorted(args.casia_b.glob("*/*/090/090.pkl"))
    }
    known = {key: frames for key, frames in masks.items() if key[1] in RULES.gallery}
    probes = {key: frames for key, frames in masks.items() if key not in known}
    show = partial(publish, "performance.md", write=args.write)

    show("whole job", job_table(known, probes, args.baseline))
    with tempfile.TemporaryDirectory() as scratch:
        gallery = enrolled(Gallery(Path(scratch, "people.gait")), known)
        full = best_names(gallery, probes)
        short = best_names(Gallery(gallery.path, shortlist=len(gallery) // 10), probes)
        agreed = Rate(sum(short[key] == name for key, name in full.items()), len(full))
        show(
            "shortlist",
            table(
                ["Shortlist", "Same best name as the full search"],
                [[f"{len(gallery) // 10} of {len(gallery)}", agreed]],
            ),
        )
        show("start", start_table(gallery.path, probes[1, "nm-05"]))
        show("precision", precision_table(gallery, probes))


if __name__ == "__main__":
    main()
