"""The times that a program gives one camera's frames: checked, and made into times to use."""

import math
from collections.abc import Hashable
from typing import NamedTuple

from gaitdyn.base.limits import MIN_FPS
from gaitdyn.base.names import camera_label
from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.sources.bursts import Spread

#: What a camera is given.
FRAMES = "frames"
MASKS = "masks"

# If a camera's first frames are all too far apart to show a walk, its times are not seconds.
_FIRST_FRAMES = 25
_SLOWEST_S = 1.1 / MIN_FPS

# Where frames are counted, a wait this long is a dropout, and counts as the time that it took.
_DROPOUT_S = 0.5


class Order(NamedTuple):
    """What a camera has been given so far.

    Attributes
    ----------
    spread : Spread
        The latest time as it was given, and as it is used.
    counted_s : float
        The same by counting frames, if there is a rate to count by.
    frames : int
        Their number. The masks of one time are one.
    tracks : frozenset
        Those that have a mask at the latest time.
    """

    kind: str | None = None
    spread: Spread = Spread()
    counted_s: float = 0.0
    frames: int = 0
    least_interval_s: float = math.inf
    tracks: frozenset[Hashable] = frozenset()

    def after(self, time_s: float, kind: str, track: Hashable, fps: float | None) -> "Order":
        """With one more frame or mask, if that may follow."""
        if self.kind not in (None, kind):
            raise InputError(f"it has been given {self.kind}, and cannot take {kind} too.")
        interval_s = time_s - self.spread.stamp_s
        if interval_s < 0:
            raise InputError(
                f"time runs backwards, from {self.spread.stamp_s!r} to {time_s!r} s. "
                "If its clock was set back, call finish(camera) first."
            )
        if kind == MASKS and not interval_s:
            if track in self.tracks:
                raise InputError(
                    f"it has a mask for {time_s!r} s already. Give one mask of everyone, or each "
                    "person's with a track of their own."
                )
            return self._replace(tracks=self.tracks | {track})
        counted_s = time_s
        if fps and self.frames:
            is_dropout = interval_s > _DROPOUT_S and self.least_interval_s < _SLOWEST_S
            counted_s = self.counted_s + (interval_s if is_dropout else 1 / fps)
        return Order(
            kind=kind,
            spread=self.spread.after(time_s),
            counted_s=counted_s,
            frames=self.frames + 1,
            least_interval_s=min(self.least_interval_s, interval_s),
            tracks=frozenset([track]),
        )

    def doubts(self, camera: str) -> list[GaitWarning]:
        """Once, after the first frames."""
        if self.frames != _FIRST_FRAMES or self.least_interval_s <= _SLOWEST_S:
            return []
        message = (
            f"camera {camera_label(camera)}: its frames are {self.least_interval_s:.3g} s apart "
            "or more, too far to show a walk. Give their times in seconds."
        )
        return [GaitWarning(message)]
