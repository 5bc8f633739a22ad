import numpy as np
import pytest
from pyeer.eer_stats import calculate_roc, get_eer_values
from scipy.stats import binomtest, norm
from sklearn.metrics import label_ranking_average_precision_score

from gaitdyn.evaluation import Rate, paired_test
from gaitdyn.evaluation.metrics import cmc, mean_average_precision, ranks, roc


@pytest.mark.parametrize(("hits", "total"), [(0, 10), (2, 2), (45, 50), (247, 248)])
def test_intervals_match_scipy(hits, total):
    expected = binomtest(hits, total).proportion_ci(method="wilson")
    np.testing.assert_allclose(Rate(hits, total).interval, 100 * np.array(expected), atol=1e-4)


def test_ties_and_missing_scores_count_against():
    scores = np.array([[3, 1, 2], [3, 1, 2], [5, 5, 5], [np.nan] * 3, [1, 2, 3], [np.nan, 1, 0]])
    places = ranks(scores, np.array([0, 1, 0, 0, -1, 1]))
    assert places.tolist() == [1, 3, 3, np.inf, np.inf, 1]
    np.testing.assert_allclose(6 * cmc(places, 3), [2, 2, 4])


def test_the_mean_average_precision_matches_scikit_learn():
    rng = np.random.default_rng(0)
    scores, truth = rng.integers(9, size=(50, 7)), rng.integers(7, size=50)
    expected = label_ranking_average_precision_score(np.eye(7, dtype=int)[truth], scores)
    assert mean_average_precision(ranks(scores, truth)) == pytest.approx(100 * expected)


def test_the_equal_error_rate_matches_theory_and_pyeer():
    scores = np.random.default_rng(0).normal(size=(5000, 4)) + np.array([2, 0, 0, 0])
    curve = roc(scores, np.zeros(5000, int))
    _, false_match, false_non_match = calculate_roc(
        scores[:, 0].tolist(), scores[:, 1:].ravel().tolist()
    )
    assert curve.equal_error_rate == pytest.approx(
        get_eer_values(false_match, false_non_match)[3], abs=1e-3
    )
    assert curve.equal_error_rate == pytest.approx(norm.cdf(-1), abs=0.01)
    assert curve.at(np.array([0.05]))[0] == pytest.approx(norm.sf(norm.isf(0.05) - 2), abs=0.02)


def test_an_unreadable_probe_is_a_false_reject():
    curve = roc(np.array([[1, 0], [np.nan, np.nan]]), np.array([0, 0]))
    assert curve.at(np.array([0.5])).tolist() == [0.5]


def test_the_paired_test_counts_only_disagreements():
    first = np.array([True] * 9 + [False] + [True] * 90)
    second = np.array([False] * 9 + [True] + [True] * 90)
    found = paired_test(first, second)
    assert (found.only_first, found.only_second) == (9, 1)
    assert found.p_value == pytest.approx(2 * 11 / 1024)
    assert paired_test(first, first).p_value == 1
