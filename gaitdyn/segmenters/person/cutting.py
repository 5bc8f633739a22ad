"""Cuts each pose's own body out, and judges whether it is whole."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray, ByteArray, FloatArray
from gaitdyn.segmenters.person.poses import ANKLES, BODY_POINTS, EYES, HIPS, Pose
from gaitdyn.silhouettes import Body, find_bodies, reasons
from gaitdyn.silhouettes.bodies import as_one_frame, mark_far_behind

# Chains of landmarks.
_BONES = [[0, 11, 23, 25, 27], [0, 12, 24, 26, 28]]  # the trunk and legs
_LIMBS = [[11, 13, 15, 19], [12, 14, 16, 20], [27, 29, 31], [28, 30, 32]]  # the arms and feet

# A whole mask covers more than this share of `_BONES`.
_COVERED_SHARE = 0.7

# Below this presence, masks run into the scene.
_SURE = 0.7

# Distances from the bones, in body heights.
_OWN = 0.08  # nearer pixels are surely this person's
_REACH = 0.25  # how far a bag or a skirt reaches

# In body heights.
_CROWN = 0.06  # from the eyes to the crown
_LEAST_LEGS = 0.25  # from the hips to the ankles, even seen from above
_NEAR_EDGE = 0.02  # feet nearer than this to the lower edge may be cut off

# The greatest widths, in a normalized frame, of a body that an edge only grazes.
_CROWN_PX = 7.5  # of its first row
_SOLES_PX = 22  # of its last row

# Around the mask and the landmarks, in the mask's pixels. A bone this near to it counts as covered.
_MARGIN_PX = 2
_AROUND = np.ones((2 * _MARGIN_PX + 1,) * 2, np.uint8)


class _Window:
    """The part of a pose's mask that holds its body and bones. Nothing else needs any work."""

    def __init__(self, pose: Pose) -> None:
        x, y, width, height = cv2.boundingRect(pose.mask)
        points = pose.to_pixels(pose.points[:BODY_POINTS])
        corners = np.vstack([points, [[x, y], [x + width, y + height]]]).astype(int)
        left, top = self._corner = np.maximum(corners.min(axis=0) - _MARGIN_PX, 0)
        right, bottom = corners.max(axis=0) + _MARGIN_PX + 1
        self.mask = pose.mask[top:bottom, left:right]
        self.step_px = pose.crop.side / len(pose.mask)
        self.origin = pose.from_pixels(self._corner)

    def to_pixels(self, points: FloatArray) -> FloatArray:
        return (points - self.origin) / self.step_px

    def drawn(self, pose: Pose, chains: Sequence[list[int]]) -> ByteArray:
        points = np.floor(self.to_pixels(pose.points)).astype(np.int32)
        canvas = np.zeros(self.mask.shape, np.uint8)
        return np.asarray(cv2.polylines(canvas, [points[c] for c in chains], False, 1), np.uint8)

    def distance_from_bones(self, pose: Pose) -> AnyArray:
        return cv2.distanceTransform(1 - self.drawn(pose, _BONES + _LIMBS), cv2.DIST_L2, 3)


def bodies_of(
    poses: Sequence[Pose], scene: tuple[int, int], canvas: tuple[int, ...]
) -> tuple[list[Body], ByteArray]:
    """The bodies in a frame of size `scene`, and a picture of size `canvas` with their labels."""
    labels = np.zeros(canvas, np.uint8)
    bodies = []
    for pose in poses:
        others = [each for each in poses if each is not pose and pose.crop.overlaps(each.crop)]
        window = _Window(pose)
        mask = _own_mask(window, pose, others, scene)
        for body in find_bodies(mask)[:1]:
            placed = _in_frame(body, window, scene)
            placed.fault = _fault(placed, pose, _covered(window, pose, mask))
            bodies.append(placed)
            _paint(labels, len(bodies), mask, window, zoom=canvas[1] / scene[1])
    mark_far_behind(bodies)
    return as_one_frame(bodies), labels


