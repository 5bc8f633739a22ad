"""Rank-1 for walks that are slower or faster than those enrolled.

    python benchmarks/walking_speed.py CASIA_B [--people 1-20] [--views 90] [--write]

We have no recordings at other speeds. So CASIA-B's are stretched and retimed, and synthetic walkers
change their swing. Neither is drawn as the shape space draws its strides.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from faults import PACES, spoiled
from pages import command_line, publish, table
from subsets import Subset, add_subset_options

from gaitdyn import Walk, evaluate
from gaitdyn.dynamics import ShapeDynamics
from gaitdyn.evaluation import Corpus, Key, Protocol
from gaitdyn.shape import ShapeLearner
from gaitdyn.synthetic import Camera, Person, render_walk

RULES = Protocol("speeds", ("nm-0[1-4]",), {speed: (f"{speed}-*",) for speed in PACES})
METHODS = {
    "`shape-dynamics`, without drawn strides": ShapeDynamics(shapes=ShapeLearner(stride_change=0)),
    **{f"`{name}`": name for name in ("shape-dynamics", "ehi-bands", "fused")},
}


def retimed(subset: Subset) -> Corpus:
    corpus = subset.corpus.only(lambda key: key.camera in subset.nearest(90))
    for key in [key for key in corpus if key.walk in ("nm-05", "nm-06")]:
        walk = corpus.walk(key.person, key.walk, [key.camera])
        for speed in PACES:
            view = walk and spoiled(walk.views[key.camera], speed, np.random.default_rng(0))
            corpus.add(key._replace(walk=f"{speed}-{key.walk}"), view or "no walk is left")
    return corpus


def synthetic(people: list[int]) -> Corpus:
    corpus = Corpus()
    for seed in people:
        usual = Person.random(seed)
        walks = [(f"nm-0{take}", take, 0.0) for take in range(1, 5)]
        walks += [(f"{speed}-{t}", t, change) for speed, change in PACES.items() for t in (5, 6)]
        for name, take, change in walks:
            person = replace(
                usual,
                hip_swing_rad=usual.hip_swing_rad * (1 + change),
                knee_bend_rad=usual.knee_bend_rad * (1 + change / 3),
                arm_swing_rad=usual.arm_swing_rad * (1 + 2 * change),
                lean_rad=usual.lean_rad + 0.06 * change,
            )
            camera = Camera(90, (110, 220))
            masks = render_walk(person, camera, take=take, frames=60, pace=1 + change, noise=0.35)
            corpus.add(Key(str(seed), name, "090"), Walk.from_masks(masks).views[""])
    return corpus


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("casia_b", type=Path)
    add_subset_options(parser)
    args = parser.parse_args()
    subset = Subset.read(args.casia_b, args)
    sets = {"CASIA-B": retimed(subset), "Synthetic": synthetic(list(map(int, subset.tested)))}
    reports = [evaluate(corpus, RULES, METHODS) for corpus in sets.values()]
    rows = [
        [label, *(each.mean(label, speed).rank() for each in reports for speed in PACES)]
        for label in METHODS
    ]
    header = ["Method", *(f"{name}, {speed}" for name in sets for speed in PACES)]
    publish("speeds", table(header, rows), args.write)
