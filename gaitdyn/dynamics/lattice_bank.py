"""The estimator bank for networks of four axes whose centres lie on one lattice."""

from collections.abc import Sequence

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import FloatArray
from gaitdyn.dynamics import kernels
from gaitdyn.dynamics.network import RbfNetwork
from gaitdyn.dynamics.trajectory import Trajectory


class LatticeBank:
    """All networks' units sorted by centre, so that a sample visits only the centres near it."""

    def __init__(self, networks: Sequence[RbfNetwork], spacing: float, pole: float) -> None:
        cells = np.round(np.concatenate([each.centres for each in networks]) / spacing).astype(int)
        order = np.lexsort(cells.T[::-1])
        cells = cells[order]
        firsts = np.flatnonzero(np.diff(cells, axis=0, prepend=cells[:1] - 1).any(axis=1))
        # The centres that fill the last vector have no units.
        starts = np.append(firsts, np.full(1 + -len(firsts) % _core.PAD, len(cells)))
        centres = np.ascontiguousarray(spacing * cells.take(starts[:-1], 0, mode="clip").T, "f4")
        owners = np.repeat(np.arange(len(networks), dtype="i4"), [len(n.centres) for n in networks])
        weights = np.concatenate([each.weights for each in networks], dtype=np.float32)
        self._pole = pole
        self._packed = _core.Lattice(
            len(networks), centres, starts, owners[order], weights[order], networks[0].width ** -2
        )

    def errors(self, trajectory: Trajectory) -> FloatArray:
        """Average L1 norm of χₖ − x for each estimator."""
        walk = kernels.packed_trajectory(trajectory, _core.LATTICE_AXES)
        return self._packed.errors(*walk, self._pole)

    def explained(self, trajectory: Trajectory) -> FloatArray:
        """The share of a zero network's error that each estimator removes."""
        return 1 - self.errors(trajectory) / kernels.idle_error(trajectory, self._pole)
