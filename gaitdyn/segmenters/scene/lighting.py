"""The light on a scene: which frames share it, and what the scene looks like in another."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, Self

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray, FloatArray, median
from gaitdyn.segmenters.light import differs_throughout, likeness, thumbnail

# A blank picture is flat, and nearly black or white. In grey levels:
_LEAST_CONTRAST = 2.0  # a flat picture's standard deviation is below this
_BLACK = 12  # how near its mean is to black or white

# Two samples are in one light if a gain of up to this factor brings their tones so near.
_SAMPLE_GAIN = 1.5
_NEAR = 6  # grey levels

#: A frame with this `likeness` to the scene, or its opposite, may show it in another light.
SAME_PLACE = 0.2

# So many samples in one light are enough to see behind a walker.
_ENOUGH_SAMPLES = 5

# A change of light is fitted to about this many pixels, in rounds that leave the odd ones out.
_FITTED_PIXELS = 3000
_ROUNDS = 4

# A pixel is odd if it misses the fit by this many times what the median one does.
_ODD = 3.0

# Keeps the fit tame at tones and places that it has not seen.
_DAMPING = 1e-3


class Exposure(NamedTuple):
    """A picture's mean and spread, in grey levels."""

    brightness: float
    contrast: float

    @classmethod
    def of(cls, picture: AnyArray) -> Self:
        """Measure a picture."""
        means, spreads = cv2.meanStdDev(picture[::8])
        return cls(sum(means.ravel().tolist()) / len(means), max(spreads.ravel().tolist()))

    @property
    def is_blank(self) -> bool:
        """Whether it is that of a flash or a blackout."""
        return self.contrast < _LEAST_CONTRAST and not _BLACK < self.brightness < 255 - _BLACK

    def is_like(self, usual: Self, gain: float) -> bool:
        """Whether it shows anything, and is within a factor of `gain` of the usual."""
        if self.is_blank and not usual.is_blank:
            return False
        return 1 / gain < (self.brightness + 1) / (usual.brightness + 1) < gain


def grey_thumbnail(picture: ByteArray) -> ByteArray:
    """Of a picture in colour."""
    return thumbnail(np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)))


def evenly_lit(samples: Sequence[ByteArray]) -> Sequence[ByteArray]:
    """Those in the first light that enough of them share, without those of a fade or a blackout."""
    shown = [each for each in samples if not Exposure.of(each).is_blank] or samples
    smalls = [grey_thumbnail(each) for each in shown]
    largest: list[ByteArray] = []
    for first in smalls:
        shares = [_share_light(first, small) for small in smalls]
        largest = max(largest, list(compress(shown, shares)), key=len)
        if len(largest) >= _ENOUGH_SAMPLES:
            break
    return largest


def _share_light(one: ByteArray, other: ByteArray) -> bool:
    if not differs_throughout(one, other):
        return True
    if likeness(one, other) < -SAME_PLACE:
        return False
    # Tones are compared by rank and not by place, since the camera may have moved.
    tones, other_tones = (np.sort(each, axis=None, kind="stable") + 1.0 for each in (one, other))
    gain = median(tones / other_tones)
    is_slight = 1 / _SAMPLE_GAIN < gain < _SAMPLE_GAIN
    return is_slight and median(np.abs(gain * other_tones - tones)) < _NEAR


def relit(scene: ByteArray, frame: ByteArray, free: BoolArray) -> ByteArray:
    """The scene in the light of a frame, as far as the frame's `free` pixels show that.

    Each colour of the frame is fitted as a curve of the scene's colours that varies gently over
    the picture. That covers gain, offset, gamma, a negative, lost colour and a vignette.
    """
    height, width = free.shape
    down, across = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j].astype(np.float32)
    places = np.flatnonzero(free)[:: max(1, np.count_nonzero(free) // _FITTED_PIXELS)]
    # Softened, because noise and a slight shift would flatten the curve.
    soft_scene, soft_frame = (cv2.blur(each, (5, 5)).reshape(-1, 3) for each in (scene, frame))
    terms = _terms(soft_scene[places], across.take(places), down.take(places)).astype(float)
    seen = soft_frame[places]
    weights = np.ones(len(places))
    for _ in range(_ROUNDS):
        weighted = terms * weights
        normal = weighted @ terms.T + _DAMPING * np.eye(len(terms))
        factors = np.linalg.solve(normal, weighted @ seen)
        misses = np.abs(terms.T @ factors - seen).max(axis=1)
        weights = 1 / (1 + (misses / (_ODD * median(misses) + 1)) ** 2) ** 2
    everywhere = _terms(scene.reshape(-1, 3), across.ravel(), down.ravel())
    fitted = everywhere.T @ factors.astype(np.float32)
    return np.asarray(fitted.reshape(scene.shape).clip(0, 255).round(), np.uint8)


def _terms(colours: AnyArray, across: FloatArray, down: FloatArray) -> FloatArray:
    """What a relit colour is a weighted sum of, for pixels (count, 3) at these places."""
    blue, green, red = colours.T / np.float32(128) - 1
    grey = (blue + green + red) / 3
    outwards = across**2 + down**2
    curve = [np.ones_like(grey), blue, green, red, grey**2, grey**2 * grey]
    unevenness = [across, down, across**2, down**2, outwards**2]
    return np.array([*curve, *unevenness, *(grey * each for each in unevenness)])
