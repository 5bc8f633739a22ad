"""Several passages, or a rig's cameras, get one answer only if they show one person."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from walkers import NAMES, gallery_of, masks, rig_walk, silhouettes, walk

from gaitdyn import Gallery, InputError, Walk, read_walks
from gaitdyn.sources.passage_files import read_facts


@pytest.fixture(scope="module")
def gallery():
    return gallery_of(4)


@pytest.fixture(scope="module")
def rig():
    return gallery_of(4, make=rig_walk)


def test_two_passages_weigh_more_than_either(gallery):
    passages = [walk(2, take=take, coat=True) for take in (5, 6)]
    alone = [each.false_name_chance for each in gallery.identify_all(passages)]
    found = gallery.identify_together(passages)
    assert found.name == "Chen"
    assert found.false_name_chance < np.sqrt(np.prod(alone))


def test_strangers_keep_to_the_rate(gallery):
    pairs = ([walk(p, take=1), walk(p, take=2)] for p in range(10, 36))
    assert sum(gallery.identify_together(pair).name is not None for pair in pairs) <= 1


def test_a_passage_given_twice_counts_once(gallery):
    again = Walk.from_masks(masks(10))
    assert gallery.identify_together([walk(10), again]) == gallery.identify(walk(10))


@pytest.mark.parametrize("method", ["fused", "gei"])
@pytest.mark.parametrize("other", [1, 12])
def test_passages_of_two_people_get_no_name(gallery, other, method):
    found = gallery.identify_together([walk(0), walk(0, take=5), walk(other)], method)
    assert found.name is None
    assert "different people" in found.reason


def test_one_person_from_a_slightly_other_view_is_not_two(gallery, rig):
    for person, name in enumerate(NAMES[:4]):
        passages = [walk(person, take=5), walk(person, take=6), walk(person, 72, take=7)]
        assert gallery.identify_together(passages).name == name
        assert rig.identify(rig_walk(person, (72, 0), take=5)).name == name


def test_a_passage_that_could_not_be_compared_is_not_kept_under_the_name(run):
    gallery_of(3, "p.gait")
    np.save("a.npy", masks(0, take=5))
    np.save("b.npy", masks(1, 0, take=5))
    done = run("identify", "p.gait", "a.npy", "b.npy", "--together", "--keep", "kept")
    assert done.stdout.startswith("Ada  (2 passages together; 1 could not be compared)")
    kept = map(read_facts, Path("kept").rglob("*.passage"))
    assert {facts.source: facts.name for facts in kept} == {"a.npy": "Ada", "b.npy": None}


def test_a_passage_from_an_unknown_view_neither_helps_nor_hurts(gallery):
    assert gallery.identify_together([walk(1), walk(1, 0)]) == gallery.identify(walk(1))
    assert "another view" in gallery.identify_together([walk(1, 0), walk(1, 0, take=2)]).reason


def test_passages_with_other_shortlists_and_cameras_are_compared_with_the_same_people():
    gallery = Gallery(shortlist=1)
    gallery.enroll_all({NAMES[p]: [rig_walk(p, take=1), rig_walk(p, take=2)] for p in range(5)})
    side, front = Walk({"side": silhouettes(3)}), Walk({"front": silhouettes(3, 0)})
    found = gallery.identify_together([side, front])
    assert found.name == "Dara"
    assert found.cameras == ("side", "front")
    other = Walk({"front": silhouettes(4, 0)})
    assert "different people" in gallery.identify_together([side, other]).reason


@pytest.mark.parametrize("walks", [[], "walk.npy", [None], [walk(0)] * 1001])
def test_what_is_no_few_walks_is_refused(gallery, walks):
    with pytest.raises(InputError):
        gallery.identify_together(walks)


def test_a_rig_that_shows_two_people_names_neither(rig):
    for first, second in (0, 1), (1, 2), (3, 0):
        mixed = Walk({"side": silhouettes(first), "front": silhouettes(second, 0)})
        found = rig.identify(mixed)
        assert found.name is None
        assert "different people" in found.reason
        assert not rig.verify(NAMES[first], mixed)


def test_a_stranger_seldom_gets_the_name_of_a_member_on_the_other_camera(rig):
    pairs = ({"side": silhouettes(p % 4), "front": silhouettes(p, 0)} for p in range(10, 30))
    assert sum(rig.identify(Walk(views)).name is not None for views in pairs) <= 4


def test_the_command_gives_one_answer_and_keeps_each_passage_under_it(run):
    gallery_of(3, "p.gait")
    for name, person, take in ("a", 0, 5), ("b", 0, 6), ("c", 1, 5):
        np.save(f"{name}.npy", masks(person, take=take))
    done = run("identify", "p.gait", "a.npy", "b.npy", "--together")
    assert done.stdout.startswith("Ada  (2 passages together)\n")
    named = run("identify", "p.gait", "door=a.npy", "door=b.npy", "--together")
    assert named.stdout == done.stdout
    words = "identify", "p.gait", "a.npy", "c.npy", "--together", "--json", "--keep", "kept"
    (answer,) = json.loads(run(*words).stdout)
    assert answer["name"] is None
    assert "different people" in answer["reason"]
    assert [each["source"] for each in answer["passages"]] == ["a.npy", "c.npy"]
    assert [len(read_walks(Path(each["kept"]))) for each in answer["passages"]] == [1, 1]


@pytest.mark.parametrize(("enrolled", "probed"), [("person", "scene"), ("scene", "person")])
def test_a_name_that_may_be_lost_to_the_segmenter_says_so(enrolled, probed):
    gallery = gallery_of(2, make=lambda p, take: replace(walk(p, take=take), segmenter=enrolled))
    assert gallery.identify(replace(walk(0), segmenter=probed)).name == "Ada"
    stranger = replace(walk(11), segmenter=probed)
    assert f"with the segmenter {enrolled}" in gallery.identify(stranger).reason
    assert f"with the segmenter {enrolled}" in gallery.verify("Ada", stranger).reason
    alike = replace(stranger, segmenter=enrolled)
    assert "segmenter" not in gallery.identify(alike).reason
    gallery.enroll_all({NAMES[p]: replace(walk(p, take=3), segmenter=probed) for p in range(2)})
    assert "segmenter" not in gallery.identify(stranger).reason
