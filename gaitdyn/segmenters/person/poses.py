"""What the networks are shown, and what they say of one body."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import cv2
import numpy as np

from gaitdyn.base.arrays import ByteArray, FloatArray

#: BlazePose's numbers for its landmarks.
EYES = [2, 5]
SHOULDERS = [11, 12]
HIPS = [23, 24]
ANKLES = [27, 28]

#: So many lie on the body.
BODY_POINTS = 33

# Two further landmarks give the middle and the rim of a circle around the body.
_MIDDLE = BODY_POINTS
_RIM = BODY_POINTS + 1

# The side of the squares that the network was trained on, in radii of that circle.
_SIDE_IN_RADII = 2.5

# A body's height, as a share of its crop's side.
_HEIGHT_IN_SIDES = 0.78

# Two crops within this `Crop.gap`, a share of their side, are meant for one body.
_SAME_CROP = 0.12

# Two heads or trunks within this many body heights are in one place.
_SAME_PLACE = 0.08

# A pose with more than this share of its mask on a larger one's is a part of it.
_SAME_SHARE = 0.5


class Crop(NamedTuple):
    """An upright square of a frame, in pixels. It may reach past the edges."""

    x: float
    y: float
    side: float

    @classmethod
    def around(cls, middle: FloatArray, rim: FloatArray) -> Self:
        """The square for a body within a circle."""
        x, y = middle.tolist()
        return cls(x, y, _SIDE_IN_RADII * math.dist(rim, middle))

    def gap(self, other: "Crop") -> float:
        """How much two crops differ in place and size, as a share of their side."""
        away = math.hypot(self.x - other.x, self.y - other.y) / max(self.side, other.side)
        return away + abs(math.log(self.side / other.side)) / 2

    def overlaps(self, other: "Crop") -> bool:
        """Whether the middle of either is near enough for its body to reach into the other."""
        across, down = abs(self.x - other.x), abs(self.y - other.y)
        return max(1.4 * across, down) < (self.side + other.side) / 2

    def to_frame(self, shares: FloatArray) -> FloatArray:
        """Points (..., 2) from shares of the side to the frame's pixels."""
        return (shares - 0.5) * self.side + (self.x, self.y)

    def to_pixels(self, points: FloatArray, size: int, width: int) -> FloatArray:
        """Points (..., 2) from the frame's pixels to those of `of`."""
        return (points - (self.x, self.y)) * (size / self.side) + (width / 2, size / 2)

    def from_pixels(self, points: FloatArray, size: int, width: int) -> FloatArray:
        """The inverse of `to_pixels`."""
        return (points - (width / 2, size / 2)) * (self.side / size) + (self.x, self.y)

    def of(self, image: ByteArray, size: int, width: int) -> ByteArray:
        """The middle `width` columns of the square at this size, black beyond the frame."""
        # Interpolating alone would skip pixels of a large crop.
        step = max(1, int(self.side / size))
        wide = self.side * width / size
        left, top = self.x - wide / 2, self.y - self.side / 2
        rows = _covering(top, self.side, step, image.shape[0])
        columns = _covering(left, wide, step, image.shape[1])
        part = image[rows, columns]
        if not part.size:
            return np.zeros((size, width, 3), np.uint8)
        if step > 1:
            smaller = part.shape[1] // step, part.shape[0] // step
            part = np.asarray(cv2.resize(part, smaller, interpolation=cv2.INTER_AREA))
        scale = self.side / size / step
        back = [
            [scale, 0, (left - columns.start) / step + (scale - 1) / 2],
            [0, scale, (top - rows.start) / step + (scale - 1) / 2],
        ]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(
            cv2.warpAffine(part, np.array(back), (width, size), flags=flags), np.uint8
        )


def _covering(start: float, length: float, step: int, size: int) -> slice:
    """Whole steps of a frame's rows or columns, from a step before a span to a step after it."""
    first = min(max(math.floor(start) - step, 0), size)
    last = min(max(math.ceil(start + length) + step, 0), size)
    return slice(first, last - (last - first) % step)


