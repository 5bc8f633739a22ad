"""Fitting, probing and enrolling among 1,000, 10,000 and 100,000 synthetic people.

Up to 10,000, people are enrolled and fitted for real. The rest of the largest gallery are copies
of their fitted rows. With a background, 1,000 are real. It needs about 8 GB of temporary disk.
"""

import multiprocessing
import resource
import sqlite3
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np
from invented import synthetic_walk
from pages import command_line, publish, table

from gaitdyn import GaitWarning, Gallery
from gaitdyn.arrays import pack_arrays, unpack_arrays
from gaitdyn.jobs import run_jobs

SIZES = 1_000, 10_000, 100_000
PROBES = range(0, 1_000, 20)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_mb() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000


def enrol(path: Path, people: range) -> None:
    walks = run_jobs(synthetic_walk, ((person, 1) for person in people), len(people), None, "")
    batch = {}
    with Gallery(path) as gallery:
        for person, walk in zip(people, walks, strict=True):
            batch[str(person)] = [walk]
            if len(batch) == 500:
                # Past the check for mix-ups: random walkers have many doubles.
                gallery._store.add(batch)
                batch = {}


def copy_people(path: Path, count: int) -> None:
    """Copies get a scrambled digest, so that they do not crowd their originals off a shortlist."""
    rng = np.random.default_rng(0)
    with closing(sqlite3.connect(path)) as sql, sql:
        sql.create_function(
            "scrambled",
            1,
            lambda old: np.roll(np.frombuffer(old, "i1"), 64 * rng.integers(1, 8)).tobytes(),
        )
        (have,) = sql.execute("SELECT count(*) FROM people").fetchone()
        (last,) = sql.execute(
            "SELECT max(max(id), (SELECT max(id) FROM digests)) FROM walks"
        ).fetchone()
        for copy in range(1, count // have):
            shift = {"by": 2 * copy * last, "last": last}
            for statement in (
                "people SELECT id + :by, name || '+' || :by FROM people WHERE id <= :last",
                "walks SELECT id + :by, person + :by, NULL FROM walks WHERE id <= :last",
                "views SELECT walk + :by, camera, frames, NULL, randomblob(32), sketch, silhouettes"
                " FROM views WHERE walk <= :last",
                "digests SELECT id + :by, camera, person + :by, walks, scrambled(digest)"
                " FROM digests WHERE id <= :last",
                "parts SELECT id + :by, template, networks FROM parts WHERE id <= :last",
            ):
                sql.execute(f"INSERT INTO {statement}", shift)
        for camera, packed in sql.execute("SELECT camera, arrays FROM bases").fetchall():
            basis = pack_arrays(unpack_arrays(packed) | {"most_walks": np.array(np.inf)})
            sql.execute("UPDATE bases SET arrays = ? WHERE camera = ?", (basis, camera))


def fit(path: Path) -> list[str]:
    with Gallery(path) as gallery:
        seconds = timed(lambda: gallery.fit(afresh=True))
        return [f"{1e3 * seconds / len(gallery):.1f}", str(peak_mb())]


def probe(path: Path) -> tuple[float, list[object]]:
    warnings.simplefilter("ignore", GaitWarning)
    walks = [synthetic_walk(person, 2) for person in PROBES]
    with Gallery(path) as gallery:
        first_s = timed(lambda: gallery.identify(walks[0]))
        probe_s = float(np.median([timed(lambda w=walk: gallery.identify(w)) for walk in walks]))
        best = [gallery.identify(walk).ranking[0].name.split("+")[0] for walk in walks]
        memory, newcomer = peak_mb(), synthetic_walk(10**6, 1)
        one_more_s = timed(lambda: (gallery.enroll("new", newcomer), gallery.identify(walks[0])))
    with closing(sqlite3.connect(path)) as sql, sql:
        sql.executescript("PRAGMA foreign_keys = ON; DELETE FROM people WHERE name = 'new'")
    right = sum(name == str(person) for name, person in zip(best, PROBES, strict=True))
    return probe_s, [
        f"{right}/{len(best)}",
        f"{first_s / probe_s:.0f}",
        memory,
        f"{one_more_s:.2f}",
    ]


def alone(work: Callable[[Path], object], path: Path) -> object:
    """In a new process, so that the peak of memory is its own."""
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        return pool.apply(work, (path,))


def grown(path: Path, sizes: Sequence[int], most_fitted: int) -> Iterator[list[object]]:
    """A row for each size that the gallery grows to."""
    times_s = []
    for before, size in pairwise((0, *sizes)):
        if size <= most_fitted:
            enrol(path, range(before, size))
        else:
            copy_people(path, size)
        fitting = alone(fit, path) if size <= most_fitted else ["-", "-"]
        probe_s, others = alone(probe, path)
        times_s.append(probe_s)
        yield [
            f"{size:,}",
            *fitting,
            f"{1e3 * probe_s:.1f}",
            f"{probe_s / times_s[0]:.1f}",
            *others,
        ]


def model_kb(path: Path) -> float:
    with closing(sqlite3.connect(path)) as sql:
        query = """
            SELECT sum(length(digest) + length(template) + length(networks))
            FROM digests JOIN parts USING (id) WHERE person = 1
        """
        return sql.execute(query).fetchone()[0] / 1000


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("background", type=Path, help="any that gaitdyn train wrote")
    args = parser.parse_args()
    alone(str, Path())  # starts the server of processes while this one is small
    rows, sizes_kb = [], []
    for background, sizes in (None, SIZES), (args.background, SIZES[::2]):
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "large.gait")
            Gallery(path, background=background).close()
            rows += [["yes" if background else "no", *r] for r in grown(path, sizes, sizes[-2])]
            sizes_kb.append(model_kb(path))
    header = ["Background", "People", "Fitting, ms per person", "Fitting, peak MB", "Probe, ms"]
    header += ["× 1,000 people", "Right", "First probe, × a later one", "Probing, peak MB"]
    note = "A person's model takes {:.0f} KB, and {:.0f} KB with a background.".format(*sizes_kb)
    text = f"{table([*header, 'Enrol one and probe, s'], rows)}\n\n{note}"
    publish("performance.md", "large galleries", text, args.write)


if __name__ == "__main__":
    main()
