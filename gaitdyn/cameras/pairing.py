"""Decides which passages from different cameras are one walk."""

from collections.abc import Sequence

import numpy as np

from gaitdyn.cameras.alignment import agreement_at, cadence_ratio
from gaitdyn.silhouettes import Silhouettes

#: Cameras whose clear cadences differ by more than this ratio do not show one walk.
MAX_CADENCE_RATIO = 1.12

# With several partners to choose from, the best must be this much better than the next.
_MARGIN = 0.15


def overlap_s(first: Silhouettes, second: Silhouettes, offset_s: float) -> float:
    """How long both last, once `offset_s` is added to the second's times; negative if apart."""
    start_s = max(first.times_s[0], second.times_s[0] + offset_s)
    return float(min(first.times_s[-1], second.times_s[-1] + offset_s) - start_s)


def clock_offset_s(first: Sequence[Silhouettes], second: Sequence[Silhouettes]) -> float:
    """Roughly what to add to the second camera's times, so that most passages coincide.

    Either camera may have missed some. Of offsets that do equally well, the smallest is taken.
    """
    ratios = np.array([[cadence_ratio(one, other) for other in second] for one in first])
    likeness = np.where(ratios > MAX_CADENCE_RATIO, 0.2, 1 - 3 * (ratios - 1))
    first_ends_s = np.array([view.times_s[[0, -1]] for view in first])
    second_ends_s = np.array([view.times_s[[0, -1]] for view in second])
    lags_s = first_ends_s.mean(axis=1)[:, None] - second_ends_s.mean(axis=1)
    reach_s = (np.ptp(first_ends_s, axis=1)[:, None] + np.ptp(second_ends_s, axis=1)) / 2

    def fit(offset_s: float) -> float:
        shared = likeness * np.clip(1 - np.abs(lags_s - offset_s) / reach_s, 0, 1)
        total = min(shared.max(axis=0).sum(), shared.max(axis=1).sum())
        return float(total - 0.15 * abs(offset_s) / (abs(offset_s) + 10))

    best_s = max(lags_s.ravel().tolist(), key=fit)
    # Cameras cover different stretches of the path, and walks both ways even that out.
    return float(np.mean(lags_s[np.abs(lags_s - best_s) < reach_s / 2]))


def partner(
    view: Silhouettes, others: Sequence[Silhouettes], offset_s: float, exact: bool
) -> int | None:
    """Which of another camera's passages at the same time is this one, if that is clear.

    Parameters
    ----------
    offset_s : float
        Added to the others' times, it gives this camera's.
    exact : bool
        Whether the offset is good to a frame, so that the steps themselves can be compared.
    """
    scores = {}
    for index, other in enumerate(others):
        ratio = cadence_ratio(view, other)
        if ratio <= MAX_CADENCE_RATIO:
            shared = overlap_s(view, other, offset_s) / np.ptp(view.times_s)
            in_step = agreement_at(view, other, offset_s) if exact and len(others) > 1 else 0
            scores[index] = shared + in_step - 8 * (ratio - 1)
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    if not ranked or (len(ranked) > 1 and scores[ranked[0]] - scores[ranked[1]] < _MARGIN):
        return None
    return ranked[0]
