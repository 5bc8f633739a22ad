import json
import lzma
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from walkers import gallery_of, masks, rig_walk, walk

from gaitdyn import GaitWarning, Gallery, GalleryError, InputError, Walk
from gaitdyn.gallery.schema import FORMAT_VERSION
from gaitdyn.matching import calibration

DATA = Path(__file__).parent / "data"


def passing(people, takes=(1,)):
    return [walk(person, take=take, frames=40) for person in people for take in takes]


def one(path, query):
    with closing(sqlite3.connect(path)) as sql, sql:
        return sql.execute(query).fetchone()[0]


@pytest.fixture(scope="module")
def calibrated_bytes(tmp_path_factory):
    with gallery_of(1, tmp_path_factory.mktemp("site") / "p.gait") as gallery:
        gallery.calibrate(passing(range(100, 130), takes=(1, 2)))
    return gallery.path.read_bytes()


@pytest.fixture
def path(tmp_path, calibrated_bytes):
    (tmp_path / "p.gait").write_bytes(calibrated_bytes)
    return tmp_path / "p.gait"


def test_a_rate_comes_out_within_a_factor_of_two():
    strangers, chances = passing(range(300, 380)), []
    for member in range(3):
        gallery = Gallery()
        gallery.enroll("Ada", [walk(member, take=1), walk(member, take=2)])
        gallery.calibrate(passing(range(100, 180)))
        chances += [gallery.identify(each).false_name_chance for each in strangers]
    for rate in 0.05, 0.2:
        assert rate / 2 <= np.mean(np.array(chances) <= rate) <= 2 * rate


def test_strangers_are_never_candidates(path):
    found = Gallery(path).identify(walk(0, coat=True))
    assert (found.name, [each.name for each in found.ranking]) == ("Ada", ["Ada"])
    assert Gallery(path).names == ["Ada"]
    assert [Gallery(path).identify(walk(person)).name for person in range(100, 105)] == [None] * 5


def test_it_counts_walks_and_people_and_says_what_they_vouch_for(path):
    gallery = Gallery(path)
    assert (gallery.calibration.walks, 20 <= gallery.calibration.people <= 35) == (60, True)
    done = gallery.calibrate(passing([100, 200]))
    assert (done.walks, 3 / 61 < done.vouched_rate < 3 / 35) == (61, True)


def test_many_walks_of_one_stranger_do_not_open_the_door():
    gallery = gallery_of(1)
    assert gallery.calibrate(passing([100], takes=range(1, 21))).people <= 2
    assert sum(gallery.identify(each).name is not None for each in passing(range(300, 350))) <= 1


def test_a_member_among_the_walks_is_left_out():
    gallery = gallery_of(2)
    with pytest.warns(GaitWarning, match="left out 2 of the walks, for showing Ben"):
        done = gallery.calibrate([*passing(range(100, 112)), walk(1, take=7), walk(1, take=8)])
    assert (done.walks, done.left_out) == (12, ("Ben", "Ben"))
    assert gallery.identify(walk(1)).name == "Ben"


def test_it_survives_the_enrolment_of_one_of_its_strangers_and_their_removal_erases_them(path):
    gallery = Gallery(path)
    gallery.enroll("Eve", [walk(100, take=3), walk(100, take=4)])
    assert [gallery.identify(walk(person, take=5)).name for person in (0, 100)] == ["Ada", "Eve"]
    assert gallery.calibration.walks == 60
    gallery.remove("Eve")
    assert 55 <= gallery.calibration.walks <= 58


def test_a_stranger_enrolled_in_a_coat_is_not_their_own_rival_and_is_erased_on_removal():
    gallery = gallery_of(1)
    gallery.calibrate([walk(person, take=1) for person in range(100, 109)])
    gallery.enroll("Eve", walk(100, take=2, coat=True))
    assert gallery.identify(walk(100, take=3), false_name_rate=0.05).name == "Eve"
    gallery.remove("Eve")
    assert gallery.calibration.walks == 8


