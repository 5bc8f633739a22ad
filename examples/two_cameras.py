"""Enrol from two cameras at right angles, name new walks, and draw why.

    python examples/two_cameras.py

For your own rig, replace `film` by `gaitdyn.read_walks({"side": ..., "front": ...})`.
"""

import gaitdyn
from gaitdyn.plots import draw_explanation
from gaitdyn.synthetic import Person, render_walk


def film(seed, take, coat=False):
    person = Person.random(seed)
    side = render_walk(person, 90, take=take, coat=coat)
    front = render_walk(person, 0, take=take, coat=coat, start_s=0.3)  # it starts late
    return gaitdyn.Walk.from_masks({"side": side, "front": front})


gallery = gaitdyn.Gallery()
for seed, name in enumerate(["Ada", "Ben", "Chen"]):
    gallery.enroll(name, [film(seed, take) for take in (1, 2)])

walks = {"Ada in a coat": film(0, 3, coat=True), "Ben": film(1, 3), "A stranger": film(9, 3)}
for label, found in zip(walks, gallery.identify_all(walks.values()), strict=True):
    print(f"{label}: {found.name or 'unknown'}")
print(gallery.names, gallery.scores(walks.values()).round(2), sep="\n")
draw_explanation(gallery.explain(walks["Ada in a coat"]), "two-cameras.png")
