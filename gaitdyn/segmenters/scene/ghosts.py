"""Finds the likenesses of people that a model of the scene has taken in."""

import cv2
import numpy as np

from gaitdyn.base.arrays import BoolArray, ByteArray
from gaitdyn.segmenters.scene.pictures import colour_distance

# Limits on an outline's sharpness in the frame, divided by its sharpness in the model.
_GHOST_EDGE = 0.7  # below it, the outline is of something that has left
_ONLY_IN_FRAME = 1.7  # above it, the outline is in the frame alone

# A pixel within this many grey levels of the guess at what lies behind someone shows the scene.
_NEAR_GUESS = 40


def guessed(samples: ByteArray, scene: ByteArray, hidden: BoolArray) -> ByteArray:
    """The scene with each row blended across someone's width. A shadow beside them is left."""
    left, right = np.flatnonzero(hidden[: len(hidden) // 2].any(axis=0))[[0, -1]]
    guess = scene.copy()
    across = np.linspace(scene[:, left], scene[:, right], right - left + 1, axis=1)
    guess[:, left : right + 1] = across.round()
    closest = np.where(hidden[..., None], guess, scene)
    gap = hidden * np.uint8(_NEAR_GUESS)
    for sample in samples:
        distance = colour_distance(sample, guess)
        closest[distance < gap] = sample[distance < gap]
        gap = np.minimum(gap, distance)
    return closest


def is_in_model(samples: ByteArray, scene: ByteArray, region: BoolArray) -> bool:
    """Whether the model holds a likeness of the person in the samples, with edges like theirs."""
    return bool(np.median([_edge_ratio(each, scene, region) for each in samples]) < _ONLY_IN_FRAME)


def is_ghost(frame: ByteArray, scene: ByteArray, region: BoolArray) -> bool:
    """Whether a patch of change has its outline in the model, and so is someone who has left."""
    return _edge_ratio(frame, scene, region) < _GHOST_EDGE


def _edge_ratio(frame: ByteArray, scene: ByteArray, region: BoolArray) -> float:
    """How sharp the outline of a difference is in the frame, against the model."""
    distance = colour_distance(frame, scene) * region
    _, inside = cv2.threshold(distance, 0, 1, cv2.THRESH_OTSU)
    around = np.ones((3, 3), np.uint8)
    outline = cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, around)
    now, before = (
        sum(cv2.mean(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, around), outline))
        for image in (frame, scene)
    )
    return float((now + 1) / (before + 1))
