"""What is no walk is refused with its cause, and what is one is not lost to an edge or a turn."""

import re

import cv2
import numpy as np
import pytest
from films import SIZE, crossing, film, nobody, overlap
from walkers import masks

from gaitdyn import InputError, NoWalkError, Walk, read_walks
from gaitdyn.base.limits import MAX_PEOPLE
from gaitdyn.gallery.one_person import several_people
from gaitdyn.silhouettes import stance_drift
from gaitdyn.synthetic import Camera, Scene, write_video

TRUTH = crossing(1)
FEET = int(np.flatnonzero(TRUTH.any(axis=(0, 2)))[-1]) + 1


def refusal(video):
    with pytest.raises(NoWalkError) as caught:
        read_walks(video)
    total, *counts = map(int, re.findall(r"\d+", re.search(r"\(of .*?\)", str(caught.value))[0]))
    assert total == sum(counts)
    return str(caught.value)


def test_someone_who_stands_in_flickering_light_takes_no_walk(tmp_path):
    rng, truth = np.random.default_rng(0), np.concatenate([nobody(170), TRUTH[[50] * 120]])
    for mask in truth[170:]:
        x = cv2.boundingRect(mask)[0] + rng.integers(20)
        mask[FEET - 8 : FEET, x : x + 8] = 255
    assert "standing still" in refusal(film(tmp_path / "a.mp4", truth))


@pytest.mark.parametrize("overlap_px", [0, 12])
def test_two_people_one_above_the_other_are_not_one(tmp_path, overlap_px):
    top = int(np.flatnonzero(TRUTH.any(axis=(0, 2)))[0])
    rise = FEET - top - overlap_px
    far, near = (np.pad(crossing(1), ((0, 0), sides, (0, 0))) for sides in ((0, rise), (rise, 0)))
    assert "one person at a time" in refusal(film(tmp_path / "a.mp4", far, near))


def test_fragments_are_no_body(tmp_path):
    rng = np.random.default_rng(0)
    holes = (cv2.resize(rng.random((6, 20)), SIZE[::-1], None, 0, 0, 0) > 0.6 for _ in TRUTH)
    message = refusal(film(tmp_path / "a.mp4", TRUTH * np.array(list(holes))))
    assert "Nothing may hide the body" in message


def test_a_post_that_looms_and_flickers_is_no_walker(tmp_path):
    """So a piece of the scene looks to a camera that follows someone."""
    post = nobody(40)
    for number, mask in enumerate(post):
        height = 60 + number
        down = np.linspace(0, 1, height)
        half_widths = height * np.interp(down, (0, 0.15, 0.8, 1), (0.03, 0.13, 0.11, 0.01))
        half_widths[-height // 3 :] *= 1 + 0.3 * np.sin(number / 2)
        mask[10 : 10 + height] = 255 * (abs(np.arange(SIZE[1]) - 100) < half_widths[:, None])
    message = refusal(film(tmp_path / "a.mp4", np.concatenate([nobody(150), post])))
    assert "not shaped like a person" in message


def test_a_figure_that_glides_takes_no_steps(tmp_path):
    gliding = [np.roll(TRUTH[50], shift, axis=1) for shift in range(-80, 70, 2)]
    assert "Film the person walking" in refusal(film(tmp_path / "a.mp4", gliding))


def test_feet_that_graze_the_edge_are_whole(tmp_path):
    (walk,) = read_walks(film(tmp_path / "a.mp4", TRUTH[:, : (FEET - 1) // 2 * 2]))
    assert len(walk) > 0.9 * len(Walk.from_masks(TRUTH))


def test_a_reflection_that_reaches_the_edge_is_left_behind(tmp_path):
    def frames():
        for frame in Scene().film([TRUTH]):
            change = frame - Scene().empty(SIZE).astype(float)
            mirrored = 0.4 * change[FEET - 1 :: -1][: SIZE[0] - FEET]
            frame[FEET:] = (frame[FEET:] + mirrored).clip(0, 255)
            yield frame

    write_video(tmp_path / "a.mp4", frames())
    (walk,) = read_walks(tmp_path / "a.mp4")
    assert (len(walk) > 70, overlap(walk, TRUTH) > 0.8) == (True, True)


def circling(angle):
    """A walker who comes round once in five seconds, before a camera that follows them."""
    steps = (
        masks(
            1,
            Camera((angle + 24 * n) % 360, SIZE, field_m=2.5),
            treadmill=True,
            frames=8,
            start_s=n * 0.32,
        )
        for n in range(60)
    )
    return np.concatenate(list(steps))


def test_a_circling_walker_is_cut_into_pieces_that_the_cameras_share(tmp_path):
    for angle in 0, 60:
        np.save(tmp_path / f"{angle}.npy", circling(angle))
    walks = read_walks({"a": tmp_path / "0.npy", "b": tmp_path / "60.npy"})
    assert [(walk.cameras, round(walk.end_s)) for walk in walks] == [
        (("a", "b"), 10),
        (("a", "b"), 19),
    ]
    assert several_people(walks) is None
    view = walks[0].views["a"]
    assert min(stance_drift(view.cut(slice(n, n + 50))) for n in range(0, 190, 25)) > 0.02


def crowd(rows, columns):
    one = crossing(1, size=(70, 110), seconds=1.2, start_s=0.9)
    return np.tile(one, (1, rows, columns))


def test_fifty_people_are_followed(tmp_path):
    np.save(
        tmp_path / "a.npy", np.pad(crowd(1, 50), ((0, 0), (4, 4), (0, 0))).repeat(2, 1).repeat(2, 2)
    )
    assert len(read_walks(tmp_path / "a.npy")) == 50


def test_more_than_the_limit_are_refused(tmp_path):
    np.save(tmp_path / "a.npy", crowd(1, MAX_PEOPLE + 1))
    with pytest.raises(InputError, match=f"more than {MAX_PEOPLE} people.*--region"):
        read_walks(tmp_path / "a.npy")
