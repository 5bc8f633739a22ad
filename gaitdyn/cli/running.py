"""A command that runs until it is stopped: its signals, its events and its server."""

import os
import secrets
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from importlib.util import find_spec
from typing import Any, NamedTuple, Self
from urllib.parse import quote

import click

from gaitdyn.cli import options
from gaitdyn.cli.naming import as_record, headline
from gaitdyn.errors import GaitError, GaitWarning, InputError
from gaitdyn.gallery import Gallery
from gaitdyn.review.desk import Desk
from gaitdyn.site.answering import Method, Passing
from gaitdyn.site.events import Broadcast
from gaitdyn.site.feeding import Event, Health
from gaitdyn.site.keeping import Keeper

DEFAULT_PORT = 8417

_SHORTEST_TOKEN = 16

# The other events come with a warning.
_GOOD_NEWS = {"returned": "the stream has returned.", "caught_up": "every frame is used again."}


class Listening(NamedTuple):
    """Where a server listens, and the names that it may be reached by."""

    host: str = "127.0.0.1"
    port: int = 0
    host_names: Sequence[str] = ()


class Run:
    """Inside a ``with`` block, the first Ctrl-C or SIGTERM ends it in good order.

    Attributes
    ----------
    keeper : Keeper or None
        Gets each passage.
    events : Broadcast
        Gets each object that --json prints.
    """

    def __init__(self, top: int, as_json: bool) -> None:
        self._top = top
        self._as_json = as_json
        self.keeper: Keeper | None = None
        self.events = Broadcast()
        self._stopped = threading.Event()
        self._stop: Callable[[], None] | None = None
        self._handlers: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        # Only the main thread may handle signals.
        if threading.current_thread() is threading.main_thread():
            for each in signal.SIGINT, signal.SIGTERM:
                self._handlers[each] = signal.signal(each, self._on_signal)
        return self

    def __exit__(self, *exception: object) -> None:
        for each, handler in self._handlers.items():
            signal.signal(each, handler)

    @contextmanager
    def serving(
        self,
        gallery: Gallery,
        method: Method,
        health: Callable[[], list[Health]],
        listening: Listening,
    ) -> Iterator[str]:
        """Serve the keeper's folder during the block, which gets the address that is printed."""
        from gaitdyn.review.server import make_app, serving

        assert self.keeper
        token = os.environ.get("GAITDYN_TOKEN") or secrets.token_urlsafe(24)
        if len(token) < _SHORTEST_TOKEN:
            raise InputError(f"GAITDYN_TOKEN needs {_SHORTEST_TOKEN} characters or more.")
        desk = Desk(gallery, self.keeper, method, health)
        app = make_app(desk, self.events, token, [listening.host, *listening.host_names])
        # Now, so that the first look at the page is quick.
        desk.page(None)
        with serving(app, listening.host, listening.port) as address:
            url = f"{address}?token={quote(token, safe='')}"
            if self._as_json:
                options.print_json({"event": "serving", "url": url, "time": _iso(None)})
            else:
                click.echo(f"Open {url}")
            try:
                yield url
            finally:
                self.events.close()

    def report_all(self, passings: Iterable[Passing], stop: Callable[[], None] | None) -> None:
        """Until they end. A signal calls `stop`, which should end them."""
        self._stop = stop
        for walk, found in passings:
            kept = {}
            try:
                if self.keeper:
                    kept["kept"] = str(self.keeper.keep(walk, found))
            except GaitError as error:  # a full disk must not stop the answers
                warnings.warn(f"the passage is not kept: {error}", GaitWarning, stacklevel=1)
            self._publish("passage", as_record(walk, found, self._top) | kept, walk.time)
            if not self._as_json:
                click.echo(headline(walk, found))
        self._stop = None

    def report_event(self, event: Event) -> None:
        """Of a stream."""
        facts = event._asdict()
        self._publish(facts.pop("kind"), facts, None)
        if event.kind in _GOOD_NEWS and not self._as_json:
            click.echo(f"{event.source}: {_GOOD_NEWS[event.kind]}", err=True)

    def wait_for_signal(self) -> None:
        """Unless there has been one."""
        # With a timeout, because on Windows only then does Ctrl-C get through.
        while not self._stopped.wait(0.5):
            pass

    def _publish(self, kind: str, facts: dict[str, object], when: datetime | None) -> None:
        record = {"event": kind, **facts, "time": _iso(when)}
        self.events.publish(record)
        if self._as_json:
            options.print_json(record)

    def _on_signal(self, number: int, frame: object) -> None:
        # With no answers to wait for, or at a second signal, it ends at once.
        if self._stop is None or self._stopped.is_set():
            raise KeyboardInterrupt
        self._stopped.set()
        self._stop()


def check_serve_extra() -> None:
    """Before anything is created."""
    if not (find_spec("flask") and find_spec("waitress")):
        raise GaitError(
            'the page needs the extra "serve". In the clone, run: pip install ".[serve]"'
        )


def _iso(when: datetime | None) -> str:
    return (when or datetime.now()).astimezone().isoformat(timespec="seconds")
