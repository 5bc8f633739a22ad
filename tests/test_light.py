"""Walks are kept through changes of light, at other sizes and behind thin things."""

from functools import cache

import cv2
import numpy as np
import pytest
from films import SIZE, crossing, overlap

from gaitdyn import Walk
from gaitdyn.capture.camera import Camera
from gaitdyn.segmenters.shots import Shots
from gaitdyn.silhouettes import find_bodies
from gaitdyn.silhouettes.finder import PassageFinder
from gaitdyn.silhouettes.tracking import Tracker
from gaitdyn.sources.options import Setup
from gaitdyn.synthetic import Scene

TRUTH = crossing(1)[20:85]


@cache
def plain():
    return np.array(list(Scene().film([TRUTH], [0])))


def watched(frames):
    """The passages of frames that are pushed as they are, and the camera that saw them."""
    camera = Camera(Setup())
    passages = []
    for number, frame in enumerate(frames):
        passages += camera.push(np.clip(frame, 0, 255).astype(np.uint8), number / 25)
    return passages + camera.finish(), camera


def assert_one_whole_walk(frames, least_overlap=0.8):
    (passage,), _ = watched(frames)
    walk = Walk({"": passage.view})
    assert len(walk) > 0.85 * len(Walk.from_masks(TRUTH))
    assert overlap(walk, TRUTH) > least_overlap


def infrared(frame):
    """Grey, a negative, and darker towards the corners."""
    down, across = np.ogrid[-1 : 1 : SIZE[0] * 1j, -1 : 1 : SIZE[1] * 1j]
    grey = (250 - 0.9 * frame.mean(axis=2)) * (1 - 0.2 * (down**2 + across**2))
    return np.dstack([grey] * 3)


CHANGES = {
    "offset": lambda frame: frame - 60.0,
    "gain": lambda frame: frame * 0.55,
    "infrared": infrared,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_walk_is_whole_though_the_light_jumps(change):
    assert_one_whole_walk(
        CHANGES[change](frame) if number // 18 % 2 else frame
        for number, frame in enumerate(plain())
    )


def last_two_shots(last):
    shots = Shots(Setup())
    before = [shots.push(frame, number / 25) for number, frame in enumerate(plain()[20:26])]
    return before[-1], shots.push(np.clip(last, 0, 255).astype(np.uint8), 6 / 25)


@pytest.mark.parametrize("change", CHANGES)
def test_another_light_is_no_cut_and_another_place_is(change):
    before, after = last_two_shots(CHANGES[change](plain()[26]))
    assert after.clip == before.clip
    before, after = last_two_shots(CHANGES[change](next(Scene(5).film([TRUTH[26:]], [0]))))
    assert after.clip == before.clip + 1


def test_infrared_is_numbered_as_another_light():
    before, after = last_two_shots(infrared(plain()[26]))
    assert after.light != before.light


@pytest.mark.parametrize(("light", "tracks"), [(0, 2), (1, 1)])
def test_other_colours_are_another_person_only_in_one_light(light, tracks):
    tracker = Tracker()
    for number, mask in enumerate(TRUTH[20:36]):
        (body,) = find_bodies(mask // 255)
        body.is_vouched = True
        body.colours = np.full((4, 3), 0.3 if number < 12 else 1.6)
        body.light = 0 if number < 12 else light
        tracker.add([body], number / 25)
    assert len(tracker.tracks) == tracks


def test_an_enlarged_video_shows_clothes_that_could_be_a_shadow():
    scene = Scene().empty(SIZE)
    frames = (
        cv2.GaussianBlur(scene * (1 - 0.3 / 255 * mask[..., None]), None, 1) for mask in TRUTH
    )
    assert_one_whole_walk(cv2.resize(each, None, fx=2, fy=2) for each in frames)


def test_a_walker_is_seen_behind_railings():
    frames = plain().copy()
    frames[:, 70:74] = frames[:, 88:92] = 240
    frames[:, 70:, np.arange(SIZE[1]) % 12 < 4] = 240
    assert_one_whole_walk(frames, least_overlap=0.75)


def test_a_walker_is_seen_behind_a_clock():
    frames = plain().copy()
    for number, frame in enumerate(frames):
        text = np.zeros(SIZE, np.uint8)
        cv2.putText(text, f"2024-10-01 00:00:{number / 25:05.2f}", (20, 92), 0, 0.4, 255)
        letters = (text > 127).view(np.uint8)
        frame[cv2.dilate(letters, np.ones((3, 3), np.uint8)) > 0] = 0
        frame[letters > 0] = 255
    assert_one_whole_walk(frames, least_overlap=0.83)


def test_someone_far_behind_a_walker_is_no_passage():
    near = crossing(1, size=(200, 340))[35:70]
    far = np.pad(crossing(2, 270, size=(50, 90))[35:70], ((0, 0), (50, 100), (250, 0)))
    (passage,), _ = watched(Scene().film([far, near], [1, 0]))
    assert np.ptp(passage.view.boxes_px[0, 1::2]) > 100


def test_a_flicker_under_someone_who_stands_is_no_walk():
    standing = np.repeat(crossing(1, 0, treadmill=True, seconds=0.04), 110, axis=0)
    left, top, width, height = cv2.boundingRect(standing[0])
    middle, floor = left + width // 2, top + height
    finder, passages = PassageFinder(from_video=True), []
    for number, mask in enumerate(standing // 255):
        if number >= 50 and np.random.default_rng([number // 2, 0]).random() < 0.5:
            mask[floor - 10 : floor, middle - 9 : middle + 9] = 1
        passages += finder.add(find_bodies(mask), number / 25)
    assert passages + finder.finish() == []
    assert "110 standing still" in finder.why_no_walk()


def test_a_dark_picture_is_refused_as_dark():
    stage = 0.25 * Scene().empty(SIZE)
    # Only a strip down the middle of the clothes differs from the stage.
    strips = (cv2.erode(mask, np.ones((1, 7), np.uint8)) for mask in TRUTH)
    _, camera = watched(stage + 0.1 * strip[..., None] for strip in strips)
    message = camera.why_no_walk()
    assert "too dark to outline" in message
    assert "add light" in message
    assert "tall and thin" not in message
    assert "--region" not in message


def test_black_bars_do_not_make_a_picture_dark():
    frames = np.pad(plain()[:10], ((0, 0), (0, 0), (250, 250), (0, 0)))
    passages, camera = watched(frames)
    assert not passages
    assert "light" not in camera.why_no_walk()
