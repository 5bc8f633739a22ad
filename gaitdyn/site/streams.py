"""Follows a stream or a camera for as long as it is wanted, through every loss of connection."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator

from gaitdyn.capture.camera import Update, follow
from gaitdyn.errors import CrowdError, InputError, NoWalkError
from gaitdyn.segmenters.segmenting import detect
from gaitdyn.segmenters.shots import shots
from gaitdyn.sources.options import Setup
from gaitdyn.sources.recording import read_empty_scene
from gaitdyn.sources.video import BrokenVideoError, Frame, Video

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.25, 5.0

# Frames that arrive faster than this come from a buffer, and say nothing of the camera's rate.
_FASTEST_HZ = 65.0


class Stream:
    """A URL or a camera's number. Its times are seconds since `started_s` on `time.monotonic`.

    Parameters
    ----------
    stop : threading.Event
        Ends `updates` at the next frame.
    report : callable
        Takes a message when the connection is lost.
    announce : callable
        Takes "dropped" and "returned", in turn.
    """

    def __init__(
        self,
        source: str | int,
        setup: Setup,
        started_s: float,
        stop: threading.Event,
        report: Callable[[str], None],
        announce: Callable[[str], None],
    ) -> None:
        self._source, self._started_s, self._stop, self._report = source, started_s, stop, report
        self._setup, self._empty_scene = setup, read_empty_scene(setup)
        self._time_s = 0.0
        self._finished = self._is_down = False
        self._announce = announce

    def connect(self) -> Video:
        """Open the source, which may take seconds to fail."""
        return Video(self._source, self._setup)

    def updates(self, video: Video | None) -> Iterator[Update]:
        """Updates from `video`, the first connection if there is one, and from later ones."""
        wait_s, setup = _FIRST_WAIT_S, self._setup
        while True:
            if video is not None:
                connected_s = self._time_s
                try:
                    seen = detect(
                        shots(self._frames(video), video.setup), setup.segmenter, self._empty_scene
                    )
                    for passages, settled_s in follow(seen, setup, ""):
                        yield Update(passages, min(settled_s, self._time_s))
                except NoWalkError:
                    pass  # a camera may see nobody all day
                except CrowdError as error:
                    self._report(str(error))
                    connected_s, wait_s = self._time_s, _LONGEST_WAIT_S
                if self._finished or self._stop.is_set():
                    return
                if self._time_s > connected_s:
                    self._report("the stream has dropped. Connecting again.")
                    wait_s = _FIRST_WAIT_S
            self._note(is_down=True)
            # The rig's other cameras need not wait for this one.
            yield Update([], max(self._time_s, self._now_s()))
            if self._stop.wait(wait_s):
                return
            wait_s = min(2 * wait_s, _LONGEST_WAIT_S)
            try:
                video = self.connect()
            except InputError:
                video = None

    def _note(self, is_down: bool) -> None:
        if is_down != self._is_down:
            self._is_down = is_down
            self._announce("dropped" if is_down else "returned")

    def _now_s(self) -> float:
        return time.monotonic() - self._started_s

    def _frames(self, video: Video) -> Iterator[Frame]:
        frames: Iterable[Frame] = video.frames()
        # Motion JPEG carries no times, and the decoder assumes 25 frames a second.
        is_untimed = video.codec.upper() == "MJPG" and not (video.length or self._setup.fps)
        if is_untimed and isinstance(self._source, str):
            frames = _at_pace_of_arrival(frames)
        start_s = max(self._now_s(), self._time_s)
        try:
            for time_s, image in frames:
                if self._stop.is_set():
                    return
                self._time_s = start_s + time_s
                self._note(is_down=False)
                yield Frame(self._time_s, image)
        except (BrokenVideoError, NoWalkError):
            return
        # What states its length and plays to the end is a file, and would only repeat.
        self._finished = video.length > 0


def _at_pace_of_arrival(frames: Iterable[Frame]) -> Iterator[Frame]:
    time_s, interval_s, arrived_s = 0.0, 0.0, time.monotonic()
    for count, frame in enumerate(frames, start=1):
        earlier_s, arrived_s = arrived_s, time.monotonic()
        interval_s += (min(arrived_s - earlier_s, 0.5) - interval_s) / min(count, 50)
        time_s += interval_s if interval_s > 1 / _FASTEST_HZ else 1 / 25
        yield Frame(time_s, frame.image)
