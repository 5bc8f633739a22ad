import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info
from walkers import NAMES, gallery_of, walk

from gaitdyn import Gallery, GalleryError
from gaitdyn.base import parallel

# In a process of its own: a limit depends on which thread set one first.
CODE = """
import numpy
from threadpoolctl import threadpool_info
from gaitdyn.base.parallel import limit_threads, serial_blas, thread_map

def most(_=None):
    return max(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")

usual = most()
for _ in range(2):
    with limit_threads(2):
        print(*thread_map(most, range(2)), most() == usual)
    with serial_blas:
        print(most())
"""


def test_blas_has_one_thread_in_workers_and_callers_alike_and_gets_its_own_back():
    if not any(each["user_api"] == "blas" for each in threadpool_info()):
        pytest.skip("this BLAS cannot be limited")
    printed = subprocess.check_output([sys.executable, "-c", CODE], text=True)
    assert printed.split() == ["1", "1", "True", "1"] * 2


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "9000000 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
    ],
)
def test_a_containers_quota_limits_the_threads(files, cores, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(parallel, "_CGROUP", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    assert parallel.thread_count() == cores


def test_the_limit_reaches_the_thread_that_reads_ahead():
    with parallel.limit_threads(7):
        seen = list(parallel.read_ahead((parallel.thread_count() for _ in range(3)), 2))
    assert seen == [7, 7, 7]


@pytest.mark.parametrize("in_file", [False, True])
def test_threads_share_a_gallery_that_changes(tmp_path, in_file):
    gallery = gallery_of(3, tmp_path / "p.gait" if in_file else None)
    probes = [walk(person, take=3) for person in range(3)]
    done = threading.Event()

    def ask(person, method):
        firsts = set()
        while not (done.is_set() and firsts):
            firsts.add(gallery.identify(probes[person], method).ranking[0].name)
            assert gallery.verify(NAMES[person], probes[person]).name == NAMES[person]
        return firsts

    def change(person):
        for _ in range(2):
            gallery.enroll(NAMES[person], walk(person, take=1))
            assert gallery.identify(walk(person, take=1)).ranking[0].name == NAMES[person]
            gallery.remove(NAMES[person])
            assert NAMES[person] not in [each.name for each in gallery.identify(probes[0]).ranking]

    with ThreadPoolExecutor(5) as pool:
        asked = pool.map(ask, range(3), ["fused", "fused", "ehi-bands"])
        try:
            list(pool.map(change, [3, 4]))
        finally:
            done.set()
        assert list(asked) == [{name} for name in NAMES[:3]]
    assert gallery.names == NAMES[:3]


def test_threads_get_the_answers_of_one():
    gallery = gallery_of(4)
    probes = [walk(person, take=3) for person in range(6)] * 5
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(gallery.identify, probes)) == list(map(gallery.identify, probes))


def test_a_pickled_gallery_opens_its_file_again(tmp_path):
    gallery_of(2, tmp_path / "p.gait").close()
    gallery = Gallery(tmp_path / "p.gait", false_name_rate=0.05)
    copy = pickle.loads(pickle.dumps(gallery))
    gallery.remove("Ada")
    assert copy.names == ["Ben"]
    assert copy.false_name_rate == 0.05
    with pytest.raises(GalleryError, match="in memory cannot be pickled"):
        pickle.dumps(Gallery())