@dataclass(frozen=True, eq=False)
class Pose:
    """One body in one crop.

    Attributes
    ----------
    crop : Crop
    presence : float
        How sure the network is that there is a body, from 0 to 1.
    points : ndarray of shape (39, 2)
        Landmarks in the frame's pixels. Those beyond its edges are guessed.
    visibility : ndarray of shape (39,)
        For each landmark, from 0 if something hides it to 1.
    logits : ndarray of shape (256, 160)
        Over the crop's middle columns; positive on the body.
    is_still : bool
        Whether it is kept from an earlier frame, because nothing has moved there.
    has_hidden_legs : bool
        The network draws legs even behind a desk, so its mask does not tell.
    """

    crop: Crop
    presence: float
    points: FloatArray
    visibility: FloatArray
    logits: FloatArray
    is_still: bool = False
    has_hidden_legs: bool = False

    @cached_property
    def mask(self) -> ByteArray:
        """1 where the logits are positive."""
        return (self.logits > 0).view(np.uint8)

    def to_pixels(self, points: FloatArray) -> FloatArray:
        """Points (..., 2) from the frame's pixels to the mask's."""
        return self.crop.to_pixels(points, *self.logits.shape)

    def from_pixels(self, points: FloatArray) -> FloatArray:
        """The inverse of `to_pixels`."""
        return self.crop.from_pixels(points, *self.logits.shape)

    @cached_property
    def next_crop(self) -> Crop:
        """Where the network would like to see this body."""
        if self.is_upright:
            return Crop.around(self.points[_MIDDLE], self.points[_RIM])
        # Landmarks that stand on their head would ask for the crop that misled them.
        x, y, width, height = cv2.boundingRect(self.mask)
        middle = self.from_pixels(np.array([x + width / 2, y + height / 2]))
        extent = max(width, height, 1) / len(self.logits) * self.crop.side
        return Crop(middle[0], middle[1], extent / _HEIGHT_IN_SIDES)

    @property
    def is_upright(self) -> bool:
        """Whether the shoulders lie above the hips."""
        across, down = (self.points[HIPS] - self.points[SHOULDERS]).mean(axis=0)
        return bool(down > abs(across) / 2)

    @property
    def height(self) -> float:
        """Roughly the body's, in pixels."""
        return self.next_crop.side * _HEIGHT_IN_SIDES

    def box(self, margin_px: float) -> tuple[FloatArray, FloatArray]:
        """Two corners around the landmarks."""
        body = self.points[:BODY_POINTS]
        return body.min(axis=0) - margin_px, body.max(axis=0) + margin_px

    def mask_in(self, crop: Crop, size: int, width: int) -> ByteArray:
        """The mask as `Crop.of` would show it."""
        corner = crop.to_pixels(self.from_pixels(np.zeros(2)), size, width)
        zoom = self.crop.side / len(self.mask) * size / crop.side
        to_other = np.column_stack([zoom * np.eye(2), corner])
        return np.asarray(cv2.warpAffine(self.mask, to_other, (width, size)), np.uint8)

    def fills(self, crop: Crop) -> bool:
        """Whether a crop from the detector is meant for this body."""
        return self.next_crop.gap(crop) < _SAME_CROP or self.covers(np.array([crop[:2]])) > 0

    def is_same_body(self, other: "Pose") -> bool:
        """Whether their heads or trunks are in one place, or one is a part of the other."""
        if not self.crop.overlaps(other.crop):
            return False
        heads, trunks = (
            np.linalg.norm((self.points[part] - other.points[part]).mean(axis=0))
            for part in (EYES, SHOULDERS + HIPS)
        )
        small, large = sorted([self, other], key=lambda pose: pose.height)
        if min(heads, trunks) < _SAME_PLACE * small.height:
            return True
        own = np.argwhere(small.mask[::4, ::4])[:, ::-1] * 4 + 0.5
        return not len(own) or large.covers(small.from_pixels(own)) > _SAME_SHARE

    def covers(self, points: FloatArray) -> float:
        """The share of some points in the frame that lie on the mask."""
        pixels = np.floor(self.to_pixels(points)).astype(int)
        x, y = pixels[((pixels >= 0) & (pixels < self.mask.shape[::-1])).all(axis=1)].T
        return np.count_nonzero(self.mask[y, x]) / len(points)
