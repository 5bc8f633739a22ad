"""The core's work as one would write it in NumPy and in Numba, for kernels.py to race against."""

import numba
import numpy as np

from gaitdyn.base.arrays import FloatArray
from gaitdyn.dynamics import Identifier, RbfNetwork, Trajectory


class NumpyBank:
    """Matrix products over as many people at once as stay in cache, with no temporary arrays."""

    def __init__(self, networks: list[RbfNetwork], pole: float, batch: int) -> None:
        self.sharpness, self.pole = networks[0].width ** -2, pole
        self.batches = []
        for start in range(0, len(networks), batch):
            centres = np.concatenate([each.centres for each in networks[start : start + batch]])
            bias = -self.sharpness * np.square(centres).sum(axis=1)
            inputs = np.vstack([2 * self.sharpness * centres.T, bias, np.ones_like(bias)])
            self.batches.append(
                (inputs, np.stack([n.weights for n in networks[start : start + batch]]))
            )

    def errors(self, walk: Trajectory) -> FloatArray:
        lags = np.arange(len(walk))[:, None] - np.arange(len(walk))
        smoother = np.where((lags >= 0) & (lags < 30), self.pole ** np.abs(lags), 0).astype("f4")
        own = -self.sharpness * np.square(walk.states).sum(axis=1)
        states, motion = (
            np.column_stack([walk.states, np.ones_like(own), own]),
            smoother @ walk.steps,
        )
        errors = []
        for inputs, weights in self.batches:
            active = states @ inputs
            filtered = (smoother @ np.exp(active, out=active)).reshape(len(walk), len(weights), -1)
            misfit = filtered.transpose(1, 0, 2) @ weights
            misfit -= motion
            errors.append(
                np.abs(misfit, out=misfit).reshape(len(weights), -1) @ np.ones(motion.size, "f4")
            )
        return np.concatenate(errors) / len(walk)


@numba.njit(fastmath=True)
def numba_bank(centres, weights, states, steps, sharpness, pole):
    """Both products go to BLAS; the rest is fused loops. Centres are (people, axes, units)."""
    people, axes, units = centres.shape
    samples = len(states)
    motion = steps.copy()
    for t in range(1, samples):
        motion[t] += pole * motion[t - 1]
    own = (states * states).sum(axis=1)
    active, output = np.empty((samples, units), np.float32), np.empty((samples, axes), np.float32)
    errors, lengths = np.empty(people, np.float32), np.empty(units, np.float32)
    for k in range(people):
        lengths[:] = 0
        for i in range(axes):
            for j in range(units):
                lengths[j] += centres[k, i, j] * centres[k, i, j]
        np.dot(states, centres[k], active)
        for t in range(samples):
            for j in range(units):
                active[t, j] = np.exp(
                    sharpness * (active[t, j] + active[t, j] - lengths[j] - own[t])
                )
            if t:
                for j in range(units):
                    active[t, j] += pole * active[t - 1, j]
        np.dot(active, weights[k], output)
        total = np.float32(0)
        for t in range(samples):
            for i in range(axes):
                total += abs(output[t, i] - motion[t, i])
        errors[k] = total / samples
    return errors


def activations(walk: Trajectory, centres: FloatArray, width: float) -> FloatArray:
    lengths = np.square(walk.states).sum(axis=1)[:, None] + np.square(centres).sum(axis=1)
    # The floor keeps NumPy clear of slow denormal numbers.
    return np.exp(np.maximum((2 * walk.states @ centres.T - lengths) / np.float32(width**2), -40))


def whole_lattice(
    lattice: FloatArray, weights: FloatArray, walk: Trajectory, width: float, pole: float
) -> FloatArray:
    """Everyone's errors from one pass over the lattice. Weights are (points, people, axes)."""
    outputs = np.zeros((len(walk), weights[0].size), "f4")
    for start in range(0, len(lattice), 4096):
        part = slice(start, start + 4096)
        outputs += activations(walk, lattice[part], width) @ weights[part].reshape(
            -1, weights[0].size
        )
    misfit = outputs.reshape(len(walk), *weights.shape[1:]) - walk.steps[:, None]
    for t in range(1, len(walk)):
        misfit[t] += pole * misfit[t - 1]
    return np.abs(misfit).sum(axis=2).mean(axis=0)


def numpy_learn(law: Identifier, walk: Trajectory, centres: FloatArray, width: float) -> FloatArray:
    """The law is sequential, so only the activations can be batched."""
    active = activations(walk, centres, width)
    pulls = law.gain * active / (1e-3 + np.square(active).sum(axis=1, keepdims=True))
    weights, total = np.zeros_like(centres), np.zeros_like(centres)
    for replay in range(law.replays):
        error = np.zeros(centres.shape[1], "f4")
        for now, pull, step in zip(active, pulls[:, :, None], walk.steps, strict=True):
            error = law.pole * error + now @ weights - step
            weights *= 1 - law.leak
            weights -= pull * error
            if replay == law.replays - 1:
                total += weights
    return total / len(walk)


def numba_learn(law: Identifier, walk: Trajectory, centres: FloatArray, width: float) -> FloatArray:
    constants = np.float32([law.pole, law.gain, 1 - law.leak])
    return _numba_law(activations(walk, centres, width), walk.steps, *constants, law.replays)


@numba.njit(fastmath=True)
def _numba_law(active, steps, pole, gain, keep, replays):
    (samples, units), axes = active.shape, steps.shape[1]
    weights, total = np.zeros((units, axes), np.float32), np.zeros((units, axes), np.float32)
    for replay in range(replays):
        error = np.zeros(axes, np.float32)
        for t in range(samples):
            squares = np.float32(1e-3)
            for i in range(axes):
                error[i] = pole * error[i] - steps[t, i]
            for j in range(units):
                now = active[t, j]
                squares += now * now
                for i in range(axes):
                    error[i] += now * weights[j, i]
            for j in range(units):
                pull = gain / squares * active[t, j]
                for i in range(axes):
                    weights[j, i] = keep * weights[j, i] - pull * error[i]
            if replay == replays - 1:
                total += weights
    return total / samples
