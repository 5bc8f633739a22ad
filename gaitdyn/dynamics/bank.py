"""The bank of dynamical estimators."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import Arrays, FloatArray, IntArray, aligned
from gaitdyn.dynamics import kernels
from gaitdyn.dynamics.network import RbfNetwork
from gaitdyn.dynamics.trajectory import Trajectory
from gaitdyn.errors import InputError


@dataclass(frozen=True, eq=False)
class EstimatorBank:
    """Estimators dχₖ/dt = −B (χₖ − x) + W̄ₖᵀ S(x), one for each constant network.

    Build one with `from_networks`. With e = χₖ − x, each sample does
    ``e ← pole · e + W̄ₖᵀ S(x[t]) − (x[t + 1] − x[t])``, where pole is 1 − B·Δt.
    """

    offsets: IntArray
    centres: FloatArray
    biases: FloatArray
    weights: FloatArray
    axes: int
    width: float
    pole: float

    @classmethod
    def from_networks(cls, networks: Sequence[RbfNetwork], pole: float = 0.5) -> Self:
        """Pack networks that share their axes and their width."""
        if len({(network.centres.shape[1], network.width) for network in networks}) != 1:
            raise InputError("a bank needs one or more networks with the same axes and width.")
        if not 0 <= pole < 1:
            raise InputError(f"an estimator's pole must lie in [0, 1), not {pole}.")
        width = networks[0].width
        centres, biases = zip(
            *(kernels.packed_centres(network.centres, width) for network in networks), strict=True
        )
        weights = [kernels.padded(each.weights, rows=True, columns=True) for each in networks]
        return cls(
            np.cumsum([0, *map(len, biases)], dtype=np.int64),
            aligned(np.concatenate(centres)),
            aligned(np.concatenate(biases)),
            aligned(np.concatenate(weights)),
            networks[0].centres.shape[1],
            width,
            pole,
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def network(self, place: int) -> RbfNetwork:
        """One estimator's network."""
        start, stop = self.offsets[place : place + 2]
        scaled = self.centres[start * self.axes : stop * self.axes].reshape(self.axes, -1).T
        used = np.isfinite(self.biases[start:stop])
        weights = self.weights[start:stop, : self.axes]
        return RbfNetwork(scaled[used] * self.width**2 / 2, weights[used], self.width)

    def errors(self, trajectory: Trajectory, kernel: str | None = None) -> FloatArray:
        """Average L1 norm of χₖ − x for each estimator; the smallest names the system."""
        return self._run(trajectory, kernel, per_sample=False)

    def error_traces(self, trajectory: Trajectory, kernel: str | None = None) -> FloatArray:
        """L1 norm of χₖ − x over time, of shape (estimators, samples)."""
        return self._run(trajectory, kernel, per_sample=True)

    def explained(self, trajectory: Trajectory) -> FloatArray:
        """The share of a zero network's error that each estimator removes: 1 is perfect."""
        return 1 - self.errors(trajectory) / kernels.idle_error(trajectory, self.pole)

    def _run(self, trajectory: Trajectory, kernel: str | None, per_sample: bool) -> FloatArray:
        index = kernels.kernel_index(kernel)
        walk = kernels.packed_trajectory(trajectory, self.axes)
        networks = self.centres, self.biases, self.weights, self.width**-2

        def run(part: slice) -> FloatArray:
            offsets = self.offsets[part.start : part.stop + 1]
            return _core.bank_errors(index, offsets, *networks, *walk, self.pole, per_sample)

        work = len(trajectory) * (self.centres.size + self.weights.size)
        return kernels.in_parts(run, len(self), work)

    def to_arrays(self) -> Arrays:
        """The bank as bare arrays."""
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The inverse of `to_arrays`."""
        return cls(
            arrays["offsets"],
            aligned(arrays["centres"]),
            aligned(arrays["biases"]),
            aligned(arrays["weights"]),
            int(arrays["axes"]),
            float(arrays["width"]),
            float(arrays["pole"]),
        )
