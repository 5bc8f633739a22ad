"""A stack of layers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from gaitdyn.base.arrays import Arrays, FloatArray
from gaitdyn.nn.layers import Layer


@dataclass(frozen=True, eq=False)
class Network:
    """Layers in a row. `arrange` lays a batch out for the first."""

    arrange: Callable[[FloatArray], FloatArray]
    layers: Sequence[Layer]

    def __call__(self, batch: FloatArray) -> FloatArray:
        """The last layer's output."""
        values = self.arrange(batch)
        for layer in self.layers:
            values = layer.forward(values, learning=False)[0]
        return values

    def gradients(
        self, batch: FloatArray, loss_gradient: Callable[[FloatArray], FloatArray]
    ) -> list[Arrays]:
        """Each layer's gradients, given that of the loss for an output."""
        values, ways_back = self.arrange(batch), []
        for layer in self.layers:
            values, backward = layer.forward(values, learning=True)
            ways_back.append(backward)
        gradient, found = loss_gradient(values), []
        for backward in reversed(ways_back):
            gradient, own = backward(gradient)
            found.append(own)
        return found[::-1]

    def to_arrays(self) -> Arrays:
        """The weights as bare arrays."""
        return {
            f"{place}/{name}": array
            for place, layer in enumerate(self.layers)
            for name, array in layer.arrays.items()
        }

    def loaded(self, arrays: Arrays) -> Self:
        """This network, with the weights that `to_arrays` gave."""
        for name, own in self.to_arrays().items():
            own[...] = arrays[name].reshape(own.shape)
        return self
