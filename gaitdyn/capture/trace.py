"""What the stages made of one camera's recording, kept for a picture of them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gaitdyn.arrays import ByteArray
from gaitdyn.capture.segmenting import Detection
from gaitdyn.silhouettes import DroppedFrame, screening

_MOST_SNAPSHOTS, _SNAPSHOT_HEIGHT = 400, 120


class Snapshot(NamedTuple):
    """A small copy of a frame and its mask, in colour, and how many bodies it shows."""

    time_s: float
    picture: ByteArray
    mask: ByteArray
    bodies: int


class Trace:
    """Sees every frame of one camera go by.

    Attributes
    ----------
    snapshots : list of Snapshot
        Evenly spread over the frames with someone in them, if there are any.
    dropped_s : dict of str to list of float
        The times of the frames left out, by reason.
    """

    def __init__(self) -> None:
        self.dropped_s: dict[str, list[float]] = defaultdict(list)
        self._kinds = [_Thinned(), _Thinned()]

    @property
    def snapshots(self) -> list[Snapshot]:
        return self._kinds[True].kept or self._kinds[False].kept

    def saw(self, detection: Detection) -> None:
        """Take the next frame."""
        if not detection.bodies:
            self.dropped_s[screening.BLANK].append(detection.time_s)
        self._kinds[bool(detection.bodies)].offer(detection)

    def left_out(self, dropped: Sequence[DroppedFrame]) -> None:
        """Take bodies that are in no passage."""
        for time_s, reason in dropped:
            self.dropped_s[reason].append(time_s)


def snapshot(detection: Detection, height: int) -> Snapshot:
    """A detection at the given height. A recording of masks is its own picture."""
    mask = cv2.cvtColor(detection.mask * np.uint8(255), cv2.COLOR_GRAY2BGR)
    size = max(1, round(height * mask.shape[1] / mask.shape[0])), height
    picture, small = (
        np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
        for image in (mask if detection.picture is None else detection.picture, mask)
    )
    return Snapshot(detection.time_s, picture, small, len(detection.bodies))


class _Thinned:
    """Keeps every frame, then every second one, then every fourth, as it fills up."""

    def __init__(self) -> None:
        self.kept: list[Snapshot] = []
        self._offered, self._stride = 0, 1

    def offer(self, detection: Detection) -> None:
        if self._offered % self._stride == 0:
            self.kept.append(snapshot(detection, _SNAPSHOT_HEIGHT))
        self._offered += 1
        if len(self.kept) == _MOST_SNAPSHOTS:
            self.kept, self._stride = self.kept[::2], 2 * self._stride
