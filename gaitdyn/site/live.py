"""Follows several sources at once, each on its own thread, and gives out walks as they end."""

import atexit
import math
import queue
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gaitdyn.base.parallel import limit_threads, thread_count
from gaitdyn.base.paths import Source, as_path, named_errors
from gaitdyn.base.urls import is_url, without_secrets
from gaitdyn.capture.camera import Update
from gaitdyn.capture.reading import iter_walks
from gaitdyn.capture.rig import Rig
from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.site.streams import Stream
from gaitdyn.sources.options import Setup, clocks, only_for, setups
from gaitdyn.walk import SCENE, Walk, by_camera

#: A file or folder, a stream's URL, or the number of a camera on this machine.
LiveSource = Source | int
LiveSources = LiveSource | Mapping[str, LiveSource]

# Long enough for a read that has stalled to time out.
_JOIN_S = 8.0


class Event(NamedTuple):
    """A stream has "dropped", or has "returned". One that is silent at the start has dropped."""

    kind: str
    camera: str
    source: str


class _NoAnswer(NamedTuple):
    """A camera's first connection has failed."""

    message: str


_News = Update | Event | _NoAnswer | str | Exception


def live_walks(
    sources: LiveSources | Sequence[LiveSources],
    options: Mapping[str, Any],
    segmenter: str | None = None,
    on_event: Callable[[Event], None] | None = None,
) -> Generator[Walk, None, None]:
    """The walks of one source, of a rig given as a mapping, or of a list of either.

    `segmenter` is for the cameras that the options give none.
    """
    listed = [sources] if isinstance(sources, str) or not isinstance(sources, Sequence) else sources
    given: list[dict[str, LiveSource]] = [by_camera(each) for each in listed]
    if not given:
        raise InputError("give at least one source.")
    if len(given) > 1 and not isinstance(options.get("empty_scene") or {}, Mapping):
        raise InputError("an empty scene belongs to one camera. Watch each with its own.")
    everywhere = {camera for cameras in given for camera in cameras}
    chosen = options.get("segmenter") or segmenter
    if isinstance(chosen, Mapping):
        chosen = dict.fromkeys(everywhere, segmenter or SCENE) | by_camera(chosen)
    setups(everywhere, options := {**options, "segmenter": chosen})
    clocks(options.get("offsets_s"), everywhere)
    with _Readers(max(1, thread_count() // sum(map(len, given)))) as readers:
        files = []
        for cameras in given:
            own = only_for(cameras, options)
            live = [isinstance(each, int) or is_url(each) for each in cameras.values()]
            if all(live):
                readers.start(cameras, setups(cameras, own), clocks(own.get("offsets_s"), cameras))
            elif any(live):
                raise InputError("a rig's cameras must be all files or all live.")
            else:
                files.append(({camera: as_path(each) for camera, each in cameras.items()}, own))
        for paths, own in files:
            try:
                yield from iter_walks(paths, **own)
            except InputError as error:
                if len(given) == 1:
                    raise
                warnings.warn(str(error), GaitWarning, stacklevel=2)
        yield from readers.walks(on_event)


def shown(source: LiveSource) -> str:
    """A source as messages show it."""
    return (
        f"camera number {source}"
        if isinstance(source, int)
        else without_secrets(source if isinstance(source, str) else str(source))
    )


class _Readers:
    """One thread for each live camera. They only queue what they find, for `walks` to act on."""

    def __init__(self, threads_each: int) -> None:
        self._threads_each = threads_each
        self._started_s = time.monotonic()
        self._stop = threading.Event()
        self._news: queue.Queue[tuple[Rig, str, _News]] = queue.Queue(256)
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> "_Readers":
        # A thread still inside the decoder when the interpreter ends would abort it.
        atexit.register(self.__exit__)
        return self

    def __exit__(self, *exception: object) -> None:
        atexit.unregister(self.__exit__)
        self._stop.set()
        for thread in self._threads:
            thread.join(_JOIN_S)

    def start(
        self,
        cameras: Mapping[str, LiveSource],
        own: Mapping[str, Setup],
        offsets_s: Mapping[str, float] | None,
    ) -> None:
        """Start on a rig. Each camera connects on its own thread, and waits for no other."""
        names = {camera: shown(source) for camera, source in cameras.items()}
        # Arrival gives every camera roughly one clock, and the steps do the rest.
        rig = Rig(names, offsets_s or dict.fromkeys(cameras, 0.0), exact=False)
        for camera, source in cameras.items():
            job = rig, camera, source if isinstance(source, int | str) else str(source), own[camera]
            self._threads.append(threading.Thread(target=self._read, args=job, daemon=True))
            self._threads[-1].start()

    def walks(self, on_event: Callable[[Event], None] | None) -> Iterator[Walk]:
        """Walks until every stream has ended, which a camera never does.

        It is an error if no camera at all answers at the start.
        """
        going, silent = len(self._threads), []
        while going:
            try:
                # With a timeout, because on Windows only then does Ctrl-C get through.
                rig, camera, news = self._news.get(timeout=0.5)
            except queue.Empty:
                continue
            if isinstance(news, Exception):
                raise news
            if isinstance(news, _NoAnswer):
                silent.append(news.message)
                if len(silent) == len(self._threads):
                    raise InputError("\n".join(silent))
                news = f"{news.message} Trying again meanwhile."
            if isinstance(news, str):
                warnings.warn(news, GaitWarning, stacklevel=2)
            elif isinstance(news, Event):
                if on_event:
                    on_event(news)
            else:
                going -= news.settled_s == math.inf
                yield from rig.add(camera, news)

    def _read(self, rig: Rig, camera: str, source: str | int, setup: Setup) -> None:
        def send(news: _News) -> None:
            while not self._stop.is_set():
                try:
                    return self._news.put((rig, camera, news), timeout=0.1)
                except queue.Full:
                    continue

        name, video = shown(source), None
        try:
            with named_errors(name), limit_threads(self._threads_each):
                stream = Stream(
                    source,
                    setup,
                    self._started_s,
                    self._stop,
                    lambda text: send(f"{name}: {text}"),
                    lambda kind: send(Event(kind, camera, name)),
                )
                try:
                    video = stream.connect()
                except InputError as error:
                    send(_NoAnswer(f"{name}: {error}"))
                for update in stream.updates(video):
                    send(update)
            send(Update([], math.inf))
        except Exception as error:  # raised again on the caller's thread
            send(error)
