"""Drawn coats, bags and strides, which teach the shape space what to ignore without outside data.

Each function takes one walk's images (states, 64, 64). csrc/wardrobe.c draws.
"""

from collections.abc import Sequence

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import FloatArray
from gaitdyn.silhouettes import SIZE

_COAT_SHARE = 0.6

#: The fields of a `gd_outfit`.
Outfit = tuple[float, float, float, float, float, float, float]


def with_coat(images: FloatArray, rng: "np.random.Generator") -> FloatArray:
    """From collar to hem, close the gaps between limbs, let the cloth hang, and thicken it."""
    return _redrawn(images, [_coat(rng)], [0], recentre=False)[0]


def with_bag(images: FloatArray, rng: "np.random.Generator") -> FloatArray:
    """Add an oval in front or behind, anywhere from shoulder to knee, that swings with the step."""
    return _redrawn(images, [_bag(rng)], [0], recentre=False)[0]


def with_stride(images: FloatArray, change: float) -> FloatArray:
    """With steps longer by a share, or shorter if it is negative.

    Each row is stretched by how much wider it is than in its narrowest pose, so limbs swing
    further and the trunk keeps its girth.
    """
    return _redrawn(images, [], [change], recentre=False)[0]


def dressed(images: FloatArray, rng: "np.random.Generator") -> FloatArray:
    """In a random coat or with a random bag, centred anew."""
    return dressed_copies(images, [0], rng)[0]


def dressed_copies(
    images: FloatArray, stride_changes: Sequence[float], rng: "np.random.Generator"
) -> FloatArray:
    """(copies, states, 64, 64): for each change, `dressed` and then `with_stride`."""
    outfits = [_coat(rng) if rng.random() < _COAT_SHARE else _bag(rng) for _ in stride_changes]
    return _redrawn(images, outfits, stride_changes, recentre=True)


def _coat(rng: "np.random.Generator") -> Outfit:
    collar, hem, left_hang, left_px, right_hang, right_px = rng.random(6).tolist()
    sides = 1.2 * left_hang, 2.5 * left_px, 1.2 * right_hang, 2.5 * right_px
    return True, 5 + 5 * collar, 32 + 14 * hem, *sides


def _bag(rng: "np.random.Generator") -> Outfit:
    side = 2 * int(rng.integers(2)) - 1
    x, y, half_width, half_height, phase, swing = rng.random(6).tolist()
    middle = (SIZE - 1) / 2 + side * (2 + 9 * x), 14 + 30 * y
    return False, *middle, 3 + 4 * half_width, 4 + 5 * half_height, phase, 3 * swing


def _redrawn(
    images: FloatArray, outfits: list[Outfit], stride_changes: Sequence[float], recentre: bool
) -> FloatArray:
    worn, changes = np.array(outfits, "f4").reshape(-1, 7), np.array(stride_changes, "f4")
    return _core.redrawn(np.ascontiguousarray(images, np.float32), worn, changes, recentre)
