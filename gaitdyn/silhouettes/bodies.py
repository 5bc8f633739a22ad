"""Finds people in one mask: joins the pieces of a broken body, and drops specks."""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.silhouettes import reasons

# Heights of one label, as shares of the height of a clump of labels that touch.
_ADULT = 0.58  # no two parts of one body are both this tall
_CHILD = 0.35  # a child beside an adult is taller than this

# A figure fills more than this share of its outline.
_SOLID = 0.6

# Figures make up at least this share of the area of people who touch.
_FIGURES = 0.88

# When one body hides another. All are in body heights.
_IN_LINE = 0.18  # their centres are nearer than this, side to side
_BEHIND = 0.06  # the hider's feet are at most this much higher in the picture
_LEAST_HIDING = 0.5  # the hider is taller than this

# A whole person spans this share of the height of the labels that touch.
_WHOLE = 0.95

# A dog or a suitcase spans between these shares of it, which is more than a shoe does.
_COMPANION = 0.15, 0.6

# It reaches at least this far down.
_ON_THE_GROUND = 0.9

# Under this share of the nearest walker's height, someone is a part of the crowd behind.
_FAR_BEHIND = 0.3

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
    light : int
        Numbers the light that the colours were seen in.
    is_largest : bool
        False if the mask holds a larger body.
    fault : str
        A reason to leave it out that the segmenter knows of.
    is_vouched : bool
        Whether a person model has seen a person here, and has judged the frame's edges too.
    snapshot : bytes, optional
        A JPEG. Only some bodies have one, and only where it was asked for.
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
    light: int = 0
    is_largest: bool = True
    fault: str = reasons.KEPT
    is_vouched: bool = False
    snapshot: bytes | None = None

    @property
    def height(self) -> float:
        """In source pixels."""
        return self.bottom - self.top


def find_bodies(mask: ByteArray) -> list[Body]:
    """The bodies in a mask that is 0 on the scene, starting from the largest.

    Labels for the parts of a body are joined, and labels for people keep them apart.
    csrc/bodies.c has the rules.
    """
    if mask.max(initial=0) > 1 and (people := _of_people(mask)):
        return people
    return _of_binary(mask)


def as_one_frame(bodies: list[Body]) -> list[Body]:
    """Bodies that have a mask each: the largest first, and marked where one hides another."""
    bodies = sorted(bodies, key=lambda body: -body.area)
    for rank, body in enumerate(bodies):
        body.is_largest = rank == 0
        if any(_hides(other, body) for other in bodies if other is not body):
            body.fault = reasons.OVERLAPPING
    return bodies


def mark_far_behind(bodies: list[Body]) -> None:
    """Give that fault to the bodies that are much smaller than an upright one without a fault."""
    upright = (body for body in bodies if body.height > body.right - body.left)
    nearest = max((body.height for body in upright if body.fault == reasons.KEPT), default=0)
    for body in bodies:
        if body.height < _FAR_BEHIND * nearest:
            body.fault = reasons.FAR_BEHIND


def _of_binary(mask: ByteArray) -> list[Body]:
    frames, rows = _core.find_bodies(np.ascontiguousarray(mask[None], np.uint8))
    bodies = []
    for frame, row in zip(frames, rows.tolist(), strict=True):
        _, rank, left, top, right, bottom, centre_x, area = row
        body = Body(
            frame=frame,
            left=int(left),
            top=int(top),
            right=int(right),
            bottom=int(bottom),
            centre_x=centre_x,
            area=int(area),
            scene=(mask.shape[0], mask.shape[1]),
            is_largest=rank == 0,
        )
        bodies.append(body)
    return bodies


def _of_people(mask: ByteArray) -> list[Body]:
    """Each label's bodies, or none if the labels are mostly those of parts."""
    _, clumps, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(mask, _AROUND))
    people = mask.copy()
    parts_px = 0
    for number, (x, y, width, height, _) in enumerate(stats[1:].tolist(), start=1):
        box = slice(y, y + height), slice(x, x + width)
        own = mask[box] * (clumps[box] == number)
        if len(np.unique(own)) <= 2 or _are_people(own):
            continue
        if person := _beside_companion(own):
            people[box][(own > 0) & (own != person)] = 0
        else:
            parts_px += cv2.countNonZero(own)
            people[box][own > 0] = np.bincount(own[own > 0]).argmax()
    if 2 * parts_px > np.count_nonzero(mask):
        return []
    planes = ((people == label).view(np.uint8) for label in np.unique(people[people > 0]))
    return as_one_frame([body for plane in planes for body in _of_binary(plane)])


def _are_people(clump: ByteArray) -> bool:
    """Whether labels that touch are solid figures side by side, and not stacked or strewn."""
    height = cv2.boundingRect(clump)[3]
    figures = []
    for label in np.unique(clump[clump > 0]):
        own = (clump == label).view(np.uint8)
        for outline in cv2.findContours(own, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, width, rows = cv2.boundingRect(outline)
            area = cv2.countNonZero(own[y : y + rows, x : x + width])
            if rows > _CHILD * height and area > _SOLID * cv2.contourArea(outline):
                figures.append((rows / height, y / height, area))
    if len(figures) < 2 or sum(each[2] for each in figures) < _FIGURES * np.count_nonzero(clump):
        return False
    (tall, top, _), (short, other_top, _) = sorted(figures, reverse=True)[:2]
    shared = min(top + tall, other_top + short) - max(top, other_top)
    return bool(short > _ADULT or (tall > 0.9 and shared > 0.9 * short))


def _beside_companion(clump: ByteArray) -> int | None:
    """The label of a whole person, if all the others are low things that stand beside them."""
    _, top, _, height = cv2.boundingRect(clump)
    labels = np.unique(clump[clump > 0]).tolist()
    boxes = {label: cv2.boundingRect((clump == label).view(np.uint8)) for label in labels}
    person = max(labels, key=lambda label: boxes[label][3])
    if boxes[person][3] < _WHOLE * height:
        return None
    others = (box for label, box in boxes.items() if label != person)
    stand_beside = all(
        _COMPANION[0] < rows / height < _COMPANION[1] and y + rows > top + _ON_THE_GROUND * height
        for _, y, _, rows in others
    )
    return person if stand_beside else None


def _hides(other: Body, body: Body) -> bool:
    is_in_line = abs(other.centre_x - body.centre_x) < _IN_LINE * other.height
    is_behind = other.bottom < body.bottom - _BEHIND * body.height
    is_large = other.height > _LEAST_HIDING * body.height
    return is_in_line and is_large and other.top < body.bottom and not is_behind
