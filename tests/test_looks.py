"""A person has several looks under one name, and a right label costs no names."""

import json
import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest
from walkers import NAMES, gallery_of, masks, rig_walk, walk

from gaitdyn import Gallery, GalleryError, Walk
from gaitdyn.matching.population import in_use
from gaitdyn.plots import draw_explanation
from gaitdyn.shape.looks import MOST_LOOKS


def elsewhere(person, take, width=0.8):
    """Through another lens, in a coat."""
    frames = masks(person, take=take, coat=True)
    return Walk.from_masks([cv2.resize(mask, None, fx=width, fy=1) for mask in frames])


@pytest.fixture(scope="module")
def labelled():
    gallery = gallery_of(4, takes=(1, 2, 3))
    new = {NAMES[p]: [elsewhere(p, 1), elsewhere(p, 2)] for p in range(4)}
    gallery.enroll_all(new, check=False)
    return gallery


def test_no_look_mixes_two_outfits(labelled):
    first_day = {each.id for each in labelled.walks("Ada")[:3]}
    looks = [set(look.walks) for look in labelled.looks("Ada")]
    assert sorted(id for look in looks for id in look) == [w.id for w in labelled.walks("Ada")]
    assert all(look <= first_day or not look & first_day for look in looks)


def test_labels_from_another_day_gain_its_names_and_cost_none(labelled):
    before = gallery_of(4, takes=(1, 2, 3))
    assert [before.identify(elsewhere(p, 5)).name for p in range(4)] != NAMES[:4]
    for make in elsewhere, lambda person, take: walk(person, take=take):
        assert [labelled.identify(make(p, 5)).name for p in range(4)] == NAMES[:4]
        assert sum(labelled.identify(make(p, 5)).name is not None for p in range(10, 30)) <= 1


def test_one_label_counts_beside_many_of_another_look():
    gallery = gallery_of(3)
    gallery.enroll("Ada", [walk(0, take=take, frames=50) for take in range(3, 23)])
    assert gallery.identify(elsewhere(0, 5, 0.7)).name is None
    gallery.enroll_all({"Ada": elsewhere(0, 1, 0.7)}, check=False)
    assert gallery.identify(elsewhere(0, 5, 0.7)).name == "Ada"


def test_looks_and_their_storage_are_bounded(tmp_path):
    gallery = gallery_of(2, tmp_path / "p.gait", takes=(1,))
    widths = np.geomspace(0.5, 1.4, MOST_LOOKS + 3)
    gallery.enroll_all({"Ada": [elsewhere(0, 1, width) for width in widths]}, check=False)
    assert len(gallery.looks("Ada")) == MOST_LOOKS
    with closing(sqlite3.connect(gallery.path)) as sql:
        query = "SELECT length(template) + length(networks) FROM parts ORDER BY 1"
        (one_look,), (most_looks,) = sql.execute(query)
    assert one_look < 50_000
    assert most_looks - one_look < 12_000 * MOST_LOOKS


def test_a_year_of_labels_is_sampled_from_its_first_to_its_last():
    chosen = in_use(range(1000))
    assert len(chosen) == len(set(chosen)) == 96
    assert chosen[0] == 0
    assert chosen[-48:] == list(range(952, 1000))
    assert in_use(range(96)) == list(range(96))


def test_walks_past_the_sample_are_counted_so_that_nobody_is_fitted_twice(tmp_path):
    gallery = gallery_of(2, tmp_path / "p.gait")
    view = walk(0, frames=130, treadmill=True).views[""]
    pieces = [Walk({"": view.cut(slice(start, start + 30))}) for start in range(100)]
    gallery.enroll_all({"Ada": pieces}, check=False)
    assert sum(len(look.walks) for look in gallery.looks("Ada")) == 96
    before = gallery.path.read_bytes()
    assert Gallery(gallery.path).identify(walk(0)).name == "Ada"
    assert gallery.path.read_bytes() == before


def test_each_camera_has_its_own_looks():
    gallery = gallery_of(2, takes=(1,), make=rig_walk)
    assert [(look.camera, look.walks) for look in gallery.looks("Ben")] == [
        ("front", (2,)),
        ("side", (2,)),
    ]
    with pytest.raises(GalleryError, match="nobody called"):
        gallery.looks("Eve")


def test_an_explanation_shows_the_look_that_matched(labelled):
    explanation = labelled.explain(elsewhere(1, 5))
    nearest = max(explanation.looks, key=lambda look: look.score)
    assert set(nearest.walks) <= {each.id for each in labelled.walks("Ben")[3:]}
    titles = [part.get_suptitle() for part in draw_explanation(explanation).subfigs]
    assert titles[-1].startswith("Looks of Ben")


def test_the_commands_show_looks(run):
    gallery = gallery_of(2, "p.gait", takes=(1,))
    gallery.enroll_all({"Ada": elsewhere(0, 1)}, check=False)
    lines = run("list", "p.gait", "Ada").stdout.splitlines()
    assert lines[-2:] == ["Look 1: walk 1", "Look 2: walk 3"]
    listed = json.loads(run("list", "p.gait", "Ada", "--json").stdout)
    assert [each["looks"] for each in listed] == [[1], [2]]
    np.save("ada.npy", masks(0))
    assert "Look 2: walk 3  score 0." in run("explain", "p.gait", "ada.npy").stdout


def test_check_takes_a_new_day_for_right():
    gallery = gallery_of(4, takes=(1, 2, 3))
    new = {NAMES[p]: [elsewhere(p, take, 0.85) for take in (1, 2)] for p in range(4)}
    gallery.enroll_all(new, check=False)
    assert not any(each.wrong for each in gallery.check().walks)


@pytest.mark.parametrize("takes", [(1, 2), (1, 2, 3, 4)])
def test_check_finds_two_passages_under_another_member(takes):
    gallery = gallery_of(4, takes=takes)
    strays = [walk(1, take=take, bag=True) for take in (7, 8)]
    gallery.enroll_all({"Ada": strays}, check=False)
    found = gallery.check()
    wrong = [(each.id, each.belongs_to) for each in found.walks if each.wrong]
    assert wrong == [(each.id, "Ben") for each in gallery.walks("Ada")[-2:]]
    assert found.pairs == []


def test_three_people_under_one_name_are_doubted_and_found():
    walks = [rig_walk(person, take=take) for person in range(3) for take in (1, 2)]
    gallery = Gallery()
    assert "several people" in gallery.doubts({"Eve": walks})["Eve"]
    assert "several people" in gallery.doubts({"Eve": walks[::2]})["Eve"]
    gallery.enroll_all({"Eve": walks}, check=False)
    assert [each.wrong for each in gallery.check().walks if each.wrong] == [
        "it is unlike Eve's other walks"
    ] * 4
