"""Every kernel that this CPU has, against the equations written out in NumPy."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gaitdyn import InputError, _core, limit_threads
from gaitdyn.dynamics import (
    ByteBank,
    EstimatorBank,
    Identifier,
    RbfNetwork,
    Trajectory,
    available_kernels,
)
from gaitdyn.shape import with_coat
from gaitdyn.shape.pixels import compact, stretched
from gaitdyn.silhouettes import find_bodies, row_profiles

each_kernel = pytest.mark.parametrize("kernel", available_kernels())
WIDTH = 1.1


def gaussians(state, centres):
    return np.exp(-((state - centres) ** 2).sum(axis=1) / WIDTH**2)


def estimator_errors(network, runs, pole):
    """Simulates the estimator's own state, which the kernels never form."""
    errors = []
    for run in runs:
        estimate = run[0]
        for now, then in pairwise(run):
            drive = gaussians(now, network.centres) @ network.weights
            estimate = now + pole * (estimate - now) + drive
            errors.append(np.abs(estimate - then).sum())
    return np.array(errors)


def adapted_weights(law, runs, centres):
    weights = np.zeros(centres.shape)
    for _ in range(law.replays):
        history = []
        for run in runs:
            estimate = run[0]
            for now, then in pairwise(run):
                active = gaussians(now, centres)
                estimate = now + law.pole * (estimate - now) + active @ weights
                update = law.gain / (1e-3 + active @ active) * np.outer(active, estimate - then)
                weights = (1 - law.leak) * weights - update
                history.append(weights)
    return np.mean(history, axis=0)


def points(rng, count, axes):
    return rng.normal(size=(count, axes)) / axes**0.5


@each_kernel
@given(
    axes=st.integers(1, 150),
    units=st.lists(st.integers(0, 130), min_size=1, max_size=4),
    lengths=st.lists(st.integers(2, 110), min_size=1, max_size=3),
    pole=st.sampled_from([0.0, 0.3, 0.9]),
)
@example(axes=1, units=[0, 1], lengths=[2], pole=0.3)
@example(axes=4, units=[130, 3], lengths=[98, 4], pole=0.0)
@example(axes=128, units=[64, 112], lengths=[97, 97, 2], pole=0.9)
def test_bank_follows_the_estimator_equation(kernel, axes, units, lengths, pole):
    rng = np.random.default_rng(axes)
    networks = [RbfNetwork(points(rng, n, axes), points(rng, n, axes), WIDTH) for n in units]
    runs = [points(rng, length, axes) for length in lengths]
    expected = np.array([estimator_errors(network, runs, pole) for network in networks])

    bank, trajectory = EstimatorBank.from_networks(networks, pole), Trajectory.from_runs(runs)
    np.testing.assert_allclose(bank.errors(trajectory, kernel), expected.mean(axis=1), rtol=1e-4)
    np.testing.assert_allclose(bank.error_traces(trajectory, kernel), expected, 1e-4, 1e-4)


@each_kernel
@given(
    axes=st.integers(1, 90),
    units=st.integers(0, 90),
    lengths=st.lists(st.integers(2, 70), min_size=1, max_size=3),
    leak=st.sampled_from([0.0, 1e-3, 0.2]),
)
@example(axes=1, units=1, lengths=[2], leak=0.0)
def test_learning_follows_the_adaptive_law(kernel, axes, units, lengths, leak):
    rng = np.random.default_rng(units)
    centres, runs = points(rng, units, axes), [points(rng, length, axes) for length in lengths]
    law = Identifier(leak=leak, replays=2)
    learned = law.learn(Trajectory.from_runs(runs), centres, WIDTH, kernel)
    np.testing.assert_allclose(learned.weights, adapted_weights(law, runs, centres), 1e-3, 2e-4)


