"""What a matcher says about one probe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaitdyn.base.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Scores:
    """One value for each of some people, in every array.

    Attributes
    ----------
    similarity : ndarray
        What they are ranked by. NaN for someone whom the probe's cameras never saw.
    normalized : mapping of str to ndarray
        What `decision.evidence` weighs. NaN where the matcher cannot vouch for a name.
    in_view : bool ndarray
        Who was enrolled from the probe's view, as far as the matcher can tell.
    unseen_view : bool
        Whether one of the probe's cameras shows a view that the matcher does not know.
    """

    similarity: FloatArray
    normalized: Mapping[str, FloatArray]
    in_view: BoolArray
    unseen_view: bool = False


class Scored(NamedTuple):
    """Some people's places in the gallery, and what both matchers say of them.

    `own` has the same-view scores, for each of the gallery's cameras that the walk is compared in.
    """

    places: IntArray
    own: dict[str, Scores]
    across: Scores | None

    @property
    def unseen_view(self) -> bool:
        """Whether some camera shows a view that nobody was enrolled in."""
        return any(each.unseen_view for each in self.own.values())


class Crowd(NamedTuple):
    """The gallery's `size`, and how many of those being scored are `members`: a cohort follows."""

    size: int
    members: int


def best_first(scores: FloatArray) -> list[int]:
    """The places of those that are not NaN. NumPy's sort would hand the GIL to another probe.

    Examples
    --------
    >>> best_first(np.array([1, np.nan, 3, 1]))
    [2, 0, 3]
    """
    known = (~np.isnan(scores)).nonzero()[0].tolist()
    return sorted(known, key=scores.tolist().__getitem__, reverse=True)


def first_of(scores: FloatArray) -> int:
    """The place of the highest that is not NaN."""
    return int(np.nan_to_num(scores, nan=-np.inf).argmax())


def best_of_others(values: FloatArray) -> FloatArray:
    """For each, the highest among the others. 0 if no other has a value.

    Examples
    --------
    >>> best_of_others(np.array([5.0, 3.0, np.nan, 1.0])).tolist()
    [3.0, 5.0, 5.0, 5.0]
    """
    second, first = [0.0, 0.0, *sorted(values[~np.isnan(values)].tolist())][-2:]
    return np.where(values == first, second, first)


def mean_of_known(rows: FloatArray) -> FloatArray:
    """Along the first axis, over the values that are not NaN; NaN if none is."""
    is_known = ~np.isnan(rows)
    counts = is_known.sum(axis=0)
    return np.where(is_known, rows, 0).sum(axis=0) / np.where(counts, counts, np.nan)
