"""Tells a stream's address from a path, and shows it without its secrets."""

import re

# The second form is what a `Path` makes of a URL.
_URL = re.compile(
    r"(.*?\b[a-z][a-z0-9+.-]+://|(?:rtsps?|rtmps?|https?):/)(.*)", re.IGNORECASE | re.DOTALL
)


def is_url(source: object) -> bool:
    """Whether a source names a stream."""
    return isinstance(source, str) and bool(_URL.match(source))


def without_secrets(source: str) -> str:
    """A URL as it may be shown: without its user, password and query.

    Examples
    --------
    >>> without_secrets("rtsp://ada:p@ss/word@door.example:554/main?token=abc")
    'rtsp://***@door.example:554/main?***'
    """
    if not (match := _URL.match(source)):
        return source
    login, at, place = match[2].rpartition("@")
    # Either may hold the other's mark, and then nothing tells where the secret ends.
    if "?" in login:
        return f"{match[1]}***"
    # Some recorders take the password as a field in the path.
    place = re.sub(r"([?#]|[^/?#]*=).*", "?***", place, flags=re.DOTALL)
    return f"{match[1]}{'***@' if at else ''}{place}"
