"""The video of `gaitdyn inspect`: every frame and mask with its verdict, beside the stages."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import cv2
import numpy as np

from gaitdyn.arrays import ByteArray
from gaitdyn.capture.segmenting import Detection
from gaitdyn.capture.trace import Trace, snapshot
from gaitdyn.pictures.stages import Kept
from gaitdyn.silhouettes import RATE_HZ

_HEIGHT, _WIDTH, _CAPTION = 270, 480, 26


def replay(
    cameras: Mapping[str, Iterable[Detection]],
    offsets_s: Mapping[str, float],
    traces: Mapping[str, Trace],
    kept: Kept,
    stages: ByteArray,
) -> Iterator[ByteArray]:
    """Frames at `RATE_HZ`, with the cameras one above the other on a common clock."""
    players = [
        _Player(own, offsets_s.get(camera, 0.0), _verdicts(traces[camera], kept, camera))
        for camera, own in cameras.items()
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


class _Player:
    def __init__(
        self, detections: Iterable[Detection], offset_s: float, verdicts: Mapping[float, list[str]]
    ) -> None:
        self._detections, self._offset_s, self._verdicts = iter(detections), offset_s, verdicts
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
        scale = len(shot.mask) / rows
        for body in detection.bodies:
            box = np.multiply([[body.left, body.top], [body.right, body.bottom]], scale)
            first, second = box.astype(int).tolist()
            cv2.rectangle(shot.picture, first, second, (0, 220, 255))
        self._panel[:] = 0
        for top, image in (_CAPTION, shot.picture), (_CAPTION + _HEIGHT, shot.mask):
            self._panel[top : top + len(image), : image.shape[1]] = image[:, :_WIDTH]
        text = f"{detection.time_s:.2f} s  {'; '.join(self._verdicts.get(detection.time_s, []))}"
        cv2.putText(self._panel, text, (6, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255))


def _verdicts(trace: Trace, kept: Kept, camera: str) -> dict[float, list[str]]:
    passages = {f"kept in passage {n}": own for n, own in enumerate(kept[camera], start=1)}
    verdicts = defaultdict(list)
    for verdict, times_s in {**passages, **trace.dropped_s}.items():
        for time_s in times_s:
            verdicts[time_s].append(verdict)
    return verdicts
