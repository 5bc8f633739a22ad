"""The contrastive loss."""

import numpy as np

from gaitdyn.base.arrays import FloatArray


def contrastive_gradient(vectors: FloatArray, class_size: int, temperature: float) -> FloatArray:
    """The gradient of the mean of log(1 + Σₙ exp((a·n − a·p) / τ)).

    The mean is over the bands and over every two samples a, p of one class; n are the other
    classes' samples. `vectors` is (samples, bands, axes), with each class's samples in a row.
    """
    bands = vectors.transpose(1, 0, 2)
    owners = np.arange(len(vectors)) // class_size
    others = owners[:, None] != owners
    own = ~others & ~np.eye(len(owners), dtype=bool)
    odds = np.exp(bands @ bands.transpose(0, 2, 1) / temperature)
    against = (odds * others).sum(axis=2, keepdims=True)
    lost = own * against / (against + odds)
    gradient = others * odds * (lost.sum(axis=2, keepdims=True) / against) - lost
    gradient /= temperature * len(bands) * int(own.sum())
    return ((gradient + gradient.transpose(0, 2, 1)) @ bands).transpose(1, 0, 2)
