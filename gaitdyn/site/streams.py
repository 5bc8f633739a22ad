"""Decodes a stream as it arrives, through every loss of connection, and stamps each frame."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from zlib_ng import zlib_ng

from gaitdyn.base.arrays import ByteArray
from gaitdyn.errors import InputError
from gaitdyn.sources.options import DEFAULT_FPS, Setup
from gaitdyn.sources.video import Frame, Video

# Between tries to connect. The wait doubles.
_FIRST_WAIT_S = 0.25
_LONGEST_WAIT_S = 5.0

# Frames that arrive faster than this come from a buffer, and say nothing of the camera's rate.
_FASTEST_HZ = 65.0

# The decoder waits while this much video is queued. Late frames are shed before a live camera can
# queue as much, so this holds up only a source that sends faster than it was filmed.
_QUEUE_S = 2.5

# Beyond this, the oldest frames are lost.
_QUEUE_BYTES = 400_000_000

# An empty scene may be coded as one picture, but the noise in each key frame makes it a new one.
_FROZEN_S = 11.0
_PICTURES_REMEMBERED = 300

# A stream's clock is compared with ours over spans of this length. It is believed once two spans
# agree within the tolerance, which they do not while a buffer is being emptied.
_SKEW_SPAN_S = 2.0
_SKEW_TOLERANCE_S = 0.4


class Stamped(NamedTuple):
    """A decoded frame.

    Attributes
    ----------
    time_s : float
        Since the start, by the camera's own clock, which keeps the pace of the steps.
    skew_s : float
        What to add to that to get our clock's time.
    decoded_s : float or None
        On `time.monotonic`. None in a file, whose frames are never late.
    lost : int
        The frames before it for which the queue had no room.
    """

    image: ByteArray
    time_s: float
    skew_s: float
    decoded_s: float | None
    is_frozen: bool
    lost: int = 0


class Down(NamedTuple):
    """The connection has dropped, or could not be made."""

    cause: str


class Stream:
    """A URL or a camera's number. One thread calls `decode`, and another goes through the items.

    Parameters
    ----------
    started_s : float
        On `time.monotonic`. The frames' times count from it.
    stop : threading.Event
        Ends both, after the frames that are queued.
    """

    def __init__(
        self, source: str | int, setup: Setup, started_s: float, stop: threading.Event
    ) -> None:
        self._source = source
        self._setup = setup
        self._started_s = started_s
        self._stop = stop
        self._queue: deque[Stamped | Down] = deque()
        self._changed = threading.Condition()
        self._has_ended = False
        self._time_s = 0.0
        self._blocked_s = 0.0

    def __iter__(self) -> Iterator[Stamped | Down]:
        while True:
            with self._changed:
                while not self._queue:
                    if self._has_ended or self._stop.is_set():
                        return
                    self._changed.wait(0.1)
                item = self._queue.popleft()
                self._changed.notify()
            yield item

    def decode(self) -> None:
        """Until the stop, or the end of a file."""
        wait_s = _FIRST_WAIT_S
        while not self._stop.is_set():
            before_s = self._time_s
            try:
                if self._play(Video(self._source, self._setup)):
                    break
                cause = "it connects, but shows no picture."
            except InputError as error:
                cause = str(error)
            if self._time_s > before_s:
                cause = "the stream has dropped."
                wait_s = _FIRST_WAIT_S
            self._put(Down(cause))
            self._stop.wait(wait_s)
            wait_s = min(2 * wait_s, _LONGEST_WAIT_S)
        self._has_ended = True

    def _play(self, video: Video) -> bool:
        """Queue one connection's frames. False if there should be another."""
        # What states its length and plays to the end is a file, and would only repeat.
        is_file = video.length > 0
        frames: Iterable[Frame] = video.frames()
        # Motion JPEG carries no times, and the decoder assumes 25 frames a second.
        is_untimed = video.codec.upper() == "MJPG" and not (is_file or self._setup.fps)
        if is_untimed and isinstance(self._source, str):
            frames = self._at_pace_of_arrival(frames)
        start_s = max(time.monotonic() - self._started_s, self._time_s)
        skew = _Skew()
        freezing = _Freezing()
        with suppress(InputError):
            for own_s, image in frames:
                if self._stop.is_set():
                    return True
                now_s = time.monotonic()
                self._time_s = start_s + own_s
                stamped = Stamped(
                    image=image,
                    time_s=self._time_s,
                    skew_s=skew.after(self._time_s, now_s - self._started_s),
                    decoded_s=None if is_file else now_s,
                    is_frozen=freezing.is_frozen(image, own_s),
                )
                self._put(stamped)
            return is_file
        return False

    def _put(self, item: Stamped | Down) -> None:
        with self._changed:
            while self._must_wait(item) and not self._stop.is_set():
                since_s = time.monotonic()
                self._changed.wait(0.1)
                self._blocked_s += time.monotonic() - since_s
            if isinstance(item, Stamped) and self._is_full(item):
                oldest = self._queue[0]
                if isinstance(oldest, Stamped):
                    self._queue.popleft()
                    item = item._replace(lost=1 + oldest.lost)
            self._queue.append(item)
            self._changed.notify()

    def _must_wait(self, item: Stamped | Down) -> bool:
        if not self._queue:
            return False
        oldest = self._queue[0]
        if isinstance(oldest, Down):
            return True
        if isinstance(item, Down):
            return False
        is_file = item.decoded_s is None
        return item.time_s - oldest.time_s > _QUEUE_S or (is_file and self._is_full(item))

    def _is_full(self, item: Stamped) -> bool:
        return len(self._queue) * item.image.nbytes > _QUEUE_BYTES

    def _at_pace_of_arrival(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """By the mean of the latest intervals, since a network delivers unevenly."""
        time_s = interval_s = earlier_s = 0.0
        for count, frame in enumerate(frames):
            arrived_s = time.monotonic() - self._blocked_s
            if count:
                interval_s += (min(arrived_s - earlier_s, 0.5) - interval_s) / min(count, 50)
                time_s += interval_s if interval_s > 1 / _FASTEST_HZ else 1 / DEFAULT_FPS
            earlier_s = arrived_s
            yield Frame(time_s, frame.image)


class _Skew:
    """How far a camera's clock is behind ours. Left alone, that grows by seconds each day."""

    def __init__(self) -> None:
        self._skew_s = 0.0
        self._least_s = self._least_before_s = math.inf
        self._span_end_s = -math.inf

    def after(self, time_s: float, decoded_s: float) -> float:
        # The frame that was delayed least tells most.
        self._least_s = min(self._least_s, decoded_s - time_s)
        if decoded_s >= self._span_end_s:
            if abs(self._least_s - self._least_before_s) < _SKEW_TOLERANCE_S:
                self._skew_s = self._least_s
            self._least_before_s, self._least_s = self._least_s, math.inf
            self._span_end_s = decoded_s + _SKEW_SPAN_S
        return self._skew_s


class _Freezing:
    """Notices a camera that sends only pictures which it has sent before."""

    def __init__(self) -> None:
        self._seen: deque[int] = deque(maxlen=_PICTURES_REMEMBERED)
        self._new_s = 0.0

    def is_frozen(self, image: ByteArray, time_s: float) -> bool:
        step = max(1, len(image) // 32)
        digest = zlib_ng.crc32(image[::step].tobytes())
        if digest not in self._seen:
            self._seen.append(digest)
            self._new_s = time_s
        return time_s - self._new_s > _FROZEN_S
