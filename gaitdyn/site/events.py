"""Hands a site's events to listeners and to a webhook. Neither can hold up the cameras."""

import base64
import json
import threading
import urllib.request
import warnings
from collections import deque
from http.client import HTTPException
from typing import Any, Self
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit

from gaitdyn.base.urls import without_secrets
from gaitdyn.errors import GaitWarning, InputError

#: Programs that listen to the events at one time.
MOST_LISTENERS = 24

# Whoever falls further behind than this many events misses the oldest.
_EVENTS_HELD = 1000

_TIMEOUT_S = 5.0

# At the end, the webhook has this long for what is still to be sent.
_LAST_WAIT_S = 3.0

Record = dict[str, Any]


class Broadcast:
    """The latest events, numbered from 1. Each reader goes through them at its own pace.

    Attributes
    ----------
    count : int
        How many there have been.
    places : Semaphore
        One for each listener.
    """

    def __init__(self) -> None:
        self.count = 0
        self.is_closed = False
        self.places = threading.Semaphore(MOST_LISTENERS)
        self._events: deque[tuple[int, Record]] = deque(maxlen=_EVENTS_HELD)
        self._changed = threading.Condition()

    def publish(self, event: Record) -> None:
        """It never waits for a reader."""
        with self._changed:
            self.count += 1
            self._events.append((self.count, event))
            self._changed.notify_all()

    def after(self, number: int, timeout_s: float | None) -> list[tuple[int, Record]]:
        """The events after a number, once there are any, or the time is up, or it is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self.count > number or self.is_closed, timeout_s)
            return [each for each in self._events if each[0] > number]

    def close(self) -> None:
        """Tell the readers that no more will come."""
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()


class Webhook:
    """Inside a ``with`` block, posts each event once, as JSON and in order, from its own thread."""

    def __init__(self, url: str, events: Broadcast) -> None:
        self._shown = without_secrets(url)
        self._events = events
        self._headers = {"Content-Type": "application/json"}
        try:
            parts = urlsplit(url)
        except ValueError:
            raise InputError(f"the webhook {self._shown} is not a valid address.") from None
        login, at, place = parts.netloc.rpartition("@")
        if at:
            encoded = base64.b64encode(unquote(login).encode()).decode()
            self._headers["Authorization"] = f"Basic {encoded}"
        self._url = parts._replace(netloc=place).geturl()
        self._thread = threading.Thread(target=self._send_all, name="gaitdyn-webhook", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._events.close()
        self._thread.join(_LAST_WAIT_S)

    def _send_all(self) -> None:
        opener = urllib.request.build_opener(_NoRedirects)
        sent, is_failing = 0, False
        while waiting := self._events.after(sent, None):
            sent, event = waiting[0]
            request = urllib.request.Request(self._url, json.dumps(event).encode(), self._headers)
            try:
                opener.open(request, timeout=_TIMEOUT_S).close()
                is_failing = False
            except (OSError, HTTPException, ValueError) as error:
                if isinstance(error, HTTPError):
                    error.close()
                if not is_failing:
                    # Other errors' own words may repeat the address.
                    cause = getattr(error, "reason", type(error).__name__)
                    message = f"the webhook {self._shown} fails ({cause}), and misses events."
                    warnings.warn(message, GaitWarning, stacklevel=1)
                is_failing = True


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the login to another host, and drop the event."""

    def redirect_request(self, *arguments: Any) -> None:
        return None
