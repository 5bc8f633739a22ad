import json

import numpy as np
import pytest
from walkers import EVERY_METHOD, NAMES, gallery_of, masks, silhouettes, walk

from gaitdyn import GaitWarning, Gallery, GalleryError, InputError, evaluate
from gaitdyn.evaluation import Corpus, Key, Protocol

STRANGERS = range(10, 30)


@pytest.fixture(scope="module")
def gallery():
    return gallery_of(3, takes=(1, 2, 3))


@pytest.mark.parametrize("people", [1, 2, 6])
def test_members_are_named_and_strangers_are_not(people):
    known = gallery_of(people, takes=(1, 2, 3))
    assert [known.identify(walk(person)).name for person in range(people)] == NAMES[:people]
    assert sum(known.identify(walk(person)).name is not None for person in STRANGERS) <= 1


@pytest.mark.parametrize("method", EVERY_METHOD.values(), ids=EVERY_METHOD)
def test_every_method_can_say_unknown(gallery, method):
    assert gallery.identify(walk(1), method).name == "Ben"
    found = gallery.identify(walk(10), method)
    assert (found.name, found.reason, len(found.ranking)) == (
        None,
        "nobody enrolled is alike enough",
        3,
    )


def test_the_rate_is_the_threshold_on_the_chance(gallery):
    chance = gallery.identify(walk(0)).false_name_chance
    assert gallery.identify(walk(0), false_name_rate=1.01 * chance).name == "Ada"
    assert gallery.identify(walk(0), false_name_rate=0.99 * chance).name is None
    assert gallery.identify(walk(10), false_name_rate=1).name in NAMES


@pytest.mark.parametrize("rate", [0, 5, np.nan, "1%"])
def test_a_rate_must_be_a_share(rate):
    with pytest.raises(InputError, match="false-name rate"):
        Gallery(false_name_rate=rate)


def test_verify(gallery):
    assert [gallery.verify("Ada", walk(person)).accepted for person in (0, 1, 10)] == [
        True,
        False,
        False,
    ]
    assert not gallery.verify("Ada", walk(1), false_name_rate=1)
    with pytest.raises(GalleryError, match="nobody called"):
        gallery.verify("Eve", walk(0))


def test_the_exit_status_of_verify(run):
    gallery_of(2, "p.gait")
    np.save("ada.npy", masks(0))
    claims = [("Ada", "ada.npy"), ("Ben", "ada.npy"), ("Eve", "ada.npy"), ("Ada", "missing")]
    assert [run("verify", "p.gait", *claim).exit_code for claim in claims] == [0, 1, 2, 2]
    assert json.loads(run("verify", "p.gait", *claims[0], "--json").stdout)[0]["accepted"] is True


def test_the_command_says_unknown(run):
    gallery_of(2, "p.gait")
    np.save("eve.npy", masks(10))
    assert run("identify", "p.gait", "eve.npy").stdout.startswith("unknown")
    assert json.loads(run("identify", "p.gait", "eve.npy", "--json").stdout)[0]["name"] is None
    assert run("identify", "p.gait", "eve.npy", "--false-name-rate", "100%").stdout[:3] in NAMES
    assert "could be a share" in run("identify", "p.gait", "eve.npy", "--false-name-rate", 1).stderr


def test_the_same_recording_twice_is_pointed_out_and_stored_once():
    known = gallery_of(2)
    with pytest.warns(GaitWarning, match="already enrolled for Ada. It was not added again"):
        assert known.enroll("Ada", walk(0, take=1)) == []
    assert len(known.walks("Ada")) == 2


def test_one_recording_under_two_names_names_neither():
    known = gallery_of(2, takes=(1,))
    with pytest.warns(GaitWarning) as caught:
        known.enroll("Eve", walk(0, take=1))
    assert any("already enrolled for Ada" in str(each.message) for each in caught)
    found = known.identify(walk(0))
    assert (found.name, found.false_name_chance) == (None, 1)
    assert found.reason in ("it could be Ada or Eve", "it could be Eve or Ada")


@pytest.mark.parametrize("name", ["Eve", "Chen"])
def test_someone_elses_walk_is_pointed_out(name):
    with pytest.warns(GaitWarning, match=f"walk of {name}'s clearly matches Ben"):
        gallery_of(4).enroll(name, walk(1, take=5))


def test_evaluate_counts_members_and_strangers_as_a_gallery_names_them(gallery):
    corpus = Corpus()
    for person in 0, 1, 2, 10, 11:
        for take in range(4):
            corpus.add(Key(str(person), str(take), ""), silhouettes(person, take=take))
    rules = Protocol("open", ("1", "2", "3"), {"new": ("0",)}, strangers=("10-11",))
    (result,) = evaluate(corpus, rules, "gei", jobs=1).results
    assert (str(result.named()), str(result.strangers_named())) == ("100.0 (3/3)", "0.0 (0/2)")
    assert result.strangers_named(1).hits == 2
    assert result.chances[1] == pytest.approx(
        gallery.identify(walk(1), "gei").false_name_chance, rel=1e-3
    )


@pytest.mark.parametrize(
    "name", ["O'Neil\"; DROP TABLE people; --", "../../x", "=1+1", "李 محمد", "007"]
)
def test_names_stay_text(run, name):
    np.save("walk.npy", masks(0))
    assert run("enroll", "p.gait", name, "walk.npy").exit_code == 0
    assert json.loads(run("identify", "p.gait", "walk.npy", "--json").stdout)[0]["name"] == name
    assert run("list", "p.gait").stdout.startswith(name)
    assert run("remove", "p.gait", name).exit_code == 0
