"""A recorder's short files, joined where someone walks from one into the next."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gaitdyn.base.paths import as_path
from gaitdyn.sources.seams import overlap_of
from gaitdyn.sources.video import VIDEO_SUFFIXES


@dataclass(frozen=True)
class Run:
    """Videos that each continue the one before. As a path, it is the first.

    Attributes
    ----------
    overlaps : tuple of int
        For each file, how many of its first frames the one before has shown.
    """

    files: tuple[Path, ...]
    overlaps: tuple[int, ...]

    def __fspath__(self) -> str:
        return os.fspath(self.files[0])

    def __str__(self) -> str:
        return os.fspath(self)


#: One recording on disk.
Clip = Path | Run


def as_clip(source: object) -> Clip:
    """`as_path`, but a run stays whole."""
    return source if isinstance(source, Run) else as_path(source)


def is_video(path: Path) -> bool:
    """Whether a file is named like one."""
    return path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()


def runs_of(videos: Iterable[Path]) -> Iterator[Run]:
    """In the order of the numbers in their names. A video that stands alone is a run of one."""
    files: list[Path] = []
    overlaps: list[int] = []
    for video in sorted(videos, key=_by_numbers):
        overlap = overlap_of(files[-1], video) if files else 0
        if overlap is None:
            yield Run(tuple(files), tuple(overlaps))
            files.clear()
            overlaps.clear()
        files.append(video)
        overlaps.append(overlap or 0)
    if files:
        yield Run(tuple(files), tuple(overlaps))


def with_runs(paths: list[Path]) -> list[Clip]:
    """One folder's recordings, with each run of several videos in the place of its first."""
    runs = [run for run in runs_of(filter(is_video, paths)) if len(run.files) > 1]
    by_first = {run.files[0]: run for run in runs}
    joined = {file for run in runs for file in run.files[1:]}
    return [by_first.get(path, path) for path in paths if path not in joined]


def _by_numbers(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name)
