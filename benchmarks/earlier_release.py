"""The person model beside an earlier release's: processor time, and names in that one's galleries.

    python benchmarks/earlier_release.py DATA WORK CHECKOUT [speed] [names] [--write]

DATA holds kth/ and colour/. CHECKOUT is the earlier release, with its core built in place. Each
release reads in a process of its own, at its default settings. Names are decided by today's
gaitdyn, with the weights that fit_decision.py left in WORK, which never saw these people.
WORK keeps the earlier release's walks for the next run.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import colour
import kth
import live
import numpy as np
from left_out import CIRCLES, KTH, left_out
from pages import Table, command_line, hardware, publish, table

from gaitdyn import Walk
from gaitdyn.sources.video import Video

TODAY = Path(__file__).parents[1]
ROUNDS = 3
CLIPS = "kth/person05_walking_d1_uncomp.avi", "colour/treadmill.mp4", "colour/lawn-right.mp4"
CLIPS += "colour/high-camera-one.mp4", "colour/dark-stage-2.mp4", "colour/low-feet.mp4"

# For either release. The first source is read twice, so that loading the model is not timed.
READER = """
import pickle, sys, time, gaitdyn
sources, results = pickle.load(sys.stdin.buffer), []
for source in sources[:1] + sources:
    start_s = time.process_time()
    try:
        walks = gaitdyn.read_walks(source, segmenter="person")
    except gaitdyn.NoWalkError:
        walks = []
    results.append((time.process_time() - start_s, [(w.views, w.offsets_s) for w in walks]))
pickle.dump(results[1:], sys.stdout.buffer)
"""


def read_by(checkout: Path, sources: Sequence[object]) -> tuple[list[float], list[list[Walk]]]:
    """Each source's processor time, and its walks."""
    output = subprocess.check_output(
        [sys.executable, "-c", READER],
        input=pickle.dumps(list(sources)),
        cwd=checkout,
        env={**os.environ, "PYTHONPATH": str(checkout)},
    )
    results = pickle.loads(output)
    walks = [
        [Walk(views, offsets_s=offsets_s, segmenter="person") for views, offsets_s in own]
        for _, own in results
    ]
    return [time_s for time_s, _ in results], walks


def speed(data: Path, work: Path, earlier: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        synthetic = live.filmed(Path(folder, "synthetic.mp4"), live.alone(2, take=0), [2])
        paths = [*(data / each for each in CLIPS), synthetic]
        rounds = [[read_by(each, paths)[0] for each in (earlier, TODAY)] for _ in range(ROUNDS)]
        sizes = [next(Video(path).frames()).image.shape for path in paths]
    before_s, now_s = np.median(rounds, axis=0)
    rows = [
        [f"`{path.stem}`", f"{width} × {height}", f"{ratio:.1f}"]
        for path, (height, width, _), ratio in zip(paths, sizes, before_s / now_s, strict=True)
    ]
    header = ["Video", "Frames", "Times less processor time, with decoding"]
    return f"{table(header, rows)}\n\nHardware: {hardware()}."


def kth_by(checkout: Path, data: Path) -> dict:
    paths = [kth.path_of(data / "kth", *clip) for clip in kth.CROSSINGS]
    found = zip(kth.CROSSINGS.items(), read_by(checkout, paths)[1], strict=True)
    return {clip: kth.match(walks, frames) for (clip, frames), walks in found}


def circles_by(checkout: Path, data: Path) -> list[dict[str, list[Walk]]]:
    takes = colour.rigs_of(data / "colour" / "circles")
    return [dict(zip(rigs, read_by(checkout, rigs.values())[1], strict=True)) for rigs in takes]


def names(data: Path, work: Path, earlier: Path) -> Table:
    if not (kept := work / "earlier.pickle").exists():
        kept.write_bytes(pickle.dumps((kth_by(earlier, data), circles_by(earlier, data))))
    clips, takes = {}, {}
    clips["Earlier"], takes["Earlier"] = pickle.loads(kept.read_bytes())
    clips["Today"], takes["Today"] = kth_by(TODAY, data), circles_by(TODAY, data)
    rows = []
    for enrolled, probed in ("Earlier", "Earlier"), ("Earlier", "Today"), ("Today", "Today"):
        with left_out(KTH, work):
            cells = kth.row("", clips[enrolled], clips[probed])[3:]
        with left_out(CIRCLES, work):
            _, named, _ = colour.answers(takes[enrolled][0], takes[probed][1])
        rows.append([enrolled, probed, *cells, named])
    scenes = [f"KTH `{key}`" for key in kth.SCENARIOS]
    return table(["Gallery cut by", "Probes cut by", *scenes, "`circles/`, named"], rows)


if __name__ == "__main__":
    parts = {"speed": speed, "names": names}
    parser = command_line(__doc__)
    for name in "data", "work", "checkout":
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    parser.add_argument("parts", nargs="*", help="by default, both")
    args = parser.parse_args()
    for part in args.parts or parts:
        text = parts[part](args.data, args.work, args.checkout)
        publish(part, text, args.write)
