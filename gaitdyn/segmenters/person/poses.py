"""What the networks are shown, and what they say of one body."""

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

# Two further landmarks give the middle and the rim of a circle around the body.
_MIDDLE = 33
_RIM = 34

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
        return cls(middle[0], middle[1], _SIDE_IN_RADII * float(np.linalg.norm(rim - middle)))

    def gap(self, other: "Crop") -> float:
        """How much two crops differ in place and size, as a share of their side."""
        away = np.hypot(self.x - other.x, self.y - other.y) / max(self.side, other.side)
        return float(away + abs(np.log(self.side / other.side)) / 2)

    def overlaps(self, other: "Crop") -> bool:
        """Whether the middle of either is near enough for its body to reach into the other."""
        across, down = abs(self.x - other.x), abs(self.y - other.y)
        return max(1.4 * across, down) < (self.side + other.side) / 2

    def to_frame(self, shares: FloatArray) -> FloatArray:
        """Points (..., 2) from shares of the side to the frame's pixels."""
        return (shares - 0.5) * self.side + (self.x, self.y)

    def to_pixels(self, points: FloatArray, size: int) -> FloatArray:
        """Points (..., 2) from the frame's pixels to those of the crop, when it has this size."""
        return ((points - (self.x, self.y)) / self.side + 0.5) * size

    def of(self, image: ByteArray, size: int) -> ByteArray:
        """These pixels as (size, size, 3), black beyond the frame."""
        corner = np.array([self.x, self.y]) - self.side / 2
        # Interpolating alone would skip pixels of a large crop.
        step = max(1, int(self.side / size))
        first = np.clip(np.floor(corner).astype(int) - step, 0, image.shape[1::-1])
        last = np.clip(np.ceil(corner + self.side).astype(int) + step, 0, image.shape[1::-1])
        last -= (last - first) % step
        part = image[first[1] : last[1], first[0] : last[0]]
        if not part.size:
            return np.zeros((size, size, 3), np.uint8)
        if step > 1:
            part = np.asarray(cv2.resize(part, (last - first) // step, None, 0, 0, cv2.INTER_AREA))
        scale = self.side / size / step
        back = np.column_stack([scale * np.eye(2), (corner - first) / step + (scale - 1) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(part, back, (size, size), flags=flags), np.uint8)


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
    logits : ndarray of shape (256, 256)
        Over the crop; positive on the body.
    is_still : bool
        Whether it is kept from an earlier frame, because nothing has moved there.
    """

    crop: Crop
    presence: float
    points: FloatArray
    logits: FloatArray
    is_still: bool = False

    @cached_property
    def next_crop(self) -> Crop:
        """Where the network would like to see this body."""
        if self.is_upright:
            return Crop.around(self.points[_MIDDLE], self.points[_RIM])
        # Landmarks that stand on their head would ask for the crop that misled them.
        x, y, width, height = cv2.boundingRect((self.logits > 0).view(np.uint8))
        middle = self.crop.to_frame(np.array([x + width / 2, y + height / 2]) / len(self.logits))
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
        body = self.points[:_MIDDLE]
        return body.min(axis=0) - margin_px, body.max(axis=0) + margin_px

    def mask_in(self, crop: Crop, size: int) -> ByteArray:
        """The mask as another crop of this size shows it."""
        corner, opposite = crop.to_pixels(self.crop.to_frame(np.array([[0, 0], [1, 1]])), size)
        to_other = np.column_stack([np.diag(opposite - corner) / len(self.logits), corner])
        mask = cv2.warpAffine((self.logits > 0).view(np.uint8), to_other, (size, size))
        return np.asarray(mask, np.uint8)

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
        own = (np.argwhere(small.logits[::4, ::4] > 0)[:, ::-1] * 4 + 0.5) / len(small.logits)
        return not len(own) or large.covers(small.crop.to_frame(own)) > _SAME_SHARE

    def covers(self, points: FloatArray) -> float:
        """The share of some points in the frame that lie on the mask."""
        pixels = np.floor(self.crop.to_pixels(points, len(self.logits))).astype(int)
        x, y = pixels[((pixels >= 0) & (pixels < len(self.logits))).all(axis=1)].T
        return np.count_nonzero(self.logits[y, x] > 0) / len(points)