@each_kernel
@given(
    axes=st.integers(1, 150),
    units=st.lists(st.integers(1, 130), min_size=1, max_size=4),
    lengths=st.lists(st.integers(2, 110), min_size=1, max_size=3),
)
@example(axes=96, units=[96, 1], lengths=[97, 97, 3])
def test_the_8_bit_bank_follows_it_to_a_percent(kernel, axes, units, lengths):
    rng = np.random.default_rng(axes)
    networks = [RbfNetwork(points(rng, n, axes), points(rng, n, axes), WIDTH) for n in units]
    runs = [points(rng, length, axes) for length in lengths]
    expected = [estimator_errors(network, runs, 0.3).mean() for network in networks]
    found = ByteBank.from_networks(networks, 0.3).errors(Trajectory.from_runs(runs), kernel)
    np.testing.assert_allclose(found, expected, rtol=0.01, atol=0.1)


@each_kernel
@pytest.mark.parametrize(("units", "axes"), [(16, 16), (64, 128), (320, 480)])
def test_8_bit_sums_hold_where_every_product_is_as_large_as_can_be(kernel, units, axes):
    point = np.full((1, axes), axes**-0.5)
    network = RbfNetwork(point.repeat(units, 0), -np.ones((units, axes)), width=10.0)
    found = ByteBank.from_networks([network]).errors(Trajectory.from_runs([point[[0, 0]]]), kernel)
    assert found == pytest.approx([units * axes], rel=0.15)


@each_kernel
@pytest.mark.parametrize("count", [0, 1, 37])
def test_sketch_scores_match_numpy(kernel, count):
    shape = _core.SKETCH_AXES // 4, _core.SKETCH_BANDS, 4
    probe, *others = np.random.default_rng(0).integers(-127, 128, (count + 1, *shape), np.int8)
    expected = [
        np.maximum((each * probe.astype(int)).sum(axis=(0, 2)) - 900, 0).sum() for each in others
    ]
    flat = np.array(others, np.int8).reshape(count, probe.size)
    found = _core.sketch_scores(available_kernels().index(kernel), flat, probe.ravel(), 900)
    assert found.tolist() == expected


@each_kernel
def test_no_samples_give_no_error_and_no_weights(kernel):
    nothing = Trajectory(np.zeros((0, 3), "f4"), np.zeros((0, 3), "f4"), np.zeros(0, bool))
    network = Identifier().learn(nothing, np.ones((2, 3)), WIDTH, kernel)
    assert not network.weights.any()
    assert EstimatorBank.from_networks([network]).errors(nothing, kernel).tolist() == [0]
    assert ByteBank.from_networks([network]).errors(nothing, kernel).tolist() == [0]


def test_threads_do_not_change_the_errors():
    rng = np.random.default_rng(0)
    networks = [RbfNetwork(points(rng, 64, 96), points(rng, 64, 96), WIDTH) for _ in range(101)]
    bank, trajectory = (
        EstimatorBank.from_networks(networks),
        Trajectory.from_runs([points(rng, 99, 96)]),
    )
    with limit_threads(1):
        alone = bank.errors(trajectory)
    with limit_threads(3):
        np.testing.assert_array_equal(bank.errors(trajectory), alone)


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


@pytest.mark.parametrize("column", [0, 20, 63])
def test_head_and_shins_are_centred_and_frames_compacted(column):
    frames = np.zeros((2, 64, 64), np.uint8)
    frames[0, :, column] = 255
    expected = frames / 255
    expected[0, [*range(10), *range(44, 64)]] = 0.5 * np.isin(np.arange(64), (31, 32))
    compacted, sums = _core.centred_pixels(frames, 10, 44, 22, np.float32([[1, 3], [2, 2]]))
    np.testing.assert_allclose(sums, [expected[0], 3 * expected[0]], atol=1e-6)
    halved = expected[..., 10:54].reshape(2, 64, 22, 2).mean(-1)
    np.testing.assert_allclose([compacted, compact(expected)], [halved, halved], atol=1e-6)


