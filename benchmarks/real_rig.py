"""Two real cameras on one clock, for colour.py: alignment, and the synthesized silhouette."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from pages import Table, table

from gaitdyn import Gallery, Walk
from gaitdyn.cameras import align
from gaitdyn.dynamics import WidthDynamics, width_features
from gaitdyn.dynamics.widths import FEATURE_NAMES
from gaitdyn.evaluation import Rate
from gaitdyn.silhouettes import RATE_HZ, step_rhythm
from gaitdyn.silhouettes.sequence import smoothed

Takes = Sequence[Mapping[str, Sequence[Walk]]]

# Smoothing over this many samples leaves what changes with the heading, and not with the step.
STEP_SAMPLES = 8


def in_both(takes: Takes) -> list[Walk]:
    """On their true clock."""
    walks = (walk for take in takes for own in take.values() for walk in own)
    return [replace(w, offsets_s=dict.fromkeys(w.views, 0.0)) for w in walks if len(w.views) == 2]


def alignment(takes: Takes) -> Table:
    """The second camera loses up to a fifth of its frames at the start, and its clock is moved."""
    rng, rows = np.random.default_rng(0), []
    for label, longest_s in ("Whole pieces", np.inf), ("Their first 3 s", 3):
        errors_s, steps_s = [], []
        for walk in in_both(takes):
            start_s = max(view.times_s[0] for view in walk.views.values())
            first, second = (
                view.cut(slice(*np.searchsorted(view.times_s, [start_s, start_s + longest_s])))
                for view in walk.views.values()
            )
            if min(len(first), len(second)) < 20:
                errors_s.append(np.nan)
                steps_s.append(1)
                continue
            second, shift_s = second.cut(slice(rng.integers(len(second) // 5), None)), rng.normal()
            moved = replace(second, times_s=second.times_s - shift_s)
            errors_s.append(align(first, moved).offset_s - shift_s)
            steps_s.append(1 / step_rhythm(first).cadence_hz)
        in_step_s = np.abs(errors_s - np.multiply(steps_s, np.round(np.divide(errors_s, steps_s))))
        hits = in_step_s <= 1 / 20, in_step_s <= 2 / 20, np.abs(errors_s) <= 2 / 20
        rows.append([label, *(f"{each.sum()}/{len(each)}" for each in hits)])
    header = ["Within a frame, up to whole steps", "Within two", "Within two, on the right step"]
    return table(["", *header], rows)


def steadiness(takes: Takes) -> Table:
    """How much each feature varies around the circle, as a percentage of its mean."""
    walks, rows = in_both(takes), []
    cameras = walks[0].cameras
    for label, rig in {**{c: (c,) for c in cameras}, "Synthesized": cameras}.items():
        features = (width_features(walk.outline(*rig)) for walk in walks)
        slow = [smoothed(each, STEP_SAMPLES) for each in features if len(each) > 2 * RATE_HZ]
        shares = np.median([each.std(axis=0) / each.mean(axis=0) for each in slow], axis=0)
        rows.append([label, len(slow), *(f"{100 * share:.1f}%" for share in shares)])
    return table(["", "Pieces", *(name.capitalize() for name in FEATURE_NAMES)], rows)


def ranking(takes: Takes) -> Table:
    """`width-dynamics`, with each take enrolled in turn."""
    cameras, rates = in_both(takes)[0].cameras, []
    cases = {camera: ((camera,), 0.9) for camera in cameras}
    cases |= {"Both, evenly": (cameras, 0.5), "Both, the default": (cameras, 0.9)}
    for rig, share in cases.values():

        def seen(walks: Sequence[Walk], rig: tuple[str, ...] = rig) -> list[Walk]:
            views = ({c: view for c, view in walk.views.items() if c in rig} for walk in walks)
            return list(map(Walk, filter(None, views)))

        hits = total = 0
        for known, probed in takes, takes[::-1]:
            gallery = Gallery()
            gallery.enroll_all({name: seen(own) for name, own in known.items()}, check=False)
            for name, walks in probed.items():
                found = gallery.identify_all(seen(walks), WidthDynamics(own_share=share))
                hits += sum(each.ranking[0].name == name for each in found)
                total += len(walks)
        rates.append(Rate(hits, total))
    return table(list(cases), [rates])
