"""The headline accuracy, on the data sets in GAITDYN_DATA."""

from dataclasses import replace

import pytest

from gaitdyn import evaluate
from gaitdyn.evaluation import Protocol, Rate, Result, read_corpus
from gaitdyn.evaluation.across import train_on

SETS = "normal", "bag", "coat"


@pytest.fixture(scope="module")
def casia_b(real_data):
    return read_corpus(real_data / "casia-b", cameras=["090"])[0]


def test_casia_b_from_the_side(casia_b):
    floors = {
        "width-dynamics": (82, 0, 0),
        "ehi-anfis": (97, 35, 45),
        "shape-dynamics": (98, 93, 83),
        "fused": (99, 98, 90),
    }
    report = evaluate(casia_b, "casia-b-views", list(floors))
    for method, least in floors.items():
        for probes, floor in zip(SETS, least, strict=True):
            rate = report.result(method, 90, probes).rank()
            assert (rate.total, rate.percent >= floor) == (248, True), f"{method}, {probes}: {rate}"


def test_the_synthesized_silhouette_on_casia_b(real_data):
    rules = Protocol.load("casia-b-pairs")
    rules = replace(rules, probes={"normal": rules.probes["normal"]})
    (result,) = evaluate(real_data / "casia-b", rules, "width-dynamics", cameras="36+126").results
    assert result.rank().percent >= 80


def test_strangers_on_casia_b(casia_b):
    report = evaluate(casia_b, "casia-b-strangers")
    for probes, floor in zip(SETS, (94, 85, 70), strict=True):
        result = report.result("fused", 90, probes)
        assert result.named().percent >= floor
        assert result.strangers_named().percent <= 2


def test_a_member_with_one_short_walk_lends_nobody_anothers_name(casia_b):
    rules = replace(Protocol.load("casia-b-strangers"), people=("004-006",), strangers=("007-124",))
    assert evaluate(casia_b, rules).result("fused", 90, "normal").strangers_named().percent <= 1


def test_a_small_background_carries_people_across_views(real_data):
    rules = replace(
        Protocol.load("casia-b-cross-view"),
        background=("001-036",),
        people=("075-094",),
        strangers=("095-124",),
        probes={"normal": ("nm-05", "nm-06"), "other": ("bg-*", "cl-*")},
    )
    corpus, rules = read_corpus(real_data / "casia-b", rules, cameras=["036", "090"])
    report = evaluate(corpus, rules, background=train_on(corpus, rules, steps=120))
    assert report.crossed("fused", "normal").percent >= 80
    assert Rate.pooled(map(Result.strangers_named, report.across)).percent <= 2


def test_raw_masks_of_casia_a(real_data):
    report = evaluate(real_data / "casia-a", methods=["shape-dynamics", "fused"])
    assert len(report.results) == 6
    for each in report.results:
        assert each.rank().percent >= {"shape-dynamics": 90, "fused": 97}[each.method]
