"""The four panels of deterministic learning: state space, weights, field and errors."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from gaitdyn.accounts import DynamicsAccount
from gaitdyn.base.arrays import FloatArray, covariance
from gaitdyn.plots.canvas import legend_label, shortened
from gaitdyn.silhouettes import RATE_HZ
from gaitdyn.silhouettes.sequence import smoothed

_FIELD_SAMPLES = 100
_ERROR_SMOOTHING_SAMPLES = 2.0


def draw_dynamics(part: SubFigure, account: DynamicsAccount) -> None:
    """The state is shown along the two directions in which the network's field is strongest."""
    space, weights, field, errors = part.subplots(1, 4, width_ratios=[1, 0.9, 1.1, 1.5])
    plane = np.linalg.eigh(covariance(account.learned_steps))[1][:, :-3:-1]
    name = shortened(account.names[0])

    space.plot(*(account.enrolled @ plane).T, ".", color="0.75", markersize=2, label="enrolled")
    space.plot(
        *(account.centres @ plane).T, "+", color="C0", markersize=3, mew=0.6, label="centres"
    )
    space.plot(*_broken(account.states @ plane, account).T, color="k", lw=0.8, label="this walk")
    space.set(title=f"State space of {name}", xlabel="direction 1", ylabel="direction 2")
    _legend_above(space, 3)

    weights.plot(account.weights, linewidth=0.8)
    for start in range(len(account.enrolled), len(account.weights), len(account.enrolled)):
        weights.axvline(start, color="0.85", linewidth=0.6, zorder=0)
    weights.set(title="Its largest weights, learning", xlabel="samples, in replays")

    times_s = _broken(np.arange(len(account.states)) / RATE_HZ, account)[:_FIELD_SAMPLES]
    for steps, colour, label in (
        (account.steps, "k", "true"),
        (account.learned_steps, "C0", "learned"),
    ):
        along = _broken(steps @ plane[:, 0], account)[:_FIELD_SAMPLES]
        field.plot(times_s, along, color=colour, linewidth=1.1, label=label)
    field.set(title="The field along the orbit", xlabel="time (s)", ylabel="step in direction 1")
    _legend_above(field, 2)

    draw_errors(errors, account)


def draw_errors(axes: Axes, account: DynamicsAccount) -> None:
    """Each estimator's error beside a zero network's, smoothed so that their order shows."""
    times_s = np.arange(len(account.states)) / RATE_HZ
    curves = smoothed(
        np.vstack([account.errors, account.idle_errors]).T, _ERROR_SMOOTHING_SAMPLES
    ).T
    for place, (name, share) in enumerate(zip(account.names, account.explained, strict=True)):
        style, note = ("--", ", mirrored") if account.mirrored[place] else ("-", "")
        label = f"{legend_label(name)}: {share:.1%}{note}"
        axes.plot(times_s, curves[place], style, linewidth=0.8 if place else 2, label=label)
    axes.plot(times_s, curves[-1], ":", color="k", linewidth=1, label=" no network")
    axes.set(title="Synchronization error, smoothed", xlabel="time (s)", ylabel="L1 error")
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "handlelength": 1}
    axes.legend(title="error removed", title_fontsize=8, fontsize=8, frameon=False, **beside)


def _broken(values: FloatArray, account: DynamicsAccount) -> FloatArray:
    return np.insert(values, np.flatnonzero(account.restarts)[1:], np.nan, axis=0)


def _legend_above(axes: Axes, columns: int) -> None:
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + 0.15 * (high - low))
    tight = {"columnspacing": 0.7, "handlelength": 1, "handletextpad": 0.3, "borderaxespad": 0}
    axes.legend(ncols=columns, frameon=False, loc="upper center", fontsize=7, **tight)
