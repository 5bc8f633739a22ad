"""Feeds a stream's frames to its rig in time, and says what becomes of the camera."""

import math
import time
from collections import deque
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.site.live_rig import LiveRig
from gaitdyn.site.streams import Down, Stamped, Stream
from gaitdyn.walk import Walk

# Frames are thinned once one has waited this long, and none is looked at beyond the longest lag.
_BEHIND_S = 0.5
_LONGEST_LAG_S = 2.0

# For each second of lag, this share more is shed than it would take to keep up.
_CATCHING_UP = 0.25

# The rate changes no more often than this: an uneven one would look like gaps in the walk.
_STEADY_S = 1.0

# A camera has caught up once nothing was shed for this long.
_CAUGHT_UP_S = 10.0

_FRAMES_TIMED = 50

_UP = "returned"


class Event(NamedTuple):
    """Something has happened to a stream.

    Attributes
    ----------
    kind : str
        "dropped", "frozen" or "unusable", and then "returned". One that is silent at the start has
        dropped. Apart from those, "behind" when frames begin to be shed, and then "caught_up".
    lag_s : float
        How long the latest frame waited to be looked at.
    dropped_frames : int
        How many were shed since the start.
    """

    kind: str
    camera: str
    source: str
    lag_s: float = 0.0
    dropped_frames: int = 0


class Health(NamedTuple):
    """How a camera is doing now.

    Attributes
    ----------
    state : str
        "connecting", "running", "behind", "dropped", "frozen", "unusable" or, of a file, "ended".
    fps : float
        The frames that arrive in a second.
    lag_s, dropped_frames
        As in an `Event`.
    """

    camera: str
    source: str
    state: str
    fps: float = 0.0
    lag_s: float = 0.0
    dropped_frames: int = 0


class NoAnswer(NamedTuple):
    """A camera has failed before its first frame."""

    message: str


News = Walk | GaitWarning | Event | NoAnswer


class Feeder:
    """One camera of a rig. `source` is as messages show it."""

    def __init__(self, stream: Stream, rig: LiveRig, camera: str, source: str) -> None:
        self._stream = stream
        self._rig = rig
        self._camera = camera
        self._source = source
        self._pace = _Pace()
        self._state: str | None = None
        self._is_behind = self._has_ended = False
        self._times_s: deque[float] = deque(maxlen=_FRAMES_TIMED)

    def health(self) -> Health:
        """For any thread to ask."""
        state = self._state or "connecting"
        if state == _UP:
            state = "behind" if self._is_behind else "running"
        times_s = self._times_s.copy()
        span_s = times_s[-1] - times_s[0] if times_s else 0
        return Health(
            camera=self._camera,
            source=self._source,
            state="ended" if self._has_ended else state,
            fps=round((len(times_s) - 1) / span_s, 1) if span_s else 0.0,
            lag_s=round(self._pace.lag_s, 2) if times_s else 0.0,
            dropped_frames=self._pace.shed,
        )

    def __iter__(self) -> Iterator[News]:
        """Until the stream ends or is stopped. Whoever is in view then is answered too."""
        for item in self._stream:
            if isinstance(item, Down):
                self._times_s.clear()
                yield from self._lost("dropped", item.cause)
            else:
                self._times_s.append(item.time_s)
                yield from self._take(item)
        self._has_ended = True
        yield from self._rig.finish(self._camera)

    def _take(self, frame: Stamped) -> Iterator[News]:
        is_wanted = self._pace.wants(frame)
        if self._pace.is_behind != self._is_behind:
            self._is_behind = self._pace.is_behind
            if self._is_behind:
                yield GaitWarning(
                    f"{self._source}: this machine cannot keep up, so frames are left out. "
                    "Use the camera's smaller stream, --region, or fewer cameras."
                )
            yield self._event("behind" if self._is_behind else "caught_up")
        if not is_wanted:
            return
        self._rig.set_skew(self._camera, frame.skew_s)
        since_s = time.monotonic()
        try:
            found = self._rig.push(
                self._camera, frame.time_s, lambda chain: chain.push(frame.image, frame.time_s)
            )
        except InputError as error:
            yield from self._lost("unusable", str(error))
            return
        self._pace.note_cost(time.monotonic() - since_s)
        if frame.is_frozen:
            yield from self._change("frozen", "the picture has frozen.")
        else:
            yield from self._change(_UP)
        yield from found

    def _lost(self, state: str, cause: str) -> Iterator[News]:
        if state != self._state:
            yield from self._rig.finish(self._camera)
        if self._state is None:
            yield NoAnswer(f"{self._source}: {cause}")
        yield from self._change(state, f"{cause} Trying again meanwhile.")

    def _change(self, state: str, message: str = "") -> Iterator[News]:
        if state != (self._state or _UP):
            if message:
                yield GaitWarning(f"{self._source}: {message}")
            yield self._event(state)
        self._state = state

    def _event(self, kind: str) -> Event:
        return Event(
            kind=kind,
            camera=self._camera,
            source=self._source,
            lag_s=round(self._pace.lag_s, 2),
            dropped_frames=self._pace.shed,
        )


class _Pace:
    """Chooses the frames that there is time for, evenly spaced."""

    def __init__(self) -> None:
        self.lag_s = 0.0
        self.shed = 0
        self.is_behind = False
        self._costs_s = deque([0.0], maxlen=9)
        self._interval_s = 0.0
        self._chosen_s = self._taken_s = self._shed_s = -math.inf

    def note_cost(self, cost_s: float) -> None:
        self._costs_s.append(cost_s)

    def wants(self, frame: Stamped) -> bool:
        time_s = frame.time_s
        self.lag_s = 0.0 if frame.decoded_s is None else time.monotonic() - frame.decoded_s
        if not self._interval_s or time_s - self._chosen_s >= _STEADY_S:
            is_short_of_time = self.lag_s > _BEHIND_S or self._shed_s > self._chosen_s
            needed_s = median(self._costs_s) * (1 + _CATCHING_UP * self.lag_s)
            self._interval_s = needed_s if is_short_of_time else 0.0
            self._chosen_s = time_s
        is_wanted = self.lag_s <= _LONGEST_LAG_S and time_s - self._taken_s >= self._interval_s
        if is_wanted:
            self._taken_s = time_s
        if frame.lost or not is_wanted:
            self.shed += frame.lost + (not is_wanted)
            self._shed_s = time_s
        self.is_behind = time_s - self._shed_s < _CAUGHT_UP_S
        return is_wanted
