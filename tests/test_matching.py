"""The pipeline takes one path whatever the parameters, and its decision needs no scale."""

from dataclasses import dataclass

import cv2
import numpy as np
import pytest
from walkers import NAMES, gallery_of, masks, rig_walk, silhouettes, walk

from gaitdyn import Gallery, Walk, evaluate, train_background
from gaitdyn.dynamics import ShapeDynamics
from gaitdyn.ehi import EhiBands
from gaitdyn.evaluation import Corpus, Key, Protocol
from gaitdyn.matching.fused import Fused
from gaitdyn.nn import AdamW
from gaitdyn.shape import ShapeLearner

VARIANTS = [
    ShapeDynamics(centres=63),
    ShapeDynamics(axes=(50, 30), shapes=ShapeLearner(axes=20)),
    EhiBands(ShapeLearner(axes=40)),
    Fused(dynamics_share=0.5),
]


@pytest.fixture(scope="module")
def background():
    others = {str(p): [walk(p, view, frames=40) for view in (54, 90)] for p in (100, 101)}
    return train_background(others, steps=3)


@pytest.mark.parametrize("method", VARIANTS)
def test_a_method_with_other_parameters_takes_the_same_path(method, background):
    gallery = Gallery(background=background, shortlist=3)
    gallery.enroll_all({NAMES[p]: [walk(p, take=1), walk(p, take=2)] for p in range(5)})
    assert [gallery.identify(walk(p, take=3), method).name for p in range(5)] == NAMES[:5]
    across = gallery.identify(Walk({"elsewhere": silhouettes(1, 18)}), method).ranking
    assert len({each.score for each in across}) == len(across) < 5


@pytest.mark.parametrize("method", VARIANTS)
def test_a_gallery_scores_as_the_method_does_alone(method):
    alone = method.fit([[walk(p, take=1), walk(p, take=2)] for p in range(3)]).score(walk(1))
    ranking = sorted(gallery_of(3).identify(walk(1), method).ranking, key=lambda each: each.name)
    np.testing.assert_allclose([each.score for each in ranking], alone, atol=1e-6)


def test_a_methods_name_does_not_choose_its_path(background):
    @dataclass(frozen=True)
    class Renamed(ShapeDynamics):
        name = "mine"

    gallery = gallery_of(3)
    gallery.background = background
    found = [gallery.identify(walk(1, 54), method) for method in (Renamed(), "shape-dynamics")]
    assert found[0].ranking == found[1].ranking


def test_identifying_another_view_trains_no_network(monkeypatch):
    monkeypatch.setattr(AdamW, "update", lambda *given: pytest.fail("a network was trained"))
    found = gallery_of(3, make=rig_walk).identify(rig_walk(1, (135, 45)))
    assert found.ranking[0].name == "Ben"


def test_evaluate_gives_a_gallerys_scores_and_chances_for_a_rig():
    corpus = Corpus()
    for person in 0, 1, 2, 10:
        for take in range(3):
            for camera, view in rig_walk(person, take=take).views.items():
                corpus.add(Key(str(person), str(take), camera), view)
    rules = Protocol("rig", ("1", "2"), {"new": ("0",)}, strangers=("10",))
    (result,) = evaluate(corpus, rules, cameras=["front+side"], jobs=1).results
    gallery = gallery_of(3, make=rig_walk)
    found = [gallery.identify(rig_walk(person, take=0)) for person in (0, 1, 2, 10)]
    np.testing.assert_allclose(result.scores.max(axis=1), [f.ranking[0].score for f in found[:3]])
    np.testing.assert_allclose(
        [*result.chances, *result.stranger_chances], [f.false_name_chance for f in found], 1e-4
    )


def changed(change):
    return lambda person, **options: Walk.from_masks(list(map(change, masks(person, **options))))


blurred = changed(lambda mask: cv2.GaussianBlur(mask, (0, 0), 3.5))
small = changed(lambda mask: cv2.resize(mask, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA))
narrow = changed(lambda mask: cv2.resize(mask, None, fx=0.85, fy=1, interpolation=cv2.INTER_AREA))


def head_on(person, **options):
    return walk(person, 0, **options)


@pytest.mark.parametrize("make", [blurred, small, head_on])
def test_a_lone_member_keeps_their_name_to_themselves_on_poor_masks(make):
    strangers, named = [make(person) for person in range(10, 35)], 0
    for member in range(4):
        gallery = Gallery()
        gallery.enroll("Ada", [make(member, take=take) for take in (1, 2)])
        assert gallery.identify(make(member, take=3)).name == "Ada"
        named += sum(gallery.identify(each).name is not None for each in strangers)
    assert named <= 2


def test_a_member_from_another_camera_lends_no_name_to_its_strangers():
    gallery = gallery_of(6, make=lambda p, take: (walk if p else narrow)(p, take=take))
    assert gallery.identify(narrow(0, take=3)).name == "Ada"
    assert sum(gallery.identify(narrow(p)).name is not None for p in range(10, 50)) <= 1


@pytest.mark.parametrize(("outfit", "least_named"), [("bag", 4), ("coat", 5)])
def test_members_are_named_and_verified_in_other_outfits(outfit, least_named):
    gallery = gallery_of(6, takes=(1, 2, 3))
    probes = [walk(person, **{outfit: True}) for person in range(6)]
    found = [gallery.identify(probe) for probe in probes]
    assert [each.ranking[0].name for each in found] == NAMES
    answers = [each.name for each in found]
    assert sum(name == own for name, own in zip(answers, NAMES, strict=True)) >= least_named
    assert list(map(bool, map(gallery.verify, NAMES, probes))) == list(map(bool, answers))


def test_a_second_camera_on_the_same_view_adds_no_confidence():
    def twice(person, take):
        return Walk(dict.fromkeys("ab", silhouettes(person, take=take)))

    one = gallery_of(3).identify(walk(10, take=3)).false_name_chance
    assert gallery_of(3, make=twice).identify(twice(10, 3)).false_name_chance == pytest.approx(one)
