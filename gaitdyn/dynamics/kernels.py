"""Chooses the C kernels, and lays arrays out as csrc/gaitdyn.h describes."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.base.parallel import thread_count, thread_map
from gaitdyn.dynamics.trajectory import Trajectory
from gaitdyn.errors import InputError

# Below this many multiplications, handing work to a thread costs more than it saves.
_WORK_PER_THREAD = 20_000_000
_PARTS_PER_THREAD = 6


def available_kernels() -> tuple[str, ...]:
    """What this CPU can run, fastest first, or from the one that GAITDYN_KERNEL names.

    They are avx512-vnni, avx512 and avx2; neon-dot and neon; and portable.
    """
    return _core.kernel_names()


def kernel_index(name: str | None) -> int:
    """The core's number for a kernel; None stands for the fastest."""
    if name is None:
        return 0
    if name not in available_kernels():
        raise InputError(
            f"no kernel {name!r} on this CPU; it has {', '.join(available_kernels())}."
        )
    return available_kernels().index(name)


def in_parts(run: Callable[[slice], FloatArray], count: int, work: int) -> FloatArray:
    """`run` on slices of `count` networks, on as many threads as `work` multiplications merit."""
    if work < 2 * _WORK_PER_THREAD or thread_count() == 1:
        return run(slice(0, count))
    # More parts than threads, so that a core that is slowed down takes fewer of them.
    parts = min(_PARTS_PER_THREAD * thread_count(), work // _WORK_PER_THREAD)
    bounds = [count * part // parts for part in range(parts + 1)]
    return np.concatenate(list(thread_map(run, (slice(*pair) for pair in pairwise(bounds)))))


def idle_error(trajectory: Trajectory, pole: float) -> float:
    """The average error of an estimator that has learned nothing (W̄ = 0); never quite zero."""
    walk = packed_trajectory(trajectory, trajectory.states.shape[1])
    return max(_core.idle_error(*walk, pole), 1e-12)


def padded(array: FloatArray, *, rows: bool = False, columns: bool = False) -> FloatArray:
    """In single precision, with zeros up to whole vectors."""
    height, width = array.shape
    if not ((rows and height % _core.PAD) or (columns and width % _core.PAD)):
        return np.ascontiguousarray(array, np.float32)
    out = np.zeros(
        (height + rows * (-height % _core.PAD), width + columns * (-width % _core.PAD)), "f4"
    )
    out[:height, :width] = array
    return out


def packed_centres(centres: FloatArray, width: float) -> tuple[FloatArray, FloatArray]:
    """One network's scaled, transposed centres, and its biases. Padding units never fire."""
    if not 0 < width < np.inf:
        raise InputError(f"an RBF width must be positive, not {width}.")
    full = padded(centres, rows=True)
    sharpness = np.float32(width**-2)
    biases = -sharpness * np.square(full).sum(axis=1)
    biases[len(centres) :] = -np.inf
    return (2 * sharpness * full).T.ravel(), biases


def packed_trajectory(
    trajectory: Trajectory, axes: int
) -> tuple[FloatArray, FloatArray, ByteArray]:
    """States, padded steps and restarts, for networks with `axes` inputs."""
    if trajectory.states.shape[1] != axes:
        raise InputError(
            f"the trajectory has {trajectory.states.shape[1]} axes, and the centres have {axes}."
        )
    return (
        np.ascontiguousarray(trajectory.states, np.float32),
        padded(trajectory.steps, columns=True),
        trajectory.restarts.astype(np.uint8),
    )
