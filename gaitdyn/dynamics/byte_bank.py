"""The estimator bank on networks rounded to 8 bits: a quarter of the size, and faster."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import ByteArray, FloatArray, IntArray, aligned
from gaitdyn.dynamics import kernels
from gaitdyn.dynamics.network import RbfNetwork
from gaitdyn.dynamics.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class ByteBank:
    """`EstimatorBank` for networks of one size, laid out as csrc/gaitdyn.h describes.

    Where the CPU has 8-bit products, states and activations are rounded too, which moves the
    error along a walk by a few thousandths. It suits states near the origin.
    """

    networks: IntArray
    floats: FloatArray
    width: float
    pole: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "networks", aligned(self.networks, np.int8))

    @classmethod
    def from_networks(cls, networks: Sequence[RbfNetwork], pole: float = 0.5) -> Self:
        """Round networks that share their axes and their width."""
        units = max(len(network.centres) for network in networks)
        packed, floats = zip(*(rounded(network, units) for network in networks), strict=True)
        return cls(np.stack(packed), np.stack(floats), networks[0].width, pole)

    def network(self, place: int) -> RbfNetwork:
        """One estimator's network, with the padding of its axes."""
        biases, scales = np.split(self.floats[place], [-2])
        centres, weights = self.networks[place].reshape(2, -1) * scales[:, None]
        centres = centres.reshape(-1, len(biases), 4).transpose(1, 0, 2).reshape(len(biases), -1)
        weights = weights.reshape(len(biases) // 4, -1, 4).transpose(0, 2, 1).reshape(centres.shape)
        used = np.isfinite(biases)
        return RbfNetwork(centres[used], weights[used], self.width)

    def errors(
        self, trajectory: Trajectory, kernel: str | None = None, among: IntArray | None = None
    ) -> FloatArray:
        """Average L1 norm of χₖ − x for each estimator, or for those at the places `among`."""
        index, walk = kernels.kernel_index(kernel), _packed(trajectory)
        places = np.arange(len(self.networks)) if among is None else np.array(among, np.int64)

        def run(part: slice) -> FloatArray:
            own = self.networks, self.floats, places[part], self.width**-2
            return _core.byte_bank_errors(index, *own, *walk, self.pole)

        work = len(trajectory) * len(places) * self.networks.shape[1] // 4
        return kernels.in_parts(run, len(places), work)

    def explained(self, trajectory: Trajectory, among: IntArray | None = None) -> FloatArray:
        """The share of a zero network's error that each estimator removes."""
        return 1 - self.errors(trajectory, among=among) / kernels.idle_error(trajectory, self.pole)


def rounded(network: RbfNetwork, units: int) -> tuple[IntArray, FloatArray]:
    """One network's bytes and floats, with room for `units` units."""
    count, axes = network.centres.shape
    both = np.zeros((2, units + -units % _core.PAD, axes + -axes % _core.PAD), np.float32)
    both[:, :count, :axes] = network.centres, network.weights
    scales = np.abs(both).max(axis=(1, 2), initial=1e-20) / 127
    centres, weights = np.round(both / scales[:, None, None])
    biases = -np.square(centres * scales[0] / network.width).sum(axis=1)
    biases[count:] = -np.inf
    grouped = [
        matrix.reshape(-1, 4, matrix.shape[1]).transpose(0, 2, 1) for matrix in (centres.T, weights)
    ]
    return np.concatenate(grouped, axis=None).astype(np.int8), np.append(biases, scales).astype(
        "f4"
    )


def _packed(trajectory: Trajectory) -> tuple[FloatArray, FloatArray, ByteArray]:
    states, steps, restarts = kernels.packed_trajectory(trajectory, trajectory.states.shape[1])
    return kernels.padded(states, columns=True), steps, restarts
