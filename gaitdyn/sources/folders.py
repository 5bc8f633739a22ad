"""A folder of images as frames, in the order of their numbers or their times."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import TypeVar

import numpy as np

from gaitdyn.base.limits import MIN_FPS, check_mask_count
from gaitdyn.errors import InputError
from gaitdyn.sources.snapshot_times import times_in_names
from gaitdyn.sources.summer_time import ZONE

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)

_NUMBER = re.compile(r"\d{1,19}")

# More images than this under another name are a second recording, not strays.
_MOST_STRAYS = 7

File = TypeVar("File", bound=PurePath)


def is_hidden(path: PurePath) -> bool:
    """Whether a file or folder is one that systems leave lying about."""
    return path.name.startswith(".") or path.name.casefold() in ("__macosx", "@eadir")


def is_image(path: PurePath) -> bool:
    """Whether a file is named like an image."""
    return path.suffix.lower() in IMAGE_SUFFIXES and not is_hidden(path)


def playlist_among(entries: Iterable[Path]) -> Path | None:
    """Of HLS or DASH. Its folder's other files are the parts of one recording."""
    playlists = [each for each in entries if each.suffix.lower() in (".m3u8", ".mpd")]
    # Of several, one lists the others, and has the shortest name as a rule.
    return min(playlists, key=lambda each: len(each.name), default=None)


def has_fragments(entries: Iterable[Path]) -> bool:
    """Whether there are parts of HLS or DASH that cannot be decoded alone."""
    return any(each.suffix.lower() == ".m4s" for each in entries)


def visible_entries(folder: Path) -> list[Path]:
    """A folder's files and folders, sorted, without the hidden ones."""
    try:
        return sorted(path for path in folder.iterdir() if not is_hidden(path))
    except OSError as error:
        raise InputError(f"cannot read the folder: {error.strerror}.") from error


def numbered_frames(files: Iterable[File]) -> list[tuple[int, File]]:
    """The images that form one numbered series, in order, each with its number.

    Examples
    --------
    >>> names = ["cam2_10.png", "cam2_9.PNG", "Thumbs.db", "preview.jpg"]
    >>> [number for number, _ in numbered_frames(map(PurePath, names))]
    [9, 10]
    """
    return _numbered(_series(files))


def timed_frames(files: Iterable[File], fps: float) -> list[tuple[float, File]]:
    """The images of one series with their times: those in their names, or their numbers ÷ `fps`."""
    frames = _series(files)
    if (times_s := times_in_names([file.stem for file in frames])) is not None:
        if (step_s := np.median(np.diff(np.sort(times_s)))) > 1.1 / MIN_FPS:
            raise InputError(
                f"by their names the images are {step_s:.2g} s apart, too far to show a walk."
            )
        return sorted(zip(times_s.tolist(), frames, strict=True))
    numbered = _numbered(frames)
    step = np.median(np.diff([float(number) for number, _ in numbered]) if frames[1:] else 1)
    if fps / step < MIN_FPS:
        raise InputError(
            f"frame numbers rise by {step:g}, which at {fps:g} a second is too slow to show a "
            "walk. Set fps to the count of frame numbers in one second."
        )
    return [(number / fps, file) for number, file in numbered]


def _series(files: Iterable[File]) -> list[File]:
    series: dict[str, list[File]] = defaultdict(list)
    for file in filter(is_image, files):
        series[_NUMBER.sub("0", ZONE.sub("", file.stem).casefold())].append(file)
    ranked = sorted((own for pattern, own in series.items() if "0" in pattern), key=len)
    if not ranked:
        raise InputError("it holds no numbered images, such as 001.png.")
    frames = ranked[-1]
    check_mask_count(len(frames))
    if len(ranked) > 1 and len(ranked[-2]) > _MOST_STRAYS:
        raise _two_series(frames[0], ranked[-2][0])
    return frames


def _numbered(frames: Sequence[File]) -> list[tuple[int, File]]:
    # The frame number is the field that takes the most values; the others name the recording.
    fields = [[int(digits) for digits in _NUMBER.findall(file.stem)] for file in frames]
    variety = [len(set(values)) for values in zip(*fields, strict=True)]
    counter = max(reversed(range(len(variety))), key=variety.__getitem__)
    by_number: dict[int, File] = {}
    for file, own in zip(frames, fields, strict=True):
        if by_number.setdefault(own[counter], file) != file:
            raise _two_series(by_number[own[counter]], file)
    return sorted(by_number.items())


def _two_series(one: PurePath, other: PurePath) -> InputError:
    return InputError(
        f"{one.name} and {other.name} seem to belong to different recordings. "
        "Keep each recording in a folder of its own."
    )
