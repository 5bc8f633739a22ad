"""Writes files that only their owner can read, and takes back those that are not finished."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gaitdyn.errors import InputError

_DRAFT = ".draft-"

# Nothing takes this long between two writes to its draft, so its writer is dead.
_ABANDONED_S = 3600.0


class WithdrawnDraftError(InputError):
    """Another thread or process took the draft away, so the target is as it was."""


@contextmanager
def private_draft(target: Path, noted_as: Path | None = None) -> Iterator[Path]:
    """A path to write to. If the block succeeds, that file takes the target's place, whole.

    Parameters
    ----------
    noted_as : Path, optional
        Meanwhile, a file whose path starts so says where the draft is, for `noted_drafts`.
    """
    folder = None
    try:
        # A device or a pipe is written to, and never replaced.
        if target.exists() and not target.is_file():
            yield target
            return
        place = target.resolve()
        folder = Path(tempfile.mkdtemp(prefix=_DRAFT, dir=place.parent))
        if noted_as:
            _note(Path(f"{noted_as}{folder.name}"), folder)
        draft = folder / f"draft{target.suffix}"
        draft.touch(0o600)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(place)
    except OSError as error:
        if folder and not folder.exists():
            message = f"{target}: someone was erased while it was being written. Try again."
            raise WithdrawnDraftError(message) from error
        raise InputError(f"{target}: {error.strerror}.") from error
    finally:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
        if folder and noted_as:
            with suppress(OSError):
                Path(f"{noted_as}{folder.name}").unlink()


def drafts_in(folder: Path) -> list[Path]:
    """The folder of each draft, whether its writer lives or not."""
    return [path for path in folder.iterdir() if is_draft(path.name) and path.is_dir()]


def is_draft(name: str) -> bool:
    """Whether a folder is named as a draft's is."""
    return name.startswith(_DRAFT)


def holds(draft: Path, suffix: str) -> bool:
    """Whether a draft is for a file with that suffix."""
    return (draft / f"draft{suffix}").exists()


def noted_drafts(noted_as: Path) -> dict[Path, Path]:
    """For each note that `private_draft` left, the folder of its draft."""
    found = {}
    for note in noted_as.parent.iterdir():
        if note.name.startswith(f"{noted_as.name}{_DRAFT}"):
            with suppress(FileNotFoundError):
                draft = Path(os.fsdecode(note.read_bytes()))
                # Whatever a note says, it leads to nothing but the draft that it is named for.
                if note.name == f"{noted_as.name}{draft.name}":
                    found[note] = draft
    return found


def is_abandoned(draft: Path) -> bool:
    """Whether a draft's writer is surely dead."""
    try:
        touched_s = max(path.stat().st_mtime for path in (draft, *draft.iterdir()))
    except FileNotFoundError:
        return not draft.exists()
    return time.time() - touched_s > _ABANDONED_S


def withdraw(draft: Path) -> bool:
    """Delete a draft. Once this returns, it can never take its target's place. False if gone."""
    # Renamed first, because a writer could make the file anew in a folder that is being emptied.
    withdrawn = draft.with_name(f"{draft.name}~")
    with suppress(FileNotFoundError):
        draft.rename(withdrawn)
    try:
        shutil.rmtree(withdrawn)
    except FileNotFoundError:
        return False
    return True


def withdraw_noted(noted_as: Path, only_abandoned: bool = False) -> int:
    """Delete the drafts that were noted so, wherever they lie, and count them."""
    count = 0
    for note, draft in noted_drafts(noted_as).items():
        if not only_abandoned or is_abandoned(draft):
            count += withdraw(draft)
            note.unlink(missing_ok=True)
    return count


def sync_folder(folder: Path) -> None:
    """Make what was deleted or replaced there outlast a power cut, where the system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _note(note: Path, draft: Path) -> None:
    # What is read from a read-only folder may still be written elsewhere.
    with suppress(OSError):
        note.touch(0o600)
        note.write_bytes(os.fsencode(draft))