def test_walks_from_another_view_vouch_for_nothing_and_make_it_no_enrolled_one():
    gallery = gallery_of(2)
    assert gallery.calibrate([walk(p, 0, frames=40) for p in range(100, 109)]).vouched_rate == 1
    assert "another view" in gallery.identify(walk(7, 0)).reason


def test_walks_that_are_erased_while_being_fitted_do_not_come_back(path, monkeypatch):
    fit = calibration.thresholds
    monkeypatch.setattr(
        calibration, "thresholds", lambda found: Gallery(path).erase_calibration() or fit(found)
    )
    Gallery(path).identify(walk(0), "gei")
    assert one(path, "SELECT count(*) FROM models WHERE method LIKE '%calibration%'") == 0


def test_members_in_coats_among_the_walks_are_named_and_cost_no_names():
    strangers = passing(range(100, 112), takes=(1, 2))
    coats = [replace(walk(p, take=t, coat=True), source=f"{p}.mp4") for p in (0, 1) for t in (7, 8)]
    probes = [walk(p, take=5, **outfit) for p in range(4) for outfit in ({}, {"bag": True})]
    clean, mixed = gallery_of(4), gallery_of(4)
    clean.calibrate(strangers)
    with pytest.warns(GaitWarning) as caught:
        assert mixed.calibrate(strangers + coats).left_out == ("Ada", "Ada", "Ben", "Ben")
    assert "for showing Ben, it seems.\n  1.mp4, " in str(caught[1].message)
    assert mixed.identify_all(probes) == clean.identify_all(probes)


