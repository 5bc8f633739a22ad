"""Deterministic learning: an adaptive RBF identifier, frozen into a constant network."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import FloatArray
from gaitdyn.dynamics.kernels import kernel_index, packed_centres, packed_trajectory
from gaitdyn.dynamics.network import RbfNetwork
from gaitdyn.dynamics.trajectory import Trajectory
from gaitdyn.errors import InputError


@dataclass(frozen=True)
class Identifier:
    """The sampled form of dx̂/dt = −a (x̂ − x) + Ŵᵀ S(x), dŴ/dt = −Γ S(x) (x̂ − x)ᵀ − σ Γ Ŵ.

    With e = x̂ − x and S = S(x[t]), each sample does::

        e ← pole · e + Ŵᵀ S − (x[t + 1] − x[t])
        Ŵ ← (1 − leak) · Ŵ − gain / (0.001 + SᵀS) · S eᵀ

    Parameters
    ----------
    pole : float
        1 − a·Δt: the share of the error that outlives a sample.
    gain : float
        Γ, divided by SᵀS so that one value suits any layout of centres.
    leak : float
        σ·Γ·Δt.
    replays : int
        Passes over the trajectory. All but the last are the transient.
    """

    pole: float = 0.2
    gain: float = 0.2
    leak: float = 1e-3
    replays: int = 10

    def __post_init__(self) -> None:
        if not (0 <= self.pole < 1 and 0 < self.gain < 2 and 0 <= self.leak < 1):
            raise InputError("a stable identifier has pole and leak in [0, 1), and gain in (0, 2).")
        if self.replays < 1:
            raise InputError("an identifier needs at least one replay.")

    def learn(
        self, trajectory: Trajectory, centres: FloatArray, width: float, kernel: str | None = None
    ) -> RbfNetwork:
        """Adapt Ŵ from zero, and return the network with its time mean over the last replay.

        Examples
        --------
        A state that climbs by 0.1 a sample:

        >>> import numpy as np
        >>> ramp = np.arange(0, 5, 0.1)[:, None]
        >>> network = Identifier().learn(Trajectory.from_runs([ramp]), ramp[::5], width=1.0)
        >>> round(network(np.array([[2.0]])).item(), 2)
        0.1
        """
        units, axes = centres.shape
        states, steps, restarts = packed_trajectory(trajectory, axes)
        weights = _core.learn(
            kernel_index(kernel),
            *packed_centres(centres, width),
            width**-2,
            states,
            steps,
            restarts,
            self.pole,
            self.gain,
            self.leak,
            self.replays,
        )
        return RbfNetwork(centres, weights[:units, :axes], width)

    def adapting(
        self, trajectory: Trajectory, centres: FloatArray, width: float
    ) -> Iterator[FloatArray]:
        """Ŵ after every sample of every replay, to look at. `learn` is far quicker."""
        weights = error = np.zeros(centres.shape, np.float32)
        activations = RbfNetwork(centres, weights, width).activations(trajectory.states)
        samples = list(zip(activations, trajectory.steps, trajectory.restarts, strict=True))
        for active, step, restarts in samples * self.replays:
            error = (0 if restarts else self.pole * error) + active @ weights - step
            change = self.gain / (0.001 + active @ active) * np.outer(active, error)
            yield (weights := (1 - self.leak) * weights - change)
