"""Names people as they pass: a loop over files, and over streams that each have their threads."""

import atexit
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self, Unpack

from gaitdyn.base.parallel import limit_threads, thread_count
from gaitdyn.base.paths import Source, as_path
from gaitdyn.base.urls import is_url, without_secrets
from gaitdyn.capture.reading import read_rig
from gaitdyn.errors import GaitWarning, InputError, NoWalkError, warned
from gaitdyn.gallery import Gallery
from gaitdyn.site.answering import Method, Passing, passings
from gaitdyn.site.feeding import Event, Feeder, Health, News, NoAnswer
from gaitdyn.site.live_rig import LiveRig
from gaitdyn.site.streams import Stream
from gaitdyn.sources.options import Options, ReadingOptions
from gaitdyn.walk import Walk, by_camera

#: A file or folder, a stream's URL, or the number of a camera on this machine.
LiveSource = Source | int
LiveSources = LiveSource | Mapping[str, LiveSource]

# Long enough for a decoder that is waiting for a silent camera to give up.
_LONGEST_JOIN_S = 20.0

_NEWS_QUEUED = 256


class Watch:
    """The passings that `watch` finds. Nothing is read until the first is asked for.

    Parameters
    ----------
    outlasts : bool
        Go on even if no source at all gives a walk or a frame.
    """

    def __init__(
        self,
        gallery: Gallery,
        sources: LiveSources | Sequence[LiveSources],
        method: Method,
        options: Mapping[str, Any],
        on_event: Callable[[Event], None] | None,
        *,
        outlasts: bool = False,
    ) -> None:
        self._stop = threading.Event()
        self._sources = _Sources(sources, options, gallery.segmenter, self._stop, outlasts)
        # It must not refer to this object, or leaving a loop would not close it.
        self._found = _answered(self._sources, gallery, method, on_event)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Passing:
        return next(self._found)

    def health(self) -> list[Health]:
        """How each camera is doing. Any thread may ask."""
        return [report() for report in self._sources.reports.copy().values()]

    def stop(self) -> None:
        """From any thread or a signal's handler: end the loop, after whoever is still in view."""
        self._stop.set()

    def close(self) -> None:
        """Release the cameras now. While another thread waits for a passing, this is `stop`."""
        self.stop()
        with suppress(ValueError):  # the generator is running
            self._found.close()


def watch(
    gallery: Gallery,
    sources: LiveSources | Sequence[LiveSources],
    method: Method = None,
    *,
    fps: float | Mapping[str, float] | None = None,
    on_event: Callable[[Event], None] | None = None,
    **options: Unpack[ReadingOptions],
) -> Watch:
    """Follow cameras, streams or files, and name the walker as each passage ends.

    A stream that drops is connected again, with a `GaitWarning`. Leaving the loop stops the
    reading, and so does the result's `stop`. The options are those of `read_walks`, but the
    segmenter is the gallery's.

    Parameters
    ----------
    sources : path, URL, camera number, mapping of camera name to one, or a list of these
        A mapping is one rig. The items of a list are followed apart.
    on_event : callable, optional
        Takes an `Event` when a stream drops, freezes, falls behind or recovers.
    """
    if not isinstance(gallery, Gallery):
        raise InputError("expected a Gallery first, as in watch(Gallery(path), source).")
    # Now, so that an empty gallery is reported before anyone has to walk by.
    gallery.fit(method)
    return Watch(gallery, sources, method, {**options, "fps": fps}, on_event)


def _answered(
    sources: "_Sources", gallery: Gallery, method: Method, on_event: Callable[[Event], None] | None
) -> Generator[Passing, None, None]:
    with sources:
        for each in warned(sources.news()):
            if isinstance(each, Walk):
                yield from warned(passings(gallery, each, method))
            elif on_event:
                on_event(each)


def shown(source: LiveSource) -> str:
    """A source as messages show it."""
    if isinstance(source, int):
        return f"camera number {source}"
    return without_secrets(source if isinstance(source, str) else str(source))


