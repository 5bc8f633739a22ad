"""Sampled trajectories: what the identifier and the estimators are driven by."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gaitdyn.base.arrays import BoolArray, FloatArray
from gaitdyn.errors import InputError


@dataclass(frozen=True, eq=False)
class Trajectory:
    """States at a fixed rate, each with the step to the next one.

    Attributes
    ----------
    states, steps : ndarray of shape (samples, axes)
    restarts : ndarray of shape (samples,)
        True at the start of each unbroken run, where the error begins again from zero.
    """

    states: FloatArray
    steps: FloatArray
    restarts: BoolArray

    @classmethod
    def from_runs(cls, runs: Iterable[FloatArray]) -> Self:
        """Join unbroken runs of states, each (samples, axes). No step crosses a gap.

        Examples
        --------
        >>> Trajectory.from_runs([np.array([[0], [1], [3]]), np.array([[9], [8]])]).steps.ravel()
        array([ 1.,  2., -1.], dtype=float32)
        """
        usable = [np.asarray(run, np.float32) for run in runs if len(run) > 1]
        if not usable:
            raise InputError("a trajectory needs at least two states in a row.")
        if any(run.ndim != 2 or run.shape[1:] != usable[0].shape[1:] for run in usable):
            raise InputError("every run must have the shape (samples, axes), with the same axes.")
        if not all(np.isfinite(run).all() for run in usable):
            raise InputError("a trajectory's states must be finite.")
        return cls(
            np.concatenate([run[:-1] for run in usable]),
            np.concatenate([np.diff(run, axis=0) for run in usable]),
            np.concatenate([np.arange(len(run) - 1) == 0 for run in usable]),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """One after another."""
        fields = ((part.states, part.steps, part.restarts) for part in parts)
        return cls(*map(np.concatenate, zip(*fields, strict=True)))

    def __len__(self) -> int:
        return len(self.states)
