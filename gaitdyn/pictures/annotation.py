"""A recording with a box and a name on each walker."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.pictures.fonts import Lettering, Writing
from gaitdyn.sources.video import Frame

# The colours of boxes, as blue, green and red.
_NAMED = (120, 255, 120)
_STRANGER = (0, 200, 255)

# In a gap of its passage, a box is still drawn within this time of a kept frame.
_NEAR_S = 0.3

# A longer pause in the recording is skipped.
_LONGEST_HOLD_S = 1.0


class Label(NamedTuple):
    """One passage's answer, and where its walker was."""

    name: str | None
    times_s: FloatArray
    boxes_px: FloatArray


def annotated(
    frames: Iterable[Frame], labels: Sequence[Label], lettering: Lettering, fps: float
) -> Iterator[ByteArray]:
    """The frames at a steady rate, and all at the size of the first."""
    starts_s, ends_s = (np.array([each.times_s[end] for each in labels]) for end in (0, -1))
    due_s = -np.inf
    size = None
    for time_s, image in frames:
        image = image.copy()
        for place in np.flatnonzero((starts_s <= time_s) & (time_s <= ends_s)).tolist():
            name, times_s, boxes_px = labels[place]
            if np.abs(times_s - time_s).min() < _NEAR_S:
                box = [round(np.interp(time_s, times_s, edge)) for edge in boxes_px.T]
                _draw(image, lettering.of(name), _NAMED if name else _STRANGER, box)
        size = size or (image.shape[1], image.shape[0])
        image = _fitted(image, *size)
        if time_s - due_s >= _LONGEST_HOLD_S:
            due_s = time_s
        while due_s < time_s + 0.5 / fps:
            yield image
            due_s += 1 / fps


def _fitted(image: ByteArray, width: int, height: int) -> ByteArray:
    """Between black bars, if it has another shape."""
    if image.shape[:2] == (height, width):
        return image
    scale = min(height / image.shape[0], width / image.shape[1])
    left, top = (width - scale * image.shape[1]) / 2, (height - scale * image.shape[0]) / 2
    placing = np.array([[scale, 0, left], [0, scale, top]])
    return np.asarray(cv2.warpAffine(image, placing, (width, height)))


def _draw(image: ByteArray, writing: Writing, colour: Sequence[int], box: Sequence[int]) -> None:
    left, top, right, bottom = box
    size = max(11, len(image) // 24)
    cv2.rectangle(image, (left, top), (right, bottom), colour, max(1, size // 12))
    text, font = writing
    width = cv2.getTextSize(image.shape[1::-1], text, (0, size), font, size)[2] + 4
    left = max(min(left, image.shape[1] - width), 0)
    top = max(top - size - 4, 0)
    cv2.rectangle(image, (left, top), (left + width, top + size + 4), colour, cv2.FILLED)
    cv2.putText(image, text, (left + 2, top + size), (0, 0, 0), font, size)
