"""A first-order Sugeno ANFIS with Gaussian memberships, and its hybrid learning."""

import itertools
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gaitdyn.base.arrays import Arrays, FloatArray, IntArray
from gaitdyn.errors import InputError

_MOST_RULES = 1024
_LEAST_SIGMA = 0.02


@dataclass(frozen=True, eq=False)
class Anfis:
    """One rule for each combination of memberships, the last input's changing fastest.

    Attributes
    ----------
    centres, sigmas : ndarray of shape (inputs, memberships)
    consequents : ndarray of shape (rules, inputs + 1)
        Each rule's slopes, and then its constant.
    """

    centres: FloatArray
    sigmas: FloatArray
    consequents: FloatArray

    def __call__(self, inputs: FloatArray) -> FloatArray:
        """Outputs (samples,) for inputs (samples, inputs)."""
        return (self.strengths(inputs) * (_with_ones(inputs) @ self.consequents.T)).sum(axis=1)

    def strengths(self, inputs: FloatArray) -> FloatArray:
        """Layers 1 to 3: each rule's normalized firing strength, (samples, rules)."""
        # In logarithms, so that an input far from every membership still fires the nearest rule.
        logs = -0.5 * np.square(self._distances(inputs)).reshape(len(inputs), -1) @ self._uses()
        strengths = np.exp(logs - logs.max(axis=1, keepdims=True))
        return strengths / strengths.sum(axis=1, keepdims=True)

    def gradients(self, inputs: FloatArray, targets: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Of the mean squared error, by the centres and by the sigmas."""
        strengths, rules = self.strengths(inputs), _with_ones(inputs) @ self.consequents.T
        outputs = (strengths * rules).sum(axis=1, keepdims=True)
        by_log = 2 * (outputs - targets[:, None]) * strengths * (rules - outputs) / len(inputs)
        distances = self._distances(inputs)
        pull = (by_log @ self._uses().T).reshape(distances.shape) * distances / self.sigmas
        return pull.sum(axis=0), (pull * distances).sum(axis=0)

    def to_arrays(self) -> Arrays:
        """The system as bare arrays."""
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The inverse of `to_arrays`."""
        return cls(arrays["centres"], arrays["sigmas"], arrays["consequents"])

    def _distances(self, inputs: FloatArray) -> FloatArray:
        return (inputs[:, :, None] - self.centres) / self.sigmas

    def _uses(self) -> IntArray:
        """(inputs × memberships, rules): 1 where a rule uses a membership."""
        inputs, memberships = self.centres.shape
        rules = np.array(list(itertools.product(range(memberships), repeat=inputs)))
        uses = rules.T[:, None] == np.arange(memberships)[:, None]
        return uses.reshape(inputs * memberships, -1).astype(np.int8)


@dataclass(frozen=True)
class HybridLearning:
    """Least squares for the consequents and a gradient step for the memberships, in turn.

    Parameters
    ----------
    memberships : int
        For each input. They start evenly spread over its range, crossing at one half.
    step : float
        The first step's length, as a share of the inputs' ranges. It grows while the error falls;
        a step that raises the error is taken back and halved.
    ridge : float
        Pulls each rule towards one plane shared by all, which steadies rules that seldom fire.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 50)[:, None]
    >>> anfis = HybridLearning(memberships=3).fit(x, x[:, 0] ** 2)
    >>> anfis(np.array([[0.5]])).round(2)
    array([0.25])
    """

    memberships: int = 2
    epochs: int = 20
    step: float = 0.02
    ridge: float = 1e-9

    def fit(self, inputs: FloatArray, targets: FloatArray) -> Anfis:
        """Learn to map inputs (samples, inputs) to targets (samples,)."""
        inputs, targets = np.asarray(inputs, float), np.asarray(targets, float)
        if inputs.ndim != 2 or not inputs.size or targets.shape != inputs.shape[:1]:
            raise InputError("an ANFIS needs inputs (samples, inputs) and targets (samples,).")
        if not (np.isfinite(inputs).all() and np.isfinite(targets).all()):
            raise InputError("an ANFIS cannot learn from NaN or infinite values.")
        if self.memberships < 2 or self.memberships ** inputs.shape[1] > _MOST_RULES:
            raise InputError(
                f"an ANFIS takes 2 or more memberships, and up to {_MOST_RULES} rules."
            )

        low, span = inputs.min(axis=0)[:, None], np.ptp(inputs, axis=0)[:, None] + 1e-9
        centres = low + span * np.linspace(0, 1, self.memberships)
        sigmas = np.tile(span / (self.memberships - 1) / np.sqrt(8 * np.log(2)), self.memberships)
        best, error = self.least_squares(Anfis(centres, sigmas, np.empty(0)), inputs, targets)

        step = self.step
        for _ in range(self.epochs):
            slopes = np.array(best.gradients(inputs, targets)) * span
            move = step * span * slopes / (np.linalg.norm(slopes) + 1e-30)
            sigmas = np.maximum(best.sigmas - move[1], _LEAST_SIGMA * span)
            moved = replace(best, centres=best.centres - move[0], sigmas=sigmas)
            tried, tried_error = self.least_squares(moved, inputs, targets)
            if tried_error < error:
                best, error, step = tried, tried_error, 1.1 * step
            else:
                step /= 2
        return best

    def least_squares(
        self, anfis: Anfis, inputs: FloatArray, targets: FloatArray
    ) -> tuple[Anfis, float]:
        """The best consequents for fixed memberships, and the mean squared error left."""
        terms = _with_ones(inputs)
        plane = np.linalg.lstsq(terms, targets)[0]
        design = (anfis.strengths(inputs)[:, :, None] * terms[:, None]).reshape(len(terms), -1)
        normal = design.T @ design + self.ridge * len(terms) * np.eye(design.shape[1])
        departures = np.linalg.solve(normal, design.T @ (targets - terms @ plane))
        fitted = replace(anfis, consequents=plane + departures.reshape(-1, terms.shape[1]))
        return fitted, float(np.mean(np.square(fitted(inputs) - targets)))


def _with_ones(inputs: FloatArray) -> FloatArray:
    return np.column_stack([inputs, np.ones(len(inputs))])
