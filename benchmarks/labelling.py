"""What it takes to label a day in `gaitdyn serve`, and how quick its page is beside many passages.

    python benchmarks/labelling.py DATA/kth [actions] [paging] [--write]

Five people are enrolled from two passages of d1, and four passages of d3 of seven people are kept.
A simulated user takes the first group until all passages are right: one action is a click on a
guess, a typed name, "stranger", "not this person", or a passage that has to be unticked.
The decision is the shipped one, whose fit saw KTH.
"""

import shutil
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import kth
import numpy as np
from pages import command_line, publish, table

import gaitdyn
from gaitdyn.review.desk import Desk
from gaitdyn.review.server import make_app
from gaitdyn.review.visits import State
from gaitdyn.site.answering import answer
from gaitdyn.site.events import Broadcast

SITES = 12
MEMBERS = 5
PEOPLE = 7


def site(folder, walks, people):
    """A desk, and by passage the member's name or None."""
    gallery = gaitdyn.Gallery(folder / "site.gait")
    members = {str(p): [w for w in walks[p, "d1"][0][:2] if w] for p in people[:MEMBERS]}
    gallery.enroll_all(members, check=False)
    keeper, truth = gaitdyn.Keeper(gallery, folder / "kept"), {}
    for person in people:
        for walk in filter(None, walks[person, "d3"][0][:4]):
            path = keeper.keep(*answer(gallery, replace(walk, source="door"), None))
            truth[path.stem] = str(person) if str(person) in members else None
    return Desk(gallery, keeper, None, list), truth


def label_all(desk, truth):
    count = 0
    while True:
        sheet = desk.page(None).sheet
        wrong = [visit for visit in sheet.visits if visit.name and visit.name != truth[visit.id]]
        if sheet.unknown:
            ids = [visit.id for visit in sheet.unknown[0].visits]
            ((name, most),) = Counter(truth[id] for id in ids).most_common(1)
            theirs = [id for id in ids if truth[id] == name]
            desk.label(theirs, State.ENROLLED if name else State.STRANGER, name)
            count += 1 + len(ids) - most
        elif wrong:
            desk.label([wrong[0].id], State.REJECTED, wrong[0].name)
            count += 1
        else:
            return count


def choices(walks):
    able = [person for person, day in walks if day == "d3"]
    rng = np.random.default_rng(0)
    return [able[:PEOPLE], *(rng.permutation(able)[:PEOPLE].tolist() for _ in range(SITES - 1))]


def actions(walks_by_segmenter):
    rows = []
    for segmenter, walks in walks_by_segmenter.items():
        counts, unknown, passages = [], 0, 0
        for people in choices(walks):
            with tempfile.TemporaryDirectory() as folder:
                desk, truth = site(Path(folder), walks, people)
                unknown += sum(visit.is_open for visit in desk.page(None).sheet.visits)
                passages += len(truth)
                counts.append(label_all(desk, truth))
        spread = f"{np.median(counts):g} ({min(counts)} to {max(counts)})"
        within = f"{sum(count <= 10 for count in counts)}/{SITES}"
        rows.append([segmenter, f"{unknown}/{passages}", spread, within])
    return table(["Segmenter", "Unknown at first", "Actions: median, range", "At most 10"], rows)


def paging(walks_by_segmenter):
    walks, times_s = walks_by_segmenter["person"], []
    for count in 100, 10_000:
        with tempfile.TemporaryDirectory() as folder:
            desk, truth = site(Path(folder), walks, choices(walks)[0])
            ids = list(truth)
            for number in range(count - len(ids)):
                copy = desk.visits.path(f"2000-{number:05}")
                shutil.copy(desk.path(ids[number % len(ids)]), copy)
            client = make_app(desk, Broadcast(), "token", []).test_client()
            for _ in range(2):
                start_s = time.perf_counter()
                assert client.get("/?token=token").status_code == 200
                times_s.append(time.perf_counter() - start_s)
    print("Seconds:", np.round(times_s, 2))
    return (
        f"With 10,000 kept passages, the page takes {times_s[2] / times_s[0]:.1f} times as long to "
        f"make as with 100. That is the first time, which `serve` does at its start. After that it "
        f"takes {times_s[3] / times_s[2]:.2f} times as long."
    )


if __name__ == "__main__":
    parts = {"actions": actions, "paging": paging}
    parser = command_line(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help="by default, both")
    args = parser.parse_args()
    read = {segmenter: kth.read_all(args.data, segmenter) for segmenter in ("person", "scene")}
    for part in args.parts or parts:
        publish(part, parts[part](read), args.write)
