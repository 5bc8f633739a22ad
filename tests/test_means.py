import numpy as np
import pytest

from gaitdyn import InputError
from gaitdyn.evaluation import Protocol, Rate, Report, Result, to_json, to_table


def result(cameras, places):
    """Probes of the first of four people, who ranks at these places."""
    scores = np.array([[4.5 - place, 3, 2, 1] for place in places])
    return Result(
        method="m",
        cameras=cameras,
        probes="coat",
        walks=[("a", str(number)) for number in range(len(places))],
        people=list("abcd"),
        scores=scores,
        chances=np.zeros(len(places)),
        stranger_chances=np.zeros(0),
        probe_s=0.001,
        probe_cameras=cameras,
    )


def test_views_are_counted_together_and_rigs_apart():
    results = [result("000", [1, 2, 4]), result("090", [1]), result("000+090", [2])]
    report = Report(Protocol("own", ("1",), {"coat": ("2",)}), results, {})
    views = report.mean("m", "coat")
    assert views.rank() == Rate(2, 4)
    assert views.map_percent == pytest.approx(100 * (1 + 1 / 2 + 1 / 4 + 1) / 4)
    assert report.mean("m", "coat", cameras_per_rig=2).rank() == Rate(0, 1)
    assert [each["rank1_hits"] for each in to_json(report)["means"]] == [2, 0]
    assert "50.0 (2/4)" in to_table(report).split("Over all views")[1]
    with pytest.raises(InputError, match="no such results"):
        report.mean("m", "bag")
