"""`Monitor`: its time beside reading the file, its memory over hours, and tracks that jump.

    python benchmarks/pushing.py DATA [speed] [memory] [jumps] [--write]
        [--people 1-20] [--views 0 90]

DATA holds casia-b/, kth/ and colour/. The constants for jumps were chosen on CASIA-B people
001-074, CASIA-A and KTH, so people 075-124 are shown.
"""

import resource
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from pages import command_line, publish, table
from subsets import Subset, add_subset_options

import gaitdyn
from gaitdyn.sources.pickles import read_pickled_array
from gaitdyn.sources.video import Video
from gaitdyn.synthetic import Person, render_walk

CLIPS = "kth/person05_walking_d1_uncomp.avi", "colour/lawn-left.mp4", "colour/high-camera-one.mp4"
FPS = 25
MEMBERS = 10
ROUNDS = 7


def timed(work):
    start_s = time.perf_counter()
    result = work()
    return time.perf_counter() - start_s, result


def speed(args):
    data = args.data
    cv2.setNumThreads(1)
    rows = []
    for clip in CLIPS:
        frames = list(Video(data / clip).frames())
        height, width = frames[0].image.shape[:2]
        for segmenter in "scene", "person":
            gallery = gaitdyn.Gallery()
            gallery.enroll("Ada", gaitdyn.read_walks(data / clip, segmenter=segmenter)[0])
            gallery.fit()

            def read(clip=clip, gallery=gallery):
                walks = gaitdyn.iter_walks(data / clip, segmenter=gallery.segmenter)
                return [(len(walk), gallery.identify(walk).name) for walk in walks]

            def push(frames=frames, gallery=gallery):
                monitor = gaitdyn.Monitor(gallery)
                passings = [each for frame in frames for each in monitor.push("door", *frame)]
                return [(len(walk), found.name) for walk, found in passings + monitor.finish()]

            ratios = []
            for _ in range(ROUNDS):
                read_s, expected = timed(read)
                pushed_s, found = timed(push)
                ratios.append(pushed_s / read_s)
            same = f"{sum(map(tuple.__eq__, found, expected))}/{max(len(found), len(expected))}"
            rows.append([f"{width} × {height}", segmenter, f"{np.median(ratios):.2f}", same])
    return table(["Frames", "Segmenter", "Time, pushed over read", "The same answers"], rows)


def memory(args):
    def crops(person, take):
        walk = gaitdyn.Walk.from_masks(render_walk(Person.random(person), take=take))
        return walk.views[""].frames

    gallery = gaitdyn.Gallery()
    gallery.enroll_all({str(p): gaitdyn.Walk.from_masks(crops(p, 1)) for p in range(5)})
    monitor, stacks = gaitdyn.Monitor(gallery), [crops(person, 2) for person in range(8)]
    peaks, answers, every_s = {}, 0, 30
    for track in range(24 * 3600 // every_s):
        for number, mask in enumerate(stacks[track % len(stacks)]):
            answers += len(monitor.push_mask("door", every_s * track + number / FPS, mask, track))
        peaks[track * every_s // 3600] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    answers += len(monitor.finish())
    return (
        f"With a new track every {every_s} s, the peak memory after a day is "
        f"{peaks[23] / peaks[0]:.2f} times that after an hour, and {answers:,} of {track + 1:,} "
        "are answered."
    )


def jumps(args):
    subset, rng, rows = Subset.read(args.data / "casia-b", args), np.random.default_rng(0), []
    people = np.array(list(map(int, subset.tested)))
    size = min(MEMBERS, len(people) // 2)

    def masks(person, walk, view):
        path = args.data / "casia-b" / f"{person:03}" / walk / view / f"{view}.pkl"
        return read_pickled_array(path.read_bytes()) if path.exists() else np.zeros((1, 64, 64))

    def answers(gallery, stack, track):
        monitor, passings = gaitdyn.Monitor(gallery), []
        for number, mask in enumerate(stack):
            passings += monitor.push_mask("door", number / FPS, mask, track)
        return passings + monitor.finish()

    def is_misnamed(passing, owners):
        frames = np.round(passing.walk.views["door"].times_s * FPS).astype(int)
        return passing.name is not None and np.mean(owners[frames] == passing.name) < 0.8

    for view in subset.nearest(90, 0, 36):
        counts = Counter()
        for members in people[: len(people) // size * size].reshape(-1, size):
            gallery = gaitdyn.Gallery()
            for person in members:
                for walk in "nm-01", "nm-02":
                    with suppress(gaitdyn.NoWalkError):
                        known = gaitdyn.Walk.from_masks(masks(person, walk, view))
                        gallery.enroll_all({str(person): known}, check=False)
            for person in members:
                own = masks(person, "nm-05", view)
                passings = answers(gallery, own, 1)
                counts["honest"] += 1
                counts["split"] += len(passings) > len(answers(gallery, own, None))
                counts["named"] += str(person) in [each.name for each in passings]
                for pool in members[members != person], np.setdiff1d(people, members):
                    other = rng.choice(pool)
                    parts = [(person, own), (other, masks(other, "nm-06", view))]
                    parts = parts[:: rng.choice([-1, 1])]
                    stack = np.concatenate([each for _, each in parts])
                    owners = np.concatenate([[str(who)] * len(each) for who, each in parts])
                    counts["jumps"] += 1
                    for key, track in ("before", None), ("after", 1):
                        found = answers(gallery, stack, track)
                        counts[key] += any(is_misnamed(each, owners) for each in found)
        rows.append(
            [
                f"{int(view)}°",
                *(f"{counts[key]}/{counts['jumps']}" for key in ("before", "after")),
                *(f"{counts[key]}/{counts['honest']}" for key in ("named", "split")),
            ]
        )
    header = ["View", "Jumps under one name, without an id", "With it", "Sound tracks named"]
    return table([*header, "Sound tracks split"], rows)


if __name__ == "__main__":
    parts = {"memory": memory, "speed": speed, "jumps": jumps}
    parser = command_line(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help="by default, all")
    add_subset_options(parser)
    args = parser.parse_args()
    for part in args.parts or parts:
        publish(part, parts[part](args), args.write)
