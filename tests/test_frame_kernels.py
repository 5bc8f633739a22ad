"""The core's work on masks and frames, against the same written out in NumPy."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitdyn import _core
from gaitdyn.dynamics.shapes import StateMap
from gaitdyn.shape import ShapeSpace, WalkPixels, with_bag, with_coat, with_stride
from gaitdyn.shape.pixels import compact, energy_images
from gaitdyn.shape.space import BANDS
from gaitdyn.shape.wardrobe import dressed
from gaitdyn.silhouettes import Silhouettes, find_bodies, row_profiles, step_rhythm
from gaitdyn.silhouettes.course import Course
from gaitdyn.silhouettes.sequence import pixel_sums, smoothed


def view_of(frames, ticks):
    return Silhouettes(frames, np.array(ticks) / 25, np.tile([0.0, 0, 30, 64], (len(frames), 1)))


def unit(vectors):
    return vectors / np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True) + 1e-12)


@given(rows=st.integers(0, 9), columns=st.integers(1, 70))
def test_row_profiles_match_numpy(rows, columns):
    on = np.random.default_rng(columns).random((2, rows, columns)) < 0.1
    profiles = row_profiles(on.astype(np.uint8) * 255)
    filled = on.any(axis=-1)
    np.testing.assert_array_equal(profiles.left_px, on.argmax(axis=-1))
    np.testing.assert_array_equal(profiles.right_px, (columns - on[..., ::-1].argmax(-1)) * filled)
    np.testing.assert_array_equal(profiles.area_px, on.sum(axis=-1))


@given(height=st.integers(0, 150), width=st.integers(0, 70), share=st.floats(0, 1))
def test_bodies_in_noise_are_made_of_opencvs_components(height, width, share):
    mask = (np.random.default_rng(width).random((height, width)) < share).view(np.uint8)
    bodies = find_bodies(mask)
    assert sum(body.area for body in bodies) <= mask.sum()
    if mask.any():
        stats = cv2.connectedComponentsWithStats(mask)[2][1:]
        if stats[stats[:, 4] == stats[:, 4].max(), 3].min() >= 16:
            assert bodies[0].area >= stats[:, 4].max()
        for body in bodies:
            assert body.top in stats[:, 1]
            assert body.right in stats[:, 0] + stats[:, 2]


@given(height=st.integers(16, 300), slimness=st.floats(0.1, 0.9), margin=st.integers(0, 9))
def test_a_scaled_body_keeps_its_area_and_is_centred(height, slimness, margin):
    mask = np.pad(np.tri(height, max(1, int(slimness * height / 2)), dtype=np.uint8), margin)
    (body,) = find_bodies(mask)
    assert (body.top, body.height, body.area) == (margin, height, mask.sum())
    assert body.centre_x == pytest.approx(np.nonzero(mask)[1].mean())
    assert body.frame.sum() / 255 == pytest.approx(mask.sum() * (64 / height) ** 2, rel=0.01)
    assert np.average(np.arange(64), weights=body.frame.sum(axis=0)) == pytest.approx(31.5, abs=0.1)


@given(count=st.integers(0, 40), radius=st.floats(0, 9))
def test_the_running_median_matches_sorting(count, radius):
    rng = np.random.default_rng(count)
    values, times = rng.integers(9, size=count) * 1.0, rng.random(count).cumsum()
    windows = (np.sort(values[np.abs(times - now) <= radius]) for now in times)
    expected = [window[len(window) // 2] for window in windows]
    assert _core.running_median(values, times, radius).tolist() == expected


def test_a_coat_closes_the_gap_between_two_limbs():
    images = np.zeros((1, 64, 64), np.float32)
    images[..., [25, 38]] = 1
    row = with_coat(images, np.random.default_rng(0))[0, 20]
    assert row[25:39].min() == 1
    assert not row[[*range(22), *range(42, 64)]].any()


def test_a_stack_holds_the_bodies_of_its_masks():
    masks = np.zeros((4, 40, 128), np.uint8)
    masks[1, 5:35, 2:128:9] = masks[2, :, 120:] = masks[3, 3:30, 60:70] = 1
    found = Course.in_masks(masks, np.arange(4.0))
    assert found.times_s.tolist() == [1] * 14 + [2, 3]
    assert (found.left[-2], found.right[-2], found.area[-1]) == (120, 128, 270)
    alone = [body for mask in masks for body in find_bodies(mask)]
    for one, other in zip(
        Course.of(found.bodies(), found.times_s), Course.of(alone, found.times_s), strict=True
    ):
        np.testing.assert_array_equal(one, other)


def test_sums_changes_and_overlaps_of_pixels_match_numpy():
    frames = np.random.default_rng(0).integers(256, size=(3, 64, 64), dtype=np.uint8)
    frames[0] = 255
    odd, others = frames[:, :, :-3], np.array([2, 1, 1])
    assert pixel_sums(odd, slice(1, 60)).tolist() == odd[:, 1:60].sum(axis=(1, 2)).tolist()
    changed = np.abs(frames.astype(int) - frames[others])[:, 5:] > 127
    assert _core.clear_changes(frames, 5, others).tolist() == changed.sum(axis=(1, 2)).tolist()
    expected = [
        sum(now[:-by] @ then[by:] - now[by:] @ then[:-by] for by in (1, 2))
        for now, then in pairwise(frames[:, 48:].reshape(3, -1).astype(int))
    ]
    assert _core.rightward_overlaps(frames, 48).tolist() == expected
    many = frames.repeat(300, axis=0)
    np.testing.assert_allclose(_core.mean_frame(many), frames.mean(axis=0), rtol=1e-6)
    distances = np.sqrt(np.square(frames[..., 7:] - frames[1, 0, 7:].astype(int)).mean(axis=2))
    np.testing.assert_allclose(
        _core.nearest_distances(frames[1, 0], frames, 7), distances.min(1), 1e-6
    )


@pytest.mark.parametrize("cadence_hz", [1.3, 1.8, 2.6])
@pytest.mark.parametrize("ticks", [range(100), [*range(50), *range(58, 120)]])
def test_the_rhythm_of_shins_that_swing_like_a_sine(cadence_hz, ticks):
    turns = cadence_hz * np.array(ticks) / 25
    half_span = 9 + 4 * np.cos(2 * np.pi * turns)[:, None, None]
    frames = np.zeros((len(ticks), 64, 64), np.uint8)
    frames[:, :58] = 255 * np.clip(half_span + 0.5 - np.abs(np.arange(64) - 31.5), 0, 1)
    rhythm = step_rhythm(view_of(frames, ticks))
    assert rhythm.cadence_hz == pytest.approx(cadence_hz, rel=0.01)
    assert np.median(np.abs((rhythm.phase - turns + 0.5) % 1 - 0.5)) < 0.01
    assert rhythm.swing_px == pytest.approx(8, rel=0.2)


@pytest.mark.parametrize("column", [0, 20, 63])
def test_head_and_shins_are_centred_and_frames_compacted(column):
    frames = np.zeros((5, 64, 64), np.uint8)
    frames[[0, 4], :, column] = 255
    expected = frames / 255
    expected[np.ix_([0, 4], [*range(10), *range(44, 64)])] = 0.5 * np.isin(np.arange(64), (31, 32))
    shares = np.arange(25, dtype="f4").reshape(5, 5)
    sums = np.tensordot(shares, expected, 1)
    np.testing.assert_allclose(_core.summed_frames(frames, shares), sums, rtol=1e-6)
    halved = expected[..., 10:54].reshape(5, 64, 22, 2).mean(-1)
    np.testing.assert_allclose(
        [_core.compact_frames(frames), compact(expected)], [halved] * 2, atol=1e-6
    )


@settings(max_examples=12)
@given(lengths=st.lists(st.integers(2, 90), min_size=1, max_size=3), axes=st.integers(1, 40))
def test_a_walks_shape_matches_the_equations(lengths, axes):
    rng = np.random.default_rng([axes, *lengths])
    ticks = np.arange(sum(lengths)) + np.repeat(9 * np.arange(len(lengths)), lengths)
    walk = WalkPixels.of(view_of(rng.integers(256, size=(len(ticks), 64, 64), dtype="u1"), ticks))
    weights = rng.normal(size=(15, 176, axes)) * (rng.random((15, 176, 1)) < 0.7)
    weights[3] = 0
    space = ShapeSpace(rng.random((5, 64, 22), "f4"), weights.astype("f4"))
    shape, frames = space.shape_of(walk), walk.frames

    def whitened(images):
        flat = images.reshape(len(images), -1)
        return np.array([flat[:, band] @ own for band, own in zip(BANDS, weights, strict=True)])

    offsets = whitened(compact(walk.energy_images) - space.mean_images)
    np.testing.assert_allclose(shape.offsets, offsets, atol=5e-5)
    templates = shape.template, space.template(walk).transpose(1, 0, 2)
    np.testing.assert_allclose(templates, [unit(offsets)] * 2, atol=1e-5)
    halves = map(energy_images, *(np.array_split(each[:150], 2) for each in (frames, walk.phase)))
    noise = np.square(whitened(np.subtract(*halves) / 2)).sum(axis=2).mean(axis=1)
    np.testing.assert_allclose(shape.noise, noise, rtol=5e-5)
    steady = [smoothed(frames[run], 1.3) for run in walk.runs]
    states = unit(whitened(np.vstack(steady) - space.mean_images.mean(axis=0))).transpose(1, 0, 2)
    np.testing.assert_allclose(shape.states, states, atol=2e-5)

    nearest = [np.round(5 * walk.phase[run][::4]).astype(int) % 5 for run in walk.runs]
    deviations = np.vstack([own[::4] for own in steady]) - space.mean_images[np.hstack(nearest)]
    found = _core.frame_deviations(walk.source, walk.run_ends, walk.phase, space.mean_images, 4)
    np.testing.assert_allclose(found, deviations, atol=2e-6)

    reductions = [rng.normal(size=(bands * axes, 19)).astype("f4") for bands in (15, 7)]
    legs = StateMap(space, reductions).trajectories([shape, shape])[1]
    reduced = states[:, 8:].reshape(len(states), -1) @ reductions[1] / 7**0.5
    runs = [reduced[run] for run in walk.runs if run.stop > run.start + 1] * 2
    np.testing.assert_allclose(legs.states, np.vstack([run[:-1] for run in runs]), atol=2e-5)
    np.testing.assert_allclose(legs.steps, np.vstack([np.diff(r, axis=0) for r in runs]), atol=2e-5)
    assert legs.restarts.tolist() == [not t for run in runs for t in range(len(run) - 1)]


@given(place=st.floats(1, 62))
def test_centred_rows_are_interpolated(place):
    image = np.random.default_rng(0).random((1, 3, 64), "f4")
    # So heavy that what the core adds against empty rows does not move the centre.
    image[0, 2] = 1e5 * np.maximum(1 - np.abs(np.arange(64) - place), 0)
    across = np.arange(64) + place - 31.5
    expected = np.interp(across, np.arange(-1, 65), np.pad(image[0, 0], 1))
    np.testing.assert_allclose(_core.centred_rows(image, 2)[0, 0], expected, atol=2e-5)


@given(change=st.floats(-0.45, 0.45))
def test_a_stride_stretches_each_row_about_its_middle(change):
    x = np.arange(64)
    images = np.exp(-0.5 * np.square((x - 30) / np.array([[2.0], [4.0]])))[:, None].repeat(64, 1)
    images[images < 1e-3] = 0
    spread = np.sqrt((images[:, 60] * (x - 30) ** 2).sum(1) / images[:, 60].sum(1) + 2)
    stretch = 1 + change * (1 - 0.7 * spread[0] / spread[1])
    expected = np.interp(30 + (x - 30 - 0.8 * change) / stretch, x, images[1, 60])
    np.testing.assert_allclose(with_stride(images, change)[1, 60], expected, atol=5e-5)


FRAMES, NARROW = np.zeros((3, 64, 64), "u1"), np.zeros((3, 64, 63), "u1")
IMAGES, SHARES = np.zeros((5, 64, 22), "f4"), np.zeros((5, 3), "f4")
PHASE, TICKS, ENDS, BOXES = np.zeros(3), np.arange(3), np.array([3]), np.ones((3, 4))


def f4(*shape):
    return np.zeros(shape, "f4")


def space(pixel=0, rows=1, means=(1, 5, 4)):
    return _core.Space(np.array([1]), np.array([pixel]), f4(rows, _core.PAD), f4(*means))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: _core.compact_frames(NARROW), "wrong size"),
        (lambda: _core.mean_frame(NARROW), "wrong size"),
        (lambda: _core.compact(f4(1, 63, 64)), "wrong size"),
        (lambda: _core.centred_rows(f4(1, 3, 63), 0), "wrong size"),
        (lambda: _core.centred_rows(f4(1, 3, 64), 4), "wrong size"),
        (lambda: _core.rightward_overlaps(FRAMES, 65), "wrong size"),
        (lambda: _core.redrawn(f4(1, 64, 63), f4(0, 1), f4(1), False), "frames have"),
        (lambda: _core.redrawn(f4(1, 64, 64), f4(1, 1), f4(1), False), "outfits have"),
        (lambda: _core.summed_frames(NARROW, SHARES), "wrong size"),
        (lambda: _core.summed_frames(FRAMES, f4(4, 3)), "shares do not fit"),
        (lambda: _core.summed_frames(FRAMES, f4(5, 2)), "shares do not fit"),
        (lambda: _core.leg_state_shares(PHASE, np.zeros(2)), "differ in length"),
        (lambda: _core.running_median(PHASE, np.zeros(2), 1), "differ in length"),
        (lambda: _core.pixel_sums(FRAMES, 0, 65), "no such rows"),
        (lambda: _core.pixel_sums(FRAMES, 2, 1), "no such rows"),
        (lambda: _core.clear_changes(FRAMES, 0, TICKS[:2]), "do not fit"),
        (lambda: _core.clear_changes(FRAMES, 0, TICKS + 1), "no such frame"),
        (lambda: _core.clear_changes(FRAMES, 0, TICKS - 1), "no such frame"),
        (lambda: _core.nearest_distances(FRAMES[0, 0], NARROW, 0), "do not fit"),
        (lambda: _core.nearest_distances(FRAMES[0, 0], FRAMES, 64), "do not fit"),
        (lambda: _core.step_rhythm(NARROW, BOXES, TICKS, 25), "wrong size"),
        (lambda: _core.step_rhythm(FRAMES, BOXES[:2], TICKS, 25), "do not fit"),
        (lambda: _core.step_rhythm(FRAMES, BOXES, 2 - TICKS, 25), "out of order"),
        (lambda: space(pixel=64 * 22), "outside the frame"),
        (lambda: space(rows=2), "rows do not fit"),
        (lambda: space(means=(2, 5, 4)), "means do not fit"),
        (lambda: space(means=(1, 5, _core.PAD + 1)), "means do not fit"),
        (lambda: space().shape_of(NARROW, ENDS, PHASE, SHARES), "wrong size"),
        (lambda: space().shape_of(FRAMES, ENDS + 1, PHASE, SHARES), "ends do not fit"),
        (lambda: space().shape_of(FRAMES, np.array([4, 3]), PHASE, SHARES), "out of order"),
        (lambda: space().shape_of(FRAMES, ENDS, PHASE[:2], SHARES), "differ in length"),
        (lambda: space().shape_of(FRAMES, ENDS, PHASE, f4(5, 2)), "shares do not fit"),
        (lambda: _core.frame_deviations(FRAMES, ENDS, PHASE, IMAGES[:4], 1), "images do not fit"),
        (lambda: _core.frame_deviations(FRAMES, ENDS, PHASE, IMAGES, 0), "must be positive"),
        (lambda: _core.reduced_trajectory(f4(3, 8), ENDS, 1, f4(8, 16), 4), "factors do not fit"),
        (lambda: _core.reduced_trajectory(f4(3, 8), ENDS, 0, f4(8, 15), 4), "not padded"),
        (lambda: _core.reduced_trajectory(f4(2, 8), ENDS, 0, f4(8, 16), 4), "ends do not fit"),
    ],
)
def test_wrong_sizes_never_reach_c(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("value", [0, 1, np.nan, np.inf])
@pytest.mark.parametrize("change", [-1, -0.5, 1e30, np.nan])
def test_drawing_stays_within_any_images(value, change):
    """For the sanitizers, under which CI runs this file."""
    images, rng = np.full((2, 64, 64), value), np.random.default_rng(0)
    drawn = [draw(images, rng) for draw in (with_coat, with_bag, dressed)]
    assert {each.shape for each in [*drawn, with_stride(images, change)]} == {images.shape}
