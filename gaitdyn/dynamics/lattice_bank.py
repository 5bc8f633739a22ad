"""The estimator bank for networks of four axes whose centres lie on one lattice."""

import numpy as np

from gaitdyn import _core
from gaitdyn.arrays import FloatArray
from gaitdyn.dynamics import kernels
from gaitdyn.dynamics.bank import EstimatorBank
from gaitdyn.dynamics.trajectory import Trajectory


class LatticeBank:
    """An `EstimatorBank` sorted by centre, so that a sample visits only the centres near it."""

    def __init__(self, bank: EstimatorBank, spacing: float) -> None:
        networks = list(map(bank.network, range(len(bank))))
        cells = np.round(np.concatenate([each.centres for each in networks]) / spacing).astype(int)
        order = np.lexsort(cells.T[::-1])
        cells = cells[order]
        firsts = np.flatnonzero(np.diff(cells, axis=0, prepend=cells[:1] - 1).any(axis=1))
        # The centres that fill the last vector have no units.
        starts = np.append(firsts, np.full(1 + -len(firsts) % _core.PAD, len(cells)))
        centres = np.ascontiguousarray(spacing * cells.take(starts[:-1], 0, mode="clip").T, "f4")
        owners = np.repeat(np.arange(len(bank), dtype="i4"), [len(n.centres) for n in networks])
        weights = np.concatenate([each.weights for each in networks])
        self._pole = bank.pole
        self._packed = _core.Lattice(
            len(bank), centres, starts, owners[order], weights[order], bank.width**-2
        )

    def errors(self, trajectory: Trajectory) -> FloatArray:
        """See `EstimatorBank.errors`."""
        walk = kernels.packed_trajectory(trajectory, _core.LATTICE_AXES)
        return self._packed.errors(*walk, self._pole)

    def explained(self, trajectory: Trajectory) -> FloatArray:
        """The share of a zero network's error that each estimator removes."""
        return 1 - self.errors(trajectory) / kernels.idle_error(trajectory, self._pole)
