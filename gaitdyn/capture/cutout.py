"""Cuts a body out of a patch of change, and leaves its shadow behind."""

import cv2
import numpy as np

from gaitdyn.arrays import AnyArray, BoolArray, ByteArray, FloatArray

#: Masks are this many times larger than the frame, so that edges fall between its pixels.
ZOOM = 2

# A shadow keeps the scene's hue, and at least the first share of its light. A shadow that was in
# the scene and has gone leaves a glow of up to the second.
_DARKEST_SHADOW, _BRIGHTEST_GLOW = 0.45, 1.1

# As shares of the threshold: how far a body's rim stands out from its surroundings, and how little
# any pixel of a soft shadow does.
_RIM, _GENTLE = 0.5, 0.35

# In body heights: the top of the zone where the ground can be, how far a foot reaches from its
# shin, and a run of pixels too tall for a foot or a shadow on the ground.
_GROUND, _FOOT, _UPRIGHT = 0.25, 0.07, 0.13

# Down to this share of the height, a body has no gaps side by side that are narrower than this.
_TRUNK, _TRUNK_GAP = 0.5, 0.12

# A shadow on the ground sticks out by this share of the height, and its light varies this little.
_STREAK, _SHADOW_SPREAD = 0.12, 0.12

# A reflection has less than this share of the contrast of the legs, correlates with them this well,
# and has at least this share of the height.
_FAINT, _MIRRORED, _LEAST_MIRRORED = 0.6, 0.85, 0.06

# Within a square of this side, a change under this share of the strongest is not believed.
_SMEAR, _SMEAR_PX = 0.15, 13

_BODY, _SCENE = 1, 2
_AROUND = np.ones((3, 3), np.uint8)


def cut_out(
    frame: ByteArray, scene: ByteArray, threshold: ByteArray, region: BoolArray, at_bottom: bool
) -> ByteArray:
    """The mask of whatever covers the scene within `region`, at `ZOOM` times the size.

    Pixels that no shadow could explain are the body's, and so are those just inside a sharp
    edge, since a shadow on a wall fades gently. Unchanged pixels are the scene's. The two then
    flood the remainder, and meet at the steepest edge between them. `at_bottom` says that
    these pixels reach the frame's lower edge.
    """
    behind = scene.astype(np.float32) + 1
    change = frame.astype(np.float32) + 1 - behind
    smooth = cv2.GaussianBlur(change, (3, 3), 0)
    size = largest_channel(np.abs(smooth))
    light = 1 + _brightness(smooth) / _brightness(behind)
    hue_change = largest_channel(cv2.absdiff(smooth, cv2.merge([light - 1] * 3) * behind))
    same_hue = hue_change < threshold
    darkened = same_hue & (light < 1)

    # Compression smears a strong edge faintly over the pixels around it.
    smear = _SMEAR * cv2.dilate(size, np.ones((_SMEAR_PX, _SMEAR_PX), np.uint8))
    changed = (size > np.maximum(threshold, smear)) & region
    shade = (light - 1) * np.float32(cv2.mean(behind)[1])
    detail = shade - cv2.GaussianBlur(shade, (9, 9), 1.5)
    rim = detail * np.sign(shade) > _RIM * threshold
    lighting = same_hue & (light > _DARKEST_SHADOW) & (light < _BRIGHTEST_GLOW)
    gentle = cv2.dilate(np.abs(detail), _AROUND) < _GENTLE * threshold
    outside = _reached_from(~changed & gentle, lighting & gentle)
    past_half = size > 0.6 * cv2.dilate(size, _AROUND)
    body = changed & (rim | (~lighting & past_half))

    seeds = np.where(body, _BODY, np.where(changed & ~outside, 0, _SCENE)).astype(np.uint8)
    mask = _mended(_flooded(seeds, change))
    if at_bottom and mask[-ZOOM:].any():
        mask = _without_reflection(mask, smooth)
    return _without_ground_shadow(mask, darkened, light)


def largest_channel(image: AnyArray) -> AnyArray:
    """The largest of each pixel's three values."""
    blue, green, red = cv2.split(image)
    return cv2.max(cv2.max(blue, green), red)


