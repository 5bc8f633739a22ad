"""Rates with their intervals, CMC, mAP, ROC, and a paired test."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from gaitdyn.base.arrays import BoolArray, FloatArray, IntArray

_Z_95 = 1.959964


@dataclass(frozen=True)
class Rate:
    """A count out of a total.

    Examples
    --------
    >>> print(Rate(45, 50))
    90.0 (45/50)
    """

    hits: int
    total: int

    @classmethod
    def pooled(cls, rates: Iterable["Rate"]) -> Self:
        """All the hits out of all the totals."""
        given = list(rates)
        return cls(sum(rate.hits for rate in given), sum(rate.total for rate in given))

    @property
    def percent(self) -> float:
        """0 where there was nothing to count."""
        return 100 * self.hits / max(self.total, 1)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, in percent."""
        weight = self.total + _Z_95**2
        middle = (self.hits + _Z_95**2 / 2) / weight
        spread = self.hits * (self.total - self.hits) / max(self.total, 1) + _Z_95**2 / 4
        half = _Z_95 * spread**0.5 / weight
        return max(0.0, 100 * (middle - half)), min(100.0, 100 * (middle + half))

    def __str__(self) -> str:
        return f"{self.percent:.1f} ({self.hits}/{self.total})"


@dataclass(frozen=True, eq=False)
class Roc:
    """The shares of impostor and of genuine comparisons accepted, as the threshold falls."""

    false_accept: FloatArray
    true_accept: FloatArray

    @property
    def equal_error_rate(self) -> float:
        """The share at which false accepts equal false rejects."""
        gap = self.false_accept - (1 - self.true_accept)
        return float(np.interp(0, gap, self.false_accept))

    def at(self, false_accept: FloatArray) -> FloatArray:
        """The best share of true accepts without passing each share of false ones."""
        return self.true_accept[np.searchsorted(self.false_accept, false_accept, "right") - 1]


def ranks(scores: FloatArray, truth: IntArray) -> FloatArray:
    """The true person's place for each probe, with ties counted against.

    It is infinite where that person has no score: NaN, or a `truth` of −1.
    """
    own = genuine_scores(scores, truth)
    return np.where(np.isnan(own), np.inf, (scores >= own[:, None]).sum(axis=1))


def genuine_scores(scores: FloatArray, truth: IntArray) -> FloatArray:
    """Each probe's score for its true person, or NaN."""
    return np.where(truth < 0, np.nan, scores[np.arange(len(truth)), truth])


def cmc(places: FloatArray, candidates: int) -> FloatArray:
    """The share of probes found within each rank from 1 to `candidates`."""
    return np.searchsorted(np.sort(places), np.arange(1, candidates + 1), "right") / len(places)


def mean_average_precision(places: FloatArray) -> float:
    """In percent. A ranking holds each person once, so a probe's precision is 1 / its rank.

    Examples
    --------
    >>> mean_average_precision(np.array([1, 2, np.inf]))
    50.0
    """
    return float(100 * np.mean(1 / places))


def roc(scores: FloatArray, truth: IntArray) -> Roc | None:
    """Over every comparison of a probe with a person; None if there is no impostor.

    A probe without a genuine score is rejected at every threshold but the last.
    """
    from sklearn.metrics import roc_curve

    impostor = scores[(truth[:, None] != np.arange(scores.shape[1])) & ~np.isnan(scores)]
    if not len(impostor):
        return None
    genuine = np.nan_to_num(genuine_scores(scores, truth), nan=float(np.nanmin(scores)) - 1)
    labels = np.arange(len(genuine) + len(impostor)) < len(genuine)
    return Roc(*roc_curve(labels, np.concatenate([genuine, impostor]))[:2])


@dataclass(frozen=True)
class PairedTest:
    """McNemar's exact test: the probes that only one of two methods names, and the p-value."""

    only_first: int
    only_second: int
    p_value: float


def paired_test(first: BoolArray, second: BoolArray) -> PairedTest:
    """Compare two methods' hits on the same probes, two-sided.

    Examples
    --------
    >>> paired_test(np.array([True] * 6), np.array([False] * 6)).p_value
    0.03125
    """
    from scipy.stats import binomtest

    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    return PairedTest(
        wins, losses, float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
    )
