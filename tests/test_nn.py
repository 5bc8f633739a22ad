"""The layers against SciPy, and their gradients against finite differences."""

import numpy as np
import pytest
from scipy.signal import correlate

from gaitdyn.nn import BandMaps, Convolution, Standardize, UnitLength, contrastive_gradient

rng = np.random.default_rng(0)


def normal(*shape):
    return rng.normal(size=shape).astype(np.float32)


def gradient_by_differences(loss, values, step):
    """Along one random direction, which is returned too."""
    direction, start = normal(*values.shape), values.copy()
    ends = []
    for sign in 1, -1:
        values[...] = start + sign * step * direction
        ends.append(loss())
    values[...] = start
    return (ends[0] - ends[1]) / (2 * step), direction


@pytest.mark.parametrize(("size", "stride"), [(3, 1), (4, 2), (6, 2)])
def test_a_convolution_is_a_correlation_with_each_filter(size, stride):
    images, weights = normal(2, 8, 12, 5), normal(size, size, 5, 16)
    out = Convolution(weights, stride).forward(images, learning=False)[0]
    edge = (size - stride) // 2
    padded = np.pad(images[1], [(edge, edge), (edge, edge), (0, 0)])
    expected = correlate(padded, weights[..., 7], "valid")[::stride, ::stride, 0]
    np.testing.assert_allclose(out[1, ..., 7], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (Convolution(normal(3, 3, 16, 16), 1), (2, 6, 4, 16)),
        (Convolution(normal(4, 4, 16, 32), 2), (2, 8, 4, 16)),
        (BandMaps(normal(3, 10, 4)), (5, 3, 2, 5)),
        (Standardize(3, 4, rectify=False), (9, 3, 4)),
        (Standardize(4, rectify=True), (3, 3, 2, 4)),
        (UnitLength(), (4, 3, 6)),
    ],
)
def test_a_layers_gradients(layer, shape):
    given = normal(*shape)
    out, backward = layer.forward(given, learning=True)
    pull = normal(*out.shape)
    by_input, by_weights = backward(pull.copy())

    def loss():
        return (layer.forward(given, learning=True)[0] * pull).sum(dtype=float)

    for values, gradient in [
        (given, by_input),
        *((layer.arrays[n], s) for n, s in by_weights.items()),
    ]:
        expected, direction = gradient_by_differences(loss, values, 1e-3)
        assert (gradient * direction).sum() == pytest.approx(expected, rel=0.02, abs=0.02)


def test_the_contrastive_gradient_is_that_of_its_formula():
    vectors = rng.normal(0, 0.2, (12, 2, 5))

    def loss():
        return np.mean(
            [
                np.log1p(sum(np.exp((a @ n - a @ p) / 0.07) for n in np.delete(band, own, axis=0)))
                for band in vectors.transpose(1, 0, 2)
                for own in np.arange(12).reshape(3, 4)
                for a in band[own]
                for p in band[own]
                if (a != p).any()
            ]
        )

    expected, direction = gradient_by_differences(loss, vectors, 1e-6)
    assert (contrastive_gradient(vectors, 4, 0.07) * direction).sum() == pytest.approx(
        expected, rel=1e-4
    )
