"""Trains an encoder to put one person's walks together, whatever the view, and others' apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gaitdyn.base.arrays import ByteArray, FloatArray, IntArray
from gaitdyn.crossview.encoders import COLUMNS
from gaitdyn.nn import AdamW, Network, contrastive_gradient
from gaitdyn.shape import LEG_STATES
from gaitdyn.shape.wardrobe import dressed
from gaitdyn.silhouettes import SIZE

_PEOPLE_PER_BATCH, _WALKS_EACH = 16, 4
_TEMPERATURE = 0.07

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
        encoder: Network,
        people: Sequence[Sequence[ByteArray]],
        count: int,
        rng: "np.random.Generator",
    ) -> Iterator[None]:
        """Train in place on each person's energy images (5, 64, 64), yielding after each step."""
        optimizer = AdamW(encoder, self.rate, self.decay, count)
        loss = partial(contrastive_gradient, class_size=_WALKS_EACH, temperature=_TEMPERATURE)
        for _ in range(count):
            optimizer.update(encoder.gradients(self._batch(people, rng), loss))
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
            bends_px = self.reshaping * rng.normal(0, _BEND_PX, len(_BENDS))
            girth = np.exp(self.reshaping * rng.normal(0, _GIRTH))
            batch.append(reshaped(images, bends_px, girth, COLUMNS))
        return np.concatenate(batch)


def reshaped(
    images: FloatArray, bends_px: FloatArray, girth: float, columns: slice = slice(None)
) -> FloatArray:
    """Another person: rows moved up or down by four waves, and the width divided by `girth`."""
    middle = (SIZE - 1) / 2
    across = _sampling(middle + (_PIXELS[columns] - middle) * girth)
    return _sampling(_PIXELS + bends_px @ _BENDS) @ images @ across.T


def _sampling(places: FloatArray) -> FloatArray:
    """The matrix that interpolates 64 pixels at `places`."""
    nearness = 1 - np.abs(np.clip(places, 0, SIZE - 1)[:, None] - _PIXELS)
    return np.maximum(nearness, 0).astype(np.float32)
