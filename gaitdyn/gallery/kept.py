"""The files in a folder of kept passages, which many processes write and erase without locks.

A writer makes its draft first, and only then reads what it will write. An erasure deletes, then
withdraws the drafts, and then deletes again. So whatever was read too early is never left behind.
"""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from gaitdyn.base.private_files import (
    WithdrawnDraftError,
    drafts_in,
    holds,
    is_abandoned,
    is_draft,
    private_draft,
    sync_folder,
    withdraw,
    withdraw_noted,
)
from gaitdyn.errors import InputError
from gaitdyn.sources.passage_files import SUFFIX, Facts, copy_passage, read_facts

Done = TypeVar("Done")

DEFAULT_DAYS = 7.0
DAY_S = 86_400

#: Where `gaitdyn review` writes its page. It holds pictures, so it goes when any passage does.
PAGE = "review.html"

_PAGE_SUFFIXES = (".html", ".htm")
_PAGE_NOTE = ".page"
_PAGE_MARK = b"\n<!-- Written by gaitdyn review, and erased with any of its passages. -->\n"

# Pages from gaitdyn 0.6 have no mark, and are known by this near their start.
_UNMARKED_TITLE = b"<title>Who passed</title>"
_HEAD_BYTES = 1024

# One removal withdraws the drafts four times.
_ATTEMPTS = 10


def passage_paths(folder: Path) -> list[Path]:
    """In the order of their time. Unlike a glob, it does not pass over a folder's errors."""
    with os.scandir(folder) as entries:
        names = [each.name for each in entries if each.name.endswith(SUFFIX) and each.is_file()]
    return [folder / name for name in sorted(names)]


@contextmanager
def writing_page(folder: Path, target: Path) -> Iterator[Path]:
    """The draft of a page of a folder's passages. Read the passages only inside the block.

    An erasure meanwhile takes the draft, and the block raises `WithdrawnDraftError`. A later one
    takes the page, if it lies anywhere in the folder.
    """
    with private_draft(target, noted_as=folder / _PAGE_NOTE) as draft:
        yield draft
        with draft.open("ab") as page:
            page.write(_PAGE_MARK)


def despite_erasures(write: Callable[[], Done]) -> Done:
    """Start again whenever an erasure has taken the draft."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(WithdrawnDraftError):
            return write()
    return write()


def rewrite(
    path: Path, change: Callable[[Facts], Facts], cameras: Mapping[str, str] | None = None
) -> None:
    """Change a passage's facts, and rename some `cameras`. An `InputError` if it is gone."""

    def write() -> None:
        with private_draft(path) as draft:
            before = None
            # Again, if another writer has changed it meanwhile.
            while (facts := read_facts(path)) != before:
                copy_passage(path, draft, change(facts), cameras or {})
                before = facts

    despite_erasures(write)


class Erased(NamedTuple):
    """What went along with some passages."""

    pages: int
    drafts: int


def erase(folder: Path, passages: Sequence[Path]) -> Erased:
    """Delete some passages, every page, and every draft that could bring either back.

    One that cannot be deleted does not hold up the others. Its `OSError` comes at the end.
    """
    # Pages first, since after a kill nothing would say that a passage of theirs is gone.
    pages = set(_pages_in(folder)[0])
    _delete([*pages, *passages])
    drafts = withdraw_noted(folder / _PAGE_NOTE)
    drafts += sum(withdraw(draft) for draft in drafts_in(folder) if _may_show_someone(draft))
    # A writer may have finished just before its draft would have been taken.
    late_pages, errors = _pages_in(folder)
    errors += _delete([*late_pages, *passages])
    sync_folder(folder)
    if errors:
        raise errors[0]
    return Erased(len(pages.union(late_pages)), drafts)


def erase_expired(folder: Path) -> None:
    """Delete the passages whose time is up, and the drafts of writers that have died."""
    now_s, expired = time.time(), []
    for path in passage_paths(folder):
        with suppress(FileNotFoundError):
            if expires_s(path) <= now_s:
                expired.append(path)
    if expired:
        erase(folder, expired)
    withdraw_noted(folder / _PAGE_NOTE, only_abandoned=True)
    for draft in filter(is_abandoned, drafts_in(folder)):
        withdraw(draft)


def expires_s(path: Path) -> float:
    """As a Unix time. One that cannot be read goes the usual time after it was written."""
    try:
        return read_facts(path).expires_s
    except InputError:
        return path.stat().st_mtime + DEFAULT_DAYS * DAY_S


def _delete(paths: Sequence[Path]) -> list[OSError]:
    errors = []
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            errors.append(error)
    return errors


def _may_show_someone(draft: Path) -> bool:
    """A folder may serve other ends too, such as a background that is being written."""
    return any(holds(draft, each) for each in (SUFFIX, *_PAGE_SUFFIXES)) or is_abandoned(draft)


def _pages_in(folder: Path) -> tuple[list[Path], list[OSError]]:
    """And the errors of the files that may be pages, but cannot be read."""
    found = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not is_draft(name)]
        found += [Path(parent, name) for name in names if name.lower().endswith(_PAGE_SUFFIXES)]
    pages, errors = [], []
    for path in found:
        try:
            if path == folder / PAGE or _is_page(path):
                pages.append(path)
        except OSError as error:
            errors.append(error)
    return pages, errors


def _is_page(path: Path) -> bool:
    """Any other HTML file is the user's."""
    if not path.is_file():
        return False
    with suppress(FileNotFoundError), path.open("rb") as file:
        start = file.read(_HEAD_BYTES)
        file.seek(max(path.stat().st_size - len(_PAGE_MARK), 0))
        return file.read() == _PAGE_MARK or _UNMARKED_TITLE in start
    return False
