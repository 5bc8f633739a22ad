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
