"""Tells a stream's address from a path, and shows it without its secrets."""

import os
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Self

# The second form is what a `Path` makes of a URL.
_URL = re.compile(
    r"(.*?\b[a-z][a-z0-9+.-]+://|(?:rtsps?|rtmps?|https?):/)(.*)", re.IGNORECASE | re.DOTALL
)

# An address that lacks its scheme, but has a password.
_LOGIN = re.compile(
    r"""
    .*[^\s:/\\]{2}:.*@
    | (?:.*/)?[^\s:/\\]?:(?![/\\]).*@  # a user of one letter or none, but no Windows drive
    | .*[?&_/](?:password|passwd|pass|pwd|token)=
    | rtmp\w*//
    """,
    re.IGNORECASE | re.VERBOSE,
)

_RTMP = re.compile(r"\brtmp\w*(?::/+|//)$", re.IGNORECASE)
_WITHOUT_COLON = re.compile(r"((?:rtsps?|rtmp\w*|https?)//)(.*)", re.IGNORECASE | re.DOTALL)


class Address(str):
    """A URL that is shown as its `template`, which names its secrets in place of holding them."""

    template: str

    def __new__(cls, url: str, template: str) -> Self:
        made = super().__new__(cls, url)
        made.template = template
        return made

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (str(self), self.template)

    def __repr__(self) -> str:
        return repr(without_secrets(self))


def lacks_scheme(source: str) -> bool:
    """Whether a source that is no file looks like a stream's address with a password."""
    return bool(_LOGIN.match(source)) and not is_url(source) and not os.path.lexists(source)


def hiding_secrets(message: str, words: Iterable[str]) -> str:
    """A message, without the secrets of any address among a command's words."""
    for word in words:
        for part in word, word.partition("=")[2]:
            if (hidden := without_secrets(part)) != part:
                # As it was typed, as a path, and as Python quotes either.
                for form in (part, str(PurePosixPath(part))):
                    message = message.replace(repr(form)[1:-1], hidden).replace(form, hidden)
    return message


def is_url(source: object) -> bool:
    """Whether a source names a stream."""
    return isinstance(source, str) and bool(_URL.match(source))


def without_secrets(source: str) -> str:
    """A URL as it may be shown: without its user, password, query and RTMP key.

    Examples
    --------
    >>> without_secrets("rtsp://ada:p@ss/word@door.example:554/main?token=abc")
    'rtsp://***@door.example:554/main?***'
    >>> without_secrets("rtmp://door.example/live/key")
    'rtmp://door.example/live/***'
    """
    source = getattr(source, "template", source)
    if lacks_scheme(source):
        mistyped = _WITHOUT_COLON.match(source)
        return _hidden(mistyped[1], mistyped[2]) if mistyped else _hidden("", source)
    match = _URL.match(source)
    return _hidden(match[1], match[2]) if match else source


def _hidden(scheme: str, rest: str) -> str:
    login, at, place = rest.rpartition("@")
    # Either may hold the other's mark, and then nothing tells where the secret ends.
    if "?" in login:
        return f"{scheme}***"
    # Some recorders take the password as a field in the path.
    place = re.sub(r"([?#]|[^/?#]*=).*", "?***", place, flags=re.DOTALL)
    if _RTMP.search(scheme) and "/" in place.rstrip("/"):
        # The key follows the application's name, if there is one.
        place = "/".join([*place.rstrip("/").split("/", 2)[:-1], "***"])
    return f"{scheme}{'***@' if at else ''}{place}"
