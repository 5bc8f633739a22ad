"""The headline accuracy, on the data sets in GAITDYN_DATA."""

from dataclasses import replace

import pytest

from gaitdyn import Gallery, NoWalkError, Walk, evaluate, read_walks
from gaitdyn.evaluation import Protocol, Rate, Result, read_corpus
from gaitdyn.evaluation.across import train_on
from gaitdyn.gallery.different_people import different_people

SETS = "normal", "bag", "coat"


@pytest.fixture(scope="module")
def casia_b(real_data):
    return read_corpus(real_data / "casia-b", cameras=["090"])[0]


def test_casia_b_from_the_side(casia_b):
    floors = {
        "width-dynamics": (82, 0, 0),
        "ehi-anfis": (97, 35, 45),
        "shape-dynamics": (98, 93, 92),
        "fused": (99, 98, 94),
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
    assert result.rank().percent >= 90


def test_strangers_on_casia_b(casia_b):
    report = evaluate(casia_b, "casia-b-strangers")
    for probes, floor in zip(SETS, (96, 88, 84), strict=True):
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


def spans(path, **options):
    try:
        return [(walk.start_s, walk.end_s) for walk in read_walks(path, **options)]
    except NoWalkError:
        return []


@pytest.mark.parametrize(
    ("name", "count", "least_s"),
    [
        ("dark-stage-2", 1, 3),
        ("low-feet", 1, 2),
        ("lawn-left", 1, 3),
        ("lawn-right", 1, 3),
        ("promenade", 1, 0.8),
        ("high-camera-two", 2, 3.5),
    ],
)
def test_the_person_model_on_colour_video(real_data, person_model, name, count, least_s):
    found = spans(real_data / f"colour/{name}.mp4", segmenter="person")
    assert len(found) == count
    assert sum(end_s - start_s for start_s, end_s in found) > least_s


def test_the_scene_model_keeps_low_feet_and_refuses_rubbish(real_data):
    clips = "low-feet", "dark-stage-1", "standing", "treadmill"
    assert [len(spans(real_data / f"colour/{name}.mp4")) for name in clips] == [1, 0, 0, 0]


def test_circling_walkers_are_told_apart(real_data, person_model):
    def walks(person, take):
        folder = real_data / f"colour/circles/{person}/take-{take}"
        return read_walks({c: folder / f"camera-{c}.mp4" for c in "13"}, segmenter="person")

    gallery = Gallery()
    gallery.enroll_all({person: walks(person, 1) for person in ("s09", "s11")})
    probes = walks("s09", 2)
    assert [walk.cameras for walk in probes] == [("1", "3")] * 2
    assert [gallery.identify(walk).ranking[0].name for walk in probes] == ["s09"] * 2


def test_going_and_coming_are_seldom_taken_for_two_people(real_data):
    people = [path for path in sorted((real_data / "casia-a").iterdir()) if path.is_dir()]
    walks = {p.name: [read_walks(p / f"90_{way}")[0] for way in (1, 2)] for p in people}
    assert sum(bool(Gallery().doubts({name: own})) for name, own in walks.items()) <= 1


def test_no_person_of_casia_a_is_refused_as_several(real_data):
    corpus, _ = read_corpus(real_data / "casia-a")
    people = {key.person: [] for key in corpus}
    for key in corpus.packed:
        people[key.person].append(Walk({"": corpus.walk(*key[:2], [key.camera]).views[key.camera]}))
    assert [name for name, own in people.items() if different_people(own)] == []


def test_labels_from_other_days_on_kth(real_data):
    corpus, _ = read_corpus(real_data / "kth", people="01-05")

    def named(gallery, day):
        probes = [key for key in corpus.packed if key.walk in (f"{day}-3", f"{day}-4")]
        found = gallery.identify_all([corpus.walk(*key[:2], [""]) for key in probes])
        return sum(each.name == key.person for each, key in zip(found, probes, strict=True))

    gallery, first_day = Gallery(), []
    for day in "d1", "d3", "d4":
        people = {key.person: [] for key in corpus if key.walk == f"{day}-1"}
        for person, walks in people.items():
            walks += filter(None, (corpus.walk(person, f"{day}-{n}", [""]) for n in (1, 2)))
        gallery.enroll_all(people, check=False)
        assert named(gallery, day) >= 6
        first_day.append(named(gallery, "d1"))
    assert min(first_day) >= first_day[0] - 1 >= 8
