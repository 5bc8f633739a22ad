"""Sorts walks by person, without knowing anyone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import FloatArray, IntArray, unit_length
from gaitdyn.base.parallel import serial_blas, thread_map
from gaitdyn.base.progress import progress
from gaitdyn.ehi.bands import CHANCE_COSINE, by_band
from gaitdyn.errors import InputError
from gaitdyn.recognizer import spread_sample
from gaitdyn.shape import LEG_STATES, ShapeLearner, ShapeSpace
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.walk import Walk

# The similarity is the bands' mean cosine above chance, less this much of the logarithm of their
# distance in units of the walks' own noise. Among one person's walks, only the second speaks.
_DISTANCE_WEIGHT, _SOFTNESS = 0.2, 0.1

# The more groups there are, the closer chance brings two of them. So the bar for joining two is a
# line in the logarithm of their number, up to the third. Chosen on CASIA-B people 001-074.
_BAR_AT_ONE, _BAR_SLOPE, _MOST_GROUPS = -0.18, 0.145, 120

# Every walk is a class of its own, so the space is held back from telling them all apart.
_SHAPES = ShapeLearner(outfits=1, least_outfits=48, frame_weight=1.0, shrinkage=0.1)
_WALKS_LEARNED = 256

# Up to the first number, all groups are compared. More are split into blocks of like ones, afresh
# in each round, and a group is stood for by a few of its walks.
_BLOCK, _ROUNDS, _DELEGATES = 400, 10, 3

_NEVER, _TINY = -9.0, 1e-6


def group_walks(walks: Iterable[Walk]) -> list[int]:
    """One integer for each walk, equal for those that seem to be one person's.

    They count from 0, in the order of first appearance. Walks are joined only by cameras that they
    share, and one person seen from another side or in other clothes may get a second number.
    `walks` is read once, and few of them are held at a time.

    Examples
    --------
    >>> from gaitdyn.synthetic import Person, render_walk
    >>> takes = [(seed, take) for take in range(2) for seed in range(3)]
    >>> group_walks(Walk.from_masks(render_walk(Person.random(s), take=t)) for s, t in takes)
    [0, 1, 2, 0, 1, 2]
    """
    rng = np.random.default_rng(0)
    with serial_blas:
        cameras, count = _measured(walks, rng)
        groups = [[place] for place in range(count)]
        for _ in range(_ROUNDS):
            if len(groups) > _BLOCK:
                blocks = _blocks(_embeddings(cameras, groups), np.arange(len(groups)), rng)
                own = ([groups[place] for place in block.tolist()] for block in blocks)
                joined = thread_map(lambda each: _joined(cameras, each, _MOST_GROUPS), own)
                groups = [group for each in joined for group in each]
        if len(groups) <= _BLOCK:
            groups = _joined(cameras, groups, 0)
    numbers = {place: n for n, group in enumerate(sorted(groups, key=min)) for place in group}
    return [numbers[place] for place in range(count)]


class _Camera:
    """One camera's views. They wait until there are enough to learn its space from."""

    def __init__(self) -> None:
        self.offsets: dict[int, FloatArray] = {}
        self.noise: dict[int, FloatArray] = {}
        self._waiting: dict[int, Silhouettes] = {}
        self._space: ShapeSpace | None = None

    def add(self, place: int, view: Silhouettes) -> None:
        self._waiting[place] = view
        if len(self._waiting) == _WALKS_LEARNED:
            self.measure()

    def measure(self) -> None:
        if not (views := list(self._waiting.values())):
            return
        space = self._space = self._space or _SHAPES.learn([[view] for view in views])
        for place, shape in zip(self._waiting, thread_map(space.shape_of, views), strict=True):
            self.offsets[place], self.noise[place] = shape.offsets.copy(), shape.noise
        self._waiting = {}

    def similarities(self, places: Sequence[int]) -> FloatArray:
        """Between every two of these walks."""
        offsets = np.array([self.offsets[place] for place in places])
        noise = np.array([self.noise[place] for place in places]).T
        usual = np.median(noise, axis=1)
        total = np.zeros((len(places), len(places)), np.float32)
        for band, own in enumerate(offsets.transpose(1, 0, 2, 3)):
            rows, directions = (each.reshape(len(own), -1) for each in (own, unit_length(own)))
            cosines, products = (each @ each.T / LEG_STATES for each in (directions, rows))
            distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
            expected = (noise[band][:, None] + noise[band]) / 2 + usual[band]
            total += _core.soft_excess(cosines, CHANCE_COSINE, _SOFTNESS) / (1 - CHANCE_COSINE)
            total -= _DISTANCE_WEIGHT * np.log(np.maximum(distances, _TINY) / (expected + _TINY))
        return total / len(noise)


