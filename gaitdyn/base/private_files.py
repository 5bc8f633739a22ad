"""Writes files that only their owner can read."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gaitdyn.errors import InputError


@contextmanager
def private_draft(target: Path) -> Iterator[Path]:
    """A path to write to. If the block succeeds, that file takes the target's place, whole."""
    try:
        # A device or a pipe is written to, and never replaced.
        if target.exists() and not target.is_file():
            yield target
            return
        place = target.resolve()
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=place.parent) as folder:
            draft = Path(folder, f"draft{target.suffix}")
            draft.touch(0o600)
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(place)
    except OSError as error:
        raise InputError(f"{target}: {error.strerror}.") from error
