"""The core's layers of the person model, against the same layers in OpenCV and NumPy."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import correlate

from gaitdyn import _core

CHANNELS, FILTER = 8, 10
KERNELS = _core.kernel_names()


def drawn(height, width):
    rng = np.random.default_rng([height, width])
    shapes = (height, width, CHANNELS), (4, CHANNELS, FILTER + CHANNELS + 1), (CHANNELS, FILTER)
    spreads = 3, 0.3, 0.3
    return [rng.normal(0, s, shape).astype("f4") for s, shape in zip(spreads, shapes, strict=True)]


def filtered(features, filters):
    planes = [
        correlate(features[..., channel], own[:9].reshape(3, 3), mode="constant") + own[9]
        for channel, own in enumerate(filters)
    ]
    return np.dstack(planes)


def expected(features, blocks, last):
    features = features.astype(float)
    for place, block in enumerate(blocks):
        if place == 2:
            features = cv2.resize(features, None, fx=2, fy=2)
        mixed = filtered(features, block).clip(0, 6) @ block[:, FILTER:-1].T + block[:, -1]
        features = (features + mixed).clip(0, 6)
    return filtered(features, last).sum(axis=2)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("size", [(1, 16), (2, 32), (13, 80)])
def test_every_kernel_gives_the_layers_logits(kernel, size):
    given = drawn(*size)
    logits = _core.mask_logits(KERNELS.index(kernel), *given)
    np.testing.assert_allclose(logits, expected(*given), atol=1e-4)


@pytest.mark.parametrize(
    ("place", "part"),
    [(0, np.s_[:0]), (0, np.s_[:, 1:]), (0, np.s_[..., 1:]), (1, np.s_[1:]), (2, np.s_[:, 1:])],
)
def test_wrong_sizes_are_refused(place, part):
    given = drawn(4, 16)
    given[place] = given[place][part].copy()
    with pytest.raises(ValueError, match="wrong shape"):
        _core.mask_logits(0, *given)
