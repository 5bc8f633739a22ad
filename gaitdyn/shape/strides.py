"""Drawn strides, which teach the shape space what changes with a walker's speed."""

import numpy as np

from gaitdyn.arrays import FloatArray
from gaitdyn.shape.pixels import stretched
from gaitdyn.silhouettes import SIZE

_PIXELS = np.arange(SIZE, dtype=np.float32)

# By row. With speed, the arms' swing grows twice as fast as the legs', and the trunk leans.
_SWING = np.interp(_PIXELS, [10, 20, 36, 42], [0, 2, 2, 1]).astype(np.float32)
_LEAN_PX = np.interp(_PIXELS, [0, 9, 10, 40], [0.8, 0, 2.4, -0.8]).astype(np.float32)

# The share of a row's narrowest pose that is motion too: the legs never quite close.
_NEVER_CLOSED = 0.3 * np.clip((_PIXELS - 36) / 20, 0, 1)


def with_stride(images: FloatArray, change: float) -> FloatArray:
    """One walk's images (states, 64, 64) with steps longer by a share, or shorter if negative.

    Each row is stretched by how much wider it is than in its narrowest pose, so limbs swing
    further and the trunk keeps its girth.
    """
    areas = images.sum(axis=2) + 1e-3
    middles = images @ _PIXELS / areas
    spreads = np.sqrt(np.maximum(images @ _PIXELS**2 / areas - middles**2, 0) + 2)
    swinging = 1 - spreads.min(axis=0) * (1 - _NEVER_CLOSED) / spreads
    steps = 1 / (1 + change * _SWING * swinging)
    return stretched(images, middles + (change * _LEAN_PX - middles) * steps, steps)
