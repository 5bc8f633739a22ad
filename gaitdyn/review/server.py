"""Runs the pages and the API on threads of their own. It needs the extra `serve`."""

import logging
import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import waitress
from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import HTTPException

from gaitdyn.base.paths import named_errors
from gaitdyn.errors import GaitError, InputError
from gaitdyn.review.api import api
from gaitdyn.review.desk import Desk, NoPassageError
from gaitdyn.review.guard import protect
from gaitdyn.review.pages import pages
from gaitdyn.site.answering import following_its_file
from gaitdyn.site.events import MOST_LISTENERS, Broadcast

#: A request's body. A label for a whole page of passages takes 4 kB.
MAX_BODY_BYTES = 65_536

# Each listener to the events holds a thread. These are left for everything else.
_FREE_THREADS = 8


def make_app(desk: Desk, events: Broadcast, token: str, host_names: Collection[str]) -> Flask:
    """`host_names` are those that it may be reached by, beside localhost and any address."""
    app = Flask(__package__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    protect(app, token, host_names)

    @app.before_request
    def follow_the_gallery() -> None:
        following_its_file(desk.gallery, lambda: desk.gallery.revision)

    app.register_blueprint(pages(desk))
    app.register_blueprint(api(desk, events))

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        return _problem(error.code or 500, error.description or "")

    @app.errorhandler(GaitError)
    def failed(error: GaitError) -> Response:
        if isinstance(error, NoPassageError):
            return _problem(404, str(error))
        return _problem(400 if isinstance(error, InputError) else 503, str(error))

    return app


@contextmanager
def serving(app: Flask, host: str, port: int) -> Iterator[str]:
    """Listen during the block, which gets the address."""
    with named_errors(f"cannot listen on {host}, port {port}"):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    # It would report each moment in which a request has to wait.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = waitress.create_server(
        app,
        sockets=[listener],
        threads=MOST_LISTENERS + _FREE_THREADS,
        max_request_body_size=MAX_BODY_BYTES,
        channel_request_lookahead=1,  # so that a listener's leaving is noticed
        ident="gaitdyn",
    )
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    threading.Thread(target=server.run, name="gaitdyn-server", daemon=True).start()
    try:
        yield f"http://{f'[{address}]' if ':' in address else address}:{port}/"
    finally:
        # A label that is being given is finished first.
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(server.close)


def _problem(status: int, message: str) -> Response:
    if request.path.startswith("/api/"):
        response = jsonify(error=message)
    else:
        response = Response(message.encode(errors="backslashreplace"), mimetype="text/plain")
    response.status_code = status
    return response
