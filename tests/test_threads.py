import subprocess
import sys

import pytest
from threadpoolctl import threadpool_info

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
