"""What each segmenter finds in colour video, and who is named among people who walk in circles.

    python benchmarks/colour.py DATA/colour WORK [--write]

datasets/README.md lists the clips. In circles/, a person's first take is enrolled and the second
probed, with both cameras as a rig. Each person is then left out in turn, as a stranger. Names are
decided by the weights that fit_decision.py left in WORK, which never saw these people.
"""

from pathlib import Path

import real_rig
from left_out import CIRCLES, left_out
from pages import command_line, publish, table

import gaitdyn
from gaitdyn.base.jobs import run_jobs

# Model-labelled, from stills.
CLIPS = {
    "dark-stage-1": "One walker in dark clothes, before a dark curtain",
    "dark-stage-2": "The same stage, lighter clothes",
    "low-feet": "One walker, whose feet graze the edge",
    "lawn-left": "One walker",
    "lawn-right": "One walker",
    "promenade": "One second of a walker, and a crowd far behind",
    "treadmill": "One walker for 31 s, behind a rail",
    "standing": "People who come in, stand at a table, and leave",
    "high-camera-one": "One walker from above, who turns",
    "high-camera-two": "Two walkers from above",
}


def read(sources, segmenter):
    try:
        return gaitdyn.read_walks(sources, segmenter=segmenter)
    except gaitdyn.NoWalkError:
        return []


def read_all(sources, segmenter):
    work = [(each, segmenter) for each in sources]
    return list(run_jobs(read, work, len(work), None, segmenter))


def clips(folder):
    paths = [folder / f"{name}.mp4" for name in CLIPS]
    found = [read_all(paths, segmenter) for segmenter in ("scene", "person")]
    spans = [
        [", ".join(f"{w.start_s:.1f}-{w.end_s:.1f}" for w in own) or "refused" for own in each]
        for each in found
    ]
    rows = zip(CLIPS, CLIPS.values(), *spans, strict=True)
    return table(["Clip", "What it shows", "Scene model (s)", "Person model (s)"], rows)


def rigs_of(folder):
    """For each take, each person's files by camera."""
    people = sorted(folder.iterdir())
    return [
        {who.name: {path.stem: path for path in sorted((who / take).iterdir())} for who in people}
        for take in ("take-1", "take-2")
    ]


def read_circles(folder):
    takes = rigs_of(folder)
    return [dict(zip(rigs, read_all(rigs.values(), "person"), strict=True)) for rigs in takes]


def answers(known, probed):
    """How many probes rank first, are named, and are named though their person is left out."""
    first, named, strangers = [], [], []
    gallery = gaitdyn.Gallery()
    gallery.enroll_all(known)
    for person, walks in probed.items():
        others = gaitdyn.Gallery()
        others.enroll_all({name: own for name, own in known.items() if name != person})
        found = list(map(gallery.identify, walks))
        first += [each.ranking[0].name == person for each in found]
        named += [each.name == person for each in found]
        strangers += [others.identify(walk).name is not None for walk in walks]
    return [f"{sum(each)}/{len(each)}" for each in (first, named, strangers)]


def circles(takes):
    rows = [["First", *answers(*takes)], ["Second", *answers(*takes[::-1])]]
    return table(["Take enrolled", "Rank first", "Named", "Left out, and named"], rows)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("colour", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    publish("clips", clips(args.colour), args.write)
    takes = read_circles(args.colour / "circles")
    with left_out(CIRCLES, args.work):
        publish("circles", circles(takes), args.write)
    publish("real alignment", real_rig.alignment(takes), args.write)
    publish("steadiness", real_rig.steadiness(takes), args.write)
    publish("real rig", real_rig.ranking(takes), args.write)
