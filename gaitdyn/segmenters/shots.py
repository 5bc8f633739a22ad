"""Prepares frames for a segmenter: framed, shrunk, without repeats, and cut into clips."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray, ByteArray
from gaitdyn.errors import InputError
from gaitdyn.segmenters.motion import Cuts, Repeats, softened_grey
from gaitdyn.silhouettes.masks import label_mask
from gaitdyn.sources.options import Setup
from gaitdyn.sources.video import Frame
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
    width : int
        At full size.
    image : uint8 ndarray or None
        At full size, if the person model or a snapshot needs that.
    picture, grey : uint8 ndarray
        At the working size, and that softened and without colour.
    mask : uint8 ndarray or None
        What a user's function made of it.
    takes_snapshots : bool
    """

    time_s: float
    clip: int
    width: int
    image: ByteArray | None
    picture: ByteArray
    grey: ByteArray
    mask: ByteArray | None
    takes_snapshots: bool = False

    @property
    def sharpest(self) -> ByteArray:
        """The image if it is kept, or else the picture."""
        return self.picture if self.image is None else self.image


def shots(
    frames: Iterable[Frame], setup: Setup, on_repeat: Callable[[float], None] | None = None
) -> Iterator[Shot]:
    """The frames that show something new. A user's segmenter sees all, at full size."""
    size, last, clip, snapped_s = None, None, 0, -math.inf
    repeats, cuts = Repeats(), Cuts()
    for time_s, stored in frames:
        image = setup.framed(stored)
        height, width = image.shape[:2]
        if min(height, width) < LEAST_HEIGHT_PX:
            raise InputError(f"frames of {width} x {height} pixels are too small to show a walk.")
        factor = math.ceil(math.sqrt(height * width / _WORKING_PIXELS))
        size = size or (max(width // factor, 8), max(height // factor, 8))
        mask = _users_mask(setup.segmenter, image) if callable(setup.segmenter) else None
        picture = resized(image, size)
        grey = softened_grey(picture)
        if not (repeats.is_repeat(grey, time_s) and np.array_equal(mask, last)):  # type: ignore[arg-type]
            clip, last = clip + bool(grey.max() >= BLACK and cuts.is_cut(grey)), mask
            takes_snapshots = setup.snapshots and time_s - snapped_s >= _SNAPSHOT_EVERY_S
            snapped_s = time_s if takes_snapshots else snapped_s
            kept = image if takes_snapshots or setup.segmenter == PERSON else None
            yield Shot(time_s, clip, width, kept, picture, grey, mask, takes_snapshots)
        elif on_repeat:
            on_repeat(time_s)


def resized(image: ByteArray, size: tuple[int, int]) -> ByteArray:
    """An image at (width, height)."""
    if image.shape[1::-1] == size:
        return image
    # This averages only four pixels for each, and is several times quicker than averaging all.
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_LINEAR))


def _users_mask(segmenter: Callable[[ByteArray], AnyArray], image: ByteArray) -> ByteArray:
    mask = segmenter(image)
    try:
        return label_mask(mask)
    except InputError as error:
        raise InputError(f"the segmenter did not return a mask: {error}") from error
