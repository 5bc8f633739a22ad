"""What one frame shows: its bodies, with their colours and snapshots."""

from typing import NamedTuple

import cv2

from gaitdyn import _core
from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.segmenters.person.poses import Crop
from gaitdyn.segmenters.shots import LEAST_HEIGHT_PX, Shot
from gaitdyn.silhouettes import SIZE, Body, find_bodies
from gaitdyn.silhouettes.bodies import mark_far_behind
from gaitdyn.walk import MASKS, SCENE

# In pixels of the shrunk frame. Lenses and codecs smear the outermost ones.
_EDGE_PX = 1.5

_SNAPSHOT_PX = 240


class Detection(NamedTuple):
    """What one frame shows.

    Attributes
    ----------
    bodies : list of Body
    mask : uint8 ndarray
        Of the whole frame, at any size, and 0 on the scene.
    segmenter : str
        As in `Walk.segmenter`.
    picture : uint8 ndarray or None
        The shrunk frame. Recordings of masks have none.
    scale : float
        Source pixels to one of the bodies'.
    clip : int
        Rises at every cut.
    """

    time_s: float
    bodies: list[Body]
    mask: ByteArray
    segmenter: str = MASKS
    picture: ByteArray | None = None
    scale: float = 1.0
    clip: int = 0


def in_mask(shot: Shot, mask: ByteArray, segmenter: str) -> Detection:
    """From a mask of the whole shot, at any size."""
    zoom = mask.shape[1] / shot.picture.shape[1]
    bodies = [
        body
        for body in find_bodies(mask)
        if max(body.height, body.right - body.left) >= LEAST_HEIGHT_PX * zoom
    ]
    if segmenter == SCENE:
        mark_far_behind(bodies)
    margin_px = _EDGE_PX * zoom
    for body in bodies:
        width = body.scene[1]
        if body.left <= margin_px:
            body.left = 0
        if body.right >= width - margin_px:
            body.right = width
    return of_bodies(shot, bodies, mask, segmenter, scale=shot.width / mask.shape[1])


def of_bodies(
    shot: Shot, bodies: list[Body], mask: ByteArray, segmenter: str, scale: float
) -> Detection:
    """From bodies that a segmenter has told apart."""
    for body in bodies:
        body.colours = _colours(body, shot.picture)
        body.light = shot.light
        if shot.takes_snapshots and not body.fault:
            body.snapshot = _snapshot(body, shot.sharpest)
    return Detection(
        time_s=shot.time_s,
        bodies=bodies,
        mask=mask,
        segmenter=segmenter,
        picture=shot.picture,
        scale=scale,
        clip=shot.clip,
    )


def _snapshot(body: Body, image: ByteArray) -> bytes:
    zoom = len(image) / body.scene[0]
    crop = Crop(zoom * body.centre_x, zoom * (body.top + body.bottom) / 2, 1.2 * zoom * body.height)
    upright = crop.of(image, _SNAPSHOT_PX, _SNAPSHOT_PX * 3 // 4)
    return cv2.imencode(".jpg", upright, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def _colours(body: Body, picture: ByteArray) -> FloatArray:
    """The mean colour of each band of the body, against the brightness of the whole picture."""
    down, across = len(picture) / body.scene[0], picture.shape[1] / body.scene[1]
    step = body.height / SIZE
    means = _core.clothes(
        body.frame, picture, across * body.centre_x, down * body.top, across * step, down * step
    )
    return means / (sum(cv2.mean(picture[::12, ::12])) / 3 + 1)
