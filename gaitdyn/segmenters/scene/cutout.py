"""Cuts a body out of a patch of change, and leaves its shadow behind."""

import math

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray, FloatArray, median
from gaitdyn.segmenters.scene.morphology import dilated, eroded, oval, rectangle
from gaitdyn.segmenters.scene.veils import unveiled

#: Masks are this many times larger than the frame, so that edges fall between its pixels.
#: csrc/flood.c does the doubling.
ZOOM = 2

# A taller patch is shrunk to this. The rules that tell a sharp rim from a soft shadow reach a few
# pixels, so they would take the gentler edges of a body with more pixels for a shadow's.
_TALLEST_PX = 120

# In body heights.
_GROUND = 0.25  # the top of the zone where the ground can be
_FOOT = 0.07  # how far a foot reaches from its shin
_UPRIGHT = 0.13  # a run of pixels too tall for a foot or a shadow on the ground

# The trunk has no narrow gaps between its left and right. In body heights:
_TRUNK = 0.5  # how far down from the crown that holds
_TRUNK_GAP = 0.12  # narrower gaps are closed

# A shadow on the ground is a long streak of even light.
_STREAK = 0.12  # its least length, in body heights
_SHADOW_SPREAD = 0.12  # how far its light may differ from its median

# A reflection is a faint mirror image of the legs.
_FAINT = 0.6  # its greatest contrast, as a share of the legs'
_MIRRORED = 0.85  # its least correlation with the legs
_LEAST_MIRRORED = 0.06  # its least height, as a share of the mask's

# A byte times this is that byte `ZOOM` times over, which is far quicker than resizing.
_REPEATING = np.ones(ZOOM, np.uint8).view(f"u{ZOOM}")


def cut_out(
    frame: ByteArray, scene: ByteArray, threshold: ByteArray, region: BoolArray, at_bottom: bool
) -> ByteArray:
    """The mask of whatever covers the scene within `region`, at `ZOOM` times the size.

    Pixels that no shadow could explain are the body's, and so are those just inside a sharp
    edge, since a shadow on a wall fades gently. Unchanged pixels are the scene's. The two then
    flood the remainder, and meet at the steepest edge between them. `at_bottom` says that
    these pixels reach the frame's lower edge. csrc/seeds.c has the first rules.
    """
    height, width = region.shape
    frame, scene, threshold, inside = map(_shrunk, (frame, scene, threshold, region.view(np.uint8)))
    frame, scene, threshold = unveiled(frame, scene, threshold)
    seeds, relief, darkened, light = _core.seeds(frame, scene, threshold, inside)
    mask = _mended(_flooded(seeds, relief))
    if at_bottom and mask[-ZOOM:].any():
        change = cv2.GaussianBlur(frame.astype(np.float32) - scene, (3, 3), 0)
        mask = _without_reflection(mask, change)
    mask = _without_ground_shadow(mask, darkened, light)
    return np.asarray(cv2.resize(mask, (ZOOM * width, ZOOM * height)))


def _shrunk(patch: ByteArray) -> ByteArray:
    height, width = patch.shape[:2]
    if height <= _TALLEST_PX:
        return np.ascontiguousarray(patch)
    size = math.ceil(width * _TALLEST_PX / height), _TALLEST_PX
    return np.asarray(cv2.resize(patch, size))


def _zoomed(plane: ByteArray) -> ByteArray:
    return (plane * _REPEATING).repeat(ZOOM, axis=0).view(np.uint8)


def _flooded(seeds: ByteArray, relief: ByteArray) -> ByteArray:
    labels, heights = _core.flood_plain(seeds, relief)
    flooded = cv2.watershed(heights, labels)
    return (flooded == _core.BODY).view(np.uint8)[1:-1, 1:-1]


def _mended(mask: ByteArray) -> ByteArray:
    """Close the cracks and small holes where clothes match the scene, and drop the specks."""
    height = cv2.boundingRect(mask)[3]
    brush = oval(int(0.02 * height), int(0.008 * height))
    closed: AnyArray = cv2.medianBlur(eroded(dilated(mask, brush), brush), 3)
    top = cv2.boundingRect(closed)[1]
    trunk = closed[top : top + int(_TRUNK * height) + 1]
    reach = int(_TRUNK_GAP * height / 2)
    inner = slice(reach, trunk.shape[1] - reach)
    trunk[:, inner] |= eroded(dilated(trunk, rectangle(0, reach)), rectangle(0, reach))[:, inner]
    outlines, family = cv2.findContours(closed, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, points in enumerate(outlines):
        _, y, _, extent = cv2.boundingRect(points)
        # Lower down, a hole is the space between the legs.
        if family[0, index, 3] >= 0 and y + extent < top + 0.65 * height:
            cv2.drawContours(closed, [points], 0, 1, cv2.FILLED)
    return np.asarray(closed)


def _without_reflection(mask: ByteArray, change: AnyArray) -> ByteArray:
    """Drop the faint mirror image from the feet to the last row. `change` is not zoomed."""
    _, top, _, height = (each // ZOOM for each in cv2.boundingRect(mask))
    own = change * mask[::ZOOM, ::ZOOM, None]
    best = _MIRRORED
    floor = len(own)
    for row in range(top + height // 2 + 1, len(own) - max(2, int(_LEAST_MIRRORED * height))):
        reach = min(len(own) - row, height // 4)
        below, above = own[row : row + reach], own[row - reach : row][::-1]
        faint, strong = np.linalg.norm(below), np.linalg.norm(above)
        if 0 < faint < _FAINT * strong and (alike := np.vdot(below, above) / faint / strong) > best:
            best, floor = float(alike), row
    mask[ZOOM * floor :] = 0
    return mask


def _without_ground_shadow(mask: ByteArray, darkened: ByteArray, light: FloatArray) -> ByteArray:
    """Drop the dark, flat streak that starts at the feet. `darkened` and `light` are not zoomed."""
    _, top, _, height = cv2.boundingRect(mask)
    if height < 16 * ZOOM:
        return mask
    waist = (top + height // 2) // ZOOM
    legs = mask[ZOOM * waist :]
    shaded = darkened[waist:]
    lit = light[waist:]
    run = int(_UPRIGHT / 2 * height)
    reach = int(_FOOT * height)
    cores = eroded(legs, rectangle(run, 0))
    cores[:run] = cores[len(cores) - run :] = 0
    knee = int((0.5 - _GROUND) * height)
    streak = ((legs & _zoomed(shaded)) > dilated(cores, rectangle(run + reach, reach)))[knee:]
    if np.count_nonzero(streak.any(axis=0)) < _STREAK * height:
        return mask
    usual = median(lit.repeat(ZOOM, axis=0)[knee:].take(np.flatnonzero(streak) // ZOOM))
    alike = _zoomed(shaded & (np.abs(lit - usual) < _SHADOW_SPREAD)).view(bool)
    # Trousers as dark as the shadow can be told from it only by standing upright.
    if np.count_nonzero(alike[:knee] & legs[:knee]) > 0.3 * np.count_nonzero(legs[:knee]):
        alike &= dilated(cores, rectangle(run, 0)) == 0
    legs[knee:][streak | alike[knee:]] = 0
    return mask
