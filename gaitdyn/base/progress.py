"""Progress bars on stderr. The library is silent unless `show_progress` is in force."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

_shown: ContextVar[bool] = ContextVar("progress_shown", default=False)


@contextmanager
def show_progress(shown: bool = True) -> Iterator[None]:
    """Draw progress bars inside the block, if stderr is a terminal."""
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """`items`, with a bar while they are consumed."""
    if not (_shown.get() and sys.stderr.isatty()) or items == range(0):
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, leave=False, delay=0.1)