def _measured(walks: Iterable[Walk], rng: np.random.Generator) -> tuple[list[_Camera], int]:
    if not isinstance(walks, Iterable):
        raise InputError("expected a list of walks, from read_walks or Walk.from_masks.")
    numbered: Iterable[tuple[int, Walk]] = enumerate(walks)
    if isinstance(walks, Sequence):
        # Shuffled, so that each space is learned from a fair sample.
        order = progress(rng.permutation(len(walks)).tolist(), "grouping")
        numbered = ((place, walks[place]) for place in order)
    cameras: dict[str, _Camera] = defaultdict(_Camera)
    count = 0
    for place, walk in numbered:
        if not isinstance(walk, Walk):
            raise InputError("expected a list of walks, from read_walks or Walk.from_masks.")
        for camera, view in walk.views.items():
            cameras[camera].add(place, view)
        count += 1
    for each in cameras.values():
        each.measure()
    return list(cameras.values()), count


def _joined(cameras: Sequence[_Camera], groups: list[list[int]], others: int) -> list[list[int]]:
    """By average linkage, down to the last join that clears its bar, with `others` elsewhere."""
    from scipy.cluster.hierarchy import linkage

    if len(groups) < 2:
        return groups
    distances = 1 - _NEVER - _between(cameras, groups)[np.triu_indices(len(groups), 1)]
    joins = linkage(np.maximum(distances, 0), "average")
    left = np.minimum(np.arange(len(groups), 1, -1) + others, _MOST_GROUPS)
    clear = np.flatnonzero(1 - _NEVER - joins[:, 2] > _BAR_AT_ONE + _BAR_SLOPE * np.log(left))
    tree = dict(enumerate(groups))
    for step, (one, other) in enumerate(joins[: clear.max(initial=-1) + 1, :2].astype(int)):
        tree[len(groups) + step] = tree.pop(one) + tree.pop(other)
    return list(tree.values())


def _between(cameras: Sequence[_Camera], groups: Sequence[Sequence[int]]) -> FloatArray:
    """The mean similarity of every two groups' delegates, over the cameras that both have."""
    sums, counts = np.zeros((2, len(groups), len(groups)))
    for camera in cameras:
        seen = ([place for place in group if place in camera.offsets] for group in groups)
        chosen = [(n, p) for n, own in enumerate(seen) for p in spread_sample(own, _DELEGATES)]
        if chosen:
            owners, places = zip(*chosen, strict=True)
            belongs = np.equal.outer(np.arange(len(groups)), owners).astype(np.float32)
            sums += belongs @ camera.similarities(places) @ belongs.T
            counts += np.outer(belongs.sum(axis=1), belongs.sum(axis=1))
    return np.where(counts > 0, sums / np.maximum(counts, 1), _NEVER)


def _embeddings(cameras: Sequence[_Camera], groups: Sequence[Sequence[int]]) -> FloatArray:
    """A rough direction for each group. The cameras share the axes, which only decide on blocks."""

    def direction(group: Sequence[int]) -> FloatArray:
        own = [c.offsets[p] for p in group[:_DELEGATES] for c in cameras if p in c.offsets]
        return by_band(unit_length(np.mean(own, axis=(0, 1)))[None]).ravel()

    return np.array(list(map(direction, groups)))


def _blocks(points: FloatArray, places: IntArray, rng: np.random.Generator) -> Iterator[IntArray]:
    """Halved again and again, across a direction in which the points spread widely."""
    if len(places) <= _BLOCK:
        yield places
        return
    own = points[places] - points[places].mean(axis=0)
    along = rng.standard_normal(len(own), np.float32)
    for _ in range(2):
        along = own @ unit_length(along @ own)
    for half in np.array_split(places[np.argsort(along)], 2):
        yield from _blocks(points, half, rng)
