"""What a matcher says about one probe."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from gaitdyn.arrays import BoolArray, FloatArray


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
        Who was enrolled from the probe's view, if the matcher needs that.
    unseen_view : bool
        Whether one of the probe's cameras shows a view that the matcher does not know.
    """

    similarity: FloatArray
    normalized: Mapping[str, FloatArray] = field(default_factory=dict)
    in_view: BoolArray = field(default_factory=lambda: np.zeros(1, bool))
    unseen_view: bool = False


def best_of_others(values: FloatArray, count: int = 1) -> FloatArray:
    """For each, the mean of the `count` highest among the others. 0 if no other has a value.

    Examples
    --------
    >>> best_of_others(np.array([5.0, 3.0, np.nan, 1.0])).tolist()
    [3.0, 5.0, 5.0, 5.0]
    """
    top = np.argsort(-values, kind="stable")[: count + 1]
    others = (top != np.arange(len(values))[:, None]) & ~np.isnan(values[top])
    others &= others.cumsum(axis=1) <= count
    return others @ np.nan_to_num(values[top]) / np.maximum(others.sum(axis=1), 1)
