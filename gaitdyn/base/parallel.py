"""Threads for work that drops the GIL. How it is split does not change its results."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

from gaitdyn.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CGROUP = Path("/sys/fs/cgroup")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def core_count() -> int:
    """Cores that this process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _quota_cores(_CGROUP))


@cache
def _quota_cores(cgroup: Path) -> int:
    # joblib knows this too, but importing it would add a third to a command's start.
    for names in ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]:
        with suppress(OSError, ValueError):  # no such file, or "max"
            quota, period = (int(n) for name in names for n in (cgroup / name).read_bytes().split())
            if min(quota, period) > 0:
                return -(-quota // period)
    return sys.maxsize


def thread_count() -> int:
    """Threads that gaitdyn would use now."""
    return _limit.get() or core_count()


@contextmanager
def limit_threads(count: int) -> Iterator[None]:
    """Use at most `count` threads inside the block, in place of one per core."""
    if count < 1:
        raise InputError(f"the number of threads must be at least 1, not {count}.")
    token = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(token)


class _SerialBlas:
    """Holds BLAS to one thread while any caller is inside.

    Our matrices are small, so threads pay better across walks than inside one product, and a
    product's rounding then does not depend on the machine's core count. Apple's Accelerate cannot
    be held, and threads as it likes.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limits: dict[bool, Any] = {}

    def __enter__(self) -> None:
        # SciPy brings a BLAS of its own, and may be loaded while we are inside.
        with_scipy = "scipy.linalg" in sys.modules
        with self._lock:
            if with_scipy not in self._limits:
                limit = _controller(with_scipy).limit(limits=1, user_api="blas")
                self._limits[with_scipy] = limit.__enter__()
            self._callers += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._callers -= 1
            while self._limits and not self._callers:
                self._limits.popitem()[1].__exit__(None, None, None)


serial_blas = _SerialBlas()


@cache
def _controller(with_scipy: bool) -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _pool(threads: int, process_id: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits a pool without its threads.
    return ThreadPoolExecutor(threads, "gaitdyn")


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on all cores, in order. Calls nested inside `function` stay on their thread."""
    todo = list(items)

    def alone(item: Item) -> Result:
        with limit_threads(1), serial_blas:
            return function(item)

    # OpenBLAS's limit can be lifted only by the thread that set it, so no worker may be the first.
    with serial_blas:
        if len(todo) < 2:
            yield from map(function, todo)
        elif thread_count() == 1:
            yield from map(alone, todo)
        else:
            yield from _pool(thread_count(), os.getpid()).map(alone, todo)


def side_by_side(tasks: Iterable[Iterator[None]]) -> Iterator[None]:
    """Run generators to their ends, one to a core, and yield after every step of any.

    No step starts while the caller is away, so an interruption stops them all at once.
    """
    waiting = deque(tasks)
    with serial_blas, ThreadPoolExecutor(thread_count(), "gaitdyn-task") as pool:
        running: dict[Any, Iterator[None]] = {}
        while waiting or running:
            while waiting and len(running) < thread_count():
                task = waiting.popleft()
                running[pool.submit(next, task, StopIteration)] = task
            for step in wait(running, return_when=FIRST_COMPLETED).done:
                task = running.pop(step)
                if step.result() is not StopIteration:
                    waiting.appendleft(task)
                    yield


def read_ahead(items: Iterable[Item], count: int) -> Iterator[Item]:
    """`items`, made on another thread up to `count` ahead of their use, under this one's limit."""
    if thread_count() == 1:
        yield from items
        return
    end = object()
    read_next = partial(copy_context().run, next, iter(items), end)
    reader = ThreadPoolExecutor(1, "gaitdyn-reader")
    try:
        coming = deque(reader.submit(read_next) for _ in range(count))
        while (item := coming.popleft().result()) is not end:
            coming.append(reader.submit(read_next))
            yield cast(Item, item)
    finally:
        reader.shutdown(cancel_futures=True)
