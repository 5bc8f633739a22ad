"""Fitting, probing and enrolling among 1,000 and 100,000 synthetic people.

The first 1,000 are enrolled and fitted for real, and the rest are copies of their fitted rows.
It needs about 8 GB of temporary disk.
"""

import multiprocessing
import resource
import sqlite3
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
from invented import synthetic_walk
from pages import command_line, publish, table

from gaitdyn import GaitWarning, Gallery
from gaitdyn.base.arrays import pack_arrays, unpack_arrays
from gaitdyn.base.jobs import run_jobs

SIZES = 1_000, 100_000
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


def grown(path: Path) -> tuple[list[str], list[list[object]]]:
    """The cost of fitting, and a row for each size that the gallery grows to."""
    enrol(path, range(SIZES[0]))
    fitting, rows, times_s = alone(fit, path), [], []
    for size in SIZES:
        copy_people(path, size)
        probe_s, others = alone(probe, path)
        times_s.append(probe_s)
        rows.append([f"{size:,}", f"{1e3 * probe_s:.1f}", f"{probe_s / times_s[0]:.1f}", *others])
    return fitting, rows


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
    probing, fitting = [], []
    for label, background in ("no", None), ("yes", args.background):
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "large.gait")
            Gallery(path, background=background).close()
            cost, rows = grown(path)
            probing += [[label, *row] for row in rows]
            fitting.append([label, *cost, f"{model_kb(path):.0f}"])
    header = ["Background", "People", "Probe, ms", "× 1,000 people", "Right"]
    header += ["First probe, × a later one", "Peak MB", "Enrol one and probe, s"]
    costs = table(
        ["Background", "Fitting 1,000, ms per person", "Peak MB", "KB per person"], fitting
    )
    publish("large galleries", f"{table(header, probing)}\n\n{costs}", args.write)


if __name__ == "__main__":
    main()
