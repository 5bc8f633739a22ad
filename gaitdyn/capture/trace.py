"""What the stages made of one camera's recording, kept for a picture of them."""

from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np

from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.segmenters.detection import Detection
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.mounting import Mounting

_MOST_SNAPSHOTS = 400
_SNAPSHOT_HEIGHT = 160


class Snapshot(NamedTuple):
    """A small copy of a frame and its mask, and its pixels to one of the source's."""

    time_s: float
    picture: ByteArray
    mask: ByteArray
    zoom: float


class Trace:
    """Sees every frame of one camera go by. `corner` and `rotate` are those of its `Setup`.

    Attributes
    ----------
    snapshots : list of Snapshot
        Evenly spread over the frames with someone in them, if there are any.
    verdicts_s : dict of str to list of float
        Each frame's time, once: under "kept", or under the reason why it was left out.
    passages : dict of int to Silhouettes
        By number, for the caller to fill in. Only their times and boxes are used.
    mounting : Mounting
        For the camera to fill in.
    """

    def __init__(self, corner: tuple[int, int] = (0, 0), rotate: int = 0) -> None:
        self.verdicts_s: dict[str, list[float]] = defaultdict(list, kept=[])
        self.passages: dict[int, Silhouettes] = {}
        self.mounting = Mounting(rotate)
        self._corner = np.tile(corner, 2)
        self._with_bodies = _Thinned()
        self._empty = _Thinned()

    @property
    def snapshots(self) -> list[Snapshot]:
        return self._with_bodies.kept or self._empty.kept

    def saw(self, detection: Detection) -> None:
        """Take the next frame."""
        (self._with_bodies if detection.bodies else self._empty).offer(detection)

    def judged(self, time_s: float, verdict: str) -> None:
        """Take what became of a frame."""
        self.verdicts_s[verdict or "kept"].append(time_s)

    def counts(self) -> dict[str, int]:
        """The number of frames under each verdict."""
        return {verdict: len(own) for verdict, own in self.verdicts_s.items()}

    def summary(self) -> str:
        """The number of frames, and of those under each verdict."""
        counts = self.counts()
        return f"{sum(counts.values())} frames: " + ", ".join(f"{n} {v}" for v, n in counts.items())

    def boxes_in(self, shot: Snapshot) -> dict[int, FloatArray]:
        """Where the passages that have this frame are, in its pixels."""
        return {
            number: (view.boxes_px[place[0]] - self._corner) * shot.zoom
            for number, view in self.passages.items()
            if view.times_s[0] <= shot.time_s <= view.times_s[-1]
            and len(place := np.flatnonzero(view.times_s == shot.time_s))
        }


def snapshot(detection: Detection, height: int) -> Snapshot:
    """A detection at the given height. A recording of masks is its own picture."""
    rows, columns = detection.mask.shape
    size = max(1, round(height * columns / rows)), height
    mask = cv2.resize((detection.mask > 0) * np.uint8(255), size, interpolation=cv2.INTER_AREA)
    if detection.picture is None:
        picture = cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR)
    else:
        picture = cv2.resize(detection.picture, size, interpolation=cv2.INTER_AREA)
    source_rows = detection.scale * (detection.bodies[0].scene[0] if detection.bodies else rows)
    return Snapshot(
        time_s=detection.time_s,
        picture=np.asarray(picture, np.uint8),
        mask=np.asarray(mask, np.uint8),
        zoom=height / source_rows,
    )


class _Thinned:
    """Keeps every frame, then every second one, then every fourth, as it fills up."""

    def __init__(self) -> None:
        self.kept: list[Snapshot] = []
        self._offered = 0
        self._stride = 1

    def offer(self, detection: Detection) -> None:
        if self._offered % self._stride == 0:
            self.kept.append(snapshot(detection, _SNAPSHOT_HEIGHT))
        self._offered += 1
        if len(self.kept) == _MOST_SNAPSHOTS:
            self.kept = self.kept[::2]
            self._stride *= 2
