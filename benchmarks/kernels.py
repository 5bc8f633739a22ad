"""Each kernel beside NumPy, Numba and sgemm, in one run. All must agree on the result."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import rivals
from instructions import parsed
from invented import synthetic_walk
from pages import Table, command_line, hardware, publish, table
from threadpoolctl import threadpool_limits

from gaitdyn import limit_threads
from gaitdyn.base.arrays import FloatArray
from gaitdyn.dynamics import (
    ByteBank,
    EstimatorBank,
    RbfNetwork,
    ShapeDynamics,
    Trajectory,
    WidthDynamics,
    available_kernels,
    lattice_centres,
)
from gaitdyn.dynamics.lattice_bank import LatticeBank
from gaitdyn.dynamics.widths import scaled_trajectory, whitening_of

METHOD = ShapeDynamics()
UNITS, AXES, PEOPLE, SAMPLES = METHOD.centres, METHOD.axes[0], 124, 64
KERNELS = "portable", available_kernels()[0]
RNG = np.random.default_rng(0)

Runners = dict[str, Callable[[], FloatArray]]


def points(count: int, axes: int = AXES) -> FloatArray:
    return (RNG.normal(size=(count, axes)) / (2 * axes) ** 0.5).astype(np.float32)


def race(runners: Runners, rounds: int = 25) -> dict[str, float]:
    """Each one's best time. They take turns, so that a busy spell hits all alike."""
    best = dict.fromkeys(runners, np.inf)
    for _ in range(rounds):
        for name, run in runners.items():
            run()
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def check_agreement(runners: Runners) -> None:
    first, *others = (run() for run in runners.values())
    for other in others:
        np.testing.assert_allclose(other, first, rtol=1e-3, atol=1e-4)


def bank_table() -> Table:
    networks = [RbfNetwork(points(UNITS), points(UNITS), METHOD.width) for _ in range(PEOPLE)]
    walk, bank = (
        Trajectory.from_runs([points(SAMPLES + 1)]),
        EstimatorBank.from_networks(networks, METHOD.pole),
    )
    batches = {
        str(n): partial(rivals.NumpyBank(networks, METHOD.pole, n).errors, walk)
        for n in (2, 4, 8, 16, PEOPLE)
    }
    times = race(batches, rounds=5)
    stacked = (
        np.stack([each.centres.T for each in networks]).copy(),
        np.stack([each.weights for each in networks]),
    )
    constants = np.float32([METHOD.width**-2, METHOD.pole])
    runners: Runners = {
        "NumPy": batches[min(times, key=times.__getitem__)],
        "Numba": partial(rivals.numba_bank, *stacked, walk.states, walk.steps, *constants),
        **{f"`{name}`": partial(bank.errors, walk, name) for name in KERNELS},
    }
    check_agreement(runners)
    rounded = partial(ByteBank.from_networks(networks, METHOD.pole).errors, walk)
    np.testing.assert_allclose(rounded(), bank.errors(walk), rtol=0.01)
    runners[f"`{available_kernels()[0]}`, 8-bit"] = rounded
    square = points(1024, 1024)
    times = race(runners | {"sgemm": partial(np.matmul, square, square.copy())})
    limit = times.pop("sgemm") / 1024**3 * (2 * PEOPLE * SAMPLES * UNITS * AXES)
    rows = [
        [
            name,
            f"{1e6 * own / PEOPLE:.1f}",
            *(f"{times[rival] / own:.2f}" for rival in ("NumPy", "Numba")),
            f"{limit / own:.0%}",
        ]
        for name, own in times.items()
    ]
    return table(["", "µs per person", "× NumPy", "× Numba", "Of `sgemm`'s rate"], rows)


def learning_table() -> Table:
    law, given = (
        METHOD.identifier,
        (Trajectory.from_runs([points(257)]), points(UNITS), METHOD.width),
    )
    runners: Runners = {
        "NumPy": partial(rivals.numpy_learn, law, *given),
        "Numba": partial(rivals.numba_learn, law, *given),
    }
    for name in KERNELS:
        runners[f"`{name}`"] = lambda name=name: law.learn(*given, name).weights
    check_agreement(runners)
    times = race(runners)
    rows = [
        [name, f"{1e3 * own:.2f}", *(f"{times[rival] / own:.2f}" for rival in ("NumPy", "Numba"))]
        for name, own in times.items()
    ]
    return table(["", "ms per network", "× NumPy", "× Numba"], rows)


def lattice_table() -> Table:
    """`width-dynamics` for one probe, against every lattice point in the gallery's range."""
    method, people = WidthDynamics(), 16
    runs = [method.feature_runs(synthetic_walk(p, t), ("",)) for p in range(people) for t in (1, 2)]
    scale = whitening_of([run for own in runs for run in own])
    paths = [scaled_trajectory(own, scale) for own in runs]
    networks = [
        method.identifier.learn(
            path, lattice_centres(path.states, method.spacing, method.reach), method.width
        )
        for path in paths[::2]
    ]
    cells = [np.round(each.centres / method.spacing).astype(int) for each in networks]
    low, shape = np.concatenate(cells).min(axis=0), np.ptp(np.concatenate(cells), axis=0) + 1
    lattice = (method.spacing * (np.indices(shape).reshape(4, -1).T + low)).astype("f4")
    weights = np.zeros((len(lattice), people, 4), "f4")
    for person, own in enumerate(cells):
        weights[np.ravel_multi_index((own - low).T, shape), person] = networks[person].weights
    runners: Runners = {
        "NumPy": partial(
            rivals.whole_lattice, lattice, weights, paths[1], method.width, method.pole
        ),
        "Local": partial(LatticeBank(networks, method.spacing, method.pole).errors, paths[1]),
    }
    check_agreement(runners)
    times = race(runners, rounds=3)
    labels = (
        f"NumPy, all {len(lattice):,} points",
        f"gaitdyn, {sum(map(len, cells)) // people} for each person",
    )
    rows = [
        [label, f"{1e3 * own:.2f}", f"{times['NumPy'] / own:.0f}"]
        for label, own in zip(labels, times.values(), strict=True)
    ]
    return table(["", "ms per probe", "× NumPy"], rows)


def threads_table() -> Table:
    networks = [RbfNetwork(points(UNITS), points(UNITS), METHOD.width) for _ in range(2000)]
    walk = Trajectory.from_runs([points(SAMPLES + 1)])

    def run(bank: EstimatorBank | ByteBank, threads: int) -> FloatArray:
        with limit_threads(threads):
            return bank.errors(walk)

    rows = []
    for label, kind in ("Single precision", EstimatorBank), ("8-bit", ByteBank):
        bank = kind.from_networks(networks, METHOD.pole)
        one, two = race({str(n): partial(run, bank, n) for n in (1, 2)}).values()
        rows.append([label, f"{1e3 * one:.1f}", f"{1e3 * two:.1f}", f"{one / two:.2f}"])
    return table(["2,000 people", "ms, one thread", "ms, two", "Ratio"], rows)


def main() -> None:
    args, held = parsed(command_line(__doc__))
    show = partial(publish, write=args.write)
    import scipy.linalg  # noqa: F401  (Numba's BLAS must be loaded before it can be limited)

    with limit_threads(1), threadpool_limits(1):
        show(f"bank{held}", bank_table())
        show(f"learning{held}", learning_table())
        if args.avx2:
            show("lattice", lattice_table())
    if args.avx2:
        show("threads", threads_table())
    else:
        show("hardware", f"Hardware: {hardware()}.")


if __name__ == "__main__":
    main()
