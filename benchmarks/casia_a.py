"""Raw CASIA-A masks through the command line: walks 1 and 2 enrolled, 3 and 4 probed."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from pages import command_line, publish, table

from gaitdyn.evaluation import Rate

METHODS = ["shape-dynamics", "fused"]
DIRECTIONS = {"00": "Across the view", "45": "Oblique", "90": "Towards and away"}


def gaitdyn(*words: object) -> list[dict]:
    command = [sys.executable, "-m", "gaitdyn", *map(str, words), "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    return json.loads(done.stdout or "[]")


def measure(people: list[Path], direction: str, gallery: Path) -> list[Rate]:
    for person in people:
        gaitdyn(
            "enroll", gallery, person.name, person / f"{direction}_1", person / f"{direction}_2"
        )
    probes = [person / f"{direction}_{walk}" for person in people for walk in (3, 4)]
    found = []
    for method in METHODS:
        answers = gaitdyn("identify", gallery, *probes, "--method", method)
        best = {Path(each["source"]): each["ranking"][0]["name"] for each in answers}
        found.append(Rate(sum(best.get(path) == path.parent.name for path in probes), len(probes)))
    return found


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("casia_a", type=Path, help="the folder that holds fyc/00_1")
    args = parser.parse_args()
    people = sorted(path for path in args.casia_a.iterdir() if path.is_dir())
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            [label, *measure(people, direction, Path(scratch, f"{direction}.gait"))]
            for direction, label in DIRECTIONS.items()
        ]
    publish(
        "casia-a",
        table(["Direction", *(f"`{m}`" for m in METHODS)], rows),
        args.write,
    )


if __name__ == "__main__":
    main()
