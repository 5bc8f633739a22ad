"""Trains an encoder to put one person's walks together, whatever the view, and others' apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gaitdyn.arrays import ByteArray, FloatArray, IntArray
from gaitdyn.crossview.encoders import COLUMNS, Encoder
from gaitdyn.shape import LEG_STATES
from gaitdyn.shape.wardrobe import dressed
from gaitdyn.silhouettes import SIZE

_PEOPLE_PER_BATCH, _WALKS_EACH = 16, 4
_TEMPERATURE = 0.07
_WARM_UP_SHARE = 0.1

_PIXELS = np.arange(SIZE, dtype=np.float32)
_BENDS = np.stack([np.sin(k * np.pi * _PIXELS / (SIZE - 1)) / k**0.5 for k in range(1, 5)])
_BEND_PX, _GIRTH = 0.5, 0.03


@dataclass(frozen=True)
class Contrast:
    """Contrastive learning with AdamW, band by band.

    Parameters
    ----------
    rate, decay : float
        The highest learning rate, and the weight decay.
    one_state : bool
        Show one leg state at a time, the same for the whole batch.
    reshaping : float
        How much each person's proportions are changed anew for each batch. The change is the same
        from every view, so it makes a new person, and few real ones go further.
    dressing : float
        The share of walks that get a drawn coat or bag.
    """

    rate: float
    decay: float
    one_state: bool = False
    reshaping: float = 1.0
    dressing: float = 0.25

    def steps(
        self,
        encoder: Encoder,
        people: Sequence[Sequence[ByteArray]],
        count: int,
        rng: "np.random.Generator",
    ) -> Iterator[None]:
        """Train in place on each person's energy images (5, 64, 64), yielding after each step."""
        moments: dict[tuple[int, str], tuple[FloatArray, FloatArray]] = {}
        for step in range(1, count + 1):
            gradients = encoder.gradients(self._batch(people, rng), contrast_slope)
            rate = self.rate * _schedule(step / (count + 1))
            for place, (layer, own) in enumerate(zip(encoder.layers, gradients, strict=True)):
                for name, slope in own.items():
                    if step == 1:
                        moments[place, name] = np.zeros_like(slope), np.zeros_like(slope)
                    layer.arrays[name] *= 1 - rate * self.decay
                    layer.arrays[name] -= _adam(*moments[place, name], slope, step, rate)
            yield

    def _batch(
        self, people: Sequence[Sequence[ByteArray]], rng: "np.random.Generator"
    ) -> FloatArray:
        state = rng.integers(LEG_STATES)
        states = slice(state, state + 1) if self.one_state else slice(None)
        batch = []
        for person in rng.permutation(len(people))[:_PEOPLE_PER_BATCH]:
            walks = people[person]
            chosen: IntArray = np.resize(rng.permutation(len(walks)), _WALKS_EACH)
            images = np.stack([walks[walk][states] for walk in chosen]) / np.float32(255)
            for walk in np.flatnonzero(rng.random(_WALKS_EACH) < self.dressing):
                images[walk] = dressed(images[walk], rng)
            rows = _PIXELS + self.reshaping * rng.normal(0, _BEND_PX, len(_BENDS)) @ _BENDS
            girth, middle = np.exp(self.reshaping * rng.normal(0, _GIRTH)), (SIZE - 1) / 2
            columns = middle + (_PIXELS[COLUMNS] - middle) * girth
            batch.append(_sampling(rows) @ images @ _sampling(columns).T)
        return np.concatenate(batch)


def contrast_slope(vectors: FloatArray) -> FloatArray:
    """The gradient of the mean of log(1 + Σₙ exp((a·n − a·p) / τ)).

    The mean is over the bands and over every two walks a, p of one person; n are the others'
    walks. `vectors` is (walks, bands, axes), with each person's four walks in a row.
    """
    bands = vectors.transpose(1, 0, 2)
    owners = np.arange(len(vectors)) // _WALKS_EACH
    others = owners[:, None] != owners
    own = ~others & ~np.eye(len(owners), dtype=bool)
    odds = np.exp(bands @ bands.transpose(0, 2, 1) / _TEMPERATURE)
    against = (odds * others).sum(axis=2, keepdims=True)
    lost = own * against / (against + odds)
    slope = others * odds * (lost.sum(axis=2, keepdims=True) / against) - lost
    slope /= _TEMPERATURE * len(bands) * int(own.sum())
    return ((slope + slope.transpose(0, 2, 1)) @ bands).transpose(1, 0, 2)


def _schedule(share: float) -> float:
    falling = (share - _WARM_UP_SHARE) / (1 - _WARM_UP_SHARE)
    return share / _WARM_UP_SHARE if falling < 0 else float(1 + np.cos(np.pi * falling)) / 2


def _adam(
    mean: FloatArray, square: FloatArray, slope: FloatArray, step: int, rate: float
) -> FloatArray:
    """Update both running means in place, and return the change to the weights."""
    # The floor keeps the means of a unit that never fires out of the slow subnormal range.
    slope = slope + np.float32(1e-15)
    mean *= 0.9
    mean += slope
    slope *= slope
    square *= 0.999
    square += slope
    change = np.sqrt(square, out=slope)
    change += 1e-7
    np.divide(mean, change, out=change)
    change *= rate * 0.1 / (1 - 0.9**step) * ((1 - 0.999**step) / 0.001) ** 0.5
    return change


def _sampling(places: FloatArray) -> FloatArray:
    """The matrix that interpolates 64 pixels at `places`."""
    nearness = 1 - np.abs(np.clip(places, 0, SIZE - 1)[:, None] - _PIXELS)
    return np.maximum(nearness, 0).astype(np.float32)
