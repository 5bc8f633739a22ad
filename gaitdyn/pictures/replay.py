"""The video of `gaitdyn inspect`: every frame and mask with its verdict, beside the stages."""

import math
from collections.abc import Iterable, Iterator, Mapping

import cv2
import numpy as np

from gaitdyn.base.arrays import ByteArray
from gaitdyn.capture.trace import Snapshot, Trace, snapshot
from gaitdyn.segmenters.detection import Detection
from gaitdyn.silhouettes import RATE_HZ

_HEIGHT = 270
_WIDTH = 480
_CAPTION = 26
_MARKS = (0, 220, 255), (255, 220, 80), (120, 255, 120), (255, 150, 255)


def replay(
    cameras: Mapping[str, Iterable[Detection]],
    offsets_s: Mapping[str, float],
    traces: Mapping[str, Trace],
    stages: ByteArray,
) -> Iterator[ByteArray]:
    """Frames at `RATE_HZ`, with the cameras one above the other on a common clock."""
    players = [
        _Player(own, offsets_s.get(camera, 0.0), traces[camera]) for camera, own in cameras.items()
    ]
    time_s = min(player.next_s for player in players)
    while (next_s := min(player.next_s for player in players)) < math.inf:
        # Skip a long gap in the recording rather than fill it.
        time_s = next_s if next_s > time_s + 1 else time_s
        left = np.vstack([player.at(time_s) for player in players])
        height = max(len(left), len(stages))
        both = [np.pad(each, ((0, height - len(each)), (0, 0), (0, 0))) for each in (left, stages)]
        yield np.hstack(both)
        time_s += 1 / RATE_HZ


def marked(shot: Snapshot, trace: Trace) -> ByteArray:
    """A snapshot's picture, with a numbered box on each passage's person."""
    image = shot.picture.copy()
    for number, box in trace.boxes_in(shot).items():
        colour = _MARKS[number % len(_MARKS)]
        left, top, right, bottom = box.round().astype(int).tolist()
        cv2.rectangle(image, (left, top), (right, bottom), colour)
        width, top = 9 * len(str(number)) + 4, max(top - 14, 0)
        cv2.rectangle(image, (left, top), (left + width, top + 14), colour, cv2.FILLED)
        cv2.putText(image, str(number), (left + 2, top + 12), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 0)
    return image


class _Player:
    def __init__(self, detections: Iterable[Detection], offset_s: float, trace: Trace) -> None:
        self._detections, self._offset_s, self._trace = iter(detections), offset_s, trace
        self._verdicts = {s: verdict for verdict, own in trace.verdicts_s.items() for s in own}
        self._next = next(self._detections, None)
        self._panel = np.zeros((2 * _HEIGHT + _CAPTION, _WIDTH, 3), np.uint8)

    @property
    def next_s(self) -> float:
        return math.inf if self._next is None else self._next.time_s + self._offset_s

    def at(self, time_s: float) -> ByteArray:
        while self._next is not None and self.next_s <= time_s + 0.5 / RATE_HZ:
            self._draw(self._next)
            self._next = next(self._detections, None)
        return self._panel

    def _draw(self, detection: Detection) -> None:
        rows, columns = detection.mask.shape
        shot = snapshot(detection, max(1, min(_HEIGHT, _WIDTH * rows // columns)))
        self._panel[:] = 0
        for top, image in (
            (_CAPTION, marked(shot, self._trace)),
            (_CAPTION + _HEIGHT, shot.mask[..., None]),
        ):
            self._panel[top : top + len(image), : image.shape[1]] = image[:, :_WIDTH]
        text = f"{detection.time_s:.2f} s  {self._verdicts.get(detection.time_s, '')}"
        cv2.putText(self._panel, text, (6, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255))
