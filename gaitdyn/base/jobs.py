"""Spreads work over processes or a Dask cluster, with joblib. Results come in order."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from gaitdyn.base.parallel import limit_threads, serial_blas, thread_count
from gaitdyn.base.progress import progress, show_progress
from gaitdyn.errors import InputError

Result = TypeVar("Result")

_CONNECT_S = 10
_WAIT_FOR_WORKERS_S = 60

_on_cluster: ContextVar[bool] = ContextVar("on_cluster", default=False)

# Jobs change the warning filters, which a worker's threads share.
_one_at_a_time = threading.RLock()


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Run bulk enrolment and evaluation inside the block on a Dask cluster; None stays local.

    Its workers need the same gaitdyn, and the recordings under the same absolute paths.
    """
    if scheduler is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("a cluster needs Dask: install gaitdyn with its [dask] extra.") from error
    try:
        client: Any = Client(scheduler, timeout=_CONNECT_S)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"{scheduler}: no Dask scheduler answers there.") from error
    token = _on_cluster.set(True)
    try:
        with client, warnings.catch_warnings():
            # Data travels inside its task, so that a worker's death cannot lose it.
            warnings.filterwarnings("ignore", "Sending large graph")
            client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_S)
            with parallel_config("dask") as config:
                # With one worker left, joblib would do the work in this process.
                workers = config["backend"].effective_n_jobs
                config["backend"].effective_n_jobs = lambda n_jobs: max(2, workers(n_jobs))
                yield
    except (KilledWorker, TimeoutError) as error:
        raise InputError(f"{scheduler}: the cluster has no workers, or they keep dying.") from error
    finally:
        _on_cluster.reset(token)


def run_jobs(
    function: Callable[..., Result],
    work: Iterable[tuple[Any, ...]],
    count: int,
    jobs: int | None,
    label: str,
) -> Iterable[Result]:
    """`function(*arguments)` for each of the `count` items of `work`, on `jobs` cores."""
    from joblib import Parallel, delayed

    cores = thread_count() if jobs is None else jobs
    if cores < 1:
        raise InputError(f"the number of jobs must be at least 1, not {jobs}.")
    processes = max(1, min(cores, count))
    threads = cores // processes
    if _on_cluster.get():
        processes, threads = -1, 1
    # joblib replaces a worker whose memory grew, as ours does with a gallery, and loses nothing.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    calls = (delayed(_quietly)(function, arguments, threads) for arguments in work)
    pool = Parallel(processes, return_as="generator", batch_size=1, max_nbytes=None)
    return progress(pool(calls), label, count)


def _quietly(function: Callable[..., Result], arguments: tuple[Any, ...], threads: int) -> Result:
    with _one_at_a_time, limit_threads(threads), serial_blas, show_progress(False):
        return function(*arguments)
