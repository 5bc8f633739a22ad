"""Sees past thin things in front of a walker, such as railings and the digits of a clock."""

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, ByteArray
from gaitdyn.segmenters.scene.morphology import dilated, eroded, rectangle

# A bar is narrower than this square, and stands out by more than so many grey levels.
_BAR = np.ones((7, 7), np.uint8)
_BAR_CONTRAST = 45

# Unlike the gap between two bars, a bar is also far from the mean of this square around it.
_SURROUNDINGS = (15, 15)

# A stroke of writing is thinner than any limb, and stands out further.
_STROKE = np.ones((3, 3), np.uint8)
_STROKE_CONTRAST = 60

# How far the frame's strokes may lie from the scene's: digits change, and a camera drifts.
_SLACK = rectangle(2, 2)

# Joins the strokes of a line of writing.
_LETTERS = rectangle(1, 2)

# Compression smears a thin thing over the pixels beside it.
_FRINGE = rectangle(1, 1)


def unveiled(
    frame: ByteArray, scene: ByteArray, threshold: ByteArray
) -> tuple[ByteArray, ByteArray, ByteArray]:
    """The same, with the thin things that both pictures show replaced by what lies around them.

    A walker covers whatever is behind them, so what both show is in front, or beside them.
    """
    grey = cv2.cvtColor(scene, cv2.COLOR_BGR2GRAY)
    contrast = _contrast(grey, _BAR)
    if contrast.max() <= _BAR_CONTRAST:
        return frame, scene, threshold
    change = _core.colour_distance(frame, scene)
    is_rare = cv2.absdiff(grey, cv2.blur(grey, _SURROUNDINGS)) > contrast // 3
    bars = (contrast > _BAR_CONTRAST) & is_rare & (change < contrast // 3)
    writing = _strokes(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)) & dilated(_strokes(grey), _SLACK)
    veil = dilated(eroded(dilated(bars | writing, _LETTERS), _LETTERS), _FRINGE)

    places = _core.stand_ins(veil, change)
    unknown = places < 0
    places[unknown] = np.flatnonzero(unknown)
    frame, scene = (each.reshape(-1, 3).take(places, axis=0) for each in (frame, scene))
    frame[unknown] = scene[unknown]
    return frame, scene, threshold.take(places)


def _strokes(grey: AnyArray) -> ByteArray:
    return (_contrast(grey, _STROKE) > _STROKE_CONTRAST).view(np.uint8)


def _contrast(grey: AnyArray, square: ByteArray) -> AnyArray:
    """How far whatever is narrower than the square stands out, lighter or darker."""
    without_dark = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square)
    without_light = cv2.morphologyEx(grey, cv2.MORPH_OPEN, square)
    return cv2.subtract(without_dark, without_light)
