"""Passages found and walkers named in the KTH walking videos, by each segmenter.

    python benchmarks/kth.py DATA/kth WORK [--write]

The first two passages of each person's d1 are enrolled. A passage that is not found counts as a
miss. OpenCV's subtractors have their default settings, less their shadows and specks, and first
learn from the opening six seconds, as the scene model does. Names are decided by the weights that
fit_decision.py left in WORK, which never saw KTH.
"""

import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from left_out import KTH, left_out
from pages import command_line, publish, table

import gaitdyn
from gaitdyn.base.jobs import run_jobs
from gaitdyn.sources.video import Video

# By person and scenario, a frame in the middle of each passage. Model-labelled from space-time
# slices of the videos, without gaitdyn.
CROSSINGS = {
    (1, "d1"): [37, 189, 363, 517],
    (1, "d2"): [37, 252, 405, 637],
    (1, "d3"): [46, 212, 389, 539, 765, 913],
    (1, "d4"): [60, 207, 326, 502],
    (2, "d1"): [39, 185, 265, 409],
    (2, "d3"): [46, 214, 324, 502],
    (2, "d4"): [58, 157, 293, 396],
    (3, "d1"): [53, 278, 476, 593],
    (3, "d2"): [109, 343, 586, 857],
    (3, "d4"): [42, 170, 273, 389],
    (4, "d1"): [40, 154, 312, 429],
    (4, "d2"): [82, 286, 567, 746],
    (4, "d3"): [37, 168, 308, 432],
    (4, "d4"): [53, 156, 261, 370],
    (5, "d1"): [39, 178, 349, 492],
    (5, "d3"): [45, 210, 356, 509],
    (5, "d4"): [55, 187, 299, 449],
    (6, "d1"): [36, 156, 271, 383],
    (6, "d3"): [35, 134, 271, 372],
    (6, "d4"): [50, 176, 284, 426],
    (7, "d1"): [32, 182, 318, 441],
    (7, "d3"): [40, 151, 340, 453],
    (7, "d4"): [48, 208, 329, 496],
    (8, "d1"): [42, 219, 363, 514, 621],
    (8, "d3"): [43, 218, 388, 542],
    (8, "d4"): [71, 247, 390, 558],
    (9, "d1"): [33, 242, 425, 647],
    (9, "d3"): [31, 225, 411, 607],
    (9, "d4"): [41, 156, 257, 373],
    (10, "d1"): [45, 260, 413, 610],
    (10, "d3"): [42, 250, 368, 571],
    (10, "d4"): [50, 210, 322, 487],
}
SCENARIOS = {"d1": "outdoors", "d2": "diagonal", "d3": "other clothes", "d4": "indoors"}
FPS = 25
SLACK_S = 1.0
RIVALS = {
    "OpenCV MOG2": cv2.createBackgroundSubtractorMOG2,
    "OpenCV KNN": cv2.createBackgroundSubtractorKNN,
}


def subtractor(name, path):
    model = RIVALS[name]()
    for frame in islice(Video(path).frames(), 6 * FPS):
        model.apply(frame.image)
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 5))

    def mask(frame):
        moving = cv2.medianBlur((model.apply(frame) == 255).view("u1"), 3)
        return cv2.morphologyEx(moving, cv2.MORPH_CLOSE, brush)

    return mask


def thinned(path, folder, fps):
    """Eight frames of each second, as H.264 of this rate: repeated, if it is higher."""
    frames, target = [frame.image for frame in Video(path).frames()], Path(folder, "thinned.mp4")
    times_s = np.floor(np.arange(len(frames) * fps // FPS) * 8 / fps) / 8
    with av.open(str(target), "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "ultrafast", "crf": "18"})
        stream.height, stream.width = frames[0].shape[:2]
        for number in np.round(times_s * FPS).astype(int):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frames[number], "bgr24")))
        container.mux(stream.encode())
    return target


def read(path, segmenter, fps):
    with tempfile.TemporaryDirectory() as folder:
        path = thinned(path, folder, fps) if fps else path
        chosen = subtractor(segmenter, path) if segmenter in RIVALS else segmenter
        try:
            return gaitdyn.read_walks(path, segmenter=chosen)
        except gaitdyn.NoWalkError:
            return []


