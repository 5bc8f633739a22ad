"""Finds people in one mask: joins the pieces of a broken body, and drops specks."""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.arrays import ByteArray, FloatArray
from gaitdyn.silhouettes import reasons

# A label is a person's, and not a part's, if it reaches this share of the height of all that it
# touches. Labels are people if those that do have this share of the area.
_WHOLE_HEIGHT, _WHOLE_AREA = 0.58, 0.9

# In body heights: how near side by side one hides another, unless their feet are this much higher
# in the picture, or they are less tall than this.
_IN_LINE, _BEHIND, _LEAST_HIDING = 0.18, 0.06, 0.5

_AROUND = np.ones((5, 5), np.uint8)


@dataclass(eq=False, slots=True)
class Body:
    """One person in one frame.

    Attributes
    ----------
    frame : uint8 ndarray of shape (64, 64)
        Scaled to fill the height, with the centre of mass in the middle.
    left, top, right, bottom : float
        The box in the source, in pixels; right and bottom are exclusive.
    centre_x, area : float
    scene : tuple of int
        The source's height and width.
    colours : ndarray of shape (bands, 3), optional
        From head to foot, where the mask came with a picture.
    is_largest : bool
        False if the mask holds a larger body.
    fault : str
        A reason to leave it out that the segmenter knows of.
    is_vouched : bool
        Whether a person model has seen a person here, and has judged the frame's edges too.
    """

    frame: ByteArray
    left: float
    top: float
    right: float
    bottom: float
    centre_x: float
    area: float
    scene: tuple[int, int]
    colours: FloatArray | None = None
    is_largest: bool = True
    fault: str = reasons.KEPT
    is_vouched: bool = False

    @property
    def height(self) -> float:
        """In source pixels."""
        return self.bottom - self.top


def find_bodies(mask: ByteArray) -> list[Body]:
    """The bodies in a mask that is 0 on the scene, starting from the largest.

    Labels for the parts of a body are joined, and labels for people keep them apart.
    """
    return bodies_in_stack(mask[None])[0]


def bodies_in_stack(masks: ByteArray) -> list[list[Body]]:
    """`find_bodies` for each of (masks, height, width). csrc/bodies.c has the rules."""
    if masks.max() <= 1:
        return _of_binary(masks)
    return [_of_people(mask) or _of_binary((mask > 0).view(np.uint8)[None])[0] for mask in masks]


def as_one_frame(bodies: list[Body]) -> list[Body]:
    """Bodies that have a mask each: the largest first, and marked where one hides another."""
    bodies = sorted(bodies, key=lambda body: -body.area)
    for rank, body in enumerate(bodies):
        body.is_largest = not rank
        if any(_hides(other, body) for other in bodies if other is not body):
            body.fault = reasons.OVERLAPPING
    return bodies


def _of_binary(masks: ByteArray) -> list[list[Body]]:
    scene = masks.shape[1], masks.shape[2]
    found = _core.find_bodies(np.ascontiguousarray(masks, np.uint8))
    return [
        [Body(*each, scene, is_largest=not rank) for rank, each in enumerate(own)] for own in found
    ]


def _of_people(mask: ByteArray) -> list[Body]:
    """Each label's bodies, or none if the labels are those of parts."""
    _, clumps, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(mask, _AROUND))
    clump_heights = stats[:, cv2.CC_STAT_HEIGHT] - (len(_AROUND) - 1)
    labels = np.unique(mask[mask > 0]).tolist()
    bodies, whole_px = [], 0
    for label in labels:
        own = (mask == label).view(np.uint8)
        for outline in cv2.findContours(own, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, width, height = cv2.boundingRect(outline)
            if height >= _WHOLE_HEIGHT * clump_heights[clumps[y, outline[0, 0, 0]]]:
                whole_px += cv2.countNonZero(own[y : y + height, x : x + width])
        bodies += _of_binary(own[None])[0]
    if whole_px < _WHOLE_AREA * np.count_nonzero(mask):
        return []
    return as_one_frame(bodies)


def _hides(other: Body, body: Body) -> bool:
    is_in_line = abs(other.centre_x - body.centre_x) < _IN_LINE * other.height
    is_behind = other.bottom < body.bottom - _BEHIND * body.height
    is_large = other.height > _LEAST_HIDING * body.height
    return is_in_line and is_large and other.top < body.bottom and not is_behind
