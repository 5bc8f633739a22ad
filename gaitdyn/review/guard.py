"""Lets in only those who have the token, and no other site's page even then."""

import hmac
import ipaddress
import secrets
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def protect(app: Flask, token: str, host_names: Collection[str]) -> None:
    """Guard every request. A browser that shows the token once gets a cookie for the others."""
    # Browsers share cookies between a host's ports, so each server's has its own name and value.
    cookie = f"gaitdyn-{secrets.token_hex(4)}"
    session = secrets.token_urlsafe()
    names = {"localhost", *(name.lower() for name in host_names)}

    @app.before_request
    def admit() -> None:
        host = request.headers.get("Host", "")
        if not _is_ours(host, names):
            abort(403, "this server does not go by that name. Start it with --allow-host.")
        origin = request.headers.get("Origin")
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            abort(403, "another site's page may not use this server.")
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _are_equal(bearer.strip(), token):
            return
        if _are_equal(request.args.get("token", ""), token):
            return
        if not _are_equal(request.cookies.get(cookie, ""), session):
            abort(401, "open the address that gaitdyn serve printed, with its token.")
        # A page on another port of this host would get the cookie sent too.
        is_own_page = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
        if not is_own_page or (request.method not in ("GET", "HEAD") and origin is None):
            abort(403, "another site's page may not use this server.")

    @app.after_request
    def seal(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if response.status_code == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        if response.status_code == 200 and _are_equal(request.args.get("token", ""), token):
            response.set_cookie(cookie, session, httponly=True, samesite="Strict")
        return response


def _is_ours(host: str, names: Collection[str]) -> bool:
    """Another site can point its own name at this machine, but it cannot own an address."""
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        return name in names or bool(ipaddress.ip_address(name))
    return False


def _are_equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
