"""Every kernel that this CPU has, against the equations written out in NumPy."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, seed
from hypothesis import strategies as st

from gaitdyn import InputError, _core, limit_threads
from gaitdyn.dynamics import (
    ByteBank,
    EstimatorBank,
    Identifier,
    RbfNetwork,
    Trajectory,
    available_kernels,
    clustered_centres,
)
from gaitdyn.dynamics.lattice_bank import LatticeBank

each_kernel = pytest.mark.parametrize("kernel", available_kernels())
WIDTH = 1.1


def gaussians(states, centres):
    """(states, centres). As a product, since CI also runs this on an emulated processor."""
    squares = (states**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1) - 2 * states @ centres.T
    return np.exp(-squares / WIDTH**2)


def estimator_errors(network, runs, pole):
    """Simulates the estimator's own state, which the kernels never form."""
    errors = []
    for run in runs:
        estimate = run[0]
        drives = gaussians(run[:-1], network.centres) @ network.weights
        for (now, then), drive in zip(pairwise(run), drives, strict=True):
            estimate = now + pole * (estimate - now) + drive
            errors.append(estimate - then)
    return np.abs(errors).sum(axis=1)


def adapted_weights(law, runs, centres):
    weights = np.zeros(centres.shape)
    for _ in range(law.replays):
        history = []
        for run in runs:
            estimate = run[0]
            for (now, then), active in zip(
                pairwise(run), gaussians(run[:-1], centres), strict=True
            ):
                estimate = now + law.pole * (estimate - now) + active @ weights
                update = law.gain / (1e-3 + active @ active) * np.outer(active, estimate - then)
                weights = (1 - law.leak) * weights - update
                history.append(weights)
    return np.mean(history, axis=0)


def points(rng, count, axes):
    return rng.normal(size=(count, axes)) / axes**0.5


# The tests that use these two have a fixed seed, so that all kernels share the answers.
@cache
def bank_case(axes, units, lengths, pole):
    """Networks, a trajectory, and each estimator's error at each sample."""
    rng = np.random.default_rng(axes)
    networks = [RbfNetwork(points(rng, n, axes), points(rng, n, axes), WIDTH) for n in units]
    runs = [points(rng, length, axes) for length in lengths]
    errors = np.array([estimator_errors(network, runs, pole) for network in networks])
    return networks, Trajectory.from_runs(runs), errors


@cache
def learning_case(law, axes, units, lengths):
    """A trajectory, centres, and the weights that the law gives them."""
    rng = np.random.default_rng(units)
    centres, runs = points(rng, units, axes), [points(rng, length, axes) for length in lengths]
    return Trajectory.from_runs(runs), centres, adapted_weights(law, runs, centres)


@each_kernel
@seed(0)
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
    networks, trajectory, expected = bank_case(axes, tuple(units), tuple(lengths), pole)
    bank = EstimatorBank.from_networks(networks, pole)
    np.testing.assert_allclose(bank.errors(trajectory, kernel), expected.mean(axis=1), rtol=1e-4)
    np.testing.assert_allclose(bank.error_traces(trajectory, kernel), expected, 1e-4, 1e-4)


@each_kernel
@seed(0)
@given(
    axes=st.integers(1, 90),
    units=st.integers(0, 90),
    lengths=st.lists(st.integers(2, 70), min_size=1, max_size=3),
    leak=st.sampled_from([0.0, 1e-3, 0.2]),
)
@example(axes=1, units=1, lengths=[2], leak=0.0)
def test_learning_follows_the_adaptive_law(kernel, axes, units, lengths, leak):
    law = Identifier(leak=leak, replays=2)
    trajectory, centres, expected = learning_case(law, axes, units, tuple(lengths))
    learned = law.learn(trajectory, centres, WIDTH, kernel)
    np.testing.assert_allclose(learned.weights, expected, 1e-3, 2e-4)


@each_kernel
@seed(0)
@given(
    axes=st.integers(32, 150),
    units=st.lists(st.integers(1, 130), min_size=1, max_size=4),
    lengths=st.lists(st.integers(15, 110), min_size=1, max_size=3),
)
@example(axes=128, units=[64], lengths=[15])
@example(axes=96, units=[96, 1], lengths=[97, 97, 3])
def test_the_8_bit_bank_follows_it_to_a_percent_at_real_sizes(kernel, axes, units, lengths):
    networks, trajectory, expected = bank_case(axes, tuple(units), tuple(lengths), 0.3)
    found = ByteBank.from_networks(networks, 0.3).errors(trajectory, kernel)
    np.testing.assert_allclose(found, expected.mean(axis=1), rtol=0.01)