def path_of(folder, person, scenario):
    return folder / f"person{person:02}_walking_{scenario}_uncomp.avi"


def read_all(folder, segmenter, fps=None):
    """Each clip's `match`."""
    work = [(path_of(folder, *clip), segmenter, fps) for clip in CROSSINGS]
    found = zip(CROSSINGS, run_jobs(read, work, len(work), None, segmenter), strict=True)
    return {clip: match(walks, CROSSINGS[clip]) for clip, walks in found}


def match(walks, frames):
    """Each passage's walk or None, and how many walks are no passage, or a second part of one."""
    matched = []
    for time_s in (frame / FPS for frame in frames):
        spans = [w for w in walks if w.start_s - SLACK_S <= time_s <= w.end_s + SLACK_S]
        matched.append(max((w for w in spans if w not in matched), key=len, default=None))
    return matched, len(walks) - sum(walk is not None for walk in matched)


def enrolled(clips, person):
    return [walk for walk in clips[person, "d1"][0][:2] if walk is not None]


def probes(clips, scenarios=SCENARIOS):
    for (person, scenario), (walks, _) in clips.items():
        for walk in walks[2 * (scenario == "d1") :] if scenario in scenarios else ():
            yield str(person), scenario, walk


def row(label, known, probed):
    gallery, first, named, totals = gaitdyn.Gallery(), Counter(), Counter(), Counter()
    gallery.enroll_all({str(p): own for p in range(1, 11) if (own := enrolled(known, p))})
    for name, scenario, walk in probes(probed):
        totals[scenario] += 1
        if walk is not None:
            found = gallery.identify(walk)
            first[scenario] += found.ranking[0].name == name
            named[scenario] += found.name == name
    passages = [walk is not None for walks, _ in probed.values() for walk in walks]
    cells = [f"{first[each]} → {named[each]} of {totals[each]}" for each in SCENARIOS]
    false = sum(extra for _, extra in probed.values())
    return [label, f"{sum(passages)}/{len(passages)}", false, *cells]


def mixed(clips, members):
    """Ten galleries in which each member has the given segmenter, probed with either."""
    cells = []
    for probed in clips.values():
        counts = Counter()
        for start in range(10):
            people = {(start + place) % 10 + 1: each for place, each in enumerate(members)}
            gallery = gaitdyn.Gallery()
            gallery.enroll_all({str(p): enrolled(clips[each], p) for p, each in people.items()})
            for name, _, walk in probes(probed, ["d1", "d3"]):
                answer = gallery.identify(walk).name if walk is not None else None
                is_member = int(name) in people
                counts[is_member] += 1
                counts[is_member, "named"] += answer == name if is_member else answer is not None
        cells += [f"{counts[kind, 'named']}/{counts[kind]}" for kind in (True, False)]
    return [" + ".join(f"{count} {name}" for name, count in Counter(members).items()), *cells]


def main(args):
    clips = {name: read_all(args.kth, name) for name in (*RIVALS, "scene", "person")}
    rows = [row(name, own, own) for name, own in clips.items()]
    for fps, label in (8, "8 frames a second"), (FPS, "8 repeated to 25"):
        slow = read_all(args.kth, "person", fps)
        rows.append(row(f"person, probes at {label}", clips["person"], slow))
        rows.append(row(f"person, all at {label}", slow, slow))
    scenes = [f"{text.capitalize()} (`{key}`)" for key, text in SCENARIOS.items()]
    publish("KTH", table(["Segmenter", "Found", "False", *scenes], rows), args.write)

    both = {name: clips[name] for name in ("scene", "person")}
    shares = (5, 0), (4, 1), (1, 1), (1, 4), (0, 5)
    rows = [mixed(both, ["scene"] * scene + ["person"] * person) for scene, person in shares]
    kinds = [f"{name} probes: {kind} named" for name in both for kind in ("members", "strangers")]
    publish("mixed", table(["Enrolled by", *map(str.capitalize, kinds)], rows), args.write)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("kth", type=Path)
    parser.add_argument("work", type=Path)
    given = parser.parse_args()
    with left_out(KTH, given.work):
        main(given)
