"""Snapshots that are named by the local time keep their pace when the clocks are changed."""

from datetime import UTC, datetime, timedelta, timezone
from pathlib import PurePath

import numpy as np
import pytest

from gaitdyn.sources.folders import timed_frames

WINTER = timezone(timedelta(hours=1), "CET")
SUMMER = timezone(timedelta(hours=2), "CEST")
SPRING = datetime(2024, 3, 31, 1, tzinfo=UTC), WINTER, SUMMER
AUTUMN = datetime(2024, 10, 27, 1, tzinfo=UTC), SUMMER, WINTER

FORMS = {
    "milliseconds": lambda time, number: f"{time:%Y%m%d_%H%M%S_%f}"[:-3],
    "time of day": lambda time, number: f"{time:%H-%M-%S.%f}",
    "frame in the second": lambda time, number: f"{time:%Y%m%d%H%M%S}-{number % 25:02}",
    "running number": lambda time, number: f"{time:%Y%m%d_%H%M%S}_{number:04}",
    "zone": lambda time, number: f"{time:%Y-%m-%d_%H-%M-%S.%f_%Z}",
    "offset": lambda time, number: f"{time:%Y-%m-%dT%H%M%S.%f%z}",
}


def snapshots(change, before, after, form=FORMS["milliseconds"]):
    times = [change + timedelta(seconds=number / 25 - 2) for number in range(100)]
    local = [time.astimezone(before if time < change else after) for time in times]
    return [PurePath(f"{form(time, number)}.jpg") for number, time in enumerate(local)]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("season", [SPRING, AUTUMN], ids=["spring", "autumn"])
def test_the_frames_keep_their_order_and_their_pace(season, form):
    files = snapshots(*season, FORMS[form])
    times_s, ordered = zip(*timed_frames(sorted(files), 25), strict=True)
    assert list(ordered) == files
    np.testing.assert_allclose(np.diff(times_s), 0.04, atol=1e-6)


@pytest.mark.parametrize("shift", [timedelta(hours=12), timedelta(days=100)])
def test_an_hours_pause_by_day_or_in_july_is_a_pause(shift):
    files = snapshots(SPRING[0] + shift, WINTER, SUMMER)
    times_s = [time_s for time_s, _ in timed_frames(files, 25)]
    assert times_s[50] - times_s[49] == pytest.approx(3600.04)
