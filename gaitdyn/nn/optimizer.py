"""AdamW, with a warm-up and a cosine decay of its learning rate."""

from collections.abc import Sequence

import numpy as np

from gaitdyn.base.arrays import Arrays, FloatArray
from gaitdyn.nn.network import Network

_WARM_UP_SHARE = 0.1


class AdamW:
    """Trains a network in place, over `steps` calls to `update`."""

    def __init__(self, network: Network, rate: float, decay: float, steps: int) -> None:
        self._layers, self._rate, self._decay, self._steps = network.layers, rate, decay, steps
        self._step = 0
        self._moments: dict[tuple[int, str], tuple[FloatArray, FloatArray]] = {}

    def update(self, gradients: Sequence[Arrays]) -> None:
        """Take one step, with the result of `Network.gradients`."""
        self._step += 1
        rate = self._rate * _schedule(self._step / (self._steps + 1))
        for place, (layer, own) in enumerate(zip(self._layers, gradients, strict=True)):
            for name, gradient in own.items():
                if self._step == 1:
                    self._moments[place, name] = np.zeros_like(gradient), np.zeros_like(gradient)
                layer.arrays[name] *= 1 - rate * self._decay
                layer.arrays[name] -= _adam(*self._moments[place, name], gradient, self._step, rate)


def _schedule(share: float) -> float:
    falling = (share - _WARM_UP_SHARE) / (1 - _WARM_UP_SHARE)
    return share / _WARM_UP_SHARE if falling < 0 else float(1 + np.cos(np.pi * falling)) / 2


def _adam(
    mean: FloatArray, square: FloatArray, gradient: FloatArray, step: int, rate: float
) -> FloatArray:
    """Update both running means in place, and return the change to the weights."""
    # The floor keeps the means of a unit that never fires out of the slow subnormal range.
    gradient = gradient + np.float32(1e-15)
    mean *= 0.9
    mean += gradient
    gradient *= gradient
    square *= 0.999
    square += gradient
    change = np.sqrt(square, out=gradient)
    change += 1e-7
    np.divide(mean, change, out=change)
    change *= rate * 0.1 / (1 - 0.9**step) * ((1 - 0.999**step) / 0.001) ** 0.5
    return change
