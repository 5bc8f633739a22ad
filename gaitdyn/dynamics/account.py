"""Gathers what a bank of estimators can show of one walk."""

from collections.abc import Sequence

import numpy as np

from gaitdyn.accounts import DynamicsAccount
from gaitdyn.dynamics.bank import EstimatorBank
from gaitdyn.dynamics.byte_bank import ByteBank
from gaitdyn.dynamics.identifier import Identifier
from gaitdyn.dynamics.network import RbfNetwork
from gaitdyn.dynamics.trajectory import Trajectory

_WEIGHTS_SHOWN = 12


def dynamics_account(
    title: str,
    names: list[str],
    bank: EstimatorBank | ByteBank,
    driven: Sequence[tuple[int, Trajectory]],
    identifier: Identifier,
    enrolled: Trajectory,
) -> DynamicsAccount:
    """From each candidate's place in the bank, and the trajectory that drove their estimator.

    A bank keeps only constant networks, so the first one's learning is run again on `enrolled`.
    """
    path, axes = driven[0][1], enrolled.states.shape[1]
    padded = (bank.network(place) for place, _ in driven)
    networks = [RbfNetwork(n.centres[:, :axes], n.weights[:, :axes], n.width) for n in padded]
    first = networks[0]
    idle = RbfNetwork(first.centres, 0 * first.weights, first.width)
    traces = [
        EstimatorBank.from_networks([network], bank.pole).error_traces(own)[0]
        for network, (_, own) in zip([*networks, idle], [*driven, driven[0]], strict=True)
    ]
    largest = np.argsort(-np.abs(first.weights), axis=None)[:_WEIGHTS_SHOWN]
    course = identifier.adapting(enrolled, first.centres, first.width)
    return DynamicsAccount(
        title,
        names,
        np.array([bank.explained(own)[place] for place, own in driven]),
        np.array([not np.array_equal(own.states, path.states) for _, own in driven]),
        np.array(traces[:-1]),
        traces[-1],
        path.states,
        path.steps,
        first(path.states),
        path.restarts,
        enrolled.states,
        first.centres,
        np.array([weights.flat[largest] for weights in course]),
    )
