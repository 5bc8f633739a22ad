"""A camera that is tilted or turned, or that has a desk or a glass wall before it."""

import json

import cv2
import numpy as np
import pytest
from films import SIZE, crossing, film, gallery, nobody, overlap

from gaitdyn import GaitWarning, Monitor, NoWalkError, Walk, read_walks
from gaitdyn.gallery.one_person import several_people
from gaitdyn.synthetic import Scene, write_video

TRUTH = crossing(1)
ROWS = np.flatnonzero(TRUTH.any(axis=(0, 2)))
KNEES = int(ROWS[0] + 0.68 * len(ROWS))


@pytest.fixture
def saved(tmp_path):
    def save(masks):
        np.save(tmp_path / "a.npy", masks)
        return tmp_path / "a.npy"

    return save


def tilted(masks, degrees):
    """Clockwise, with room above and below."""
    padded = np.pad(masks, ((0, 0), (30, 30), (0, 0)))
    height, width = padded.shape[1:]
    turning = cv2.getRotationMatrix2D((width / 2, height / 2), -degrees, 1)
    return np.array([cv2.warpAffine(mask, turning, (width, height)) > 127 for mask in padded])


def behind(masks, tops, columns=slice(None)):
    """With something before the walker whose top is at one row, or at one for each column."""
    covered = np.zeros(SIZE, bool)
    covered[:, columns] = np.arange(SIZE[0])[:, None] >= tops
    return masks * ~covered


@pytest.mark.parametrize(("view", "degrees"), [(90, 15), (270, 15), (90, -20), (0, -15)])
def test_a_tilted_walker_is_set_upright(view, degrees):
    truth = crossing(1, view, seconds=3, start_s=0)
    assert overlap(Walk.from_masks(tilted(truth, degrees)), truth) > 0.85


def test_a_path_that_slopes_is_no_tilt():
    padded = np.pad(TRUTH, ((0, 0), (30, 30), (0, 0)))
    uphill = np.array([np.roll(mask, 28 - n // 2, axis=0) for n, mask in enumerate(padded)])
    assert overlap(Walk.from_masks(uphill), TRUTH) > 0.99


@pytest.mark.parametrize(("view", "degrees"), [(90, -15), (45, 0)])
def test_inspect_measures_the_tilt(run, saved, view, degrees):
    done = run("inspect", saved(tilted(crossing(1, view), degrees)), "--json")
    placement = json.loads(done.stdout)["cameras"][0]["placement"]
    assert placement["measures"]["tilt_deg"] == pytest.approx(degrees, abs=2)
    assert ("degrees off level" in placement["lines"][0]) == bool(degrees)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_picture_is_refused_with_the_turn_that_mends_it(saved, degrees):
    path = saved(np.rot90(TRUTH, degrees // 90, axes=(1, 2)))
    with pytest.raises(NoWalkError, match=f"give --rotate {degrees}"):
        read_walks(path)
    (walk,) = read_walks(path, rotate=degrees)
    assert overlap(walk, TRUTH) > 0.99


def test_a_needless_turn_is_named(saved):
    with pytest.raises(NoWalkError, match="upside down: leave --rotate out"):
        read_walks(saved(TRUTH), rotate=180)


def test_a_video_in_which_nobody_is_found_may_be_turned(tmp_path):
    with pytest.raises(NoWalkError, match="--rotate"):
        read_walks(film(tmp_path / "a.mp4", nobody(10)))


def test_a_desk_in_a_video_is_named_by_inspect(run):
    done = run("inspect", film("a.mp4", behind(TRUTH, KNEES)), "--json")
    record = json.loads(done.stdout)
    assert done.exit_code == 2
    assert record["passages"] == []
    assert "Something hides the legs" in record["error"]
    assert record["error"] in done.stderr


def test_a_ragged_hedge_is_named(saved):
    tops = KNEES - 8 + np.random.default_rng(0).integers(-3, 4, SIZE[1] // 2).repeat(2)
    with pytest.raises(NoWalkError, match="Something hides the legs"):
        read_walks(saved(behind(TRUTH, tops)))


def test_a_desk_beside_part_of_the_path_costs_only_that_part(run, saved):
    path = saved(behind(TRUTH, KNEES, slice(100)))
    with pytest.warns(GaitWarning, match="Something hides the legs"):
        (walk,) = read_walks(path)
    assert walk.views[""].boxes_px[:, 3].min() > KNEES + 10
    assert "Placement: poor\n  The legs are hidden" in run("inspect", path).stdout


def test_a_live_camera_warns_of_the_desk_once():
    masks = np.concatenate([behind(TRUTH, KNEES), nobody(90)] * 2)
    monitor = Monitor(gallery(people=1))
    with pytest.warns(GaitWarning, match="Something hides the legs") as caught:
        answers = [monitor.push_mask("", number / 25, mask) for number, mask in enumerate(masks)]
    assert not any(answers)
    assert len(caught) == 1


def test_a_faint_image_in_glass_is_left_out(tmp_path):
    frames = (np.hstack([frame[:, ::-1] // 2 + 60, frame]) for frame in Scene().film([TRUTH]))
    write_video(tmp_path / "a.mp4", frames)
    (walk,) = read_walks(tmp_path / "a.mp4")
    assert walk.views[""].boxes_px[:, 0].min() >= SIZE[1]


def test_a_walker_and_their_image_are_one_person(saved):
    there_and_back = np.concatenate([TRUTH, nobody(80), TRUTH[..., ::-1]])
    walks = read_walks(saved(np.dstack([there_and_back, there_and_back[..., ::-1]])))
    assert len(walks) == 2
    assert several_people(walks) is None


def test_an_image_that_keeps_pace_further_away_is_left_out(saved):
    image = np.array([cv2.resize(mask, None, fx=0.8, fy=0.8) for mask in TRUTH])
    (walk,) = read_walks(saved(np.dstack([np.pad(image, ((0, 0), (6, 18), (0, 0))), TRUTH])))
    assert walk.views[""].boxes_px[:, 0].min() >= image.shape[2]


@pytest.mark.parametrize("view", [90, 270])
@pytest.mark.parametrize("other", [0, 2, 3])
def test_two_people_at_once_stay_two(saved, other, view):
    assert len(read_walks(saved(np.dstack([TRUTH, crossing(other, view)])))) == 2
