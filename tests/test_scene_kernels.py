"""The core's work for the scene model, against OpenCV and pictures whose answer is known."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitdyn import _core
from gaitdyn.segmenters.motion import softened_grey
from gaitdyn.segmenters.scene.cutout import cut_out
from gaitdyn.segmenters.scene.morphology import dilated, eroded, oval, rectangle
from gaitdyn.segmenters.scene.steadying import Steadier

UNDECIDED, BODY, SCENE = range(3)


@given(st.integers(1, 40), st.integers(1, 200), st.integers(0, 45), st.integers(0, 70))
def test_dilation_and_erosion_are_opencvs(height, width, down, across):
    specks = (np.random.default_rng(width).random((height, width)) < 2 / (height * width)).view(
        "u1"
    )
    for brush, shape in (rectangle, cv2.MORPH_RECT), (oval, cv2.MORPH_ELLIPSE):
        own, theirs = (
            brush(down, across),
            cv2.getStructuringElement(shape, (2 * across + 1, 2 * down + 1)),
        )
        np.testing.assert_array_equal(dilated(specks, own), cv2.dilate(specks, theirs))
        np.testing.assert_array_equal(eroded(1 - specks, own), cv2.erode(1 - specks, theirs))


def test_the_distance_of_colours_is_their_largest_difference():
    one, other = np.random.default_rng(0).integers(256, size=(2, 7, 37, 3), dtype=np.uint8)
    np.testing.assert_array_equal(_core.colour_distance(one, other), cv2.absdiff(one, other).max(2))


@given(st.integers(1, 30), st.integers(1, 50))
def test_the_light_and_relief_of_any_patch(height, width):
    rng = np.random.default_rng([height, width])
    frame, scene = rng.integers(256, size=(2, height, width, 3), dtype=np.uint8)
    threshold, region = rng.integers([[[200]], [[2]]], size=(2, height, width), dtype=np.uint8)
    seeds, relief, darkened, light = _core.seeds(frame, scene, threshold, region)
    change = frame.astype("f4") - scene
    expected = 1 + cv2.GaussianBlur(change, (3, 3), 0).sum(axis=2) / (scene + 1.0).sum(axis=2)
    np.testing.assert_allclose(light, expected, atol=1e-4)
    np.testing.assert_allclose(relief, cv2.convertScaleAbs(change, alpha=0.7, beta=128), atol=1)
    assert (seeds[region == 0] == SCENE).all()
    assert (light[darkened > 0] < 1).all()


def test_a_sharp_shape_is_a_body_and_a_soft_shadow_is_not():
    scene, shade = np.full((90, 160, 3), (150, 170, 190), np.uint8), np.ones((90, 160))
    shade[20:70, 90:130] = 0.7
    frame = (scene * cv2.GaussianBlur(shade, None, 8)[..., None]).astype(np.uint8)
    frame[10:80, 20:40] = scene[0, 0] * 0.7
    given = frame, scene, np.full((90, 160), 6, np.uint8), np.ones((90, 160), bool)
    seeds = _core.seeds(*given[:3], given[3].view(np.uint8))[0]
    assert seeds[45, [5, 21, 30, 110]].tolist() == [SCENE, BODY, UNDECIDED, SCENE]
    assert cv2.boundingRect(cut_out(*given, False)) == pytest.approx((40, 20, 40, 140), abs=2)


@pytest.mark.parametrize(("right", "down", "roll_deg"), [(0, 0, 0), (0.6, -0.3, 0), (-2, 1, 0.4)])
def test_a_cameras_motion_is_measured(right, down, roll_deg):
    coarse = np.random.default_rng(0).integers(256, size=(12, 16, 3), dtype=np.uint8)
    scene = cv2.resize(coarse, (160, 120), interpolation=cv2.INTER_CUBIC)
    pose = cv2.getRotationMatrix2D((80, 60), roll_deg, 1) + np.array([[0, 0, right], [0, 0, down]])
    steadier = Steadier(scene)
    frame = cv2.warpAffine(scene, pose, (160, 120), borderMode=cv2.BORDER_REPLICATE)
    steadier.steadied(frame, softened_grey(frame))
    assert np.abs((steadier.pose - pose) @ [[0, 160], [0, 120], [1, 1]]).max() < 0.1


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


@pytest.mark.parametrize("size", [(1, 1), (2, 5), (9, 70)])
def test_the_small_filters_are_opencvs(size):
    picture, plane, levels = noise(*size, 3), noise(*size), noise(*size, seed=1)
    np.testing.assert_array_equal(_core.soften(picture), cv2.GaussianBlur(picture, (3, 3), 0))
    np.testing.assert_array_equal(_core.box_blur(plane), cv2.blur(plane, (3, 3)))
    most = cv2.medianBlur((plane > levels).view(np.uint8), 3)
    np.testing.assert_array_equal(_core.mostly_above(plane, levels), most)
    span = cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    for floor in 6, 230:
        expected = np.minimum(0.25 * span + floor, 255)
        np.testing.assert_allclose(_core.edge_levels(plane, 0.25, floor), expected, atol=0.5)


@pytest.mark.parametrize("factor", [2, 4])
def test_shrinking_by_an_even_factor_is_opencvs(factor):
    image = noise(9 * factor, 21 * factor, 3)
    np.testing.assert_allclose(_core.shrink(image, 21, 9), cv2.resize(image, (21, 9)), atol=1)


def test_shrinking_keeps_places_to_half_a_pixel():
    ramp = np.tile(2 * np.arange(128, dtype=np.uint8)[:, None], (7, 1, 3))
    middles = (np.arange(42) + 0.5) * 128 / 42 - 0.5
    np.testing.assert_allclose(_core.shrink(ramp, 42, 2)[1, :, 2] / 2, middles, atol=0.5)


@given(st.floats(-70, 70), st.floats(-30, 30), st.floats(-20, 20), st.floats(0.7, 1.4))
def test_moving_back_is_bilinear_and_leaves_the_rim_unread(right, down, roll_deg, zoom):
    frame, gains = noise(24, 60, 3), np.array([0.5, 1, 1.7])
    pose = cv2.getRotationMatrix2D((30, 12), roll_deg, zoom) + np.array(
        [[0, 0, right], [0, 0, down]]
    )
    rows, columns = np.mgrid[:24, :60]
    x, y = np.tensordot(pose, [columns, rows, np.ones_like(rows)], 1)
    (x, across), (y, below) = np.divmod(x.clip(1, 58), 1), np.divmod(y.clip(1, 22), 1)
    expected = np.zeros(frame.shape)
    for dy, dx in np.ndindex(2, 2):
        share = abs(1 - dx - across) * abs(1 - dy - below)
        expected += share[..., None] * frame[y.astype(int) + dy, x.astype(int) + dx]
    moved = _core.move_back(frame, pose, gains)
    np.testing.assert_allclose(moved, np.minimum(gains * expected, 255), atol=3)


def test_the_rim_of_an_enlarged_video_is_wider():
    frame = np.pad(np.full((236, 316, 3), 90, np.uint8), ((2, 2), (2, 2), (0, 0)))
    assert (_core.move_back(frame, np.eye(2, 3), (1, 1, 1)) == 90).all()


def test_gains_are_medians_without_bars_and_covered_pixels():
    wanted, given = noise(9, 21, 3) | 16, noise(9, 21, 3, seed=1)
    wanted[:, :6] = 0
    covered = np.zeros((9, 21), np.uint8)
    covered[:2] = 1
    ratios = (wanted + 1.0) / (given + 1.0)
    assert _core.gains(wanted, given, 1, covered) == pytest.approx(
        np.median(ratios[2:, 6:], (0, 1))
    )
    everywhere = np.median(ratios[:, 6:], (0, 1))
    assert _core.gains(wanted, given, 1, np.ones_like(covered)) == pytest.approx(everywhere)
    assert _core.gains(0 * wanted, 0 * given, 2) == [1, 1, 1]


def test_the_steepest_pixel_of_each_square_is_found():
    plane = np.random.default_rng(0).random((18, 23), np.float32)
    across, down = (cv2.Sobel(plane, -1, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    steepness = np.hypot(across, down)
    grid = _core.steepest(plane, 5)
    x, y = grid[..., 0].astype(int), grid[..., 1].astype(int)
    squares = steepness[4:-4, 4:-4].reshape(2, 5, 3, 5)
    np.testing.assert_array_equal(steepness[y, x], squares.max(axis=(1, 3)))
    np.testing.assert_allclose(grid[..., 2:], np.dstack([plane, across, down])[y, x], atol=1e-6)


def test_only_free_pixels_are_learned():
    frame, distance, threshold = noise(5, 30, 3), noise(5, 30), noise(5, 30, seed=1)
    covered = np.zeros((5, 30), np.uint8)
    covered[2, 3:9] = 1
    mean, variance = np.zeros((5, 30, 3), np.float32), np.zeros((5, 30), np.float32)
    _core.learn_scene(mean, variance, frame, distance, threshold, covered, 0.25)
    rate = 0.25 * (1 - covered)
    np.testing.assert_allclose(mean, rate[..., None] * frame)
    np.testing.assert_allclose(variance, rate * np.minimum(distance, threshold) ** 2.0)


@pytest.mark.parametrize("size", [(1, 1), (7, 40)])
def test_seeds_and_relief_are_doubled_within_a_border(size):
    seeds, relief = noise(*size) % 3, noise(*size, 3)
    labels, heights = _core.flood_plain(seeds, relief)
    np.testing.assert_array_equal(labels, np.pad(seeds.repeat(2, 0).repeat(2, 1), 1, "edge"))
    doubled = cv2.resize(relief, None, fx=2, fy=2)
    np.testing.assert_allclose(heights, np.pad(doubled, ((1, 1), (1, 1), (0, 0)), "edge"), atol=1)


def test_clothes_are_sampled_only_on_the_body():
    frame, picture = np.zeros((64, 64), np.uint8), noise(150, 100, 3)
    frame[:38, 28:36] = 255
    picture[10:68, 42:58], picture[68:, 42:58] = (10, 20, 30), (90, 80, 70)
    bands = _core.clothes(frame, picture, 50, 10, 2, 2)
    assert bands.tolist() == [[10, 20, 30], [10, 20, 30], [90, 80, 70], [0, 0, 0]]


def test_a_veiled_pixel_takes_the_line_whose_ends_agree():
    veil, change = np.zeros((2, 7, 9), np.uint8)
    veil[3] = 1
    change[np.arange(7), np.arange(7)] = 200
    change[2, 3] = 90
    places = _core.stand_ins(veil, change)
    assert change.take(places)[3, [3, 7]].tolist() == [200, 0]
    np.testing.assert_array_equal(places[:3], np.arange(27).reshape(3, 9))
    assert (_core.stand_ins(np.ones_like(veil), change) == -1).all()
