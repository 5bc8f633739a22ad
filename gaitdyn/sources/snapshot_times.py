"""The times of snapshots, where their names give them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from statistics import median_low

import numpy as np

from gaitdyn.base.arrays import FloatArray
from gaitdyn.sources.summer_time import without_clock_change

_DATE = r"((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)\D{0,4}(\d\d)\D?(\d\d)\D?(\d\d)"
_CLOCK = r"([0-2]\d)[-_:.h]([0-5]\d)[-_:.m]([0-5]\d)"
_UNIX = r"([12]\d{9})"

# Each form of time is followed by the fraction of the second.
_FORMS = [re.compile(rf"(?<!\d){form}(\D?)(\d{{0,9}})(?!\d)") for form in (_DATE, _UNIX, _CLOCK)]

_DAY_S = 86_400

# Even at 100 frames a second, milliseconds rise by this much.
_LEAST_TICKS = 10


def times_in_names(names: Sequence[str]) -> FloatArray | None:
    """Seconds since the earliest, or None unless every name holds a time of its own.

    Examples
    --------
    >>> times_in_names(["20241001_100059_960", "20241001_100100_004"]).tolist()
    [0.0, 0.044]
    >>> times_in_names(["cam-1727776859.1", "cam-1727776858.85"]).tolist()
    [0.25, 0.0]
    """
    if _are_counted(names):
        return None
    for form in _FORMS:
        found = [match.groups() for name in names if (match := form.search(name))]
        if len(found) == len(names) and (times_s := _times_s(found)) is not None:
            return times_s
    return None


def _are_counted(names: Sequence[str]) -> bool:
    """Whether only the last number changes, and by little. Such names may look like times."""
    parts = [re.fullmatch(r"(.*?)(\d{1,19})\D*", name, re.DOTALL) for name in names]
    if len({part and part[1] for part in parts}) > 1:
        return False
    numbers = sorted(int(part[2]) for part in parts if part)
    return len(numbers) < 2 or median_low(b - a for a, b in pairwise(numbers)) < _LEAST_TICKS


def _times_s(found: Sequence[Sequence[str]]) -> FloatArray | None:
    try:
        seconds = np.array([_whole_seconds(list(map(int, each[:-2]))) for each in found])
    except ValueError:
        return None
    if not np.ptp(seconds):
        return None  # the time is the recording's, and the number the frame's
    # A time of day starts again at midnight.
    if len(found[0]) == 5 and np.ptp(seconds) > _DAY_S / 2:
        seconds = np.where(seconds < _DAY_S / 2, seconds + _DAY_S, seconds)
    if len(found[0]) > 3:  # Unix time knows no summer
        seconds = without_clock_change(seconds, are_dated=len(found[0]) == 8)
    digits = [each[-1] for each in found]
    counts = np.array([int(each or 0) for each in digits])
    steps = np.diff(counts[np.lexsort([counts, seconds])])
    if len(steps) and np.median(steps) == 1 and found[0][-2] != ".":
        if steps.min() > 0:
            return None  # a count that never starts again is the frame's number
        parts = (counts - counts.min()) / (np.ptp(counts) + 1)
    elif found[0][-2] == ".":
        parts = np.array([float(f"0.{each}0") for each in digits])
    else:
        parts = counts / 10 ** max(map(len, digits))
    times_s = seconds - seconds.min() + parts
    times_s = (times_s - times_s.min()).round(6)
    return times_s if len(np.unique(times_s)) == len(found) else None


def _whole_seconds(fields: Sequence[int]) -> int:
    if len(fields) == 6:
        return int(datetime(*fields, tzinfo=UTC).timestamp())  # type: ignore[misc, arg-type]
    return sum(value * 60**place for place, value in enumerate(reversed(fields)))