def trials(levels, walks_each=1):
    return [
        calibration.Suspect("Ada", level, [calibration.Trial("kind", n // walks_each, level)])
        for n, level in enumerate(levels)
    ]


def test_the_threshold_moves_only_as_far_as_the_walks_prove():
    rates = (np.arange(400) + 0.5) / 400
    usual = np.log(1 / rates - 1)
    assert calibration.thresholds(trials(usual))["kind"][:2].tolist() == pytest.approx([0, 1])
    many, few = (calibration.thresholds(trials(usual + 2, each))["kind"][0] for each in (1, 100))
    assert many == pytest.approx(2, abs=0.2)
    assert 0 < few < 1
    many, one = (calibration.thresholds(trials(usual - 5, each))["kind"][0] for each in (1, 400))
    assert many == pytest.approx(-5, abs=0.2)
    assert -0.1 < one <= 0


def test_check_decides_by_the_calibration_too(monkeypatch):
    gallery = gallery_of(2, takes=(1, 2, 3))
    gallery.calibrate(passing(range(100, 108)))
    assert [person.named for person in gallery.check().people] == [3, 3]
    monkeypatch.setattr(calibration, "calibrated", lambda found, lines: found.evidence - 100)
    assert [person.named for person in gallery.check().people] == [0, 0]


def test_erasing_drops_what_an_earlier_release_learned_from_the_walks(path):
    one(path, "INSERT INTO bases VALUES ('3' || char(10) || 'cohort', 1, 'learned') RETURNING 1")
    Gallery(path).erase_calibration()
    assert b"learned" not in path.read_bytes()


def test_it_is_fitted_once_for_each_change(path, monkeypatch):
    before = Gallery(path).identify(walk(7))
    monkeypatch.setattr(calibration, "thresholds", lambda *given: pytest.fail("fitted again"))
    assert Gallery(path).identify(walk(7)) == before


def test_erasing_leaves_no_trace_and_restores_the_defaults(path):
    traces = [
        one(path, "SELECT substr(silhouettes, 200, 100) FROM impostors"),
        one(path, "SELECT substr(arrays, 200, 100) FROM models WHERE method LIKE '%calibration%'"),
    ]
    assert all(trace in path.read_bytes() for trace in traces)
    gallery, watching = Gallery(path), Gallery(path)
    assert watching.identify(walk(7)) != gallery_of(1).identify(walk(7))
    gallery.erase_calibration()
    assert not any(trace in path.read_bytes() for trace in traces)
    assert (watching.calibration, watching.identify(walk(7))) == (
        None,
        gallery_of(1).identify(walk(7)),
    )


def test_a_rig_calibrates_each_of_its_cameras_too():
    gallery = gallery_of(1, make=rig_walk)
    probes = [rig_walk(7), Walk({"side": rig_walk(7).views["side"]})]
    before = [gallery.identify(probe).false_name_chance for probe in probes]
    gallery.calibrate([rig_walk(person) for person in range(100, 112)])
    after = [gallery.identify(probe).false_name_chance for probe in probes]
    assert (np.array(after) != before).all()
    assert gallery.identify(rig_walk(0)).name == "Ada"


def test_bad_calls_store_nothing():
    gallery = gallery_of(1)
    for walks in [], "walk.npy", [walk(7)] * 1001:
        with pytest.raises(InputError):
            gallery.calibrate(walks)
    with pytest.raises(GalleryError, match="is empty"):
        Gallery().calibrate(walk(7))
    assert gallery.calibration is None


def test_damaged_walks_are_an_error_and_can_be_erased(path):
    one(path, "UPDATE impostors SET silhouettes = zeroblob(9) RETURNING 1")
    Gallery(path).enroll("Ada", walk(0, take=3))  # so that they are read again
    with pytest.raises(GalleryError, match="damaged"):
        Gallery(path).identify(walk(0))
    Gallery(path).erase_calibration()
    assert Gallery(path).identify(walk(0)).name == "Ada"


@pytest.mark.parametrize("name", ["format-1.gait", "format-2.gait.xz"])
def test_earlier_formats_move_to_todays_whole_at_the_first_write(tmp_path, name):
    stored, path = (DATA / name).read_bytes(), tmp_path / "p.gait"
    path.write_bytes(lzma.decompress(stored) if name.endswith("xz") else stored)
    gallery = Gallery(path)
    before = gallery.enrolments(), repr(gallery.background)
    assert one(path, "PRAGMA user_version") < 3
    gallery.calibrate(
        [Walk({gallery.cameras[-1]: each.views[""]}) for each in passing(range(100, 106))]
    )
    again = Gallery(path)
    assert (one(path, "PRAGMA user_version"), again.calibration.walks) == (FORMAT_VERSION, 6)
    assert (again.enrolments(), repr(again.background)) == before
    assert again.identify(again.walks("Ada")[0]).name == "Ada"


def test_a_gallery_of_format_3_opens_whole(tmp_path):
    path = tmp_path / "p.gait"
    path.write_bytes(lzma.decompress((DATA / "format-3.gait.xz").read_bytes()))
    gallery = Gallery(path)
    assert (gallery.calibration.walks, gallery.calibration.frames) == (6, 120)
    assert gallery.identify(gallery.walks("Ada")[0]).name == "Ada"


def test_the_command_calibrates_lists_and_erases(run):
    gallery_of(1, "p.gait")
    for person in 0, *range(100, 118):
        np.save(f"{person}.npy", masks(person, frames=40))
    np.save("nobody.npy", np.zeros((30, 64, 64)))
    done = run("calibrate", "p.gait", *Path().glob("*.npy"))
    assert "Calibrated on 18 walks" in done.stdout
    assert "vouch for a false-name rate of " in done.stdout
    assert ("showing Ada" in done.stderr, "nobody.npy" in done.stderr) == (True, True)
    assert run("list", "p.gait").stdout.splitlines()[1].split()[:3] == [
        "(calibration)",
        "18",
        "walks",
    ]
    assert json.loads(run("list", "p.gait", "--json").stdout)[1]["calibration"] is True
    for words in (), ("nobody.npy",), ("100.npy", "--erase"):
        assert run("calibrate", "p.gait", *words).exit_code == 2
    assert run("calibrate", "p.gait", "--erase").stdout == "Erased 18 calibration walks\n"
    assert len(run("list", "p.gait").stdout.splitlines()) == 1
