"""The server's requests for programs, which its own page uses too."""

import json
from collections.abc import Iterator
from typing import Any

from flask import Blueprint, Response, abort, jsonify, request, url_for

from gaitdyn.review.desk import Desk
from gaitdyn.review.visits import State, Visit
from gaitdyn.site.events import Broadcast

_LISTED = 200
_MOST_LISTED = 2000

# A silent connection is kept alive with a comment after this many looks for an event.
_LOOK_S = 0.5
_LOOKS_BETWEEN_COMMENTS = 30


def api(desk: Desk, events: Broadcast) -> Blueprint:
    """docs/site.md describes them."""
    routes = Blueprint("api", __name__, url_prefix="/api")

    @routes.get("/passages")
    def passages() -> Response:
        limit = request.args.get("limit", str(_LISTED))
        if not (limit.isdecimal() and len(limit) < 9 and 0 < int(limit) <= _MOST_LISTED):
            abort(400, f"limit is a number from 1 to {_MOST_LISTED}.")
        visits, older = desk.latest(int(limit), request.args.get("before"))
        response = jsonify(list(map(_record, visits)))
        if older:
            rest = url_for("api.passages", before=older, limit=limit)
            response.headers["Link"] = f'<{rest}>; rel="next"'
        return response

    @routes.post("/passages/<id>/label")
    def label(id: str) -> Response:
        desk.label([id], State.ENROLLED, _body().get("name"))
        return jsonify(_record(desk.visits.read([id])[0]))

    @routes.post("/labels")
    def labels() -> Response:
        body = _body()
        ids, state = body.get("ids"), body.get("state")
        if not (isinstance(ids, list) and all(isinstance(each, str) for each in ids)):
            abort(400, "ids is a list of passages' ids.")
        if state not in list(State):
            abort(400, f"state is one of {', '.join(State)}.")
        outcome = desk.label(ids, State(str(state)), body.get("name"))
        return jsonify(note=outcome.note, undo=[each._asdict() for each in outcome.undo])

    @routes.get("/health")
    def health() -> Response:
        return jsonify([each._asdict() for each in desk.health()])

    @routes.get("/version")
    def version() -> Response:
        return jsonify(desk.version())

    @routes.get("/events")
    def stream() -> Response:
        has_left = request.environ.get("waitress.client_disconnected", lambda: False)
        last = request.headers.get("Last-Event-ID", "")
        seen = min(int(last), events.count) if last.isdecimal() and len(last) < 18 else events.count
        if not events.places.acquire(blocking=False):
            abort(503, "too many programs are listening to the events.")

        def lines(seen: int) -> Iterator[str]:
            while not events.is_closed:
                yield ": gaitdyn\n\n"
                for _ in range(_LOOKS_BETWEEN_COMMENTS):
                    for number, event in events.after(seen, _LOOK_S):
                        seen = number
                        yield f"id: {number}\ndata: {json.dumps(event)}\n\n"
                    if has_left() or events.is_closed:
                        return

        response = Response(lines(seen), mimetype="text/event-stream")
        response.call_on_close(events.places.release)
        return response

    return routes


def _body() -> dict[str, Any]:
    try:
        body = request.get_json(force=True, silent=True)
    except RecursionError:
        body = None
    if not isinstance(body, dict):
        abort(400, 'send a JSON object, such as {"name": "Ada"}.')
    return body


def _record(visit: Visit) -> dict[str, object]:
    return {
        "id": visit.id,
        "time": visit.time.isoformat(timespec="seconds"),
        "camera": visit.facts.cameras,
        "name": visit.name,
        "guess": visit.candidates[0].name if visit.candidates else None,
        "state": visit.state,
    }
