import subprocess
import sys

# In a process of its own: a limit depends on which thread set one first.
CODE = """
import numpy
from threadpoolctl import threadpool_info
from gaitdyn.parallel import limit_threads, serial_blas, thread_map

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
    printed = subprocess.check_output([sys.executable, "-c", CODE], text=True)
    assert printed.split() == ["1", "1", "True", "1"] * 2
