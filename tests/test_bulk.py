"""Bulk enrolment and evaluation: interrupted, with a bad recording, and on a cluster."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster
from walkers import NAMES, masks, walk

from gaitdyn import Gallery, InputError, cluster, enroll_folder, evaluate
from gaitdyn.ehi import Gei
from gaitdyn.evaluation import Protocol
from gaitdyn.gallery import bulk, enrolling


@pytest.fixture
def tree(tmp_path):
    for person, name in enumerate(NAMES[:4]):
        (tmp_path / "tree" / name).mkdir(parents=True)
        for take in 1, 2, 3:
            np.save(tmp_path / "tree" / name / f"{take}.npy", masks(person, take=take))
    return tmp_path / "tree"


def whole(tree):
    gallery = Gallery()
    enroll_folder(gallery, tree, jobs=1)
    return gallery


def test_an_unreadable_recording_is_reported_and_the_rest_enrolled(run, tree):
    (tree / "Ben/2.npy").write_text("lost")
    (tree / "Eve").mkdir()
    done = run("enroll", "p.gait", "--from", tree, "--jobs", 1)
    assert done.exit_code == 2
    assert "2.npy: it is damaged" in done.stderr
    assert "2 recordings could not be enrolled" in done.stderr
    assert [each.walks for each in Gallery("p.gait").enrolments()] == [3, 2, 3, 3]

    np.save(tree / "Ben/2.npy", masks(1, take=2))
    again = run("enroll", "p.gait", "--from", tree, "--jobs", 1)
    assert again.stdout == "Enrolled Ben: 1 walk, 75 frames\n"


def test_an_interrupted_enrolment_resumes(tree, monkeypatch):
    reads, read = [], enrolling.read_for_enrolment

    def read_until_interrupted(sources, setups, passages):
        reads.append(sources)
        if len(reads) == 8:
            raise KeyboardInterrupt
        return read(sources, setups, passages)

    expected, gallery = whole(tree), Gallery()
    monkeypatch.setattr(enrolling, "read_for_enrolment", read_until_interrupted)
    monkeypatch.setattr(bulk, "_SAVE_EVERY_WALKS", 1)
    with pytest.raises(KeyboardInterrupt):
        enroll_folder(gallery, tree, jobs=1)
    assert (enroll_folder(gallery, tree, jobs=1).skipped, len(reads)) == (6, 8 + 6)
    assert gallery.identify(walk(2)) == expected.identify(walk(2))


def die_once(marker):
    """Kills the first worker that gets here, in the middle of its task."""
    try:
        Path(marker).touch(exist_ok=False)
    except FileExistsError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


@dataclass(frozen=True)
class FatalGei(Gei):
    marker: str = ""

    def fit_view(self, people):
        die_once(self.marker)
        return super().fit_view(people)


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
@pytest.mark.refits
def test_a_cluster_that_loses_a_worker_gives_the_result_of_one_machine(tree, tmp_path):
    rows = (f"{path.parent.name},{path.stem},{path}" for path in tree.glob("*/*.npy"))
    (tmp_path / "m.csv").write_text("\n".join(["person,walk,path", *rows]))
    rules, gallery = Protocol("own", ("1", "2"), {"new": ("3",)}), Gallery()

    def kill_a_worker_and_enroll(people, enroll=gallery.enroll_all, **options):
        if not killed:
            killed.append(next(iter(local.workers.values())).pid)
            os.kill(killed[0], signal.SIGKILL)
        return enroll(people, **options)

    killed, gallery.enroll_all = [], kill_a_worker_and_enroll
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        cluster(local.scheduler_address),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(bulk, "_SAVE_EVERY_WALKS", 1)
        assert enroll_folder(gallery, tree).problems == []
        spread = evaluate(tmp_path / "m.csv", rules, ["fused", FatalGei(str(tmp_path / "died"))])

    assert killed
    assert (tmp_path / "died").exists()
    assert gallery.identify(walk(2)) == whole(tree).identify(walk(2))
    alone = evaluate(tmp_path / "m.csv", rules, ["fused", "gei"], jobs=1)
    for first, second in zip(spread.results, alone.results, strict=True):
        np.testing.assert_array_equal(first.scores, second.scores)


def test_an_address_that_is_no_scheduler_is_an_input_error():
    with pytest.raises(InputError, match="no Dask scheduler"), cluster("nothing://at-all"):
        pass
