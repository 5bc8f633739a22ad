"""Multilayer perceptrons: trained by scikit-learn, kept and run as bare arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gaitdyn.base.arrays import Arrays, FloatArray, IntArray

_BATCH = 128


@dataclass(frozen=True, eq=False)
class Mlp:
    """Layers of tanh units under a softmax. Each layer's last row holds its biases."""

    layers: Sequence[FloatArray]

    @classmethod
    def train(
        cls, inputs: FloatArray, labels: IntArray, classes: int, hidden: Sequence[int], updates: int
    ) -> Self:
        """About `updates` steps of Adam, from a fixed seed. There must be at least 3 classes."""
        from sklearn.neural_network import MLPClassifier

        batch = min(_BATCH, len(inputs))
        network = MLPClassifier(
            tuple(hidden),
            activation="tanh",
            alpha=0.05,
            batch_size=batch,
            learning_rate_init=0.004,
            random_state=np.random.RandomState(0),
        )
        # partial_fit keeps an output for a class without examples, and stops when we say so.
        epochs = max(10, updates * batch // len(inputs))
        repeats = max(1, epochs // 10)
        inputs, labels = np.tile(inputs.astype(np.float32), (repeats, 1)), np.tile(labels, repeats)
        for _ in range(epochs // repeats):
            network.partial_fit(inputs, labels, classes=np.arange(classes))
        return cls(
            [np.vstack(pair) for pair in zip(network.coefs_, network.intercepts_, strict=True)]
        )

    @property
    def sizes(self) -> list[int]:
        """Units in each layer, from the inputs to the classes."""
        return [len(self.layers[0]) - 1, *(layer.shape[1] for layer in self.layers)]

    def log_probabilities(self, inputs: FloatArray) -> FloatArray:
        """(samples, classes) for inputs (samples, features)."""
        for layer in self.layers[:-1]:
            inputs = np.tanh(inputs @ layer[:-1] + layer[-1])
        logits = inputs @ self.layers[-1][:-1] + self.layers[-1][-1]
        return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)

    def to_arrays(self) -> Arrays:
        """The layers, by number."""
        return {str(index): layer for index, layer in enumerate(self.layers)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The inverse of `to_arrays`."""
        return cls([arrays[str(index)] for index in range(len(arrays))])