def _reached_from(start: BoolArray, passable: BoolArray) -> BoolArray:
    count, labels = cv2.connectedComponents((start | passable).view(np.uint8), connectivity=4)
    labels = labels.astype(np.intp)
    reached = np.bincount(labels[start], minlength=count) > 0.1 * np.bincount(labels.ravel())
    reached[0] = False
    return reached.take(labels)


def _brightness(image: AnyArray) -> FloatArray:
    return np.asarray(cv2.transform(image, np.full((1, 3), 1 / 3)))


def _zoomed(image: AnyArray, interpolation: int = cv2.INTER_NEAREST) -> AnyArray:
    return cv2.resize(image, None, fx=ZOOM, fy=ZOOM, interpolation=interpolation)


def _flooded(seeds: ByteArray, change: FloatArray) -> ByteArray:
    relief = _zoomed(cv2.convertScaleAbs(change, alpha=0.7, beta=128), cv2.INTER_LINEAR)
    # The flood overwrites the outermost pixels, where a body may meet the edge of the frame.
    labels, relief = (
        cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        for image in (_zoomed(seeds), relief)
    )
    flooded = cv2.watershed(relief, labels.astype(np.int32))[1:-1, 1:-1]
    return (flooded == _BODY).view(np.uint8)


def _mended(mask: ByteArray) -> ByteArray:
    """Close the cracks and small holes where clothes match the scene, and drop the specks."""
    height = cv2.boundingRect(mask)[3]
    tall, wide = (2 * int(share * height) + 1 for share in (0.02, 0.008))
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (wide, tall))
    closed: AnyArray = cv2.medianBlur(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, brush), 3)
    top = cv2.boundingRect(closed)[1]
    trunk = slice(top, top + int(_TRUNK * height) + 1)
    across = np.ones((1, 2 * int(_TRUNK_GAP * height / 2) + 1), np.uint8)
    closed[trunk] = (
        cv2.erode(cv2.dilate(closed[trunk], across), across, borderValue=0) | closed[trunk]
    )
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
    best, floor = _MIRRORED, len(own)
    for row in range(top + height // 2 + 1, len(own) - max(2, int(_LEAST_MIRRORED * height))):
        reach = min(len(own) - row, height // 4)
        below, above = own[row : row + reach], own[row - reach : row][::-1]
        faint, strong = np.linalg.norm(below), np.linalg.norm(above)
        if 0 < faint < _FAINT * strong and (alike := np.vdot(below, above) / faint / strong) > best:
            best, floor = float(alike), row
    mask[ZOOM * floor :] = 0
    return mask


def _without_ground_shadow(mask: ByteArray, darkened: BoolArray, light: FloatArray) -> ByteArray:
    """Drop the dark, flat streak that starts at the feet. The last two are not zoomed."""
    _, top, _, height = cv2.boundingRect(mask)
    if height < 16 * ZOOM:
        return mask
    waist = (top + height // 2) // ZOOM
    legs, shaded = mask[ZOOM * waist :], _zoomed(darkened[waist:].view(np.uint8))
    run, reach = (2 * int(share * height) + 1 for share in (_UPRIGHT / 2, _FOOT))
    upright = cv2.morphologyEx(legs, cv2.MORPH_OPEN, np.ones((run, 1), np.uint8), borderValue=0)
    near = cv2.dilate(upright, np.ones((reach, reach), np.uint8))
    knee = int((0.5 - _GROUND) * height)
    streak = ((legs & shaded) > near)[knee:]
    if np.count_nonzero(streak.any(axis=0)) < _STREAK * height:
        return mask
    lit = _zoomed(light[waist:])
    alike = (shaded > 0) & (np.abs(lit - np.median(lit[knee:][streak])) < _SHADOW_SPREAD)
    # Trousers as dark as the shadow can be told from it only by standing upright.
    if np.count_nonzero(alike[:knee] & legs[:knee]) > 0.3 * np.count_nonzero(legs[:knee]):
        alike &= upright == 0
    legs[knee:][streak | alike[knee:]] = 0
    return mask
