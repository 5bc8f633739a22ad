"""A person's looks: groups of their walks that differ by more than noise.

Another outfit, room, direction or segmenter makes a look. The mean of two looks is like neither,
so a probe is compared with each, and with the whole person.
"""

from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np

from gaitdyn.base.arrays import FloatArray, IntArray
from gaitdyn.shape.pixels import LEG_STATES
from gaitdyn.shape.space import WalkShape

#: For each person and camera.
MOST_LOOKS = 8

# Two groups are one look below this logarithm of their squared distance over its noise. It is low,
# because a look that is split in two costs no names, and two that are merged do.
_ONE_LOOK = -0.25

# Beyond this many walks, a group's mean counts as no more exact. Otherwise any two large groups
# would differ, and crowd out a rare look.
_EXACT_WALKS = 4

_TINY = 1e-6

#: Each look's walks, as their places among the person's.
Looks = list[list[int]]


def find_looks(walks: Sequence[WalkShape]) -> Looks:
    """In the order of their first walks. Time grows with the number of walks, not its square."""
    offsets = np.array([walk.offsets.reshape(len(walk.offsets), -1) for walk in walks])
    noise = np.array([walk.noise for walk in walks])
    looks: Looks = []
    for place in range(len(walks)):
        looks.append([place])
        if len(looks) > MOST_LOOKS:
            _merge_nearest(looks, offsets, noise, np.inf)
    while len(looks) > 1 and _merge_nearest(looks, offsets, noise, _ONE_LOOK):
        pass
    return looks


def with_whole(looks: Looks) -> Looks:
    """The groups that a probe is compared with: all the walks, and then each look.

    Examples
    --------
    >>> with_whole([[0, 2], [1]]), with_whole([[0, 1]])
    ([[0, 1, 2], [0, 2], [1]], [[0, 1]])
    """
    return looks if len(looks) == 1 else [sorted(chain(*looks)), *looks]


def balanced_sample(walks: Sequence[WalkShape], count: int) -> list[WalkShape]:
    """Up to `count` walks in their order: the latest of each look in turn, so that none is lost."""
    if len(walks) <= count:
        return list(walks)
    turns = zip_longest(*map(reversed, find_looks(walks)))
    places = [place for turn in turns for place in turn if place is not None]
    return [walks[place] for place in sorted(places[:count])]


class LookRows:
    """Whose each row is, where several people's `with_whole` groups lie end to end."""

    def __init__(self, counts: IntArray) -> None:
        self.counts = counts
        self._firsts = np.cumsum(counts) - counts
        steps = np.minimum(np.arange(counts.max()), counts[:, None] - 1)
        self._rows = self._firsts[:, None] + steps

    def of(self, people: Sequence[int]) -> IntArray:
        """All the rows of some people."""
        return np.array(list(dict.fromkeys(self._rows[people].ravel().tolist())), np.int64)

    def best(self, scores: FloatArray) -> IntArray:
        """Each person's row with the highest score.

        Examples
        --------
        >>> LookRows(np.array([1, 3])).best(np.array([5, 1, 4, 2])).tolist()
        [0, 2]
        """
        if len(scores) == len(self._firsts):
            return self._firsts
        return self._firsts + scores[self._rows].argmax(axis=1)


def _merge_nearest(looks: Looks, offsets: FloatArray, noise: FloatArray, bar: float) -> bool:
    """Make the two nearest groups one, unless they lie further apart than `bar`."""
    means = np.stack([offsets[own].sum(axis=0) / len(own) for own in looks], axis=1)
    errors = np.stack(
        [noise[own].sum(axis=0) / len(own) / min(len(own), _EXACT_WALKS) for own in looks], axis=1
    )
    products = means @ means.transpose(0, 2, 1) / LEG_STATES
    lengths = products.diagonal(axis1=1, axis2=2)
    distances = lengths[:, :, None] + lengths[:, None] - 2 * products
    expected = errors[:, :, None] + errors[:, None]
    gaps = np.log(np.maximum(distances, _TINY) / (expected + _TINY)).mean(axis=0)
    np.fill_diagonal(gaps, np.inf)
    first, second = sorted(divmod(int(gaps.argmin()), len(looks)))
    if gaps[first, second] > bar:
        return False
    looks[first] = sorted(looks[first] + looks.pop(second))
    return True
