"""A site's first week on KTH, through the commands: enrol, identify, label, identify again.

    python benchmarks/week.py DATA WORK [--write]

Every video is identified once with --keep, and the kept passages then serve ten galleries of five
of the ten people. The other five are strangers. The first two passages of a day are the ones that
get enrolled, and the rest are the probes. Run fit_decision.py with the same WORK first: the
commands run in this process, with the weights that it fitted without KTH.
"""

import json
import tempfile
from collections import Counter
from pathlib import Path

from click.testing import CliRunner
from kth import CROSSINGS
from left_out import KTH, left_out
from pages import command_line, publish, table

from gaitdyn.cli import main
from gaitdyn.evaluation import Rate

PEOPLE, MEMBERS, LABELLED = range(1, 11), 5, 2
DAYS = {"d1": "The first day", "d3": "Other clothes", "d4": "Indoors"}

#: The files of each person's passages on each day.
Kept = dict[tuple[int, str], list[str]]


def run(*words: object) -> list[dict]:
    done = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
    if done.exit_code:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def keep_passages(videos: Path, folder: Path) -> Kept:
    def video(person: int, day: str) -> Path:
        return videos / f"person{person:02}_walking_{day}_uncomp.avi"

    gallery = folder / "first.gait"
    run("enroll", gallery, "1", video(1, "d1"), "--segmenter", "person")
    clips = [clip for clip in CROSSINGS if clip[1] in DAYS]
    found = (run("identify", gallery, video(*clip), "--keep", folder / "kept") for clip in clips)
    return {clip: [each["kept"] for each in own] for clip, own in zip(clips, found, strict=True)}


def label(gallery: Path, members: list[int], day: str, kept: Kept) -> Counter:
    """A refused label is given again with --force, as the refusal says."""
    counts = Counter()
    for person in members:
        if files := kept.get((person, day), [])[:LABELLED]:
            counts["labels"] += 1
            try:
                run("enroll", gallery, person, *files)
            except RuntimeError:
                counts["refused"] += 1
                run("enroll", gallery, person, *files, "--force")
    return counts


def identify(gallery: Path, members: list[int], kept: Kept, together: bool = False) -> Counter:
    """A passage that was not found counts as a miss."""
    counts = Counter()
    for (person, day), files in kept.items():
        probes = files[LABELLED : 2 * LABELLED] if together else files[LABELLED:]
        options = ["--together"] if together else []
        answers = run("identify", gallery, *probes, *options) if probes else []
        if person in members:
            counts[day] += (
                1 if together else max(len(CROSSINGS[person, day]) - LABELLED, len(probes))
            )
            counts[day, "first"] += sum(a["ranking"][0]["name"] == str(person) for a in answers)
            counts[day, "named"] += sum(a["name"] == str(person) for a in answers)
            counts["misnamed"] += sum(a["name"] not in (None, str(person)) for a in answers)
        else:
            counts["strangers"] += len(answers)
            counts["strangers named"] += sum(a["name"] is not None for a in answers)
    return counts


def week(gallery: Path, members: list[int], kept: Kept) -> dict[str, Counter]:
    labels = label(gallery, members, "d1", kept)
    steps = {
        "Two passages of the first day enrolled": identify(gallery, members, kept),
        "The same, two passages together": identify(gallery, members, kept, together=True),
    }
    for day, step in ("d3", "Two in other clothes labelled"), ("d4", "And two indoors"):
        labels += label(gallery, members, day, kept)
        steps[step] = identify(gallery, members, kept)
    checked = run("check", gallery)["walks"]
    labels.update(walks=len(checked), wrong=sum(bool(walk["wrong"]) for walk in checked))
    return steps | {"labels": labels}


def report(steps: dict[str, Counter]) -> str:
    labels, rows = steps.pop("labels"), []
    for step, counts in steps.items():
        named = [f"{Rate(counts[d, 'named'], counts[d])}; {counts[d, 'first']} first" for d in DAYS]
        misnamed = Rate(counts["misnamed"], sum(counts[day] for day in DAYS))
        rows.append([step, *named, misnamed, Rate(counts["strangers named"], counts["strangers"])])
    refused = f"`enroll` refused {labels['refused']} of the {labels['labels']} pairs of passages."
    doubted = f"At the end, `check` doubted {labels['wrong']} of the {labels['walks']} right walks."
    header = ["", *DAYS.values(), "Misnamed", "Strangers named"]
    return f"{table(header, rows)}\n\n{refused} {doubted}"


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    totals: dict[str, Counter] = {}
    with tempfile.TemporaryDirectory() as folder, left_out(KTH, args.work):
        passages = keep_passages(args.data / "kth", Path(folder))
        for first in range(len(PEOPLE)):
            chosen = [PEOPLE[(first + place) % len(PEOPLE)] for place in range(MEMBERS)]
            for name, own in week(Path(folder, f"{first}.gait"), chosen, passages).items():
                totals[name] = totals.get(name, Counter()) + own
    publish("week", report(totals), args.write)