@each_kernel
@given(
    axes=st.integers(1, 32),
    units=st.integers(1, 130),
    lengths=st.lists(st.integers(2, 15), min_size=1, max_size=3),
)
@example(axes=2, units=91, lengths=[2, 2])
def test_a_small_8_bit_bank_follows_it_where_nothing_cancels(kernel, axes, units, lengths):
    """With few axes, weights of both signs may leave an error that is less than their rounding."""
    rng = np.random.default_rng([axes, units])
    network = RbfNetwork(points(rng, units, axes), np.abs(points(rng, units, axes)), WIDTH)
    runs = [np.sort(points(rng, length, axes), axis=0)[::-1] for length in lengths]
    found = ByteBank.from_networks([network], 0.3).errors(Trajectory.from_runs(runs), kernel)
    np.testing.assert_allclose(found, estimator_errors(network, runs, 0.3).mean(), rtol=0.01)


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


@given(people=st.integers(1, 5), samples=st.integers(2, 30), pole=st.sampled_from([0, 0.5]))
def test_the_bank_on_a_lattice_matches_the_equations(people, samples, pole):
    rng = np.random.default_rng([people, samples])
    cells = [np.unique(rng.integers(-2, 3, (1 + 40 * k, 4)), axis=0) for k in range(people)]
    networks = [RbfNetwork(1.3 * own, rng.normal(size=own.shape), WIDTH) for own in cells]
    runs = [rng.normal(size=(count, 4)) for count in (samples, 3)]
    bank = LatticeBank(networks, 1.3, pole)
    expected = [np.mean(estimator_errors(network, runs, pole)) for network in networks]
    np.testing.assert_allclose(bank.errors(Trajectory.from_runs(runs)), expected, rtol=1e-3)


def test_some_of_an_8_bit_bank_score_as_in_the_whole():
    rng = np.random.default_rng(0)
    networks = [RbfNetwork(*rng.normal(0, 0.2, (2, 20, 9)), WIDTH) for _ in range(5)]
    bank, walk = (
        ByteBank.from_networks(networks),
        Trajectory.from_runs([rng.normal(0, 0.2, (9, 9))]),
    )
    assert bank.errors(walk, among=np.array([4, 1])).tolist() == bank.errors(walk)[[4, 1]].tolist()
    with pytest.raises(ValueError, match="outside the bank"):
        bank.errors(walk, among=np.array([5]))


@given(samples=st.integers(1, 90), axes=st.integers(1, 20), count=st.integers(1, 40))
def test_centres_are_those_of_five_rounds_of_k_means(samples, axes, count):
    states = np.random.default_rng([samples, axes]).normal(size=(samples, axes))
    centres = states[np.linspace(0, samples - 1, min(count, samples)).round().astype(int)]
    for _ in range(5):
        nearest = np.square(states[:, None] - centres).sum(axis=2).argmin(axis=1)
        centres = np.array([states[nearest == k].mean(axis=0) for k in np.unique(nearest)])
    np.testing.assert_allclose(clustered_centres(states + 1e4, count) - 1e4, centres, atol=1e-9)


@each_kernel
@given(people=st.integers(0, 20), size=st.integers(1, 70))
def test_bands_are_compared_as_the_equations_say(kernel, people, size):
    rng, index = np.random.default_rng([people, size]), available_kernels().index(kernel)
    known, probe = rng.normal(0, 0.4, (3, people, size)), rng.normal(0, 0.4, (3, size))
    (errors, roots), root = rng.random((2, 3, people), "f4"), rng.random(3, "f4")
    given = index, known.astype("f4"), probe.astype("f4")
    excess = 0.1 * np.logaddexp(0, (np.einsum("bpi,bi->bp", known, probe) - 0.3) / 0.1)
    np.testing.assert_allclose(_core.band_likeness(*given, 0.3, 0.1), excess, 1e-4, 1e-12)
    shares, distances = rng.random(3, "f4"), np.square(known - probe[:, None]).sum(axis=2) / 5
    nearness = np.log((errors + roots * root[:, None]) / distances)
    terms = shares @ [0.2 * np.logaddexp(0, (nearness + 0.5) / 0.2), excess, excess * nearness]
    _, people, own = given
    bars = (0.3, 0.1), (-0.5, 0.2)
    rows = rng.permutation(people.shape[1])[:5]
    known = people, people, errors, roots
    found = _core.spread_terms(index, *known, rows, own, own, root, shares, *bars, 0)
    np.testing.assert_allclose(found, terms[:, rows], atol=1e-3)
    for row in -1, people.shape[1]:
        with pytest.raises(ValueError, match="no such row"):
            _core.spread_terms(index, *known, np.array([row]), own, own, root, shares, *bars, 0)


@given(axes=st.integers(1, 40))
def test_directions_are_products_of_one_length(axes):
    rng = np.random.default_rng(axes)
    rows, matrices = rng.random((2, 3, axes), "f4"), rng.random((2, axes, axes), "f4")
    expected = rows @ matrices / np.linalg.norm(rows @ matrices, axis=2, keepdims=True)
    np.testing.assert_allclose(_core.band_directions(rows, matrices, 2), 2 * expected, rtol=1e-4)
