"""Fitting, probing and enrolling among 1,000, 10,000 and 100,000 synthetic people.

Up to 10,000, people are enrolled and fitted for real. The rest of the largest gallery are copies
of their fitted rows. It needs about 8 GB of temporary disk.
"""

import multiprocessing
import resource
import sqlite3
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np
from invented import synthetic_walk
from pages import command_line, publish, table

from gaitdyn import GaitWarning, Gallery
from gaitdyn.arrays import pack_arrays, unpack_arrays
from gaitdyn.jobs import run_jobs

FITTED, LARGEST = (1_000, 10_000), 100_000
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
        basis = unpack_arrays(sql.execute("SELECT arrays FROM bases").fetchone()[0])
        sql.execute(
            "UPDATE bases SET arrays = ?",
            (pack_arrays(basis | {"most_walks": np.array(np.inf)}),),
        )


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
    return probe_s, [f"{right}/{len(best)}", f"{first_s:.2f}", memory, f"{one_more_s:.2f}"]


def alone(work: Callable[[Path], object], path: Path) -> object:
    """In a new process, so that the peak of memory is its own."""
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        return pool.apply(work, (path,))


def main() -> None:
    write = command_line(__doc__).parse_args().write
    alone(str, Path())  # starts the server of processes while this one is small
    rows, times_s = [], []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "large.gait")
        for before, size in pairwise((0, *FITTED, LARGEST)):
            if size in FITTED:
                enrol(path, range(before, size))
            else:
                copy_people(path, size)
            fitting = alone(fit, path) if size in FITTED else ["-", "-"]
            probe_s, others = alone(probe, path)
            times_s.append(probe_s)
            rows.append(
                [
                    f"{size:,}",
                    *fitting,
                    f"{1e3 * probe_s:.1f}",
                    f"{probe_s / times_s[0]:.1f}",
                    *others,
                ]
            )
        with closing(sqlite3.connect(path)) as sql:
            query = "SELECT length(digest) + length(template) + length(networks)"
            query += " FROM digests JOIN parts USING (id)"
            (model_bytes,) = sql.execute(query).fetchone()
    header = [
        "People",
        "Fitting, ms per person",
        "Fitting, peak MB",
        "Probe, ms",
        "× 1,000 people",
        "Right",
    ]
    header += ["First probe, s", "Probing, peak MB", "Enrol one and probe, s"]
    size_note = f"A model takes {model_bytes / 1000:.1f} KB for each person and camera."
    text = f"{table(header, rows)}\n\n{size_note}"
    publish("performance.md", "large galleries", text, write)


if __name__ == "__main__":
    main()
