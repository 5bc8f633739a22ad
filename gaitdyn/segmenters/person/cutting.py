"""Cuts each pose's own body out, and judges whether it is whole."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray, ByteArray, FloatArray
from gaitdyn.segmenters.person.poses import ANKLES, EYES, HIPS, Pose
from gaitdyn.silhouettes import Body, find_bodies, reasons
from gaitdyn.silhouettes.bodies import as_one_frame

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
_CROWN_PX = 6.5  # of its first row
_SOLES_PX = 22  # of its last row

# Whoever is less tall than this share of the nearest whole body belongs to the crowd behind.
_FAR_BEHIND = 0.3

_SIZE = 256


def bodies_of(
    poses: Sequence[Pose], scene: tuple[int, int], canvas: tuple[int, ...]
) -> tuple[list[Body], ByteArray]:
    """The bodies in a frame of size `scene`, and a picture of size `canvas` with their labels."""
    labels = np.zeros(canvas, np.uint8)
    bodies = []
    for pose in poses:
        others = [each for each in poses if each is not pose and pose.crop.overlaps(each.crop)]
        mask = _own_mask(pose, others, scene)
        for body in find_bodies(mask)[:1]:
            placed = _in_frame(body, pose, scene)
            placed.fault = _fault(placed, pose, mask)
            bodies.append(placed)
            to_canvas = _to_frame(pose) * canvas[1] / scene[1]
            labels[cv2.warpAffine(mask, to_canvas, canvas[::-1]) > 0] = len(bodies)
    nearest = max((body.height for body in bodies if body.fault == reasons.KEPT), default=0)
    for body in bodies:
        if body.height < _FAR_BEHIND * nearest:
            body.fault = reasons.FAR_BEHIND
    return as_one_frame(bodies), labels


def _own_mask(pose: Pose, others: Sequence[Pose], scene: tuple[int, int]) -> ByteArray:
    height = pose.height * _SIZE / pose.crop.side
    away = _distance_from_bones(pose, pose)
    mask = (pose.logits > 0) & (away < _REACH * height)
    for other in others:
        mask &= away < np.maximum(_distance_from_bones(other, pose), _OWN * height)
    first, last = (
        pose.crop.to_pixels(np.array([[0, 0], scene[::-1]]), _SIZE).round().clip(0).astype(int)
    )
    inside = np.zeros_like(mask)
    inside[first[1] : last[1], first[0] : last[0]] = True
    # A piece that no bone touches is a reflection, or someone else's.
    _, pieces = cv2.connectedComponents((mask & inside).view(np.uint8))
    own = np.bincount(pieces[away < 1], minlength=pieces.max() + 1) > 0
    own[0] = False
    return own.view(np.uint8).take(pieces.astype(np.intp))


def _distance_from_bones(pose: Pose, seen_from: Pose) -> AnyArray:
    return cv2.distanceTransform(1 - _drawn(pose, seen_from, _BONES + _LIMBS), cv2.DIST_L2, 3)


def _drawn(pose: Pose, seen_from: Pose, chains: Sequence[Sequence[int]]) -> ByteArray:
    points = seen_from.crop.to_pixels(pose.points, _SIZE).astype(np.int32)
    canvas = np.zeros((_SIZE, _SIZE), np.uint8)
    return np.asarray(cv2.polylines(canvas, [points[list(c)] for c in chains], False, 1), np.uint8)


def _to_frame(pose: Pose) -> FloatArray:
    return np.column_stack([np.eye(2) * pose.crop.side / _SIZE, pose.crop.to_frame(np.zeros(2))])


def _in_frame(body: Body, pose: Pose, scene: tuple[int, int]) -> Body:
    corners = np.array([[body.left, body.top], [body.right, body.bottom], [body.centre_x, 0]])
    (left, top), (right, bottom), (centre_x, _) = pose.crop.to_frame(corners / _SIZE).tolist()
    step = pose.crop.side / _SIZE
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


def _covered(pose: Pose, mask: ByteArray) -> float:
    bones = _drawn(pose, pose, _BONES) > 0
    return float(cv2.dilate(mask, np.ones((5, 5), np.uint8))[bones].sum() / max(bones.sum(), 1))


def _fault(body: Body, pose: Pose, mask: ByteArray) -> str:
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
    is_whole = pose.presence > _SURE and _covered(pose, mask) > _COVERED_SHARE
    if not (is_whole and has_legs):
        return reasons.BROKEN
    return reasons.STANDING if pose.is_still else reasons.KEPT