@given(count=st.integers(0, 40), radius=st.floats(0, 9))
def test_the_running_median_matches_sorting(count, radius):
    rng = np.random.default_rng(count)
    values, times = rng.integers(9, size=count) * 1.0, rng.random(count).cumsum()
    windows = (np.sort(values[np.abs(times - now) <= radius]) for now in times)
    expected = [window[len(window) // 2] for window in windows]
    assert _core.running_median(values, times, radius).tolist() == expected


def test_sums_changes_and_overlaps_of_pixels_match_numpy():
    frames = np.random.default_rng(0).integers(256, size=(3, 64, 64), dtype=np.uint8)
    frames[0] = 255
    rows, others = frames.reshape(3, -1)[:, :-3].copy(), np.array([2, 1, 1])
    assert _core.pixel_sums(rows).tolist() == rows.sum(axis=1).tolist()
    changed = np.abs(rows.astype(int) - rows[others]) > 127
    assert _core.clear_changes(rows, others).tolist() == changed.sum(axis=1).tolist()
    expected = [
        sum(now[:-by] @ then[by:] - now[by:] @ then[:-by] for by in (1, 2))
        for now, then in pairwise(frames[:, 48:].reshape(3, -1).astype(int))
    ]
    assert _core.rightward_overlaps(frames, 48).tolist() == expected


@given(first=st.floats(-200, 200), step=st.floats(-3, 3))
def test_a_stretched_row_is_interpolated(first, step):
    row = np.random.default_rng(0).random(64)
    expected = np.interp(first + step * np.arange(64), np.arange(-1, 65), np.pad(row, 1))
    np.testing.assert_allclose(stretched(row[None, None], first, step)[0, 0], expected, atol=1e-4)


@pytest.mark.parametrize("count", [0, 1, 9, 200])
def test_products_of_overlapping_bands(count):
    rng = np.random.default_rng(0)
    rows, matrices = rng.random((count, 160), "f4"), rng.random((3, 150, 32), "f4")
    expected = [rows[:, 5 * band :][:, :150] @ own for band, own in enumerate(matrices)]
    np.testing.assert_allclose(_core.band_products(rows, 5, matrices), expected, rtol=1e-5)
    with pytest.raises(ValueError, match="do not fit"):
        _core.band_products(rows, 6, matrices)


def test_a_coat_closes_the_gap_between_two_limbs():
    images = np.zeros((1, 64, 64), np.float32)
    images[..., [25, 38]] = 1
    row = with_coat(images, np.random.default_rng(0))[0, 20]
    assert row[25:39].min() == 1
    assert not row[[*range(22), *range(42, 64)]].any()


def test_sizes_that_disagree_never_reach_c():
    bank = EstimatorBank.from_networks([RbfNetwork(np.ones((3, 2)), np.ones((3, 2)), WIDTH)])
    with pytest.raises(InputError, match="3 axes"):
        bank.errors(Trajectory.from_runs([np.ones((5, 3))]))
    tampered = EstimatorBank.from_arrays(
        bank.to_arrays() | {"offsets": np.array([0, 9 * _core.PAD])}
    )
    with pytest.raises(ValueError, match="outside the bank"):
        tampered.errors(Trajectory.from_runs([np.ones((5, 2))]))
    with pytest.raises(InputError, match="portable"):
        bank.errors(Trajectory.from_runs([np.ones((5, 2))]), kernel="abacus")


@each_kernel
@given(st.integers(1, 40), st.integers(1, 300), st.integers(1, 6))
def test_a_product_of_patches(kernel, rows, depth, vectors):
    rng = np.random.default_rng([rows, depth])
    starts, offsets = rng.integers(50, size=rows), rng.integers(50, size=depth)
    values = rng.normal(size=starts.max() + offsets.max() + 1).astype(np.float32)
    right = rng.normal(size=(depth, 16 * vectors)).astype(np.float32)
    product = _core.patch_product(available_kernels().index(kernel), values, starts, offsets, right)
    np.testing.assert_allclose(product, values[starts[:, None] + offsets] @ right, atol=1e-3)


@pytest.mark.parametrize(("start", "offset"), [(2, 2), (-1, 1), (2**62, 2**62)])
def test_a_patch_outside_the_values_is_refused(start, offset):
    with pytest.raises(ValueError, match="outside"):
        _core.patch_product(
            0, np.ones(4, "f4"), np.array([start]), np.array([offset]), np.ones((1, 16), "f4")
        )
