"""Networks of Gaussian radial basis functions, and where to put their centres."""

import itertools
from dataclasses import dataclass

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import FloatArray
from gaitdyn.errors import InputError

_MOST_LATTICE_AXES = 6
_LLOYD_ROUNDS = 5


@dataclass(frozen=True, eq=False)
class RbfNetwork:
    """The map x → Wᵀ S(x), with S(x)ⱼ = exp(−‖x − cⱼ‖² / η²): one sample's step from x.

    Attributes
    ----------
    centres, weights : ndarray of shape (units, axes)
    width : float
        η, in the state's units.
    """

    centres: FloatArray
    weights: FloatArray
    width: float

    def __call__(self, states: FloatArray) -> FloatArray:
        """The predicted step from each of `states` (samples, axes)."""
        return self.activations(states) @ self.weights

    def activations(self, states: FloatArray) -> FloatArray:
        """S(x), of shape (samples, units)."""
        return np.exp(-_squared_distances(states, self.centres) / self.width**2)


def lattice_centres(states: FloatArray, spacing: float, reach: float) -> FloatArray:
    """The points of a regular lattice that lie within `reach` of any state.

    Examples
    --------
    >>> lattice_centres(np.array([[0.4]]), spacing=1.0, reach=1.5).ravel()
    array([-1.,  0.,  1.], dtype=float32)
    """
    axes = states.shape[1]
    if axes > _MOST_LATTICE_AXES:
        raise InputError(f"a lattice takes up to {_MOST_LATTICE_AXES} axes, not {axes}.")
    cells, radius = states / spacing, reach / spacing
    span = int(np.ceil(radius))
    around = np.array(list(itertools.product(range(1 - span, span + 1), repeat=axes)))
    corners = np.floor(cells).astype(np.int64)
    sample, neighbour = np.nonzero(_squared_distances(cells - corners, around) <= radius**2)
    points = corners[sample] + around[neighbour]
    origin = corners.min(axis=0) - span
    shape = tuple(corners.max(axis=0) + span + 1 - origin)
    distinct = np.unique(np.ravel_multi_index(tuple((points - origin).T), shape))
    return ((np.column_stack(np.unravel_index(distinct, shape)) + origin) * spacing).astype("f4")


def clustered_centres(states: FloatArray, count: int) -> FloatArray:
    """Up to `count` k-means centres, started at even intervals along the trajectory.

    That start already covers every walk and every phase of the step, needs no random numbers,
    and settles in a few rounds.
    """
    if count < 1:
        raise InputError("a network needs at least one centre.")
    # About one of them, since single precision could not tell far states apart.
    rows = np.ascontiguousarray(states - states[0], np.float32)
    nearest = _core.clusters(rows, min(count, len(states)), _LLOYD_ROUNDS)
    sizes = np.bincount(nearest)
    members = (nearest == np.flatnonzero(sizes)[:, None]).astype(states.dtype)
    return members @ states / sizes[sizes > 0, None].astype(states.dtype)


def _squared_distances(first: FloatArray, second: FloatArray) -> FloatArray:
    lengths = np.square(first).sum(axis=1)[:, None] + np.square(second).sum(axis=1)
    return np.maximum(lengths - 2 * first @ second.T, 0)