class _Sources:
    """Each live camera has a thread that decodes, and one that looks at the frames."""

    def __init__(
        self,
        sources: LiveSources | Sequence[LiveSources],
        options: Mapping[str, Any],
        segmenter: str | None,
        stop: threading.Event,
        outlasts: bool,
    ) -> None:
        is_one = isinstance(sources, str) or not isinstance(sources, Sequence)
        listed: Any = [sources] if is_one else sources
        self._rigs: list[dict[str, Any]] = [by_camera(each) for each in listed]
        if not self._rigs:
            raise InputError("give at least one source.")
        if len(self._rigs) > 1 and not isinstance(options.get("empty_scene") or {}, Mapping):
            raise InputError("an empty scene belongs to one camera. Watch each with its own.")
        cameras = [camera for rig in self._rigs for camera in rig]
        self._setups = Options(options, segmenter).setups(cameras)
        self._threads_each = max(1, thread_count() // len(cameras))
        self._stop = stop
        self._outlasts = outlasts
        self.reports: dict[tuple[int, str], Callable[[], Health]] = {}
        for place in range(len(self._rigs)):
            self._note(place, "connecting")
        self._abandoned = threading.Event()
        self._news: queue.Queue[News | Exception | None] = queue.Queue(_NEWS_QUEUED)
        self._feeders: list[threading.Thread] = []
        self._decoders: list[threading.Thread] = []

    def __enter__(self) -> Self:
        # A thread still inside the decoder when the interpreter ends would abort it.
        atexit.register(self._end, _LONGEST_JOIN_S)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._end(wait_s=1.0):
            atexit.unregister(self._end)

    def news(self) -> Iterator[Walk | GaitWarning | Event]:
        """The files' first, and then the streams' until all have ended or are stopped."""
        files = {}
        started_s = time.monotonic()
        for place, rig in enumerate(self._rigs):
            are_live = [isinstance(each, int) or is_url(each) for each in rig.values()]
            if all(are_live):
                yield from self._start(place, started_s)
            elif any(are_live):
                raise InputError("a rig's cameras must be all files or all live.")
            else:
                files[place] = {camera: as_path(each) for camera, each in rig.items()}
        for place, paths in files.items():
            try:
                self._note(place, "running")
                if not self._stop.is_set():
                    yield from read_rig(paths, self._setups, stop=self._stop)
                self._note(place, "ended")
            except InputError as error:
                if len(self._rigs) == 1 and not self._outlasts:
                    raise
                self._note(place, "ended" if isinstance(error, NoWalkError) else "unusable")
                yield GaitWarning(str(error))
        yield from self._from_streams()

    def _note(self, place: int, state: str) -> None:
        for camera, source in self._rigs[place].items():
            self.reports[place, camera] = partial(Health, camera, shown(source), state)

    def _start(self, place: int, started_s: float) -> list[GaitWarning]:
        """Each camera connects on its own thread, and waits for no other."""
        sources = self._rigs[place]
        names = {camera: shown(source) for camera, source in sources.items()}
        # The decoder makes the pixels square.
        setups = {c: replace(self._setups[c], pixel_aspect=None) for c in sources}
        # Arrival gives every camera roughly one clock, and the steps do the rest.
        rig = LiveRig(names, setups, exact=False, started_s=started_s)
        for camera, source in sources.items():
            stream = Stream(source, self._setups[camera], started_s, self._stop)
            feeder = Feeder(stream, rig, camera, names[camera])
            self.reports[place, camera] = feeder.health
            self._follow(stream, feeder)
        return rig.problems

    def _follow(self, stream: Stream, feeder: Feeder) -> None:
        def feed() -> None:
            for each in feeder:
                self._send(each)
                if self._abandoned.is_set():
                    return
            self._send(None)

        self._decoders.append(self._run(stream.decode, "gaitdyn-decoder"))
        self._feeders.append(self._run(feed, "gaitdyn-feeder"))

    def _run(self, work: Callable[[], None], name: str) -> threading.Thread:
        def reporting() -> None:
            try:
                with limit_threads(self._threads_each):
                    work()
            except Exception as error:  # raised again on the caller's thread
                self._send(error)

        thread = threading.Thread(target=reporting, name=name, daemon=True)
        thread.start()
        return thread

    def _send(self, news: News | Exception | None) -> None:
        while not self._abandoned.is_set():
            with suppress(queue.Full):
                return self._news.put(news, timeout=0.1)

    def _from_streams(self) -> Iterator[Walk | GaitWarning | Event]:
        """It is an error if no camera at all answers at the start. Ctrl-C first stops them."""
        going = len(self._feeders)
        silent = []
        interrupt = None
        while going:
            try:
                # With a timeout, because on Windows only then does Ctrl-C get through.
                news = self._news.get(timeout=0.5)
            except queue.Empty:
                continue
            except KeyboardInterrupt as error:
                if self._stop.is_set():
                    raise
                interrupt = error
                self._stop.set()
                continue
            if news is None:
                going -= 1
            elif isinstance(news, NoAnswer):
                silent.append(news.message)
                if len(silent) == len(self._feeders) and not self._outlasts:
                    raise InputError("\n".join(silent))
            elif isinstance(news, Walk | GaitWarning | Event):
                yield news
            else:
                raise news
        if interrupt:
            raise interrupt

    def _end(self, wait_s: float) -> bool:
        """Whether every thread has ended. A decoder that is still waiting ends by itself."""
        self._abandoned.set()
        self._stop.set()
        for thread in self._feeders:
            thread.join(_LONGEST_JOIN_S)
        deadline_s = time.monotonic() + wait_s
        for thread in self._decoders:
            thread.join(max(deadline_s - time.monotonic(), 0))
        return not any(thread.is_alive() for thread in self._decoders)
