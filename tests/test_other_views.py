"""Walks from a view that nobody was enrolled in, without a background."""

import numpy as np
import pytest
from walkers import NAMES, gallery_of, masks, rig_walk, silhouettes, turning_walk, walk

from gaitdyn import Gallery
from gaitdyn.crossview import AnyHeading, synthesized_states
from gaitdyn.silhouettes import stance_drift
from gaitdyn.silhouettes.viewpoint import steady_segments


@pytest.fixture(scope="module")
def gallery():
    return gallery_of(6)


@pytest.mark.parametrize("method", ["fused", "gei"])
@pytest.mark.parametrize("view", [0, 18, 162])
def test_another_view_is_unknown_for_that_reason(gallery, method, view):
    for person in 0, 1:
        probe = walk(person, view, take=3)
        found = gallery.identify(probe, method, false_name_rate=0.9)
        claim = gallery.verify(NAMES[person], probe, method, false_name_rate=0.9)
        assert (found.name, claim.accepted) == (None, False)
        assert "another view" in found.reason
        assert claim.reason == found.reason


def test_a_stranger_in_the_enrolled_view_gets_the_usual_reason(gallery):
    reasons = {gallery.identify(walk(person, coat=True)).reason for person in range(6, 12)}
    assert reasons == {"nobody enrolled is alike enough"}


def test_the_command_gives_the_reason(run):
    gallery_of(1, "people.gait")
    np.save("front.npy", masks(0, 0))
    line = run("identify", "people.gait", "front.npy").stdout.splitlines()[0]
    assert (line.startswith("unknown"), "another view" in line) == (True, True)


def test_synthetic_walkers_improve_the_ranking_and_their_model_is_kept(tmp_path):
    gallery = gallery_of(6, tmp_path / "people.gait")
    probes = [(NAMES[p], walk(p, view, take=3)) for p in range(6) for view in (18, 162)]
    fused, alone = (
        sum(gallery.identify(probe, method).ranking[0].name == name for name, probe in probes)
        for method in ("fused", "ehi-bands")
    )
    assert fused >= alone + 3
    assert Gallery(gallery.path).identify(probes[0][1]) == gallery.identify(probes[0][1])


def test_a_right_angled_rig_ranks_first_whatever_the_heading():
    gallery = gallery_of(6, make=rig_walk)
    for views in (135, 45), (0, 90):
        probes = [rig_walk(person, views, take=3) for person in range(6)]
        assert [gallery.identify(probe, AnyHeading()).ranking[0].name for probe in probes] == NAMES
        assert [gallery.identify(probe).ranking[0].name for probe in probes] == NAMES


def test_the_synthesized_trunk_hardly_changes_with_the_heading():
    chests = [synthesized_states(rig_walk(0, (90 + h, h)))[:, 14:18].mean() for h in (0, 30, 60)]
    assert np.ptp(chests) < 0.05 * np.mean(chests)


@pytest.mark.parametrize("view", [0, 36, 90, 144])
def test_a_straight_walk_is_one_segment(view):
    assert len(steady_segments(silhouettes(2, view))) == 1


def test_a_walk_is_cut_where_its_view_changes_and_each_segment_faces_left():
    view = turning_walk(2, (90, 0, 270)).views[""]
    segments = steady_segments(view)
    assert sum(map(len, segments)) == len(view)
    for third in 1, 2:
        assert min(abs(each.times_s[0] - 3 * third) for each in segments) < 1
    assert stance_drift(segments[0]) > 0.03 < stance_drift(segments[-1])


@pytest.mark.parametrize(("usual", "rare"), [(90, 0), (0, 90), (90, 36)])
@pytest.mark.parametrize("people", [2, 6])
def test_the_only_one_enrolled_from_a_view_does_not_lend_their_name_to_all_there(
    usual, rare, people
):
    gallery = gallery_of(people, make=lambda p, take: walk(p, usual if p else rare, take=take))
    assert gallery.identify(walk(0, rare, take=3)).name == "Ada"
    for person in range(1, 10):
        assert gallery.identify(walk(person, rare, take=3), "ehi-bands").name != "Ada"
        assert not gallery.verify("Ada", walk(person, rare, take=3))
