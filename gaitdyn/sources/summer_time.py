"""Local times that run on evenly, although the clocks were put forward or back among them."""

import re
from datetime import UTC, datetime

import numpy as np

from gaitdyn.base.arrays import AnyArray

#: The names of time zones that change with the season.
ZONE = re.compile(r"(?<![A-Z])(?:[CEW]ES?T|GMT|BST|(?:[ACEMNP]|A[CEK]|NZ)[SD]T)(?![A-Z])")

_HOUR_S = 3600

# Clocks are changed on the hour, at night, around a weekend in spring or autumn.
_HOURS = 22, 23, 0, 1, 2, 3, 4
_WEEKDAYS = 3, 4, 5, 6
_MONTHS = 3, 4, 9, 10, 11


def without_clock_change(seconds: AnyArray, are_dated: bool) -> AnyArray:
    """Whole seconds since a midnight, or since 1970 if they are dated.

    A change shows only if the pictures run right up to it, and go on right after it.

    Examples
    --------
    >>> forward = np.array([7198, 7199, 10800])  # 01:59:58, 01:59:59, 03:00:00
    >>> without_clock_change(forward, are_dated=False).tolist()
    [7198, 7199, 7200]
    >>> back = np.array([10798, 10799, 7200])  # 02:59:58, 02:59:59, 02:00:00
    >>> without_clock_change(back, are_dated=False).tolist()
    [10798, 10799, 10800]
    """
    taken = set(seconds.tolist())
    for last in sorted(second for second in taken if (second + 1) % _HOUR_S == 0):
        hour = last + 1
        if hour in taken or not _may_change(hour, are_dated):
            continue
        is_skipped = not ((hour <= seconds) & (seconds < hour + _HOUR_S)).any()
        if is_skipped and hour + _HOUR_S in taken:
            return np.where(seconds > last, seconds - _HOUR_S, seconds)
        again = hour - _HOUR_S
        if again in taken and again - 1 not in taken:
            return _with_hour_repeated(seconds, again)
    return seconds


def _may_change(second: int, is_dated: bool) -> bool:
    time = datetime.fromtimestamp(second, UTC)
    is_season = time.weekday() in _WEEKDAYS and time.month in _MONTHS
    return time.hour in _HOURS and (is_season or not is_dated)


def _with_hour_repeated(seconds: AnyArray, start: int) -> AnyArray:
    """The hour's early pictures are from its second round, up to the longest pause."""
    end = start + _HOUR_S
    within = np.unique(seconds[(start <= seconds) & (seconds < end)])
    pauses = np.diff(within)
    if pauses.max() == 1:
        return seconds  # an ordinary hour, recorded whole
    is_second_round = (start <= seconds) & (seconds <= within[pauses.argmax()])
    return np.where(is_second_round | (seconds >= end), seconds + _HOUR_S, seconds)