def _own_mask(
    window: _Window, pose: Pose, others: Sequence[Pose], scene: tuple[int, int]
) -> ByteArray:
    height = pose.height / window.step_px
    away = window.distance_from_bones(pose)
    mask = window.mask & (away < _REACH * height)
    for other in others:
        mask &= away < np.maximum(window.distance_from_bones(other), _OWN * height)
    edges = window.to_pixels(np.array([[0, 0], scene[::-1]]))
    (left, top), (right, bottom) = np.maximum(edges.round(), 0).astype(int).tolist()
    mask[:top] = mask[bottom:] = mask[:, :left] = mask[:, right:] = 0
    # A piece that no bone touches is a reflection, or someone else's.
    count, pieces = cv2.connectedComponents(mask)
    own = np.bincount(pieces[away < 1], minlength=count) > 0
    own[0] = False
    return mask if own[1:].all() else own.view(np.uint8).take(pieces.astype(np.intp))


def _paint(labels: ByteArray, label: int, mask: ByteArray, window: _Window, zoom: float) -> None:
    corners = zoom * (window.origin + np.outer([0, window.step_px], mask.shape[::-1]))
    (left, top), (right, bottom) = np.maximum(corners, 0).astype(int).tolist()
    part = labels[top : bottom + 1, left : right + 1]
    if part.size:
        to_part = np.column_stack([zoom * window.step_px * np.eye(2), corners[0] - (left, top)])
        part[cv2.warpAffine(mask, to_part, part.shape[::-1]) > 0] = label


def _in_frame(body: Body, window: _Window, scene: tuple[int, int]) -> Body:
    step = window.step_px
    x, y = window.origin.tolist()
    left, right, centre_x = (x + step * each for each in (body.left, body.right, body.centre_x))
    top, bottom = (y + step * each for each in (body.top, body.bottom))
    # The crop's pixels do not end where the frame does.
    left, top = (0 if edge < 1.5 * step else edge for edge in (left, top))
    bottom, right = (
        size if edge > size - 1.5 * step else edge
        for edge, size in zip((bottom, right), scene, strict=True)
    )
    return replace(
        body,
        left=left,
        top=top,
        right=right,
        bottom=bottom,
        centre_x=centre_x,
        area=body.area * step**2,
        scene=scene,
        is_vouched=True,
    )


def _covered(window: _Window, pose: Pose, mask: ByteArray) -> float:
    bones = window.drawn(pose, _BONES)
    near = cv2.bitwise_and(cv2.dilate(mask, _AROUND), bones)
    return cv2.countNonZero(near) / max(cv2.countNonZero(bones), 1)


def _fault(body: Body, pose: Pose, covered: float) -> str:
    y = pose.points[:, 1]
    height, width = body.scene
    crown_px, soles_px = body.frame[[0, -1]].sum(axis=1) / 255
    has_legs = y[ANKLES].max() - y[HIPS].mean() > _LEAST_LEGS * body.height
    # Head and feet may graze the edge, so long as the landmarks say that they end there.
    has_head = y[EYES].mean() > _CROWN * body.height and crown_px < _CROWN_PX
    has_feet = has_legs and y[ANKLES].max() < height and soles_px < _SOLES_PX
    cut = {
        "left": body.left == 0,
        "right": body.right == width,
        "top": body.top == 0 and not has_head,
        "bottom": body.bottom > height - _NEAR_EDGE * body.height and not has_feet,
    }
    for side, is_cut in cut.items():
        if is_cut:
            return reasons.CUT_OFF[side]
    if pose.has_hidden_legs:
        return reasons.LEGS_HIDDEN
    is_whole = pose.presence > _SURE and covered > _COVERED_SHARE
    if not (is_whole and has_legs):
        return reasons.BROKEN
    return reasons.STANDING if pose.is_still else reasons.KEPT
