"""Prepares frames for a segmenter: framed, shrunk, without repeats, and cut into clips."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, ByteArray
from gaitdyn.errors import InputError
from gaitdyn.segmenters.cuts import Cuts
from gaitdyn.segmenters.motion import Repeats, softened_grey
from gaitdyn.silhouettes.masks import label_mask
from gaitdyn.sources.options import Setup
from gaitdyn.walk import PERSON

# Larger frames are shrunk by a whole factor: 1080p becomes 480 x 270.
_WORKING_PIXELS = 140_000

#: Of a body, in the small copy.
LEAST_HEIGHT_PX = 24

_SNAPSHOT_EVERY_S = 0.25

#: A frame with nothing brighter than this is black, and no cut.
BLACK = 16


class Shot(NamedTuple):
    """One frame.

    Attributes
    ----------
    clip : int
        Rises at every cut.
    light : int
        Changes with the light, and so do the colours of clothes.
    width : int
        At full size.
    image : uint8 ndarray or None
        At full size, if the person model or a snapshot needs that. It may be the caller's own
        buffer, and must not be kept.
    picture, grey : uint8 ndarray
        At the working size, and that softened and without colour.
    mask : uint8 ndarray or None
        What a user's function made of it.
    takes_snapshots : bool
    """

    time_s: float
    clip: int
    light: int
    width: int
    image: ByteArray | None
    picture: ByteArray
    grey: ByteArray
    mask: ByteArray | None
    takes_snapshots: bool

    @property
    def sharpest(self) -> ByteArray:
        """The image if it is kept, or else the picture."""
        return self.picture if self.image is None else self.image


class Shots:
    """Makes one camera's frames into shots. A user's segmenter sees them all, at full size."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._shape: tuple[int, ...] = ()
        self._clip = 0
        self._repeats = Repeats()
        self._cuts = Cuts()
        self._last_mask: AnyArray = np.zeros(0)
        self._snapped_s = -math.inf

    def push(self, stored: ByteArray, time_s: float) -> Shot | None:
        """None if the frame shows nothing new."""
        setup = self._setup
        image = setup.framed(stored)
        size = _working_size(image)
        mask = _users_mask(setup.segmenter, image) if callable(setup.segmenter) else None
        if image.shape != self._shape:
            self._shape = image.shape
            self._clip += 1
            self._repeats = Repeats()
            self._cuts = Cuts()
        picture = image.copy() if size == image.shape[1::-1] else _core.shrink(image, *size)
        grey = softened_grey(picture)
        is_repeat = self._repeats.is_repeat(grey, time_s)
        if is_repeat and (mask is None or np.array_equal(mask, self._last_mask)):
            return None
        if mask is not None:
            self._last_mask = mask
        if grey.max() >= BLACK and self._cuts.is_cut(grey):
            self._clip += 1
        takes_snapshots = setup.snapshots and time_s - self._snapped_s >= _SNAPSHOT_EVERY_S
        if takes_snapshots:
            self._snapped_s = time_s
        return Shot(
            time_s=time_s,
            clip=self._clip,
            light=self._cuts.light,
            width=image.shape[1],
            image=image if takes_snapshots or setup.segmenter == PERSON else None,
            picture=picture,
            grey=grey,
            mask=mask,
            takes_snapshots=takes_snapshots,
        )


def _working_size(image: ByteArray) -> tuple[int, int]:
    height, width = image.shape[:2]
    if min(height, width) < LEAST_HEIGHT_PX:
        raise InputError(f"frames of {width} x {height} pixels are too small to show a walk.")
    factor = math.ceil(math.sqrt(height * width / _WORKING_PIXELS))
    return max(width // factor, 8), max(height // factor, 8)


def _users_mask(segmenter: Callable[[ByteArray], AnyArray], image: ByteArray) -> ByteArray:
    mask = segmenter(image)
    try:
        return label_mask(mask)
    except InputError as error:
        raise InputError(f"the segmenter did not return a mask: {error}") from error
